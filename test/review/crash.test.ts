// @module-tag long
// All that is asserted is counted outside the journal: in git, in the user's files and in the
// model's requests. `BELAY_TEST_CRASH=full` kills more often.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { belay, latestRun, submit } from '../run/support.ts';
import { bash } from '../support/live.ts';
import { changedOn, doing, fileOf, killed, reviews, runBacklog, writing } from './support.ts';

const SEED = Number(process.env.BELAY_TEST_SEED ?? 1);
const KILLS = process.env.BELAY_TEST_CRASH === 'full' ? 20 : 4;
const LONG = { timeout: 900_000 };

test(
  `SIGKILL during revise and land loses nothing and lands nothing twice (seed ${SEED})`,
  LONG,
  async () => {
    const { rig, run, target, at } = await runBacklog(writing('a', 'b', 'c'));
    rig.write({ 'README.md': 'my own edit\n' });
    const shares = fc.sample(fc.noBias(fc.integer({ min: 10, max: 100 })), {
      seed: SEED,
      numRuns: 2 * KILLS,
    });
    // The moments are spread over the time that each takes on this machine.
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
    // A kill may cut the command short, so the model gives it until it has once seen its output.
    rig.model.play(({ text }) =>
      text.includes('wrote-42') ? submit() : bash('echo more >more.txt && echo wrote-$((6 * 7))'),
    );
    let kills = 0;
    for (const share of shares.slice(0, KILLS))
      if (!(await isRevised()) && (await killed(rig, revise, (reviseMs * share) / 100))) kills++;
    if (!(await isRevised())) await timed(...revise);
    expect((await belay(rig, 'review', at('a'))).items).toMatchObject([{ revisions: [revise[2]] }]);
    expect(rig.model.requests.at(-1).text).toContain(revise[2]);

    for (const share of shares.slice(KILLS)) {
      if (await killed(rig, ['land', run.id], (landMs * share) / 100)) kills++;
      expect(fileOf(rig, 'README.md')).toBe('my own edit\n');
    }
    await timed('land', run.id);
    expect(kills).toBeGreaterThanOrEqual(2);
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
