// The driver: the one process that runs a run.

import { unlessFailing } from '../../domain/errors.ts';
import { onDemand } from '../../os/on-demand.ts';
import { Pause } from '../../os/wait.ts';
import { markDriver } from '../../watch/announced.ts';
import { settingsFor } from '../defaults.ts';
import { enterEnvironment, environmentOf } from '../journal/environment.ts';
import { exactSpec, isCancelling } from '../journal/run-rows.ts';
import { runStore } from '../journal/schema.ts';
import { appendLog } from '../journal/sqlite-journal.ts';
import type { Pipeline } from '../pipeline/api.ts';
import { explainError } from '../pipeline/errors.ts';
import { pipelineOf } from '../pipeline/load.ts';
import type { Desk, RunServices } from '../pipeline/scope.ts';
import { UsagePauses } from '../pipeline/usage-pauses.ts';
import { mergeWork } from '../workspace/merge.ts';
import { type Remedy, UnfitCheck } from '../workspace/preflight.ts';
import { serveControls } from './control.ts';
import { PermissionDesk, type PersonAtHand } from './permissions.ts';
import { Scheduler } from './scheduler.ts';
import { leave, leaveCancelled, type OwnedRun } from './take.ts';

const loadAgent = onDemand(() => import('../agent/run.ts'));

// Wake times are compared with the wall clock at each tick, since a timer stands still while a
// laptop sleeps.
const TICK_MS = 200;
const RELIEVED = 'Another `belay resume` goes on with it.';

export interface DriveOptions extends PersonAtHand {
  /** Aborting stops the run cleanly and resumably. Its reason, if a string, becomes the run's. */
  signal: AbortSignal;
  /** The trial check has stopped the run for want of something that belay could see to. */
  onRemedy?(remedy: Remedy): void;
}

/** Drives a run until it has ended, or nothing in it can go on by itself. Then lets go of it. */
export async function drive(owned: OwnedRun, options: DriveOptions): Promise<void> {
  const unmark = markDriver(owned.runId);
  try {
    using _environment = enterEnvironment(environmentOf(owned.runId));
    await schedule(owned, options);
  } catch (error) {
    // If this fails too, the run reads as interrupted anyway once this process is gone.
    unlessFailing(() => leave(owned, { status: 'interrupted', reason: explainError(error) }));
    throw error;
  } finally {
    unmark();
    owned.lock.release();
  }
}

async function schedule(claim: OwnedRun, options: DriveOptions): Promise<void> {
  const { signal, onWaiting, onRemedy } = options;
  const { runId } = claim;
  const spec = exactSpec(runId);
  const desk = new PermissionDesk({
    ...options,
    runId,
    project: spec.project,
    waitMs: spec.permissionSeconds * 1000,
    awayMs: (unlessFailing(() => settingsFor(spec.project))?.awayPermissionSeconds ?? 0) * 1000,
  });
  const services = servicesWith(desk);
  const errors: unknown[] = [];
  const pause = new Pause();
  const scheduler = new Scheduler({
    claim,
    spec,
    services,
    onWaiting,
    pipeline: claim.before ? await pipelineOf(spec).catch(unloadable) : await pipelineOf(spec),
    onStopped: pause.end,
    onError: (error) => errors.push(error),
  });
  signal.addEventListener('abort', pause.end);
  let isRelieved = false;
  await using _controls = await serveControls(runId, services, {
    item: (id) => scheduler.stopItem(id),
    all() {
      isRelieved = true;
      // The report that ends this driver's output may already be of the next one's work.
      appendLog(runId, null, { at: Date.now(), step: null, kind: 'note', text: RELIEVED });
      return scheduler.stopAll();
    },
  });
  try {
    while (!signal.aborted && !isRelieved && errors.length === 0 && !isCancelling(runId)) {
      scheduler.advance();
      // An answer is stored either before this, and is seen here, or after it, and its sender finds
      // no driver.
      const left =
        scheduler.isIdle() &&
        runStore().transaction(() => scheduler.isIdle() && leave(claim, scheduler.verdict()));
      if (left) return;
      await pause.wait(TICK_MS);
    }
  } finally {
    await scheduler.stopAll();
    for (const trial of services.preflights.values()) {
      await trial.catch(
        (error) => error instanceof UnfitCheck && error.remedy && onRemedy?.(error.remedy),
      );
    }
  }
  if (errors.length > 0) throw errors[0];
  if (isCancelling(runId)) return leaveCancelled(claim);
  const reason = typeof signal.reason === 'string' ? signal.reason : null;
  leave(claim, { status: 'interrupted', reason: isRelieved ? RELIEVED : reason });
}

/** Finished work can be landed though its pipeline's file is gone. */
function unloadable(error: unknown): Pipeline {
  return { options: {}, run: () => Promise.reject(error) };
}

export function servicesWith(desk: Desk): RunServices {
  return {
    runAgent: async (spec, host) => (await loadAgent()).runAgent(spec, host),
    mergeWork,
    desk,
    senders: new Map(),
    preflights: new Map(),
    pauses: new UsagePauses(),
  };
}
