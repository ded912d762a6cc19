import { lstatSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from './files.ts';
import { belayHome } from './paths.ts';
import { identify } from './process.ts';

// A writer in another pid namespace looks dead, but needs nothing like this long.
const WRITING_MS = 60_000;
// As deep as `mail/SESSION/`.
const DEPTH = 2;

/** Removes the temporary files of writers that were killed between writing and renaming. */
export function removeAbandonedDrafts(folder = belayHome(), depth = DEPTH): void {
  for (const entry of unlessMissing(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
    const path = join(folder, entry.name);
    if (entry.isDirectory() && depth > 0) removeAbandonedDrafts(path, depth - 1);
    else if (entry.isFile() && isAbandoned(path)) rmSync(path, { force: true });
  }
}

function isAbandoned(path: string): boolean {
  if (!path.endsWith('.tmp')) return false;
  const writer = /\.(\d+)\.tmp$/.exec(path)?.[1];
  if (writer && identify(Number(writer))) return false;
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats !== undefined && Math.abs(Date.now() - stats.mtimeMs) > WRITING_MS;
}
