// Files that a worktree needs and that must never be committed: copies of ignored files, and what
// setup made.

import { randomUUID } from 'node:crypto';
import {
  type CopySyncOptions,
  constants,
  cpSync,
  existsSync,
  readlinkSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { cp, rename } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { type GitOptions, git, gitList, tryGit } from '../../git/git.ts';
import { realPath } from '../../git/project.ts';
import {
  checkoutRecord,
  gitOnPaths,
  listFiles,
  patternFor,
  untrackedFiles,
} from '../../git/repository.ts';
import { exec } from '../../os/exec.ts';
import { entryAt, isFile, readText, unlessMissing } from '../../os/files.ts';
import { isInside } from '../../os/paths.ts';
import { secretPaths } from '../boundary/secrets.ts';

export const INCLUDE_LIST = '.worktreeinclude';
const localFiles = checkoutRecord<string[]>('belay-local-files', []);
const localStamps = checkoutRecord<Record<string, string>>('belay-local-stamps', {});
// Its patterns become git's arguments.
const LIST_LIMIT = 64 * 1024;
const PACKAGES = /^(.*?(?:^|\/)(?:node_modules|\.venv|venv|__pycache__))\/.*/s;

export const readLocalFiles = localFiles.read;

export async function addLocalFiles(root: string, paths: readonly string[]): Promise<void> {
  const folderOf = (path: string): string => path.replace(PACKAGES, '$1');
  // To keep a whole folder out of a commit would delete what the repository tracks in it.
  const tracked = paths.some((path) => PACKAGES.test(path)) ? await listFiles(root) : [];
  const shared = new Set(tracked.map(folderOf));
  const added = paths.map((path) => (shared.has(folderOf(path)) ? path : folderOf(path)));
  if (added.length > 0) await localFiles.change(root, (all) => [...new Set([...all, ...added])]);
}

/**
 * The files that setup made or that were copied in, and that have been changed since. No commit
 * holds that work.
 */
export async function editedLocalFiles(root: string): Promise<string[]> {
  const stamps = Object.entries(await localStamps.read(root));
  return stamps.flatMap(([path, stamp]) => ((stampOf(root, path) ?? stamp) === stamp ? [] : path));
}

async function addStamps(root: string, paths: readonly string[]): Promise<void> {
  const added = paths
    .filter((path) => !PACKAGES.test(path) && entryAt(join(root, path))?.isFile())
    .map((path) => [path, stampOf(root, path)]);
  if (added.length === 0) return;
  await localStamps.change(root, (stamps) => ({ ...stamps, ...Object.fromEntries(added) }));
}

export function stampOf(root: string, path: string): string | undefined {
  const stats = entryAt(join(root, path));
  return stats && `${stats.size} ${stats.mtimeMs}`;
}

function readIncludeList(repo: string): string {
  return unlessMissing(() => readText(join(repo, INCLUDE_LIST), LIST_LIMIT)) ?? '';
}

export function includePatterns(repo: string): string[] {
  const lines = readIncludeList(repo).split('\n');
  return lines.map((line) => line.trim()).filter((line) => line && !line.startsWith('#'));
}

/** Adds files of the user's checkout to its `.worktreeinclude`. */
export function includeAlways(repo: string, paths: readonly string[]): void {
  const lines = paths.map((path) => `${patternFor(path)}\n`).join('');
  writeFileSync(join(repo, INCLUDE_LIST), readIncludeList(repo).replace(/[^\n]$/, '$&\n') + lines);
}

/** Copies the files that git ignores and `.worktreeinclude` lists from the user's checkout. */
export async function copyIncluded(repo: string, root: string): Promise<void> {
  const excludes = includePatterns(repo).map((pattern) => `--exclude=${pattern}`);
  if (excludes.length === 0) return;
  const input = (await listFiles(repo, '--others', '--ignored', ...excludes)).join('\0');
  const { stdout } = await tryGit(repo, ['check-ignore', '-z', '--stdin'], { input });
  const paths = stdout.split('\0').filter(Boolean);
  const isLink = (path: string): boolean =>
    !PACKAGES.test(path) && entryAt(join(repo, path))?.isSymbolicLink() === true;
  await copyLocal(
    repo,
    root,
    paths.filter((path) => !isLink(path)),
  );
  const links = Object.entries(LINK_COPIES).map(([kind, how]) => ({
    how,
    paths: paths.filter((path) => isLink(path) && linkCopyFor(repo, root, path) === kind),
  }));
  for (const { paths, how } of links) await copyLocal(repo, root, paths, how);
}

const LINK_COPIES = {
  same: { verbatimSymlinks: true },
  content: { dereference: true },
  absolute: { verbatimSymlinks: false },
};

/** A link such as `.env -> ../.env` may lead to nothing from a worktree, or to a hidden file. */
function linkCopyFor(repo: string, root: string, path: string): keyof typeof LINK_COPIES {
  const link = join(repo, path);
  const target = resolve(root, dirname(path), readlinkSync(link));
  const staysInside = isInside(root, target);
  if (staysInside && existsSync(target)) return 'same';
  const stats = isFile(link) && statSync(link);
  const isSettings = stats && stats.size < 2 ** 20 && (stats.mode & 0o111) === 0;
  // The user's logins stay behind the sandbox, whatever leads to them.
  const isLogin = (secret: string): boolean => isInside(realPath(secret), realPath(link));
  if (isSettings && !secretPaths(process.env).some(isLogin)) return 'content';
  return staysInside ? 'same' : 'absolute';
}

/** Copies those of `paths` that the worktree lacks. They are never committed. */
export async function copyLocal(
  repo: string,
  root: string,
  paths: readonly string[],
  how: CopySyncOptions = { verbatimSymlinks: true },
): Promise<void> {
  const missing = paths.filter((path) => isFree(root, path));
  await addLocalFiles(root, missing);
  for (const path of missing)
    cpSync(join(repo, path), join(root, path), { recursive: true, force: false, ...how });
  await addStamps(root, missing);
}

/** Nothing is there, and no link on the way leads out of the worktree. */
export function isFree(root: string, path: string): boolean {
  let there = join(root, path);
  while (!entryAt(there)) there = dirname(there);
  const real = existsSync(there) ? `${realPath(there)}/` : '';
  return there !== join(root, path) && real.startsWith(`${realPath(root)}/`) && existsSync(real);
}

/** pnpm, uv and bun install hard links to the user's own store, which an edit here would change. */
export async function unshareFiles(root: string): Promise<void> {
  const argv = ['find', root, '-type', 'f', '-links', '+1', '-print0'];
  const paths = (await exec({ argv, unsupervised: true })).stdout.split('\0').filter(Boolean);
  const suffix = `.${randomUUID()}`;
  const work = async (): Promise<void> => {
    for (let path = paths.pop(); path; path = paths.pop()) {
      const copy = join(dirname(path), `${suffix}${paths.length}`);
      await cp(path, copy, { preserveTimestamps: true, mode: constants.COPYFILE_FICLONE });
      await rename(copy, path);
    }
  };
  await Promise.all(Array.from({ length: 8 }, work));
}

/**
 * Setup runs once. A check writes its files anew each time, so a change in those is nobody's work.
 */
export type Preparation = 'setup' | 'check';

/** Runs `prepare`, and keeps the files that it makes or rewrites out of every commit. */
export async function keepingOutputLocal<T>(
  root: string,
  kind: Preparation,
  prepare: () => Promise<T>,
): Promise<T> {
  const before = new Set(await untrackedFiles(root));
  const edited = new Set(await editedLocalFiles(root));
  const worked = new Set((await trackedEdits(root)).map(({ path }) => path));
  try {
    return await prepare();
  } finally {
    const rewritten = (await trackedEdits(root)).filter(({ path }) => !worked.has(path));
    await recordPrepared(root, rewritten);
    const isMade = (path: string): boolean => !before.has(path) || PACKAGES.test(path);
    const made = (await untrackedFiles(root)).filter(isMade);
    await addLocalFiles(root, made);
    const changed = (await editedLocalFiles(root)).filter((path) => !edited.has(path));
    await addStamps(root, kind === 'setup' ? [...changed, ...made] : changed);
  }
}

// Changes to tracked files that prepared a worktree, such as a lockfile that set-up rewrote. They
// stay out of its commits until somebody changes the file further.

/**
 * Git's ids of a file's content. A submodule has no `from`: it stays behind when a rebase moves on.
 */
export interface Edit {
  path: string;
  from?: string;
  to: string;
}

export const preparedEdits = checkoutRecord<Edit[]>('belay-prepared-edits', []);

export async function recordPrepared(root: string, edits: readonly Edit[]): Promise<void> {
  const isOther = ({ path }: Edit): boolean => !edits.some((edit) => edit.path === path);
  if (edits.length > 0)
    await preparedEdits.change(root, (all) => [...all.filter(isOther), ...edits]);
}

/** The tracked files that differ from HEAD, in content or in mode. */
async function trackedEdits(root: string): Promise<Edit[]> {
  const rows = (await compare(root, ['--ignore-submodules'])).filter(
    ({ modes }) => modes[1] !== '120000',
  );
  const present = rows.filter(({ path, modes }) => modes[1] !== '000000' && !path.includes('\n'));
  const input = present.map(({ path }) => `./${path}\n`).join('');
  const ids = input ? await gitList(root, ['hash-object', '-w', '--stdin-paths'], { input }) : [];
  return rows.flatMap((row) => {
    const { path, from, modes } = row;
    const to = ids[present.indexOf(row)] ?? row.to;
    return to === from && modes[0] === modes[1] ? [] : { path, from, to };
  });
}

async function compare(
  root: string,
  flags: string[],
  options?: GitOptions,
): Promise<(Required<Edit> & { modes: string[] })[]> {
  const args = ['diff-index', '-z', ...flags, '--diff-filter=MD', 'HEAD'];
  const fields = await gitList(root, args, options);
  return fields.flatMap((field, index) => {
    if (index % 2 === 1) return [];
    const [before = '', after = '', from = '', to = ''] = field.slice(1).split(' ');
    return { path: fields[index + 1] ?? '', from, to, modes: [before, after] };
  });
}

export async function unstagePrepared(root: string, options?: GitOptions): Promise<void> {
  const prepared = await preparedEdits.read(root);
  if (prepared.length === 0) return;
  const same = (await compare(root, ['--cached'], options)).filter(({ path, from, to }) =>
    prepared.some((edit) => edit.path === path && edit.to === to && (edit.from ?? from) === from),
  );
  const paths = same.map(({ path }) => path);
  await gitOnPaths(root, ['reset', '--quiet'], paths, options);
}

/** Makes them again after git has checked the files out, in those that are still as they were. */
export async function redoPrepared(root: string): Promise<void> {
  for (const { path, from, to } of await preparedEdits.read(root)) {
    const [entry] = await listFiles(root, '--stage', '--', `:(literal)${path}`);
    const [mode, id] = entry?.split(' ') ?? [];
    if (!from || id !== from || /^0+$/.test(to)) continue;
    if (!(await tryGit(root, ['update-index', '--cacheinfo', `${mode},${to},${path}`])).ok)
      continue;
    // Git drops content that no commit holds after two weeks.
    await tryGit(root, ['checkout-index', '--force', '--', path]);
    await git(root, ['update-index', '--cacheinfo', `${mode},${from},${path}`]);
  }
}
