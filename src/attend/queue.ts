import { createHash } from 'node:crypto';
import { listWaiting, type Waiting } from '../run/wait-list.ts';
import { BelayError } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';
import type { Session } from '../watch/session.ts';
import { findSession, listSessions } from '../watch/sessions.ts';
import { type HeldRequest, listHeldRequests } from './requests.ts';

/** One thing that waits for a person. Its id names this one wait, and never a later one. Its text is redacted. */
export interface QueueItem {
  id: string;
  kind: 'permission' | 'question' | 'failure' | 'parked' | 'finished';
  text: string;
  choices: string[];
  answerable: boolean;
  /** Why it cannot be answered from outside, or what to do about it instead. */
  reason: string | null;
  since: string;
  sessionId: string | null;
  runId: string | null;
  title: string | null;
  cwd: string | null;
}

/** Blocked before finished, then the longest wait first. */
export function listQueue(sessions: Session[] = listSessions()): QueueItem[] {
  const held = listHeldRequests();
  const waiting = listWaiting();
  const askedByRun = new Set(waiting.map(({ sessionId }) => sessionId));
  const items = [
    ...sessions.filter(({ id }) => !askedByRun.has(id)).flatMap((session) => itemsOf(session, held)),
    ...waiting.map(fromRun),
  ];
  const rank = ({ kind }: QueueItem): number => (kind === 'finished' ? 1 : 0);
  return items.sort(
    (a, b) => rank(a) - rank(b) || Date.parse(a.since) - Date.parse(b.since) || a.id.localeCompare(b.id),
  );
}

/** By its id or a prefix of that, or else by the session or run that it belongs to. */
export function findQueueItem(id: string): QueueItem | undefined {
  const queue = listQueue();
  const byId = queue.filter((item) => id !== '' && item.id.startsWith(id));
  const sessionId = byId.length === 0 ? sessionIdOf(id) : undefined;
  const found = byId.length > 0 ? byId : queue.filter((item) => item.sessionId === sessionId || item.runId === id);
  if (found.length <= 1) return found[0];
  const ids = found.map((item) => item.id).join(', ');
  throw new BelayError(`"${oneLine(id, 80)}" fits several items: ${ids}.`, 'Give one of those ids.');
}

function sessionIdOf(idOrName: string): string | undefined {
  try {
    return findSession(idOrName).id;
  } catch {
    return undefined;
  }
}

function itemsOf(session: Session, held: HeldRequest[]): QueueItem[] {
  const { id: sessionId, runId, cwd, state, blockedOn, unseen, detail, since } = session;
  const common = { sessionId, runId, cwd, title: session.title ?? session.name };
  const own = held.filter(({ fact }) => fact.sessionId === sessionId);
  if (state === 'blocked' && own.length > 0) {
    return own.map(({ fact: { id, kind, text, choices }, at }) => {
      return { id, kind, text, choices, answerable: true, reason: null, since: new Date(at).toISOString(), ...common };
    });
  }
  const kind = blockedOn ?? (unseen ? (state === 'failed' ? 'failure' : 'finished') : undefined);
  if (!kind) return [];
  const id = `q${createHash('sha256').update(`${sessionId} ${kind} ${since}`).digest('hex').slice(0, 8)}`;
  const text = detail ?? (blockedOn ? `It waits on a ${blockedOn}.` : 'Its turn has ended.');
  const reason = blockedOn ? 'It can only be answered in its own terminal.' : null;
  return [{ id, kind, text, choices: [], answerable: false, reason, since, ...common }];
}

function fromRun({
  id,
  kind,
  text,
  choices,
  answerable,
  since,
  sessionId,
  runId,
  item,
  step,
  next,
}: Waiting): QueueItem {
  const title = [item, step].filter(Boolean).join(' / ') || null;
  return {
    id,
    kind,
    text,
    choices,
    answerable,
    reason: answerable ? null : next,
    since,
    sessionId,
    runId,
    title,
    cwd: null,
  };
}
