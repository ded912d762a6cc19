// What a new user is told after a slip, or on coming back.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gate, openRig, say, waitFor } from '../support/live.ts';
import { ask, belay, flow, latestRun } from './support.ts';

test('status counts a running run, and says that it waits once its driver is killed', async () => {
  const rig = await openRig({ model: [say('never', { after: gate() })] });
  const status = async () => (await rig.belay(['status'])).stdout;
  const { id } = await belay(rig, 'run', 'go', '--detach');
  await rig.model.waitForRequest('go');
  expect(await status()).toContain(`Run ${id} is running: belay runs`);
  expect(await status()).not.toContain('belay queue');

  process.kill((await latestRun(rig)).pid, 'SIGKILL');
  await waitFor(async () => (await latestRun(rig)).status === 'interrupted');
  expect(await status()).toContain(`Run ${id} waits for you: belay queue`);
  expect(await status()).not.toContain('is running');
});

test('a failure, a question and a wrong id each name the next step', async () => {
  const rig = await openRig({ model: [ask('Which port?')] });
  const noisy = 'printf "%0900d\\n" 0; no-such-check';
  const { id } = await belay(rig, 'run', 'go', '--until', noisy);
  const { stdout } = await rig.belay(['queue']);
  expect(stdout).toMatch(/cannot run.* … .*Install no-such-check/);
  expect(stdout).toContain(`or belay dismiss ${id}`);
  // No run's id begins like this.
  expect((await rig.belay(['answer', 'rz'])).stderr).toContain('Nothing waits under the id "rz"');

  expect((await belay(rig, 'resume', id, '--failed', '--until', 'true')).status).toBe('parked');
  expect((await rig.belay(['review', id])).stdout).toMatch(/Next: belay answer w\w+ TEXT/);
  expect((await rig.belay(['answer', id, 'port', '80'])).stderr).toContain('in quotes');
});

test('--detach stays until the check has been tried, and reports one that cannot run', async () => {
  const rig = await openRig({ model: [say('never', { after: gate() })] });
  const start = (...flags) => rig.belay(['run', 'go', '--detach', ...flags]);
  for (const [flags, cause] of [
    [['--until', 'npmm test'], 'Install npmm'],
    [['--setup', 'echo no network; false'], 'no network'],
  ]) {
    expect(await start(...flags)).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining(cause),
    });
  }
  const path = flow(rig, `await agent('build', { prompt: 'go', until: 'npmm test' });`);
  expect(await belay(rig, 'run', path, '--detach')).toMatchObject({
    exitCode: 1,
    status: 'failed',
  });
  expect(rig.model.requests).toEqual([]);
  expect(await start('--until', 'false')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('in the background'),
  });
});

test('--detach does not wait for a long check', { tags: 'long' }, async () => {
  const rig = await openRig();
  const run = await belay(rig, 'run', 'go', '--detach', '--until', 'sleep 600');
  expect(run).toMatchObject({ exitCode: 0, status: 'running' });
  expect(run.stderr).toContain('The check has not finished yet');
});

test('an agent that is missing, broken or too old is refused before there is a run', async () => {
  const rig = await openRig();
  const program = (name, body) => {
    writeFileSync(join(rig.root, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
    return join(rig.root, name);
  };
  const broken = program('broken', 'echo native binary not installed >&2; exit 1');
  for (const [env, cause, ...flags] of [
    [{ BELAY_CLAUDE: broken }, 'native binary not installed'],
    [{ BELAY_CLAUDE: program('mute', 'true') }, 'does not print a version'],
    [{ BELAY_CLAUDE: program('old', 'echo 2.0.1') }, 'too old', '--no-sandbox'],
    [
      { BELAY_CLAUDE: join(rig.root, 'none'), BELAY_CODEX: join(rig.root, 'none') },
      'was not found',
    ],
    [{ BELAY_CODEX: broken }, 'prints no version', '--agent', 'codex'],
  ]) {
    expect(await rig.belay(['run', 'go', ...flags], { env })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(cause),
    });
  }
  expect(await latestRun(rig)).toBeUndefined();
  const pipeline = await rig.belay(['run', flow(rig, '')], { env: { BELAY_CLAUDE: broken } });
  expect(pipeline).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('will fail') });
});

test('nothing offers a resume where only a new run can help', async () => {
  const rig = await openRig({ files: { 'package.json': '{}' } });
  rig.write({ 'check.sh': 'true', 'package.json': '{ "scripts": { "test:unit": "true" } }' });
  for (const check of ['sh check.sh', 'npm run test:unit']) {
    const { stdout } = await rig.belay(['run', 'go', '--no-setup', '--until', check]);
    expect(stdout).toContain('Commit that or add --dirty, and start a new run.');
    const { id } = await latestRun(rig);
    const others = await Promise.all(
      [['queue'], ['review', id], ['land', id]].map((args) => rig.belay(args)),
    );
    expect(stdout + JSON.stringify(others)).not.toContain('belay resume');
    expect((await rig.belay(['dismiss', id])).exitCode).toBe(0);
  }
});

test('the words of a failure do not decide whether a resume is offered', async () => {
  const rig = await openRig({});
  const { stdout } = await rig.belay(['run', flow(rig, `throw 'Do not start a new run.';`)]);
  const next = `belay resume ${(await latestRun(rig)).id} --failed`;
  expect(stdout).toContain(next);
  expect((await rig.json(['queue'])).items).toMatchObject([{ next }]);
});
