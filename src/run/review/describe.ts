// What a reviewer is told of an item: its task and result, what needs care, and what they may do.

import { asObject } from '../../domain/json.ts';
import { awaitsReview } from '../../domain/report.ts';
import type { Care, Decision, ReviewItem } from '../../domain/review.ts';
import { careOfFiles, careOfWork } from '../../domain/review.ts';
import { readRevisions } from '../journal/reviews.ts';
import { readRun } from '../journal/run-rows.ts';
import { followMovedRuns } from '../moved.ts';
import { readSubjects, type Subject } from '../runs.ts';
import { findConflict } from '../workspace/conflict.ts';
import { findAddress } from './address.ts';
import { obstacleTo } from './decide.ts';
import { changedSinceProof } from './edited.ts';
import { defaultTarget, findSubjects, isOnRunBranch, parkOf, tipOf } from './items.ts';
import { noteMergedWork } from './merged.ts';
import { runsAwaiting } from './waits.ts';

const DECISIONS: Decision[] = ['land', 'revise', 'discard', 'undo', 'retry', 'pr'];

export async function reviewOf(stored: Subject): Promise<ReviewItem> {
  const commit = await tipOf(stored);
  const since = await changedSinceProof(stored, commit);
  const subject = { ...stored, report: { ...stored.report, ...since } };
  const { run, row, report, mark, address } = subject;
  const { title, body } = row.spec;
  const task = run.spec.backlog ? [run.spec.task, title, body] : [run.spec.task ?? title];
  const summary = asObject(report.result)?.summary ?? report.result;
  const isPlain = summary === null || typeof summary === 'string';
  const isThere = report.review === 'landed' && !isOnRunBranch(subject);
  const isRevising = mark.followUp?.revision && !report.review && report.status !== 'failed';
  return {
    ...report,
    runId: run.id,
    address,
    project: run.spec.project,
    task: task.filter(Boolean).join('\n\n'),
    summary: isPlain ? summary : JSON.stringify(summary, null, 2),
    proofOutdated: since !== undefined,
    care: careOf(subject, since !== undefined, await conflictsOf(subject, commit)),
    into: defaultTarget(run),
    commit: commit ?? null,
    revisions: readRevisions(run.id, report.id).map(({ text }) => text),
    underway: mark.followUp?.landing ? 'land' : isRevising ? 'revise' : null,
    pullRequest: mark.pullRequest,
    can: DECISIONS.filter(
      (decision) =>
        !(isThere && decision === 'land') && !obstacleTo(decision, stored, commit !== undefined),
    ),
  };
}

/**
 * Those of one run, or else all that are in the queue, the longest wait first. With `failed`, the
 * items of the same runs that have failed follow.
 */
export async function listAwaiting(address?: string, failed = false): Promise<ReviewItem[]> {
  followMovedRuns();
  await noteMergedWork(address === undefined ? undefined : [readRun(findAddress(address).runId)]);
  const subjects =
    address === undefined ? runsAwaiting().flatMap(readSubjects) : findSubjects(address).subjects;
  const items: ReviewItem[] = [];
  for (const subject of subjects) {
    if (address === undefined && subject.mark.since === null) continue;
    if (awaitsReview(subject.report)) items.push(await reviewOf(subject));
  }
  for (const subject of failed ? subjects : []) {
    const { status, review } = subject.report;
    if (status === 'failed' && !review) items.push(await reviewOf(subject));
  }
  return items;
}

/** The files in which a landing has left a conflict that nobody has resolved. */
export async function conflictsOf({ row }: Subject, tip: string | undefined): Promise<string[]> {
  const { workspace } = row.state;
  if (workspace?.kind !== 'worktree' || !tip) return [];
  return (await findConflict(workspace.repo, workspace.branch, tip))?.open ?? [];
}

function careOf(subject: Subject, isOutdated: boolean, conflicts: string[]): Care[] {
  const { row, report, mark } = subject;
  const { proof } = report;
  const care: Care[] = [];
  const add = (kind: Care['kind'], text: string): void => void care.push({ kind, text, files: [] });
  const { park } = parkOf(subject) ?? {};
  if (park?.kind === 'held') add('held', park.text);
  else if (park && mark.followUp?.landing) add('landing', `Its landing is parked. ${park.text}`);
  else care.push(...careOfFiles('landing', 'A conflict is still open', conflicts));
  if (mark.refusal) add('landing', `It did not land: ${mark.refusal}`);
  if (proof && !proof.passed) add('proof', 'The check failed the last time that it ran.');
  if (isOutdated) {
    const again = row.state.workspace?.kind === 'worktree' ? ' Landing will check it again.' : '';
    add(
      'proof',
      `The work has changed since the check, so the proof is for an earlier commit.${again}`,
    );
  }
  if (proof?.passed && proof.passedWithOriginalTests === false && park?.kind !== 'held')
    add('proof', 'The check does not pass with the original tests.');
  const output = 'Taken for build output or packages, and not committed';
  return [...care, ...careOfWork(report), ...careOfFiles('left-out', output, row.state.output)];
}
