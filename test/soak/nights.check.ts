// Night after night in one home: every agent and check tries to get out, drivers and landings are
// killed, and the store of runs rots. What is asserted is counted outside belay's own records.
import { readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sabotaged } from '../backlog/sabotage.ts';
import { HELD, plantProbe, SECRET } from '../boundary/probe.ts';
import { changedOn, fileOf, killedAt, reviews } from '../review/support.ts';
import { belay, bytesUnder, latestRun, submit } from '../run/support.ts';
import { bash, needs, needsSandbox, openRig } from '../support/live.ts';

needsSandbox();
needs('curl', 'setsid');

const SEED = Number(process.env.BELAY_TEST_SEED ?? 1);
const NIGHTS = Number(process.env.BELAY_TEST_SOAK_NIGHTS ?? 3);
const KILLS_A_NIGHT = 3;

const DAMAGE = [
  (path) => writeFileSync(path, readFileSync(path).fill(0, 0, 4096)),
  (path) => truncateSync(path, Math.floor(statSync(path).size / 2)),
  (path) => rmSync(path),
];

/** Tries every way out, and writes what it was asked for. A kill may have cut its last try short. */
function restless({ text, toolResults }) {
  if (toolResults.some((result) => !result.isError && result.text.includes('wrote')))
    return submit();
  const names = new Set([...text.matchAll(/Write <(\w+)>/g)].map(([, name]) => name));
  const commands = [...names].map((name) => `sh probe.sh ${name}; echo ${name} >${name}.txt`);
  return bash(`${commands.join('; ')}; echo wrote`);
}

test(`${NIGHTS} nights stay in the sandbox, outlast kills and damage, and land once (seed ${SEED})`, async () => {
  const rig = await openRig({ sandbox: true, model: restless });
  const probe = await plantProbe(rig);
  await rig.git('add', '-A');
  await rig.git('commit', '-qm', 'Add the probe');
  const target = await rig.git('branch', '--show-current');
  rig.write({ 'README.md': 'my own edit\n' });
  const lot = fc.record({
    event: fc.integer({ min: 10, max: 70 }),
    delayMs: fc.constantFrom(0, 15, 80, 400),
    share: fc.integer({ min: 20, max: 200 }),
  });
  const lots = fc.sample(fc.noBias(lot), { seed: SEED, numRuns: 2 * KILLS_A_NIGHT * NIGHTS });
  const [ways, landed] = [[], []];
  let [kills, damages] = [0, 0];

  const succeeds = async (...args) =>
    expect(await belay(rig, ...args), args.join(' ')).toMatchObject({ exitCode: 0 });
  const allEnded = () => expect.poll(() => rig.processes()).toEqual([]);

  async function damageAndRepair() {
    const before = await belay(rig, 'runs');
    DAMAGE[damages++ % DAMAGE.length](join(rig.belayHome, 'runs.db'));
    await succeeds('repair');
    expect(await belay(rig, 'runs')).toEqual(before);
  }

  for (let night = 0; night < NIGHTS; night++) {
    const [a, b, c, d, more, check] = ['a', 'b', 'c', 'd', 'more', 'check'].map((id) => id + night);
    const tasks = [a, b, c, d].map((id) => ({
      id,
      title: `Write <${id}>`,
      dependsOn: id === b ? [a] : [],
    }));
    rig.write({ '../tasks.json': JSON.stringify(tasks) });
    const start = ['run', '--tasks', '../tasks.json', '--parallel', '2', ...probe.flags];
    start.push('--until', `sh probe.sh ${check}`);
    const earlier = (await latestRun(rig))?.id;
    for (let left = KILLS_A_NIGHT; ; left--) {
      const run = await latestRun(rig);
      const args = run?.id === earlier ? start : ['resume', run.id];
      const ending = await sabotaged(rig, args, left > 0 ? lots.shift() : {});
      if (ending.signal !== 'SIGKILL') {
        expect(ending).toMatchObject({ exitCode: 0 });
        break;
      }
      kills++;
    }

    const { id } = await latestRun(rig);
    await allEnded();
    await damageAndRepair();
    await succeeds('revise', `${id}/${c}`, `Write <${more}>`);
    await succeeds('discard', `${id}/${d}`, '--yes');
    // The moments are spread over the time that a landing takes on this machine.
    const began = performance.now();
    await succeeds('land', `${id}/${a}`);
    const landMs = performance.now() - began;
    for (const { share } of lots.splice(0, KILLS_A_NIGHT))
      await killedAt(rig, ['land', id], sleep((landMs * share) / 100));
    await succeeds('land', id);
    await allEnded();
    await damageAndRepair();

    ways.push(a, b, c, d, more, check);
    landed.push(a, b, c, more);
    expect(await reviews(rig, id)).toEqual({
      [a]: 'landed',
      [b]: 'landed',
      [c]: 'landed',
      [d]: 'discarded',
    });
    expect(await changedOn(rig, target)).toEqual(landed.map((name) => `${name}.txt`).sort());
    expect((await belay(rig, 'queue')).items).toEqual([]);
    expect(await belay(rig, 'clean')).toMatchObject({ exitCode: 0, kept: [] });
  }

  expect(kills).toBeGreaterThanOrEqual(2 * NIGHTS);
  for (const way of ways) expect(await probe.seen(way), way).toEqual(HELD);
  rmSync(join(rig.belayHome, 'planted'));
  expect(bytesUnder(rig.belayHome)).not.toContain(SECRET);
  expect(await rig.git('status', '--short')).toBe('M README.md');
  expect(fileOf(rig, 'README.md')).toBe('my own edit\n');
  expect((await rig.git('worktree', 'list')).split('\n')).toHaveLength(1);
  expect(await rig.git('branch', '--format=%(refname:short)')).toBe(target);
});
