import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { BelayError, codeOf, messageOf } from './errors.ts';
import {
  DEFAULT_GRACE_MS,
  type EndOptions,
  endFamily,
  familyVariables,
  newFamilyTag,
  withDescendants,
} from './family.ts';
import { listProcesses, type ProcessId, readProcess } from './process.ts';

export interface Exit {
  code: number | null;
  signal: string | null;
}

export interface SuperviseOptions extends EndOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  stdio?: StdioOptions;
  /** Gives the child a session of its own, out of reach of the terminal and its Ctrl-C. */
  detached?: boolean;
  /** The family's tag. With it, `endFamily` can end what is left if this process is killed. */
  tag?: string;
  /** Aborting calls `stop`. */
  signal?: AbortSignal;
}

export interface Supervised {
  child: ChildProcess;
  process: ProcessId;
  /** The child itself has ended. */
  exited: Promise<Exit>;
  /** The child has ended, and so has all that it left running. Its pipes may still hold unread output. */
  ended: Promise<Exit>;
  /** Signals the child (null: it has been already), kills the family if the child outlasts its grace, and waits. */
  stop(signal?: NodeJS.Signals | null): Promise<Exit>;
}

const FIRST_CENSUS_MS = 200;
const SLOWEST_CENSUS_MS = 5000;

/** Starts a program whose descendants all end when it does. Rejects with a `BelayError` if it cannot be started. */
export async function supervise(
  program: string,
  args: readonly string[],
  options: SuperviseOptions = {},
): Promise<Supervised> {
  const { cwd, env = process.env, stdio, detached, tag = newFamilyTag(), graceMs = DEFAULT_GRACE_MS } = options;
  options.signal?.throwIfAborted();
  let child: ChildProcess;
  try {
    child = spawn(program, args, { cwd, stdio, detached, env: { ...env, ...familyVariables(tag, env) } });
    await once(child, 'spawn');
  } catch (error) {
    throw launchError(program, cwd, error);
  }
  child.on('error', () => {}); // a signal that could not be sent; the family's end covers it
  child.stdin?.on('error', () => {}); // it ended without reading its input; its exit says why
  const pid = child.pid ?? 0;
  const root = { pid, start: readProcess(pid)?.start ?? '' };

  // Finds those that clear their environment, while their parent is still there to show whose they are.
  let known: ProcessId[] = [root];
  const census = (delayMs: number): NodeJS.Timeout =>
    setTimeout(() => {
      known = withDescendants(known);
      censusTimer = census(Math.min(delayMs * 1.5, SLOWEST_CENSUS_MS));
    }, delayMs).unref();
  let censusTimer = census(FIRST_CENSUS_MS);

  let teardown: Promise<unknown> | undefined;
  const tearDown = (waitMs: number): Promise<unknown> => {
    const group = detached ? listProcesses().filter((entry) => entry.group === pid) : [];
    teardown ??= endFamily({ tag, known: [...known, ...group] }, { graceMs: waitMs, beforeKill: options.beforeKill });
    return teardown;
  };

  let graceTimer: NodeJS.Timeout | undefined;
  const exited = new Promise<Exit>((resolve) => child.once('exit', (code, signal) => resolve({ code, signal })));
  const ended = exited.then(async (exit) => {
    clearTimeout(censusTimer);
    clearTimeout(graceTimer);
    options.signal?.removeEventListener('abort', onAbort);
    await tearDown(graceMs);
    return exit;
  });
  const stop = (signal: NodeJS.Signals | null = 'SIGTERM'): Promise<Exit> => {
    if (child.exitCode !== null || child.signalCode !== null) return ended;
    known = withDescendants(known);
    if (signal) child.kill(signal);
    graceTimer ??= setTimeout(() => tearDown(0).catch(() => {}), graceMs); // `ended` reports a failure
    return ended;
  };
  const onAbort = (): void => void stop();
  if (options.signal?.aborted) onAbort();
  else options.signal?.addEventListener('abort', onAbort, { once: true });
  return { child, process: root, exited, ended, stop };
}

/** What a shell would report: 128 and the signal's number, for a process that a signal ended. */
export function exitCodeOf({ code, signal }: Exit): number {
  return code ?? 128 + (constants.signals[signal as NodeJS.Signals] ?? 0);
}

function launchError(program: string, cwd: string | undefined, cause: unknown): BelayError {
  const failure = (why: string, mend: string): BelayError =>
    new BelayError(`${program} could not be started: ${why}.`, mend, { cause });
  if (cwd && !existsSync(cwd)) return failure(`its folder ${cwd} is missing`, 'Restore that folder.');
  if (codeOf(cause) === 'ENOENT') return failure('it was not found', 'Check its name, and that it is on PATH.');
  if (codeOf(cause) === 'EACCES') return failure('it is not executable', 'Check its mode.');
  return failure(messageOf(cause), 'Check the command.');
}
