// Files that a worktree needs and that must never be committed: copies of ignored files, and what setup made.

import { cpSync, existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent, readText, unlessMissing, writeAtomic } from '../../system/files.ts';
import { gitList, tryGit } from '../../system/git.ts';
import { gitPath } from './snapshot.ts';

const RECORD = 'belay-local-files';
const STAMPS = 'belay-local-stamps';
// Its patterns become git's arguments.
const LIST_LIMIT = 64 * 1024;
const PACKAGES = /^(.*?(?:^|\/)(?:node_modules|\.venv|venv|__pycache__))\/.*/s;

export async function readLocalFiles(root: string): Promise<string[]> {
  const record = await gitPath(root, RECORD);
  return JSON.parse(readIfPresent(record) ?? '[]');
}

async function addLocalFiles(root: string, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  const all = [...(await readLocalFiles(root)), ...paths.map((path) => path.replace(PACKAGES, '$1'))];
  writeAtomic(await gitPath(root, RECORD), JSON.stringify([...new Set(all)]));
}

/** The files that setup made or that were copied in, and that have been changed since. No commit holds that work. */
export async function editedLocalFiles(root: string): Promise<string[]> {
  const stamps = Object.entries(await readStamps(root));
  return stamps.flatMap(([path, stamp]) => ((stampOf(root, path) ?? stamp) === stamp ? [] : path));
}

async function readStamps(root: string): Promise<Record<string, string>> {
  return JSON.parse(readIfPresent(await gitPath(root, STAMPS)) ?? '{}');
}

async function addStamps(root: string, paths: readonly string[]): Promise<void> {
  const added = paths.filter((path) => !PACKAGES.test(path)).map((path) => [path, stampOf(root, path)]);
  if (added.length === 0) return;
  const stamps = { ...(await readStamps(root)), ...Object.fromEntries(added) };
  writeAtomic(await gitPath(root, STAMPS), JSON.stringify(stamps));
}

function stampOf(root: string, path: string): string | undefined {
  const stats = unlessMissing(() => lstatSync(join(root, path)));
  return stats?.isFile() ? `${stats.size} ${stats.mtimeMs}` : undefined;
}

/** Copies the files that git ignores and `.worktreeinclude` lists from the user's checkout. */
export async function copyIncluded(repo: string, root: string): Promise<void> {
  const list = unlessMissing(() => readText(join(repo, '.worktreeinclude'), LIST_LIMIT));
  if (!list) return;
  const patterns = list
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith('#'));
  if (patterns.length === 0) return;
  const excludes = patterns.map((pattern) => `--exclude=${pattern}`);
  const listed = await gitList(repo, ['ls-files', '-z', '--others', '--ignored', ...excludes]);
  const { stdout } = await tryGit(repo, ['check-ignore', '-z', '--stdin'], { input: listed.join('\0') });
  const missing = stdout.split('\0').filter((path) => path && !existsSync(join(root, path)));
  await addLocalFiles(root, missing);
  for (const path of missing) {
    cpSync(join(repo, path), join(root, path), { recursive: true, verbatimSymlinks: true, force: false });
  }
  await addStamps(root, missing);
}

/** Setup runs once. A check writes its files anew each time, so a change in those is nobody's work. */
export type Preparation = 'setup' | 'check';

/** Runs `prepare`, and keeps the untracked files that it leaves out of every commit. */
export async function keepingOutputLocal<T>(root: string, kind: Preparation, prepare: () => Promise<T>): Promise<T> {
  const untracked = (): Promise<string[]> => gitList(root, ['ls-files', '-z', '--others', '--exclude-standard']);
  const before = new Set(await untracked());
  const edited = new Set(await editedLocalFiles(root));
  try {
    return await prepare();
  } finally {
    const made = (await untracked()).filter((path) => !before.has(path) || PACKAGES.test(path));
    await addLocalFiles(root, made);
    const changed = (await editedLocalFiles(root)).filter((path) => !edited.has(path));
    await addStamps(root, kind === 'setup' ? [...changed, ...made] : changed);
  }
}
