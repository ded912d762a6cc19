// What belay's commands ask of a fleet, as calls to its workflows.
import { randomUUID } from 'node:crypto';
import { Client, Connection, type WorkflowHandle, WorkflowNotFoundError } from '@temporalio/client';
import type { ClientConnectConfig } from '@temporalio/envconfig';
import { repeat } from '../../../../src/os/wait.ts';
import type { Fleet } from '../protocol.ts';
import { dataConverter } from './codec.ts';
import { itemWorkflowId, runWorkflowId, toBoth, toItem, toRun } from './messages.ts';
import { persisting } from './retry.ts';

const PATIENCE_MS = 90_000;
const CALL_MS = 30_000;
const STAND_IN_AFTER_MS = 2500;
const CLOSED_RUNS_LISTED = 20;

export function openFleet(config: ClientConnectConfig): Fleet {
  // The SDK's own retry runs from a timer, where it throws uncaught once the connection is closed.
  const connection = Connection.lazy({ ...config.connectionOptions, interceptors: [] });
  const client = new Client({ connection, namespace: config.namespace, dataConverter });
  const closing = new AbortController();
  const standIns = new Map<string, Promise<void>>();
  const run = (runId: string): WorkflowHandle => client.workflow.getHandle(runWorkflowId(runId));
  const item = (runId: string, id: string): WorkflowHandle =>
    client.workflow.getHandle(itemWorkflowId(runId, id));
  const underWay = new Set<AbortController>();
  const tryOnce = async <T>(send: () => Promise<T>): Promise<T> => {
    // The SDK never takes its listener off a signal, so each call has one of its own.
    const own = new AbortController();
    underWay.add(own);
    try {
      return await client.withAbortSignal(own.signal, () =>
        client.withDeadline(Date.now() + CALL_MS, send),
      );
    } finally {
      underWay.delete(own);
    }
  };
  const call = <T>(send: () => Promise<T>): Promise<T> =>
    persisting(() => tryOnce(send), PATIENCE_MS, closing.signal);

  const standIn = async (workflow: WorkflowHandle): Promise<void> => {
    const [{ taskQueue }, { serveWorkflows }] = await Promise.all([
      tryOnce(() => workflow.describe()),
      import('./workers.ts'),
    ]);
    if (standIns.has(taskQueue) || closing.signal.aborted) return;
    // With no cache, no workflow is left waiting for this process once it has gone.
    standIns.set(
      taskQueue,
      serveWorkflows(config, taskQueue, closing.signal, 0).catch(() => {}),
    );
  };

  /**
   * Only a worker can answer a query or an update. When none does, this process runs the workflows
   * for a while.
   */
  const ask = async <T>(
    workflow: WorkflowHandle,
    send: (workflow: WorkflowHandle) => Promise<T>,
  ): Promise<T> => {
    using _standingIn = repeat(
      STAND_IN_AFTER_MS,
      () => standIn(workflow),
      () => {},
    );
    return await call(() => send(workflow));
  };

  const unlessGone = <T>(reading: Promise<T>): Promise<T | undefined> =>
    reading.catch((error) =>
      error instanceof WorkflowNotFoundError ? undefined : Promise.reject(error),
    );

  const idsOf = async (status: string, limit: number): Promise<string[]> => {
    const ids: string[] = [];
    for await (const found of client.workflow.list({
      query: `WorkflowType = 'belayRun' AND ExecutionStatus = '${status}'`,
    })) {
      if (ids.push(found.workflowId.slice(runWorkflowId('').length)) >= limit) break;
    }
    return ids;
  };

  return {
    name: `${config.connectionOptions.address}/${config.namespace}`,
    async submit(taskQueue, submitted) {
      const options = { taskQueue, workflowId: runWorkflowId(submitted.runId), args: [submitted] };
      await call(() =>
        client.workflow.start('belayRun', { ...options, workflowIdConflictPolicy: 'USE_EXISTING' }),
      );
    },
    listRuns: () =>
      call(async () =>
        (
          await Promise.all([idsOf('Running', 1000), idsOf('Completed', CLOSED_RUNS_LISTED)])
        ).flat(),
      ),
    async readRun(runId) {
      const status = (await unlessGone(call(() => run(runId).describe())))?.status.name;
      if (status === 'COMPLETED') return call(() => run(runId).result());
      const isOpen = status === 'RUNNING' || status === 'CONTINUED_AS_NEW';
      return isOpen ? ask(run(runId), (workflow) => workflow.query(toRun.read)) : undefined;
    },
    readItem: (runId, itemId, ended) =>
      unlessGone(
        ask(item(runId, itemId), (workflow) =>
          ended ? workflow.result() : workflow.query(toItem.view),
        ),
      ),
    async answer(runId, itemId, answer) {
      const updateId = randomUUID();
      const kept = (workflow: WorkflowHandle): Promise<boolean> =>
        workflow.executeUpdate(toRun.answerAhead, { args: [itemId, answer], updateId });
      if (answer.parkId === null && (await ask(run(runId), kept))) return true;
      const taken = ask(item(runId, itemId), (workflow) =>
        workflow.executeUpdate(toItem.answer, { args: [answer], updateId }),
      );
      return (await unlessGone(taken)) ?? false;
    },
    async resume(runId, resume) {
      const updateId = randomUUID();
      const open = await ask(run(runId), (workflow) =>
        workflow.executeUpdate(toRun.resume, { args: [resume.spec], updateId }),
      );
      for (const id of open) {
        await unlessGone(
          ask(item(runId, id), (workflow) =>
            workflow.executeUpdate(toItem.resume, { args: [resume], updateId }),
          ),
        );
      }
    },
    cancel: (runId) => call(() => run(runId).signal(toBoth.cancel)),
    serve: async (service) => (await import('./workers.ts')).serveItems(config, client, service),
    async [Symbol.asyncDispose]() {
      closing.abort();
      for (const one of underWay) one.abort();
      await Promise.all(standIns.values());
      await connection.close();
    },
  };
}
