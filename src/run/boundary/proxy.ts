// The only way from a sandbox to the network: an HTTP proxy that asks before each connection.

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { createHttpProxyServer } from '@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js';
import { resolveParentProxy } from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import { ensureStepsHome } from '../../os/paths.ts';

export interface SandboxProxy extends Disposable {
  /** On 127.0.0.1. */
  port: number;
  /** The same proxy, for a sandbox that has a network of its own. */
  socket: string;
}

/** What is allowed goes on through the user's own proxy in `env`, unless it is for this machine. */
export async function openProxy(
  env: NodeJS.ProcessEnv,
  mayReach: (host: string, port: number) => Promise<boolean>,
): Promise<SandboxProxy> {
  const http = env.HTTP_PROXY ?? env.http_proxy ?? '';
  const https = env.HTTPS_PROXY ?? env.https_proxy ?? http;
  const proxy = createHttpProxyServer({
    filter: (port, host) => mayReach(host, port),
    parentProxy: resolveParentProxy({ http, https, noProxy: env.NO_PROXY ?? env.no_proxy ?? '' }),
  });
  const open = new Set<Socket>();
  proxy.on('connection', (connection: Socket) => {
    open.add(connection.once('close', () => open.delete(connection)));
  });
  const local = createServer({ allowHalfOpen: true }, (connection) =>
    proxy.emit('connection', connection),
  );
  const socket = join(ensureStepsHome(), `${randomBytes(6).toString('hex')}.sock`);
  await Promise.all([
    once(proxy.listen(0, '127.0.0.1'), 'listening'),
    once(local.listen(socket), 'listening'),
  ]);
  return {
    port: (proxy.address() as AddressInfo).port,
    socket,
    [Symbol.dispose]() {
      proxy.close();
      local.close();
      for (const connection of open) connection.destroy();
    },
  };
}
