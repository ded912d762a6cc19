import { readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

// Reads git's files directly: hooks and status ask for many folders, and cannot afford to start git for each.

/** The project that a folder belongs to: the folder of its git common directory, so worktrees share one; else itself. */
export function projectOf(folder: string): string {
  const gitDir = findGitDir(folder);
  if (!gitDir) return realPath(folder);
  const common = realPath(resolve(gitDir, firstLine(join(gitDir, 'commondir')) ?? '.'));
  return basename(common) === '.git' ? dirname(common) : common;
}

/** The branch checked out in a folder; null when HEAD is detached or there is no repository. */
export function branchOf(folder: string): string | null {
  const gitDir = findGitDir(folder);
  const branch = gitDir && firstLine(join(gitDir, 'HEAD'))?.match(/^ref: refs\/heads\/(.+)/)?.[1];
  // A repository in the reftable format keeps this placeholder in HEAD.
  return branch && branch !== '.invalid' ? branch : null;
}

/** The path with its links resolved, or as it is when it is gone. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}

function findGitDir(start: string): string | undefined {
  for (let folder = realPath(start); ; folder = dirname(folder)) {
    const dotGit = join(folder, '.git');
    if (isFile(join(dotGit, 'HEAD'))) return dotGit;
    const linked = isFile(dotGit) && firstLine(dotGit)?.match(/^gitdir: (.+)/)?.[1];
    if (linked) return resolve(folder, linked);
    if (folder === dirname(folder)) return undefined;
  }
}

function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}

function firstLine(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8').split('\n', 1)[0]?.trim();
  } catch {
    return undefined;
  }
}
