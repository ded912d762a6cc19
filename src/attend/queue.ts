import { resumeCommand, standInFor } from '../agents/index.ts';
import type { Session } from '../domain/session.ts';
import { shortId } from '../domain/text.ts';
import { newWait, WAIT_KINDS, type Wait, withoutRepeats } from '../domain/wait.ts';
import { listFolder } from '../os/files.ts';
import { onDemand } from '../os/on-demand.ts';
import { belayPath } from '../os/paths.ts';
import { listReviewWaits } from '../run/review/waits.ts';
import { listRunWaits } from '../run/wait-list.ts';
import { shortHash } from '../run/workspace/names.ts';
import { listLiveWaits } from '../watch/live-waits.ts';
import { listCrashed, listSessions, observeById } from '../watch/sessions.ts';
import { listUnread } from './guard/unread.ts';

const loadQueued = onDemand(() => import('./send/queued.ts'));

/** How often whoever follows the queue looks for what no hook and no file tells of. */
export const UNANNOUNCED_MS = 5000;

/** All that waits for a person: blocked before finished, then the longest wait first. */
export function listWaits(sessions: Session[] = listSessions()): Wait[] {
  return withoutRepeats(listAllWaits(sessions));
}

/** Also the waits that ask the same as an earlier one. */
export function listAllWaits(sessions: Session[] = listSessions()): Wait[] {
  const live = listLiveWaits();
  const ofRuns = listRunWaits();
  const askedByRun = new Set(ofRuns.map(({ sessionId }) => sessionId));
  const crashed = listCrashed().filter(({ id }) => !sessions.some((other) => other.id === id));
  const ofSessions = [...sessions, ...crashed]
    .filter(({ id }) => !askedByRun.has(id))
    .flatMap((session) => waitsOf(session, live));
  const rank = ({ kind }: Wait): number => (WAIT_KINDS[kind].blocks ? 0 : 1);
  return [...ofSessions, ...unreadWaits(), ...ofRuns, ...listReviewWaits()].sort(
    (a, b) =>
      rank(a) - rank(b) || Date.parse(a.since) - Date.parse(b.since) || a.id.localeCompare(b.id),
  );
}

/** Puts the messages that a killed session never read in the queue. */
export async function noticeUnread(): Promise<void> {
  try {
    if (['queued', 'mail'].every((name) => listFolder(belayPath(name)).length === 0)) return;
    await (await loadQueued()).settleAllQueued();
  } catch {
    // The rest of the queue is still worth showing, and `belay doctor` meets the same error.
  }
}

/** Messages that a session ended without reading. */
function unreadWaits(): Wait[] {
  return listUnread().map((report) => {
    const session = observeById(report.sessionId)?.session;
    return newWait({
      ...report,
      id: `q${shortHash(`${report.sessionId} unread ${report.since}`, 8)}`,
      kind: 'failure',
      waiter: 'session',
      unread: true,
      cwd: session?.cwd ?? null,
      title: session?.title ?? session?.name ?? null,
      next: `belay send --resume ${shortId(report.sessionId)} TEXT`,
    });
  });
}

function waitsOf(session: Session, live: Wait[]): Wait[] {
  const { id: sessionId, runId, cwd, state, blockedOn, unseen, detail, since } = session;
  const common = {
    waiter: 'session',
    sessionId,
    runId,
    cwd,
    title: session.title ?? session.name,
  } as const;
  const own = live.filter((wait) => wait.sessionId === sessionId && wait.waiter !== 'run');
  if (state === 'blocked' && own.length > 0) return own.map((wait) => ({ ...wait, ...common }));
  const crashed = state === 'ended';
  if (!blockedOn && !unseen && !crashed) return [];
  const kind = blockedOn ?? (crashed || state === 'failed' ? 'failure' : 'finished');
  const id = `q${shortHash(`${sessionId} ${kind} ${since}`, 8)}`;
  const text = detail ?? (blockedOn ? `It waits on a ${blockedOn}.` : 'Its turn has ended.');
  const reason = blockedOn ? 'It can only be answered in its own terminal.' : null;
  const next =
    (crashed ? resumeCommand(session) : carryOnCommand(session)) ??
    `belay jump ${shortId(sessionId)}`;
  return [newWait({ id, kind, text, reason, next, since, ...common })];
}

/** At a usage limit, the session's own terminal can do nothing until that lifts. */
function carryOnCommand({ id, agent, state, detail, runId }: Session): string | undefined {
  const isLimited = state === 'failed' && !runId && /\bhit your [\w -]*limit\b/.test(detail ?? '');
  const other = isLimited ? standInFor(agent) : undefined;
  return other && `belay new --agent ${other.name} --from ${shortId(id)}`;
}
