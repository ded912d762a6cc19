// What a person can do next about a run. The queue, a run's report and the views all ask here.

import { existsSync } from 'node:fs';
import { awaitsReview, type RunReport } from '../domain/report.ts';
import { shellQuote } from '../domain/text.ts';
import { ACCEPT, type Wait } from '../domain/wait.ts';
import { engineOf } from './journal/engine.ts';
import type { Park } from './journal/journal.ts';
import { isCleaned } from './journal/keys.ts';
import { type ItemRow, type RunRow, readItems, readRun } from './journal/run-rows.ts';
import { spentBy } from './journal/sqlite-journal.ts';
import { OWN_BRANCH } from './workspace/names.ts';

/** An engine's runs are reached with a flag. */
export function reaching(run: RunRow, command: string): string {
  const flag = engineOf(run)?.flag;
  return flag ? `${command} ${flag}` : command;
}

/** All the commands that end a run's report. `asked` are the waits of its steps. */
export function nextCommands(report: RunReport, asked: readonly Wait[]): string[] {
  const { id, items } = report;
  const run = readRun(id);
  // An engine's work is on the git remote.
  const isRemote = engineOf(run) !== undefined;
  const local = (...commands: string[]): string[] => (isRemote ? [] : commands);
  // What --merge has gathered on the run's own branch is still to be landed.
  const gathered = items.some(({ mergedInto }) => mergedInto?.includes(`/${id}/`));
  // Work that has been cleaned away has no diff, and nothing to merge.
  const changed = items.some(
    ({ changes, cwd }) => changes?.files && (isRemote || existsSync(cwd ?? '')),
  );
  const [logs, diff] = [reaching(run, `belay logs ${id}`), local(`belay diff ${id}`)];
  const review = items.some(awaitsReview) ? local(`belay review ${id}`) : [];
  const byHand = changed ? [...diff, ...mergeCommand(report, isRemote)] : [logs];
  const toLand = gathered && !isRemote ? [...diff, `belay land ${id}`] : byHand;
  const tidy = isRemote ? [reaching(run, 'belay clean')] : [];
  const goOn = reaching(run, nextForRun(run));
  const commands = {
    running: [reaching(run, `belay logs -f ${id}`)],
    done: review.length > 0 ? [] : [...toLand, ...tidy],
    failed: [logs, goOn],
    parked: asked.length > 0 ? [] : [goOn],
    interrupted: [goOn],
    cancelled: [...diff, ...local(`belay clean --discard ${id}`), ...tidy],
  }[report.status];
  return [...new Set([...review, ...asked.map(({ next }) => next), ...commands])];
}

/** The command that brings a run's work into the user's checkout, if one branch holds it all. */
function mergeCommand({ id, items }: RunReport, isRemote: boolean): string[] {
  const target = items.find(({ mergedInto }) => mergedInto)?.mergedInto;
  const branch = target ?? (items.length === 1 ? items[0]?.branch : undefined);
  if (!branch || !OWN_BRANCH.test(branch)) return [];
  if (isRemote) return [`git pull --no-rebase origin ${shellQuote(branch)}`];
  // The work of an earlier run is reviewed and landed there, and may have been already.
  if (!target && items[0]?.reason) return [];
  // Git merges nothing into a file that has uncommitted changes.
  const workspace = branch === items[0]?.branch ? readItems(id)[0]?.state.workspace : undefined;
  return workspace?.kind === 'worktree' && workspace.buildsOn?.length
    ? [`belay diff ${id} | git -C ${shellQuote(workspace.repo)} apply`]
    : [`git merge ${shellQuote(branch)}`];
}

/** How one key or button resumes a run that has failed or lost its driver. Null for any other. */
export function resumptionOf(run: RunRow): { failed: boolean } | null {
  if (engineOf(run)) return null;
  if (run.status === 'interrupted') return { failed: false };
  return run.status === 'failed' && !needsNewRun(run) ? { failed: true } : null;
}

/** The command that deals with a run which has stopped, where no step of it asks anything. */
export function nextForRun(run: RunRow): string {
  const { id, status, spec } = run;
  if (needsNewRun(run)) return `belay dismiss ${id}`;
  if (status !== 'parked') return `belay resume ${id}${status === 'failed' ? ' --failed' : ''}`;
  if (spec.totalUsd !== null && spentBy(id) >= spec.totalUsd)
    return `belay resume ${id} --total-usd ${spec.totalUsd * 2}`;
  const hasFailures = readItems(id).some((item) => item.status === 'failed');
  return `belay resume ${id}${hasFailures ? ' --failed' : ''}`;
}

/** Whether it has failed in a way that no resume can fix. */
function needsNewRun({ id, status }: RunRow): boolean {
  if (status !== 'failed') return false;
  const isStuck = (item: ItemRow) => item.status === 'failed' && item.state.needsNewRun;
  return readItems(id).some(isStuck) || isCleaned(id);
}

export function nextForPark({ id, spec }: RunRow, park: Park): string {
  if (park.kind === 'held') return `belay answer ${park.id} ${ACCEPT}`;
  if (park.kind === 'question' || park.kind === 'once' || park.kind === 'no-result') {
    return `belay answer ${park.id} ${park.choices.length > 0 ? 'CHOICE' : 'TEXT'}`;
  }
  const limits: Record<string, number | null> = { ...spec.limits, 'total-usd': spec.totalUsd };
  const now = limits[park.flag?.slice('--'.length) ?? ''];
  return now ? `belay resume ${id} ${park.flag} ${now * 2}` : `belay resume ${id}`;
}
