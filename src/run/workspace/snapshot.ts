import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isAgentByProduct } from '../../agents/index.ts';
import { commitTree, type GitOptions, git, gitList, tryGit } from '../../git/git.ts';
import { realPath } from '../../git/project.ts';
import {
  changedPaths,
  editTree,
  gitlinksIn,
  gitOnPaths,
  readLog,
  withIndexCopy,
  withoutSlash,
} from '../../git/repository.ts';
import { entryAt, listFolder } from '../../os/files.ts';
import { isInside, worktreesHome } from '../../os/paths.ts';
import { installedAmong, isWithin } from './installed.ts';
import { readLocalFiles, unstagePrepared } from './local-files.ts';

// Opening a folder leaves this, also in a project that does not ignore it.
const LITTER = /(^|\/)\.DS_Store$/;

/**
 * Stages the work, and returns the tree. Nested repositories, hooks' logs, installed packages, what
 * prepared the worktree, and `spared` stay out.
 */
export async function stageAll(
  root: string,
  options?: GitOptions,
  spared: readonly string[] = [],
): Promise<string> {
  const list = (...flags: string[]) => gitList(root, ['ls-files', '-z', ...flags], options);
  const rows = await list('--stage', '-v');
  if (isInside(realPath(worktreesHome()), root)) await unhide(root, rows, options);
  const others = await list('--others', '--exclude-standard');
  const installed = await installedAmong(root, others);
  // Git would stage a nested repository as a link to a commit that no clone has, or fail on it.
  const apart = others
    .filter((path) => !isWithin(installed, path))
    .filter(
      (path) =>
        path.endsWith('/') ||
        LITTER.test(path) ||
        isAgentByProduct(path) ||
        isPlaceholder(root, path),
    );
  // And `add` would start git in a submodule, with whatever config an agent has put there.
  const submodules = gitlinksIn(rows.map((row) => row.slice(2))).filter((path) =>
    existsSync(join(root, path, '.git')),
  );
  const input = [...installed, ...apart, ...submodules]
    .map((path) => `:(exclude,literal)${withoutSlash(path)}\0`)
    .join('');
  const add = ['add', '--all', '--sparse', '--pathspec-from-file=-', '--pathspec-file-nul'];
  await git(root, add, { ...options, input });
  await gitOnPaths(root, ['update-index'], submodules, options);
  await unstagePrepared(root, options);
  const local = [...(await readLocalFiles(root)), ...spared];
  const unstage = ['rm', '-rfq', '--cached', '--sparse', '--ignore-unmatch'];
  await gitOnPaths(root, unstage, local, options);
  return git(root, ['write-tree'], options);
}

/** Git overlooks an edit to a file with either mark. In the user's checkout, that is their wish. */
async function unhide(root: string, rows: readonly string[], options?: GitOptions): Promise<void> {
  const marked = (tag: RegExp): string[] =>
    rows.filter((row) => tag.test(row)).map((row) => row.slice(row.indexOf('\t') + 1));
  const present = marked(/^s/i).filter((path) => entryAt(join(root, path)));
  await gitOnPaths(root, ['update-index', '--no-assume-unchanged'], marked(/^[a-z]/), options);
  await gitOnPaths(root, ['update-index', '--no-skip-worktree'], present, options);
}

/**
 * The tree of the files as they are now, committed or not. The checkout and its index stay as they
 * are.
 */
export function snapshotTree(root: string): Promise<string> {
  return withIndexCopy(root, (options) => stageAll(root, options));
}

/**
 * Makes the files those of `commit`, and returns those that changed. HEAD, the index, `spared` and
 * ignored files stay.
 */
export function restoreFiles(
  root: string,
  commit: string,
  spared: readonly string[],
): Promise<string[]> {
  return withIndexCopy(root, async (options) => {
    const current = await stageAll(root, options, spared);
    // A file that is there and was not staged has been ignored since, so no snapshot holds it as it
    // is now.
    const added = await changedPaths(root, current, commit, '--diff-filter=A');
    const ignored = added.filter((path) => entryAt(join(root, path))?.isDirectory() === false);
    const target = await editTree(root, commit, (copy) =>
      gitOnPaths(root, ['update-index', '--force-remove'], [...spared, ...ignored], copy),
    );
    await git(root, ['read-tree', '--reset', '-u', target], options);
    return changedPaths(root, current, target);
  });
}

export const SNAPSHOT_SUBJECT = 'Uncommitted changes, as belay found them';

/**
 * The commit that the user was on, without the uncommitted changes that a run's `start` may hold.
 */
export async function committedStart(repo: string, start: string): Promise<string> {
  const [parent, subject] = (await readLog(repo, '%P%n%s', '-1', start)).join().split('\n');
  return parent && subject === SNAPSHOT_SUBJECT ? parent : start;
}

export type Snapshot = { head: string; tree: string; commit: string };

/** HEAD, or a commit on top of it with the uncommitted changes. No branch moves. */
export async function snapshotCommit(root: string): Promise<string> {
  return (await takeSnapshot(root)).commit;
}

/** Returns `last` itself if nothing has changed since then. */
export async function takeSnapshot(root: string, last?: Snapshot): Promise<Snapshot> {
  const [head = '', headTree] = await gitList(root, ['rev-parse', 'HEAD', 'HEAD^{tree}']);
  const tree = await snapshotTree(root);
  if (last?.head === head && last.tree === tree) return last;
  const commit = tree === headTree ? head : await commitTree(root, tree, head, SNAPSHOT_SUBJECT);
  return { head, tree, commit };
}

// To keep a protected name from being created, a sandbox mounts over an empty file of that name.
// Those files show while a command runs, and stay if what made them is killed.

/** Empty and read-only, which no checkout makes, and named like a tool's settings. */
function isPlaceholder(root: string, path: string): boolean {
  const found = /(?:^|\/)\.[^/]+(?:\/[^/]+)?$/.test(path) && entryAt(join(root, path));
  return !!found && found.isFile() && found.size === 0 && (found.mode & 0o222) === 0;
}

/** Call it only when no sandbox is at work there: it would lose that protection. */
export async function clearPlaceholders(root: string): Promise<void> {
  const { stdout } = await tryGit(root, ['ls-files', '-z', '--others', '--exclude-standard']);
  // These are the usual places, where git may ignore them.
  const folders = ['', ...listFolder(root).filter((name) => name.startsWith('.'))];
  const usual = folders.flatMap((folder) =>
    listFolder(join(root, folder)).map((name) => join(folder, name)),
  );
  for (const path of new Set([...stdout.split('\0'), ...usual])) {
    if (isPlaceholder(root, path)) rmSync(join(root, path), { force: true });
  }
}
