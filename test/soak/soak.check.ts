// Real sessions beside a storm of hook calls, while hooks are killed, the clock jumps, the disk fills and stores rot.
import { readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { closeStores } from '../../src/system/database.ts';
import { endMarkedProcesses, MARK, markedProcesses } from '../../src/testing/sweep.ts';
import { readRecords } from '../../src/watch/records.ts';
import { HEALTHY, openHooked, SILENT } from '../install/hooked.ts';
import { bash, claudeBinary, enter, needs, say, versions, waitFor } from '../support/live.ts';

needs('tmux');

const CALLS = Number(process.env.BELAY_TEST_SOAK_CALLS ?? 10_000);
const OPEN_SESSIONS = 4;
const HEADLESS_PER_PHASE = 4;
const AT_ONCE = 8;
// Below the number of records that belay keeps of one session, so that each can be accounted for.
const CALLS_PER_SESSION = 150;
const DAY_MS = 86_400_000;

// Each event, with a payload that carries the call's tag into its record.
const PAYLOADS = {
  SubagentStart: (tag) => ({ agent_id: tag }),
  SubagentStop: (tag) => ({ agent_id: tag }),
  Stop: (tag) => ({ last_assistant_message: tag }),
  StopFailure: (tag) => ({ error: tag }),
  PermissionRequest: (tag) => ({ tool_name: 'Bash', tool_input: { command: tag } }),
  Elicitation: (tag) => ({ message: tag }),
  SessionStart: (tag) => ({ source: tag }),
  SessionEnd: (tag) => ({ reason: tag }),
};

const calls = fc
  .sample(fc.tuple(fc.constantFrom(...Object.keys(PAYLOADS)), fc.nat(19), fc.nat(150)), {
    seed: 1,
    numRuns: CALLS,
    unbiased: true,
  })
  .map(([event, lot, delayMs], index) => ({
    event,
    tag: `call-${index}-`,
    sessionId: `storm-${Math.floor(index / CALLS_PER_SESSION)}`,
    killAfterMs: lot === 0 ? delayMs : undefined,
  }));

test(`20 sessions and ${CALLS} hook calls come through every fault`, async () => {
  const { rig, fire, launcher, settled, complaints } = await openHooked({
    settings: { permissions: { allow: ['Bash'] } },
    config: { notifications: { desktop: false, command: 'cat', afterSeconds: 0 } },
    model: ({ toolResults, prompts }) => (toolResults.length > 0 ? say(`Heard ${prompts.at(-1)}`) : bash('true')),
  });
  enter(rig);
  const installed = readFileSync(launcher, 'utf8');
  const said: string[] = [];

  /** Starts every hook's Node from this shell code, or as installed. */
  function runHooksWith(code?: string) {
    const shim = join(rig.root, `node-${said.length}`);
    if (code) rig.write({ [shim]: `#!/bin/sh\n${code} "$@"` });
    writeFileSync(`${launcher}.new`, code ? installed.replace(/^node=.*/m, `node=${shim}`) : installed);
    renameSync(`${launcher}.new`, launcher);
  }

  const open = [];
  for (let count = 0; count < OPEN_SESSIONS; count++) open.push(await rig.interactive());
  const hooksEnded = () => waitFor(() => !rig.processes().some(isHook));

  async function work() {
    const prompt = () => said[said.push(`remark-${said.length}-.`) - 1] as string;
    for (const session of open) {
      const text = prompt();
      await session.submit(text);
      expect(await session.waitForScreen(`Heard ${text}`)).not.toMatch(/hook.*(error|fail)/i);
    }
    for (let count = 0; count < HEADLESS_PER_PHASE; count++) {
      const text = prompt();
      const run = rig.exec([claudeBinary(versions[count % versions.length]), '-p', text]);
      expect(await run).toMatchObject({ exitCode: 0, stdout: `Heard ${text}\n`, stderr: '' });
    }
  }

  async function storm(from: number, to: number) {
    const share = calls.slice(Math.round(from * CALLS), Math.round(to * CALLS));
    const lane = async () => {
      for (let call = share.shift(); call; call = share.shift()) {
        const mark = `${rig.root}/${call.tag}`;
        const payload = { session_id: call.sessionId, ...PAYLOADS[call.event](call.tag) };
        const hook = fire(call.event, payload, { env: { [MARK]: mark } });
        if (call.killAfterMs === undefined) expect(await hook).toMatchObject({ exitCode: 0, stderr: '' });
        else await sleep(call.killAfterMs).then(() => endMarkedProcesses(mark));
        // Detached hooks would otherwise pile up without limit.
        if (share.length % AT_ONCE === 0) await waitFor(() => markedProcesses(`${rig.root}/call-`).length < AT_ONCE);
      }
    };
    await Promise.all([lane(), lane()]);
  }

  async function phase(from: number, to: number) {
    await Promise.all([work(), storm(from, to)]);
    await hooksEnded();
  }

  await phase(0, 0.6);

  const clock = join(rig.root, 'clock.cjs');
  writeFileSync(
    clock,
    `const jump = process.pid % 2 ? ${DAY_MS} : -${DAY_MS}, { now } = Date;
     Date.now = () => now() + jump;
     Object.defineProperty(performance, 'timeOrigin', { value: performance.timeOrigin + jump });`,
  );
  runHooksWith(`exec '${process.execPath}' --require ${clock}`);
  await phase(0.6, 0.9);

  runHooksWith(`ulimit -f 2; exec '${process.execPath}'`);
  await phase(0.9, 0.95);
  runHooksWith();
  expect(await complaints()).toEqual({ exitCode: 1, text: expect.stringContaining('cannot be written') });

  // A call that was killed, or met the full disk, may be missing. No other is, and none is there twice.
  const stored = new Map<string, string>();
  const wrong = calls.slice(0, Math.round(0.95 * CALLS)).filter(({ sessionId, tag, killAfterMs }, index) => {
    if (!stored.has(sessionId)) stored.set(sessionId, JSON.stringify(readRecords(sessionId)));
    const times = (stored.get(sessionId) as string).split(tag).length - 1;
    return times > 1 || (times === 0 && killAfterMs === undefined && index < Math.round(0.9 * CALLS));
  });
  expect(wrong).toEqual([]);
  closeStores();
  const files = () => readdirSync(rig.belayHome, { recursive: true, encoding: 'utf8' });
  const sizes = files().map((name) => (name.startsWith('memory.db') ? 0 : statSync(join(rig.belayHome, name)).size));
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(16 * 2 ** 20);

  const rotten = ['watch.db', 'memory.db'].map((name) => join(rig.belayHome, name));
  const removeStores = () => {
    for (const path of rotten) for (const suffix of ['', '-wal', '-shm']) rmSync(path + suffix, { force: true });
  };
  removeStores();
  for (const path of rotten) writeFileSync(path, 'rot '.repeat(10_000));
  await phase(0.95, 1);
  expect((await complaints()).text).toMatch(/stores: \S*watch.db is damaged.*stores: \S*memory.db is damaged/s);
  removeStores();

  expect(await fire('SessionEnd', { reason: 'other' })).toMatchObject(SILENT);
  for (const session of open) {
    await session.submit('/exit');
    expect(await session.exited()).toBe(0);
  }
  await rig.exec(['tmux', 'kill-server']);
  await settled();
  expect((await rig.belay(['import'])).exitCode).toBe(0);
  const prompts = (await rig.belay(['export'])).stdout.split('\n').filter((line) => line.includes('"person"'));
  expect(said.map((text) => prompts.filter((line) => line.includes(text)).length)).toEqual(said.map(() => 1));

  // One more session takes each part of the hook through a success.
  const last = await rig.interactive();
  await last.submit('the last one');
  await last.waitForScreen('Heard the last one');
  await last.submit('/exit');
  await last.exited();
  await rig.exec(['tmux', 'kill-server']);
  await settled();
  expect(await complaints()).toEqual(HEALTHY);
  expect(files().filter((name) => name.endsWith('.tmp'))).toEqual([]);
});

function isHook(pid: number) {
  try {
    return /hook\.cjs|belay-hook/.test(readFileSync(`/proc/${pid}/cmdline`, 'utf8'));
  } catch {
    return false;
  }
}
