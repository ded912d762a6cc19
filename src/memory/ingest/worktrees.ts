import { dirname, join, resolve } from 'node:path';
import { listFolder, readIfPresent } from '../../system/files.ts';

/** The folders of a project's linked worktrees, from git's own files: starting git would cost more than a search. */
export function worktreesOf(project: string): string[] {
  const records = join(project, '.git', 'worktrees');
  return listFolder(records).flatMap((name) => {
    const link = readIfPresent(join(records, name, 'gitdir'));
    return link ? dirname(resolve(records, name, link.trim())) : [];
  });
}
