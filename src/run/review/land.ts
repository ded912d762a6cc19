// Lands reviewed work. The merge is a step of the item, so it is confined, journaled and made once.

import { BelayError, describeError, UsageError, unlessFailing } from '../../domain/errors.ts';
import type { Landing } from '../../domain/review.ts';
import { shellQuote, someOf } from '../../domain/text.ts';
import { ACCEPT } from '../../domain/wait.ts';
import { branchTip, isAncestor } from '../../git/git.ts';
import { changedPaths, mergeBase } from '../../git/repository.ts';
import { inDependencyOrder } from '../backlog/schedule.ts';
import { type FollowUp, writeMark } from '../journal/reviews.ts';
import { insertAnswer } from '../journal/sqlite-journal.ts';
import { readSubjects, type Subject } from '../runs.ts';
import { waitsOfRun } from '../wait-list.ts';
import { baseOf } from '../workspace/base.ts';
import { validateTarget } from '../workspace/merge.ts';
import { decide, newStepName } from './decide.ts';
import { untilAtRest, untilBegun } from './driving.ts';
import {
  defaultTarget,
  findSubject,
  findSubjects,
  isOnRunBranch,
  parkOf,
  reread,
  tipOf,
} from './items.ts';
import { isIn, noteLandedByHand, noteMergedWork, noteRebasedByHand } from './merged.ts';

export interface LandOptions {
  /** By default the branch that the run started from. */
  into?: string | undefined;
  /** The `commit` that was reviewed. One item is not landed if its branch has moved since. */
  commit?: string | undefined;
}

type Landed = Landing['landed'][number];

/** Naming an item accepts what it is held for. Naming a backlog lands only what is ready. */
export async function landWork(address: string, options: LandOptions): Promise<Landing> {
  const { subjects, named } = findSubjects(address);
  const landing: Landing = { landed: [], left: [] };
  if (!subjects[0]) return landing;
  const into = await targetOf(subjects[0], options.into);
  await noteMergedWork([subjects[0].run]);
  for (const before of inLandingOrder(subjects)) {
    const subject = reread(before);
    const { review, steps, status } = subject.report;
    const isEarlier = status === 'done' && steps.length === 0 && review === null;
    if (!named && (review === 'discarded' || isEarlier)) continue;
    try {
      landing.landed.push(await landItem(subject, into, { ...options, named }));
    } catch (error) {
      if (!(error instanceof BelayError)) throw error;
      landing.left.push({ address: subject.address, reason: describeError(error) });
    }
  }
  return landing;
}

async function targetOf({ run }: Subject, given: string | undefined): Promise<string | null> {
  const { origin } = run.spec;
  if (given !== undefined) return validateTarget(origin, given).then(() => given);
  if (origin.inPlace || !origin.repo || run.spec.engine) return null;
  const into = defaultTarget(run);
  const fix = 'Name the branch to land on with --into.';
  if (!into) throw new UsageError(`Run ${run.id} did not start from a branch.`, fix);
  if (!run.spec.into && !(await branchTip(origin.repo, into)))
    throw new UsageError(`The branch ${into}, which run ${run.id} started from, is gone.`, fix);
  return into;
}

/** Work on the run's own branch was rebased in the order of its merges, and keeps that order. */
function inLandingOrder(subjects: readonly Subject[]): Subject[] {
  const mergedAt = ({ entries }: Subject): number =>
    entries.find(({ into }) => into)?.endedAt ?? Number.MAX_SAFE_INTEGER;
  const sorted = subjects.toSorted((a, b) => mergedAt(a) - mergedAt(b));
  return inDependencyOrder(sorted.map((subject) => ({ ...subject, ...subject.row.spec })));
}

async function landItem(
  subject: Subject,
  into: string | null,
  { named, commit, into: wanted }: LandOptions & { named: boolean },
): Promise<Landed> {
  const { run, report, address } = subject;
  const isUndone = named && into !== null && (await isToLandAgain(subject, into));
  const isThere = (now: Subject): boolean => !isUndone && hasLanded(now, wanted);
  if (isThere(subject) || (into === defaultTarget(run) && (await noteLandedByHand(subject))))
    return landedAs(subject, true);
  if (report.review === 'held' && !named) {
    const fix = `To accept that: belay land ${shellQuote(address)}`;
    throw new BelayError(parkOf(subject)?.park.text ?? 'It is held.', fix);
  }
  if (named && commit !== undefined && !subject.mark.followUp && commit !== (await tipOf(subject)))
    throw new BelayError('Its work has changed since you looked.', 'Review it again.');
  if (into === null) {
    await decide('land', subject, (now) => {
      accept(now);
      writeMark(run.id, report.id, { verdict: 'landed', asked: now.report.review === 'held' });
    });
    await untilBegun(run.id, report.id);
    return { address, into, commit: null, already: false, repaired: false };
  }
  await refuseWithoutEarlierWork(subject);
  await noteRebasedByHand(subject);
  const gone = await goneDependencies(subject);
  // Somebody else may have been quicker.
  const wasThere = await decide('land', subject, (now) => {
    if (isThere(now)) return true;
    refuseWithoutDependencies(now, named, gone);
    return ask(now, into);
  });
  if (wasThere) return landedAs(reread(subject), true);
  await untilBegun(run.id, report.id);
  await untilAtRest(run.id, report.id);
  const after = reread(subject);
  if (hasLanded(after, into)) return landedAs(after, false);
  throw whyNot(after);
}

/** On that branch, if one is named. */
function hasLanded(subject: Subject, on?: string): boolean {
  const { run, report, mark } = subject;
  if (on !== undefined && on !== (report.mergedInto ?? defaultTarget(run))) return false;
  return report.review === 'landed' && !isOnRunBranch(subject) && !mark.followUp;
}

/** It has landed, but `into` has been reset since, or its own branch has new commits. */
async function isToLandAgain(subject: Subject, into: string): Promise<boolean> {
  const { workspace } = subject.row.state;
  const tip = hasLanded(subject, into) && (await tipOf(subject));
  if (!tip || workspace?.kind !== 'worktree') return false;
  const [{ repo, branch }, target] = [workspace, `refs/heads/${into}`];
  const fork = await mergeBase(repo, tip, target);
  if (!fork || fork === tip || (await isIn(subject, tip, into))) return false;
  // Its commit may have been amended there, and must not land twice.
  const own = new Set(await changedPaths(repo, await baseOf(workspace), tip));
  const both = (await changedPaths(repo, fork, target)).filter((path) => own.has(path));
  if (both.length === 0) return true;
  throw new BelayError(
    `It landed before. Now ${into} lacks its last commit, and has other changes to ` +
      `${someOf(both)}.`,
    `If work is missing there: git cherry-pick ${branch}`,
  );
}

async function landedAs(subject: Subject, already: boolean): Promise<Landed> {
  const { run, report, entries, address } = subject;
  const into = report.mergedInto ?? defaultTarget(run);
  const tip = report.changes?.files ? await tipOf(subject) : undefined;
  // Work that was squashed or picked by hand is there as some other commit.
  const { repo } = run.spec.origin;
  const isElsewhere =
    already && repo && tip && !(await isAncestor(repo, tip, `refs/heads/${into}`));
  const commit = isElsewhere ? undefined : tip;
  const repaired = !already && entries.findLast((entry) => entry.into)?.repair !== undefined;
  return { address, into, commit: commit ?? null, already, repaired };
}

function ask(subject: Subject, into: string): void {
  const { run, report, mark } = subject;
  const earlier = mark.followUp?.landing;
  const isBusy = mark.asked || report.status === 'running';
  const isInterrupted = report.status === 'interrupted' || report.status === 'cancelled';
  if (earlier && earlier.into !== into && (isBusy || isInterrupted)) {
    throw new BelayError(
      `It is being landed on ${earlier.into}.`,
      `To see that through: belay land ${shellQuote(subject.address)} --into ${earlier.into}`,
    );
  }
  if (earlier && report.status === 'running') return;
  const parked = parkOf(subject);
  const isInFollowUp = [earlier?.step, mark.followUp?.revision].includes(parked?.entry.name);
  const followUp: FollowUp = {
    afterPipeline: parked !== undefined && !isInFollowUp,
    ...mark.followUp,
    landing: earlier?.into === into ? earlier : { step: newStepName('landing', subject), into },
  };
  accept(subject);
  writeMark(run.id, report.id, { followUp, asked: true, refusal: null, verdict: null });
}

/** Answers the step that it is parked in: held work is accepted, and a landing is tried again. */
function accept(subject: Subject): void {
  const { entry, park } = parkOf(subject) ?? {};
  if (!entry || !park) return;
  const text = park.kind === 'held' ? ACCEPT : null;
  insertAnswer(subject.run.id, subject.report.id, { step: entry.name, parkId: park.id, text });
}

/** Those whose branch the person has deleted, which is to discard them. */
async function goneDependencies({ run, report }: Subject): Promise<string[]> {
  const gone: string[] = [];
  for (const other of report.dependsOn.length > 0 ? readSubjects(run) : []) {
    const { id, branch } = other.report;
    if (report.dependsOn.includes(id) && branch && !(await tipOf(other))) gone.push(id);
  }
  return gone;
}

/** Only an item's own commits are landed, and they were made on top of its dependencies' work. */
function refuseWithoutDependencies({ run, report }: Subject, named: boolean, gone: string[]): void {
  if (report.dependsOn.length === 0) return;
  for (const other of readSubjects(run)) {
    const { id, review, unchanged, steps } = other.report;
    if (!report.dependsOn.includes(id) || hasLanded(other) || unchanged || steps.length === 0)
      continue;
    if (review !== 'discarded' && !gone.includes(id)) {
      const fix = `Land that first: belay land ${shellQuote(other.address)}`;
      throw new BelayError(`It depends on ${id}, which has not landed.`, fix);
    }
    if (named) continue;
    const fix = `To land it without that: belay land ${shellQuote(`${run.id}/${report.id}`)}`;
    throw new BelayError(`It depends on ${id}, which was discarded.`, fix);
  }
}

/** A run that continues an item's session starts on that item's work, which is not its own. */
async function refuseWithoutEarlierWork({ run }: Subject): Promise<void> {
  const { sessionBranch } = run.spec;
  const earlier = sessionBranch ? unlessFailing(() => findSubject(sessionBranch)) : undefined;
  if (!earlier?.report.changes?.files || !(await tipOf(earlier))) return;
  if (earlier.report.review === 'discarded' || hasLanded(earlier)) return;
  if (await noteLandedByHand(earlier)) return;
  throw new BelayError(
    `It builds on the work of ${earlier.address}, which has not landed.`,
    `Land or discard that first: belay review ${shellQuote(earlier.address)}`,
  );
}

function whyNot({ run, report, mark, address }: Subject): BelayError {
  const again = `belay land ${shellQuote(address)}`;
  if (mark.refusal) return new BelayError(mark.refusal, `Then: ${again}`);
  const wait = waitsOfRun(run).find(({ item }) => item === report.id);
  if (!wait)
    return new BelayError(report.reason ?? `It is ${report.status}.`, `To go on: ${again}`);
  const next = wait.kind === 'parked' && wait.answerable ? again : wait.next;
  return new BelayError(wait.text, `Then: ${next}`);
}
