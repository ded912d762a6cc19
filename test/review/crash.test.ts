// @module-tag long
// All that is asserted is counted outside the journal: in git, in the user's files and in the
// model's requests. `BELAY_TEST_CRASH=full` kills more often.
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { belay, latestRun, submit } from '../run/support.ts';
import { bash, gate, say, waitFor } from '../support/live.ts';
import { changedOn, doing, fileOf, killedAt, reviews, runBacklog, writing } from './support.ts';

const SEED = Number(process.env.BELAY_TEST_SEED ?? 1);
const KILLS = process.env.BELAY_TEST_CRASH === 'full' ? 20 : 4;
const LONG = { timeout: 900_000 };

test(
  `SIGKILL during revise and land loses nothing and lands nothing twice (seed ${SEED})`,
  LONG,
  async () => {
    const signs = mkdtempSync(join(homedir(), 'signs-'));
    const [hold, held] = [join(signs, 'hold'), join(signs, 'held')];
    const check = `while test -e ${hold}; do touch ${held}; sleep 0.1; done`;
    const { rig, run, target, at } = await runBacklog(writing('a', 'b', 'c'), {
      flags: ['--until', check, '--allow', `Edit(/${signs}/**)`],
    });
    rig.write({ 'README.md': 'my own edit\n' });
    const shares = fc.sample(fc.noBias(fc.integer({ min: 10, max: 100 })), {
      seed: SEED,
      numRuns: 2 * KILLS,
    });
    // Each command is killed once where it is held still, which cannot miss. The other moments are
    // spread over the time that it takes on this machine, earliest first, and may come too late.
    const moments = (ms) =>
      shares
        .splice(0, KILLS)
        .map((share) => (ms * share) / 100)
        .sort((a, b) => a - b);
    const timed = async (...args) => {
      const start = performance.now();
      expect(await belay(rig, ...args)).toMatchObject({ exitCode: 0 });
      return performance.now() - start;
    };
    const reviseMs = await timed('revise', at('c'), doing('echo c >c2.txt'));
    const landMs = await timed('land', at('c'));

    const revise = ['revise', at('a'), doing('echo more >more.txt')];
    const isRevised = async () => {
      const [item] = (await belay(rig, 'review', at('a'))).items;
      return item?.revisions.length > 0;
    };
    rig.model.play(() => say('Too late', { after: gate() }));
    const asked = rig.model.waitForRequest(revise[2]);
    expect(await killedAt(rig, revise, asked)).toMatchObject({ signal: 'SIGKILL' });
    // A kill may cut the command short, so the model gives it until it has once seen its output.
    rig.model.play(({ text }) =>
      text.includes('wrote-42') ? submit() : bash('echo more >more.txt && echo wrote-$((6 * 7))'),
    );
    for (const ms of moments(reviseMs))
      if (!(await isRevised())) await killedAt(rig, revise, sleep(ms));
    if (!(await isRevised())) await timed(...revise);
    expect((await belay(rig, 'review', at('a'))).items).toMatchObject([{ revisions: [revise[2]] }]);
    expect(rig.model.requests.at(-1).text).toContain(revise[2]);

    const land = ['land', run.id];
    writeFileSync(hold, '');
    const checking = waitFor(() => existsSync(held), { timeoutMs: LONG.timeout });
    expect(await killedAt(rig, land, checking)).toMatchObject({ signal: 'SIGKILL' });
    expect(await changedOn(rig, target)).toEqual(['c.txt', 'c2.txt']);
    rmSync(hold);
    for (const ms of moments(landMs)) {
      await killedAt(rig, land, sleep(ms));
      expect(fileOf(rig, 'README.md')).toBe('my own edit\n');
    }
    await timed(...land);
    expect(await changedOn(rig, target)).toEqual(['a.txt', 'b.txt', 'c.txt', 'c2.txt', 'more.txt']);
    expect(await rig.git('status', '--short')).toBe('M README.md');
    expect(await reviews(rig, run.id)).toEqual({ a: 'landed', b: 'landed', c: 'landed' });
    await expect.poll(() => rig.processes()).toEqual([]);
  },
);

test('people who land at once all succeed, and each item lands once', LONG, async () => {
  const { rig, run, target, at } = await runBacklog(writing('a', 'b'));
  const other = await belay(rig, 'run', doing('echo c >c.txt'), '--allow', 'Bash');
  const all = await Promise.all(
    [at('a'), at('a'), at('b'), run.id, other.id].map((id) => belay(rig, 'land', id)),
  );
  expect(all.map(({ exitCode, left }) => [exitCode, left])).toEqual(Array(5).fill([0, []]));
  expect(await changedOn(rig, target)).toEqual(['a.txt', 'b.txt', 'c.txt']);
  expect(await rig.git('status', '--short')).toBe('');
  expect(await latestRun(rig)).toMatchObject({ status: 'done' });
});
