import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { unlessMissing } from '../../system/files.ts';

/** The folders of a project's linked worktrees, from git's own files: starting git would cost more than a search. */
export function worktreesOf(project: string): string[] {
  const records = join(project, '.git', 'worktrees');
  return (unlessMissing(() => readdirSync(records)) ?? []).flatMap((name) => {
    const link = unlessMissing(() => readFileSync(join(records, name, 'gitdir'), 'utf8'));
    return link ? dirname(resolve(records, name, link.trim())) : [];
  });
}
