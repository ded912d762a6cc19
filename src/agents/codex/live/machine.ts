// What the system knows of Codex's processes.
import { readlinkSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { unlessFailing } from '../../../domain/errors.ts';
import { realPath } from '../../../git/project.ts';
import { execSync } from '../../../os/exec-sync.ts';
import { listFolder, readIfPresent } from '../../../os/files.ts';
import {
  listCommands,
  readArguments,
  readEnvironment,
  readProcess,
  startTimeOf,
} from '../../../os/process.ts';
import { madeAt } from '../history/files.ts';
import { type Role, roleOf } from '../hook-format.ts';
import { codexPath, NAME_VARIABLE } from '../paths.ts';
import type { CodexScreen } from './screens.ts';

/** A session's lock. A process that is killed leaves it behind, with no holder. */
export interface SessionLock {
  id: string;
  at: number;
  holder: { pid: number; start: string; role: Role; cwd: string } | undefined;
  /** When a terminal last took the session up. */
  shownAt: number | undefined;
}

export interface Machine {
  locks: SessionLock[];
  screens: CodexScreen[];
}

const hasProc = process.platform === 'linux';
// A terminal serves tools on a port of its own, and each session that it opened stays connected.
const CONNECTIONS_OF_A_SESSION = 2;
const [CONNECTED, LISTENING] = ['01', '0A'];

export function lockFolder(): string {
  return codexPath('thread-writer-locks');
}

export function shownFolder(): string {
  return codexPath('tui-thread-reference-capabilities');
}

export function lookAtMachine(): Machine {
  const names = listFolder(lockFolder()).filter((name) => /^[\da-f-]{36}\.lock$/.test(name));
  if (names.length === 0) return { locks: [], screens: [] };
  const holders = holdersByInode();
  const locks = names.flatMap((name): SessionLock[] => {
    const id = name.replace('.lock', '');
    const file = statSync(`${lockFolder()}/${name}`, { throwIfNoEntry: false });
    const shown = statSync(`${shownFolder()}/${id}`, { throwIfNoEntry: false });
    const pid = holders.get(file?.ino ?? 0) ?? 0;
    const start = readProcess(pid)?.start;
    const holder = start
      ? { pid, start, role: roleOf(readArguments(pid)), cwd: folderOf(pid) }
      : undefined;
    return file ? [{ id, at: Math.floor(file.mtimeMs), holder, shownAt: shown?.mtimeMs }] : [];
  });
  const holding = new Set(locks.map(({ holder }) => holder?.pid));
  const isShared = locks.some(({ holder }) => holder?.role === 'daemon');
  const screens = isShared ? listScreens().filter(({ pid }) => !holding.has(pid)) : [];
  const shown = locks.filter(({ holder, shownAt }) => holder?.role === 'daemon' && shownAt);
  return { locks, screens: shown.length > screens.length ? withSingles(screens) : screens };
}

/**
 * The daemon keeps a session for a minute after its terminal has closed, or has gone on to another.
 * Only this tells the two apart.
 */
function withSingles(screens: CodexScreen[]): CodexScreen[] {
  if (!hasProc || screens.length === 0) return screens;
  const sockets = (readIfPresent('/proc/net/tcp') ?? '').split('\n').map((line) => {
    const [, local, , state, , , , , , inode] = line.trim().split(/ +/);
    return { local, state, link: `socket:[${inode}]` };
  });
  const ids = listFolder(shownFolder()).sort();
  return screens.map((screen) => {
    const folder = `/proc/${screen.pid}/fd`;
    const links = (unlessFailing(() => listFolder(folder)) ?? []).map((name) =>
      unlessFailing(() => readlinkSync(`${folder}/${name}`)),
    );
    const served = sockets.filter(({ state, link }) => state === LISTENING && links.includes(link));
    const { length } = sockets.filter(
      ({ state, local }) => state === CONNECTED && served.some((own) => own.local === local),
    );
    if (length === 0) return screen;
    if (length > CONNECTIONS_OF_A_SESSION) return { ...screen, several: true };
    return { ...screen, single: { firstId: ids.find((id) => madeAt(id) > screen.startedAt) } };
  });
}

function holdersByInode(): Map<number, number> {
  if (hasProc) {
    const held = (readIfPresent('/proc/locks') ?? '').matchAll(
      /^\d+: FLOCK +\w+ +WRITE (\d+) \w+:\w+:(\d+) /gm,
    );
    return new Map([...held].map(([, pid, inode]) => [Number(inode), Number(pid)]));
  }
  const byProcess = lsof(['-Fi', '-c', 'codex', '-a', '+d', lockFolder()]).split(/^p/m);
  return new Map(
    byProcess.flatMap((lines) =>
      [...lines.matchAll(/^i(\d+)/gm)].map(([, inode]) => [
        Number(inode),
        Number.parseInt(lines, 10),
      ]),
    ),
  );
}

function listScreens(): CodexScreen[] {
  // Those of another profile talk to another daemon.
  return listCommands().flatMap(({ pid, args, tty }) => {
    const isOne = /^codex(?:$|-(?:x86|aarch))/.test(basename(args[0] ?? ''));
    const device = isOne && roleOf(args) === 'terminal' && tty();
    const info = device && readProcess(pid);
    if (!device || !info || info.zombie || !sharesProfile(pid)) return [];
    const typedAt = statSync(device, { throwIfNoEntry: false })?.atimeMs ?? 0;
    return { pid, args, typedAt, startedAt: startTimeOf(info), cwd: folderOf(pid) };
  });
}

function variablesOf(pid: number): (name: string) => string | undefined {
  const entries = readEnvironment(pid).split('\0');
  return (name) => entries.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** What `belay new` named the terminal with this process. */
export function nameOf(pid: number): string | undefined {
  return variablesOf(pid)(NAME_VARIABLE);
}

function sharesProfile(pid: number): boolean {
  const value = variablesOf(pid);
  const home = value('CODEX_HOME') || (value('HOME') && `${value('HOME')}/.codex`);
  return !home || realPath(resolve(folderOf(pid), home)) === realPath(codexPath());
}

function folderOf(pid: number): string {
  if (hasProc) return unlessFailing(() => readlinkSync(`/proc/${pid}/cwd`)) ?? '';
  return /^n(.*)/m.exec(lsof(['-Fn', '-p', String(pid), '-a', '-d', 'cwd']))?.[1] ?? '';
}

function lsof(args: string[]): string {
  return execSync({ argv: ['/usr/sbin/lsof', '-nPw', ...args], timeoutMs: 5000 }).stdout;
}
