// The proof on real git and the real journal. A pipeline's own step does the work here.
import { execSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { canConfine } from '../../../test/support/live.ts';
import { commit, git, makeRepo, read } from '../../../test/support/repo.ts';
import { cleanUp } from '../../app/clean.ts';
import { servicesWith } from '../driver/drive.ts';
import { claimRun, insertRun, releaseRun } from '../journal/run-rows.ts';
import { insertAnswer, openJournals } from '../journal/sqlite-journal.ts';
import { pipeline } from '../pipeline/define.ts';
import { runItem } from '../pipeline/run-item.ts';
import { planRun } from '../plan.ts';
import { reviewOf } from '../review/describe.ts';
import { findSubjects } from '../review/items.ts';
import { findReport } from '../runs.ts';
import { findLeftovers, judge } from '../workspace/clean.ts';
import { noteWritten } from './origins.ts';

const GIT = 'git -c user.name=A -c user.email=a@example.com -c protocol.file.allow=always';
const sh = (cwd, script) => execSync(script, { cwd, encoding: 'utf8', stdio: 'pipe' });

/** Runs a pipeline whose only step is `script`. */
async function work(repo, script, request = {}, more = undefined) {
  const { spec, items } = await planRun({
    cwd: repo,
    task: 'work',
    sandbox: canConfine,
    ...request,
  });
  const runId = insertRun(spec, items);
  const item = items[0].spec;
  const claim = claimRun(runId);
  const journal = openJournals(claim)(item.id);
  const body = pipeline(async (context) => {
    await context.step('work', () => void sh(context.item.cwd, script));
    await more?.(context);
  });
  const context = {
    runId,
    spec,
    item,
    journal,
    after: [],
    services: servicesWith({}),
    pipeline: body,
  };
  const run = async () => {
    const outcome = await runItem({ ...context, signal: new AbortController().signal });
    const [park] = outcome.parks ?? [];
    const accept = () =>
      insertAnswer(runId, item.id, { step: '', parkId: park.id, text: 'accept' }) && run();
    const status = park?.kind ?? outcome.status;
    const end = () => releaseRun(claim, 'done', null);
    return {
      ...findReport(runId).items[0],
      status,
      why: park?.text ?? outcome.reason,
      accept,
      end,
    };
  };
  return run();
}

const verdict = async (repo) => judge((await findLeftovers(repo)).find(({ worktree }) => worktree));

describe('a clean checkout', () => {
  const INSTALL =
    'mkdir -p node_modules/p && echo no > node_modules/p/says && date +%N%s > node_modules/p/when';
  const files = { '.gitignore': 'node_modules\ndist\n', 'a.txt': 'a\n' };

  test('what a step changes after the last check is proved, and the proof names it', async () => {
    const repo = makeRepo();
    const done = await work(repo, 'touch b', { until: 'test -e b' });
    expect(done).toMatchObject({
      status: 'done',
      proof: { commit: git(repo, 'rev-parse', done.branch), passed: true },
    });
    const name = basename(done.cwd);
    expect(readdirSync(dirname(done.cwd))).toEqual([name, `${name}.pin`]);
    expect(git(repo, 'worktree', 'list').split('\n')).toHaveLength(2);
    const undone = await work(
      repo,
      'touch b',
      { until: 'test -e b', into: 'main' },
      async ({ merge, step, item }) => {
        await merge('merge');
        await step('undo', () => void sh(item.cwd, 'rm b'));
      },
    );
    expect(undone).toMatchObject({
      status: 'failed',
      why: expect.stringContaining('does not pass'),
    });
  });

  test('an edited package does not help, and set-up does not run again for it', async () => {
    const edit = 'echo yes > node_modules/p/says; cp node_modules/p/when when';
    const request = { setup: INSTALL, until: 'grep -q yes node_modules/p/says' };
    const repo = makeRepo(files);
    expect(await work(repo, edit, request)).toMatchObject({ status: 'failed', leftOut: [] });
    expect(
      (await work(repo, edit, { ...request, until: 'cmp when node_modules/p/when' })).status,
    ).toBe('done');
  });

  test.each([
    [
      'a manifest has changed',
      'mkdir node_modules; cp package.json node_modules/copy',
      'package.json',
      'node_modules',
    ],
    [
      'it reads a changed file',
      'mkdir node_modules; cp a.txt node_modules/copy',
      'a.txt',
      'node_modules',
    ],
    ['it builds', 'mkdir dist; cp a.* dist/copy', 'a.txt', 'dist'],
  ])('set-up runs on the commit if %s', { tags: 'long' }, async (_, setup, file, folder) => {
    const repo = makeRepo({ ...files, 'package.json': '{}' });
    const until = `grep -q new ${folder}/copy`;
    expect((await work(repo, `echo '{"new":1}' > ${file}`, { setup, until })).status).toBe('done');
  });

  test.each([
    'echo yes > node_modules/p/says',
    'mkdir node_modules/.cache; echo yes > node_modules/.cache/x',
    'echo yes > left',
  ])('a check cannot leave anything for the next: %s', { tags: 'long' }, async (poison) => {
    const repo = makeRepo({ ...files, 'check.sh': 'grep -rq yes node_modules left\n' });
    const item = await work(repo, `echo '${poison}' > check.sh`, {
      setup: INSTALL,
      until: 'sh check.sh',
    });
    expect(item.status).toBe('held');
  });

  test('a path cannot lead back to the worktree', async () => {
    const script = 'mkdir node_modules; touch node_modules/x; echo "$PWD/node_modules/x" > x';
    const item = await work(makeRepo(files), script, { until: 'test -s x && cat "$(cat x)"' });
    expect(item).toMatchObject({ status: 'failed', proof: { passed: false } });
  });

  test('a link cannot lead back to the worktree', async () => {
    const script = 'mkdir node_modules; touch node_modules/x; ln -s "$PWD/node_modules/x" x';
    const item = await work(makeRepo(files), script, { until: 'test -e x' });
    expect(item).toMatchObject({
      status: 'failed',
      why: expect.stringContaining('links name this worktree'),
    });
  });

  test('a merge is proved against the tests of its target, and an acceptance outlasts a rebase', {
    tags: 'long',
  }, async () => {
    const repo = makeRepo({ 'test/a.sh': 'true\n' });
    const request = { until: 'sh test/a.sh', into: 'main' };
    const held = await work(repo, 'touch b', request, async ({ step, item }) => {
      await step(
        'empty',
        () => void sh(item.cwd, 'echo "test -e b" > test/b.sh; echo : > test/a.sh'),
      );
    });
    expect(held.status).toBe('done');
    const other = await work(repo, 'rm b; : > test/b.sh', { ...request, until: 'sh test/b.sh' });
    expect(other).toMatchObject({ status: 'held', mergedInto: null });
    commit(repo, { 'c.txt': 'c' });
    expect(await other.accept()).toMatchObject({
      status: 'done',
      proof: { commit: git(repo, 'rev-parse', 'main') },
    });
  });

  test('in place, the original tests run on a copy with the ignored files, not there', async () => {
    const repo = makeRepo({ '.gitignore': '.env\n', 'test/a.sh': 'test -e .env -a -e fixed\n' });
    sh(repo, 'touch .env');
    const request = { here: true, until: 'sh test/a.sh' };
    expect((await work(repo, 'touch fixed; echo true >> test/a.sh', request)).status).toBe('done');
    sh(repo, 'git checkout . && rm fixed');
    expect((await work(repo, ': > test/a.sh', request)).status).toBe('held');
    expect(read(repo, 'test/a.sh')).toBe('');
    expect(git(repo, 'worktree', 'list').split('\n')).toHaveLength(1);
  });
});

describe('the check as it was written', () => {
  const ALL = 'for t in test/*.sh; do sh $t || exit 1; done';
  const npm = (scripts) => JSON.stringify({ scripts });

  test.each([
    ['a removed test', ALL, 'rm test/a.sh'],
    ['a renamed and emptied test', ALL, 'rm test/a.sh; touch test/c.sh'],
    ['an entry of scripts', 'npm test', `echo '${npm({ test: 'true' })}' > package.json`],
    [
      'a new pretest',
      'npm test',
      `echo '${npm({ test: 'sh go.sh', pretest: 'touch fixed' })}' > package.json`,
    ],
    ['the script behind an entry', 'npm test', ': > go.sh'],
    ['a new .npmrc', 'npm test', 'echo script-shell=true > .npmrc'],
    ["a new runner's config", 'test -e vitest.config.js', 'touch vitest.config.js'],
  ])('%s is held', async (_, until, script) => {
    const files = {
      'test/a.sh': 'test -e fixed',
      'test/b.sh': '',
      'go.sh': ALL,
      'package.json': npm({ test: 'sh go.sh' }),
    };
    const item = await work(makeRepo(files), script, { until });
    expect(item).toMatchObject({
      status: 'held',
      proof: { passed: true, passedWithOriginalTests: false },
    });
  });

  test.each([
    ['sh < v.sh', 'v.sh'],
    ['bash -eo pipefail v.sh', 'v.sh'],
    ['sh -e v.sh', 'v.sh'],
    ['for f in checks/*.sh; do sh $f; done', 'checks/a.sh'],
    ['cat App.Tests/* | sh', 'App.Tests/a'],
    ['node --test t/a.js t/b.js', 't/b.js'],
    ['node check.js', 'check-lib.js'],
  ])('`%s` is held if %s is emptied', { tags: 'long' }, async (until, file) => {
    const files = { 't/a.js': '', 'check.js': "require('./check-lib')", [file]: 'exit 1' };
    const item = await work(makeRepo(files), `: > ${file}`, { until, sandbox: false });
    expect(item.status).toBe('held');
  });

  test.each([
    ['a new test', ALL, 'echo true > test/c.sh'],
    ['a new case in a test', ALL, 'touch b; echo "test -e b" >> test/a.sh'],
    [
      'a new test with a changed helper',
      ALL,
      'echo "two() { :; }" >> test/lib; echo ". test/lib; two" > test/c.sh',
    ],
    ['a change to what the check reads', 'grep -q new a.txt', 'echo new > a.txt'],
  ])('%s is not held', { tags: 'long' }, async (_, until, script) => {
    const item = await work(
      makeRepo({ 'test/a.sh': 'true\n', 'test/lib': '', 'a.txt': '' }),
      script,
      { until },
    );
    expect(item).toMatchObject({ status: 'done', proof: { passedWithOriginalTests: true } });
  });
});

describe('a makefile', () => {
  const makefile = (objects, test = 'grep -q fixed all') =>
    `all: ${objects}\n\tcat $^ > all\ntest: all\n\t${test}\n`;
  const workOn = (text) =>
    work(
      makeRepo({ Makefile: makefile('a.c'), 'a.c': '', '.gitignore': 'all\n' }),
      `echo fixed > b.c; printf '%s' '${text}' > Makefile`,
      { until: 'make test' },
    );

  test.each([
    ['done', 'a new source', makefile('a.c b.c')],
    ['done', 'a new source and a new target', `${makefile('a.c b.c')}docs:\n\ttrue\n`],
    ['held', 'a test that is switched off', makefile('a.c', 'true')],
  ])('is %s with %s', async (status, _, text) => {
    expect((await workOn(text)).status).toBe(status);
  });
});

describe('what is left out', () => {
  test.each([
    ['git init', 'mkdir sub; cd sub; git init -q; echo 1 > f'],
    ['git clone', 'git clone -q . sub'],
    ['a committed link to a clone', `git clone -q . sub; git add sub; ${GIT} commit -qm sub`],
  ])('%s in a subfolder is held, and kept', async (_, script) => {
    const repo = makeRepo();
    expect(await work(repo, script, { merge: true })).toMatchObject({
      status: 'held',
      leftOut: ['sub/'],
      mergedInto: null,
    });
    expect(await verdict(repo)).toEqual({ removable: false, reason: 'sub/ is not committed' });
  });

  test('a source folder that is named like a build is held', async () => {
    const script = `mkdir -p build pkg/build web/build
      touch build/all.js pkg/build/plan.go web/package.json web/build/all.js`;
    const item = await work(makeRepo({ '.gitignore': 'build/\n' }), script);
    expect(item).toMatchObject({ status: 'held', leftOut: ['pkg/build/plan.go'] });
  });

  test('a document or a script in a folder of output is held, unless it is built', async () => {
    const script = `mkdir -p build dist/api .cache
      touch work build/plan.md .cache/deploy.sh dist/README.md dist/api/a.md; sh build.sh`;
    const files = {
      '.gitignore': 'build\ndist\n.cache\n',
      'docs/README.md': 'See build/plan.md.',
      'build.sh': 'cd dist; touch all.js schema.sql LICENSES.md',
    };
    const item = await work(makeRepo(files), script);
    expect(item).toMatchObject({ status: 'held', leftOut: ['.cache/deploy.sh', 'build/plan.md'] });
  });

  test('the folder of a tool that ignores itself is not', async () => {
    const script = `mkdir -p py/bin .pytest_cache/v
      touch work py/pyvenv.cfg py/bin/x .pytest_cache/v/x
      echo '*' | tee py/.gitignore .pytest_cache/.gitignore`;
    expect(await work(makeRepo(), script)).toMatchObject({ status: 'done', leftOut: [] });
  });

  test('bytecode that git does not ignore is neither committed nor kept', async () => {
    const repo = makeRepo();
    const script = 'mkdir __pycache__; touch a.py __pycache__/a.cpython-312.pyc .DS_Store';
    const item = await work(repo, script, { into: 'main' });
    expect(item).toMatchObject({ status: 'done', changes: { files: 1 }, leftOut: [] });
    expect(await verdict(repo)).toMatchObject({ removable: true });
  });

  test('packages, caches, builds and what set-up or the check makes are not, and go', async () => {
    const repo = makeRepo({
      '.gitignore': 'node_modules\n__pycache__\ndist\nlib\n*.xml\n*.db\n',
      'src/a.ts': '',
    });
    const script = `echo 1 > src/b.ts; mkdir -p node_modules/p src/__pycache__ dist lib
      touch node_modules/p/i.js src/__pycache__/a.pyc dist/all.js lib/a.js lib/b.d.ts
        date > second.xml; date > dev.db; mkfifo lib/pipe`;
    const until = 'touch first.xml; test -e src/b.ts && touch second.xml && echo >> dev.db';
    const item = await work(repo, script, { setup: 'touch dev.db seed.db', until, into: 'main' });
    expect(item).toMatchObject({ status: 'done', leftOut: [] });
    expect(await verdict(repo)).toMatchObject({ removable: true });
  });

  test('clean sets aside what only looks like output, and deletes what is made again', async () => {
    const module = makeRepo({ '.gitignore': 'dist\n' }, join(process.env.HOME, 'module'));
    const ignored = 'node_modules\nbuild\ndist\nlib\ncoverage\n*.log\n';
    const repo = makeRepo({ '.gitignore': ignored, 'src/a.ts': '' });
    const doubted = ['audit.log', 'build/plan.txt', 'coverage/gaps', 'dist/seed', 'lib/a.js'];
    const script = `mkdir -p node_modules/p build coverage lib
      touch work node_modules/p/i.js; date > dist/all.js
      for file in ${doubted.join(' ')}; do echo mine > $file; done`;
    const until = 'test -e work && echo built > dist/all.js';
    const setup = 'mkdir -p dist; touch dist/seed dist/given';
    const item = await work(repo, script, { setup, until, into: 'main' });
    expect(item.status).toBe('done');
    item.end();
    const [{ worktree }] = await findLeftovers(repo);
    sh(repo, `${GIT} submodule add -q "${module}" mod && ${GIT} commit -qm Module`);
    (await work(repo, 'mkdir mod/dist; echo mine > mod/dist/notes', { sandbox: false })).end();

    const before = process.cwd();
    process.chdir(repo);
    onTestFinished(() => process.chdir(before));
    const dry = await cleanUp({ dryRun: true });
    expect(read(worktree, 'build/plan.txt')).toBe('mine\n');
    const { removed, kept } = await cleanUp();
    expect({ removed, kept }).toEqual({ removed: dry.removed, kept: [] });
    expect(existsSync(worktree)).toBe(false);
    const aside = removed.map(({ setAside }) => sh(setAside, 'grep -rc mine *')).join('');
    expect(aside.trim().split('\n').sort()).toEqual(
      [...doubted, 'mod/dist/notes'].map((path) => `${path}:1`),
    );
  });

  test('a review names what is taken for output, and an edited package is set aside', async () => {
    const repo = makeRepo({ '.gitignore': 'node_modules\nbuild\ndist\n*.o\n' });
    const script = `mkdir build dist; touch work a.o build/report.json dist/1 dist/2 dist/3 dist/4
      echo mine > node_modules/p/i.js`;
    const setup = 'mkdir -p node_modules/p; touch node_modules/p/i.js node_modules/p/same.js';
    const edited = ['node_modules/p/i.js', 'node_modules/p/same.js'];
    const item = await work(repo, script, { setup, until: 'true' }, ({ step, item }) =>
      step('edit', () => noteWritten(item.cwd, edited)),
    );
    item.end();
    const { care } = await reviewOf(findSubjects(item.branch.split('/')[1]).subjects[0]);
    const files = ['build/report.json', 'dist/', 'node_modules/p/i.js'];
    expect(care).toMatchObject([{ kind: 'left-out', files }]);
    git(repo, 'merge', item.branch);
    expect((await verdict(repo)).inDoubt).toContain('node_modules/p/i.js');
  });

  const made = (...paths) => paths.map((path) => `mkdir -p ${dirname(path)}; echo 1 > ${path}`);
  const changedBy = (repo, { branch }) =>
    git(repo, 'diff', '--name-status', 'main', branch).replaceAll('\t', ' ').split('\n');

  test('packages that git does not ignore stay out, and what only looks like them goes in', async () => {
    const repo = makeRepo({ 'web/package.json': '{}', 'kept/node_modules/a/i.js': '' });
    const installed = [
      'node_modules/p/i.js',
      'web/node_modules/p/i.js',
      'tests/e2e/node_modules/.package-lock.json',
      'py/pyvenv.cfg',
      'py/lib/python3.12/site-packages/p.py',
      'conda/conda-meta/history',
      'src/app.egg-info/PKG-INFO',
      '.tox/py/log',
      'vendor/autoload.php',
      'vendor/composer/installed.json',
      'ruby/vendor/bundle/gems/p.rb',
      'deps/p/.hex',
      'target/CACHEDIR.TAG',
      'web/.next/trace',
      '.gradle/8.5/gc.properties',
    ];
    const own = [
      'deps/mine.ex',
      'go/vendor/modules.txt',
      'home/.gradle/init.gradle',
      'kept/node_modules/.package-lock.json',
      'kept/node_modules/b/i.js',
      'package-lock.json',
      'src/node_modules/mine.js',
      'test-fixtures/app/node_modules/p/i.js',
      'test-fixtures/app/package.json',
      'test/fixtures/app/node_modules/p/i.js',
      'test/fixtures/app/package.json',
      'test/fixtures/env/pyvenv.cfg',
      'venv/mine.py',
    ];
    const item = await work(repo, made(...installed, ...own).join('\n'));
    expect(item).toMatchObject({ status: 'done', leftOut: [] });
    expect(changedBy(repo, item)).toEqual(own.map((path) => `A ${path}`));
    git(repo, 'merge', item.branch);
    const { removable, inDoubt } = await verdict(repo);
    expect(removable).toBe(true);
    expect(inDoubt).toContain('node_modules/p/i.js');
  });

  test('tracked packages that are moved stay in the commit', async () => {
    const repo = makeRepo({ 'old/package.json': '{}', 'old/node_modules/a/i.js': 'a' });
    const item = await work(repo, ['mv old new', ...made('node_modules/p/i.js')].join('\n'));
    expect(git(repo, 'ls-tree', '-r', '--name-only', item.branch).split('\n')).toEqual([
      'new/node_modules/a/i.js',
      'new/package.json',
    ]);
  });

  test('set-up that adds to tracked packages does not take them out of the commit', async () => {
    const repo = makeRepo({ 'node_modules/a/i.js': '', 'node_modules/b/i.js': '' });
    const [setup] = made('node_modules/.package-lock.json');
    const item = await work(repo, 'echo 1 > node_modules/a/i.js', { setup });
    expect(changedBy(repo, item)).toEqual(['M node_modules/a/i.js']);
  });

  const at = (hour, ...paths) => [
    ...made(...paths),
    `touch -t 21000101${hour}00 ${paths.join(' ')}`,
  ];

  test.each([
    ['.', '*.pyc\n'],
    ['.', 'lib/\npyvenv.cfg\n'],
    ['api', '*.pyc\n'],
    ['fresh', '*.pyc\n'],
  ])('a Python environment made in %j stays out, ignoring %j', async (folder, ignored) => {
    const repo = makeRepo({ '.gitignore': ignored, 'api/a.py': '', 'package.json': '{}' });
    const site = 'lib/python3.12/site-packages';
    const own = ['bin/activate-account', 'bin/python-check', 'include/mine.h', 'new.py'];
    const script = [
      ...at('01', 'node_modules/p/package.json', 'node_modules/.package-lock.json'),
      `mkdir -p ${folder}/bin; cd ${folder}; ln -s lib lib64; ln -s /usr/bin/python3 bin/python3.12`,
      ...made(...own, 'pyvenv.cfg', 'bin/activate', 'bin/p', 'share/p.1', `${site}/p.py`),
      ...made(`${site}/p.dist-info/RECORD`),
      `printf 'p.py,,\\r\\n../../../bin/p,,\\r\\n../../../share/p.1,,\\r\\n' > ${site}/p.dist-info/RECORD`,
      ...at('02', `${site}/mine.py`),
    ];
    const item = await work(repo, script.join('\n'));
    expect(item).toMatchObject({ status: 'done', leftOut: [] });
    expect(changedBy(repo, item)).toEqual(own.map((path) => `A ${join(folder, path)}`));
    git(repo, 'merge', item.branch);
    expect((await verdict(repo)).inDoubt).toEqual([join(folder, site, 'mine.py')]);
  });

  test('work that the ignore file of a Python environment hides is held', async () => {
    const script = [
      ...made('work', 'api/new.py', 'api/pyvenv.cfg', 'api/lib/python3.13/site-packages/p.py'),
      "echo '*' > api/.gitignore",
    ];
    expect(await work(makeRepo({ 'api/a.py': '' }), script.join('\n'))).toMatchObject({
      status: 'held',
      leftOut: ['api/.gitignore', 'api/new.py'],
    });
  });

  test('new sources beside a Python environment that ignores itself are held', async () => {
    const record = 'lib/python3.13/site-packages/p.dist-info/RECORD';
    const script = [
      ...made('work', 'api/main.py', 'api/src/app.py', 'py/src/clone/a.py', 'py/docs/p.txt'),
      ...made('api/pyvenv.cfg', 'py/pyvenv.cfg', `py/${record}`, 'env/pyvenv.cfg', 'env/x'),
      `echo '../../../docs/p.txt,,' > py/${record}; git init -q py/src/clone`,
      "echo '*' | tee api/.gitignore py/.gitignore env/.gitignore",
    ];
    expect(await work(makeRepo({ 'a.py': '' }), script.join('\n'))).toMatchObject({
      status: 'held',
      leftOut: ['api/main.py', 'api/src/app.py'],
    });
  });

  test("a command's edits to packages are set aside, and later installs are not", async () => {
    const repo = makeRepo({ '.gitignore': 'node_modules\n.venv\nvendor\n' });
    const site = '.venv/lib/python3.12/site-packages';
    const setup = made(
      ...['package.json', 'i.js', 'same.js'].map((name) => `node_modules/old/${name}`),
      '.venv/pyvenv.cfg',
      'vendor/composer/installed.json',
      'vendor/autoload.php',
      'vendor/a/b/composer.json',
    );
    const [early, late] = [
      ['node_modules/@s/new/edited.js', 'node_modules/old/i.js', 'vendor/a/b/edited.php'],
      [`${site}/edited.py`, `${site}/mine.py`, 'node_modules/last/package.json'],
    ];
    const script = [
      ...at('01', 'node_modules/@s/new/package.json', 'node_modules/@s/new/i.js', `${site}/p.py`),
      ...at('01', 'node_modules/@s/new/dist/node_modules/inlined/i.js'),
      ...at('02', ...early),
      ...at('03', 'node_modules/.package-lock.json', 'node_modules/last/i.js'),
      `mkdir ${site}/p.dist-info`,
      `printf 'p.py,sha256=x,2\\r\\nedited.py,,\\r\\n' > ${site}/p.dist-info/RECORD`,
      `touch -t 210001010300 ${site}/p.dist-info/RECORD`,
      ...at('04', ...late, 'node_modules/.cache/x', `${site}/__pycache__/p.pyc`),
    ];
    await work(repo, script.join('\n'), { setup: setup.join('\n') });
    expect((await verdict(repo)).inDoubt).toEqual([...early, ...late].sort());
  });

  test('edits to gems, conda and tox, and to packages without records, are set aside', async () => {
    const repo = makeRepo({ '.gitignore': 'vendor\n.tox\nenv\nPods\ndeps\ntmp\n.yarn\n' });
    const [gems, site] = ['vendor/bundle/ruby/3.4.0', '.tox/py/lib/python3.12/site-packages'];
    const edits = [
      `${gems}/gems/p-1.0/edited.rb`,
      `${site}/edited.py`,
      'env/share/edited',
      'Pods/P/edited.swift',
      'deps/p/edited.ex',
      'tmp/try/node_modules/p/edited.js',
      '.yarn/patches/p.patch',
    ];
    const records = [
      `${gems}/specifications/p-1.0.gemspec`,
      `${site}/p.dist-info/RECORD`,
      'env/conda-meta/p.json',
    ];
    const script = [
      ...at('01', `${gems}/gems/p-1.0/p.rb`, `${site}/p.py`, 'env/share/p'),
      ...made(`${site}/pip.dist-info/RECORD`),
      `touch ${site}/pip.virtualenv`,
      `echo 'pip/p.py,,' > ${site}/pip.dist-info/RECORD`,
      ...at('01', `${site}/pip/p.py`, '.tox/py/pyvenv.cfg'),
      ...made(...records),
      `printf 'p.py,,\\nedited.py,,\\n' > ${records[1]}`,
      `echo '{"files":["share/p","share/edited"]}' > ${records[2]}`,
      `touch -t 210001010200 ${records.join(' ')}`,
      ...at('03', ...edits, `${gems}/cache/p-1.0.gem`, '.tox/py/log/1.log', '.yarn/cache/p.zip'),
    ];
    const setup = made('Pods/P/same.swift', 'deps/p/.hex', 'deps/p/same.ex').join('\n');
    await work(repo, script.join('\n'), { setup });
    expect((await verdict(repo)).inDoubt).toEqual(edits.sort());
  });

  const EDITS = {
    plain: 'echo N > fN.txt',
    ignored: 'echo N > fN.secret',
    'ignored folder': 'mkdir -p "lib/a b"; echo N > "lib/a b/fN.js"',
    'newly ignored': 'echo N > gN.txt; echo gN.txt >> .gitignore',
    'forced in': 'echo N > hN.secret; git add -f hN.secret',
    'nested repository': 'git init -q nN; echo N > nN/f',
    'nested commit': `git init -q cN; cd cN; echo N > f; git add f; ${GIT} commit -qm f`,
    'ignored repository': 'git init -q lib/rN; echo N > lib/rN/f',
    'edit in a submodule': 'echo N > mod/a.txt',
    'file in a submodule': 'echo N > mod/fN',
    'commit in a submodule': `cd mod; echo N > kN; git add .; ${GIT} commit -qm k`,
    'new submodule': `${GIT} submodule add -q "$HOME/module" mN`,
    rename: 'mv old*.txt oldN.txt',
    'rename to ignored': 'touch more.txt; mv more.txt mN.secret',
    mode: 'chmod +x old*.txt',
    'assumed unchanged': 'git update-index --assume-unchanged kept.txt; echo N >> kept.txt',
    'skipped by git': 'git update-index --skip-worktree kept.txt; echo N >> kept.txt',
    symlink: 'ln -s nowhere lN',
    'ignored symlink': 'ln -s nowhere lN.secret',
    binary: "printf '\\0\\377N\\r\\n' > 'bé N.bin'",
  };
  const contentOf = (folder) =>
    sh(
      folder,
      `find . -name .git -prune -o -type l -print -exec readlink {} \\; ` +
        `-o -type f -exec cksum {} \\; -perm -u+x -print | sort`,
    );

  test('after random edits, a fresh clone has all the work, or it is held and clean keeps it', {
    tags: 'long',
  }, async () => {
    const module = makeRepo(undefined, join(process.env.HOME, 'module'));
    const repo = makeRepo({
      '.gitignore': '*.secret\nlib/\n',
      'old.txt': 'old\n',
      'more.txt': 'more\n',
      'kept.txt': 'kept\n',
    });
    sh(repo, `${GIT} submodule add -q "${module}" mod && ${GIT} commit -qm Module`);
    const seen = new Set();
    const edits = fc.array(fc.constantFrom(...Object.keys(EDITS)), {
      minLength: 1,
      maxLength: 3,
    });
    const holds = fc.asyncProperty(edits, async (names) => {
      const item = await work(
        repo,
        names.map((name, at) => `(${EDITS[name].replaceAll('N', at)})`).join(' && '),
        { sandbox: false }, // it starts no command to confine
      );
      seen.add(item.status);
      if (item.status === 'done') {
        const clone = join(process.env.HOME, `clone-${item.branch.split('/')[1]}`);
        git(
          repo,
          '-c',
          'protocol.file.allow=always',
          'clone',
          '--recurse-submodules',
          '-b',
          item.branch,
          '.',
          clone,
        );
        return void expect(contentOf(clone)).toBe(contentOf(item.cwd));
      }
      expect(item.status, item.why).toBe('held');
      const leftover = (await findLeftovers(repo)).find(({ branch }) => branch === item.branch);
      const reason = expect.stringContaining('not committed');
      expect(await judge(leftover)).toEqual({ removable: false, reason });
    });
    const examples = Object.keys(EDITS).map((name) => [[name]]);
    await fc.assert(holds, {
      seed: 14,
      numRuns: examples.length + 12,
      examples,
      endOnFailure: true,
    });
    expect([...seen].sort()).toEqual(['done', 'held']);
  });
});
