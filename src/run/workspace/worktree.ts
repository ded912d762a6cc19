import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { BelayError } from '../../domain/errors.ts';
import { asCommitter, askGit, branchTip, git, tryGit } from '../../git/git.ts';
import { pinOf, pinWorktree, submoduleFolder, unpinWorktree } from '../../git/guard.ts';
import { projectOf, realPath } from '../../git/project.ts';
import { commonDir, conflictedPaths, gitPath, idOf, listFiles } from '../../git/repository.ts';
import { formerPaths } from '../../memory/projects.ts';
import { readIfPresent, removeTree } from '../../os/files.ts';
import { tildePath, worktreesHome } from '../../os/paths.ts';
import { recordBase } from './base.ts';
import { copyInheritedInstructions, copyInstructions } from './instructions.ts';
import { copyIncluded, preparedEdits, recordPrepared, redoPrepared } from './local-files.ts';
import { clearGitLock, lockRepository, withWorktreesAtRest } from './locks.ts';
import { OWN_BRANCH, refsOf, shortHash, slugOf } from './names.ts';
import { signCommits } from './signing.ts';
import { committedStart } from './snapshot.ts';

/** The folder for the worktrees of one repository. */
export function worktreesOf(project: string): string {
  mkdirSync(worktreesHome(), { recursive: true, mode: 0o700 });
  const name = `${slugOf(basename(project)) || 'repo'}-${shortHash(project, 6)}`;
  return join(realPath(worktreesHome()), name);
}

export function worktreePath(repo: string, branch: string): string {
  const project = projectOf(repo);
  const under = (path: string): string => join(worktreesOf(path), branch.replace(OWN_BRANCH, ''));
  const usual = under(project);
  if (existsSync(usual)) return usual;
  // One that was made before the project moved stays where it is, since its sessions are filed by
  // that path.
  const isOurs = (root: string): boolean => {
    const pin = pinOf(root);
    return pin !== undefined && projectOf(pin.repo) === project;
  };
  return formerPaths(project).map(under).find(isOurs) ?? usual;
}

export interface Dependency {
  name: string;
  commit: string;
}

// Beside a worktree for as long as it is being made, when nobody can have worked in it yet.
const UNFINISHED = '.unfinished';

export function isWorktreeMade(root: string): boolean {
  return existsSync(root) && !existsSync(root + UNFINISHED);
}

/** Makes the branch and its worktree at the commit `start`, or finishes making them. */
export async function ensureWorktree(
  repo: string,
  branch: string,
  start: string,
  dependencies: readonly Dependency[] = [],
): Promise<void> {
  const root = worktreePath(repo, branch);
  if (isWorktreeMade(root)) return pinWorktree(repo, root);
  const unfinished = root + UNFINISHED;
  const tip = await branchTip(repo, branch);
  mkdirSync(dirname(root), { recursive: true });
  const isFirstTry = !tip && !existsSync(unfinished);
  writeFileSync(unfinished, '');
  if (!isFirstTry) await removeWorktree(repo, root);
  try {
    await addCheckout(repo, root, tip ?? start);
    await clearRefLocks(repo, branch);
    const isCombined = !tip && dependencies.length > 0;
    const base = isCombined ? await combine(repo, root, start, dependencies) : start;
    if (!tip) await recordBase(repo, branch, base);
    if (tip) await withWorktreesAtRest(repo, () => git(root, ['switch', '--quiet', branch]));
    else await git(root, ['switch', '--quiet', '--create', branch]);
    if (dependencies.length > 0) await addSubmodules(repo, root);
    copyInheritedInstructions(repo, worktreesOf(projectOf(repo)));
    await copyIncluded(repo, root);
    await copyInstructions(repo, root);
  } catch (error) {
    await removeWorktree(repo, root);
    rmSync(unfinished);
    throw error;
  }
  rmSync(unfinished);
}

// A worktree's folder has this ending from the start of its removal to the end. So a kill leaves no
// half of it in its place, where that would look like work, and no record in git without a trace.
const GOING = '.going';

/** Whether anything of a worktree is left, also after a removal that was cut short. */
export function hasWorktree(root: string): boolean {
  return existsSync(root) || existsSync(root + GOING);
}

/** Removes a worktree whatever it holds. `dispose` is what deletes its files. */
export async function removeWorktree(
  repo: string,
  root: string,
  dispose: (folder: string) => unknown = removeTree,
): Promise<void> {
  if (existsSync(root)) {
    await dispose(root + GOING);
    renameSync(root, root + GOING);
  }
  await removeRecord(repo, root);
  unpinWorktree(root);
  await dispose(root + GOING);
}

async function removeRecord(repo: string, root: string): Promise<void> {
  using _lock = await lockRepository(repo, 'worktrees');
  const gitDir = pinOf(root)?.gitDir;
  // This is all that git would do, after reading the record of every other worktree.
  if (gitDir && readIfPresent(join(gitDir, 'gitdir'))?.trimEnd() === join(root, '.git'))
    return removeTree(gitDir);
  // Fails if git never knew of it.
  await tryGit(repo, ['worktree', 'remove', '--force', '--force', root]);
}

/** Undoes what a git command that was killed, or whose driver was, left half-done. */
export async function settleWorktree(root: string, branch: string): Promise<void> {
  for (const name of ['index', 'HEAD', 'ORIG_HEAD'])
    await clearGitLock(`${await gitPath(root, name)}.lock`);
  await clearRefLocks(root, branch);
  const away = await gitPath(root, AWAY);
  if (!existsSync(away)) return;
  await returnToBranch(root, branch);
  rmSync(away);
}

const AWAY = 'belay-detached';

const OPERATIONS = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

/**
 * What a person has left half-done with git in a settled worktree, and how to go on. A commit of
 * its files would hold their conflict markers, and end what they were doing.
 */
export async function describeUnfinished(root: string): Promise<string | undefined> {
  for (const [name, operation] of Object.entries(OPERATIONS)) {
    if (existsSync(await gitPath(root, name)))
      return `A git ${operation} is under way in ${tildePath(root)}. Finish or abort it`;
  }
  if ((await listFiles(root, '--unmerged')).length === 0) return undefined;
  return `A conflict is open in ${tildePath(root)}. Resolve it, and stage the files`;
}

/**
 * Runs `work` on a detached HEAD, in a worktree with nothing uncommitted, then checks the branch
 * out again. The branch moves only if `work` moves it, in one step, so a crash in between loses
 * nothing.
 */
export async function offBranch<T>(
  root: string,
  branch: string,
  work: () => Promise<T>,
): Promise<T> {
  const away = await gitPath(root, AWAY);
  writeFileSync(away, '');
  try {
    await git(root, ['switch', '--quiet', '--detach']);
    if ((await preparedEdits.read(root)).length > 0)
      await git(root, ['reset', '--quiet', '--hard']);
    return await work();
  } finally {
    await returnToBranch(root, branch);
    rmSync(away);
  }
}

async function returnToBranch(root: string, branch: string): Promise<void> {
  removeTree(await gitPath(root, 'rebase-merge'));
  const repo = pinOf(root)?.repo ?? root;
  await withWorktreesAtRest(repo, () =>
    git(root, ['checkout', '--quiet', '--force', branch, '--']),
  );
  await redoPrepared(root);
}

async function clearRefLocks(folder: string, branch: string): Promise<void> {
  for (const ref of [`refs/heads/${branch}`, `${refsOf(branch)}/conflict`]) {
    await clearGitLock(`${await gitPath(folder, ref)}.lock`);
  }
}

/** Merges the dependencies into the detached HEAD, and returns it. */
async function combine(
  repo: string,
  root: string,
  start: string,
  dependencies: readonly Dependency[],
): Promise<string> {
  // The user's uncommitted changes come last, for a dependency may have built on them.
  const committed = await committedStart(repo, start);
  const uncommitted = committed === start ? [] : [{ name: 'uncommitted changes', commit: start }];
  if (committed !== start) await git(root, ['switch', '--quiet', '--detach', committed]);
  for (const { name, commit } of [...dependencies, ...uncommitted]) {
    const favour = commit === start ? ['--strategy-option=ours'] : [];
    const flags = ['--quiet', '--ff', '--no-verify-signatures', ...favour];
    const merge = ['merge', ...flags, '-m', `Merge ${name}`, commit];
    const { ok, stderr } = await tryGit(root, merge, await asCommitter(root));
    if (ok) continue;
    const files = await conflictedPaths(root);
    throw new BelayError(
      `The work on ${name} cannot be combined with what this item starts from: ` +
        `${files.length > 0 ? `they conflict in ${files.join(', ')}` : stderr.trim()}.`,
      `Merge the other dependencies' branches into ${name}, then resume with --failed.`,
    );
  }
  const head = await idOf(root);
  const known = [start, ...dependencies.map(({ commit }) => commit)];
  const signed = await signCommits(repo, known, head);
  if (signed !== head) await git(root, ['switch', '--quiet', '--detach', signed]);
  return signed;
}

// Fills a new worktree as the user's own checkout is filled: decrypted, with its LFS files and its
// submodules.

/** Makes a worktree of `repo` at `root`, on a detached `commit`. */
export async function addCheckout(repo: string, root: string, commit: string): Promise<void> {
  const flags = ['--quiet', '--force', '--detach', '--no-checkout'];
  await withWorktreesAtRest(repo, () => git(repo, ['worktree', 'add', ...flags, root, commit]));
  unpinWorktree(root);
  pinWorktree(repo, root);
  await checkOut(repo, root);
  await addSubmodules(repo, root);
}

async function checkOut(repo: string, root: string): Promise<void> {
  // git-crypt looks for its keys in each checkout's own git folder.
  const keys = await gitPath(repo, 'git-crypt');
  if (existsSync(keys)) symlinkSync(keys, await gitPath(root, 'git-crypt'));
  await git(root, ['-c', 'checkout.workers=0', 'reset', '--quiet', '--hard']);
  // Where git is set to leave LFS pointers, this puts in the files that the user has fetched.
  if (existsSync(join(await commonDir(root), 'lfs'))) await tryGit(root, ['lfs', 'checkout']);
}

/**
 * Clones the submodules that `repo` has checked out, from there: that needs no network, and has
 * commits that were never pushed. Only for a tree that no agent has worked in.
 */
export async function addSubmodules(repo: string, root: string): Promise<void> {
  if (!existsSync(join(root, '.gitmodules'))) return;
  for (const entry of await listFiles(root, '--stage')) {
    const [, commit, path] = entry.match(/^160000 (\w+) 0\t(.*)/s) ?? [];
    if (!commit || !path) continue;
    const [source, folder] = [join(repo, path), join(root, path)];
    if (!existsSync(join(source, '.git')) || !existsSync(folder)) continue;
    const isNew = !existsSync(join(folder, '.git'));
    if (isNew) {
      // Beside the worktree's own git folder, where a confined step cannot write.
      const gitDir = await gitPath(root, submoduleFolder(path));
      const flags = ['--quiet', '--no-checkout', `--separate-git-dir=${gitDir}`];
      await git(root, ['clone', ...flags, '--', source, folder]);
      const upstream = await askGit(source, 'remote', 'get-url', 'origin');
      if (upstream) await git(folder, ['remote', 'set-url', 'origin', '--', upstream]);
    }
    if (!(await tryGit(folder, ['cat-file', '-e', commit])).ok)
      await git(folder, ['fetch', '-q', 'origin', commit]);
    await git(folder, ['update-ref', '--no-deref', 'HEAD', commit]);
    await (isNew ? checkOut(source, folder) : git(folder, ['reset', '--quiet', '--hard']));
    await addSubmodules(source, folder);
    await recordPrepared(root, [{ path, to: commit }]);
  }
}
