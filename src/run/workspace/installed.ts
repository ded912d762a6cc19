// Finds what a package manager or a tool has made where git does not ignore it. belay treats that
// as ignored. A name is not enough, since tests often have a `node_modules` that somebody wrote.

import { basename, dirname, join } from 'node:path';
import { regex } from '../../domain/text.ts';
import { filesOf, listFiles } from '../../git/repository.ts';
import { entryAt, listFolder } from '../../os/files.ts';
import { environmentsAbove, foldersOf, partsOf, sourcesIn } from './environment.ts';

/** What npm, pnpm and yarn write in `node_modules` at the end of an install. */
export const INSTALL_RECORDS = [
  '.package-lock.json',
  '.modules.yaml',
  '.yarn-integrity',
  '.yarn-state.yml',
];

const NAMED = regex`/^(?:.*?\/)??(?:node_modules|bower_components|__pypackages__|vendor\/bundle|
  [^/]+\.egg-info|\.(?:eggs|tox|nox|pnpm-store|pytest_cache|mypy_cache|ruff_cache|eslintcache|
  parcel-cache|nyc_output|next|nuxt|svelte-kit|gradle|dart_tool|terraform))(?=\/|$)/`;
const BYTECODE = /(^|\/)__pycache__\/[^/]+\.pyc$/;
// A file that tells whose the folder above it is: Python's, conda's, Composer's, Hex's or Cargo's.
const MARK = regex`/\/(pyvenv\.cfg|conda-meta\/history|\.hex)$|
  (?<=(^|\/)vendor)\/composer\/installed\.json$|(?<=(^|\/)target)\/CACHEDIR\.TAG$/`;
const FIXTURE = /(^|\/)_*(specs?|mocks|test[_-]?data|(\w+-)?tests?|[\w-]*fixtures?)_*\//;
// People write settings and scripts in `.gradle`, as in a repository of dotfiles.
const GRADLES_OWN = /^(\d+\.\d|buildOutputCleanup$|caches$|wrapper$)/;

/** Whether a folder with a tool's name or mark is really that tool's. */
export function isMadeByTool(root: string, folder: string): boolean {
  const has = (name: string): boolean => entryAt(join(root, folder, name)) !== undefined;
  const isFixture = FIXTURE.test(folder);
  if (basename(folder) === '.gradle')
    return listFolder(join(root, folder)).some((name) => GRADLES_OWN.test(name));
  if (basename(folder) !== 'node_modules') return !isFixture || has('bin/python');
  if (INSTALL_RECORDS.some(has)) return true;
  return !isFixture && (folder === 'node_modules' || has('../package.json'));
}

/**
 * The outermost such folders and files that hold any of `paths`. One in which `commit`, or else the
 * index, has a file is tracked on purpose, and is not among them. Nor is it once it has moved.
 * Of a Python environment that was made in a tracked folder or among new sources, the parts are.
 */
export async function installedAmong(
  root: string,
  paths: readonly string[],
  commit?: string,
): Promise<Set<string>> {
  const candidates = paths.flatMap((path) => [
    ...(NAMED.exec(path) ?? []),
    ...(MARK.test(path) ? [path.replace(MARK, '')] : []),
  ]);
  const found = new Set([
    ...[...new Set(candidates)].filter((folder) => isMadeByTool(root, folder)),
    ...paths.filter((path) => BYTECODE.test(path)),
  ]);
  const environments = environmentsAbove(root, paths);
  if (found.size === 0 && environments.length === 0) return found;
  const tracked = await (commit ? filesOf(root, commit) : listFiles(root));
  const shared = environments.filter((folder) => sourcesIn(root, folder).length > 0);
  const taken = new Set(['.', ...tracked, ...foldersOf(tracked), ...shared]);
  const parts = environments
    .filter((folder) => taken.has(folder) && !taken.has(join(folder, 'pyvenv.cfg')))
    .filter((folder) => isMadeByTool(root, folder))
    .flatMap((folder) => partsOf(root, folder));
  const asked = new Set(parts.length > 0 ? [...paths, ...foldersOf(paths)] : []);
  for (const part of parts) if (asked.has(part)) found.add(part);
  for (const path of found) if (taken.has(path)) found.delete(path);
  for (const folder of movedAmong(root, [...found], tracked)) found.delete(folder);
  return new Set([...found].filter((path) => !isWithin(found, dirname(path))));
}

/** The folders that have all the files of a tracked one that is gone. */
function movedAmong(root: string, folders: string[], tracked: readonly string[]): string[] {
  const isThere = (...path: string[]): boolean => entryAt(join(root, ...path)) !== undefined;
  const tops = new Set(tracked.flatMap((path) => NAMED.exec(path) ?? []));
  return [...tops]
    .filter((top) => !isThere(top))
    .flatMap((top) => {
      const files = tracked.filter((path) => path.startsWith(`${top}/`));
      return folders.filter(
        (folder) =>
          basename(folder) === basename(top) &&
          files.every((path) => isThere(folder, path.slice(top.length))),
      );
    });
}

/** Whether `path` is one of `tops`, or lies below one. */
export function isWithin(tops: ReadonlySet<string>, path: string): boolean {
  for (let one = path; one !== '.' && tops.size > 0; one = dirname(one))
    if (tops.has(one)) return true;
  return false;
}
