import type { Activity, StatusFile } from '../agents/live.ts';
import { requestKind } from '../agents/tool-request.ts';
import { keyOf } from '../domain/entry.ts';
import type { BlockedOn } from '../domain/session.ts';
import type { Fact, Task } from './records.ts';
import { shownText } from './shown-text.ts';

export type TimedFact = Fact & { at: number };

export type Liveness =
  | { is: 'alive' | 'suspended' | 'gone' }
  /** Its process has gone on to another session, as after /clear. */
  | { is: 'moved-on' }
  | { is: 'uncheckable'; why: string };

/** All that is known of one session at one moment. */
export interface Evidence {
  now: number;
  liveness: Liveness;
  headless: boolean;
  /** When its present process took it up. Older activity is history. */
  startedAt: number;
  statusFile: Pick<StatusFile, 'status' | 'statusAt' | 'promptedAt' | 'subagents'> | undefined;
  /** In any order, and perhaps with repeats. */
  facts: TimedFact[];
  /** The transcript's tail; undefined when there is no transcript. */
  activity: Activity[] | undefined;
  subagentActivity(agentId: string): Activity[];
  hold: { waitsFor: string; at: number } | undefined;
}

export type Verdict = {
  /** The rule that decided, as `belay explain` prints it. */
  because: string;
  since: number;
  detail?: string;
} & (
  | { state: 'working' | 'failed' | 'unknown' }
  /** `crash` says how, if the person did not end it. */
  | { state: 'ended'; crash?: string | undefined }
  | { state: 'blocked'; on: BlockedOn }
  /**
   * `finishedAt` is when a turn ran to its end, unless the person has prompted or interrupted it
   * since.
   */
  | { state: 'idle'; finishedAt?: number }
);

/**
 * The latest of the given kinds. On a tie the later entry wins, which for a transcript is the
 * file's order.
 */
export function latest<Entry extends { is: string; at: number }, Kind extends Entry['is']>(
  entries: readonly Entry[] | undefined,
  ...kinds: Kind[]
): (Entry & { is: Kind }) | undefined {
  let found: Entry | undefined;
  for (const entry of entries ?? []) {
    if (kinds.includes(entry.is as Kind) && (!found || entry.at >= found.at)) found = entry;
  }
  return found as (Entry & { is: Kind }) | undefined;
}

export function latestAt<Entry extends { is: string; at: number }>(
  entries: readonly Entry[] | undefined,
  ...kinds: Entry['is'][]
): number {
  return latest(entries, ...kinds)?.at ?? Number.NEGATIVE_INFINITY;
}

/**
 * A hook is stamped when its process starts, which on a busy machine can be this long after its
 * event.
 */
export const HOOK_LAG_MS = 1000;

/**
 * The subagents and background shells that are running: those that the last Stop listed, and what
 * has changed since.
 */
export function runningTasks({ facts, activity = [], statusFile }: Evidence): Task[] {
  if (statusFile?.subagents) return statusFile.subagents.map((id) => ({ id, type: 'subagent' }));
  if (statusFile?.status.is === 'idle') return [];
  const stop = latest(facts, 'stop');
  const listedAt = stop?.at ?? Number.NEGATIVE_INFINITY;
  const started = new Map<string, Task & { at: number }>();
  const start = (task: Task, at: number): void => {
    if (at >= listedAt && at > (started.get(task.id)?.at ?? Number.NEGATIVE_INFINITY))
      started.set(task.id, { ...task, at });
  };
  const endedAt = new Map<string, number>();
  const end = (id: string, at: number): void =>
    void endedAt.set(id, Math.max(at, endedAt.get(id) ?? at));

  for (const task of stop?.running ?? []) start(task, listedAt);
  for (const fact of facts) {
    if (fact.is === 'agent-start') start({ id: fact.agentId, type: 'subagent' }, fact.at);
    if (fact.is === 'agent-stop') end(fact.agentId, fact.at);
  }
  for (const entry of activity) {
    if (entry.is === 'task-launched') start(entry, entry.at);
    if (entry.is === 'task-finished') end(entry.id, entry.at);
  }
  // A shell that has ended stays ended, but a subagent can be started again.
  const running = [...started.values()].filter(({ id, type, at }) => {
    const ended = endedAt.get(id);
    return ended === undefined || (type === 'subagent' && ended < at);
  });
  if (statusFile?.status.is !== 'shell') return running;
  const shells = running.filter(({ type }) => type !== 'subagent');
  return shells.length > 0 ? shells : [{ id: '', type: 'shell' }];
}

export interface OpenRequest {
  on: BlockedOn;
  text: string;
  at: number;
}

/**
 * The requests that hooks reported and that nothing shows to be answered, oldest first. No hook
 * reports an answer.
 */
export function openRequests(evidence: Evidence): OpenRequest[] {
  const { facts, activity = [] } = evidence;
  const turnOverAt = Math.max(
    latestAt(facts, 'stop', 'failure'),
    latestAt(activity, 'interrupted', 'turn-ended'),
  );
  const open: OpenRequest[] = [];
  for (const fact of facts) {
    if (fact.is !== 'request') continue;
    const { agentId } = fact;
    // A subagent's dialog stays up when the main turn ends.
    const over = agentId
      ? facts.some(
          (other) => other.is === 'agent-stop' && other.agentId === agentId && other.at >= fact.at,
        )
      : turnOverAt >= fact.at;
    const key = fact.textKey ?? keyOf(fact.text);
    const closes = (other: TimedFact): boolean =>
      other.is === 'answered' && other.textKey === key && other.at >= fact.at;
    if (over || facts.some(closes)) continue;
    const own = agentId ? evidence.subagentActivity(agentId) : activity;
    const request =
      fact.textKey === undefined ? fact : { ...fact, text: textOf(fact.textKey, own) };
    if (!showsAnswer(request, own)) open.push(request);
  }
  const form = latest(facts, 'form');
  if (
    form &&
    form.at > Math.max(turnOverAt, latestAt(facts, 'form-closed'), latestAt(activity, 'reply'))
  ) {
    open.push({ on: 'question', text: form.text, at: form.at });
  }
  return open.sort((a, b) => a.at - b.at || a.text.localeCompare(b.text));
}

/** The words of an excluded project's request are not stored. */
function textOf(key: number, activity: Activity[]): string {
  const texts = activity.flatMap((entry) => (entry.is === 'call' ? shownText(entry.summary) : []));
  return texts.find((text) => keyOf(text) === key) ?? '';
}

/**
 * A request carries no call id, so it is paired with the latest earlier call that reads the same.
 */
export function showsAnswer(request: { text: string; at: number }, activity: Activity[]): boolean {
  const call = activity.findLast(
    (entry) =>
      entry.is === 'call' &&
      entry.at <= request.at + HOOK_LAG_MS / 4 &&
      shownText(entry.summary) === request.text,
  );
  if (call?.is !== 'call') return latestAt(activity, 'result', 'reply', 'prompt') > request.at;
  return activity.some(
    (entry) => (entry.is === 'result' || entry.is === 'started') && entry.id === call.id,
  );
}

/**
 * Without hooks, the dialog is most likely for the first call that has neither started nor ended.
 */
export function waitingCall(activity: Activity[], on: BlockedOn): string | undefined {
  const turnStart = activity.findLastIndex(
    ({ is }) => is === 'prompt' || is === 'turn-ended' || is === 'interrupted',
  );
  const turn = activity.slice(turnStart + 1);
  const under = new Set(
    turn.flatMap((entry) => (entry.is === 'result' || entry.is === 'started' ? entry.id : [])),
  );
  const call = turn.find(
    (entry) => entry.is === 'call' && !under.has(entry.id) && requestKind(entry.tool) === on,
  );
  return call?.is === 'call' ? shownText(call.summary) : undefined;
}
