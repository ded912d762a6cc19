// What runs want from a person.

import { isoTime } from '../domain/time.ts';
import { newWait, type Wait } from '../domain/wait.ts';
import { listLiveWaits } from '../watch/live-waits.ts';
import { parkIn, takesAnswer, waitsForPerson } from './journal/journal.ts';
import { readMarks } from './journal/reviews.ts';
import { type RunRow, readItems, readRuns } from './journal/run-rows.ts';
import { isAnswered, readRunEntries } from './journal/sqlite-journal.ts';
import { followMovedRuns } from './moved.ts';
import { nextForPark, nextForRun, reaching } from './next-commands.ts';

export function listRunWaits(): Wait[] {
  followMovedRuns();
  return readRuns({ open: true }).flatMap(waitsOfRun);
}

/** A step's wait has an id of its own. A whole run that is stuck goes by the run's. */
export function waitsOfRun(run: RunRow): Wait[] {
  const steps = run.status === 'failed' || run.status === 'cancelled' ? [] : waitsOfSteps(run);
  return withStuckRun(run, steps).map((wait) => {
    const next = reaching(run, wait.next);
    const title = [wait.item, wait.step].filter(Boolean).join(' / ') || null;
    return { ...wait, next, title, reason: wait.answerable ? null : next };
  });
}

function waitsOfSteps(run: RunRow): Wait[] {
  const requests =
    run.status === 'running' ? listLiveWaits().filter(({ runId }) => runId === run.id) : [];
  const parks = readRunEntries(run.id, { open: true }).flatMap(({ item, entry }) => {
    const park = parkIn(entry);
    if (!park || !waitsForPerson(park) || isAnswered(park.id)) return [];
    return newWait({
      waiter: 'run',
      id: park.id,
      kind: park.kind === 'question' ? 'question' : 'parked',
      text: park.text,
      choices: park.choices,
      held: park.kind === 'held',
      answerable: takesAnswer(park),
      since: isoTime(park.since),
      sessionId: entry.sessionId ?? null,
      runId: run.id,
      item,
      step: entry.name,
      next: nextForPark(run, park),
    });
  });
  if (parks.length === 0) return requests;
  const marks = readMarks(run.id, { forDriver: true });
  const open = readItems(run.id)
    .filter(({ status }) => !['done', 'failed', 'cancelled'].includes(status))
    .flatMap(({ spec }) => (marks.get(spec.id)?.verdict === 'discarded' ? [] : spec.id));
  return [...requests, ...parks.filter(({ item }) => open.includes(item ?? ''))];
}

/** Adds the run itself when it is stuck for a reason that none of its steps gives. */
function withStuckRun(run: RunRow, steps: Wait[]): Wait[] {
  if (steps.length > 0 && run.status !== 'interrupted') return steps;
  if (run.dismissed || !['failed', 'interrupted', 'parked'].includes(run.status)) return steps;
  const whole = newWait({
    waiter: 'run',
    id: run.id,
    kind: run.status === 'parked' ? 'parked' : 'failure',
    text: `${run.spec.title}: ${run.reason ?? run.status}`,
    since: isoTime(run.endedAt ?? run.startedAt),
    runId: run.id,
    next: nextForRun(run),
  });
  return [...steps, whole];
}
