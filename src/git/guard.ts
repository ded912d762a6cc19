// Git runs programs that its config names, from the work tree, and belay's git runs unconfined. So
// nothing in a tree that an agent works in may choose the git folder, the config or the program.

import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { BelayError } from '../domain/errors.ts';
import { parseObject } from '../domain/json.ts';
import { oneLine, shellQuote } from '../domain/text.ts';
import { readIfPresent, writeAtomic } from '../os/files.ts';
import { afterMove, expandTilde, worktreesHome } from '../os/paths.ts';
import { gitDirAt, realPath, worktreesOf } from './project.ts';

export interface Setting {
  scope: string;
  /** The file that sets it, if one does. */
  file: string | undefined;
  key: string;
  value: string;
}

/** What belay noted of a worktree before an agent saw it. */
export interface Pin {
  root: string;
  gitDir: string;
  /** The user's checkout. */
  repo: string;
}

// Beside the worktree, where its agent cannot write.
const PIN = '.pin';

/** From here on, belay's git ignores the worktree's `.git` file. */
export function pinWorktree(repo: string, root: string): void {
  const gitDir = gitDirAt(root);
  if (gitDir && !pinOf(root)) writeAtomic(root + PIN, JSON.stringify({ gitDir, repo }));
}

/**
 * Ties a worktree to its repository again, whose paths `moved` gives anew. False if the repository
 * that is there now knows nothing of it.
 */
export function repinWorktree(
  repo: string,
  root: string,
  moved: (path: string) => string,
): boolean {
  const pinned = readIfPresent(root + PIN);
  const gitDir = moved((pinned ? (JSON.parse(pinned) as Pin).gitDir : gitDirAt(root)) ?? '');
  if (!existsSync(gitDir)) return false;
  // An agent may have left a link there.
  rmSync(join(root, '.git'), { force: true });
  writeFileSync(join(root, '.git'), `gitdir: ${gitDir}\n`, { flag: 'wx' });
  writeAtomic(root + PIN, JSON.stringify({ gitDir, repo: moved(repo) }));
  return true;
}

/** The worktrees that `belay new` made in a project that has moved. A run sees to its own. */
export function repinSessionWorktrees(from: string, to: string): void {
  const moved = (path: string): string => afterMove(from, to, path);
  for (const root of worktreesOf(to)) {
    if (!isBelow(realPath(worktreesHome()), root) || basename(dirname(root)) !== 'session')
      continue;
    const pin = parseObject(readIfPresent(root + PIN) ?? '') as Omit<Pin, 'root'> | undefined;
    if (pin && existsSync(root) && !existsSync(pin.gitDir)) repinWorktree(pin.repo, root, moved);
  }
}

export function unpinWorktree(root: string): void {
  rmSync(root + PIN, { force: true });
}

/** The pin of the worktree or submodule that holds `folder`. */
export function pinOf(folder: string): Pin | undefined {
  let root = realPath(worktreesHome());
  if (!isBelow(root, folder)) return undefined;
  let pin: Pin | undefined;
  for (const name of relative(root, folder).split(sep)) {
    root = join(root, name);
    if (pin) {
      const path = relative(pin.root, root);
      const gitDir = join(pin.gitDir, submoduleFolder(path));
      if (existsSync(gitDir)) pin = { root, gitDir, repo: join(pin.repo, path) };
      continue;
    }
    const text = readIfPresent(root + PIN);
    if (text === undefined) continue;
    pin = { ...JSON.parse(text), root } as Pin;
    // The repository was moved, and `git worktree repair` has said where to.
    if (!existsSync(pin.gitDir)) return undefined;
  }
  return pin;
}

/** The name of a submodule's git folder, in that of its worktree. */
export function submoduleFolder(path: string): string {
  return `belay-module-${encodeURIComponent(path)}`;
}

/**
 * Git's folder for the checkout whose top is `root`, whatever an agent has done to `.git` there.
 */
export function pinnedGitDir(root: string): string | undefined {
  const pin = pinOf(root);
  return pin?.root === root ? pin.gitDir : gitDirAt(root);
}

/** Whether `folder` is in a repository of its own inside the worktree. */
export function isNested({ root }: Pin, folder: string): boolean {
  for (let above = folder; isBelow(root, above); above = dirname(above)) {
    if (existsSync(join(above, '.git'))) return true;
  }
  return false;
}

function isBelow(parent: string, path: string): boolean {
  return path.startsWith(parent + sep);
}

/** Without what leads into a worktree. Folders of the user's own checkout come last. */
export function guardedPath(path: string, checkout: string): string {
  const worktrees = realPath(worktreesHome());
  const kept = path
    .split(delimiter)
    .filter((entry) => isAbsolute(entry) && !isBelow(worktrees, entry));
  const isLast = (entry: string): number => Number(isBelow(checkout, entry));
  return kept.sort((a, b) => isLast(a) - isLast(b)).join(delimiter);
}

/** Reads `git config --list -z --show-scope --show-origin`. */
export function parseSettings(output: string, folder: string): Setting[] {
  const entries = output.matchAll(/([^\0]*)\0([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g);
  return [...entries].map(([, scope = '', origin = '', key = '', value = 'true']) => {
    const file = origin.startsWith('file:')
      ? resolve(folder, origin.slice('file:'.length))
      : undefined;
    return { scope, file, key, value };
  });
}

/** The value that is in force. */
export function settingOf(settings: readonly Setting[], name: string): string | undefined {
  return settings.findLast(({ key }) => key === name)?.value;
}

const FILTER = /^filter\..+\.(clean|smudge|process)$/s;
// These run nothing from the tree, and need to know which worktree they serve.
const KNOWN_FILTER = /^("?)(\/[^"]*\/)?git[- ](lfs|crypt)\1 [\w %-]*$/;
const TEXT_MERGE = 'git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B';

function ownFilters(settings: readonly Setting[]): Setting[] {
  const last = new Map(settings.map((setting) => [setting.key, setting]));
  return [...last.values()].filter(
    ({ key, value }) => FILTER.test(key) && value && !KNOWN_FILTER.test(value),
  );
}

/**
 * Settings for a command in a worktree. A filter runs in the user's checkout, so it finds their
 * scripts and packages. A merge driver writes where it runs, so a plain merge takes its place.
 */
export function driversFor({ repo }: Pin, settings: readonly Setting[]): string[] {
  const home = `unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; cd ${shellQuote(repo)} || exit`;
  const filters = ownFilters(settings).map(({ key, value }) => {
    // Git expands `%f` in the other two.
    return `${key}=${key.endsWith('.process') ? home : home.replaceAll('%', '%%')}; ${value}`;
  });
  const drivers = settings.filter(
    ({ key, value }) => /^merge\..+\.driver$/s.test(key) && !/^(true|false)$/.test(value),
  );
  return [...filters, ...drivers.map(({ key }) => `${key}=${TEXT_MERGE}`)];
}

/** Settings for a command in a repository whose config an agent may have written. */
export function withoutDrivers(settings: readonly Setting[]): string[] {
  return settings.flatMap(({ key }) => {
    if (/^filter\..+\.required$/s.test(key)) return override(key, 'false');
    return FILTER.test(key) ? override(key, '') : [];
  });
}

export function withoutNamedHooks(settings: readonly Setting[]): string[] {
  return settings
    .filter(({ key }) => /^hook\..+\.command$/s.test(key))
    .map(({ key }) => override(key.replace(/command$/, 'enabled'), 'false'));
}

/** `git -c` splits at the first `=`, so it would set another key and leave this one in force. */
function override(key: string, value: string): string {
  if (!key.includes('=')) return `${key}=${value}`;
  throw new BelayError(
    `belay cannot switch off the git setting ${oneLine(key, 80)}, since its name has a "=".`,
    'Rename or remove it in the git config, then try again.',
  );
}

/**
 * The files of a checkout that git reads as config, or that a filter or the signing program runs.
 */
export function filesGitRuns(checkout: string, settings: readonly Setting[]): string[] {
  const signers = settings.filter(({ key }) =>
    /^gpg\.(.+\.)?(program|defaultkeycommand)$/.test(key),
  );
  const words = [...ownFilters(settings), ...signers].flatMap(({ value }) => [
    value,
    ...value.replace(/\$\([^)]*\)"?\//g, '').split(/[\s"';|&<>()=]+/),
  ]);
  const included = settings.flatMap(({ key, file, value }) =>
    file && /^include(if\..*)?\.path$/s.test(key) ? resolve(dirname(file), expandTilde(value)) : [],
  );
  const paths = [...words.map((word) => resolve(checkout, word)), ...included];
  const inside = paths
    .filter((path) => isBelow(checkout, path))
    .map((path) => relative(checkout, path));
  return [...new Set(inside)].filter(
    (path) => !/^\.git\//.test(path) && existsSync(join(checkout, path)),
  );
}
