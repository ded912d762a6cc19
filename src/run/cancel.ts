import { BelayError } from '../domain/errors.ts';
import type { RunReport } from '../domain/report.ts';
import { waitUntil } from '../os/wait.ts';
import { closeRunWindow } from './agent/run-window.ts';
import { leaveCancelled, takeRun } from './driver/take.ts';
import { engineOf } from './journal/engine.ts';
import { writeMark } from './journal/reviews.ts';
import { readItems, readRun, setFlag } from './journal/run-rows.ts';
import { untilBegun } from './review/driving.ts';
import { findItem, findReport } from './runs.ts';

const STOP_MS = 60_000;

/** Stops one item, and leaves its siblings as they are. */
export async function cancelItem(runId: string, itemId: string): Promise<RunReport> {
  const { status } = findItem(readItems(runId), itemId);
  if (readRun(runId).spec.engine)
    throw new BelayError('A run on other machines is cancelled whole.', 'Give its id alone.');
  if (status === 'done') throw new BelayError(`${itemId} is done, so there is nothing to cancel.`);
  writeMark(runId, itemId, { asked: true, cancelling: true });
  await untilBegun(runId, itemId);
  return findReport(runId);
}

/**
 * Stops a run for good, and resolves when nothing of it is running. Its work stays in its
 * worktrees.
 */
export async function cancelWholeRun(idOrPrefix: string): Promise<RunReport> {
  const { id, status, pid, spec } = readRun(idOrPrefix);
  if (status === 'done') throw new BelayError(`Run ${id} is done, so there is nothing to cancel.`);
  const engine = engineOf(readRun(id));
  if (engine) {
    if (status !== 'cancelled') await engine.cancel(id);
    await waitUntil(() => !['running', 'parked', 'failed'].includes(readRun(id).status));
    return findReport(id);
  }
  if (status === 'running') setFlag(id, 'cancelling');
  if (!(await waitUntil(() => readRun(id).status !== 'running', { timeoutMs: STOP_MS }))) {
    throw new BelayError(
      `The driver of run ${id} does not stop.`,
      `Run \`kill -9 ${pid}\`, then cancel again.`,
    );
  }
  if (!['done', 'cancelled'].includes(readRun(id).status)) {
    const owned = await takeRun(id);
    using _lock = owned.lock;
    leaveCancelled(owned);
    if (spec.pane) await closeRunWindow(id);
  }
  return findReport(id);
}
