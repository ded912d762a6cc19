// Node starts a program by forking, which blocks for longer the more memory it has. Temporal's runtime makes a worker
// several times the size of a bare Node, so a small process starts the worker's git commands for it.
import { type ChildProcess, fork } from 'node:child_process';
import type { Call, Captured } from '../../system/capture.ts';
import { distPath } from '../../system/self.ts';

export type Request = { id: number; call: Call };
export type Response = { id: number; captured: Captured } | { id: number; error: { message: string; code?: string } };

export interface Spawner extends Disposable {
  capture(call: Call): Promise<Captured>;
}

/** If its process dies, the calls under way are rejected, and the next call starts another. */
export function openSpawner(): Spawner {
  const waiting = new Map<number, (response: Response) => void>();
  let child: ChildProcess | undefined;
  let lastId = 0;

  const start = (): ChildProcess => {
    const started = fork(distPath('spawner.js'), { cwd: '/', execArgv: [], detached: true, stdio: 'ignore' });
    const lose = (): void => {
      if (child !== started) return;
      child = undefined;
      for (const [id, settle] of waiting) settle({ id, error: { message: 'The process that starts git has ended.' } });
    };
    started.on('message', (response: Response) => waiting.get(response.id)?.(response));
    return started.on('error', lose).on('disconnect', lose);
  };

  return {
    capture: (call) =>
      new Promise((resolve, reject) => {
        const id = ++lastId;
        child ??= start();
        waiting.set(id, (response) => {
          waiting.delete(id);
          if ('captured' in response) resolve(response.captured);
          else reject(Object.assign(new Error(), response.error));
        });
        child.send({ id, call } satisfies Request);
      }),
    [Symbol.dispose]: () => child?.disconnect(),
  };
}
