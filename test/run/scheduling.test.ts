import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, openRig, usageLimit } from '../support/live.ts';
import { belay, flow, latestRun, marks, statuses, submit } from './support.ts';

function list(rig, ...items) {
  const tasks = items
    .map((item) => item.split(' '))
    .map(([id, ...dependsOn]) => ({ id, title: `do ${id}`, dependsOn }));
  rig.write({ '../tasks.json': JSON.stringify(tasks) });
  return ['--tasks', '../tasks.json'];
}

test('a failure or a question holds up only its dependents, and a second run redoes nothing', {
  tags: 'long',
}, async () => {
  const rig = await openRig({});
  const trouble = join(rig.root, 'trouble');
  const path = flow(
    rig,
    `if (item.id === 'asks') await ask('q', 'Sure?');
     await step('work', async () => {
       if (item.id === 'fails' &&
         (await import('node:fs')).existsSync(${JSON.stringify(trouble)}))
         throw new Error('it broke');
       mark(item.id);
     });
     await shell('write')\`touch \${item.id}; ls \${item.dependsOn} > \${item.id}\`;`,
  );
  rig.write({ '../trouble': '' });
  const tasks = list(rig, 'late asks', 'asks', 'fails', 'doomed fails', 'free');
  const dry = await rig.belay(['run', path, ...tasks, '--dry-run', '--usd', '2']);
  expect(dry.stdout).toMatch(/\$2, .* for each item.*\. +asks.*\. +late +do late +after asks/s);

  const first = await belay(rig, 'run', path, ...tasks, '--parallel', '2');
  expect(first.exitCode).toBe(3);
  expect(statuses(first)).toEqual({
    asks: 'parked',
    late: 'pending',
    fails: 'failed',
    doomed: 'skipped',
    free: 'done',
  });
  expect(first.items.find(({ id }) => id === 'doomed').reason).toContain('fails');
  const second = await belay(rig, 'answer', first.id, 'yes', '--wait');
  expect(second).toMatchObject({ exitCode: 1, reason: '2 of 5 items are not done.' });
  const late = second.items.find(({ id }) => id === 'late');
  expect((await rig.exec(['git', 'show', `${late.branch}:late`])).stdout).toBe('asks\n');

  rmSync(trouble);
  expect(await belay(rig, 'resume', first.id)).toMatchObject({ exitCode: 1 });
  expect(await belay(rig, 'resume', first.id, '--failed')).toMatchObject({ exitCode: 0 });
  const again = await belay(
    rig,
    'run',
    path,
    ...list(rig, 'new free', 'late asks', 'asks', 'fails', 'free'),
  );
  expect(again).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('Skipping 4 items') });
  expect(marks(rig)).toEqual(['free', 'asks', 'late', 'fails', 'doomed', 'new']);
});

test('--parallel is a bound that is reached, and three failures in a row park the run', {
  tags: 'long',
}, async () => {
  const rig = await openRig({});
  const meet = flow(
    rig,
    `await step('meet', async () => {
       mark('at once: ' + (globalThis.here = (globalThis.here ?? 0) + 1));
       globalThis.met ||= globalThis.here === 2;
       do await new Promise((resolve) => setTimeout(resolve, 200)); while (!globalThis.met);
       globalThis.here--;
     });`,
  );
  const tasks = list(rig, 'a', 'b', 'c', 'd');
  expect((await belay(rig, 'run', meet, ...tasks, '--parallel', '2')).status).toBe('done');
  expect(marks(rig).sort().at(-1)).toBe('at once: 2');

  const failing = await belay(rig, 'run', flow(rig, `throw new Error('no');`), ...tasks, '--redo');
  expect(failing).toMatchObject({ exitCode: 3, reason: 'Three items failed in a row.' });
  expect(statuses(failing)).toEqual({ a: 'failed', b: 'failed', c: 'failed', d: 'pending' });
  const queued = (await belay(rig, 'queue')).items.filter(({ runId }) => runId === failing.id);
  expect(queued).toMatchObject([{ kind: 'parked', next: `belay resume ${failing.id} --failed` }]);
});

test('--total-usd caps parallel items together, within two responses of each', async () => {
  const usage = { inputTokens: 25_000, outputTokens: 0 };
  const rig = await openRig({ model: () => bash('true', { usage }) });
  const flags = ['--parallel', '2', '--total-usd', '0.5', '--model', 'opus', '--allow', 'Bash'];
  const run = await belay(rig, 'run', ...list(rig, 'a', 'b', 'c'), ...flags);
  expect(statuses(run)).toEqual({ a: 'parked', b: 'parked', c: 'pending' });
  expect(run.usd).toBeGreaterThanOrEqual(0.5);
  expect(run.usd).toBeLessThanOrEqual(0.5 + 2 * 2 * 0.1);
  rig.model.play(() => submit());
  expect(await belay(rig, 'resume', run.id, '--total-usd', '5')).toMatchObject({ exitCode: 0 });
});

test('a usage limit pauses every item, and the run goes on by itself after the reset', async () => {
  let reset = 0;
  const early = [];
  const rig = await openRig({
    subscription: true,
    model: ({ prompts }) => {
      reset ||= Math.ceil(Date.now() / 1000 + 3) * 1000;
      if (Date.now() >= reset) return submit();
      early.push(prompts[0]);
      return usageLimit(new Date(reset));
    },
  });
  const { exitCode, stdout } = await rig.belay(['run', ...list(rig, 'a', 'b')]);
  expect(exitCode).toBe(0);
  expect(early).toEqual(['do a']);
  expect(stdout).toContain('API-equivalent');
});

test('--stop-at parks a run that is asleep, and resume goes on', async () => {
  const rig = await openRig({});
  const path = flow(rig, `await sleep('nap', '4s'); await step('after', () => mark('after'));`);
  const stopped = await belay(rig, 'run', path, '--stop-at', '2s');
  expect(stopped).toMatchObject({ exitCode: 3, reason: expect.stringContaining('--stop-at') });
  expect(marks(rig)).toEqual([]);
  await belay(rig, 'resume', stopped.id);
  expect((await latestRun(rig)).status).toBe('done');
  expect(marks(rig)).toEqual(['after']);
});
