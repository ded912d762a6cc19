// What a person does with git between a run and its review.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { belay } from '../run/support.ts';
import { openRig } from '../support/live.ts';
import { changedOn, doing, obedient, reviews, runBacklog, writing } from './support.ts';

const LONG = { tags: 'long', timeout: 200_000 };

async function morningAfter(items, options) {
  const night = await runBacklog(items, options);
  const { rig, run } = night;
  const itemOf = (id) => run.items.find((item) => item.id === id);
  const commit = async (folder, name, ...flags) => {
    writeFileSync(join(folder, name), `${flags.join()}by hand\n`);
    await rig.git('-C', folder, 'add', name);
    await rig.git('-C', folder, 'commit', '-m', 'By hand', ...flags);
  };
  const shown = async (...args) =>
    (await rig.belay(args)).stdout.match(/(?<=^diff --git a\/)\S+/gm);
  return { ...night, itemOf, commit, shown };
}

test('work that is squashed, picked or deleted by hand leaves the queue', LONG, async () => {
  const { rig, run, at, itemOf, commit } = await morningAfter({
    ...writing('merged', 'deleted', 'squashed', 'picked'),
    after: ['echo x >after.txt', 'merged', 'deleted'],
  });
  await commit(rig.project, 'mine.txt');
  await rig.git('merge', '--no-edit', itemOf('merged').branch);
  for (const { cwd, branch } of [itemOf('merged'), itemOf('deleted')]) {
    await rig.git('worktree', 'remove', cwd);
    await rig.git('branch', '-D', branch);
  }
  await rig.git('merge', '--squash', itemOf('squashed').branch);
  await commit(rig.project, 'with-it.txt');
  await rig.git('cherry-pick', itemOf('picked').branch);
  expect((await belay(rig, 'queue')).items).toMatchObject([{ id: at('after') }]);
  expect(await reviews(rig, run.id)).toEqual({
    merged: 'landed',
    deleted: 'ready',
    squashed: 'landed',
    picked: 'landed',
    after: 'ready',
  });
  expect(await belay(rig, 'land', at('after'))).toMatchObject({ exitCode: 0 });
  expect(await changedOn(rig, 'HEAD')).not.toContain('deleted.txt');
});

test('an item that was handled with git shows, pushes and lands only its own', LONG, async () => {
  const { rig, run, target, itemOf, commit, shown } = await morningAfter(writing('a'), {
    files: { 'secret.txt': 'planted\n' },
  });
  const { cwd, branch } = itemOf('a');
  const inItem = (...args) => rig.git('-C', cwd, ...args);
  const refusal = async (...args) => (await rig.belay(args)).stderr;
  await inItem('switch', '--detach', 'HEAD^');
  expect(await shown('review', run.id)).toEqual(['a.txt']);
  await inItem('switch', branch);

  await commit(rig.project, 'secret.txt', '--amend');
  const [, fix] = (await refusal('pr', run.id)).match(/Leave them out: (.*)/);
  expect(await rig.exec(['sh', '-c', fix])).toMatchObject({ exitCode: 0 });
  expect(await shown('diff', run.id)).toEqual(['a.txt']);
  await commit(rig.project, 'mine.txt');
  await inItem('merge', '--no-commit', target);
  expect(await refusal('revise', run.id, 'More')).toContain('A git merge is under way');
  expect(await refusal('pr', run.id)).toContain('has changes that are not committed');
  await inItem('merge', '--abort');
  await inItem('rebase', target);
  expect(await shown('review', run.id)).toEqual(['a.txt']);
  expect(await refusal('pr', run.id)).toContain('has no remote');

  const lands = async (already) =>
    expect((await belay(rig, 'land', run.id)).landed).toMatchObject([{ already }]);
  await lands(false);
  await lands(true);
  await rig.git('reset', '--hard', 'HEAD^');
  await lands(false);
  await commit(cwd, 'more.txt');
  await lands(false);
  await commit(rig.project, 'more.txt', '--amend');
  expect((await belay(rig, 'land', run.id)).left[0].reason).toContain('other changes to more.txt');
  expect(await changedOn(rig, target)).toEqual(['a.txt', 'mine.txt', 'more.txt', 'secret.txt']);
});

test('a review says when the proof is for an earlier commit', async () => {
  const { rig, run, at, itemOf, commit } = await morningAfter(writing('a'));
  const { cwd, proof } = itemOf('a');
  const review = async () => (await belay(rig, 'review', at('a'))).items[0];
  const proved = { proofOutdated: false, care: [], changes: { files: 1 } };
  const text = expect.stringMatching(
    /proof is for an earlier commit\. Landing will check it again/,
  );
  const outdated = { proof, proofOutdated: true, care: [{ text }], changes: { files: 2 } };
  expect(await review()).toMatchObject(proved);
  writeFileSync(join(cwd, 'mine.txt'), 'by hand\n');
  expect(await review()).toMatchObject(outdated);
  expect((await rig.belay(['review', run.id])).stdout).toMatch(/Proof.*on the earlier commit/);
  rmSync(join(cwd, 'mine.txt'));
  await rig.git('-C', cwd, 'commit', '--amend', '-m', 'Only the message');
  expect(await review()).toMatchObject(proved);
  await commit(cwd, 'mine.txt');
  expect(await review()).toMatchObject(outdated);
  await belay(rig, 'land', run.id);
  const landed = { commit: await rig.git('rev-parse', 'HEAD'), passed: true };
  expect((await belay(rig, 'runs', run.id)).items).toMatchObject([{ proof: landed }]);
  expect((await rig.belay(['review', at('a')])).stdout).toMatch(/passes on \w{12}\s+Cost/);
});

test('work is landed after the worktree that its run started in is removed', LONG, async () => {
  const rig = await openRig({ model: obedient });
  const side = join(rig.root, 'side');
  await rig.git('worktree', 'add', '-b', 'side', side);
  await rig.belay(['run', doing('echo a >a.txt'), '--allow', 'Bash'], { cwd: side });
  await rig.git('worktree', 'remove', side);
  const [{ address, can }] = (await belay(rig, 'review')).items;
  expect(can).toContain('land');
  expect(await belay(rig, 'land', address)).toMatchObject({ exitCode: 0 });
  expect(await changedOn(rig, 'side')).toEqual(['a.txt']);
});
