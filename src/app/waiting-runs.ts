// What `belay status` says of runs. It must start at once, so this loads little.

import { unlessFailing } from '../domain/errors.ts';
import { capitalised, countOf } from '../domain/text.ts';
import { errorLine } from '../domain/wording.ts';
import { hasWorkLeft, livingDriver } from '../run/journal/driver-id.ts';
import { readAwaiting } from '../run/journal/reviews.ts';
import { runStoreIfPresent } from '../run/journal/schema.ts';
import { clearFault, recordFault } from '../store/faults.ts';

const NOTICING = 'looking for merged work';

/** A sentence each for work that awaits a review, runs that are stuck, and runs that go on. */
export function describeWaitingRuns(): string[] {
  try {
    const awaiting = readAwaiting();
    const open =
      runStoreIfPresent()?.all<{ id: string; status: string; driver: string | null }>(
        `SELECT id, status, driver FROM runs WHERE spec ->> 'engine' IS NULL AND NOT dismissed
         AND status IN ('running', 'parked', 'failed', 'interrupted')`,
      ) ?? [];
    // A driver that was killed has left its run marked as running.
    const going = open
      .filter(({ id, status, driver }) => status === 'running' && livingDriver(id, driver))
      .map(({ id }) => id);
    const stuck = open
      .filter(({ id, status }) => status !== 'running' || (!going.includes(id) && hasWorkLeft(id)))
      .map(({ id }) => id);
    const named = (ids: string[]): string =>
      new Set(ids).size === 1 ? `run ${ids[0]}` : countOf(new Set(ids).size, 'run');
    const items = awaiting.map(({ runId }) => runId);
    const verb = ({ length }: string[]): string => (length === 1 ? 'waits' : 'wait');
    return [
      items.length > 0 &&
        `${countOf(items.length, 'item')} of ${named(items)} ${verb(items)} for review: ` +
          'belay review',
      stuck.length > 0 && `${capitalised(named(stuck))} ${verb(stuck)} for you: belay queue`,
      going.length > 0 &&
        `${capitalised(named(going))} ${going.length === 1 ? 'is' : 'are'} running: belay runs`,
    ].filter((line) => line !== false);
  } catch (error) {
    return [`Runs could not be read: ${errorLine(error)}`];
  }
}

/** Takes work that was merged by hand off the queue. Never rejects, but tells `belay doctor`. */
export async function noticeMerges(): Promise<void> {
  // Whoever reads the queue next reports that it cannot be read.
  const awaiting = unlessFailing(readAwaiting);
  try {
    if (awaiting?.length) await (await import('../run/review/merged.ts')).noteMergedWork();
    clearFault(NOTICING);
  } catch (error) {
    recordFault(NOTICING, error);
  }
}
