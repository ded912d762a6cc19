import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BelayError } from '../../system/errors.ts';
import { readiness } from './schedule.ts';
import { parseTasks, readTasks, taskOf } from './tasks.ts';

const tasksOf = (text) => parseTasks(text, 'list').tasks;
const titlesOf = (text) => tasksOf(text).map(({ title }) => title);

const FORMS = {
  checklist: '- [ ] Fix a\n- [x] Old\n- [ ] Fix b\n',
  'title and prose': '# Sprint\n\nSome words.\n- a remark\n\n## Now\n* [ ] Fix a\n+ [X] Old\n1. [ ] Fix b\n\nThanks',
  'sloppy boxes': '-[ ] Fix a\n[] Fix b\n- [ x ] Old\n- [ ]\n',
  'boxes in progress': '- [ ] Fix a\n- [~] Fix b\n- [ ] ~~Old~~',
  'before and after': '- [ ] Fix a\n  - Before: 3s\n  - After: 1s\n- [/] Fix b',
  'typed boxes': '☐ Fix a\n☑ Old\n•\t[ ]\u00a0Fix  b',
  'code and comments': '---\ntitle: x\n---\n- [ ] Fix a\n```\n- [ ] no\n```\n<!--\n- [ ] no\n-->\n- [ ] Fix b',
  'indented list': 'Backlog\n\n  - Fix a\n  - Fix b',
  bullets: 'What we need\n\n- Fix a\n  - a note\n- ~~Old~~\n\n---\n2) Fix b\n',
  lines: 'Fix a\n\n  \nFix b',
  'lines under a heading': '# Tasks\nFix a\nFix b',
  'lines under a title': 'Things to do:\nFix a\nFix b',
  'lines under a bare title': 'Sprint backlog\n\nFix a\nFix b',
  'lines under an underlined title': 'Week 12\n=======\nFix a\nFix b',
  'JSON strings': '["Fix a", "Fix b",] // later',
  'JSON objects': '[{"Title":"Fix a"},{"title":"Old","done":true},{"task":"Fix b","body":null}]',
  'wrapped JSON': '{"tasks":[{"title":"Fix a"},{"title":"Old","state":"CLOSED"},{"title":"Fix b"}]}',
  'JSON Lines': '{"title":"Fix a"}\n\n{"title":"Fix b"}\n',
  'a copy from a chat': '```json\n["Fix a", "Fix b"]\n```\n',
  colours: '\x1b[32m- [ ] Fix a\x1b[0m\n- [ ] Fix b',
  twice: 'Fix a\nFix b\nFix a',
};

test.each(Object.entries(FORMS))('the same two items are read from: %s', (_form, text) => {
  expect(tasksOf(text).map(({ id, title }) => ({ id, title }))).toEqual(
    ['Fix a', 'Fix b'].map((title) => ({ id: taskOf(title).id, title })),
  );
});

test('lines that only look like something else stay items', () => {
  const lines = ['[bug] Crash', '#12 again', '--force is ignored', '[x](http://a.test) is dead', 'Nap (after lunch)'];
  expect(titlesOf(lines.join('\n'))).toEqual(lines);
});

test('a nested box is an item that its parent waits for, and other nested lines are notes', () => {
  const [child, parent] = tasksOf(
    '- [ ] Login\n  Keep the form.\n    - small\n\t- [ ] Tests\n\t\tBoth ways\n  - [x] Design',
  );
  expect(child).toMatchObject({ title: 'Tests', body: 'Part of: Login\n\nBoth ways' });
  expect(parent).toMatchObject({ title: 'Login', body: 'Keep the form.\n  - small', dependsOn: [child.id] });
});

test('items come after what they depend on, named by id or title', () => {
  const tasks = tasksOf(
    '- [ ] Page (after: api, Write docs, old)\n- [ ] API (id: api)\n  depends on: db\n- [ ] Table [id: db]\n- [ ] Write docs\n- [x] Old (id: old)',
  );
  expect(tasks.map(({ title }) => title)).toEqual(['Table', 'API', 'Write docs', 'Page']);
  expect(tasks[3].dependsOn).toEqual(['api', tasks[2].id]);
});

test("gh's issues keep their numbers, and depend on the open issues that they name", () => {
  const issues = [
    { number: 9, id: 'I_kw', title: 'Page', body: 'Soon.\r\nDepends on #7 and #3' },
    { number: 7, id: 'I_kx', title: 'API', body: '' },
  ];
  expect(tasksOf(JSON.stringify(issues))).toMatchObject([
    { id: '7', dependsOn: [] },
    { id: '9', body: 'Soon.\nDepends on #7 and #3', dependsOn: ['7'], data: issues[0] },
  ]);
  expect(tasksOf('[]\n')).toEqual([]);
});

test('one title under two headings is two items, whose ids outlast a tick', () => {
  const ids = (box) => tasksOf(`# API\n- [${box}] Add tests\n# Web\n- [ ] Add tests`).map(({ id }) => id);
  expect(new Set(ids(' ')).size).toBe(2);
  expect(ids('x')).toEqual(ids(' ').slice(1));
});

test.each([
  ['X (after: a)\nA (id: a) (after: b)\nB (id: b) (after: a)', 'cycle: a → b → a'],
  ['A\nB (after: c)', 'line 2: it depends on "c"'],
  ['A (id: a)\nB (id: a)', 'line 2: the id "a" is also that of line 1'],
  ['[{"title":"a"},\n{"title" "b"}]', 'not valid JSON (line 2'],
  ['{"title":"a"}\n{"title":', 'not valid JSON (line 2'],
  ['[{"number":1}]', 'item 1: this item has no "title"'],
  ['# Only a title\n', 'has no items'],
  ['PK\0\0', 'is not text'],
])('%j is refused', (text, cause) => {
  expect(() => tasksOf(text)).toThrow(cause);
});

test('a list of 10,000 chained items is read, and a longer one is refused', () => {
  const chain = Array.from({ length: 10_000 }, (_, n) => `T${n} (id: ${n}) ${n < 9999 ? `(after: ${n + 1})` : ''}`);
  expect(tasksOf(chain.join('\n'))[0].id).toBe('9999');
  expect(() => tasksOf(`${chain.join('\n')}\nMore`)).toThrow('at most 10,000');
});

test.each(['utf8', 'utf16le'])('a file saved as %s with a BOM and CRLF reads like a clean one', async (encoding) => {
  const file = join(process.env.HOME, 'tasks.md');
  writeFileSync(file, '\uFEFF- [ ] Café\r\n  Note\r\n', encoding);
  expect(await readTasks(file)).toEqual(parseTasks('- [ ] Café\n  Note\n', 'list'));
  await expect(readTasks(`${file}x`)).rejects.toThrow('does not exist');
});

test('an id never depends on the position, and any text is read or refused with a reason', () => {
  const titles = fc.uniqueArray(fc.stringMatching(/^[a-z]{1,4} [a-z$`;']{1,8}$/), { minLength: 1 });
  const idsOf = (list) =>
    new Map(tasksOf(list.map((title) => `- [ ] ${title}`).join('\n')).map((t) => [t.title, t.id]));
  fc.assert(
    fc.property(titles, (list) => void expect(idsOf(list.toReversed())).toEqual(idsOf(list))),
    { seed: 6 },
  );
  const pieces = fc.constantFrom('- ', '[ ] ', '[x]', '\n', '  ', '```', '(after: a)', '(id: a)', 'a', '{"', '[', '#');
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 30 }), (parts) => {
      try {
        return tasksOf(parts.join('')).every(({ id, title }) => id && title);
      } catch (error) {
        return error instanceof BelayError;
      }
    }),
    { seed: 6, numRuns: 500 },
  );
});

test.each([
  [{ a: 'done', b: 'done' }, { state: 'ready' }],
  [
    { a: 'done', b: 'parked' },
    { state: 'waiting', reason: 'it waits for b' },
  ],
  [
    { a: 'running', b: 'failed' },
    { state: 'skipped', reason: 'it depends on b, which failed' },
  ],
  [
    { a: 'skipped', b: 'done' },
    { state: 'skipped', reason: 'it depends on a, which was skipped' },
  ],
])('with dependencies %j an item is %j', (statuses, expected) => {
  expect(readiness({ id: 'c', dependsOn: ['a', 'b'] }, (id) => statuses[id])).toEqual(expected);
});
