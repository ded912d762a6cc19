// What other processes ask of a live driver. It goes over a socket, so that it arrives unchanged
// and is never stored.
import { BelayError } from '../../domain/errors.ts';
import type { JsonObject } from '../../domain/json.ts';
import { startSync } from '../../os/exec-sync.ts';
import { belayHome } from '../../os/paths.ts';
import { distPath } from '../../os/self.ts';
import { type Listener, request, serve, socketPath } from '../../os/socket.ts';
import { waitUntil } from '../../os/wait.ts';
import { environmentOf } from '../journal/environment.ts';
import { readRun } from '../journal/run-rows.ts';
import type { RunServices } from '../pipeline/scope.ts';

type Order =
  | { do: 'send'; sessionId: string; text: string }
  | { do: 'yield'; item: string }
  | { do: 'leave' }
  | { do: 'greet' };

/** Undefined when the run has no driver. */
export function tellDriver(runId: string, order: Order): Promise<JsonObject | undefined> {
  return request(socketPath(`run-${runId}`), order, { timeoutMs: 60_000 });
}

/** Each of `stops` stops work cleanly, and resolves when it has stopped. */
export function serveControls(
  runId: string,
  { desk, senders }: RunServices,
  stops: { item(id: string): Promise<void>; all(): Promise<void> },
): Promise<Listener> {
  return serve(socketPath(`run-${runId}`), async (message) => {
    const order = message as Order;
    desk.personResponded();
    if (order.do === 'yield') await stops.item(order.item);
    if (order.do === 'leave') await stops.all();
    if (order.do !== 'send') return {};
    const send = senders.get(order.sessionId);
    if (!send) {
      throw new BelayError(
        'That step has no session open just now, so nothing was sent.',
        `\`belay runs ${runId}\` shows when it goes on.`,
      );
    }
    return { delivered: await send(order.text) };
  });
}

/**
 * Starts a driver that outlives this process and its terminal. Resolves once the run has been
 * taken.
 */
export async function startDriver(runId: string, { decisionsOnly = false } = {}): Promise<void> {
  const { epoch } = readRun(runId);
  const flags = decisionsOnly ? ['--decisions'] : [];
  const child = startSync({
    argv: [process.execPath, distPath('cli.js'), 'drive', runId, ...flags],
    cwd: '/',
    env: { ...environmentOf(runId), BELAY_HOME: belayHome() },
    detached: true,
    stdio: 'ignore',
  });
  child.unref(); // its exit code shows a failed start
  const taken = (): boolean => {
    const gone = child.exitCode !== null || child.signalCode !== null;
    const run = readRun(runId);
    if (run.epoch > epoch || (run.pid !== null && run.pid !== process.pid)) return true;
    if (gone && run.status === 'done' && !decisionsOnly) return true;
    if (gone)
      throw new BelayError(
        `No driver could be started for run ${runId}.`,
        `\`belay resume ${runId}\` shows why.`,
      );
    return false;
  };
  await waitUntil(taken, { everyMs: 20 });
}
