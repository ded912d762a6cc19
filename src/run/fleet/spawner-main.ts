// The process behind `openSpawner`. It ends by itself once its parent has gone and its last command has ended.
import { capture } from '../../system/capture.ts';
import type { Request, Response } from './spawner.ts';

// A service manager signals every process of a worker, and a draining worker still needs this one.
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => {});

process.on('message', async ({ id, call }: Request) => {
  const response: Response = await capture(call).then(
    (captured) => ({ id, captured }),
    ({ message, code }) => ({ id, error: { message, code } }),
  );
  process.send?.(response, () => {});
});
