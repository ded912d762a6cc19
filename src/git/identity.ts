// What stays the same about a project when its path changes.
import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { keyOf } from '../domain/entry.ts';
import { unlessFailing } from '../domain/errors.ts';
import { execSync } from '../os/exec-sync.ts';
import { readIfPresent } from '../os/files.ts';
import { realPath } from './project.ts';

export interface Identity {
  /** The folder itself, which a move on one disk keeps. Empty where the disk cannot tell. */
  folder: string;
  /** When that was made, in epoch milliseconds. */
  madeAt: number;
  /** A hash of where it was cloned from. That of a folder on this machine is of its path. */
  remote: number | null;
}

/** Undefined for a project that is gone. */
export function identityOf(project: string): Identity | undefined {
  const found = folderAt(project);
  return found && { folder: found.folder, madeAt: found.madeAt, remote: remoteOf(project) };
}

/** What the disk alone tells of it. It came to this path no later than `changedAt`. */
export function folderAt(
  path: string,
): (Omit<Identity, 'remote'> & { changedAt: number }) | undefined {
  const stats = unlessFailing(() => statSync(path, { bigint: true, throwIfNoEntry: false }));
  if (!stats) return undefined;
  // A disk gives a deleted folder's number to the next one.
  const folder = stats.birthtimeNs ? `${stats.ino}-${stats.birthtimeNs}` : '';
  return { folder, madeAt: Number(stats.birthtimeMs), changedAt: Number(stats.ctimeMs) };
}

/**
 * The commit that the repository began with, whether it was made or cloned. Git drops that from its
 * log after 90 days, and then it is the one that is `known`, or the oldest that is left.
 */
export function firstCommitOf(project: string, known?: string | null): string | null {
  const [, none, oldest] =
    /^(?:(0+)|[\da-f]+) (?!0+ )([\da-f]+) /.exec(gitFile(project, 'logs/HEAD')) ?? [];
  return (none ? oldest : (known ?? oldest)) ?? null;
}

export function commitsAmong(project: string, ids: readonly string[]): string[] {
  const { stdout } = execSync({
    argv: ['git', 'rev-list', '--no-walk', '--ignore-missing', ...ids, '--'],
    cwd: project,
    // A partial clone would ask its remote for each.
    env: { ...process.env, GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '' },
    timeoutMs: 2000,
  });
  return stdout.split('\n');
}

function remoteOf(project: string): number | null {
  const urls = [...gitFile(project, 'config').matchAll(/^\[remote "(.+)"\][^[]*?^\s*url = (.+)/gm)];
  const url = (urls.find(([, name]) => name === 'origin') ?? urls[0])?.[2]?.replace(/^"|"$/g, '');
  if (!url) return null;
  // One repository has an address for each protocol, and for each login.
  const [, host, path] =
    /^(?!file:)[\w+]+:\/\/(?:[^/]*@)?([^/:]+)[^/]*\/(.*)/.exec(url) ??
    /^(?!file:)(?:[^/]*@)?([^/:]+):\/?(.*)/.exec(url) ??
    [];
  if (host) return keyOf(`${host}/${path?.replace(/(?:\.git)?\/*$/, '')}`.toLowerCase());
  return keyOf(realPath(resolve(project, url.replace(/^file:\/\/|\/\.git\/*$/g, ''))));
}

function gitFile(project: string, name: string): string {
  return unlessFailing(() => readIfPresent(join(project, '.git', name))) ?? '';
}
