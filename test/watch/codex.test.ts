import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needs, openCodexRig, say, tool, usageLimit } from '../support/live.ts';
import { ASKS, DIALOG, OLDER, openAndTrust, outside, question } from './codex.ts';

needs('tmux');

const SOON = { interval: 200 };
const THEIRS =
  '{\r\n\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}\r\n}';

function watch(rig) {
  const watcher = rig.belay(['status', '--watch', '--json']);
  const sessions = () => JSON.parse(watcher.output().stdout.split('\n').at(-2) ?? '{}').sessions;
  return (...expected) => expect.poll(sessions, SOON).toMatchObject(expected);
}

test('with only Codex, belay is installed, watches, answers and leaves', async () => {
  const rig = await openCodexRig({
    claude: false,
    codexConfig: ASKS,
    config: { notifications: { afterSeconds: 0, command: 'cat >> "$HOME/notified"' } },
  });
  const [hooks, config] = ['hooks.json', 'config.toml'].map((name) => join(rig.codexHome, name));
  const configured = readFileSync(config, 'utf8');
  writeFileSync(hooks, THEIRS);
  const failures = async () =>
    (await rig.json(['doctor'])).checks.filter(({ status }) => status === 'failed');
  const asking = async () => {
    const first = async () => (await rig.json(['queue'])).items[0];
    await expect.poll(first, SOON).toMatchObject({ answerable: true });
    return first();
  };

  expect((await rig.belay(['install'])).stdout).toContain('once you trust them');
  expect(await failures()).toMatchObject([{ message: expect.stringContaining('trusted') }]);
  expect(readFileSync(config, 'utf8')).toBe(configured);
  await rig.belay(['rules', 'add', 'Never touch the vault']);
  const shows = watch(rig);
  const session = await openAndTrust(rig);
  expect(readFileSync(config, 'utf8')).toContain('hooks.json:stop:1:0"');
  const place = { tmux: { pane: session.pane } };
  await shows({ agent: 'codex', state: 'idle', kind: 'interactive', terminal: place });

  // Allowed from outside, while the terminal shows it too. The session itself may not do that.
  const own =
    `../bin/node ../bin/belay dismiss "it's $HOME" 2> refused; ` +
    'until [ -e go ]; do sleep 0.1; done';
  rig.model.play([outside(own), say('Made it.')]);
  await session.submit('Make the file');
  await session.waitForScreen(DIALOG);
  const wait = await asking();
  expect(wait).toMatchObject({ kind: 'permission', text: `Bash: ${own}` });
  expect(rig.model.requests[0].text).toContain('Never touch the vault');
  const notified = () => readFileSync(join(rig.home, 'notified'), 'utf8');
  await expect.poll(notified, SOON).toContain('needs permission');
  expect(await rig.belay(['answer', wait.id, 'allow'])).toMatchObject({ exitCode: 0 });
  await shows({ state: 'working' });
  rig.write({ go: '' });
  await shows({ state: 'idle', unseen: true, detail: 'Made it.' });
  expect(readFileSync(join(rig.project, 'refused'), 'utf8')).toMatch(/session cannot/);

  // Denied, with a reason that reaches the model.
  const target = join(rig.project, '.git', 'note');
  rig.model.play([tool('Write', { file_path: target, content: 'hello\n' }), say('I will not.')]);
  await session.submit('Write it');
  const { id: writing } = await asking();
  expect((await rig.belay(['answer', writing])).stdout).toContain('@@ -0,0 +1,1 @@\n+hello');
  await rig.belay(['answer', writing, 'deny: not in there']);
  await shows({ state: 'idle', detail: 'I will not.' });
  expect(rig.model.requests.at(-1).latest).toContain('not in there');
  expect(existsSync(target)).toBe(false);

  // A second terminal of the same daemon has its own pane, and its question is answered.
  const second = await rig.interactiveCodex({ args: OLDER });
  rig.model.play([question, say('SQLite it is.')]);
  await second.submit('Ask me');
  await shows(
    { blockedOn: 'question', terminal: { tmux: { pane: second.pane } } },
    { terminal: place },
  );
  const asked = await asking();
  await rig.belay(['answer', asked.id, 'SQLite']);
  await second.waitForScreen('SQLite it is.');
  expect(rig.model.requests.at(-1).latest).toContain('SQLite');
  // The two ids open with nearly the same time, and the one that is printed must tell them apart.
  const printed = /^\S+ \S+ +\S+ +([\da-f-]+) .*\n +SQLite it is/m;
  const status = async () => (await rig.belay(['status'])).stdout;
  await expect.poll(status, SOON).toMatch(printed);
  const [, short] = printed.exec(await status());
  expect((await rig.belay(['explain', short])).stdout).toContain('heard from');
  rig.model.play([say('Got your message.')]);
  expect(await rig.json(['send', asked.sessionId, 'One more thing'])).toMatchObject({
    delivered: 'socket',
  });
  await shows({ state: 'idle' }, { state: 'idle', detail: 'Got your message.' });

  // The daemon keeps a closed terminal's session for a minute, as it does the one left by `/new`.
  await session.type('x');
  await session.press('BSpace');
  second.kill();
  await second.exited();
  // The kernel's list of sockets, by which belay tells, can slip while others open and close.
  const sessions = async () => (await rig.json(['status'])).sessions;
  const withinThatMinute = { ...SOON, timeout: 30_000 };
  await expect.poll(sessions, withinThatMinute).toMatchObject([{ terminal: place }]);
  await session.submit('/new');
  await session.answerDialog('Enter', 'Where should the new conversation run?');
  await expect.poll(session.screen).not.toContain('I will not.');

  // No hook says that a turn has failed.
  rig.model.play([usageLimit(new Date(Date.now() + 3_600_000))]);
  await session.submit('Start afresh');
  await expect.poll(notified, SOON).toContain('usage limit');
  await expect
    .poll(async () => (await sessions())[0], withinThatMinute)
    .toMatchObject({ state: 'failed', terminal: place });
  expect(rig.model.requests.at(-1).text).not.toContain('I will not.');

  expect(await failures()).toEqual([]);
  expect(await rig.belay(['uninstall', '--agent', 'codex'])).toMatchObject({ exitCode: 0 });
  expect(readFileSync(hooks, 'utf8')).toBe(THEIRS);
});

test('doctor passes on why Codex cannot read its own settings', async () => {
  const rig = await openCodexRig({ claude: false });
  await rig.belay(['install']);
  writeFileSync(join(rig.codexHome, 'config.toml'), '\nmodel =\n');
  expect((await rig.belay(['doctor'])).stdout).toMatch(/Mend what it says: .*config\.toml:2/);
});

test('work that hit a usage limit goes on in the other agent, and outlasts a reboot', async () => {
  const limit = usageLimit(new Date(Date.now() + 3_600_000));
  const rig = await openCodexRig({ subscription: true, model: [limit, say('Half done.'), limit] });
  const shows = watch(rig);
  const first = await rig.interactive();
  await first.submit('Rename the widget, and never touch the vault');
  await shows({ state: 'failed' });

  const queue = async () => (await rig.json(['queue'])).items;
  const [{ next }] = await queue();
  expect(next).toBe(`belay new --agent codex --from ${first.sessionId.slice(0, 8)}`);
  const { tmux } = await rig.json([...next.split(' ').slice(1), '--name', 'okapi']);
  expect(await queue()).not.toContainEqual(expect.objectContaining({ kind: 'failure' }));
  first.kill('SIGTERM');
  await shows({ agent: 'codex', state: 'idle', detail: 'Half done.', name: 'okapi' });
  const { id: sessionId, pid: daemon } = (await rig.json(['explain', 'okapi'])).session;
  // It was still open when its work was carried on, and is not handed off a second time.
  expect((await rig.json(['handoff', 'list', '--all'])).handoffs).toMatchObject([{ taken: true }]);
  expect(rig.model.requests[1].latest).toContain('Rename the widget, and never touch the vault');
  await rig.belay(['send', sessionId, 'Then update the manual']);
  await shows({ state: 'failed', detail: expect.stringContaining('usage limit') });
  expect(await queue()).toMatchObject([{ next: expect.stringContaining('new --agent claude') }]);

  // As in a power cut, the daemon must not get to hear that its terminal has gone.
  process.kill(daemon, 'SIGSTOP');
  await rig.exec(['tmux', 'kill-pane', '-t', tmux.pane]);
  process.kill(daemon, 'SIGKILL');
  await shows();
  await rig.belay(['dismiss', first.sessionId]);
  const { sessions } = await rig.json(['restore']);
  const restored = sessions.find((one) => one.sessionId === sessionId);
  expect(restored).toMatchObject({ outcome: 'restored', name: 'okapi' });
  const terminal = { tmux: { pane: restored.tmux.pane, window: expect.stringContaining('okapi') } };
  await shows({ id: sessionId, name: 'okapi', terminal });

  rig.model.play([say('The rest is done.')]);
  await rig.belay(['new', '--agent', 'claude', '--from', sessionId, '--detach']);
  await shows({ agent: 'claude', detail: 'The rest is done.' }, { agent: 'codex' });
  expect(rig.model.requests.at(-1).latest).toMatch(/<user n="1">Rename the widget.*Half done\./s);

  // No later session holds a copy of what the first one said.
  await rig.belay(['forget', first.sessionId, '--yes']);
  expect((await rig.belay(['export'])).stdout).not.toContain('vault');
});
