// What set-up installed, and when that still holds for another commit or in another folder.

import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { basename, dirname, join, posix, relative } from 'node:path';
import { BelayError } from '../../domain/errors.ts';
import { asObject } from '../../domain/json.ts';
import { regex } from '../../domain/text.ts';
import { gitList, tryGit } from '../../git/git.ts';
import { changedPaths, idOf, listFiles, withoutSlash } from '../../git/repository.ts';
import { exec } from '../../os/exec.ts';
import {
  entryAt,
  listFolder,
  listPaths,
  readIfPresent,
  readObject,
  removeTree,
} from '../../os/files.ts';
import { isManifest } from '../workspace/changes.ts';
import type { Tree } from '../workspace/variables.ts';
import { isCache, isPackageFolder } from './tool-files.ts';

/** A set-up that made nothing but folders of packages. */
export interface Install {
  command: string;
  /** What it ran on. */
  commit: string;
  folders: string[];
}

// What tools write among the packages as they run. It is thrown away, never trusted.
const SCRATCH = /(^|\/)(__pycache__|node_modules\/\.(cache|vite|vite-temp|vitest|tmp))$/;
const READ_BY_INSTALLS = regex`/(^|\/)(patches|\.yarn|node_modules|vendor)\/|\.(prisma|gyp|gemspec|
  pyx)$|(^|\/)\.(yarnrc|pnpmfile|nvmrc|python-version)/`;
const LIFECYCLE = /^(pre|post)?(install|prepare)$/;

/**
 * Runs `setUp`. Undefined if it made more than packages, such as a build, which holds for one
 * commit  only. Ask `editsOnlyManifests` too.
 */
export async function watchInstall(
  { root }: Tree,
  command: string,
  setUp: () => Promise<void>,
): Promise<Install | undefined> {
  const before = await looseFiles(root);
  const stamp = (paths: string[]): string =>
    stampOfAll(
      root,
      paths.filter((path) => !isPackageFolder(path) && !isCache(path)),
    );
  const others = stamp(before);
  await setUp();
  const after = await looseFiles(root);
  if (stamp(after) !== others) return undefined;
  const folders = after.filter(isPackageFolder);
  if (folders.some((folder) => holdsOwnCopy(join(root, folder)))) return undefined;
  return { command, commit: await idOf(root), folders };
}

/** Whether set-up left the other tracked files as they were. */
export async function editsOnlyManifests(root: string): Promise<boolean> {
  // Until its index is written again, git reads every file of a new checkout at each look.
  await tryGit(root, ['update-index', '-q', '--ignore-submodules', '--refresh']);
  const edited = await gitList(root, ['diff-files', '-z', '--name-only', '--ignore-submodules']);
  return edited.every(isManifest);
}

/** Whether set-up would install the same on `commit`: nothing that it reads differs. */
export async function holdsFor(
  install: Install,
  { root, cwd }: Tree,
  commit: string,
): Promise<boolean> {
  const changed = await changedPaths(root, install.commit, commit);
  const projects = new Set([relative(root, cwd), ...install.folders.map(dirname)]);
  const named = [...projects].flatMap((folder) => {
    const manifest = readObject(join(root, folder, 'package.json')) ?? {};
    const hooks = Object.entries(asObject(manifest.scripts) ?? {}).filter(([name]) =>
      LIFECYCLE.test(name),
    );
    const local = JSON.stringify(manifest).match(/(?<="file:)[^"]+/g) ?? [];
    const words = [install.command, ...hooks.map(([, script]) => script), ...local]
      .join(' ')
      .split(/[\s;&|<>()"'=]+/);
    return words.map((word) => posix.join(folder, word).replace(/\/[.*]?$/, ''));
  });
  const isRead = (path: string): boolean =>
    isManifest(path) ||
    READ_BY_INSTALLS.test(path) ||
    named.some((name) => `${path}/`.startsWith(`${name}/`));
  return !changed.some(isRead);
}

/**
 * Whether a copy works elsewhere: a Python environment, or a launcher of pnpm's, names its own
 * place.
 */
export function canMove({ folders }: Install, root: string): boolean {
  const namesPlace = (path: string, isLink: boolean): boolean =>
    isLink
      ? readlinkSync(path).startsWith(root)
      : basename(dirname(path)) === '.bin' && readFileSync(path).includes(root);
  if (
    folders.length === 0 ||
    folders.some((folder) => !/(^|\/)(node_modules|\.husky\/_)$/.test(folder))
  )
    return false;
  return folders.every((folder) => {
    const top = join(root, folder);
    if (!lstatSync(top).isDirectory()) return !readlinkSync(top).startsWith(root);
    return readdirSync(top, { recursive: true, withFileTypes: true }).every(
      (entry) =>
        entry.isDirectory() ||
        !namesPlace(`${entry.parentPath}/${entry.name}`, entry.isSymbolicLink()),
    );
  });
}

/** Changes with any write below `paths`: no process can set a file's ctime. */
export function stampOfAll(
  root: string,
  paths: readonly string[],
  onScratch?: (path: string) => void,
): string {
  const hash = createHash('sha1');
  const visit = (path: string): void => {
    if (SCRATCH.test(path)) {
      onScratch?.(path);
      return;
    }
    const stats = entryAt(path);
    hash.update(
      stats?.isDirectory()
        ? `${path}/\0`
        : `${path} ${stats?.ino} ${stats?.size} ${stats?.ctimeMs}\0`,
    );
    if (stats?.isDirectory()) for (const name of listFolder(path)) visit(`${path}/${name}`);
  };
  for (const path of paths) visit(join(root, path));
  return hash.digest('hex');
}

/** Removes what tools wrote among the packages, and tells whether the rest is as `stamp` says. */
export function isIntact(root: string, paths: readonly string[], stamp: string): boolean {
  return stampOfAll(root, paths, (path) => removeTree(path)) === stamp;
}

/** A copy that shares no inode with its source. Where the file system can, it shares the blocks. */
export async function copyTree(from: string, to: string): Promise<void> {
  mkdirSync(dirname(to), { recursive: true });
  const flags = process.platform === 'linux' ? ['-a', '--reflink=auto'] : ['-a'];
  const { ok, stderr } = await exec({ argv: ['cp', ...flags, from, to], unsupervised: true });
  if (!ok) throw new BelayError(`Files could not be copied for the check: ${stderr.trim()}`);
}

/** All that git does not track, with a whole folder as one. */
export async function looseFiles(root: string): Promise<string[]> {
  return (await listFiles(root, '--others', '--directory')).map(withoutSlash);
}

/**
 * `pip install .` copies the project's own code, and set-up may leave something it needs in a
 * cache.
 */
function holdsOwnCopy(folder: string): boolean {
  const installed = listPaths(join(folder, 'lib')).flatMap((python) =>
    listPaths(join(python, 'site-packages')),
  );
  const sources = installed
    .filter((path) => path.endsWith('.dist-info'))
    .map((path) => readIfPresent(join(path, 'direct_url.json')));
  const isCopy = (source = ''): boolean =>
    source.includes('"dir_info"') && !/"editable":\s*true/.test(source);
  return sources.some(isCopy) || existsSync(join(folder, '.cache'));
}
