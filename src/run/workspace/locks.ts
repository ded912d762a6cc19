import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { acquireLock, type Lock } from '../../system/lock.ts';
import { ensureFolder } from '../../system/paths.ts';
import { projectOf } from '../../system/project.ts';
import { digest } from './names.ts';

/** One holder per repository and purpose, across processes. */
export function lockRepository(folder: string, purpose: string, signal?: AbortSignal): Promise<Lock> {
  return acquireLock(join(ensureFolder('locks'), `git-${digest(`${projectOf(folder)}\0${purpose}`, 16)}`), signal);
}

const STALE_AFTER_MS = 5000;

/**
 * Clears one of git's lock files that only belay's own commands take. A git that outlived its driver gets time to
 * finish; one that was killed with it never will.
 */
export async function clearGitLock(path: string): Promise<void> {
  const deadline = performance.now() + STALE_AFTER_MS;
  for (;;) {
    const lock = statSync(path, { throwIfNoEntry: false });
    if (!lock) return;
    if (Date.now() - lock.mtimeMs > STALE_AFTER_MS || performance.now() > deadline) break;
    await sleep(50);
  }
  rmSync(path, { force: true });
}
