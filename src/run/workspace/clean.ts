import { existsSync, rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unlessFailing } from '../../domain/errors.ts';
import { countOf, oneLine } from '../../domain/text.ts';
import { git, gitList, LIST_INDEX, listWorktrees, resolveCommit } from '../../git/git.ts';
import { pinnedGitDir } from '../../git/guard.ts';
import { projectOf } from '../../git/project.ts';
import { changedPaths, listRefs } from '../../git/repository.ts';
import { listPaths, readIfPresent } from '../../os/files.ts';
import { isLocked } from '../../os/lock.ts';
import { tildePath, worktreesHome } from '../../os/paths.ts';
import { removeCheckout } from '../proof/checkout.ts';
import { findLeftOut, workAmong } from '../proof/left-out.ts';
import { listOutside } from '../proof/outside.ts';
import { findUnexplained, unexplainedAmong } from '../proof/unexplained.ts';
import { currentBase } from './base.ts';
import { keptBranches, landedOn } from './landed.ts';
import { repositoryLock } from './locks.ts';
import { BRANCH_FOLDERS, integrationBranch, refsOf } from './names.ts';
import { snapshotTree } from './snapshot.ts';
import { removeWorktree, worktreePath } from './worktree.ts';

/** One of belay's branches, with its worktree if it has one. */
export interface Leftover {
  repo: string;
  runId: string;
  branch: string;
  tip: string;
  worktree: string | null;
}

export interface Removability {
  removable: boolean;
  reason: string;
  /** Ignored files that are taken for output by their names alone. Set them aside first. */
  inDoubt?: string[];
}

const under = (top: string): string[] => BRANCH_FOLDERS.map((name) => `${top}/${name}`);

/** The repositories that have worktrees of belay's. */
export function repositoriesWithWorktrees(): string[] {
  const roots = listPaths(worktreesHome()).flatMap(listPaths).flatMap(listPaths);
  const projects = roots.filter((root) => existsSync(join(root, '.git'))).map(projectOf);
  return [...new Set(projects)].filter(
    (project) => existsSync(project) && !roots.includes(project),
  );
}

/**
 * A branch is belay's if belay recorded a base for it, or merged into it: the name alone is no
 * proof.
 */
export async function findLeftovers(repo: string): Promise<Leftover[]> {
  const refs = await ownRefs(repo);
  const recorded = new Set(refs.map(([ref = '']) => ref.split('/').slice(1, 4).join('/')));
  return refs.flatMap(([ref = '', tip = '']) => {
    const [, branch] = ref.split(/^refs\/heads\//);
    if (!branch) return [];
    const runId = branch.split('/')[1] ?? '';
    if (!recorded.has(branch) && branch !== integrationBranch(runId)) return [];
    const root = worktreePath(repo, branch);
    return [{ repo, runId, branch, tip, worktree: existsSync(root) ? root : null }];
  });
}

/** Asks git each question once, however many branches are judged. */
export type Survey = <Args extends string[], T>(ask: (...args: Args) => T, ...args: Args) => T;

export function newSurvey(): Survey {
  const answers = new Map<unknown, Map<string, unknown>>();
  return (ask, ...args) => {
    const [known, key] = [answers.get(ask) ?? new Map(), args.join('\0')];
    if (!known.has(key)) answers.set(ask, known.set(key, ask(...args)));
    return known.get(key);
  };
}

/** belay's branches and its refs for them, as `[name, commit, tree]`. */
async function ownRefs(repo: string): Promise<string[][]> {
  const folders = [...under('refs'), ...under('refs/heads')];
  const rows = await listRefs(repo, 'refname objectname tree', ...folders);
  return rows.map((row) => row.split(' '));
}

/** Why not even `--discard` may remove it, if something is in the way. */
export async function obstacleToRemoval(
  leftover: Leftover,
  survey: Survey,
): Promise<string | undefined> {
  const { repo, branch, worktree } = leftover;
  if (isLocked(repositoryLock(repo, branch))) return 'a worker is using it';
  const own = worktreePath(repo, branch);
  const checkouts = await survey(listWorktrees, repo);
  const other = checkouts.find((checkout) => checkout.branch === branch && checkout.path !== own);
  if (other) return `it is checked out in ${tildePath(other.path)}`;
  return checkouts.some(({ path, locked }) => locked && path === worktree)
    ? 'its worktree is locked'
    : undefined;
}

/** Whether removing it would lose any work. */
export async function judge(leftover: Leftover, survey = newSurvey()): Promise<Removability> {
  const { repo, branch, tip, worktree } = leftover;
  const refs = await survey(ownRefs, repo);
  const bases = refs.filter(([name]) => name?.startsWith(`${refsOf(branch)}/base/`));
  const tree = refs.find(([, commit]) => commit === tip)?.[2];
  const hasChanges =
    tree !== undefined && bases.length > 0 && bases.every((base) => base[2] !== tree);
  let obstacle = await obstacleToRemoval(leftover, survey);
  const ignored =
    !obstacle && worktree ? await ignoredIfPlainlySaved(worktree, branch, hasChanges) : undefined;
  if (!obstacle && worktree && !ignored)
    obstacle = await unsavedWork(worktree, (await currentBase(repo, branch)) ?? tip, tip);
  if (obstacle) return { removable: false, reason: obstacle };
  const goes = async (reason: string): Promise<Removability> => {
    if (!worktree) return { removable: true, reason };
    const inDoubt = await (ignored
      ? unexplainedAmong(worktree, ignored)
      : findUnexplained(worktree));
    return { removable: true, reason, ...(inDoubt.length > 0 && { inDoubt }) };
  };
  if (bases.some(([, commit]) => commit === tip)) return goes('it has no changes');
  const target = await holderOf(leftover, survey);
  if (!target) return { removable: false, reason: 'it is not merged' };
  return goes(`it is merged into ${target.replace(/^refs\/\w+\//, '')}`);
}

/** Most work is in the history of its run's branch or of the trunk, which needs no search. */
async function holderOf(leftover: Leftover, survey: Survey): Promise<string | undefined> {
  const { repo, runId, branch, tip } = leftover;
  const integration = `refs/heads/${integrationBranch(runId)}`;
  const others = branch === integrationBranch(runId) ? [] : await survey(ownRefs, repo);
  const integrated = others.find(([name]) => name === integration)?.[1];
  const holds = async (target: string | undefined, folders: string[]): Promise<boolean> =>
    target !== undefined &&
    (await survey(listRefs, repo, 'objectname', `--merged=${target}`, ...folders)).includes(tip);
  if (await holds(integrated, [dirname(integration)])) return integration;
  const kept = await survey(keptBranches, repo);
  if (await holds(kept[0], under('refs/heads'))) return kept[0];
  const ofItsRun = integrated && (await resolveCommit(repo, integration)) ? [integration] : [];
  return landedOn(repo, { base: await currentBase(repo, branch), tip }, [...ofItsRun, ...kept]);
}

/** Whether the branch has commits whose work none of `targets` has. */
export async function isOnlyCopy(
  { repo, branch, tip }: Leftover,
  targets: string[],
): Promise<boolean> {
  const base = await currentBase(repo, branch);
  return base !== tip && (await landedOn(repo, { base, tip }, targets)) === undefined;
}

/** Settles the usual case in a fifth of the git commands. Undefined calls for a closer look. */
async function ignoredIfPlainlySaved(
  root: string,
  branch: string,
  hasChanges: boolean,
): Promise<string[] | undefined> {
  const gitDir = pinnedGitDir(root);
  if (!gitDir || readIfPresent(join(gitDir, 'HEAD')) !== `ref: refs/heads/${branch}\n`)
    return undefined;
  const [outside, entries] = await Promise.all([listOutside(root), gitList(root, LIST_INDEX)]);
  // That listing overlooks a submodule, and an edit to a file with any other mark.
  if (outside.changed.length > 0 || !entries.every((row) => /^H 1[02]0/.test(row)))
    return undefined;
  const work = await workAmong(root, outside, entries, hasChanges);
  return work.length === 0 ? outside.ignored : undefined;
}

async function unsavedWork(root: string, base: string, tip: string): Promise<string | undefined> {
  if ((await resolveCommit(root, 'HEAD')) !== tip) return 'its worktree is on another commit';
  const tree = await snapshotTree(root);
  const unstaged = await changedPaths(root, tip, tree);
  const staged = await gitList(root, ['diff-index', '-z', '--cached', '--name-only', tip]);
  const leftOut = await findLeftOut(root, base, tip);
  const [first, ...others] = new Set([...unstaged, ...staged, ...leftOut]);
  if (!first) return undefined;
  const rest = others.length > 0 ? `and ${countOf(others.length, 'other file')} are` : 'is';
  return `${oneLine(first, 60)} ${rest} not committed`;
}

/**
 * Removes the worktrees, the branches and belay's refs for them. Backups hold unmerged work, and go
 * only if asked.
 */
export async function removeLeftovers(
  leftovers: readonly (Leftover & { backups: boolean })[],
): Promise<void> {
  for (const repo of new Set(leftovers.map(({ repo }) => repo))) {
    const own = leftovers.filter((leftover) => leftover.repo === repo);
    const refs = await listRefs(repo, 'refname', ...own.map(({ branch }) => refsOf(branch)));
    const going: string[] = [];
    for (const { branch, tip, backups } of own) {
      const root = worktreePath(repo, branch);
      await removeCheckout(repo, root);
      await removeWorktree(repo, root);
      unlessFailing(() => rmdirSync(dirname(root))); // the run may have other worktrees
      const goes = (ref: string): boolean =>
        ref.startsWith(`${refsOf(branch)}/`) &&
        (backups || !ref.startsWith(`${refsOf(branch)}/backup/`));
      going.push(`refs/heads/${branch} ${tip}`, ...refs.filter(goes));
    }
    const input = going.map((ref) => `delete ${ref}\n`).join('');
    await git(repo, ['update-ref', '--stdin'], { input });
  }
}
