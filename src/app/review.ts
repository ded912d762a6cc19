// Work that has ended: reading it, and deciding what becomes of it. An address is `RUN/ITEM`, or
// `RUN` for its only item, or for all of them where that makes sense.
import type {
  DiffScope,
  FileDiff,
  Landing,
  PullRequest,
  ReviewItem,
  Revision,
} from '../domain/review.ts';
import { findObstacle } from '../run/review/decide.ts';
import { listAwaiting, reviewOf } from '../run/review/describe.ts';
import { readFileDiffs } from '../run/review/diff.ts';
import { discardWork, findDiscardable } from '../run/review/discard.ts';
import { untilAtRest } from '../run/review/driving.ts';
import { findSubject } from '../run/review/items.ts';
import { type LandOptions, landWork } from '../run/review/land.ts';
import { openThroughGh } from '../run/review/pull-request.ts';
import { reviseWork } from '../run/review/revise.ts';
import { action } from './action.ts';
import { noteAnswer } from './answers.ts';
import { resumeRun } from './start.ts';

export type { LandOptions };

/**
 * The items that await a decision: all that are in the queue, or those of one run. `failed` adds
 * the items of those runs that have failed.
 */
export function listReviews(address?: string, { failed = false } = {}): Promise<ReviewItem[]> {
  return listAwaiting(address, failed);
}

/** One item, whatever has become of it. */
export async function readReview(address: string): Promise<ReviewItem> {
  return reviewOf(findSubject(address));
}

export async function readReviewDiff(address: string, scope: DiffScope = {}): Promise<FileDiff[]> {
  return readFileDiffs(findSubject(address), scope);
}

/** Resolves when each item has landed or been left, which takes as long as its check. */
export const land = action(
  'land work',
  async (address: string, options: LandOptions = {}): Promise<Landing> => {
    const landing = await landWork(address, options);
    for (const one of landing.landed) if (!one.already) noteAnswer(one.address, 'land');
    return landing;
  },
);

/** Resolves once the revision has begun, in the background. */
export const revise = action(
  'revise work',
  async (address: string, revision: Revision): Promise<ReviewItem> => {
    const subject = await reviseWork(address, revision);
    noteAnswer(subject.address, 'revise');
    return reviewOf(subject);
  },
);

/** Resolves once the item is no longer at work. */
export async function waitForReview(address: string): Promise<ReviewItem> {
  const { run, report } = findSubject(address);
  await untilAtRest(run.id, report.id);
  return readReview(address);
}

/** The items that `discard` would take. */
export async function previewDiscard(address: string): Promise<ReviewItem[]> {
  return Promise.all((await findDiscardable(address)).map(reviewOf));
}

export const discard = action('discard work', async (address: string): Promise<ReviewItem[]> => {
  const subjects = await discardWork(address);
  for (const subject of subjects) noteAnswer(subject.address, 'discard');
  return Promise.all(subjects.map(reviewOf));
});

/** Possible until `belay clean` has removed the branch. */
export const undoDiscard = action(
  'take work back',
  async (address: string): Promise<ReviewItem[]> =>
    Promise.all((await discardWork(address, true)).map(reviewOf)),
);

/** Tries a failed or cancelled item again, in the background. */
export const retry = action('resume a run', async (address: string): Promise<ReviewItem> => {
  const subject = findSubject(address);
  const obstacle = await findObstacle('retry', subject);
  if (obstacle) throw obstacle;
  await resumeRun(subject.run.id, { failed: true, item: subject.report.id });
  return readReview(address);
});

/** Asking again pushes the branch again, and opens no second one. */
export const openPullRequest = action(
  'open a pull request',
  (address: string): Promise<PullRequest> => openThroughGh(address),
);
