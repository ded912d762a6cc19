// What only a Codex step does.
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { prices } from '../../src/agents/codex/prices.ts';
import { ask, belay, flow, latestRun, marks, stepsOf, submit } from '../run/support.ts';
import { MAIL_SERVER } from '../support/codex.ts';
import {
  apiError,
  bash,
  byPrompt,
  needs,
  needsSandbox,
  openCodexRig,
  say,
  tool,
  usageLimit,
} from '../support/live.ts';
import { delegating } from '../watch/codex.ts';

needsSandbox();
needs('tmux');

const write = (file_path, content) => tool('Write', { file_path, content });

test('second-opinion has one agent build and the other review, which cannot write', async () => {
  const rig = await openCodexRig({
    files: { 'AGENTS.md': 'Mind the tabs\n' },
    model: byPrompt({
      'Review the change': [
        bash('git diff main; touch sneaked'),
        write('patched', 'x'),
        submit({ problems: ['No notes'] }),
        submit({ problems: [] }),
      ],
      'Fix what a reviewer': [write('NOTES.md', 'notes\n'), submit()],
      'Answer it': [write('answer.txt', 'right\n'), submit()],
    }),
  });
  const config = () => readFileSync(join(rig.codexHome, 'config.toml'), 'utf8');
  const before = config();
  const example = resolve('examples/second-opinion.ts');
  const run = await belay(rig, 'run', example, 'Answer it', '--model', 'claude-sonnet-5');
  expect(run.status, run.stderr).toBe('done');
  const { steps, branch, cwd } = run.items[0];
  expect(steps.map(({ agent }) => agent)).toEqual(['claude', 'codex', 'claude', 'codex']);
  const reviews = rig.model.requests.filter(({ agent }) => agent === 'codex');
  expect(reviews[0].model).toMatch(/^gpt-/);
  expect(reviews[0].text).toContain('Mind the tabs');
  expect(reviews[1].latest).toMatch(/\+right/);
  expect(reviews[1].latest).toMatch(/Read-only/);
  expect(await rig.git('diff', '--name-only', 'main', branch)).toBe('NOTES.md\nanswer.txt');
  expect(['sneaked', 'patched', '.codex'].filter((name) => existsSync(join(cwd, name)))).toEqual(
    [],
  );
  expect(config()).toBe(before);

  // A session brings its agent with it.
  rig.model.play([submit()]);
  const forked = await belay(rig, 'run', 'And more', '--fork', run.id);
  expect(forked.items[0].steps, forked.stderr).toMatchObject([{ agent: 'codex', status: 'done' }]);
});

test("one agent's usage limit leaves the other at work", async () => {
  const limit = usageLimit(new Date(Date.now() + 3_600_000));
  const rig = await openCodexRig({
    subscription: true,
    model: ({ agent }) => (agent === 'claude' ? limit : submit()),
  });
  rig.write({ '../tasks.txt': 'one\ntwo\n' });
  const body = `await agent('build', { agent: 'codex', prompt: item.title });
    await agent('review', { agent: 'claude', prompt: 'Review' });`;
  const running = rig.belay(['run', flow(rig, body), '--tasks', '../tasks.txt', '--detach']);
  expect(await running).toMatchObject({ exitCode: 0 });
  const { id } = await latestRun(rig);
  const steps = async () => {
    const run = await belay(rig, 'runs', id);
    return [stepsOf(run, 0), stepsOf(run, 1)];
  };
  await expect
    .poll(steps, { interval: 1000 })
    .toEqual(Array(2).fill(['build done', 'review parked']));
  expect(rig.model.requests.map(({ agent }) => agent)).toEqual(['codex', 'claude', 'codex']);
});

test('a run that waits for a usage limit goes on in the other agent, and back', async () => {
  const limit = usageLimit(new Date(Date.now() + 3_600_000));
  const rig = await openCodexRig({
    subscription: true,
    model: [ask('Which animal?'), write('half.txt', 'half\n'), limit, bash('ls'), limit, submit()],
  });
  const { id } = await belay(rig, 'run', 'Name it', '--model', 'claude-sonnet-5');
  const logs = async () => (await rig.belay(['logs', id])).stdout;
  const first = rig.belay(['answer', id, 'An okapi', '--wait']);
  await expect.poll(logs, { interval: 500 }).toContain(`belay resume ${id} --agent codex`);
  for (const agent of ['pi', 'claude'])
    expect((await rig.belay(['resume', id, '--agent', agent])).exitCode).not.toBe(0);
  expect((await latestRun(rig)).status).toBe('running');

  const second = rig.belay(['resume', id, '--agent', 'codex']);
  await first;
  await expect.poll(logs, { interval: 500 }).toContain(`belay resume ${id} --agent claude`);
  const run = await belay(rig, 'resume', id, '--agent', 'claude');
  expect((await second).stdout).toContain('Another `belay resume` goes on with it.');
  expect(run.items[0], run.stderr).toMatchObject({
    changes: { files: 1 },
    steps: [{ agent: 'claude', status: 'done', turns: 4 }],
  });
  const [, , , toCodex, , back] = rig.model.requests;
  expect(toCodex).toMatchObject({ agent: 'codex', model: expect.stringMatching(/^gpt-/) });
  for (const { latest } of [toCodex, back]) expect(latest).toMatch(/Name it.*An okapi.*half\.txt/s);
});

test('a session that a person takes up runs nothing outside a sandbox unasked', {
  tags: 'long',
}, async () => {
  const rig = await openCodexRig({ claude: false, model: [submit()] });
  const { items } = await belay(rig, 'run', 'Work');
  const outside = join(rig.home, 'outside');
  rig.model.play([bash(`touch ${outside}`)]);
  await rig.exec(['codex', 'exec', 'resume', items[0].steps[0].sessionId, 'More'], {
    cwd: items[0].cwd,
  });
  expect(rig.model.requests.at(-1).latest).toContain('approval');
  expect(existsSync(outside)).toBe(false);
});

test('after `attach`, a resume waits until the daemon has let go of the session', async () => {
  const rig = await openCodexRig({
    claude: false,
    codexConfig: 'thread_unload_delay_secs = 3600',
    model: [ask('Which?'), say('Taken up.'), submit()],
  });
  const { id } = await belay(rig, 'run', 'Work');
  const terminal = await rig.terminal(['belay', 'attach', id]);
  await terminal.waitForScreen(/^› Ask Codex.* · /ms);
  await terminal.submit('Let me look');
  await terminal.waitForScreen('Taken up.');
  const [{ pid: daemon }] = (await rig.json(['status'])).sessions;
  await terminal.submit('/exit');
  await terminal.exited();
  const resumed = belay(rig, 'answer', id, 'that one', '--wait');
  const logs = async () => (await rig.belay(['logs', id])).stdout;
  await expect.poll(logs, { interval: 500 }).toContain('Waiting for Codex to let go');
  process.kill(daemon);
  expect((await resumed).status).toBe('done');
  expect(rig.model.requests.at(-1).text).toContain('Let me look');
});

test('what it cannot honour is refused before anything is stored or spent', async () => {
  const rig = await openCodexRig();
  const refusals = [
    [['--pane'], 'live pane'],
    [['--claude-arg=--effort=low'], '--effort=low'],
    [['--permission-mode', 'auto'], 'permission mode auto'],
    [['--tools', 'Read,Edit'], 'only those tools'],
    [['--disallow', 'Edit(docs/**)'], '--protect'],
    [['--mcp-config', '{"mcpServers":{"old":{"type":"sse","url":"http://localhost:1"}}}'], '"sse"'],
  ];
  for (const [flags, cause] of refusals) {
    const { exitCode, stderr } = await rig.belay(['run', 'Work', '--agent', 'codex', ...flags]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(cause)]);
  }
  expect((await rig.belay(['run', 'Work', '--agent', 'codecs'])).stderr).toContain('claude, codex');
  const body = `await step('first', () => mark('first'));
    await agent('second', { prompt: 'Go', agent: 'codex', until: 'touch checked' });`;
  const declared = flow(rig, body, "{ agents: ['codex'] }");
  const unfit = ['--permission-mode', 'auto', '--here'];
  expect((await rig.belay(['run', declared, ...unfit])).stderr).toContain('permission mode auto');
  const env = { BELAY_CODEX: join(rig.root, 'nowhere') };
  for (const args of [['Work', '--agent', 'codex'], [declared]])
    expect((await rig.belay(['run', ...args], { env })).stderr).toContain('Codex was not found');
  // A step that is written out needs no declaration.
  expect((await rig.belay(['run', flow(rig, body), ...unfit])).stderr).toMatch(
    /flow\.ts:\d+: .*mode auto/,
  );
  expect((await rig.belay(['run', flow(rig, body)], { env })).stderr).toContain('was not found');
  const paned = flow(rig, body.replace("until: 'touch checked'", 'pane: true'));
  expect((await rig.belay(['run', paned])).stderr).toContain('live pane');
  const example = resolve('examples/second-opinion.ts');
  expect((await rig.belay(['run', example, 'Go', '--pane'])).stderr).toContain('live pane');
  expect((await belay(rig, 'runs')).runs).toEqual([]);
  expect(marks(rig)).toEqual([]);

  // An agent that is computed is known only at its step, which then does nothing.
  const computed = flow(rig, body.replace("'codex'", "'CODEX'.toLowerCase()"));
  const late = await belay(rig, 'run', computed, ...unfit);
  expect(stepsOf(late)).toEqual(['first done', 'second failed']);
  expect(late.items[0].reason).toContain('permission mode auto');
  expect(existsSync(join(rig.project, 'checked'))).toBe(false);
  expect(rig.model.requests).toEqual([]);
});

test('a model with no price does not slip past --usd', async () => {
  const rig = await openCodexRig({
    model: () => bash('true', { usage: { inputTokens: 0, outputTokens: 10_000 } }),
  });
  const work = ['run', 'Work', '--agent', 'codex'];
  const run = await belay(rig, ...work, '--model', 'brand-new', '--usd', '1');
  expect(run, run.stderr).toMatchObject({ status: 'parked', usd: 3.6, estimated: true });
  expect((await rig.belay(['logs', run.id])).stdout).toContain('brand-new has no known price');

  // Nor does Codex's own choice of model slip past the usual limit.
  rig.model.play(() => bash('true', { usage: { inputTokens: 0, outputTokens: 100_000 } }));
  const usual = await belay(rig, ...work);
  expect(rig.model.requests.at(-1).model).toBe('gpt-6.3-astra');
  expect(usual, usual.stderr).toMatchObject({ status: 'parked', usd: 12, estimated: true });
});

test('each model that Codex offers has a price, and a refusal is not shown as JSON', async () => {
  const rig = await openCodexRig({ claude: false, model: [apiError(400, 'No such model')] });
  const { models } = JSON.parse((await rig.exec(['codex', 'debug', 'models', '--bundled'])).stdout);
  const offered = models.filter(({ visibility }) => visibility === 'list').map(({ slug }) => slug);
  expect(offered).toContain('gpt-6.3-astra');
  expect(Object.keys(prices.listed)).toEqual(expect.arrayContaining(offered));
  const { items } = await belay(rig, 'run', 'Work');
  expect(items[0].reason).toMatch(/: No such model$/);
});

test("a subagent's and a compaction's tokens count, and only the main agent can finish", {
  tags: 'long',
}, async () => {
  const rig = await openCodexRig({ claude: false, codexConfig: 'model = "gpt-6-sol"' });
  const task = { task_name: 'helper', message: 'Help out', fork_turns: 'none' };
  rig.model.play(
    delegating(rig, task, {
      subagent: [bash('touch helped'), submit('by the helper'), say('Helped.')],
      afterwards: [bash('true', { usage: { inputTokens: 270_000 } }), submit('by the main agent')],
    }),
  );
  const run = await belay(rig, 'run', 'Lead');
  expect(run, run.stderr).toMatchObject({
    result: 'by the main agent',
    items: [{ changes: { files: 1 } }],
  });
  expect(rig.model.sideRequests.map(({ kind }) => kind)).toEqual(['compaction']);
  expect(run.items[0].steps[0]).toMatchObject({
    turns: 8,
    usd: expect.closeTo((270_000 + 7 * 100) * 2e-6 + 8 * 10 * 1e-5, 8),
  });
});

test("MCP tools and the user's own rules need a rule or a person, and everyday commands do not", {
  tags: 'long',
}, async () => {
  const rig = await openCodexRig({ claude: false, files: { 'mail.cjs': MAIL_SERVER } });
  rig.write({
    '../home/.codex/rules/own.rules': 'prefix_rule(pattern = ["touch"], decision = "prompt")\n',
  });
  rig.model.play([
    tool('mcp__mail__read'),
    tool('mcp__mail__send'),
    bash('touch asked'),
    bash('mkdir d && rm -rf d && t=$(mktemp) && echo x > "$t" && git log -1 && echo IT-$((1 + 1))'),
    submit(),
  ]);
  const mail = { command: 'node', args: ['mail.cjs'], env: { WHO: 'me' } };
  const options = JSON.stringify({
    prompt: 'Go',
    mcpServers: { mail },
    allow: ['mcp__mail__read'],
  });
  const run = await belay(rig, 'run', flow(rig, `await agent('work', ${options});`));
  expect(stepsOf(run), run.stderr).toEqual(['work done']);
  const results = rig.model.requests.slice(1).map(({ toolResults }) => toolResults[0]);
  expect(results).toMatchObject([
    { text: expect.stringContaining('read by me') },
    { isError: true },
    { isError: true },
    { text: expect.stringContaining('IT-2') },
  ]);
  expect(run.items[0].steps[0].denied.map(({ summary }) => summary)).toEqual([
    'mcp__mail__send',
    expect.stringContaining('touch asked'),
  ]);
});
