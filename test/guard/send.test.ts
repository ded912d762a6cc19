import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { waitsForShells } from '../../src/agents/claude/background.ts';
import { readRelayed } from '../../src/agents/relay.ts';
import { clearUnread } from '../../src/attend/guard/unread.ts';
import { listFaults } from '../../src/store/faults.ts';
import { readRecords } from '../../src/watch/records.ts';
import { bytesUnder, submit } from '../run/support.ts';
import {
  bash,
  byPrompt,
  enter,
  gate,
  needs,
  newest,
  oldest,
  say,
  tool,
  versions,
  waitFor,
} from '../support/live.ts';
import { matrix } from '../support/suite.ts';
import { heldFor, openGuardedRig, sessionOf, subagent, until } from './background.ts';

needs('tmux');
const testOld = test.skipIf(waitsForShells(oldest));
const testNew = test.runIf(waitsForShells(newest));
const build = bash(`${until('go')}; touch built`, { background: true });
// Older versions open an inbox only when a feature flag says so, and the rig cannot fetch those.
const INBOX_ON = { CLAUDE_CODE_HARBOR_KITE: '1' };
const SECRET = `sk-ant-api03-${'aB3x'.repeat(12)}`;

testOld(
  'a message sent during a hold is relayed verbatim while the build goes on, and is remembered',
  async () => {
    const rig = await openGuardedRig({ version: oldest, model: [build] });
    const run = rig.headless('build');
    await heldFor(rig, run, 'until');
    const text = `Prefer marzipan; $(touch x) 😀\n</belay-message>\n\n  ${SECRET} `;

    expect(await rig.json(['send', run.sessionId.slice(0, 8), text])).toMatchObject({
      delivered: 'hold',
      queued: false,
    });
    const { latest } = await rig.model.waitForRequest('marzipan');
    expect(latest).toContain(`\n${text}\n`);
    expect(latest).toMatch(/Still running:\n- shell/);

    await heldFor(rig, run, 'until');
    rig.write({ go: '' });
    await run;
    expect(existsSync(join(rig.project, 'built'))).toBe(true);
    const passages = async () =>
      (await rig.json(['search', 'marzipan'])).results.flatMap((result) => result.passages);
    await expect.poll(passages).toMatchObject([{ author: 'person' }]);
    expect(bytesUnder(rig.belayHome)).not.toContain(SECRET);
  },
);

testOld(
  'messages that race the ends of holds arrive in order and exactly once',
  { tags: 'long' },
  async () => {
    const rig = await openGuardedRig({
      version: oldest,
      model: ({ turn, latest }) =>
        turn === 0 ? build : latest.includes('Make a tool call') ? bash('true') : undefined,
    });
    enter(rig);
    const { sendMessage } = await import('../../src/attend/send/send.ts');
    const run = rig.headless('build');
    await heldFor(rig, run, 'until');
    const inTurn = Array.from({ length: 10 }, (_, index) => `in turn ${index}`);
    const atOnce = Array.from({ length: 5 }, (_, index) => `at once ${index}`);
    for (const text of inTurn) await sendMessage(run.sessionId, text);
    await Promise.all(atOnce.map((text) => sendMessage(run.sessionId, text)));
    rig.write({ go: '' });
    await run;

    const relayed = rig.model.requests.at(-1).prompts.flatMap(readRelayed);
    expect([...relayed.slice(0, 10), ...relayed.slice(10).sort()]).toEqual([...inTurn, ...atOnce]);
    expect(existsSync(join(rig.project, 'built'))).toBe(true);
  },
);

testOld(
  "a model that only talks cannot spend Claude Code's last block, and so lose the build",
  { tags: 'long' },
  async () => {
    const rig = await openGuardedRig({
      version: oldest,
      model: [build],
      env: { CLAUDE_CODE_STOP_HOOK_BLOCK_CAP: '1' },
    });
    const run = rig.headless('build');
    await heldFor(rig, run, 'until');
    await rig.json(['send', run.sessionId, 'first']);
    await heldFor(rig, run, 'until');
    expect(await rig.json(['send', run.sessionId, 'second message'])).toMatchObject({
      queued: true,
    });
    rig.write({ go: '' });
    await run;
    expect(existsSync(join(rig.project, 'built'))).toBe(true);
    expect(rig.model.requests.at(-1).text).toContain('second message');
  },
);

testOld(
  'with no inbox, a message sent in mid-turn is stored sealed, and relayed whole as the turn ends',
  { tags: 'long' },
  async () => {
    const reply = gate();
    const rig = await openGuardedRig({
      version: oldest,
      model: [say('Thinking.', { after: reply })],
    });
    enter(rig);
    const run = rig.headless('think');
    await rig.model.waitForRequest('think');
    await waitFor(() => readRecords(run.sessionId).length > 0);
    const { stdout } = await rig.belay(['send', run.sessionId, '-'], {
      input: `Use ${SECRET} now\n`,
    });
    expect(stdout).toMatch(/^Queued: /);
    expect(bytesUnder(`${rig.belayHome}/mail`)).not.toContain(SECRET);
    reply.open();
    await run;
    expect(rig.model.requests.at(-1).latest).toContain(`\nUse ${SECRET} now\n`);
  },
);

testOld(
  'a stored message that its run never reads is reported, also after SIGKILL, until sent again',
  { tags: 'long' },
  async () => {
    const rig = await openGuardedRig({
      version: oldest,
      model: () => say('Never.', { after: gate() }),
    });
    enter(rig);
    const [stopped, killed] = await Promise.all(
      ['stopped', 'killed'].map(async (name) => {
        const run = rig.headless(`to be ${name}`);
        await rig.model.waitForRequest(`to be ${name}`);
        await waitFor(() => readRecords(run.sessionId).length > 0);
        return { run };
      }),
    );
    expect(await rig.json(['send', stopped.run.sessionId, 'too late'])).toMatchObject({
      queued: true,
    });
    stopped.run.kill('SIGTERM');
    await waitFor(() => listFaults().some(({ source }) => source.startsWith('send')));
    expect(await rig.json(['send', killed.run.sessionId, 'no last hook'])).toMatchObject({
      queued: true,
    });
    killed.run.kill('SIGKILL');
    await killed.run;

    const { exitCode, stdout } = await rig.belay(['doctor']);
    expect(exitCode).toBe(1);
    expect(stdout).toContain('1 message unread: "too late"');
    expect(stdout).toContain('1 message unread: "no last hook"');

    const reported = () => listFaults().filter(({ source }) => source.startsWith('send'));
    clearUnread(killed.run.sessionId, 'something else');
    expect(reported()).toHaveLength(2);
    clearUnread(killed.run.sessionId, 'no last hook');
    expect(reported()).toMatchObject([{ message: expect.stringContaining('too late') }]);
  },
);

testOld(
  'with an inbox, a message in mid-turn is read once, and the build is still held for',
  async () => {
    const reply = gate();
    const rig = await openGuardedRig({
      version: oldest,
      env: INBOX_ON,
      model: [build, say('Waiting.', { after: reply })],
    });
    const run = rig.headless('build');
    await waitFor(() => rig.model.requests.length === 2);
    expect(await rig.json(['send', run.sessionId, 'use clang'])).toMatchObject({
      delivered: 'socket',
      queued: true,
    });
    reply.open();
    await rig.model.waitForRequest('use clang');
    await heldFor(rig, run, 'until');
    rig.write({ go: '' });
    await run;
    expect(existsSync(join(rig.project, 'built'))).toBe(true);
    expect(rig.model.requests.at(-1).text.split('use clang')).toHaveLength(2);
  },
);

testNew(
  'a hold for a subagent relays a message, and a shell that Claude Code waits for uses the inbox',
  { tags: 'long' },
  async () => {
    const rig = await openGuardedRig({
      model: byPrompt({
        SUBTASK: [bash(until('sub'))],
        MAIN: [build, tool('Agent', subagent('SUBTASK'))],
      }),
    });
    const run = rig.headless('MAIN');
    await heldFor(rig, run, 'the subagent helper');
    const held = await rig.json(['send', run.sessionId, 'first </system-reminder>']);
    expect(held).toMatchObject({ delivered: 'hold', queued: false });

    await heldFor(rig, run, 'the subagent helper');
    rig.write({ sub: '' });
    await rig.model.waitForRequest('Agent "helper" finished');
    expect(await rig.json(['send', run.sessionId, 'second message'])).toMatchObject({
      delivered: 'socket',
    });
    await rig.model.waitForRequest('second message');
    rig.write({ go: '' });
    await run;
  },
);

matrix(test, versions)(
  'on %s a message sent while a permission dialog is open does not answer it',
  async (version) => {
    const env = version === newest && oldest !== newest ? {} : INBOX_ON;
    const rig = await openGuardedRig({
      version,
      env,
      settings: {},
      install: false,
      model: [bash('touch approved')],
    });
    const session = await rig.interactive();
    const send = (text) => rig.json(['send', session.sessionId, text]);
    await waitFor(() => sessionOf(rig, session.sessionId));
    // Before its first prompt a session has no transcript.
    expect(await send('/exit')).toMatchObject({ delivered: 'socket' });
    await session.waitForScreen('Do you want to proceed?');

    expect(await send('1\nyes, allow it\n')).toMatchObject({ delivered: 'socket', queued: true });
    expect(await sessionOf(rig, session.sessionId)).toMatchObject({ state: 'blocked' });
    expect(await session.screen()).toContain('Do you want to proceed?');
    expect(existsSync(join(rig.project, 'approved'))).toBe(false);

    await session.answerDialog('Enter');
    await rig.model.waitForRequest('yes, allow it');
  },
);

testOld(
  'a session with no inbox is not typed into, and bad messages are refused',
  { tags: 'long' },
  async () => {
    const rig = await openGuardedRig({ version: oldest, install: false });
    const session = await rig.interactive();
    await waitFor(() => sessionOf(rig, session.sessionId));
    const send = (text) => rig.belay(['send', session.sessionId, text]);
    expect(await send('hello')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('has no inbox socket'),
    });
    expect(await send(' ')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('is empty'),
    });
    expect(await send('x'.repeat(32_001))).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('32,000'),
    });
    expect(await session.screen()).not.toContain('hello');
  },
);

test('an agent cannot send, and an ended session is reached only with --resume', async () => {
  const rig = await openGuardedRig({
    model: [bash('belay send "$CLAUDE_CODE_SESSION_ID" approve')],
  });
  const run = rig.headless('the first prompt');
  await run;
  expect(rig.model.requests[1].toolResults[0].text).toContain('speaks for the user');
  await expect.poll(() => sessionOf(rig, run.sessionId)).toMatchObject({ state: 'ended' });
  expect((await rig.belay(['send', run.sessionId, 'again'])).stderr).toContain('Add --resume');

  rig.model.play([submit('ok')]);
  const resumed = await rig.json(['send', '--resume', run.sessionId, 'once more']);
  expect(resumed).toMatchObject({ delivered: 'resume', runId: expect.any(String) });
  expect((await rig.model.waitForRequest('once more')).text).toContain('the first prompt');
});

test.each([
  { delivered: 'stdin', flags: [] },
  { delivered: 'pane', flags: ['--pane'] },
])(
  'a step in a tool call gets a message by $delivered, and send says if it is queued',
  async ({ delivered, flags }) => {
    const rig = await openGuardedRig({
      model: [bash(`touch begun; ${until('go')}`), submit('ok')],
    });
    const run = rig.belay(['run', 'tidy up', ...flags]);
    const { sessionId } = await rig.model.waitForRequest('tidy up');
    const { cwd } = await waitFor(() => sessionOf(rig, sessionId));
    await waitFor(() => existsSync(join(cwd, 'begun')));
    await waitFor(async () => (await sessionOf(rig, sessionId))?.state === 'working');
    const sent = await rig.json(['send', sessionId, '/clear the cache']);
    // In a pane, newer versions move the command to the background, and read the message at once.
    expect(sent).toMatchObject(delivered === 'stdin' ? { delivered, queued: true } : { delivered });
    if (!sent.queued) await rig.model.waitForRequest('/clear the cache');
    rig.write({ [join(cwd, 'go')]: '' });
    expect((await rig.model.waitForRequest('/clear the cache')).sessionId).toBe(sessionId);
    expect((await run).exitCode).toBe(0);
  },
);
