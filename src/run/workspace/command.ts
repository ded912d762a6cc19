// Runs a user's shell command in a workspace, within a time limit, and keeps the start and the end
// of its output.

import type { Blocked } from '../../domain/report.ts';
import { plainText, shortDuration } from '../../domain/text.ts';
import { type ExecOptions, start } from '../../os/exec.ts';
import { cutBetweenSecrets, redact } from '../../store/redact.ts';
import { describeBlocked } from '../boundary/blocked.ts';
import type { CommandBoundary } from '../boundary/boundary.ts';
import { programOf } from '../boundary/programs.ts';
import { keepingOutputLocal, type Preparation } from './local-files.ts';
import type { Workspace } from './types.ts';
import { variablesIn } from './variables.ts';

export interface CommandOptions extends Pick<ExecOptions, 'signal' | 'env' | 'tag'> {
  timeoutMs: number;
  /**
   * Gives the boundary around the checkout that holds `cwd`. Without it, the command runs as the
   * user.
   */
  confine?(cwd: string, options: CommandOptions): CommandBoundary | undefined;
  /** Further folders that it may write. */
  writable?: readonly string[];
  /** Folders that it may not read. */
  hidden?: readonly string[];
}

export interface CommandEnd {
  /** It exited with 0, in time. */
  ok: boolean;
  code: number | null;
  timedOut: boolean;
  /** Such as `exited with 1`. */
  how: string;
  /** It ends with what the sandbox blocked. */
  output: string;
  blocked: Blocked[];
}

// The start of a failure names the first error, and its end has the summary.
const SHOWN = { head: 2000, tail: 6000 };

// Far more is read than shown, so that a secret is seen whole, and not cut in two.
const READ = 64 * 1024;

// `npm test | tail` could never fail. Other pipes keep bash's rule, which `! a | grep b` relies on.
const ENDS_IN_VIEWER = /[^|]\|&?\s*(tee|tail|head|cat)(\s[^|()]*)?$/;

/** Runs a command whose output is no part of the work. */
export function beforeWork(
  workspace: Workspace,
  kind: Preparation,
  command: string,
  options: CommandOptions,
): Promise<CommandEnd> {
  const run = (): Promise<CommandEnd> => runIn(workspace, command, options);
  return workspace.kind === 'worktree' ? keepingOutputLocal(workspace.root, kind, run) : run();
}

/** With the user's variables pointed at the workspace. */
export function runIn(
  place: Workspace,
  command: string,
  given: CommandOptions,
): Promise<CommandEnd> {
  const { env = process.env } = given;
  const script = ENDS_IN_VIEWER.test(command) ? `set -o pipefail; ${command}` : command;
  return runCommand(place.cwd, script, { ...given, env: { ...env, ...variablesIn(place, env) } });
}

export async function runCommand(
  cwd: string,
  command: string,
  options: CommandOptions,
): Promise<CommandEnd> {
  const { timeoutMs, signal } = options;
  const boundary = options.confine?.(cwd, options);
  const shell = await start({
    ...options,
    argv: [programOf('bash'), '--norc', '-c', command],
    boundary,
    cwd,
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  let [head, tail] = ['', ''];
  const keep = (text: string): void => {
    if (head.length < READ) head += text;
    else tail = (tail + text).slice(-READ);
  };
  for (const stream of [shell.child.stdout, shell.child.stderr])
    stream?.setEncoding('utf8').on('data', keep);

  const { timedOut, ...exit } = await shell.finish();
  signal?.throwIfAborted();

  const ended = exit.signal ? `was killed by ${exit.signal}` : `exited with ${exit.code}`;
  const how = timedOut ? `was stopped after ${shortDuration(timeoutMs)} without finishing` : ended;
  const said = plainText(head + tail).trim();
  const blocked = boundary?.explain(exit.code === 0 ? undefined : { command, output: said }) ?? [];
  const output = [abridge(said), ...blocked.map(describeBlocked)].filter(Boolean).join('\n');
  return { ok: exit.code === 0 && !timedOut, code: exit.code, timedOut, how, output, blocked };
}

function abridge(text: string): string {
  if (text.length <= SHOWN.head + SHOWN.tail) return text;
  const head = cutBetweenSecrets(text, 'start', SHOWN.head);
  return `${head}\n[… the middle is left out …]\n${cutBetweenSecrets(text, 'end', SHOWN.tail)}`;
}

/** For an error's message, and so redacted. */
export function lastLines(output: string): string {
  return output && `\n${redact(output).split('\n').slice(-12).join('\n').replace(/^/gm, '  ')}`;
}

export type CheckResult = { passed: true } | { passed: false; feedback: string };

/** Runs the check on the files that a workspace has now. */
export async function runCheck(
  workspace: Workspace,
  command: string,
  options: CommandOptions,
): Promise<CheckResult> {
  const ending = await runIn(workspace, command, options);
  if (ending.ok) return { passed: true };
  return { passed: false, feedback: describeEnding(`The check \`${command}\``, ending) };
}

export function describeEnding(subject: string, { how, output }: CommandEnd): string {
  return `${subject} ${how}.${output && `\n\n${output}`}`;
}
