// Tells when an install last wrote a file among packages, from what its package manager records.

import { dirname, join, relative } from 'node:path';
import { regex } from '../../domain/text.ts';
import { entryAt, isFile, listPaths, readObject } from '../../os/files.ts';
import { packagesOf } from '../workspace/environment.ts';
import { INSTALL_RECORDS, isMadeByTool } from '../workspace/installed.ts';

// The files of one package are unpacked within this time of each other.
const UNPACKING_MS = 10_000;
const ALWAYS = Number.POSITIVE_INFINITY;

// A `node_modules` deeper inside a package is part of its build.
const NODE_PACKAGE = regex`/^(?:.*?\/)??node_modules\/(?:(?:@[^/]+|\.pnpm|\.bun)\/)?[^/]+
  (?:\/node_modules\/(?:@[^/]+\/)?[^/]+)*/`;
const COMPOSER_PACKAGE = /^[^/]+\/[^/]+/;
const COMPOSERS_OWN = /^(autoload[^/]*\.php$|composer\/|bin\/)/;
const ENVIRONMENTS_OWN = regex`/^(pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|\.lock)$|^conda-meta\/|
  ^bin\/((de)?[Aa]ctivate|python|pydoc)[^/]*$|\/_virtualenv\.\w+$|\.(egg|dist)-info\//`;
const RUBYGEMS_OWN =
  /^(bin|build_info|cache|doc|extensions|plugins|specifications)\/|^[^/]+\.lock$/;

/** It is 0 if no install is known to have written the file, and endless for the tool's own files. */
type InstalledAt = (path: string) => number;

export const timeOf = (path: string): number => entryAt(path)?.mtimeMs ?? 0;

/** Of the folders above a file with a package manager's records, the outermost answers first. */
export function installTimes(root: string, preparedAt: number): InstalledAt {
  const known = new Map<string, InstalledAt | undefined>();
  const ask = (folder: string, path: string): number => {
    const outer = folder === '.' ? 0 : ask(dirname(folder), path);
    if (outer) return outer;
    if (!known.has(folder)) known.set(folder, recordsIn(root, folder, preparedAt));
    return known.get(folder)?.(path) ?? 0;
  };
  return (path) => ask(dirname(path), path);
}

function recordsIn(root: string, folder: string, preparedAt: number): InstalledAt | undefined {
  const top = join(root, folder);
  const has = (name: string): boolean => entryAt(join(top, name)) !== undefined;
  // An install of other packages leaves this one as it was.
  const unpacked = (manifest: string, endedAt: number): number => {
    const at = timeOf(manifest);
    return at > preparedAt ? Math.min(endedAt, at + UNPACKING_MS) : 0;
  };
  if (/(^|\/)node_modules$/.test(folder)) {
    const endedAt = isMadeByTool(root, folder) ? lastNodeInstall(root, dirname(folder)) : 0;
    return (path) => {
      const name = NODE_PACKAGE.exec(path)?.[0] ?? path;
      return name.endsWith('/.bin') ? endedAt : unpacked(join(root, name, 'package.json'), endedAt);
    };
  }
  const inside =
    (own: RegExp, at: InstalledAt): InstalledAt =>
    (path) =>
      own.test(relative(folder, path)) ? ALWAYS : at(relative(folder, path));
  if (has('pyvenv.cfg') || has('conda-meta')) return inside(ENVIRONMENTS_OWN, pythonTimes(top));
  // RubyGems writes a gem's specification once it is unpacked and built.
  if (has('specifications') && has('gems'))
    return inside(RUBYGEMS_OWN, (path) =>
      timeOf(join(top, 'specifications', `${/^gems\/([^/]+)/.exec(path)?.[1]}.gemspec`)),
    );
  const endedAt = timeOf(join(top, 'composer/installed.json'));
  if (!endedAt) return undefined;
  return inside(COMPOSERS_OWN, (path) =>
    unpacked(join(top, COMPOSER_PACKAGE.exec(path)?.[0] ?? '', 'composer.json'), endedAt),
  );
}

/** A workspace's record lies at its top. bun keeps none. */
function lastNodeInstall(root: string, project: string): number {
  const timeIn = (name: string): number => timeOf(join(root, project, name));
  if (timeIn('bun.lock') || timeIn('bun.lockb')) return ALWAYS;
  const at = Math.max(...INSTALL_RECORDS.map((name) => timeIn(`node_modules/${name}`)));
  return at || project === '.' ? at : lastNodeInstall(root, dirname(project));
}

/** Python's installers and conda list a package's files in a record, which they write last. */
function pythonTimes(top: string): InstalledAt {
  const times = new Map<string, number>();
  const note = (at: number, paths: string[]): void => {
    for (const path of paths) times.set(path, Math.max(at, times.get(path) ?? 0));
  };
  for (const { info, files } of packagesOf(top)) {
    // virtualenv copies its own packages in any order, and then writes `pyvenv.cfg`.
    const isSeed = entryAt(info.replace(/dist-info$/, 'virtualenv')) !== undefined;
    note(timeOf(isSeed ? join(top, 'pyvenv.cfg') : join(info, 'RECORD')), files);
  }
  for (const record of listPaths(join(top, 'conda-meta')).filter((one) => one.endsWith('.json'))) {
    const files = isFile(record) ? readObject(record)?.files : [];
    note(timeOf(record), Array.isArray(files) ? files.map((path) => join(top, String(path))) : []);
  }
  return (path) => times.get(join(top, path)) ?? 0;
}
