// Knows the files of a Python environment. One that `python -m venv .` has made shares its folder
// with the project, so there it is told apart file by file.

import { basename, dirname, join, relative } from 'node:path';
import { regex } from '../../domain/text.ts';
import { entryAt, isFile, listFolder, listPaths, readLoosely } from '../../os/files.ts';

const SCRIPT = regex`/^((de)?activate(\.(bat|csh|fish|nu|ps1|xsh)|_this\.py)?|Activate\.ps1|
  (python|𝜋thon)[\d.]*t?|pydoc\.bat)$/`;
const VERSIONED = /\/python\d[\d.]*t?$/;
const NAMED_AS_ONE = /^\.|env\b/i;
const USUAL = regex`/^(\..*|bin|etc|include|lib(32|64)?|local|man|share|var|__pycache__|
  pyvenv\.cfg|CACHEDIR\.TAG|pip\.conf|(pip-)?selfcheck(\.json)?)$/`;

/** The `.dist-info` folder of each package, and the files that its installer has listed there. */
export function packagesOf(top: string): { info: string; files: string[] }[] {
  return listPaths(join(top, 'lib'))
    .flatMap((python) => listPaths(join(python, 'site-packages')))
    .filter((path) => path.endsWith('.dist-info'))
    .map((info) => {
      const record = join(info, 'RECORD');
      const rows = isFile(record) ? readLoosely(record).split('\n').filter(Boolean) : [];
      const names = rows.map((row) => row.replace(/^"?(.*?)"?,[^,]*,[^,]*\r?$/, '$1'));
      return { info, files: names.map((name) => join(dirname(info), name)) };
    });
}

/** The environments that hold any of `paths`. The root is `.`. */
export function environmentsAbove(root: string, paths: readonly string[]): string[] {
  return [...foldersOf(paths)].filter((folder) => isFile(join(root, folder, 'pyvenv.cfg')));
}

/** Every folder above `paths`, up to `.`. */
export function foldersOf(paths: readonly string[]): Set<string> {
  const folders = new Set<string>();
  for (const path of paths)
    for (let one = dirname(path); !folders.has(one); one = dirname(one)) folders.add(one);
  return folders;
}

/** What somebody has written at the top of an environment, as after `python -m venv api`. */
export function sourcesIn(root: string, folder: string): string[] {
  const top = join(root, folder);
  if (NAMED_AS_ONE.test(basename(folder)) || !isFile(join(top, 'pyvenv.cfg'))) return [];
  // pip clones into `src` what it installs from a repository.
  const isClones = listPaths(join(top, 'src')).every((path) => entryAt(join(path, '.git')));
  const names = listFolder(top).filter((name) => (name === 'src' ? !isClones : !USUAL.test(name)));
  if (names.length === 0) return [];
  const listed = packagesOf(top).flatMap(({ files }) => files);
  const installed = new Set(listed.map((path) => relative(top, path).split('/')[0]));
  return names.filter((name) => !installed.has(name)).map((name) => join(folder, name));
}

/** The files and folders that an environment and its packages have put in `folder`. */
export function partsOf(root: string, folder: string): string[] {
  const top = join(root, folder);
  const versioned = ['lib', 'lib64', 'include', 'include/site']
    .flatMap((name) => listPaths(join(top, name)))
    .filter((path) => VERSIONED.test(path));
  const listed = packagesOf(top).flatMap(({ files }) => files);
  return [
    join(top, 'pyvenv.cfg'),
    join(top, 'CACHEDIR.TAG'),
    ...[join(top, 'lib64')].filter((path) => entryAt(path)?.isSymbolicLink()),
    ...listPaths(join(top, 'bin')).filter((path) => SCRIPT.test(basename(path))),
    ...versioned,
    ...listed.filter((path) => !versioned.some((one) => path.startsWith(`${one}/`))),
  ].map((path) => relative(root, path));
}
