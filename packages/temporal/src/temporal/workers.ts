import { fileURLToPath } from 'node:url';
import { Context } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import type { ClientConnectConfig } from '@temporalio/envconfig';
import {
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
} from '@temporalio/worker';
import { repeat } from '../../../../src/os/wait.ts';
import type { ItemOutcome } from '../../../../src/run/pipeline/scope.ts';
import type { Service } from '../protocol.ts';
import { openAttempt } from './attempt.ts';
import { dataConverter } from './codec.ts';
import type { Turn } from './messages.ts';

// Each one counts against a namespace's rate limit, and a cancellation arrives only in the reply to
// one.
const HEARTBEAT = { leastMs: 1000, mostMs: 5000, perTimeout: 10 };

// belay decides what a signal means, and what is printed.
Runtime.install({
  shutdownSignals: [],
  logger: new DefaultLogger('ERROR'),
  telemetryOptions: {
    logging: { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }), forward: {} },
  },
});

/** Runs a task queue's workflows, and no item, until `stop` aborts. */
export async function serveWorkflows(
  config: ClientConnectConfig,
  taskQueue: string,
  stop: AbortSignal,
  maxCachedWorkflows = 200,
): Promise<void> {
  await runUntil(stop, config, (common) =>
    Worker.create({
      ...common,
      taskQueue,
      workflowBundle: { codePath: fileURLToPath(new URL('./workflows.js', import.meta.url)) },
      // How long a workflow waits for the worker that has it cached, which may be dead.
      stickyQueueScheduleToStartTimeout: 2000,
      maxCachedWorkflows,
    }),
  );
}

/**
 * Runs items and workflows. The workflows outlast the drain, since the items still write to their
 * journals.
 */
export async function serveItems(
  config: ClientConnectConfig,
  client: Client,
  service: Service,
): Promise<void> {
  const workOnItem = async (turn: Turn): Promise<ItemOutcome> => {
    const activity = Context.current();
    const shareMs = (activity.info.heartbeatTimeoutMs ?? 0) / HEARTBEAT.perTimeout;
    const everyMs = Math.min(Math.max(shareMs, HEARTBEAT.leastMs), HEARTBEAT.mostMs);
    using _heartbeat = repeat(everyMs, () => activity.heartbeat());
    return await service.work(openAttempt(client, turn, activity.cancellationSignal));
  };
  const ended = new AbortController();
  const items = runUntil(AbortSignal.any([service.drain, ended.signal]), config, async (common) => {
    const worker = await Worker.create({
      ...common,
      taskQueue: service.queue,
      activities: { workOnItem },
      maxConcurrentActivityTaskExecutions: service.parallel,
      maxHeartbeatThrottleInterval: HEARTBEAT.leastMs,
      shutdownGraceTime: '20 days',
    });
    service.onReady();
    return worker;
  });
  const both = [items, serveWorkflows(config, service.queue, ended.signal)];
  await Promise.race(both).catch(() => {});
  ended.abort();
  await Promise.allSettled(both);
  await Promise.all(both);
}

type Common = {
  connection: NativeConnection;
  namespace: string | undefined;
  dataConverter: typeof dataConverter;
};

async function runUntil(
  stop: AbortSignal,
  { connectionOptions, namespace }: ClientConnectConfig,
  create: (common: Common) => Promise<Worker>,
): Promise<void> {
  const connection = await NativeConnection.connect(connectionOptions);
  try {
    const worker = await create({ connection, namespace, dataConverter });
    await worker.runUntil(
      new Promise((resolve) =>
        stop.aborted ? resolve(null) : stop.addEventListener('abort', resolve),
      ),
    );
  } finally {
    await connection.close();
  }
}
