// Which decisions are open. Each is stored in one transaction, and the run's driver carries it out.

import { ENGINE } from '../../domain/engine.ts';
import { BelayError } from '../../domain/errors.ts';
import type { Decision } from '../../domain/review.ts';
import { shellQuote } from '../../domain/text.ts';
import { isAttached } from '../driver/take.ts';
import { hasSessionToContinue } from '../journal/journal.ts';
import { requireKey } from '../journal/keys.ts';
import { readRevisions } from '../journal/reviews.ts';
import { durably } from '../journal/schema.ts';
import type { Subject } from '../runs.ts';
import { isOnRunBranch, reread, takesWords, tipOf } from './items.ts';

/** Calls `write` with the item as it is now, unless something stands in the decision's way. */
export async function decide<Result>(
  decision: Decision,
  subject: Subject,
  write: (now: Subject) => Result,
): Promise<Result> {
  const hasBranch = (await tipOf(subject)) !== undefined;
  return durably(() => {
    const now = reread(subject);
    const obstacle = obstacleTo(decision, now, hasBranch);
    if (obstacle) throw obstacle;
    if (decision === 'land' || decision === 'revise') {
      requireKey(now.run.id);
      if (isAttached(now.run.id, now.report.id))
        throw new BelayError('Someone is attached to its session.', 'End that session first.');
    }
    return write(now);
  });
}

/** Why that cannot be decided now, in words that name the item. */
export async function findObstacle(
  decision: Decision,
  subject: Subject,
): Promise<BelayError | undefined> {
  const why = obstacleTo(decision, subject, (await tipOf(subject)) !== undefined);
  return why && new BelayError(`${subject.address}: ${why.message}`, why.fix);
}

/** Such as `landing 2`: the first that the item has not used. */
export function newStepName(word: string, { run, report, entries }: Subject): string {
  const asked = readRevisions(run.id, report.id).map(({ step }) => step);
  const used = [...entries.map(({ name }) => name), ...asked];
  let count = 1;
  while (used.includes(`${word} ${count}`)) count++;
  return `${word} ${count}`;
}

/** Why that cannot be decided now. `hasBranch`: its branch still exists. */
export function obstacleTo(
  decision: Decision,
  subject: Subject,
  hasBranch: boolean,
): BelayError | undefined {
  const { run, row, report, mark, entries } = subject;
  const address = shellQuote(subject.address);
  const no = (why: string, fix?: string): BelayError => new BelayError(`It ${why}.`, fix);
  const { review, status } = report;
  const inPlace = run.spec.origin.inPlace;
  if (run.spec.engine)
    return no(
      `belongs to a ${ENGINE.name}'s run, whose work belay does not land, revise or discard`,
      status === 'done' && report.branch && !report.unchanged
        ? `To get its work: git fetch origin ${report.mergedInto ?? report.branch}`
        : `\`belay runs ${run.id}\` shows how it goes on.`,
    );
  if (row.status === 'done' && row.reason !== null && entries.length === 0)
    return no('was done in an earlier run', `\`belay runs ${run.id}\` names that run.`);
  if (row.state.workspace?.kind === 'worktree' && !hasBranch)
    return no(`has no branch any more${review === 'landed' ? ', and has landed' : ''}`);
  if (decision === 'undo') return mark.verdict === 'discarded' ? undefined : no('is not discarded');
  if (review === 'discarded')
    return no('was discarded', `To take it back: belay discard ${address} --undo`);

  const landing = mark.followUp?.landing;
  const landingStep = entries.findLast(({ name }) => name === landing?.step);
  if (landing && decision !== 'land') {
    // Its commit may be on the target already.
    if (landingStep?.candidate && landingStep.state.status !== 'failed' && status !== 'parked')
      return no('has a landing under way', `To finish that: belay land ${address}`);
    if (mark.asked || status === 'running') return no('is being landed');
  }
  // What has landed may still be landed on another branch.
  if (review === 'landed' && !['revise', 'land'].includes(decision) && !isOnRunBranch(subject))
    return no(`has landed${report.mergedInto ? ` on ${report.mergedInto}` : ''}`);
  const goOn = status === 'running' ? `belay logs -f ${address}` : `belay runs ${run.id}`;
  const unready = no(
    mark.followUp?.revision && status !== 'failed'
      ? 'has a revision that is not finished'
      : `is not done: it is ${status}`,
    `\`${goOn}\` shows how it goes on.`,
  );
  const needsNewRun =
    status === 'failed' && row.state.needsNewRun
      ? no('has failed, and only a new run can help', `\`${goOn}\` says why.`)
      : undefined;
  switch (decision) {
    case 'discard':
      return inPlace && row.state.workspace
        ? no(
            'was done in place, so its files are yours now',
            `To take it off the queue: belay dismiss ${address}`,
          )
        : undefined;
    case 'retry':
      if (needsNewRun) return needsNewRun;
      return status === 'failed' || status === 'cancelled' ? undefined : no('has not failed');
    case 'land':
      if (status === 'failed' && !landing)
        return needsNewRun ?? no('has failed', `To try it again: belay resume ${address} --failed`);
      return review || landing ? undefined : unready;
    case 'pr':
      if (inPlace) return no('was done in place, so it has no branch');
      if (report.unchanged) return no('changed no file');
      if (review === 'held') return no('is held', `\`belay review ${address}\` says why.`);
      return review && !mark.followUp ? undefined : unready;
    case 'revise': {
      if (takesWords(subject)) return undefined;
      if (!entries.some(hasSessionToContinue))
        return review ? no('has no session to continue') : unready;
      // A pipeline that failed half-way has steps left, which a revision would pass over.
      const stopped = status === 'failed' || status === 'cancelled';
      return review || (stopped && (mark.followUp || !run.spec.pipeline)) ? undefined : unready;
    }
  }
}
