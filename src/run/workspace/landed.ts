// Decides whether a branch's work has landed elsewhere: as it is, rebased, or squashed.

import { askGit, commitTree, git, gitList, gitResult, isAncestor } from '../../git/git.ts';
import { changedPaths, editTree, idOf, listRefs, mergeBase } from '../../git/repository.ts';

// Looking for a squash reads each branch's new commits, so only the latest branches are searched.
const SEARCHED = 12;

type Work = { base?: string; tip: string };

/**
 * The branches on which work counts as kept: all but belay's own and their pushed copies, the
 * latest first.
 */
export async function keptBranches(repo: string): Promise<string[]> {
  const all = await listRefs(
    repo,
    'refname',
    '--sort=-committerdate',
    'refs/heads',
    'refs/remotes',
  );
  const refs = all.filter(
    (ref) => !/^refs\/(heads|remotes\/[^/]+)\/(belay(-runs)?\/|HEAD$)/.test(ref),
  );
  const isTrunk = (ref: string): boolean => /\/(main|master|trunk|develop)$/.test(ref);
  return [...refs.filter(isTrunk), ...refs.filter((ref) => !isTrunk(ref))];
}

/** The first of `targets` that has all the work from `base` to `tip`. */
export async function landedOn(
  repo: string,
  work: Work,
  targets: string[],
): Promise<string | undefined> {
  const holders = new Set(await listRefs(repo, 'refname', `--contains=${work.tip}`));
  const holder = targets.find((target) => holders.has(target));
  if (holder) return holder;
  for (const target of targets.slice(0, SEARCHED)) {
    if (await hasSameChanges(repo, work, target)) return target;
  }
  return undefined;
}

async function hasSameChanges(repo: string, { base, tip }: Work, target: string): Promise<boolean> {
  const fork = await mergeBase(repo, tip, target);
  if (!fork) return false;
  // Before git 2.38 this command fails, and the patches below decide alone.
  const merged = await askGit(repo, 'merge-tree', '--write-tree', target, tip);
  const own = base && !(await isAncestor(repo, base, fork)) ? base : fork;
  if (merged === (await idOf(repo, `${target}^{tree}`))) {
    // A merge does not see that the work takes back its dependency's changes, or its own.
    const stages = (await stagesOf(repo, own, tip)).filter((stage) => stage !== fork);
    const undoesAll = own !== fork && (await changedPaths(repo, fork, tip)).length === 0;
    if (!undoesAll && (await holds(repo, target, stages, tip))) return true;
  }

  const isApplied = async (head: string, start: string): Promise<boolean> => {
    const commits = await gitList(repo, ['cherry', target, head, start]);
    if (commits.length === 0 || !commits.every((line) => line.startsWith('-'))) return false;
    // It may have been reverted since.
    if ((await changedInBoth(repo, start, tip, target)).length === 0) return false;
    // To `git cherry`, a patch is the same in another place or with other white space.
    const stages = await stagesOf(repo, start, tip);
    for (const line of (await gitList(repo, ['cherry', head, target])).reverse())
      if (line.startsWith('-') && (await holds(repo, line.slice(2), stages, tip))) return true;
    return false;
  };
  for (const start of new Set([fork, own])) {
    // `git cherry` passes over merge commits, and one of those can hold changes of its own.
    const linear = (await git(repo, ['rev-list', '--merges', '-1', `${start}..${tip}`])) === '';
    if (linear && (await isApplied(tip, start))) return true;
    if (await isApplied(await commitTree(repo, `${tip}^{tree}`, start, 'Squashed'), start))
      return true;
  }
  return false;
}

/** `start`, and each commit on the way from there to `tip`. */
async function stagesOf(repo: string, start: string, tip: string): Promise<string[]> {
  const commits = await gitList(repo, ['rev-list', '--first-parent', `${start}..${tip}`]);
  return [start, ...commits.slice(1)];
}

/** The files in which `commit` differs from both of the others. */
async function changedInBoth(
  repo: string,
  commit: string,
  one: string,
  other: string,
): Promise<string[]> {
  const changed = new Set(await changedPaths(repo, commit, one));
  return (await changedPaths(repo, commit, other)).filter((path) => changed.has(path));
}

/** Whether the changes from each of `stages` to `tip` would add nothing to `commit`. */
async function holds(
  repo: string,
  commit: string,
  stages: string[],
  tip: string,
): Promise<boolean> {
  for (const stage of stages) {
    const paths = await changedInBoth(repo, tip, stage, commit);
    if (paths.length === 0) continue;
    const only = paths.map((path) => `:(top,literal)${path}`);
    const diff = ['diff-tree', '-r', '--patch', '--binary', stage, tip, '--', ...only];
    const { bytes: input } = await gitResult(repo, diff);
    const apply = ['apply', '--cached', '--3way', '--whitespace=nowarn'];
    const tree = await editTree(repo, commit, (options) =>
      git(repo, apply, { ...options, input }),
    ).catch(() => undefined); // a conflict
    if (tree !== (await idOf(repo, `${commit}^{tree}`))) return false;
  }
  return true;
}
