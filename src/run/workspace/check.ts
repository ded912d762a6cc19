import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BelayError } from '../../system/errors.ts';
import { redact } from '../../system/redact.ts';
import { supervise } from '../../system/supervise.ts';
import { headOf, oneLine, plainText, shellQuote, shortDuration, tailOf } from '../../system/text.ts';
import { LONGEST_TIMER_MS } from '../../system/time.ts';
import { keepingOutputLocal } from './local-files.ts';
import { changedProtected } from './protect.ts';
import type { Workspace } from './types.ts';

export interface RunOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  env?: NodeJS.ProcessEnv;
  /** The family tag by which a later driver ends what this command leaves running. */
  tag?: string;
}

export type CheckResult = { passed: true } | { passed: false; feedback: string };

interface Ending {
  code: number | null;
  timedOut: boolean;
  /** Such as `exited with 1`. */
  how: string;
  output: string;
}

// The start of a failure names the first error, and its end has the summary.
const SHOWN = { head: 2000, tail: 6000 };
// Far more is read than shown, so that a secret is whole when it is redacted, and only then cut.
const READ = 64 * 1024;

const INSTALLERS: [lockfile: string, command: string][] = [
  ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile'],
  ['yarn.lock', 'yarn install --frozen-lockfile'],
  ['bun.lock', 'bun install --frozen-lockfile'],
  ['bun.lockb', 'bun install --frozen-lockfile'],
  ['package-lock.json', 'npm ci'],
  ['uv.lock', 'uv sync'],
  ['poetry.lock', 'poetry install'],
  ['Pipfile.lock', 'pipenv sync --dev'],
  ['Gemfile.lock', 'bundle install'],
  ['composer.lock', 'composer install'],
  ['mix.lock', 'mix deps.get'],
];

// What a shell, a package manager or make says when the command itself is missing, rather than failing.
const MISSING_COMMAND =
  /^npm (error|ERR!) (Missing script|code ENOENT)|ERR_PNPM_NO_SCRIPT|^error Command ".*" not found|^make: \*\*\* No (rule to make target '[^']*'\. |targets specified)|^(\S*\/)?sh: (-c: )?((line )?\d+: )?[Ss]yntax error/m;

/** The command that installs what the nearest lockfile lists. */
export function suggestSetup(cwd: string): string | undefined {
  for (let folder = cwd; ; folder = dirname(folder)) {
    const found = INSTALLERS.find(([lockfile]) => existsSync(join(folder, lockfile)));
    if (found) return found[1];
    if (existsSync(join(folder, '.git')) || folder === dirname(folder)) return undefined;
  }
}

/** Prepares a workspace. The untracked files that this makes are never committed. */
export async function runSetup(workspace: Workspace, command: string, options: RunOptions): Promise<void> {
  const ending = await beforeWork(workspace, command, options);
  if (ending.code === 0 && !ending.timedOut) return;
  throw new BelayError(
    `The setup command \`${oneLine(command)}\` ${ending.how}.${lastLines(ending.output)}`,
    'Mend the --setup command. List the ignored files that it needs, such as .env, in .worktreeinclude.',
  );
}

/** Runs the check before anything is spent. It may fail, but it must be able to run. */
export async function preflightCheck(
  workspace: Workspace,
  command: string,
  options: RunOptions,
): Promise<{ passed: boolean }> {
  const { code, output, timedOut } = await beforeWork(workspace, command, options);
  const passed = code === 0 && !timedOut;
  if (passed || !(code === 126 || code === 127 || MISSING_COMMAND.test(output))) return { passed };
  const setup = workspace.kind === 'worktree' && suggestSetup(workspace.cwd);
  const fresh = `A new worktree has only what is committed: prepare it with --setup ${setup ? shellQuote(setup) : 'COMMAND'}, or add --dirty.`;
  throw new BelayError(
    `The check \`${oneLine(command)}\` cannot run.${lastLines(output)}`,
    `Mend the --until command.${workspace.kind === 'worktree' ? ` ${fresh}` : ''}`,
  );
}

/** Decides whether the work is done: no protected file has changed, and the command, if there is one, exits 0. */
export async function runCheck(
  workspace: Workspace,
  command: string | undefined,
  options: RunOptions,
): Promise<CheckResult> {
  const changed = await changedProtected(workspace);
  if (changed.length > 0) {
    const names = changed.slice(0, 50).map((path) => `- ${oneLine(path)}`);
    const feedback = `These files are protected, and differ from the base commit:\n${names.join('\n')}\nPut them back as they were, and do the task without changing them.`;
    return { passed: false, feedback: redact(feedback) };
  }
  if (command === undefined) return { passed: true };
  const { code, timedOut, how, output } = await runCommand(workspace.cwd, command, options);
  if (code === 0 && !timedOut) return { passed: true };
  return { passed: false, feedback: `The check \`${redact(command)}\` ${how}.${output && `\n\n${output}`}` };
}

function beforeWork(workspace: Workspace, command: string, options: RunOptions): Promise<Ending> {
  const run = (): Promise<Ending> => runCommand(workspace.cwd, command, options);
  return workspace.kind === 'worktree' ? keepingOutputLocal(workspace.root, run) : run();
}

async function runCommand(cwd: string, command: string, options: RunOptions): Promise<Ending> {
  const { timeoutMs, signal, env, tag } = options;
  const stdio = ['ignore', 'pipe', 'pipe'] as const;
  const shell = await supervise('/bin/sh', ['-c', command], {
    cwd,
    env,
    tag,
    signal,
    stdio: [...stdio],
    detached: true,
  });
  const closed = once(shell.child, 'close').catch(() => {});
  let [head, tail] = ['', ''];
  const keep = (text: string): void => {
    if (head.length < READ) head += text;
    else tail = (tail + text).slice(-READ);
  };
  for (const stream of [shell.child.stdout, shell.child.stderr]) stream?.setEncoding('utf8').on('data', keep);

  let timedOut = false;
  const timer = setTimeout(
    () => {
      timedOut = true;
      shell.stop().catch(() => {}); // `ended` reports it
    },
    Math.min(timeoutMs, LONGEST_TIMER_MS),
  );
  await shell.exited.finally(() => clearTimeout(timer));
  const exit = await shell.ended;
  // A daemon that escaped its family could hold the pipes open for ever.
  await Promise.race([closed, sleep(2000, undefined, { ref: false })]);
  for (const stream of [shell.child.stdout, shell.child.stderr]) stream?.destroy();
  signal?.throwIfAborted();

  const ended = exit.signal ? `was killed by ${exit.signal}` : `exited with ${exit.code}`;
  const how = timedOut ? `was stopped after ${shortDuration(timeoutMs)} without finishing` : ended;
  return { code: exit.code, timedOut, how, output: abridge(redact(plainText(head + tail)).trim()) };
}

function abridge(text: string): string {
  if (text.length <= SHOWN.head + SHOWN.tail) return text;

  return `${headOf(text, SHOWN.head)}\n[… the middle is left out …]\n${tailOf(text, SHOWN.tail)}`;
}

function lastLines(output: string): string {
  return output && `\n${output.split('\n').slice(-12).join('\n').replace(/^/gm, '  ')}`;
}
