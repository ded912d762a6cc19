import { execFileSync } from 'node:child_process';
import { readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { needs } from '../../../test/support/live.ts';
import { commit, git, makeRepo, read, write } from '../../../test/support/repo.ts';
import { runIn } from './command.ts';
import { inspectOrigin } from './origin.ts';
import { preflightCheck } from './preflight.ts';
import { inferSetup, runSetup } from './setup.ts';
import { variablesIn } from './variables.ts';
import { openWorkspace } from './workspace.ts';

const options = { timeoutMs: 60_000 };
const open = async (folder) =>
  openWorkspace(await inspectOrigin(folder, {}), { runId: 'r1', itemId: 'item' });
const DEPENDS = '{"dependencies":{"pad":"1"}}';
const PIP = 'python3 -m venv --system-site-packages .venv && .venv/bin/pip install';
afterEach(() => vi.unstubAllEnvs());

test.each([
  [{ 'package-lock.json': '' }, 'npm ci'],
  [{ 'package-lock.json': '', 'pnpm-lock.yaml': '' }, 'pnpm install --frozen-lockfile'],
  [
    { 'package-lock.json': '', 'yarn.lock': '', 'package.json': '{"packageManager":"npm@10"}' },
    'npm ci',
  ],
  [{ 'yarn.lock': '# yarn lockfile v1' }, 'yarn install --frozen-lockfile'],
  [{ 'yarn.lock': '__metadata:' }, 'yarn install --immutable'],
  [{ 'bun.lock': '' }, 'bun install --frozen-lockfile'],
  [{ 'package.json': DEPENDS }, 'npm install --no-package-lock'],
  [{ 'package.json': '{"packageManager":"pnpm@9","devDependencies":{"a":"1"}}' }, 'pnpm install'],
  [{ 'package.json': '{"dependencies":{}}' }, null],
  [{ 'uv.lock': '', 'requirements.txt': 'a' }, 'uv sync --frozen'],
  [{ 'poetry.lock': '' }, 'POETRY_VIRTUALENVS_IN_PROJECT=true poetry install'],
  [
    { 'requirements.txt': 'a', 'requirements-dev.txt': 'b' },
    `${PIP} -r requirements.txt -r requirements-dev.txt`,
  ],
  [{ 'pyproject.toml': '[project]\ndependencies = [\n  "a",\n]' }, `${PIP} -e .`],
  [
    { 'pyproject.toml': '[project.optional-dependencies]\ndocs = ["a"]\ntest = ["b"]' },
    `${PIP} -e '.[test]'`,
  ],
  [{ 'pyproject.toml': '[project]\ndependencies = []', 'requirements.txt': '# none' }, null],
  [
    { 'Cargo.lock': '', 'go.sum': '', 'Gemfile.lock': '' },
    'cargo fetch && go mod download && bundle install',
  ],
  [{ 'my web/package-lock.json': '', 'examples/a/uv.lock': '' }, "(cd './my web' && npm ci)"],
])('set-up for %j is %s', async (files, command) => {
  const origin = await inspectOrigin(makeRepo(files), {});
  expect((await inferSetup(origin, {}, { elsewhere: true })).command).toBe(command);
});

test('set-up runs by the lockfile, if committed, and says what it cannot install', async () => {
  const repo = makeRepo({ 'package-lock.json': '', 'Cargo.lock': '', 'web/package.json': DEPENDS });
  write(repo, { 'web/yarn.lock': '', '../bin/a': '' });
  writeFileSync(join(repo, '../bin/npm'), '', { mode: 0o755 });
  expect(
    await inferSetup(await inspectOrigin(join(repo, 'web'), {}), { PATH: join(repo, '../bin') }),
  ).toEqual({
    command: '(cd ./.. && npm ci)',
    notes: [
      expect.stringContaining('from ../package-lock.json'),
      expect.stringContaining('cargo is not on PATH'),
    ],
  });
  await expect(runSetup(await open(repo), 'echo no disk; exit 2', options)).rejects.toThrow(
    'with 2.\n  no disk',
  );
});

test('of two lockfiles, set-up takes that of the manager that the user has and uses', async () => {
  const repo = makeRepo({ 'package-lock.json': '', 'yarn.lock': '' });
  const install = (name) => writeFileSync(join(repo, '..', name), '', { mode: 0o755 });
  const inferred = async () =>
    (await inferSetup(await inspectOrigin(repo, {}), { PATH: join(repo, '..') })).command;
  install('npm');
  expect(await inferred()).toBe('npm ci');
  install('yarn');
  expect(await inferred()).toBe('yarn install --frozen-lockfile');
  write(repo, { 'node_modules/.package-lock.json': '' });
  expect(await inferred()).toBe('npm ci');
});

test('set-up reads any encoding, and skips what a sparse checkout leaves out', async () => {
  const inferred = async (repo) =>
    (await inferSetup(await inspectOrigin(repo, {}), {}, { elsewhere: true })).command;
  const python = makeRepo({
    'setup.py': Buffer.from('# Zoë\ninstall_requires', 'latin1'),
    'requirements.txt': Buffer.from('\ufeffa==1\r\n', 'utf16le'),
  });
  expect(await inferred(python)).toBe(`${PIP} -r requirements.txt -e .`);
  const sparse = makeRepo({ 'api/go.sum': '', 'web/package-lock.json': '' }, `${python}2`);
  git(sparse, 'sparse-checkout', 'set', 'web');
  expect(await inferred(sparse)).toBe('(cd ./web && npm ci)');
});

test("an edit to a file that set-up linked in does not reach the user's store", async () => {
  const workspace = await open(makeRepo());
  write(process.env.HOME, { 'store/index.js': 'as published' });
  await runSetup(workspace, 'mkdir node_modules && ln ~/store/index.js node_modules', options);
  expect(read(workspace.root, 'node_modules/index.js')).toBe('as published');
  write(workspace.root, { 'node_modules/index.js': 'edited' });
  expect(read(process.env.HOME, 'store/index.js')).toBe('as published');
});

describe('the trial check', () => {
  const files = {
    '.gitignore': 'node_modules\n.env*\ndist\ndata\n*.log\n',
    'package.json': '{"scripts":{"build":"true"},"dependencies":{"pad":"1"}}',
    'package-lock.json': '{}',
  };
  const local = {
    'node_modules/pad/index.js': '',
    'node_modules/.bin/runner': '',
    '.env': 'PLANTED_URL=db\n',
    '.env.production': 'PLANTED_URL=live\n',
    'dist/main.js': '',
    'data/rows.csv': '',
    'debug.log': '',
    'new.test.js': '',
  };
  const loads = 'test -f .env && . ./.env;';
  async function trial(command, more = {}) {
    const repo = makeRepo(files);
    write(repo, { ...local, ...more });
    const workspace = await open(repo);
    const outcome = await preflightCheck(workspace, command, options).catch((error) => error);
    expect(readdirSync(workspace.root).sort()).toEqual(['.git', ...Object.keys(files)].sort());
    return outcome;
  }

  test.each([
    ['node -e "require(\'pad\')"', 'the package pad', "--setup 'npm ci'", { setup: 'npm ci' }],
    ['runner', 'the program runner', "--setup 'npm ci'", { setup: 'npm ci' }],
    [`${loads} test -n "$PLANTED_URL"`, '.env,', '.worktreeinclude', { include: ['.env'] }],
    [
      `${loads} : "\${PLANTED_URL:?must be set}"; echo failed; false`,
      '.env,',
      '.worktreeinclude',
      { include: ['.env'] },
    ],
    ['cat data/rows.csv', 'data/', '.worktreeinclude', { include: ['data/'] }],
    ['node dist/main.js', 'dist/', "--until 'npm run build && node dist/main.js'", undefined],
    ['node new.test.js', 'new.test.js', '--dirty, and start a new run', undefined],
    ['no-such-runner', 'cannot run.', 'Install no-such-runner', undefined],
    ['./package.json', 'cannot run.', '--until', undefined],
    ['npm --no-update-notifier tset', 'cannot run.', '`belay resume` takes', undefined],
    ['echo "', 'cannot run.', '--until', undefined],
    ['npm --no-update-notifier run absent', 'cannot run.', '--until', undefined],
  ])('%s stops the run, and names %s', async (command, cause, fix, remedy) => {
    expect(await trial(command)).toMatchObject({
      message: expect.stringContaining(cause),
      fix: expect.stringContaining(fix),
      remedy,
    });
  });

  test.each([
    'exit 1',
    'node -e "require(\'./to-be-written.js\')"',
    'node -e "require(\'to-be-added\')"',
    'echo "No module named \'to_be_written\'"; false',
    'test -f .env || echo "no .env, using defaults"; ' +
      'echo "error at $(date +%N), see debug.log"; false',
  ])('%s only shows that the work is not done', async (command) => {
    expect(await trial(command)).toEqual({ passed: false });
  });

  test.each([
    ['Usage Error: Couldn\'t find a script named "tset".', 'Fix the --until'],
    ['error: Script not found "tset"', 'Fix the --until'],
    ['[ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL] Command "tset" not found', 'Fix the --until'],
    ['error: Justfile does not contain recipe `tset`', 'Fix the --until'],
    ['error: no such command: `nextest`', 'Fix the --until'],
    ['error: Failed to spawn: `pytest`', 'Install pytest'],
    ['/usr/bin/python3: No module named pytest', 'Install pytest'],
  ])('a check that says %s stops the run', async (said, fix) => {
    vi.stubEnv('SAID', said);
    expect((await trial('echo "$SAID"; false')).fix).toContain(fix);
  });

  test("names an ignored file that a version manager's shim reads", async () => {
    const more = { '.git/info/exclude': '.python-version', '.python-version': '3.12' };
    const { remedy } = await trial('grep -qs 3.12 .python-*', more);
    expect(remedy).toEqual({ include: ['.python-version'] });
  });

  test('names the set-up of a part that has packages of its own', async () => {
    const repo = makeRepo({
      ...files,
      '.gitignore': 'node_modules\n.venv\n',
      'web/package.json': DEPENDS,
      'web/package-lock.json': '{}',
      'api/uv.lock': '',
    });
    write(repo, { 'web/node_modules/pad/index.js': '', 'api/.venv/bin/activate': '' });
    for (const name of ['npm', 'uv']) writeFileSync(join(repo, '..', name), '', { mode: 0o755 });
    const workspace = await open(repo);
    write(workspace.root, { 'node_modules/.package-lock.json': '' });
    const env = { ...process.env, PATH: `${process.env.PATH}:${join(repo, '..')}` };
    const tried = (command) =>
      preflightCheck(workspace, command, { ...options, env, setup: 'npm ci' }).catch((e) => e);
    expect(await tried('cd web && node -r pad -e 0')).toMatchObject({
      message: expect.stringContaining('without the packages of web'),
      remedy: { setup: 'npm ci && (cd ./web && npm ci)' },
    });
    expect((await tried('cd api && source .venv/bin/activate')).remedy).toEqual({
      setup: 'npm ci && (cd ./api && uv sync --frozen)',
    });
    expect(await tried('node -r pad -e 0')).toEqual({ passed: false });
  });

  test('names a Python package from any list of requirements', async () => {
    const workspace = await open(makeRepo({ 'requirements/local.txt': '\ufeffDjango==5\r\n' }));
    const command = `echo "ModuleNotFoundError: No module named 'django'"; false`;
    await expect(preflightCheck(workspace, command, options)).rejects.toThrow('package django');
  });

  test("refuses a check of the user's checkout, but not one that uses a tool there", async () => {
    const repo = makeRepo({ 'my tests/a': '' }, join(process.env.HOME, 'shop'));
    write(repo, { 'tool.sh': '' });
    const workspace = await open(repo);
    const fixFor = (command) => preflightCheck(workspace, command, options).catch(({ fix }) => fix);
    expect(await fixFor(`cd ${repo}; true`)).toContain('Write . there');
    for (const path of ['~/shop/my\\ tests', '"$HOME/shop/my tests/"', `--root='${repo}/my tests'`])
      expect(await fixFor(`true ${path}`), path).toContain("Write 'my tests' there");
    expect(await fixFor(`/bin/sh ${repo}/tool.sh ${repo}2 >/dev/null`)).toEqual({ passed: true });
  });

  test('names a neighbour of the repository, which a worktree does not have', async () => {
    const repo = makeRepo({ 'test/a.js': "require('../common')" }, join(process.env.HOME, 'shop'));
    write(process.env.HOME, { 'common/a': '' });
    symlinkSync('../common', join(repo, 'linked'));
    commit(repo, { b: '' });
    const workspace = await open(repo);
    const outcome = (command) => preflightCheck(workspace, command, options).catch(String);
    for (const command of ['cat ../common/a', 'cat linked/a', 'cat "$(dirname "$PWD")/common/a"'])
      expect(await outcome(command), command).toContain('without ~/common/a, which lies outside');
    for (const command of ['cat ../common/b', 'node test/a.js'])
      expect(await outcome(command), command).toEqual({ passed: false });
  });

  test('never tries a file that .worktreeinclude rules out', async () => {
    expect(await trial('test -f .env', { '.worktreeinclude': '!.env\n' })).toEqual({
      passed: false,
    });
  });
});

test("variables that point into the user's checkout point into the worktree", async () => {
  const repo = makeRepo({ 'lib/a.js': '', Gemfile: '' });
  const workspace = await open(repo);
  const { root } = workspace;
  const env = {
    PATH: `${repo}/tools:/usr/bin`,
    NODE_PATH: `${repo}/lib`,
    BUNDLE_GEMFILE: `${repo}/Gemfile`,
  };
  expect(
    variablesIn(workspace, { ...env, DB: `${repo}/own.db`, OTHER: `${repo}2/lib`, PWD: repo }),
  ).toEqual({
    PATH: `${root}/tools:${repo}/tools:/usr/bin`,
    NODE_PATH: `${root}/lib`,
    BUNDLE_GEMFILE: `${root}/Gemfile`,
  });
});

describe('Python', () => {
  needs('python3');
  // What setuptools writes for a project with no folder that holds only its packages.
  const finder = (path) => `import sys, importlib.util as u
MAPPING = {"app": ${JSON.stringify(path)}}
class F:
    def find_spec(name, path=None, target=None):
        return u.spec_from_file_location(name, MAPPING[name] + "/__init__.py") \\
            if name in MAPPING else None
sys.meta_path.append(F)\n`;

  test.each([
    { place: '../env', active: true, by: 'path' },
    { place: '.venv', active: false, by: 'finder' },
  ])(
    "an editable install in $place, by $by, gives way to the item's code",
    async ({ place, active, by }) => {
      const repo = makeRepo({ 'pyproject.toml': '', 'src/app/__init__.py': 'WHOSE = "main"\n' });
      const venv = join(repo, place);
      execFileSync('python3', ['-m', 'venv', '--without-pip', venv]);
      const site = join(venv, 'lib', readdirSync(join(venv, 'lib'))[0], 'site-packages');
      const link = by === 'path' ? join(repo, 'src') : 'import __editable___app_finder';
      write(site, {
        'app.pth': link,
        '__editable___app_finder.py': by === 'path' ? '' : finder(`${repo}/src/app`),
      });
      write(site, { 'helper.py': '' });
      const script = `#!${venv}/bin/python\nimport app, helper; print(app.WHOSE)\n`;
      writeFileSync(join(venv, 'bin/runner'), script, { mode: 0o755 });
      if (active)
        vi.stubEnv('VIRTUAL_ENV', venv).stubEnv('PATH', `${venv}/bin:${process.env.PATH}`);

      const workspace = await open(repo);
      write(workspace.root, { 'src/app/__init__.py': 'WHOSE = "item"\n' });
      const command = 'runner && python -c "import app, sys; print(app.WHOSE, sys.prefix)"';
      const { output } = await runIn(workspace, command, options);
      expect(output).toBe(`item\nitem ${workspace.root}/.venv`);
    },
  );
});
