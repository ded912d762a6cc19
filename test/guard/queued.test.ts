// A message that a busy session has queued, and ends without reading.
import { expect, test } from 'vitest';
import { bytesUnder } from '../run/support.ts';
import { bash, gate, needs, say, waitFor } from '../support/live.ts';
import { openGuardedRig, sessionOf } from './background.ts';

needs('tmux');
const SECRET = `sk-ant-api03-${'aB3x'.repeat(12)}`;

// After SIGKILL, no hook runs.
const SIGNALS = ['SIGTERM', 'SIGKILL'];

test.for(SIGNALS)('after %s it comes back in the queue, unless it was read', async (signal) => {
  const [first, never] = [gate(), gate()];
  const rig = await openGuardedRig({
    model: [bash('true', { after: first }), say('Never.', { after: never })],
  });
  const { sessionId } = rig.headless('work');
  const send = (text) => rig.json(['send', sessionId, text]);
  const unread = async () =>
    (await rig.json(['queue'])).items.filter(({ text }) => text.includes('unread'));
  await rig.model.waitForRequest('work');
  await waitFor(() => sessionOf(rig, sessionId));
  expect(await send('in good time')).toMatchObject({ delivered: 'socket', queued: true });
  first.open();
  await rig.model.waitForRequest('in good time');
  expect(await send(`too late for ${SECRET}`)).toMatchObject({ delivered: 'socket', queued: true });
  expect(bytesUnder(`${rig.belayHome}/queued`)).not.toContain(SECRET);

  process.kill((await sessionOf(rig, sessionId)).pid, signal);
  const { id, text, next } = await waitFor(async () => (await unread())[0]);
  expect(text).toContain('1 message unread: "too late for [redacted]"');
  expect(next).toContain('belay send --resume');
  await rig.belay(['dismiss', id]);
  expect(await unread()).toEqual([]);
});
