// Finds the files that are taken for output and yet may be the only copy of some work. They hold no
// item, but a review names them and `clean` sets them aside.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { gitList, LIST_INDEX } from '../../git/git.ts';
import { gitlinksIn } from '../../git/repository.ts';
import { entryAt } from '../../os/files.ts';
import { editedLocalFiles, readLocalFiles, stampOf } from '../workspace/local-files.ts';
import { origins } from './origins.ts';
import { below, filesIn, listOutside, mayBePlanted, type Outside } from './outside.ts';
import { findPackageEdits } from './package-edits.ts';
import { isCache, isInstalledFile, isPackageFolder, isSurelyCache } from './tool-files.ts';

const NAMED_IN_FOLDER = 3;
const NAMED_IN_ALL = 100;

/**
 * The files among `ignored` that neither set-up nor the check has been seen to make, and the
 * installed files that an agent edited with a file tool.
 */
export async function doubtedAmong(root: string, ignored: readonly string[]): Promise<string[]> {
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

/** Those, and all other edits to installed packages, which take a walk to find. */
export async function unexplainedAmong(
  root: string,
  ignored: readonly string[],
): Promise<string[]> {
  const found = await Promise.all([doubtedAmong(root, ignored), findPackageEdits(root, ignored)]);
  return [...new Set(found.flat())];
}

/** The same without `leftOut`, as a reviewer is told of them: a folder stands for many files. */
export async function takenForOutput(
  root: string,
  { ignored, installed }: Outside,
  leftOut: readonly string[] = [],
): Promise<string[]> {
  const paths = (await unexplainedAmong(root, ignored)).filter((path) => !leftOut.includes(path));
  const named = ignored.flatMap((top) => {
    const inside = below([top], paths);
    return inside.length > NAMED_IN_FOLDER ? `${top}/` : inside;
  });
  // The task may have been to commit packages, and no ignore file explains their absence.
  const local = new Set(installed.length > 0 ? await readLocalFiles(root) : []);
  const added = installed
    .filter((top) => !local.has(top) && !isCache(top))
    .map((top) => (entryAt(join(root, top))?.isDirectory() ? `${top}/` : top));
  return [...new Set([...named, ...added])].slice(0, NAMED_IN_ALL);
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
