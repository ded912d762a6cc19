import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { launcherPath } from '../../src/agents/setup/launcher.ts';
import { search } from '../../src/memory/search/search.ts';
import { parseSince } from '../../src/memory/search/since.ts';
import { nameFile } from '../../src/memory/search/touches.ts';
import { showSession } from '../../src/memory/show.ts';
import {
  assistant,
  belay,
  call,
  filesHolding,
  folder,
  json,
  result,
  transcript,
} from './transcripts.ts';

const found = (query, options?) => search(query, options).map((one) => one.sessionId);
const marked = ({ text, highlights }) => highlights.map(([start, end]) => text.slice(start, end));

test.each([
  ['POL-358', 'see POL-358 today', ['POL-358']],
  ['TODO: fix', 'a TODO: fix later', ['TODO', 'fix']],
  ['a AND', 'this AND that', ['AND']],
  ['src/db.ts', 'open /repo/src/db.ts', ['src/db.ts']],
  ['9877e04', 'commit 9877e045709794be3d0377907b64ad8d16ce7a5e', ['9877e04']],
  ['用户', '验证用户身份', ['用户']],
  ['如何验证用户', '先验证一下用户身份', ['验证', '用户']],
  ['itgc', '重跑gen-itgc后', ['itgc']],
  ['アップデート', '最新の状態にアップデートして', ['アップデート']],
  ['사용자', '사용자를 확인', ['사용자']],
  ['cafe', 'the Café menu', ['Café']],
  ['Café', 'the cafe menu', ['cafe']],
  ['привет', 'Привет, мир', ['Привет']],
  ['user id', 'call getUserId here', ['User', 'Id']],
  ['getuserid', 'call getUserId here', ['getUserId']],
  ['getUserId', 'call get_user_id here', ['get_user_id']],
  ['Why were the retries failing?', 'one retry failed', ['retry', 'failed']],
  ['websokcet', 'the websocket closed', ['websocket']],
  ['migraiton', 'two migrations ran', ['migrations']],
  ['kubernets', 'on Kubernetes now', ['Kubernetes']],
  ['useEfect', 'call useEffect here', ['useEffect']],
  ['qostgres', 'start postgres', ['postgres']],
  ['authen', 'add authentication', ['authentication']],
  ['configurati', 'the configuration', ['configuration']],
  ['deploy', 'the deployment', ['deployment']],
  ['getUserB', 'call getUserById here', ['getUserB']],
  ['what did we buy', 'we bought it', ['bought']],
  ['k8s', 'on Kubernetes now', ['Kubernetes']],
  ['which pull request', 'see the PR', ['PR']],
  ['pool.js:41:7', 'at pool.js:58:3', ['pool', 'js']],
  ['"red panda"', 'a red panda', ['red panda']],
])('%s finds "%s", and marks it', (query, text, marks) => {
  transcript(['POL-359 of src/ui.ts, panda red, 用一户', assistant('unrelated')]);
  const { id } = transcript([text]);
  const results = search(query);
  expect(results.map((one) => one.sessionId)).toEqual([id]);
  expect(marked(results[0].passages[0])).toEqual(marks);
});

test('a session with no title is not named by a bare command, unless it has nothing else', () => {
  const init = '<command-message>init</command-message>\n<command-name>/init</command-name>';
  transcript([init, assistant('a walrus'), 'Move to AudioWorklet']);
  transcript([init, assistant('a narwhal')]);
  expect(['walrus', 'narwhal'].map((word) => search(word)[0].title)).toEqual([
    'Move to AudioWorklet',
    '/init',
  ]);
});

test('the first message counts most where the person said little else', () => {
  const later = ['go on', 'and then', 'fine', 'next', 'more'];
  const task = transcript(['repaint the harbour', assistant('done')]);
  const aside = transcript(['hello', assistant('repaint the harbour')]);
  expect(found('repaint harbour')).toEqual([task.id, aside.id]);
  const greeting = transcript(['morning, walrus and narwhal', ...later]);
  const topic = transcript([...later, 'weigh the walrus and narwhal']);
  expect(found('weigh walrus narwhal')).toEqual([topic.id, greeting.id]);
});

test('a search that finds nothing says where else to look', async () => {
  expect((await belay(['search', 'walrus'])).stdout).toContain('--all-projects');
});

test('any text is a query, never an error', () => {
  transcript(['near "quoted" (group) col:umn 😀 日本語']);
  const syntax = fc.array(
    fc.constantFrom(
      '"',
      '*',
      '(',
      ')',
      ':',
      '^',
      '-',
      ' ',
      "'",
      'NEAR',
      'OR',
      '\0',
      '\\',
      '\u0301',
      '日',
    ),
  );
  fc.assert(
    fc.property(
      fc.oneof(
        fc.string({ unit: 'binary' }),
        syntax.map((parts) => parts.join('')),
      ),
      (query) => {
        fc.pre(query.trim() !== '');
        return search(query).length <= 1;
      },
    ),
    { seed: 2, numRuns: 300, examples: [['"']] },
  );
  expect(() => search(' ')).toThrow('empty');
  expect(() => search('x'.repeat(5000))).toThrow('the limit is 2000');
});

test('terms in neighbouring messages outrank those far apart, and a date counts', () => {
  const filler = Array.from({ length: 8 }, (_, index) => assistant(`filler ${index}`));
  const near = transcript(['the websocket', assistant('timeout raised'), ...filler]);
  const far = transcript(['the websocket', ...filler, assistant('timeout raised')], {
    at: Date.UTC(2026, 5, 15),
  });
  expect(found('websocket timeout')).toEqual([near.id, far.id]);
  expect(found('websocket in March')[0]).toBe(near.id);
  expect(found('websocket in June')[0]).toBe(far.id);
});

test('a session that opens with the words outranks one that only comes to them', () => {
  const about = transcript(['the websocket timeout', assistant('the build is green')]);
  transcript(['the build is green', assistant('the websocket timeout')]);
  expect(found('websocket timeout')[0]).toBe(about.id);
});

test.each([
  ['auth', 'authentication'],
  ['recieve', 'receive'],
])('%s in one long message outranks %s in many short ones', (word, near) => {
  const exact = transcript([`${'filler '.repeat(2000)}${word}`]);
  const other = transcript(Array.from({ length: 20 }, () => near));
  transcript(Array.from({ length: 50 }, () => 'unrelated'));
  expect(found(word)).toEqual([exact.id, other.id]);
  expect(found(`"${word}"`)).toEqual([exact.id]);
});

test.each(['on 15th June', 'Jun 15, 2026', '2026-06-15'])('"%s" prefers that day', (day) => {
  const [wanted] = [15, 16].map((date) =>
    transcript(['the websocket, 15 times'], { at: Date.UTC(2026, 5, date, 12) }),
  );
  expect(found(`websocket ${day}`)[0]).toBe(wanted.id);
});

test('old and small projects are found, though only the latest common hits are read', () => {
  const many = (text) => Array.from({ length: 700 }, () => text);
  const small = transcript(['one alpha'], { cwd: folder('small') });
  const large = Array.from({ length: 25 }, (_, index) =>
    transcript([index === 3 ? 'one alpha' : 'nothing'], { cwd: folder('large') }),
  );
  const both = transcript(['alpha beta']);
  const rare = transcript(['zeppelin', 'alpha']);
  transcript(['zeppelin', 'other']);
  for (let count = 0; count < 12; count++) transcript(many(count % 2 ? 'alpha' : 'beta'));
  // Many terms leave each a small share of what is read.
  const padding = Array.from({ length: 13 }, (_, index) => `"x${index}"`).join(' ');
  expect(found(`alpha beta ${padding}`)[0]).toBe(both.id);
  expect(found(`alpha zeppelin ${padding}`)[0]).toBe(rare.id);
  expect(found(`alpha ${padding}`, { project: small.cwd })).toEqual([small.id]);
  expect(found(`alpha ${padding}`, { project: large[3].cwd })).toEqual([large[3].id]);
});

test('an error finds its session and its fix, and only telling lines are kept', async () => {
  const noise = Array.from({ length: 500 }, (_, index) => `compiled chunk${index}`).join('\n');
  const error = 'Error: connect ECONNREFUSED postgres://app:hunter2hunter2@db:5432';
  const { id, cwd } = transcript([
    'run the tests',
    call('a', 'Bash', { command: 'npm test' }),
    result('a', `Exit code 1\n${noise}\n\x1b[31m${error}\n${noise}\nbye`, { error: true }),
    assistant('The database is down.'),
    ...[call('b', 'Bash', { command: 'ls' }), result('b', 'quokka.txt')],
    ...[call('c', 'Edit', { file_path: `${folder()}/compose.yml` }), result('c', '')],
    ...[call('d', 'Bash', { command: 'docker compose up -d' }), result('d', '')],
    ...[call('e', 'Bash', { command: 'npm test' }), result('e', 'Tests 3 passed')],
    assistant('Done.'),
    '<bash-input>make</bash-input>',
    '<bash-stdout></bash-stdout><bash-stderr>fatal: no wombat</bash-stderr>',
  ]);
  const [hit] = search('connect ECONNREFUSED');
  expect(hit.passages).toMatchObject([{ kind: 'output', author: 'program' }]);
  expect(hit.fix).toEqual({
    files: ['compose.yml'],
    commands: ['docker compose up -d'],
    replies: ['The database is down.', 'Done.'],
    passed: 'npm test',
  });
  expect((await belay(['search', 'ECONNREFUSED'], { cwd })).stdout).toContain(
    'changed compose.yml; ran `docker compose up -d`; `npm test` passed',
  );
  expect(found('wombat')).toEqual([id]);
  expect(showSession(id, { match: 'ECONREFUSED' }).entries[1].text).toContain('app:[redacted]@');
  for (const text of ['hunter2', 'chunk250', 'quokka'])
    expect(await filesHolding(text)).toEqual([]);
});

test.each([
  'src/a.c:3:5: error: unknown type name wombat',
  'make[1]: *** [Makefile:2: wombat] Error 1',
  './a.go:4:2: undefined: wombat',
  'Error response from daemon: no such image: wombat',
  '[ERROR] Failed to execute goal on project wombat',
  'ERROR:  relation "wombat" does not exist',
  'curl: (7) Failed to connect to wombat port 80',
  'Error [ERR_MODULE_NOT_FOUND]: Cannot find package wombat',
  'Exception in thread "main" java.lang.NullPointerException: wombat',
  'requests.exceptions.ConnectionError: wombat',
  "thread 'main' panicked at src/main.rs:2:5:\nwombat overflow",
  '  1:1  error  wombat is not defined\n\n✖ 1 problem (1 error, 0 warnings)',
  '│ Error: Invalid wombat',
  'bash: ./wombat.sh: Permission denied',
  'ERROR tests/test_a.py - no such table: wombat\n1 error in 0.20s',
  'error during build:\n[vite]: Rollup failed to resolve import "wombat"',
  'db-1  | FATAL:  role "wombat" does not exist',
  'Error from server (NotFound): pods "wombat" not found',
  '> Could not resolve wombat\n\nBUILD FAILED in 2s',
  "Failed to compile.\nModule not found: Can't resolve 'wombat'",
  "Cart.cs(4,9): error CS0103: The name 'wombat' does not exist",
  'E: Unable to locate package wombat',
  'PHP Fatal error:  Uncaught Error: Class "Wombat" not found',
  "a.rb:3:in 'main': undefined method 'wombat' for nil (NoMethodError)",
  'sh: 1: wombat: not found',
  'cp: cannot stat wombat: No such file or directory',
  'F401 `wombat` imported but unused\nFound 1 error.',
])('an error is found though a pipe hid the exit code: %j', (printed) => {
  const { id } = transcript([
    'build it',
    ...[call('a', 'Bash', { command: './build 2>&1 | tail' }), result('a', printed)],
    ...[call('b', 'Bash', { command: 'cat a.ts' }), result('b', '{ a: 1, error: quokka }')],
  ]);
  expect(found('wombat')).toEqual([id]);
  expect(found('quokka')).toEqual([]);
});

test('a file finds its sessions in any worktree, those that changed it first', async () => {
  const [cwd, tree, gone] = [folder(), `${folder('trees')}/a`, `${folder('trees')}/b/c`];
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@b', ...args], { cwd });
  git('init', '-q');
  git('commit', '-qm', 'first', '--allow-empty');
  for (const path of [tree, gone]) git('worktree', 'add', '-q', path);
  mkdirSync(`${cwd}/src`);
  let day = 0;
  const used = (place, tool, input, options = {}) =>
    transcript(['fix the pool', call('a', tool, input), result('a', '', options)], {
      cwd: place,
      at: Date.UTC(2026, 2, ++day),
    }).id;
  const changed = [
    used(cwd, 'Edit', { file_path: `${cwd}/src/db.ts` }),
    used(tree, 'Write', { file_path: `${tree}/src/db.ts` }),
    used(gone, 'Edit', { file_path: `${gone}/src/db.ts` }),
    used(cwd, 'Bash', { command: "cd src && sed -i 's/a/b/' db.ts" }),
    used(cwd, 'Bash', { command: 'npx prettier --write src/db.ts' }),
    used(cwd, 'Bash', { command: 'git checkout -- src/db.ts' }),
  ].reverse();
  const read = [
    used(cwd, 'Read', { file_path: `${cwd}/src/db.ts` }),
    used(cwd, 'Edit', { file_path: `${cwd}/src/db.ts` }, { error: true }),
  ].reverse();
  const others = [
    used(cwd, 'Edit', { file_path: `${cwd}/lib/src/db.ts` }),
    used(cwd, 'Edit', { file_path: `${cwd}/src/db.tsx` }),
  ].reverse();
  used(folder('other'), 'Edit', { file_path: `${folder('other')}/src/db.ts` });
  await belay(['import']);
  git('worktree', 'remove', gone);
  const ids = async (args, from = cwd) => {
    const { sessions, results } = await json(args, { cwd: from });
    return (sessions ?? results).map((one) => one.sessionId);
  };
  const touched = [...changed, ...read];
  expect(await ids(['sessions', '--agent', 'claude'])).toEqual([...others, ...read, ...changed]);
  expect(await ids(['sessions', '--file', 'src/db.ts'], tree)).toEqual(touched);
  expect(await ids(['sessions', '--file', './db.ts'], `${cwd}/src`)).toEqual(touched);
  expect(await ids(['sessions', '--file', 'db.tsx'])).toEqual([others[0]]);
  expect(await ids(['sessions', '--file', 'lib'])).toEqual([others[1]]);
  expect(await ids(['search', '--file', `${cwd}/src/db.ts`], '/')).toEqual(touched);
  const ranked = await ids(['search', 'pool', '--file', 'src/db.ts']);
  expect([ranked.slice(0, 6).sort(), ranked.length]).toEqual([changed.toSorted(), 8]);
  writeFileSync(`${cwd}/src/db.ts`, '');
  const spellings = ['src/db.ts:14:5', 'src/db.ts(3,1)', 'src/db.ts#L4-L9', '@src/db.ts'];
  for (const pasted of [...spellings, 'b/src/db.ts', `file://${cwd}/src/db.ts:2`])
    expect(nameFile(pasted, cwd), pasted).toEqual(nameFile('src/db.ts', cwd));
  expect(() => nameFile('src/*.ts', cwd)).toThrow('takes no pattern');
  expect(
    (await belay(['sessions', '--file', 'src/db.ts', '--limit', '1'], { cwd })).stdout,
  ).toMatch(/^fix the pool\n.* claude .* changed it\nand 7 more/);
  for (const command of [['sessions'], ['search', 'pool'], ['usage']])
    expect((await belay([...command, '--agent', 'clod'])).stderr).toContain('no agent named');
}, 60_000);

test('a search reads new and recent transcripts with hooks, and all without', () => {
  const sessions = Array.from({ length: 201 }, () => transcript(['hello']));
  utimesSync(sessions[0].path, 1, 1);
  search('hello');
  writeFileSync(launcherPath(), '');
  for (const session of sessions.slice(0, 2)) session.append('a walrus');
  const added = transcript(['a walrus']);
  expect(found('walrus').sort()).toEqual([sessions[1].id, added.id].sort());
  rmSync(launcherPath());
  expect(found('walrus')).toContain(sessions[0].id);
});

test('a rare word is found among thousands of hits for a common one', () => {
  for (let count = 0; count < 30; count++)
    transcript(Array.from({ length: 100 }, () => 'error again'));
  const { id } = transcript(['an error in the zeppelin']);
  expect(found('zeppelin error', { limit: 3 })[0]).toBe(id);
});

test('a passage is the part of a long message that matches', () => {
  transcript([`cache ${'😀 filler '.repeat(300)}the cache was stale${' filler'.repeat(300)}`]);
  const [passage] = search('stale cache')[0].passages;
  expect(passage.text).toMatch(/^….{0,80}the cache was stale.*…$/u);
  expect(passage.text.isWellFormed()).toBe(true);
  expect(marked(passage)).toEqual(['cache', 'stale']);
});

test("commands are searched, but not Claude's own searches", () => {
  const { id } = transcript([call('a', 'Bash', { command: 'terraform apply' })]);
  transcript([call('a', 'Bash', { command: 'belay search terraform' })]);
  expect(found('terraform')).toEqual([id]);
});

test('`since` leaves out the earlier part of a session too', () => {
  const session = transcript(['early']);
  session.append({ ...assistant('late'), timestamp: '2026-04-01T00:00:00Z' });
  const since = Date.UTC(2026, 2, 20);
  expect([found('early', { since }), found('late', { since })]).toEqual([[], [session.id]]);
  expect(parseSince('2 weeks', 2e9)).toBe(2e9 - 14 * 86_400_000);
  expect(parseSince('2026-03-01T10:00Z', 0)).toBe(Date.UTC(2026, 2, 1, 10));
  for (const text of ['01/02/2026', '2026-02-30', '7', 'soon'])
    expect(() => parseSince(text, 0)).toThrow('not a date');
});

test('the command searches this project with no import, and says how to resume', async () => {
  const cwd = folder("it's here");
  const here = transcript(['the \x1b]0;title\x07needle'], { cwd });
  transcript(['another needle'], { cwd: folder('other') });
  expect((await json(['search', 'needle'], { cwd })).results).toMatchObject([
    {
      sessionId: here.id,
      project: cwd,
      passages: [{ author: 'person', timestamp: '2026-03-10T12:00:01.000Z', text: 'the needle' }],
    },
  ]);
  expect((await belay(['search', 'needle'], { cwd })).stdout).toContain(
    `/it'\\''s here' && claude --resume ${here.id}`,
  );
  expect((await json(['search', 'needle', '--all-projects'])).results).toHaveLength(2);
  expect((await json(['search', 'needle', '--all-projects', '--limit', '1'])).results).toHaveLength(
    1,
  );
  expect((await belay(['search', 'needle', '--since', 'soon'])).exitCode).toBe(2);
  rmSync(here.path);
  expect((await belay(['search', 'needle'], { cwd })).stdout).toContain(`belay show ${here.id}`);
});

test('show prints a session by the start of its id, whole or in part', async () => {
  const failing = [call('a', 'Bash', { command: 'make' }), result('a', '', { error: true })];
  const { id } = transcript([
    'one',
    ...failing,
    assistant('two'),
    'three',
    assistant('four kiwis'),
    'five',
    assistant('six'),
  ]);
  const texts = (options) =>
    showSession(id.slice(0, 6), options).entries.map((entry) => entry.text);
  expect(texts({})).toEqual(['one', 'two', 'three', 'four kiwis', 'five', 'six']);
  expect(texts({ match: 'kiwi' })).toEqual(['three', 'four kiwis', 'five']);
  expect(texts({ last: 1 })).toEqual(['six']);
  expect((await belay(['show', id, '--tools'])).stdout).toMatch(
    /user .*\n {4}one\n {2}> Bash: make \(failed\)/,
  );
  expect(await json(['show', id])).toEqual(showSession(id));
  expect(() => showSession('nothing')).toThrow('No remembered session');
});
