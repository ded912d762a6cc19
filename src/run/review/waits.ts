// Work that is done, as entries of the queue. An item that is held is there already, as parked.
import { describeChanges } from '../../domain/review.ts';
import { shellQuote } from '../../domain/text.ts';
import { isoTime } from '../../domain/time.ts';
import { newWait, type Wait } from '../../domain/wait.ts';
import { readAwaiting, readMarks } from '../journal/reviews.ts';
import { type ItemRow, type RunRow, readItems, runsWithPrefix } from '../journal/run-rows.ts';

export function runsAwaiting(): RunRow[] {
  return [...new Set(readAwaiting().map(({ runId }) => runId))].flatMap(runsWithPrefix);
}

export function listReviewWaits(): Wait[] {
  return runsAwaiting().flatMap((run) => {
    const marks = readMarks(run.id);
    return readItems(run.id).flatMap(({ spec, status, state }) => {
      const mark = marks.get(spec.id);
      if (!mark?.since || mark.verdict || mark.followUp || status !== 'done') return [];
      const id = `${run.id}/${spec.id}`;
      return newWait({
        id,
        kind: 'review',
        waiter: 'run',
        text: `${spec.title} (${sizeOf(state)})`,
        next: `belay review ${run.spec.backlog ? shellQuote(id) : run.id}`,
        since: isoTime(mark.since),
        runId: run.id,
        item: spec.id,
        title: run.spec.backlog ? spec.id : null,
        cwd: run.spec.project,
      });
    });
  });
}

function sizeOf({ changes, workspace }: ItemRow['state']): string {
  if (workspace?.kind === 'folder') return 'done in place';
  if (!changes?.files) return 'no file changed';
  return describeChanges(changes);
}
