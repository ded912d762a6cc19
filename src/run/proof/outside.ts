// Lists what a checkout holds outside its commits.

import { basename, dirname, join } from 'node:path';
import { isAgentByProduct } from '../../agents/index.ts';
import { type GitOptions, gitList } from '../../git/git.ts';
import { gitDirAt, realPath } from '../../git/project.ts';
import { listFiles, withoutSlash } from '../../git/repository.ts';
import { entryAt, listFolder } from '../../os/files.ts';
import { isInside } from '../../os/paths.ts';
import { environmentsAbove, foldersOf, partsOf, sourcesIn } from '../workspace/environment.ts';
import { installedAmong, isWithin } from '../workspace/installed.ts';
import {
  hasMarkOfPackages,
  hasMarkOfTool,
  isCache,
  isPackageFolder,
  isSurelyCache,
  tellingName,
} from './tool-files.ts';

export interface Outside {
  /** Files and whole folders, with those that are `installed`. */
  ignored: string[];
  /** Packages and caches that git does not ignore. */
  installed: string[];
  /** Those that git has not been told of. */
  repositories: string[];
  changed: string[];
}

export async function listOutside(root: string, options?: GitOptions): Promise<Outside> {
  const flags = [
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=all',
    '--ignored=matching',
  ];
  const all = await gitList(root, ['status', ...flags, '--ignore-submodules=all'], options);
  const untracked = all.filter((row) => row.startsWith('??')).map((row) => row.slice(3));
  const installed = await installedAmong(root, untracked);
  const rows = all.filter((row) => !isWithin(installed, row.slice(3)));
  const paths = (fits: (row: string) => boolean): string[] =>
    rows.filter(fits).map((row) => row.slice(3));
  const ignored = paths((row) => row.startsWith('!!')).map(withoutSlash);
  // A tool's folder that ignores itself, as a Python environment does, is listed entry by entry.
  const marked = ignored
    .filter((path) => path.endsWith('/.gitignore'))
    .map(dirname)
    .filter((folder) => isCache(basename(folder)) || hasMarkOfTool(listFolder(join(root, folder))));
  const tracked = foldersOf(
    marked.length > 0
      ? await listFiles(root, '--', ...marked.map((one) => `:(literal)${one}`))
      : [],
  );
  const ofTools = marked.filter((folder) => !tracked.has(folder));
  const whole = (path: string): string =>
    ofTools.find((folder) => path.startsWith(`${folder}/`)) ?? path;
  return {
    ignored: [...new Set([...ignored.map(whole), ...installed])],
    installed: [...installed],
    repositories: paths(
      (row) => row.startsWith('??') && row.endsWith('/') && !isAgentByProduct(row.slice(3)),
    ),
    changed: paths((row) => !row.startsWith('!!')),
  };
}

export function below(tops: readonly string[], paths: readonly string[] = []): string[] {
  return paths.filter((path) => tops.some((top) => isInside(top, path)));
}

/** A git folder inside the worktree may be an agent's, and git would run what its config names. */
export function mayBePlanted(root: string, submodule: string): boolean {
  return realPath(gitDirAt(submodule) ?? submodule).startsWith(`${root}/`);
}

/** The files at and below `tops`, without packages and what it `skips`. A repository is one. */
export function filesIn(
  root: string,
  tops: readonly string[],
  skips: (name: string) => boolean,
): string[] {
  return walk(root, tops, skips, () => {});
}

/** The folders of installed packages at and below `tops`. */
export function packagesIn(root: string, tops: readonly string[]): string[] {
  const folders: string[] = [];
  walk(root, tops, isSurelyCache, (folder) => folders.push(folder));
  return folders;
}

function walk(
  root: string,
  tops: readonly string[],
  skips: (name: string) => boolean,
  onPackages: (folder: string) => void,
): string[] {
  const parts = new Set(environmentsAbove(root, tops).flatMap((folder) => partsOf(root, folder)));
  const visit = (path: string): string[] => {
    const name = tellingName(root, path);
    if (skips(name) || isAgentByProduct(path)) return [];
    const folder = join(root, path);
    if (parts.has(path) || (isPackageFolder(name) && !/^(vendor|deps)$/.test(name))) {
      onPackages(path);
      return [];
    }
    const entry = entryAt(folder);
    if (entry?.isSocket() || entry?.isFIFO()) return [];
    if (!entry?.isDirectory()) return [path];
    const names = listFolder(folder);
    if (hasMarkOfPackages(names)) onPackages(path);
    if (hasMarkOfTool(names)) return sourcesIn(root, path).flatMap(visit);
    if (names.includes('.git')) return [`${path}/`];
    return names.flatMap((one) => visit(`${path}/${one}`));
  };
  return tops.flatMap(visit);
}
