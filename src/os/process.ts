import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { uptime } from 'node:os';
import { BelayError, codeOf, unlessFailing } from '../domain/errors.ts';
import { execSync } from './exec-sync.ts';
import { readRange, withFile } from './files.ts';

/** A pid names a process only together with its start time, since pids are used again. */
export interface ProcessId {
  pid: number;
  /**
   * Clock ticks since boot on Linux; `ps`'s `lstart` in UTC elsewhere. Claude Code's `procStart` is
   * the same.
   */
  start: string;
}

export interface ProcessInfo extends ProcessId {
  parent: number;
  group: number;
  zombie: boolean;
  /** Stopped by a signal, as after Ctrl-Z. */
  suspended: boolean;
}

// The kernel fixes both of these.
const FIRST_NAMESPACE = 'pid:[4026531836]';
const TICK_MS = 10;
const START_UP_MS = 10_000;

const hasProc = process.platform === 'linux';

export function readProcess(pid: number): ProcessInfo | undefined {
  if (!Number.isSafeInteger(pid) || pid <= 0) return undefined;
  if (!hasProc) return ps(['-p', String(pid)])?.[0];
  return unlessFailing(() => parseProcStat(readStat(pid)));
}

const statLine = Buffer.allocUnsafe(2048);

// `readFileSync` takes twice as long over a file that tells no size.
function readStat(pid: number): string {
  return withFile(`/proc/${pid}/stat`, 'r', (descriptor) =>
    readRange(descriptor, 0, statLine.length, statLine).toString('latin1'),
  );
}

export function listProcesses(): ProcessInfo[] {
  if (!hasProc) return ps(['-A']) ?? [];
  return readdirSync('/proc').flatMap((name) => readProcess(Number(name)) ?? []);
}

/**
 * The living ones among `pids`. Without /proc this costs one `ps`, however many they are, and
 * throws if that fails.
 */
export function readProcesses(pids: readonly number[]): Map<number, ProcessInfo> {
  const wanted = new Set(pids);
  // Most of a long list have ended, and each of those would cost an exception.
  const listed = hasProc && wanted.size > 10 && new Set(readdirSync('/proc').map(Number));
  const likely = [...wanted].filter((pid) => !listed || listed.has(pid));
  const found =
    hasProc || pids.length === 0 ? likely.flatMap((pid) => readProcess(pid) ?? []) : ps(['-A']);
  if (!found) {
    throw new BelayError(
      'belay cannot tell which sessions are alive: /bin/ps does not run.',
      'A sandbox may forbid it. Run this command outside the sandbox.',
    );
  }
  return new Map(
    found.filter((info) => !info.zombie && wanted.has(info.pid)).map((info) => [info.pid, info]),
  );
}

/** Whether one has ended, cheaply enough to poll. It can miss a pid that is already used again. */
export function hasAnyEnded(processes: readonly ProcessId[]): boolean {
  // A zombie has lost this link. Another user's process hides it, and so gets the closer look.
  const doubtful = processes.filter(({ pid }) => !hasProc || !existsSync(`/proc/${pid}/root`));
  const alive = readProcesses(doubtful.map(({ pid }) => pid));
  return doubtful.some(({ pid, start }) => alive.get(pid)?.start !== start);
}

export function identify(pid: number): ProcessId | undefined {
  const found = readProcess(pid);
  return found && !found.zombie ? { pid, start: found.start } : undefined;
}

export function ownProcess(): ProcessId {
  return identify(process.pid) ?? { pid: process.pid, start: '' };
}

export function isAlive({ pid, start }: ProcessId): boolean {
  const found = hasProc ? [readProcess(pid)] : ps(['-p', String(pid)]);
  // A `ps` that fails proves nothing, so the pid alone decides.
  return found ? found.some((info) => info?.start === start && !info.zombie) : pidExists(pid);
}

function pidExists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** The parent of `pid`, its parent, and so on. */
export function ancestorsOf(pid: number): ProcessInfo[] {
  const ancestors: ProcessInfo[] = [];
  let next = readProcess(readProcess(pid)?.parent ?? 0);
  for (; next && ancestors.length < 256; next = readProcess(next.parent)) ancestors.push(next);
  return ancestors;
}

let namespace: string | undefined;

/**
 * Names this process table, such as `pid:[4026531836]`. A pid from another one (a container) cannot
 * be checked.
 */
export function pidNamespace(): string {
  namespace ??= (hasProc && unlessFailing(() => readlinkSync('/proc/self/ns/pid'))) || '';
  return namespace;
}

/** Names this machine, on Linux, across its restarts. */
export function machineId(): string | undefined {
  return unlessFailing(() => readFileSync('/etc/machine-id', 'utf8').trim());
}

/**
 * Whether a process of a container is known to be gone. Only the machine's first process table sees
 * into all others. `startedAt` is when the process said that it began: under another kernel, as in
 * a VM, `start` would not fit that.
 */
export function isGoneFromContainer(start: string, startedAt: number): boolean {
  if (pidNamespace() !== FIRST_NAMESPACE || !readProcess(1)) return false;
  const lag = startedAt - startTimeOf({ start });
  if (!(lag > -1000 && lag < START_UP_MS)) return false;
  return !listProcesses().some((info) => info.start === start && !info.zombie);
}

export function parseProcStat(stat: string): ProcessInfo {
  // The program's name comes second, in brackets, and may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
  return {
    pid: Number.parseInt(stat, 10),
    start: fields[19] ?? '',
    parent: Number(fields[1]),
    group: Number(fields[2]),
    zombie: fields[0] === 'Z' || fields[0] === 'X',
    suspended: fields[0] === 'T',
  };
}

export function parsePs(output: string): ProcessInfo[] {
  return [...output.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\S+) +(\S.*?) *$/gm)].map(
    ([, pid, parent, group, state = '', start = '']) => ({
      pid: Number(pid),
      start,
      parent: Number(parent),
      group: Number(group),
      zombie: state.startsWith('Z'),
      suspended: state.startsWith('T'),
    }),
  );
}

/** Undefined when `ps` cannot run: it is setuid, which macOS's sandboxes forbid. */
function ps(selection: string[]): ProcessInfo[] | undefined {
  const columns = '-o pid= -o ppid= -o pgid= -o stat= -o lstart='.split(' ');
  const argv = ['/bin/ps', ...selection, ...columns];
  const { ok, code, stdout } = execSync({ argv, env: { LC_ALL: 'C', TZ: 'UTC' } });
  if (ok) return parsePs(stdout);
  // It exits 1 when no process has the pid, or none can.
  return code === 1 && selection[0] === '-p' ? [] : undefined;
}

/** `NAME=VALUE` entries between NULs. Empty without /proc, or once the process has ended. */
export function readEnvironment(pid: number): string {
  return readProc(pid, 'environ');
}

function readProc(pid: number, name: string): string {
  return unlessFailing(() => readFileSync(`/proc/${pid}/${name}`, 'utf8')) ?? '';
}

/** One column of what `ps` says of a process. */
function psField(pid: number, name: string): string {
  return execSync({ argv: ['/bin/ps', '-p', String(pid), '-o', `${name}=`] }).stdout;
}

/** Without /proc, an argument that holds a space reads as several. */
export function readArguments(pid: number): string[] {
  return hasProc ? readProc(pid, 'cmdline').split('\0') : psField(pid, 'args').split(/\s+/);
}

/** Every process, with a way to learn its terminal's device. */
export function listCommands(): { pid: number; args: string[]; tty(): string | null }[] {
  const lines = (): string[][] =>
    execSync({ argv: ['/bin/ps', '-A', '-o', 'pid=', '-o', 'args='] })
      .stdout.split('\n')
      .map((line) => line.trim().split(' '));
  const found = hasProc ? readdirSync('/proc').map((name) => [name]) : lines();
  return found.flatMap(([name, ...args]) => {
    const pid = Number(name);
    return pid ? { pid, args: hasProc ? readArguments(pid) : args, tty: () => ttyOf(pid) } : [];
  });
}

/** In epoch milliseconds. */
export function startTimeOf({ start }: Pick<ProcessId, 'start'>): number {
  if (!hasProc) return Date.parse(`${start} UTC`);
  return Date.now() - uptime() * 1000 + Number(start) * TICK_MS;
}

export function ttyOf(pid: number): string | null {
  const device = hasProc
    ? unlessFailing(() => readlinkSync(`/proc/${pid}/fd/0`))
    : `/dev/${psField(pid, 'tty').trim()}`;
  return device?.match(/^\/dev\/(?:pts\/|tty)\w+$/)?.[0] ?? null;
}
