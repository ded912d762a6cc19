// This process as a run's driver. It takes over the signals, and tells the person how the run ends.
import { constants } from 'node:os';
import { closeRunWindow, hasClient } from '../run/agent/run-window.ts';
import { drive } from '../run/driver/drive.ts';
import type { OwnedRun } from '../run/driver/take.ts';
import { readRun, setFlag } from '../run/journal/run-rows.ts';
import { readRunEntries } from '../run/journal/sqlite-journal.ts';
import { explainError } from '../run/pipeline/errors.ts';
import { offerOf, takeRemedy } from '../run/remedy.ts';
import type { Remedy } from '../run/workspace/preflight.ts';
import { readConfig } from '../store/config.ts';
import { isFollowed, isViewOpen } from '../watch/announced.ts';
import { findAway } from './away/running.ts';
import { channelsOf } from './notify/channels.ts';
import { notifyRun, notifyWaiting } from './notify/waits.ts';

/** How a driver speaks to a person who is at its terminal. */
export interface DriverVoice {
  tell?(line: string): void;
  /** Asks whether to do something that would let the run go on. */
  offer?(question: string): Promise<boolean>;
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Resolves to the signal that stopped it, if one did. */
export async function driveHere(
  owned: OwnedRun,
  { tell, offer }: DriverVoice,
): Promise<NodeJS.Signals | undefined> {
  const stop = new AbortController();
  let received: NodeJS.Signals | undefined;
  const onTerminal = process.stdout.isTTY || process.stderr.isTTY;
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      // Node undoes what `nohup` set up. A driver whose output is redirected loses nothing with its
      // terminal.
      if (signal === 'SIGHUP' && !onTerminal) return;
      if (received === 'SIGINT' && signal === 'SIGINT')
        process.exit(128 + constants.signals.SIGINT);
      if (signal === 'SIGINT') tell?.('Stopping. Ctrl-C again leaves at once.');
      received ??= signal;
      stop.abort(`It was stopped by ${signal === 'SIGINT' ? 'Ctrl-C' : signal}.`);
    });
  }
  process.on('uncaughtException', (error) =>
    stop.abort(`The pipeline threw outside a step. ${explainError(error)}`),
  );
  // A closed pipe or terminal ends the output, and must not leave agents running without their
  // driver.
  for (const stream of [process.stdout, process.stderr])
    stream.removeAllListeners('error').on('error', () => {});

  const { runId, before } = owned;
  const began = Date.now();
  try {
    for (let next: OwnedRun | undefined = owned; next; ) {
      let remedy: Remedy | undefined;
      await drive(next, {
        signal: stop.signal,
        onWaiting: () => void notifyWaiting(),
        canReachPerson: () => canReachPerson(runId),
        isAway: () => findAway() !== undefined,
        onRemedy: (found) => (remedy = found),
      });
      next =
        remedy && !stop.signal.aborted && (await offer?.(offerOf(remedy)))
          ? await takeRemedy(runId, remedy)
          : undefined;
    }
  } finally {
    const { status, reason, spec } = readRun(runId);
    // Whoever pressed Ctrl-C needs no telling.
    if (received === 'SIGINT') setFlag(runId, 'dismissed');
    else if (before && !agentWorkedSince(runId, began)) {
      // Nor does whoever landed or discarded something.
      if (before.dismissed && before.status === status) setFlag(runId, 'dismissed');
    } else await notifyRun(runId, status, reason ? `${spec.title}: ${reason}` : spec.title);
    if (!spec.pane?.keep && (spec.pane || spec.pipeline)) await closeRunWindow(runId);
  }
  return received;
}

function agentWorkedSince(runId: string, time: number): boolean {
  return readRunEntries(runId).some(
    ({ entry: { kind, startedAt, endedAt = startedAt } }) => kind === 'agent' && endedAt >= time,
  );
}

/** Nothing waits for a person who cannot be reached. */
export async function canReachPerson(runId: string): Promise<boolean> {
  if (process.stdout.isTTY || process.stderr.isTTY || isViewOpen() || isFollowed(runId))
    return true;
  return (
    channelsOf(readConfig().notifications).some(({ doubtful }) => !doubtful) || hasClient(runId)
  );
}
