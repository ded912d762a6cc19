// What runs want from a person.

import { BelayError } from '../system/errors.ts';
import type { PermissionRequest } from './agent/contract.ts';
import { tellDriver } from './driver/control.ts';
import { fleetOf } from './journal/joined-fleet.ts';
import type { Park } from './journal/journal.ts';
import { type ItemRow, type RunRow, readItems, readRuns, setFlag } from './journal/run-rows.ts';
import { runStore } from './journal/schema.ts';
import { type ItemEntry, isAnswered, readRunEntries } from './journal/sqlite-journal.ts';
import { needsPerson, takesAnswer } from './journal/waits.ts';

export interface Waiting {
  /** A step's wait has an id of its own. A whole run that is stuck goes by the run's. */
  id: string;
  kind: 'permission' | 'question' | 'parked' | 'failure';
  text: string;
  choices: string[];
  answerable: boolean;
  since: string;
  sessionId: string | null;
  runId: string;
  item: string | null;
  step: string | null;
  /** The command that deals with it. */
  next: string;
}

export function listWaiting(): Waiting[] {
  return readRuns({ open: true }).flatMap(waitingIn);
}

export function waitingIn(run: RunRow): Waiting[] {
  const flag = fleetOf(run)?.flag;
  return waitsOf(run).map((one) => (flag ? { ...one, next: `${one.next} ${flag}` } : one));
}

function waitsOf(run: RunRow): Waiting[] {
  if (run.status === 'failed' || run.status === 'cancelled') return withStuckRun(run, []);
  const unanswered = readRunEntries(run.id, { open: true }).filter(
    ({ entry: { state } }) => state.status === 'parked' && !isAnswered(state.park.id),
  );
  const parks = unanswered.length > 0 ? parksOf(run, readItems(run.id), unanswered) : [];
  return withStuckRun(run, [...requestsOf(run), ...parks]);
}

/** Adds the run itself when it is stuck for a reason that none of its steps gives. */
function withStuckRun(run: RunRow, steps: Waiting[]): Waiting[] {
  if (steps.length > 0 && run.status !== 'interrupted') return steps;
  if (run.dismissed || !['failed', 'interrupted', 'parked'].includes(run.status)) return steps;
  const whole: Waiting = {
    id: run.id,
    kind: run.status === 'parked' ? 'parked' : 'failure',
    text: `${run.spec.title}: ${run.reason ?? run.status}`,
    choices: [],
    answerable: false,
    since: new Date(run.endedAt ?? run.startedAt).toISOString(),
    sessionId: null,
    runId: run.id,
    item: null,
    step: null,
    next: `belay resume ${run.id}${run.status === 'failed' ? ' --failed' : ''}`,
  };
  return [...steps, whole];
}

function requestsOf(run: RunRow): Waiting[] {
  if (run.status !== 'running') return [];
  return runStore()
    .all<Pick<Waiting, 'id' | 'item' | 'step' | 'sessionId' | 'text'> & { since: number }>(
      'SELECT id, item, step, session AS sessionId, summary AS text, since FROM requests WHERE run = ? AND open',
      run.id,
    )
    .map((row) => ({
      ...row,
      kind: 'permission',
      choices: ['allow', 'deny'],
      answerable: true,
      since: new Date(row.since).toISOString(),
      runId: run.id,
      next: `belay answer ${row.id} allow`,
    }));
}

function parksOf(run: RunRow, items: readonly ItemRow[], unanswered: readonly ItemEntry[]): Waiting[] {
  const over = items.filter(({ status }) => ['done', 'failed', 'cancelled'].includes(status));
  const overIds = new Set(over.map(({ spec }) => spec.id));
  return unanswered.flatMap(({ item, entry }): Waiting[] => {
    if (entry.state.status !== 'parked' || overIds.has(item)) return [];
    const { park } = entry.state;
    if (!needsPerson(park)) return [];
    return [
      {
        id: park.id,
        kind: park.kind === 'question' ? 'question' : 'parked',
        text: park.text,
        choices: park.choices,
        answerable: takesAnswer(park),
        since: new Date(park.since).toISOString(),
        sessionId: entry.sessionId ?? null,
        runId: run.id,
        item,
        step: entry.name,
        next: nextFor(run, park),
      },
    ];
  });
}

function nextFor({ id, spec }: RunRow, park: Park): string {
  if (park.kind === 'question' || park.kind === 'once' || park.kind === 'no-result') {
    return `belay answer ${park.id} ${park.choices.length > 0 ? 'CHOICE' : 'TEXT'}`;
  }
  const { usd, turns, minutes } = spec.limits;
  const now = { '--usd': usd, '--turns': turns, '--minutes': minutes, '--total-usd': spec.totalUsd }[park.flag ?? ''];
  return now ? `belay resume ${id} ${park.flag} ${now * 2}` : `belay resume ${id}`;
}

/** The whole request, unredacted, from the driver that holds it. */
export async function readWaitingRequest(id: string): Promise<PermissionRequest> {
  const waiting = listWaiting().find((one) => one.id === id && one.kind === 'permission');
  const request = waiting && (await tellDriver(waiting.runId, { do: 'read', id }));
  if (!request) throw new BelayError(`The request ${id} is over.`, '`belay queue` shows what waits now.');
  return request as unknown as PermissionRequest;
}

/** Takes a failed or interrupted run off the queue. A step's wait stays until it is dealt with. */
export function dismissWaiting(id: string): void {
  const waiting = listWaiting().find((one) => one.id === id);
  if (!waiting) throw new BelayError(`Nothing waits under the id "${id}".`, '`belay queue` shows what does.');
  if (waiting.step !== null) {
    throw new BelayError(
      `Run ${waiting.runId} cannot go on without this, so it was not dismissed.`,
      `Run \`${waiting.next}\`, or \`belay cancel ${waiting.runId}\`.`,
    );
  }
  setFlag(waiting.runId, 'dismissed');
}
