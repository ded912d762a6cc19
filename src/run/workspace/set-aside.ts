// Keeps the files of a worktree that may be output, or may be the only copy of some work.

import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { withoutSlash } from '../../git/repository.ts';
import { entryAt, listFolder } from '../../os/files.ts';
import { worktreesOf } from './worktree.ts';

const FOLDER = 'set-aside';

export interface Aside {
  folder: string;
  bytes: number;
}

/** What a project has set aside. It may be the only copy, so nobody but the user deletes it. */
export function findAside(project: string): Aside | undefined {
  const folder = join(worktreesOf(project), FOLDER);
  return listFolder(folder).length > 0 ? { folder, bytes: bytesIn(folder) } : undefined;
}

function bytesIn(path: string): number {
  const entry = entryAt(path);
  if (!entry?.isDirectory()) return entry?.size ?? 0;
  return listFolder(path).reduce((sum, name) => sum + bytesIn(join(path, name)), 0);
}

/** A free name in the one such folder that each project has among its worktrees. */
export function placeAside(worktree: string): string {
  const run = dirname(worktree);
  const usual = join(dirname(run), FOLDER, `${basename(run)}-${basename(worktree)}`);
  let place = usual;
  for (let count = 2; existsSync(place); count++) place = `${usual}-${count}`;
  return place;
}

export function setAside(worktree: string, paths: readonly string[], place: string): void {
  for (const path of paths.map(withoutSlash)) {
    mkdirSync(dirname(join(place, path)), { recursive: true });
    renameSync(join(worktree, path), join(place, path));
  }
}
