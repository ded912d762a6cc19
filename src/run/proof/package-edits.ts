// Finds the files among installed packages that no install wrote, as after a `sed -i` there. It
// goes by their times, which costs a walk and reads no package. So it may also name what a tool has
// generated there: it decides what is kept, and never whether work is done.

import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { regex } from '../../domain/text.ts';
import { gitPath } from '../../git/repository.ts';
import { exec } from '../../os/exec.ts';
import { entryAt, isFile, listPaths, readLoosely } from '../../os/files.ts';
import { INSTALL_RECORDS, isMadeByTool, isWithin } from '../workspace/installed.ts';

const PREPARED = 'belay-prepared';
// The files of one package are unpacked within this time of each other.
const UNPACKING_MS = 10_000;

const IN_NODE_MODULES = /^(?:.*?\/)??node_modules(?=\/|$)/;
// A `node_modules` deeper inside a package is part of its build.
const NODE_PACKAGE = regex`/^(?:.*?\/)??node_modules\/(?:(?:@[^/]+|\.pnpm|\.bun)\/)?[^/]+
  (?:\/node_modules\/(?:@[^/]+\/)?[^/]+)*/`;
const COMPOSER_PACKAGE = /^[^/]+\/[^/]+/;
const TOOLS_OWN = regex`/(^|\/)node_modules\/\.(?!bin\/|(pnpm|bun)\/[^/]+\/node_modules\/)|
  (^|\/)__pycache__\//`;
const COMPOSERS_OWN = /^(autoload[^/]*\.php$|composer\/|bin\/)/;
const ENVIRONMENTS_OWN = regex`/^(pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|\.lock)$|
  ^bin\/((de)?[Aa]ctivate|python|pydoc)[^/]*$|\/_virtualenv\.\w+$|\.(egg|dist)-info\//`;

/** When an install last wrote a file. It is 0 if none did, and endless for the tool's own files. */
type InstalledAt = (path: string) => number;

const timeOf = (path: string): number | undefined => entryAt(path)?.mtimeMs;

/** Notes, once, that the packages in a worktree are as set-up has left them. */
export async function notePrepared(root: string): Promise<void> {
  const path = await gitPath(root, PREPARED);
  if (!existsSync(path)) writeFileSync(path, '');
}

/** Those at and below `ignored`, in the packages of Node, Python and Composer. */
export async function findPackageEdits(
  root: string,
  ignored: readonly string[],
): Promise<string[]> {
  const isOfPackages = (top: string): boolean =>
    ['pyvenv.cfg', 'composer/installed.json'].some((mark) => isFile(join(root, top, mark)));
  const folders = new Set(
    ignored.flatMap((top) => IN_NODE_MODULES.exec(top)?.[0] ?? (isOfPackages(top) ? top : [])),
  );
  if (folders.size === 0) return [];
  const [mark, tops] = [await gitPath(root, PREPARED), new Set(ignored)];
  const preparedAt = timeOf(mark) ?? 0;
  const edits: string[][] = [];
  for (const folder of folders) {
    const since = preparedAt ? ['-newer', mark] : [];
    const argv = ['find', `./${folder}`, '-type', 'f', ...since, '-size', '+0', '-print0'];
    const { stdout } = await exec({ argv, cwd: root, unsupervised: true });
    const newer = stdout
      .split('\0')
      .map((path) => path.slice(2))
      .filter((path) => path && isWithin(tops, path) && !TOOLS_OWN.test(path));
    if (newer.length === 0) continue;
    const installedAt = installTimes(root, folder, preparedAt);
    edits.push(newer.filter((path) => (timeOf(join(root, path)) ?? 0) > installedAt(path)));
  }
  return edits.flat().sort();
}

function installTimes(root: string, folder: string, preparedAt: number): InstalledAt {
  const top = join(root, folder);
  if (isFile(join(top, 'pyvenv.cfg'))) return pythonTimes(root, folder);
  // An install of other packages leaves this one as it was.
  const unpacked = (manifest: string, endedAt: number): number => {
    const at = timeOf(manifest) ?? 0;
    return at > preparedAt ? Math.min(endedAt, at + UNPACKING_MS) : 0;
  };
  if (IN_NODE_MODULES.test(folder)) {
    const endedAt = isMadeByTool(root, folder) ? lastNodeInstall(root, dirname(folder)) : 0;
    return (path) => {
      const name = NODE_PACKAGE.exec(path)?.[0] ?? path;
      return name.endsWith('/.bin') ? endedAt : unpacked(join(root, name, 'package.json'), endedAt);
    };
  }
  const endedAt = timeOf(join(top, 'composer/installed.json')) ?? 0;
  return (path) => {
    const inside = relative(folder, path);
    if (COMPOSERS_OWN.test(inside)) return Number.POSITIVE_INFINITY;
    return unpacked(join(top, COMPOSER_PACKAGE.exec(inside)?.[0] ?? '', 'composer.json'), endedAt);
  };
}

/** A workspace's record lies at its top. bun keeps none. */
function lastNodeInstall(root: string, project: string): number {
  const timeIn = (name: string): number => timeOf(join(root, project, name)) ?? 0;
  if (timeIn('bun.lock') || timeIn('bun.lockb')) return Number.POSITIVE_INFINITY;
  const at = Math.max(...INSTALL_RECORDS.map((name) => timeIn(`node_modules/${name}`)));
  return at || project === '.' ? at : lastNodeInstall(root, dirname(project));
}

/** An installer lists a package's files in its RECORD, which it writes last. */
function pythonTimes(root: string, folder: string): InstalledAt {
  const times = new Map<string, number>();
  for (const python of listPaths(join(root, folder, 'lib'))) {
    const site = join(python, 'site-packages');
    for (const info of listPaths(site).filter((path) => path.endsWith('.dist-info'))) {
      const record = join(info, 'RECORD');
      const at = timeOf(record) ?? 0;
      for (const row of isFile(record) ? readLoosely(record).split('\n') : []) {
        const path = join(site, row.replace(/^"?(.*?)"?,[^,]*,[^,]*$/, '$1'));
        times.set(path, Math.max(at, times.get(path) ?? 0));
      }
    }
  }
  return (path) =>
    ENVIRONMENTS_OWN.test(relative(folder, path))
      ? Number.POSITIVE_INFINITY
      : (times.get(join(root, path)) ?? 0);
}
