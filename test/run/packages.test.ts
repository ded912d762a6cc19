// What an agent installs, with the real npm and Python, in a repository that ignores nothing.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, needs, needsSandbox, openRig } from '../support/live.ts';
import { belay, submit } from './support.ts';

needs('python3');
needsSandbox();

const INSTALL = 'npm install --offline --no-audit ./pad.tgz && python3 -m venv --without-pip env';

async function rigThatRuns(command) {
  const rig = await openRig({ files: { 'package.json': '{}' }, model: [bash(command), submit()] });
  rig.write({
    '../package/package.json': '{"name":"pad","version":"1.0.0"}',
    '../package/index.js': 'module.exports = 0;\n',
  });
  await rig.exec(['tar', '-czf', 'pad.tgz', '-C', '..', 'package']);
  await rig.git('add', '.');
  await rig.git('commit', '-m', 'Add pad');
  const everCommitted = async ({ branch }) =>
    (await rig.git('log', '--format=', '--name-only', `main..${branch}`)).split('\n');
  return { rig, everCommitted };
}

test('installed packages are not committed, and an edit to one outlasts clean', async () => {
  const file = 'node_modules/pad/index.js';
  // A model's next command never comes within the same tick of the file system's clock.
  const edit = `sed -i.bak s/0/1/ ${file} && rm ${file}.bak && touch -t 210001010000 ${file}`;
  const { rig, everCommitted } = await rigThatRuns(`${INSTALL} && ${edit}`);
  const run = await belay(rig, 'run', 'Add pad');
  expect(await everCommitted(run.items[0])).toEqual(['package-lock.json', 'package.json']);
  const [{ care }] = (await belay(rig, 'review')).items;
  expect(care.find(({ kind }) => kind === 'left-out').files).toEqual(
    expect.arrayContaining([file, 'node_modules/']),
  );
  expect(await belay(rig, 'land', run.id)).toMatchObject({ exitCode: 0 });
  const [{ setAside }] = (await belay(rig, 'clean')).removed;
  expect((await rig.exec(['find', setAside, '-type', 'f'])).stdout.trim()).toBe(
    join(setAside, file),
  );
  expect(readFileSync(join(setAside, file), 'utf8')).toBe('module.exports = 1;\n');
});

test('nor are those that an agent commits itself, with no sandbox', { tags: 'long' }, async () => {
  const commit = 'git add -A && git -c user.name=A -c user.email=a@example.com commit -qm All';
  const { rig, everCommitted } = await rigThatRuns(`${INSTALL} && ${commit}`);
  const run = await belay(rig, 'run', 'Add pad', '--no-sandbox', '--allow', 'Bash');
  expect(rig.model.requests[1].latest).toContain('added 1 package');
  expect(await everCommitted(run.items[0])).toEqual(['package-lock.json', 'package.json']);
});
