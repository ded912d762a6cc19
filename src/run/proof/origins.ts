// Records who made a worktree's ignored files: set-up, the check or an agent.

import { readFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { realPath } from '../../git/project.ts';
import { checkoutRecord } from '../../git/repository.ts';
import { entryAt } from '../../os/files.ts';
import { type Preparation, stampOf } from '../workspace/local-files.ts';
import type { Workspace } from '../workspace/types.ts';
import { filesIn, listOutside } from './outside.ts';
import { isSurelyCache } from './tool-files.ts';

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

export const origins = checkoutRecord<Origins>('belay-origins', { given: {}, output: [] });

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

async function stampsOf(root: string): Promise<Record<string, string>> {
  // Until its index is written again, git reads every file of a new checkout at each look.
  const { ignored, repositories } = await listOutside(root, { env: { GIT_OPTIONAL_LOCKS: '1' } });
  const paths = [...filesIn(root, ignored, isSurelyCache), ...repositories];
  return Object.fromEntries(paths.map((path) => [path, stampOf(root, path) ?? '']));
}

function changeOrigins(root: string, change: (was: Origins) => Partial<Origins>): Promise<void> {
  return origins.change(root, (was) => ({ ...was, ...change(was) }));
}
