// Runs that exist: reading them, and stopping one.

import type { RunLogLine, RunReport } from '../domain/report.ts';
import { type Wait, withoutRepeats } from '../domain/wait.ts';
import { waitUntil } from '../os/wait.ts';
import { cancelItem, cancelWholeRun } from '../run/cancel.ts';
import { readItems, readRun } from '../run/journal/run-rows.ts';
import { readRunEntries } from '../run/journal/sqlite-journal.ts';
import { findAddress } from '../run/review/address.ts';
import { findReport, listRuns, patchOf, readRunLog } from '../run/runs.ts';
import type { RunSpec } from '../run/spec.ts';
import { waitsOfRun } from '../run/wait-list.ts';
import { action } from './action.ts';

export { attachHint } from '../run/agent/run-window.ts';
export { nextCommands as listNextCommands } from '../run/next-commands.ts';
export { openFollower } from '../watch/announced.ts';
export type { RunSpec };
export { findAddress, listRuns, readRunLog };

const LOG_PAGE = 1000;
const LOOK_MS = 200;
// A check that cannot run says so at once, while one that can may go on for an hour.
const PATIENCE_MS = { 'set-up': 60_000, check: 10_000 };

/** `RUN/ITEM` stops that item alone. */
export const cancelRun = action('cancel a run', (address: string): Promise<RunReport> => {
  const { runId, item } = findAddress(address);
  return item !== undefined && readItems(runId).length > 1
    ? cancelItem(runId, item)
    : cancelWholeRun(runId);
});

/** For `RUN/ITEM`, the report lists that item alone. */
export function findRun(address: string): RunReport {
  const { runId, item } = findAddress(address);
  const run = findReport(runId);
  return item === undefined ? run : { ...run, items: run.items.filter(({ id }) => id === item) };
}

type DiffOptions = Parameters<typeof patchOf>[1];

/** The work of one item or of all, with what is not committed yet. It is not redacted. */
export async function readRunDiff(address: string, options: DiffOptions = {}): Promise<string> {
  return (await readRunPatch(address, options)).toString();
}

/** The same byte for byte, as `git apply` needs it. */
export async function readRunPatch(address: string, options: DiffOptions): Promise<Buffer> {
  const { runId, item } = findAddress(address, options.item);
  await (await import('../run/review/merged.ts')).noteRebasedIn(runId, item);
  return patchOf(runId, { ...options, item });
}

/** What was asked of it, masked. */
export function readRunSpec(id: string): RunSpec {
  return readRun(findAddress(id).runId).spec;
}

export function readRunWaits(id: string): Wait[] {
  return withoutRepeats(waitsOfRun(readRun(id)));
}

/** Resolves once the run has ended, is parked, or has lost its driver. */
export async function waitForRun(
  id: string,
  { signal }: { signal?: AbortSignal } = {},
): Promise<RunReport> {
  await waitUntil(() => readRun(id).status !== 'running', { everyMs: LOOK_MS, signal });
  return findRun(id);
}

/**
 * Waits for a run's set-up and the trial of its check, and gives the one that is still going if
 * that takes long. `stopped` means that the run has ended with no step at work.
 */
export async function waitForWork(id: string): Promise<'working' | 'stopped' | 'set-up' | 'check'> {
  const outcome = () => {
    // Read first, since a quick run may start its steps and end between the two reads.
    const { status } = readRun(id);
    const isAtWork = readRunEntries(id).some(
      ({ entry }) => entry.kind !== 'agent' || entry.sessionId,
    );
    return isAtWork ? 'working' : status !== 'running' && 'stopped';
  };
  const isSetUp = () => outcome() || readItems(id).some(({ state }) => state.prepared);
  if (!(await waitUntil(isSetUp, { everyMs: 100, timeoutMs: PATIENCE_MS['set-up'] })))
    return 'set-up';
  return (await waitUntil(outcome, { everyMs: 100, timeoutMs: PATIENCE_MS.check })) ?? 'check';
}

/** A run's log from its start; with `follow`, until its driver stops. */
export async function* streamRunLog(
  address: string,
  only: { follow?: boolean; item?: string; step?: string } = {},
): AsyncGenerator<RunLogLine> {
  const { runId: id, item } = findAddress(address, only.item);
  let after = 0;
  const nextPage = (): RunLogLine[] | false => {
    // Read before the lines, so that none written at the very end is missed.
    const goesOn = only.follow && readRun(id).status === 'running';
    const lines = readRunLog(id, { after, limit: LOG_PAGE });
    return (lines.length > 0 || !goesOn) && lines;
  };
  for (;;) {
    const lines = await waitUntil(nextPage, { everyMs: LOOK_MS });
    if (!lines?.length) return;
    yield* lines.filter(
      (line) => (item ?? line.item) === line.item && (only.step ?? line.step) === line.step,
    );
    after = lines.at(-1)?.id ?? after;
  }
}
