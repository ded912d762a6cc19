// How a running `belay away` is seen, started in the background and stopped.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { BelayError, unlessFailing } from '../../domain/errors.ts';
import { isoTime } from '../../domain/time.ts';
import { startSync } from '../../os/exec-sync.ts';
import { readIfPresent, sizeOf, writeAtomic } from '../../os/files.ts';
import { lockPath, tryLock } from '../../os/lock.ts';
import { belayHome, belayPath, ensureFolder } from '../../os/paths.ts';
import { announce, listPresent, type PidFile } from '../../os/pid-file.ts';
import { isAlive } from '../../os/process.ts';
import { distPath } from '../../os/self.ts';
import { waitUntil } from '../../os/wait.ts';
import { openView } from '../../watch/announced.ts';

export const AWAY_FOLDER = 'away';
const LOG_BYTES = 256 * 1024;
const PATIENCE_MS = 20_000;

export function findAway(): PidFile<{ server: string }> | undefined {
  return listPresent<{ server: string }>(AWAY_FOLDER)[0];
}

export function alreadyAway(): BelayError {
  return new BelayError(
    '`belay away` is running already.',
    '`belay away --status` shows it, and `belay away --stop` stops it.',
  );
}

/** Makes this process the one that is away, and an open view. */
export function beginAway(server: string): Disposable {
  const lock = tryLock(lockPath('away.lock'));
  if (!lock) throw alreadyAway();
  const undoings = [openView(), announce(AWAY_FOLDER, { server }), lock.release];
  return {
    [Symbol.dispose]() {
      for (const undo of undoings) undo();
    },
  };
}

/** Resolves to its pid, once it holds requests. */
export async function startInBackground(): Promise<number> {
  const { NTFY_TOKEN: _, ...env } = process.env;
  const child = startSync({
    argv: [process.execPath, distPath('cli.js'), 'away', '--checked'],
    cwd: '/',
    env: { ...env, BELAY_HOME: belayHome() },
    detached: true,
    stdio: 'ignore',
  });
  child.unref();
  const isUp = (): boolean => child.pid !== undefined && findAway()?.process.pid === child.pid;
  await waitUntil(() => isUp() || child.exitCode !== null, { timeoutMs: PATIENCE_MS });
  if (child.pid && isUp()) return child.pid;
  child.kill();
  throw new BelayError('It did not start in the background.', '`belay away` shows why.');
}

/** False if none was running. */
export async function stopRunning(): Promise<boolean> {
  const running = findAway()?.process;
  if (!running) return false;
  process.kill(running.pid, 'SIGTERM');
  if (await waitUntil(() => !isAlive(running), { timeoutMs: PATIENCE_MS })) return true;
  throw new BelayError('`belay away` has not stopped.', `End it: kill -KILL ${running.pid}`);
}

/** Oldest first. Each line starts with its time. */
export function readAwayLog(): string[] {
  return (readIfPresent(belayPath(AWAY_FOLDER, 'log')) ?? '').split('\n').filter(Boolean);
}

/** A full disk must not stop an answer. */
export function appendAwayLog(text: string): void {
  unlessFailing(() => {
    const path = join(ensureFolder(AWAY_FOLDER), 'log');
    appendFileSync(path, `${isoTime(Date.now())} ${text}\n`, { mode: 0o600 });
    if (sizeOf(path) > LOG_BYTES) writeAtomic(path, `${readAwayLog().slice(-500).join('\n')}\n`);
  });
}
