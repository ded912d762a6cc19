import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commit, makeRepo, read, write } from '../../../test/support/repo.ts';
import { identify } from '../../os/process.ts';
import { runCheck } from './command.ts';
import { inspectOrigin } from './origin.ts';
import { checkProtected } from './protect.ts';
import { openWorkspace } from './workspace.ts';

const options = { timeoutMs: 60_000 };
const open = async (folder, protect = [], flags = {}) =>
  openWorkspace(await inspectOrigin(folder, flags), { runId: 'r1', itemId: 'item', protect });
const offenders = async (workspace) =>
  (await checkProtected(workspace)).feedback?.match(/(?<=^- ).*/gm);

test("a failure's feedback has the start and the end of its output, as printed", async () => {
  const workspace = await open(makeRepo());
  expect(await runCheck(workspace, 'test -f a.txt', options)).toEqual({ passed: true });
  write(workspace.cwd, {
    'out.txt': `first\n${'noise\n'.repeat(200_000)}sk-ant-api03-${'aB3x'.repeat(12)}\nlast\n`,
  });
  const { feedback } = await runCheck(workspace, 'cat out.txt >&2; exit 3', options);
  expect(feedback).toMatch(/exited with 3\.\n\nfirst\n.*left out.*sk-ant-api03-(aB3x){12}\nlast$/s);
  expect(feedback.length).toBeLessThan(8200);
});

test('a failure is not hidden by a pipe that only shows the output', async () => {
  const workspace = await open(makeRepo());
  const passes = async (command) => (await runCheck(workspace, command, options)).passed;
  for (const command of ['false | tail -5', 'false 2>&1 |tee log', 'false |& cat && true'])
    expect(await passes(command), command).toBe(false);
  for (const command of ['true | tail', '(echo ok; false) | tail | grep ok'])
    expect(await passes(command), command).toBe(true);
});

test('a check that hangs fails, and nothing that it started is left', async () => {
  const workspace = await open(makeRepo());
  const hang = `trap 'exit 0' TERM; sleep 600 & echo $! > pid; wait`;
  const result = await runCheck(workspace, hang, { timeoutMs: 8000 });
  expect(result.feedback).toContain('was stopped after 8s');
  expect(identify(Number(read(workspace.cwd, 'pid')))).toBeUndefined();
  await expect(
    runCheck(workspace, 'sleep 600', { ...options, signal: AbortSignal.timeout(300) }),
  ).rejects.toThrow();
});

test('protected files are not changed, added or removed, committed or ignored', async () => {
  const repo = makeRepo({
    '.gitignore': '*.local.json\n',
    'web/test/a.js': '',
    'test/outside.js': '',
    'web/deep/b.spec.js': '',
    'web/[x] flow.ts': '',
  });
  const workspace = await open(join(repo, 'web'), [
    './test/',
    '*.spec.js',
    join(repo, 'web/[x] flow.ts'),
  ]);
  write(workspace.root, { 'test/outside.js': 'x', 'web/code.js': 'x' });
  expect(await offenders(workspace)).toBeUndefined();

  commit(workspace.root, { 'web/test/a.js': 'x', '.mcp.json': '{}' });
  write(workspace.root, {
    '.claude/settings.local.json': '{}',
    'web/[x] flow.ts': 'x',
    'web/test/new.js': '',
  });
  rmSync(join(workspace.cwd, 'deep/b.spec.js'));
  expect(await offenders(workspace)).toEqual([
    '.claude/settings.local.json',
    '.mcp.json',
    'web/[x] flow.ts',
    'web/deep/b.spec.js',
    'web/test/a.js',
    'web/test/new.js',
  ]);
});

test.each(['here', 'folder'])(
  "in place (%s), the user's own earlier edits do not count",
  async (kind) => {
    const folder = kind === 'here' ? makeRepo() : join(process.env.HOME, 'plain');
    mkdirSync(folder, { recursive: true });
    write(folder, { '.claude/settings.json': '{}', 'test/a.js': '' });
    const workspace = await open(folder, ['test/**'], { here: true });
    expect(workspace.kind).toBe(kind);
    expect(await offenders(workspace)).toBeUndefined();
    write(folder, { 'test/a.js': 'x' });
    expect(await offenders(workspace)).toEqual(['test/a.js']);
  },
);
