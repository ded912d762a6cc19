import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { recordStepLearning, stepContext } from '../../src/memory/notes/steps.ts';
import { distPath } from '../../src/os/self.ts';
import { bytesUnder } from '../run/support.ts';
import { openScene } from './scene.ts';

test('a rule binds its project and worktrees, or all, and says who, when and where', async () => {
  const { rig } = await openScene();
  const [worktree, other] = [join(rig.root, 'tree'), join(rig.root, 'other')];
  await rig.git('worktree', 'add', worktree);
  mkdirSync(other);
  const rule = await rig.json(['rules', 'add', 'Use', 'pnpm.']);
  expect(rule).toMatchObject({
    text: 'Use pnpm.',
    author: 'person',
    project: rig.project,
    cwd: rig.project,
    added: true,
  });
  expect(Date.now() - Date.parse(rule.createdAt)).toBeLessThan(600_000);
  expect((await rig.belay(['rules', 'add', 'Use pnpm.'], { cwd: worktree })).stdout).toContain(
    'Already recorded',
  );
  await rig.belay(['rules', 'add', '--global', 'Be brief.']);
  expect((await rig.belay(['context'], { cwd: worktree })).stdout).toContain(
    '- Use pnpm.\n- Be brief.',
  );
  expect((await rig.belay(['rules'], { cwd: other })).stdout).toMatch(
    /^r\w+ {2}Be brief\.\n +global · by you · \d{4}-.*\n$/,
  );

  expect((await rig.belay(['rules', 'remove', rule.id.slice(0, 6)])).stdout).toContain('Removed');
  expect(bytesUnder(rig.belayHome)).not.toContain('pnpm');
});

test.each([
  [['rules', 'add', '  '], 2, 'needs some text'],
  [['learn', 'x'.repeat(2001)], 2, 'the limit is 2000'],
  [['rules', 'remove', ''], 1, 'No rule has an id'],
  [['learnings', 'keep', '%'], 1, 'No learning has an id'],
  [['brief', 'no/such.jsonl'], 1, 'is not a file'],
  [['brief', 'ffff'], 1, 'No remembered session'],
  [['usage', '--by', 'year'], 2, 'day, project, session, model'],
])('bad input %# names its cause', async (args, exitCode, cause) => {
  const { rig } = await openScene();
  expect(await rig.belay(args)).toMatchObject({
    exitCode,
    stdout: '',
    stderr: expect.stringContaining(cause),
  });
});

test("an agent's learning reaches steps as unverified, and sessions only once kept", async () => {
  const { rig, session } = await openScene();
  const { note } = recordStepLearning({
    text: 'The cache lies.',
    cwd: rig.project,
    runId: 'r1',
    step: 'build',
  });
  await rig.belay(['learn', 'Tests need Docker.']);
  expect(stepContext(rig.project)).toContain(
    '- Tests need Docker.\n- (unverified, by an agent) The cache lies.',
  );
  expect((await session().start()).context).not.toContain('cache');
  expect((await rig.belay(['learnings'])).stdout).toMatch(
    /unverified · by an agent · .* run r1, step build/,
  );
  await rig.belay(['learnings', 'keep', note.id]);
  expect((await session().start()).context).toContain('\n- The cache lies.');
  await rig.belay(['learnings', 'remove', note.id]);
  expect(stepContext(rig.project)).not.toContain('cache');
});

test('a config and a transcript read the same however they were saved', async () => {
  const { rig, killed } = await openScene();
  const { transcript } = await killed('Never mention Café-42 again.');
  const original = readFileSync(transcript, 'utf8');
  const config = '{\n  // ours\n  "redact": { "patterns": ["Café-\\\\d+"] },\n}\n';
  mkdirSync(rig.belayHome, { recursive: true });
  for (const save of [
    (text) => `\ufeff${text.replaceAll('\n', '\r\n\r\n')}`,
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  ]) {
    writeFileSync(join(rig.belayHome, 'config.json'), save(config));
    writeFileSync(transcript, save(original));
    expect((await rig.belay(['brief', transcript])).stdout).toContain(
      '>Never mention [redacted] again.</user>',
    );
  }
  const advice = (await rig.belay(['brief', transcript, '--steer'])).stdout;
  expect(advice).toMatch(/summary/);
  expect(advice).not.toContain('</user>');
});

test('a broken config disturbs no session, stores nothing, and is named by doctor', async () => {
  const { rig, session, killed } = await openScene({ redact: { patterns: ['('] } });
  await killed('Port the lexer');
  expect(await session().start()).toEqual({ context: '', notice: '' });
  expect(bytesUnder(rig.belayHome)).not.toContain('lexer');
  expect(await rig.belay(['doctor'])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('not a regular expression'),
  });
});

test('usage groups totals four ways, marks estimates and flags an unknown model', async () => {
  const { rig, session } = await openScene();
  const respond = (made, id, model, output_tokens) =>
    made.record({
      type: 'assistant',
      message: { id, model, content: [], usage: { input_tokens: 1000, output_tokens } },
    });
  const [one, two] = [session({ ageMs: 3 * 86_400_000 }), session({ cwd: rig.home })];
  for (const tokens of [9, 9, 159]) respond(one, 'a', 'claude-sonnet-4-5-20250929', tokens);
  respond(two, 'b', 'mystery', 100);
  for (const by of ['day', 'project', 'session', 'model']) {
    const { totals, rows } = await rig.json(['usage', '--by', by]);
    expect(totals).toMatchObject({
      inputTokens: 2000,
      outputTokens: 259,
      usd: 0.011385,
      estimatedUsd: 0.011385,
      unknownModels: ['mystery'],
    });
    expect(rows.map(({ outputTokens }) => outputTokens).sort()).toEqual([100, 159]);
  }
  expect((await rig.belay(['usage', '--since', '1d'])).stdout).toMatch(
    /Total +1 +1,000 +100 .* ~\$0\.01 +\?\n.*estimate.*mystery/s,
  );
});

test('belay mcp serves search, show and learn, and nothing that speaks for the user', async () => {
  const { rig, killed } = await openScene();
  const { id } = await killed('Why does the retry loop spin?');
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [distPath('cli.js'), 'mcp'],
      env: rig.env,
      cwd: rig.project,
    }),
  );
  onTestFinished(() => client.close());
  const call = async (name, input) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return `${isError ? 'error: ' : ''}${content[0].text}`;
  };
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([
    'search',
    'sessions',
    'show',
    'learn',
  ]);
  expect(await call('search', { query: 'retry spinning' })).toContain(id);
  expect(await call('sessions', {})).toContain(id);
  expect(await call('sessions', { file: 'src/none.ts' })).not.toContain(id);
  expect(await call('show', { id: id.slice(0, 8) })).toContain('Why does the retry loop spin?');
  expect(await call('show', { id: 'zzzz' })).toMatch(/^error: No remembered session/);
  expect(await call('search', { query: 7 })).toMatch(/^error: /);
  expect(await call('learn', { note: 'Retries need jitter.' })).toContain('unverified');
  expect((await rig.json(['learnings', 'list'])).learnings).toMatchObject([
    { author: 'agent', kept: false },
  ]);
});
