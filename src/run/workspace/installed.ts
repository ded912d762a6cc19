// Finds what a package manager or a tool has made where git does not ignore it. belay treats that
// as ignored. A name is not enough, since tests often have a `node_modules` that somebody wrote.

import { dirname, join } from 'node:path';
import { regex } from '../../domain/text.ts';
import { filesOf, listFiles } from '../../git/repository.ts';
import { entryAt } from '../../os/files.ts';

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
const FIXTURE = /(^|\/)_*(tests?|specs?|fixtures?|test[_-]?data)_*\//;

/** Whether a folder with a tool's name or mark is really that tool's. */
export function isMadeByTool(root: string, folder: string): boolean {
  const has = (name: string): boolean => entryAt(join(root, folder, name)) !== undefined;
  const isFixture = FIXTURE.test(folder);
  if (!/(^|\/)node_modules$/.test(folder)) return !isFixture || has('bin/python');
  if (INSTALL_RECORDS.some(has)) return true;
  return !isFixture && (folder === 'node_modules' || has('../package.json'));
}

/**
 * The outermost such folders and files that hold any of `paths`. One in which `commit`, or else the
 * index, has a file is tracked on purpose, and is not among them.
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
  if (found.size === 0) return found;
  for (const path of await (commit ? filesOf(root, commit) : listFiles(root)))
    for (let one = path; one !== '.'; one = dirname(one)) found.delete(one);
  return new Set([...found].filter((path) => !isWithin(found, dirname(path))));
}

/** Whether `path` is one of `tops`, or lies below one. */
export function isWithin(tops: ReadonlySet<string>, path: string): boolean {
  for (let one = path; one !== '.' && tops.size > 0; one = dirname(one))
    if (tops.has(one)) return true;
  return false;
}
