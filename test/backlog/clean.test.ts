import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { belay, flow } from '../run/support.ts';
import { openRig } from '../support/live.ts';
import { commit, git, write } from '../support/repo.ts';

const reasons = (outcomes) =>
  Object.fromEntries(outcomes.map(({ branch, reason }) => [branch.split('/')[2], reason]));

test('clean removes only what is merged and clean, and --discard drops the rest', async () => {
  const rig = await openRig();
  const ids = ['merged-in', 'squashed', 'rebased', 'untracked', 'unmerged', 'added-to', 'idle'];
  const body = `if (item.id !== 'idle')
    await shell('work', { sandbox: false })\`echo 1 > \${item.id}; git add .
    git commit -qm one; echo 2 >> \${item.id}\`;`;
  const input = ids.map((id) => `${id} (id: ${id})`).join('\n');
  const run = await rig.json(['run', flow(rig, body), '--tasks', '-', '--parallel', '4'], {
    input,
  });
  const item = Object.fromEntries(run.items.map((one) => [one.id, one]));
  const repo = rig.project;
  git(repo, 'merge', item['merged-in'].branch, item.untracked.branch);
  git(repo, 'cherry-pick', `main..${item.rebased.branch}`);
  for (const id of ['squashed', 'added-to']) {
    git(repo, 'merge', '--squash', item[id].branch);
    commit(repo, {});
  }
  commit(repo, { squashed: 'changed since\n', rebased: 'changed since\n' });
  write(item.untracked.cwd, { 'notes.txt': 'mine' });
  commit(item['added-to'].cwd, { more: '' });
  git(repo, 'branch', 'belay/of/mine');

  const dry = await belay(rig, 'clean', '--dry-run');
  expect(existsSync(item.squashed.cwd)).toBe(true);
  const { removed, kept } = await belay(rig, 'clean');
  expect(removed).toEqual(dry.removed);
  const inMain = 'it is merged into main';
  expect(reasons(removed)).toEqual({
    'merged-in': inMain,
    squashed: inMain,
    rebased: inMain,
    idle: 'it has no changes',
  });
  const unmerged = 'it is not merged';
  expect(reasons(kept)).toEqual({
    untracked: 'notes.txt is not committed',
    unmerged,
    'added-to': unmerged,
  });
  expect(ids.filter((id) => existsSync(item[id].cwd))).toEqual([
    'untracked',
    'unmerged',
    'added-to',
  ]);

  expect((await belay(rig, 'clean', '--discard', `${run.id}/unmerged`)).removed).toHaveLength(1);
  expect((await belay(rig, 'clean', '--discard', run.id.slice(0, 4))).removed).toHaveLength(2);
  expect(git(repo, 'for-each-ref', '--format=%(refname)')).toBe(
    'refs/heads/belay/of/mine\nrefs/heads/main',
  );
  expect(git(repo, 'worktree', 'list').split('\n')).toHaveLength(1);
  expect(await belay(rig, 'clean', '--discard', run.id)).toMatchObject({ exitCode: 1 });
});

test('discarded work is done again by the next run, and a vague name discards nothing', {
  tags: 'long',
}, async () => {
  const rig = await openRig();
  const args = [
    'run',
    flow(rig, `await shell('work')\`touch \${item.id}\`; await merge('merge');`),
    '--tasks',
    '-',
  ];
  const start = () => rig.json(args, { input: 'A (id: a)\nB (id: b)\n' });
  const skipped = ({ items }) =>
    items.filter(({ reason }) => reason?.startsWith('Done in run')).map(({ id }) => id);
  const { id } = await start();
  await belay(rig, 'clean', '--discard', `${id}/a`);
  expect(skipped(await start())).toEqual(['a', 'b']);
  expect(await belay(rig, 'clean', '--discard', `${id}/`)).toMatchObject({ exitCode: 2 });
  expect((await belay(rig, 'clean', '--discard', 'r')).stderr).toContain('fits several runs');

  await belay(rig, 'clean', '--discard', id);
  const again = await start();
  expect(skipped(again)).toEqual([]);
  git(rig.project, 'merge', `belay/${again.id}/merged`);
  await belay(rig, 'clean', '--discard', again.id);
  expect(skipped(await start())).toEqual(['a', 'b']);
});

test('a list that is done and cleaned away gets no advice that would fail or mislead', async () => {
  const rig = await openRig();
  rig.write({ 'TODO.md': '- [ ] A\n', 'draft.txt': '' });
  const pipeline = flow(rig, `await shell('work', ['touch', 'a']);`);
  const args = ['run', pipeline, '--tasks', 'TODO.md', '--merge', '--into', 'main'];
  expect((await rig.belay(args)).stdout).toContain('are left out: draft.txt.');
  expect((await rig.belay(args)).stdout).not.toContain('git merge');
  await belay(rig, 'clean');
  expect((await rig.belay(args)).stdout).toMatch(/an earlier run did.*Next: belay logs \w+\n$/s);
});

test('a run that can go on keeps its worktree, even from --discard', async () => {
  const rig = await openRig();
  const run = await belay(rig, 'run', flow(rig, `await ask('go', 'Go?');`));
  expect((await belay(rig, 'clean')).kept).toMatchObject([
    { reason: expect.stringContaining('its run is parked') },
  ]);
  expect(await belay(rig, 'clean', '--discard', run.id)).toMatchObject({
    removed: [],
    exitCode: 1,
  });
  expect(existsSync(run.items[0].cwd)).toBe(true);
});

test('a dependent still starts from work that was merged before a clean', {
  tags: 'long',
}, async () => {
  const rig = await openRig();
  const body = `if (item.id === 'b' &&
    !process.getBuiltinModule('fs').existsSync('${rig.root}/fixed')) throw new Error('not yet');
    await shell('work')\`echo *.txt > \${item.id}.log; touch \${item.id}.txt\`;`;
  const args = ['run', flow(rig, body), '--tasks', '-', '--merge', '--into', 'next'];
  const input = 'A (id: a)\nB (id: b)\nC (id: c) (after: a, b)\n';
  const { id } = JSON.parse((await rig.belay([...args, '--json'], { input })).stdout);
  expect(reasons((await belay(rig, 'clean')).kept).a).toBe('c has yet to start from it');
  write(rig.root, { fixed: '' });
  expect(await belay(rig, 'resume', id, '--failed')).toMatchObject({ exitCode: 0 });
  expect(git(rig.project, 'show', 'next:c.log')).toBe('a.txt b.txt');

  expect((await belay(rig, 'clean')).kept).toEqual([]);
  await rig.json(args, { input: `${input}D (id: d) (after: c)` });
  expect(git(rig.project, 'show', 'next:d.log')).toBe('a.txt b.txt c.txt');
});
