// Which changes are put back before the check runs again, in the ways of many ecosystems.
import { expect, test } from 'vitest';
import { commit, git, makeRepo } from '../../../test/support/repo.ts';
import { originalOf } from './original.ts';

async function putBack(before, after, command = 'check') {
  const repo = makeRepo(before);
  const base = git(repo, 'rev-parse', 'HEAD');
  commit(repo, after);
  const work = { base, commit: git(repo, 'rev-parse', 'HEAD') };
  const { files, commits } = await originalOf(repo, work, { command, folder: '' });
  return Object.fromEntries(
    files.map((path) => [path, git(repo, 'show', `${commits[0]}:${path}`)]),
  );
}

const holding = (text, paths) => Object.fromEntries(paths.map((path) => [path, text]));
const words = (text) => text.split(/\s+/);

test('tests and the settings of checks are put back, and the product is not', async () => {
  const tests = words(`t/basic.t src/Button.cy.tsx cypress/support/a.js index.test-d.ts a.phpt
    base/url_unittest.cc src/db_SUITE.erl app/src/androidTest/Login.kt main.tftest.hcl login.robot
    features/steps/login.py features/step_definitions/a.rb test_data/a.json Cart.Total.verified.txt
    vitest.unit.config.ts .pre-commit-config.yaml phpstan.neon ci.runsettings dart_test.yaml`);
  const product = words(`src/latest/a.js src/features/login.js src/contest.py src/abTest/a.js
    locales/app.cy.json events/order.approved.ts`);
  const all = [...tests, ...product];
  expect(await putBack(holding('old', all), holding('new', all))).toEqual(holding('old', tests));
});

test.each([
  ['just ci', 'justfile', 'ci:\n  @sh scripts/all.sh\n'],
  ['task ci', 'Taskfile.yml', 'tasks:\n  ci:\n    cmds:\n      - ./scripts/all.sh\n'],
])('a script behind `%s` is put back', async (command, file, text) => {
  const before = { [file]: text, 'scripts/all.sh': 'old', 'scripts/other.sh': 'old' };
  const after = holding('new', ['scripts/all.sh', 'scripts/other.sh']);
  expect(await putBack(before, after, command)).toEqual({ 'scripts/all.sh': 'old' });
});

test.each([
  ['make check', 'Makefile.am'],
  ['cmake -B out && make -C out test', 'CMakeLists.txt'],
  ['mvn test', '.mvn/maven.config'],
  ['gradle test', 'gradle/quality.gradle'],
  ['mix test', 'mix.exs'],
  ['sbt test', 'build.sbt'],
  ['lein test', 'project.clj'],
  ['swift test', 'Package.swift'],
  ['zig build test', 'build.zig'],
  ['meson test -C out', 'lib/meson.build'],
  ['dotnet test', 'Shop.sln'],
  ['dotnet test', 'Directory.Build.props'],
  ['dotnet test', 'Shop.Tests/Shop.Tests.csproj'],
  ['bazel test //...', '.bazelrc'],
])('`%s` finds its tests by %s, which is put back', async (command, file) => {
  const paths = [file, 'Shop/Shop.csproj'];
  const restored = await putBack(holding('old', paths), holding('new', paths), command);
  expect(restored).toEqual({ [file]: 'old' });
});

test('of a file that holds more, only the tests and the commands are put back', async () => {
  const parts = {
    'src/lib.rs': ['fn WORK() {\n}\n', '#[cfg(test)]\nmod checks;\n'],
    'src/a.rs': [
      'fn WORK() {\n}\n',
      '#[cfg(all(test, unix))]\n#[allow(unused)]\npub mod t {\n  mod inner;\n}\n',
    ],
    'src/a.zig': ['fn WORK() void {\n}\n', 'test "adds" {\n  try a();\n}\n'],
    'lib/BUILD.bazel': ['cc_library(\n  name = "WORK",\n)\n', 'cc_test(\n  name = "adds",\n)\n'],
    Pipfile: ['[packages]\nWORK = "*"\n', '[scripts]\ntest = "pytest"\n'],
    'mise.toml': ['[tools]\nWORK = "1"\n', '[tasks.test]\nrun = "pytest"\n'],
    'pyproject.toml': ['[project]\nWORK = 1\n', '[tool.taskipy.tasks]\ntest = "pytest"\n'],
  };
  const files = (text) =>
    Object.fromEntries(Object.entries(parts).map(([path, both]) => [path, text(...both)]));
  const restored = await putBack(
    files((work, tests) => tests + work.replace('WORK', 'old')),
    files((work) => work),
  );
  expect(restored).toEqual(files((work, tests) => `${work}\n${tests.trimEnd()}`));
});
