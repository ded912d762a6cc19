// Knows the files of a Python environment. One that `python -m venv .` has made shares its folder
// with the project, so there it is told apart file by file.

import { basename, dirname, join, relative } from 'node:path';
import { regex } from '../../domain/text.ts';
import { entryAt, isFile, listPaths, readLoosely } from '../../os/files.ts';

const SCRIPT = regex`/^((de)?activate(\.(bat|csh|fish|nu|ps1|xsh)|_this\.py)?|Activate\.ps1|
  (python|𝜋thon)[\d.]*t?|pydoc\.bat)$/`;
const VERSIONED = /\/python\d[\d.]*t?$/;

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
