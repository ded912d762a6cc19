import { expect, test } from 'vitest';
import { identify } from '../../system/process.ts';
import { openSpawner } from './spawner.ts';

const sh = (script, more) => ({ program: 'sh', args: ['-c', script], cwd: '/', env: process.env, ...more });

test('each call gets its own output, exit and error', async () => {
  using spawner = openSpawner();
  const [echoed, failed, missing] = await Promise.all([
    spawner.capture(sh('cat', { input: 'é\0'.repeat(100_000) })),
    spawner.capture(sh('echo "$WORD" >&2; exit 3', { env: { ...process.env, WORD: 'no' } })),
    spawner.capture(sh('', { program: 'no-such-program' })).catch((error) => error),
  ]);
  expect(echoed).toEqual({ ok: true, stdout: 'é\0'.repeat(100_000), stderr: '' });
  expect(failed).toEqual({ ok: false, stdout: '', stderr: 'no\n' });
  expect(missing.code).toBe('ENOENT');
});

test('its process outlasts SIGTERM, is replaced when killed, and ends when disposed of', async () => {
  const spawner = openSpawner();
  expect(await spawner.capture(sh('kill -TERM $PPID'))).toMatchObject({ ok: true });
  await expect(spawner.capture(sh('kill -KILL $PPID'))).rejects.toThrow('has ended');
  const pid = Number((await spawner.capture(sh('echo $PPID'))).stdout);
  expect(identify(pid)).toBeDefined();
  spawner[Symbol.dispose]();
  await expect.poll(() => identify(pid)).toBeUndefined();
});
