// Finds what the work made and no commit holds: ignored files, nested repositories, and changes
// inside submodules. What set-up, the check or a build made is output, and is not work.
// A name that looks like output is reason enough not to hold an item, but never to delete a file.

import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { isAgentByProduct } from '../../agents/index.ts';
import { type GitOptions, git, gitList, LIST_INDEX, tryGit } from '../../git/git.ts';
import { gitDirAt, realPath } from '../../git/project.ts';
import { checkoutRecord, gitlinksIn, withoutSlash } from '../../git/repository.ts';
import { entryAt, listFolder } from '../../os/files.ts';
import { isInside } from '../../os/paths.ts';
import type { Preparation } from '../workspace/local-files.ts';
import { editedLocalFiles, readLocalFiles, stampOf } from '../workspace/local-files.ts';
import type { Workspace } from '../workspace/types.ts';
import {
  compiledFrom,
  hasMarkOfTool,
  isAuthored,
  isBuildOutput,
  isCache,
  isInstalledFile,
  isPackageFolder,
  isSurelyCache,
  tellingName,
} from './tool-files.ts';

/** Where a worktree's ignored files came from. It lies in git's folder, out of an agent's reach. */
interface Origins {
  /** Stamps of files that can be had again as they are. */
  given: Record<string, string>;
  /** Files that the check writes. */
  output: string[];
  /** Files that an agent wrote with a file tool. Absent until an agent has started. */
  written?: string[];
}

// Larger files are not read into memory to be compared.
const COMPARED_BYTES = 64 * 2 ** 20;

const FIND_NAMES = ['grep', '-FIhow', '--no-color', '--no-column', '--no-line-number', '-f', '-'];
const CODE = [':!*.md', ':!*.rst', ':!*.txt', ':!*ignore'];

const NAMED_IN_FOLDER = 3;
const NAMED_IN_ALL = 100;

const looksLikeOutput = (name: string): boolean => isCache(name) || isBuildOutput(name);

const origins = checkoutRecord<Origins>('belay-origins', { given: {}, output: [] });

/**
 * The paths, from `root`, that are work and are not in `commit`. A repository's ends in a slash.
 */
export async function findLeftOut(
  root: string,
  base: string,
  commit: string,
  listed?: Outside,
): Promise<string[]> {
  const [outside, entries, trees] = await Promise.all([
    listed ?? listOutside(root),
    gitList(root, ['ls-tree', '-r', '-z', commit]),
    gitList(root, ['rev-parse', `${base}^{tree}`, `${commit}^{tree}`]),
  ]);
  const links = gitlinksIn(entries);
  const inLinks = await Promise.all(links.map((path) => leftInSubmodule(root, path, base, commit)));
  const all = { ...outside, inLinks: inLinks.flat() };
  return workAmong(root, all, entries, trees[0] !== trees[1], base);
}

/** Tells work from output. `entries` list the commit, which `hasChanges` from its base or not. */
export async function workAmong(
  root: string,
  outside: { ignored: string[]; repositories: string[]; inLinks?: string[] },
  entries: readonly string[],
  hasChanges: boolean,
  base?: string,
): Promise<string[]> {
  const { given, output, written } = await origins.read(root);
  // When an agent has nothing else to show, a file in `build` may be the very thing asked for.
  const trustNames = written === undefined || hasChanges;
  const isCompiled = compiledFrom(trustNames ? entries : []);
  const made = new Set(output);
  const byTools = below(outside.ignored, written).filter((path) => !isInstalledFile(path));
  const copied = new Set(await readLocalFiles(root));
  const ignored = [
    ...filesIn(root, outside.ignored, trustNames ? looksLikeOutput : isCache),
    ...(await authoredIn(root, outside.ignored, entries, base)),
  ].filter((path) => !copied.has(path));
  const others = [...ignored, ...(await editedLocalFiles(root))].filter(
    (path) => !made.has(path) && !isCompiled(path),
  );
  const isNew = (path: string): boolean => (stampOf(root, path) ?? given[path]) !== given[path];
  const found = [...byTools, ...others, ...outside.repositories].filter(isNew);
  const inLinks = (outside.inLinks ?? []).filter((path) => !made.has(path));
  return [...new Set([...found, ...inLinks])].sort();
}

/**
 * Documents and scripts at the top of a folder of output. A copy of a committed one is a build's,
 * and so is one that the code at `base` names.
 */
async function authoredIn(
  root: string,
  ignored: readonly string[],
  entries: readonly string[],
  base: string | undefined,
): Promise<string[]> {
  const found = ignored.flatMap((top) => {
    const name = tellingName(root, top);
    if (!looksLikeOutput(name) || isSurelyCache(name)) return [];
    const names = entryAt(join(root, top))?.isDirectory() ? listFolder(join(root, top)) : [];
    return hasMarkOfTool(names) ? [] : names.filter(isAuthored).map((one) => `${top}/${one}`);
  });
  if (found.length === 0) return [];
  const committed = entries.map((row) => basename(row.slice(row.indexOf('\t') + 1)));
  const input = found.map((path) => basename(path)).join('\n');
  const named = base && (await tryGit(root, [...FIND_NAMES, base, '--', ...CODE], { input }));
  const built = new Set([...committed, ...(named ? named.stdout.split('\n') : [])]);
  return found.filter((path) => !built.has(basename(path)));
}

function below(tops: readonly string[], paths: readonly string[] = []): string[] {
  return paths.filter((path) => tops.some((top) => isInside(top, path)));
}

/**
 * The files among `ignored` that neither set-up nor the check has been seen to make, and an agent's
 * edits to installed packages.
 */
export async function unexplainedAmong(
  root: string,
  ignored: readonly string[],
): Promise<string[]> {
  const files = filesIn(root, ignored, isSurelyCache);
  if (files.length === 0 && !ignored.some(isPackageFolder)) return [];
  const { given, output, written } = await origins.read(root);
  const isNew = (path: string): boolean => (stampOf(root, path) ?? given[path]) !== given[path];
  const patched = below(ignored, written).filter((path) => isInstalledFile(path) && isNew(path));
  if (files.length === 0) return patched;
  const edited = new Set(await editedLocalFiles(root));
  const copied = (await readLocalFiles(root)).filter((path) => !edited.has(path));
  const known = new Set([...output, ...copied]);
  return [...new Set([...files.filter((path) => !known.has(path) && isNew(path)), ...patched])];
}

/** The same without `leftOut`, as a reviewer is told of them: a folder stands for many files. */
export async function takenForOutput(
  root: string,
  ignored: readonly string[],
  leftOut: readonly string[] = [],
): Promise<string[]> {
  const paths = (await unexplainedAmong(root, ignored)).filter((path) => !leftOut.includes(path));
  const named = ignored.flatMap((top) => {
    const inside = below([top], paths);
    return inside.length > NAMED_IN_FOLDER ? `${top}/` : inside;
  });
  return named.slice(0, NAMED_IN_ALL);
}

/** All such files of a worktree and of its submodules. */
export async function findUnexplained(root: string): Promise<string[]> {
  const [{ ignored }, entries] = await Promise.all([listOutside(root), gitList(root, LIST_INDEX)]);
  const found = [await unexplainedAmong(root, ignored)];
  // A row of the index starts with a mark.
  for (const path of gitlinksIn(entries.map((row) => row.slice(2)))) {
    const folder = join(root, path);
    if (!entryAt(folder)?.isDirectory()) continue;
    if (!existsSync(join(folder, '.git'))) found.push(filesIn(root, [path], isSurelyCache));
    else if (!mayBePlanted(root, folder))
      found.push((await findUnexplained(folder)).map((one) => `${path}/${one}`));
  }
  return found.flat();
}

/**
 * What `prepare` leaves in a worktree is not work. A later change in what set-up made is. Nor is
 * what was there before, in a worktree that `isNew`.
 */
export async function asMadeBy<T>(
  maker: Preparation,
  { kind, root }: Workspace,
  prepare: () => Promise<T>,
  isNew = false,
): Promise<T> {
  if (kind !== 'worktree') return prepare();
  const before = isNew ? {} : await stampsOf(root);
  try {
    return await prepare();
  } finally {
    const made = Object.entries(await stampsOf(root)).filter(
      ([path, stamp]) => before[path] !== stamp,
    );
    await changeOrigins(root, ({ given, output }) =>
      maker === 'setup'
        ? { given: { ...given, ...Object.fromEntries(made) } }
        : { output: [...new Set([...output, ...made.map(([path]) => path)])] },
    );
  }
}

/** Notes that an agent works here, and the files that it writes. */
export async function noteWritten(root: string, paths: readonly string[]): Promise<void> {
  const inside = paths.map((path) => relative(root, realPath(resolve(root, path))));
  await changeOrigins(root, ({ written = [] }) => ({
    written: [...new Set([...written, ...inside])],
  }));
}

/** Notes which of `paths` came about again in a clean checkout, where a check began at `since`. */
export async function noteRemade(
  root: string,
  paths: readonly string[],
  checkout: string,
  since: number,
): Promise<void> {
  const statsIn = (top: string, path: string) => entryAt(join(top, path));
  const remade = paths.filter(
    (path) => statsIn(root, path)?.isFile() && statsIn(checkout, path)?.isFile(),
  );
  const same = remade.filter(
    (path) =>
      [root, checkout].every((top) => (statsIn(top, path)?.size ?? 0) <= COMPARED_BYTES) &&
      readFileSync(join(root, path)).equals(readFileSync(join(checkout, path))),
  );
  await changeOrigins(root, ({ given, output }) => {
    const isOutput = (path: string): boolean =>
      !given[path] || (statsIn(checkout, path)?.ctimeMs ?? 0) > since;
    return {
      given: {
        ...given,
        ...Object.fromEntries(same.map((path) => [path, stampOf(root, path) ?? ''])),
      },
      output: [...new Set([...output, ...remade.filter(isOutput)])],
    };
  });
}

export interface Outside {
  /** Files and whole folders. */
  ignored: string[];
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
  const rows = await gitList(root, ['status', ...flags, '--ignore-submodules=all'], options);
  const paths = (fits: (row: string) => boolean): string[] =>
    rows.filter(fits).map((row) => row.slice(3));
  const ignored = paths((row) => row.startsWith('!!')).map(withoutSlash);
  // A tool's folder that ignores itself, as a Python environment does, is listed entry by entry.
  const ofTools = ignored
    .filter((path) => path.endsWith('/.gitignore'))
    .map(dirname)
    .filter((folder) => isCache(basename(folder)) || hasMarkOfTool(listFolder(join(root, folder))));
  const whole = (path: string): string =>
    ofTools.find((folder) => path.startsWith(`${folder}/`)) ?? path;
  return {
    ignored: [...new Set(ignored.map(whole))],
    repositories: paths(
      (row) => row.startsWith('??') && row.endsWith('/') && !isAgentByProduct(row.slice(3)),
    ),
    changed: paths((row) => !row.startsWith('!!')),
  };
}

async function leftInSubmodule(
  root: string,
  path: string,
  base: string,
  commit: string,
): Promise<string[]> {
  const folder = join(root, path);
  const [before] =
    (await git(root, ['ls-tree', base, '--', `:(literal)${path}`])).match(
      /(?<=^160000 commit )\w+/,
    ) ?? [];
  const declared = await tryGit(root, [
    'config',
    '-z',
    '--blob',
    `${commit}:.gitmodules`,
    '--get-regexp',
    '\\.path$',
  ]);
  if (!before && !declared.stdout.includes(`\n${path}\0`)) return [`${path}/`];
  if (!existsSync(join(folder, '.git')))
    return filesIn(
      root,
      listFolder(folder).map((name) => join(path, name)),
      looksLikeOutput,
    );
  if (mayBePlanted(root, folder)) return [`${path}/`];
  const known = ['--remotes', ...(before ? [before] : [])];
  const unpushed = await tryGit(folder, [
    'rev-list',
    '-1',
    '--ignore-missing',
    'HEAD',
    '--branches',
    '--not',
    ...known,
  ]);
  const files = [
    ...(await listOutside(folder)).changed,
    ...(await findLeftOut(folder, 'HEAD', 'HEAD')),
  ];
  return [...(unpushed.ok && !unpushed.stdout ? [] : ['']), ...files].map(
    (one) => `${path}/${one}`,
  );
}

/** A git folder inside the worktree may be an agent's, and git would run what its config names. */
function mayBePlanted(root: string, submodule: string): boolean {
  return realPath(gitDirAt(submodule) ?? submodule).startsWith(`${root}/`);
}

/** The files at and below `tops`, without packages and what it `skips`. A repository is one. */
function filesIn(
  root: string,
  tops: readonly string[],
  skips: (name: string) => boolean,
): string[] {
  return tops.flatMap((path) => {
    const name = tellingName(root, path);
    if (skips(name) || isAgentByProduct(path)) return [];
    const folder = join(root, path);
    if (isPackageFolder(name) && !/^(vendor|deps)$/.test(name)) return [];
    const entry = entryAt(folder);
    if (entry?.isSocket() || entry?.isFIFO()) return [];
    if (!entry?.isDirectory()) return [path];
    const names = listFolder(folder);
    if (hasMarkOfTool(names)) return [];
    if (names.includes('.git')) return [`${path}/`];
    return filesIn(
      root,
      names.map((one) => `${path}/${one}`),
      skips,
    );
  });
}

async function stampsOf(root: string): Promise<Record<string, string>> {
  // Until its index is written again, git reads every file of a new checkout at each look.
  const { ignored, repositories } = await listOutside(root, { env: { GIT_OPTIONAL_LOCKS: '1' } });
  const paths = [...filesIn(root, ignored, isSurelyCache), ...repositories];
  return Object.fromEntries(paths.map((path) => [path, stampOf(root, path) ?? '']));
}

function changeOrigins(root: string, change: (was: Origins) => Partial<Origins>): Promise<void> {
  return origins.change(root, (was) => ({ ...was, ...change(was) }));
}
