// What a process says of itself for as long as it lives: that it is a view, a driver or a hold.
// Each statement returns the function that takes it back.

import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { belayPath, ensureFolder } from '../os/paths.ts';
import type { PidFile } from '../os/pid-file.ts';
import { announce, listPresent } from '../os/pid-file.ts';
import { repeat } from '../os/wait.ts';
import { isLeftOut } from './records.ts';
import { shownText } from './shown-text.ts';

const VIEWS_FOLDER = 'views';
const FOLLOWERS_FOLDER = 'followers';
const EXPECTED = 'expected';
const EXPECTED_MS = 90_000;

/** While a view is open, requests are held so that it can answer them. */
export function openView(publicUrl?: string): () => void {
  return announce(VIEWS_FOLDER, publicUrl ?? null);
}

/** The origin at which a phone reaches the page, while one is served. */
export function readPublicUrl(): string | undefined {
  return listPresent<string | null>(VIEWS_FOLDER).findLast(({ fact }) => fact)?.fact ?? undefined;
}

export function isViewOpen(): boolean {
  return listPresent(VIEWS_FOLDER).length > 0;
}

/** Until it is disposed of and for a minute after, even if this process is killed. */
export function expectView(): Disposable {
  const renew = (): void => writeFileSync(join(ensureFolder(VIEWS_FOLDER), EXPECTED), '');
  renew();
  // If that fails later, only the requests that come during a restart are not held.
  return repeat(EXPECTED_MS / 3, renew, () => {});
}

/** A page has just closed, and may be restarting. */
export function isViewExpected(): boolean {
  const path = belayPath(VIEWS_FOLDER, EXPECTED);
  const renewedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Math.abs(Date.now() - renewedAt) < EXPECTED_MS) return true;
  rmSync(path, { force: true });
  return false;
}

/** A terminal shows this run's log as it grows. */
export function openFollower(runId: string): () => void {
  return announce(FOLLOWERS_FOLDER, runId);
}

export function isFollowed(runId: string): boolean {
  return listPresent(FOLLOWERS_FOLDER).some(({ fact }) => fact === runId);
}

export const DRIVERS_FOLDER = 'drivers';

/**
 * Says that this process drives a run, so that nothing it starts can act as the user. Returns the
 * undoing.
 */
export function markDriver(runId: string): () => void {
  return announce(DRIVERS_FOLDER, { runId });
}

export function listDrivers(): PidFile<{ runId: string }>[] {
  return listPresent(DRIVERS_FOLDER);
}

export type Hold = PidFile<{ sessionId: string; waitsFor: string }>;

export const HOLDS_FOLDER = 'holds';
/** Where a permission request or a question that can be answered from outside announces itself. */
export const REQUESTS_FOLDER = 'requests';

/**
 * Shows a session as working, and on what, until the returned function is called or this process
 * ends.
 */
export function beginHold(sessionId: string, waitsFor: string): () => void {
  const text = isLeftOut({ sessionId }) ? 'waiting for background work' : shownText(waitsFor);
  return announce(HOLDS_FOLDER, { sessionId, waitsFor: text });
}

export function listHolds(): Hold[] {
  return listPresent(HOLDS_FOLDER);
}
