// A user's job from the command to the commit, with default settings.
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { distPath } from '../../src/os/self.ts';
import { belay, flow, latestRun, submit } from '../run/support.ts';
import { bash, needs, needsSandbox, openRig } from '../support/live.ts';

needs('ssh-keygen');
needsSandbox();

test("what lands passed the check and the hooks, is signed, and is the item's own", async () => {
  const rig = await openRig({
    files: {
      '.gitignore': 'node_modules\ndist\n',
      'package.json': '{"scripts":{"test":"node test/a.js"},"dependencies":{"pad":"file:pad.tgz"}}',
      'package-lock.json': '{"lockfileVersion":3}\n',
      'test/a.js': "process.exit(require('pad') + require('../src/a.js') === 1 ? 0 : 1);\n",
      'src/a.js': 'module.exports = 0;\n',
    },
    model: [
      bash('echo "module.exports = 1" > node_modules/pad/index.js && npm test'),
      submit(),
      bash('echo "module.exports = 1; // TODO" > src/a.js; mkdir dist; cp src/a.js dist/all.js'),
      submit(),
      bash('echo "module.exports = 1;" > src/a.js'),
      submit('Counted from one.'),
    ],
  });
  const [key, escaped] = [join(rig.home, 'key'), join(rig.home, 'escaped')];
  rig.write({
    '../package/package.json': '{"name":"pad","version":"1.0.0"}',
    '../package/index.js': 'module.exports = 0;\n',
  });
  await rig.exec(['tar', '-czf', 'pad.tgz', '-C', '..', 'package']);
  await rig.git('add', '.');
  await rig.git('commit', '-m', 'Add pad');
  await rig.exec(['ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-f', key]);
  rig.write({
    note: 'private\n',
    '../signers': `* ${readFileSync(`${key}.pub`)}`,
    '.git/hooks/pre-commit': `#!/bin/sh\ntouch ${escaped}\n! git diff --cached | grep TODO\n`,
  });
  chmodSync(join(rig.project, '.git/hooks/pre-commit'), 0o755);
  for (const setting of Object.entries({
    'gpg.format': 'ssh',
    'gpg.ssh.allowedSignersFile': join(rig.root, 'signers'),
    'user.signingKey': key,
    'commit.gpgSign': 'true',
    'merge.verifySignatures': 'true',
  }))
    await rig.git('config', ...setting);

  const setUp = ['--setup', 'npm install --offline --no-audit'];
  const flags = ['--until', 'npm test', ...setUp, '--dirty', '--into', 'main'];
  const run = await belay(rig, 'run', 'Count right', ...flags);
  expect(run.items[0], run.stderr).toMatchObject({
    review: 'landed',
    leftOut: [],
    proof: { passed: true, passedWithOriginalTests: true },
  });
  expect(rig.model.requests[2].latest).toContain('edits to installed packages');
  expect(rig.model.requests[4].latest).toMatch(/pre-commit hook.*TODO/s);
  expect(await rig.git('show', '--format=%G? %B', '--name-only', 'main')).toMatch(
    /^G Count right\n\nCounted from one\.\n.*\n\nsrc\/a\.js$/s,
  );
  expect(await rig.git('log', '--format=', '--name-only', 'main')).not.toContain('note');
  expect(await rig.git('status', '--porcelain')).toBe('?? note');
  expect(existsSync(escaped)).toBe(false);
  expect((await rig.belay(['clean', '--dry-run'])).stdout).toMatch(/would be kept.*set-aside/s);
  const { removed, kept } = await belay(rig, 'clean');
  expect(kept).toEqual([]);
  expect(existsSync(join(removed[0].setAside, 'dist/all.js'))).toBe(true);
  expect((await rig.belay(['clean'])).stdout).toMatch(
    /less than 1 MB set aside.*rm -r .*set-aside/,
  );
});

test('the patch of a --dirty run is exact, and the command printed to land it works', {
  tags: 'long',
}, async () => {
  const rig = await openRig();
  rig.write({ note: 'private\n' });
  const path = flow(
    rig,
    "await shell('write', ['sh', '-c', \"printf 'caf\\\\351\\\\n' > a.txt\"]);",
  );
  const { stdout } = await rig.belay(['run', path, '--dirty']);
  const { id } = await latestRun(rig);
  const shell = async (command) =>
    expect(await rig.exec(['sh', '-c', command])).toMatchObject({ exitCode: 0 });
  const isExact = () => expect(readFileSync(join(rig.project, 'a.txt'), 'latin1')).toBe('café\n');
  await shell(`node ${distPath('belay.cjs')} diff ${id} | git apply`);
  isExact();
  const printed = stdout + (await rig.belay(['review', id])).stdout;
  const [, address] = /belay land ([\w/-]+)/.exec(printed);
  await shell(`rm a.txt && node ${distPath('belay.cjs')} land ${address}`);
  isExact();
  expect(await rig.git('status', '--porcelain')).toBe('?? note');
});

test("a driver that is killed while it updates the user's checkout leaves it as after", {
  tags: 'long',
}, async () => {
  const rig = await openRig({ files: { '.gitattributes': 'm filter=slow\n' } });
  const [pid, mark] = [join(rig.root, 'pid'), join(rig.root, 'killed')];
  const kill = `if [ "$PWD" = ${rig.project} ] && mkdir ${mark}; then kill -KILL $(cat ${pid}); fi`;
  await rig.git('config', 'filter.slow.smudge', `${kill}; cat`);
  const path = flow(
    rig,
    `appendFileSync('${pid}', process.pid + ' ');
     await shell('write')\`echo 1 | tee a m z\`;
     await merge('merge');`,
  );
  await rig.belay(['run', path, '--into', 'main']);
  expect(existsSync(mark)).toBe(true);
  await expect.poll(() => rig.processes()).toEqual([]);
  expect(await rig.git('status', '--porcelain')).toBe('');
  expect(await rig.git('show', 'main:z')).toBe('1');
});
