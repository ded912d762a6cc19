import { AGENTS } from '../agents/list.ts';
import type { Session } from '../domain/session.ts';
import { listFolder } from '../os/files.ts';
import { PathWatcher } from '../os/path-watcher.ts';
import { belayHome, belayPath } from '../os/paths.ts';
import { listPresent } from '../os/pid-file.ts';
import type { ProcessId } from '../os/process.ts';
import { hasAnyEnded } from '../os/process.ts';
import { repeat } from '../os/wait.ts';
import { DRIVERS_FOLDER, HOLDS_FOLDER, REQUESTS_FOLDER } from './announced.ts';
import { Memo } from './memo.ts';
import { compareSessions, observeSessions } from './sessions.ts';

// A killed process changes no file, so processes alone are polled.
const POLL_MS = 1500;
// Some verdicts change with time alone. Of an idle session, only the branch or window can.
const REFRESH_MS = 30_000;
const IDLE_REFRESH_MS = 60_000;
const GATHER_MS = 30;
const LEAST_GAP_MS = 100;
const PID_FILE_FOLDERS = [HOLDS_FOLDER, REQUESTS_FOLDER, DRIVERS_FOLDER];

/**
 * Calls `onChange` with what `read` makes of the sessions: at once, and then whenever that differs,
 * until `signal` aborts. It wakes on file events from sessions, holds and runs, and hides blips.
 * Rejects if `read` throws.
 */
export function follow<Document>(
  read: (sessions: Session[]) => Document,
  onChange: (document: Document) => void,
  signal?: AbortSignal,
  { all = false }: { all?: boolean } = {},
): Promise<void> {
  return new Promise((resolve, reject) => {
    const settler = new Settler();
    const memo = new Memo();
    let processes: ProcessId[] = [];
    let printed: string | undefined;
    let lookedAt = Number.NEGATIVE_INFINITY;
    let next: { at: number; timer: NodeJS.Timeout } | undefined;
    let refreshMs = REFRESH_MS;
    let stopped = false;

    const lookAt = (at: number): void => {
      if (stopped || (next && next.at <= at)) return;
      clearTimeout(next?.timer);
      next = { at, timer: setTimeout(look, at - performance.now() + 1) };
    };
    const lookSoon = (): void =>
      lookAt(Math.max(performance.now() + GATHER_MS, lookedAt + LEAST_GAP_MS));
    const watcher = new PathWatcher((path, name) => {
      if (path !== belayHome() || !/^memory|-shm$|^debug|^status\.memo/.test(name ?? ''))
        lookSoon();
    });

    const look = (): void => {
      next = undefined;
      try {
        const observations = observeSessions({ all }, { statesOnly: true, memo });
        lookedAt = performance.now();
        const { sessions, settlesAt } = settler.settle(
          observations.map(({ session }) => session),
          lookedAt,
        );
        const allIdle = sessions.length > 0 && sessions.every(({ state }) => state === 'idle');
        refreshMs = allIdle ? IDLE_REFRESH_MS : REFRESH_MS;
        const live = observations.filter(({ process }) => process);
        const present = PID_FILE_FOLDERS.flatMap((folder) => listPresent(folder));
        const polled = [...live, ...present].map(({ process }) => process);
        polled.push(...live.map(({ shownBy }) => shownBy));
        processes = [...new Set(polled)].filter((process) => process !== undefined);
        const ofAgents = AGENTS.flatMap(
          ({ name, evidence }) =>
            evidence?.pathsToWatch(
              live.flatMap(({ session }) => (session.agent === name ? session : [])),
            ) ?? [],
        );
        // A report of unread messages is among the faults, and in the queue.
        const folders = [
          belayHome(),
          ...[...PID_FILE_FOLDERS, 'faults'].map((name) => belayPath(name)),
        ];
        const unwatched = watcher.watch([...folders, ...openLogs(), ...ofAgents]);
        if (settlesAt !== undefined) lookAt(settlesAt);
        if (unwatched) lookAt(lookedAt + POLL_MS / 3);
        const document = read(sessions.sort(compareSessions));
        const text = JSON.stringify(document);
        if (text === printed) return;
        printed = text;
        onChange(document);
      } catch (error) {
        reject(error);
        stop();
      }
    };

    const poll = repeat(POLL_MS, () => {
      if (watcher.retry() || mayHaveDied(processes) || performance.now() - lookedAt > refreshMs)
        lookSoon();
    });

    const stop = (): void => {
      stopped = true;
      poll[Symbol.dispose]();
      clearTimeout(next?.timer);
      watcher.close();
      resolve();
    };
    signal?.addEventListener('abort', stop, { once: true });
    if (signal?.aborted) stop();
    else look();
  });
}

function mayHaveDied(processes: readonly ProcessId[]): boolean {
  try {
    return hasAnyEnded(processes);
  } catch {
    return true; // the next look reports the failure, if it lasts
  }
}

/**
 * macOS tells a folder's watcher of a write only when the file is closed, and a driver keeps its
 * store's log open.
 */
function openLogs(): string[] {
  if (process.platform !== 'darwin') return [];
  const names = listFolder(belayHome());
  return names
    .filter((name) => name.endsWith('.db-wal') && !name.startsWith('memory'))
    .map((name) => belayPath(name));
}

/**
 * Claude Code is idle for about 20 ms between chained turns, and waits about 100 ms for a hook that
 * approves at once.
 */
export const BLIP_MS = 200;

/**
 * Hides blips: a session keeps showing as it did until its new state has lasted. Each session
 * settles on its own.
 */
export class Settler {
  #shown = new Map<string, Session>();
  #changing = new Map<string, { state: string; at: number }>();

  /**
   * `settlesAt` is when to look again, if a change is being held back. `now` is on a clock that
   * never jumps.
   */
  settle(sessions: Session[], now: number): { sessions: Session[]; settlesAt: number | undefined } {
    const changing = new Map<string, { state: string; at: number }>();
    const settled = sessions.map((session) => {
      const shown = this.#shown.get(session.id);
      if (!shown || shown.state === session.state || session.state === 'ended') return session;
      const earlier = this.#changing.get(session.id);
      const change = earlier?.state === session.state ? earlier : { state: session.state, at: now };
      if (now - change.at >= BLIP_MS) return session;
      changing.set(session.id, change);
      return shown;
    });
    this.#changing = changing;
    this.#shown = new Map(settled.map((session) => [session.id, session]));
    const times = [...changing.values()].map(({ at }) => at + BLIP_MS);
    return { sessions: settled, settlesAt: times.length > 0 ? Math.min(...times) : undefined };
  }
}
