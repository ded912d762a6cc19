import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { oneLine, someOf } from '../../domain/text.ts';
import {
  askGit,
  git,
  gitList,
  isAncestor,
  listWorktrees,
  readSettings,
  resolveCommit,
  tryGit,
  type Worktree,
} from '../../git/git.ts';
import { filesGitRuns } from '../../git/guard.ts';
import { changedPaths, gitOnPaths, gitPath, withIndexCopy } from '../../git/repository.ts';
import { endDescendants, newProcessTag, tagVariables } from '../../os/descendants.ts';
import { entryAt, readIfPresent, readRecord, unlessMissing, writeAtomic } from '../../os/files.ts';
import { tildePath } from '../../os/paths.ts';
import { awaitGitLock, clearGitLock, lockRepository, withWorktreesAtRest } from './locks.ts';

/** A branch that merges land on, held by one merge at a time until it is disposed of. */
export interface Target extends AsyncDisposable {
  /** Undefined while the branch does not exist. */
  tip(): Promise<string | undefined>;
  has(commit: string): Promise<boolean>;
  /** Calls `journal`, then moves the branch if it is still at `from`. Returns why it did not. */
  move(
    from: string | undefined,
    to: string,
    journal: () => Promise<void>,
  ): Promise<string | undefined>;
}

export type OpenTarget = (
  repo: string,
  branch: { into: string; named: boolean },
  signal?: AbortSignal,
) => Promise<Target>;

export const openLocalTarget: OpenTarget = async (repo, { into, named }, signal) => {
  const ref = `refs/heads/${into}`;
  const lockFile = `${await gitPath(repo, ref)}.lock`;
  const lock = await lockRepository(repo, ref, signal);
  try {
    const checkout = named && (await checkoutsOf(repo)).find(({ branch }) => branch === into)?.path;
    if (checkout && existsSync(checkout)) await undoFastForward(checkout);
  } catch (error) {
    lock.release();
    throw error;
  }
  return {
    tip: () => resolveCommit(repo, ref),
    async has(commit) {
      // The git of a driver that was killed may be moving the branch at this moment.
      await (named ? awaitGitLock(lockFile) : clearGitLock(lockFile));
      return isAncestor(repo, commit, ref);
    },
    async move(from, to, journal) {
      await journal();
      return moveTarget(repo, { into, named, from, to });
    },
    [Symbol.asyncDispose]: async () => lock.release(),
  };
};

function checkoutsOf(repo: string): Promise<Worktree[]> {
  return withWorktreesAtRest(repo, () => listWorktrees(repo));
}

/** Undefined when the target has moved; else why it has not. */
async function moveTarget(
  repo: string,
  move: { into: string; named: boolean; from: string | undefined; to: string },
): Promise<string | undefined> {
  const { into, named, from, to } = move;
  const checkouts = (await checkoutsOf(repo)).filter(({ path }) => existsSync(path));
  for (const { path, branch } of checkouts) {
    if (branch === null && (await isRebasing(path, into)))
      return `${into} is being rebased in ${tildePath(path)}`;
  }
  const checkout = checkouts.find(({ branch }) => branch === into)?.path;
  if (!checkout) {
    const update = [`refs/heads/${into}`, to, from ?? ''];
    const swap = await tryGit(repo, ['update-ref', '-m', 'belay: merge', ...update]);
    return swap.ok ? undefined : `git could not move ${into}: ${oneLine(swap.stderr, 400)}`;
  }
  const where = `${into} is checked out in ${tildePath(checkout)}`;
  if (!named) return `${where}; switch that folder to another branch`;
  // A fast-forward would also undo a reset that the user made meanwhile.
  if (!from || (await resolveCommit(checkout, 'HEAD')) !== from) return `${where}, and has moved`;
  const refusal = await fastForward(checkout, from, to);
  return refusal && `${where}, and ${refusal}`;
}

async function isRebasing(checkout: string, branch: string): Promise<boolean> {
  const gitDir = await askGit(checkout, 'rev-parse', '--absolute-git-dir');
  return ['rebase-merge', 'rebase-apply'].some(
    (state) =>
      gitDir && readIfPresent(join(gitDir, state, 'head-name'))?.trim() === `refs/heads/${branch}`,
  );
}

// Moves a branch that the user has checked out. Git writes the files one by one, so a note is left
// first, from which a merge that was killed half-way is undone.

interface FastForward {
  from: string;
  to: string;
  /** Of the files that the merge changes, those that the user had not. */
  paths: string[];
  tag: string;
}

const NOTE = 'belay-fast-forward';
// Git takes the index's lock as it starts. One that is taken later is somebody else's.
const LOCKED_WITHIN_MS = 10_000;

/** Undefined when the checkout has moved; else why it is as it was. */
async function fastForward(
  checkout: string,
  from: string,
  to: string,
): Promise<string | undefined> {
  const changed = await changedPaths(checkout, from, to, '--ignore-submodules');
  const scripts = filesGitRuns(checkout, await readSettings(checkout));
  const script = scripts.find((path) => changed.includes(path));
  const byHand = 'which your git config runs or includes: read it, and merge by hand';
  if (script) return `the work changes ${script}, ${byHand}`;
  const edited = await differingFrom(checkout, from, changed);
  const paths = changed.filter((path) => !edited.has(path));
  const note: FastForward = { from, to, paths, tag: newProcessTag() };
  const file = await gitPath(checkout, NOTE);
  writeAtomic(file, JSON.stringify(note));
  const careful = ['--ff-only', '--no-autostash', '--no-overwrite-ignore', '--no-squash'];
  // The commit was made here a moment ago, and git does not verify what its user commits either.
  const merge = ['merge', '--quiet', ...careful, '--no-verify-signatures', to];
  const { ok, signal, stderr } = await tryGit(checkout, merge, { env: tagVariables(note.tag) });
  if (!ok) await undoFastForward(checkout, { killed: signal !== null });
  rmSync(file, { force: true });
  if (ok) return undefined;
  if (signal === null && edited.size > 0)
    return `you have uncommitted changes to ${someOf([...edited])} there. Commit, stash or move them`;
  if (await resolveCommit(checkout, 'MERGE_HEAD'))
    return 'a merge is unfinished there. Commit or abort it';
  const said = stderr
    .replace(/^hint: .*/gm, '')
    .trim()
    .replace(/\.$/, '');
  return `git refused to fast-forward it: ${oneLine(said || `it got ${signal}`, 400)}`;
}

/** Takes back what an unfinished fast-forward wrote. A file that has been edited since stays. */
async function undoFastForward(checkout: string, { killed = true } = {}): Promise<void> {
  const file = await gitPath(checkout, NOTE);
  const note = readRecord<FastForward | null>(file, null);
  if (!note) return;
  if (killed) {
    const lock = `${await gitPath(checkout, 'index')}.lock`;
    await awaitGitLock(lock);
    await endDescendants({ tag: note.tag });
    const locked = unlessMissing(() => statSync(lock));
    const takenAt = locked ? locked.birthtimeMs || locked.mtimeMs : Infinity;
    if (takenAt - statSync(file).mtimeMs < LOCKED_WITHIN_MS) rmSync(lock);
  }
  if ((await resolveCommit(checkout, 'HEAD')) === note.from) await putBack(checkout, note);
  rmSync(file);
}

async function putBack(checkout: string, { from, to, paths }: FastForward): Promise<void> {
  const notOld = await differingFrom(checkout, from, paths);
  const notNew = await differingFrom(checkout, to, paths);
  // Git removes a file, makes it empty, and then fills it.
  const isBegun = (path: string): boolean => !entryAt(join(checkout, path))?.size;
  const written = paths.filter((path) => notOld.has(path) && (!notNew.has(path) || isBegun(path)));

  // Staged as the merge would have them, so that git knows the new files and removes those too.
  await gitOnPaths(checkout, ['reset', '--quiet', to], written);
  await gitOnPaths(checkout, ['restore', `--source=${from}`, '--staged', '--worktree'], written);
}

/** Those of `paths` whose file is not as `commit` has it. */
function differingFrom(checkout: string, commit: string, paths: string[]): Promise<Set<string>> {
  return withIndexCopy(checkout, async (options) => {
    await git(checkout, ['read-tree', '--reset', commit], options);
    const known = new Set(await gitList(checkout, ['ls-files', '-z'], options));
    await tryGit(checkout, ['update-index', '-q', '--refresh'], options);
    const changed = new Set(await gitList(checkout, ['diff-files', '-z', '--name-only'], options));
    const isFile = (path: string): boolean =>
      entryAt(join(checkout, path))?.isDirectory() === false;
    return new Set(paths.filter((path) => (known.has(path) ? changed.has(path) : isFile(path))));
  });
}
