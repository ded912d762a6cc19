import { BelayError, unlessFailing } from '../domain/errors.ts';
import { isUnfinished } from '../domain/report.ts';
import { oneLine, someOf } from '../domain/text.ts';
import { projectOf } from '../git/project.ts';
import { isInside } from '../os/paths.ts';
import { dropKeysOfCleanedRuns, noteDiscarded } from '../run/cleaned.ts';
import { readItems } from '../run/journal/run-rows.ts';
import { followMovedRuns } from '../run/moved.ts';
import { findAddress, splitAddress } from '../run/review/address.ts';
import { isDiscardedBranch, noteCleaned } from '../run/review/discard.ts';
import { listRuns } from '../run/runs.ts';
import {
  findLeftovers,
  judge,
  type Leftover,
  newSurvey,
  obstacleToRemoval,
  type Removability,
  removeLeftovers,
  repositoriesWithWorktrees,
} from '../run/workspace/clean.ts';
import { itemBranch, safeName } from '../run/workspace/names.ts';
import { findCheckout } from '../run/workspace/origin.ts';
import { type Aside, findAside, placeAside, setAside } from '../run/workspace/set-aside.ts';
import { emptyTrash } from '../run/workspace/trash.ts';
import { listSessions } from '../watch/sessions.ts';
import { action, authorize } from './action.ts';

export type Cleaned = Pick<Leftover, 'runId' | 'branch' | 'worktree'> & {
  commit: string;
  reason: string;
  /** The folder that keeps those of its ignored files that may not be output. */
  setAside?: string;
};

export interface Cleaning {
  /** `RUN` or `RUN/ITEM`, whose work goes though it is not merged. */
  discard?: string | undefined;
  dryRun?: boolean | undefined;
}

/** What this and earlier cleanings have set aside in the project that this folder is in. */
export async function findSetAside(): Promise<Aside | undefined> {
  const checkout = await findCheckout(process.cwd());
  return checkout ? findAside(projectOf(checkout)) : undefined;
}

// Small, so that little time passes between the look at a worktree and its removal.
const BATCH = 16;

/** Removes the worktrees and branches of runs whose work is merged. */
export const cleanUp = action(
  'clean up',
  async ({ discard, dryRun }: Cleaning = {}): Promise<{ removed: Cleaned[]; kept: Cleaned[] }> => {
    if (discard !== undefined) authorize('discard work');
    followMovedRuns();
    const checkout = await findCheckout(process.cwd());
    const here = checkout ? [projectOf(checkout)] : [];
    const repos =
      checkout && discard === undefined
        ? here
        : [...new Set([...here, ...repositoriesWithWorktrees()])];
    const found = (await Promise.all(repos.map(findLeftovers))).flat();
    const statuses = new Map(listRuns().map(({ id, status }) => [id, status]));
    const busyFolders = listSessions().flatMap(({ state, cwd }) => (state === 'ended' ? [] : cwd));

    const survey = newSurvey();
    const decide = async (leftover: Leftover): Promise<Removability> => {
      const keep = (reason: string): Removability => ({ removable: false, reason });
      const status = statuses.get(leftover.runId);
      const isDiscarded = isDiscardedBranch(leftover.runId, leftover.branch);
      if (isUnfinished({ status }) && !isDiscarded) {
        return keep(`its run is ${status}; \`belay cancel ${leftover.runId}\` ends it`);
      }
      if (busyFolders.some((folder) => leftover.worktree && isInside(leftover.worktree, folder)))
        return keep('a session is open in it');
      if (discard === undefined && !isDiscarded) {
        const dependent = status && status !== 'done' && dependentOf(leftover);
        return dependent
          ? keep(`${oneLine(dependent, 60)} has yet to start from it`)
          : judge(leftover, survey);
      }
      const obstacle = await obstacleToRemoval(leftover, survey);
      return obstacle
        ? keep(obstacle)
        : { removable: true, reason: `discarded at ${leftover.tip.slice(0, 12)}` };
    };

    const removed: Cleaned[] = [];
    const kept: Cleaned[] = [];
    const verdicts = new Map<Leftover, Removability>();
    if (discard !== undefined) {
      for (const leftover of named(discard, found, [...statuses.keys()]))
        verdicts.set(leftover, await decide(leftover));
      const going = [...verdicts.keys()].filter((leftover) => verdicts.get(leftover)?.removable);
      const staying = found.filter(
        (leftover) => leftover.runId === going[0]?.runId && !going.includes(leftover),
      );
      if (!dryRun) await noteDiscarded(going, staying);
    }
    const waiting = discard === undefined ? [...found] : [...verdicts.keys()];
    while (waiting.length > 0) {
      const batch = await Promise.all(
        waiting.splice(0, BATCH).map(async (leftover) => ({
          ...leftover,
          ...(verdicts.get(leftover) ?? (await decide(leftover))),
          backups: discard !== undefined || isDiscardedBranch(leftover.runId, leftover.branch),
        })),
      );
      for (const { removable, runId, branch, worktree, tip, reason, inDoubt } of batch) {
        const cleaned: Cleaned = { runId, branch, worktree, commit: tip, reason };
        if (worktree && inDoubt) {
          cleaned.setAside = placeAside(worktree);
          if (!dryRun) setAside(worktree, inDoubt, cleaned.setAside);
        }
        (removable ? removed : kept).push(cleaned);
      }
      const going = batch.filter(({ removable }) => removable && !dryRun);
      await removeLeftovers(going);
      for (const { runId, branch } of going) noteCleaned(runId, branch, discard === undefined);
    }
    if (!dryRun && discard === undefined) await dropKeysOfCleanedRuns();
    else if (!dryRun && removed[0]) await dropKeysOfCleanedRuns(removed[0].runId);
    if (!dryRun) await emptyTrash();
    return { removed, kept };
  },
);

/** An item that `resume --failed` would start from this branch. */
function dependentOf({ runId, branch }: Leftover): string | undefined {
  const unstarted = readItems(runId).filter(({ state }) => !state.workspace);
  return unstarted.find(({ spec }) => spec.dependsOn.some((id) => itemBranch(runId, id) === branch))
    ?.spec.id;
}

/** Those of `RUN`, `RUN/ITEM` or a branch, where the run may be a prefix. */
function named(id: string, all: readonly Leftover[], runIds: readonly string[]): Leftover[] {
  const [prefix, item] = splitAddress(id);
  const ofRun = all.filter(({ runId }) => runId.startsWith(prefix));
  const runs = [
    ...new Set([
      ...ofRun.map(({ runId }) => runId),
      ...runIds.filter((runId) => runId.startsWith(prefix)),
    ]),
  ];
  if (runs.length > 1)
    throw new BelayError(`"${prefix}" fits several runs: ${someOf(runs)}.`, 'Give more of the id.');
  const withName = (name: string): Leftover[] =>
    ofRun.filter(({ branch }) => [name, safeName(name)].includes(branch.split('/')[2] ?? ''));
  let chosen = item ? withName(item) : ofRun;
  if (chosen.length === 0) chosen = withName(unlessFailing(() => findAddress(id).item) ?? '');
  if (chosen.length > 0) return chosen;
  throw new BelayError(
    `No branch of belay's matches "${oneLine(id, 80)}".`,
    '`belay clean --dry-run` lists them.',
  );
}
