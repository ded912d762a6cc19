// Finds what the work made and no commit holds: ignored files, nested repositories, and changes
// inside submodules. What set-up, the check or a build made is output, and is not work.
// A name that looks like output is reason enough not to hold an item, but never to delete a file.

import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { git, gitList, tryGit } from '../../git/git.ts';
import { gitlinksIn } from '../../git/repository.ts';
import { entryAt, listFolder } from '../../os/files.ts';
import { editedLocalFiles, readLocalFiles, stampOf } from '../workspace/local-files.ts';
import { origins } from './origins.ts';
import { below, filesIn, listOutside, mayBePlanted, type Outside } from './outside.ts';
import {
  compiledFrom,
  hasMarkOfTool,
  isAuthored,
  isBuildOutput,
  isCache,
  isInstalledFile,
  isSurelyCache,
  tellingName,
} from './tool-files.ts';

const FIND_NAMES = ['grep', '-FIhow', '--no-color', '--no-column', '--no-line-number', '-f', '-'];
const CODE = [':!*.md', ':!*.rst', ':!*.txt', ':!*ignore'];

const looksLikeOutput = (name: string): boolean => isCache(name) || isBuildOutput(name);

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
