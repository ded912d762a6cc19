// Codex writes no status file. Each open session has a lock, whose holder is its process, and its
// own file tells how far its turn has come.
import { statSync } from 'node:fs';
import { DAY_MS } from '../../../domain/time.ts';
import type { Activity, StatusFile } from '../../live.ts';
import { requestKind } from '../../tool-request.ts';
import { findSessionFile } from '../history/files.ts';
import { ENTRYPOINTS } from '../hook-format.ts';
import { type Machine, nameOf, type SessionLock } from './machine.ts';
import { type CodexScreen, matchScreens } from './screens.ts';
import { type Head, readActivity, readHead } from './tail.ts';

const STALE_MS = 7 * DAY_MS;
// The daemon lets go of a session a minute after it was left.
const LINGERS_MS = 70_000;

interface LiveThread extends SessionLock {
  path?: string;
  head: Head | undefined;
  /** Of the turn that is under way; empty between turns. */
  turn: Activity[];
  writtenAt: number;
}

export function statusesOn({ locks, screens }: Machine): StatusFile[] {
  const threads = locks.filter(({ holder, at }) => holder || Date.now() - at < STALE_MS).map(read);
  // A step's driver reports on it.
  const sessions = threads.filter(
    ({ head, holder }) =>
      !head?.isSubagent &&
      (head?.originator !== 'belay' || ['daemon', 'terminal'].includes(holder?.role ?? '')),
  );
  const matched = matchScreens(
    screens,
    sessions.flatMap(({ id, at, head, holder, shownAt }) =>
      holder?.role === 'daemon' && shownAt
        ? { id, cwd: head?.cwd, takenUpAt: shownAt, loadedAt: at }
        : [],
    ),
  );
  // To call an open session ended is the worse mistake, so any doubt keeps it listed: a second
  // terminal in the folder, a subagent (which connects to the terminal too), or a longer stay.
  const wasLeft = (screen: CodexScreen | undefined, lastSignAt: number): boolean =>
    screen?.several === true &&
    !screens.some((other) => other !== screen && other.cwd === screen.cwd) &&
    !threads.some(({ head, holder }) => head?.isSubagent && holder) &&
    sessions.some(
      ({ id, at }) =>
        at > Math.max(lastSignAt, Date.now() - LINGERS_MS) &&
        matched.get(id)?.length === 1 &&
        matched.get(id)?.[0] === screen,
    );
  return sessions.flatMap(({ id, at, path, head, holder, turn, writtenAt }): StatusFile[] => {
    const shown = matched.get(id);
    const screen = shown?.length === 1 ? shown[0] : undefined;
    const subagents = threads
      .filter((one) => one.head?.isSubagent && one.head.rootId === id && one.holder && one.turn[0])
      .map((one) => one.id);
    if (!head && !screen && holder?.role !== 'terminal') return [];
    // The daemon keeps a session for a while after its terminal has closed.
    if (shown?.length === 0 && turn.length === 0 && subagents.length === 0) return [];
    const question = openQuestion(turn);
    const role = holder?.role ?? (head?.originator.endsWith('exec') ? 'exec' : 'terminal');
    const terminal = role === 'terminal' ? holder : screen;
    return [
      {
        agent: 'codex',
        pid: holder?.pid ?? 0,
        procStart: holder?.start,
        namespace: undefined,
        sessionId: id,
        cwd: head?.cwd ?? screen?.cwd ?? holder?.cwd ?? '',
        name: terminal && nameOf(terminal.pid),
        version: head?.version,
        entrypoint: ENTRYPOINTS[role],
        background: shown?.length === 0,
        status: question ? { is: 'waiting', on: 'question' } : { is: 'absent' },
        startedAt: at,
        statusAt: question?.at ?? (holder ? at : writtenAt),
        promptedAt: undefined,
        tmux: undefined,
        inboxSocket: undefined,
        ...(role === 'daemon' && { screenPid: screen?.pid ?? null }),
        ...(turn.length === 0 && wasLeft(screen, Math.max(at, writtenAt)) && { left: true }),
        subagents,
        transcriptPath: path,
      },
    ];
  });
}

function read(lock: SessionLock): LiveThread {
  const path = findSessionFile(lock.id);
  if (!path) return { ...lock, head: undefined, turn: [], writtenAt: lock.at };
  const activity = (readActivity(path) ?? []).filter(({ at }) => at >= lock.at);
  const end = activity.findLastIndex(({ is }) =>
    ['turn-ended', 'interrupted', 'failure'].includes(is),
  );
  const rest = activity.slice(end + 1);
  return {
    ...lock,
    path,
    head: readHead(path),
    turn: rest.every(({ is }) => is === 'result') && end >= 0 ? [] : rest,
    writtenAt: Math.floor(statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? lock.at),
  };
}

function openQuestion(turn: Activity[]): Activity | undefined {
  return turn.find(
    (call) =>
      call.is === 'call' &&
      requestKind(call.tool) === 'question' &&
      !turn.some((entry) => entry.is === 'result' && entry.id === call.id),
  );
}
