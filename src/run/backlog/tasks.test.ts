import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { dump } from 'js-yaml';
import { expect, test } from 'vitest';
import { BelayError } from '../../domain/errors.ts';
import { parseTasks, readTasks, summariseSkipped, taskOf } from './tasks.ts';

const tasksOf = async (text, name = 'list') => (await parseTasks(text, name)).tasks;
const titlesOf = async (text) => (await tasksOf(text)).map(({ title }) => title);

const FORMS = {
  checklist: '- [ ] Fix a\n- [x] Old\n- [ ] Fix b\n',
  'title and prose':
    '# Sprint\n\nSome words.\n- a remark\n\n## Now\n* [ ] Fix a\n+ [X] Old\n1. [ ] Fix b\n\nThanks',
  'sloppy boxes': '-[ ] Fix a\n[] Fix b\n- [ x ] Old\n- [ ]\n',
  'boxes in progress': '- [ ] Fix a\n- [~] Fix b\n- [ ] ~~Old~~',
  'before and after': '- [ ] Fix a\n  - Before: 3s\n  - After: 1s\n- [/] Fix b',
  'typed boxes': '☐ Fix a\n☑ Old\n•\t[ ]\u00a0Fix  b',
  'code and comments':
    '---\ntitle: x\n---\n- [ ] Fix a\n```\n- [ ] no\n```\n<!--\n- [ ] no\n-->\n- [ ] Fix b',
  'indented list': 'Backlog\n\n  - Fix a\n  - Fix b',
  bullets: 'What we need\n\n- Fix a\n  - a note\n- ~~Old~~\n\n---\n2) Fix b\n',
  lines: 'Fix a\n\n  \nFix b',
  'lines under a heading': '# Tasks\nFix a\nFix b',
  'lines under a title': 'Things to do:\nFix a\nFix b',
  'lines under a bare title': 'Sprint backlog\n\nFix a\nFix b',
  'lines under an underlined title': 'Week 12\n=======\nFix a\nFix b',
  'JSON strings': '["Fix a", "Fix b",] // later',
  'JSON objects': '[{"Title":"Fix a"},{"title":"Old","done":true},{"task":"Fix b","body":null}]',
  'wrapped JSON':
    '{"tasks":[{"title":"Fix a"},{"title":"Old","state":"CLOSED"},{"title":"Fix b"}]}',
  'JSON Lines': '{"title":"Fix a"}\n\n{"title":"Fix b"}\n',
  'a copy from a chat': '```json\n["Fix a", "Fix b"]\n```\n',
  colours: '\x1b[32m- [ ] Fix a\x1b[0m\n- [ ] Fix b',
  'a bullet wrapped without an indent': '- [ ] Fix\na\n- Fix b',
  'plain bullets and one tick': '- Fix a\n- [x] Old\n\n## Web\n- Fix b',
  'plain bullets beside ticked ones': '## Done\n- [x] Old\n## Web\n- Fix a\n- Fix b',
  'headings that close':
    '## Now\n- Fix a\n## Done (2)\n- Old\n### Web\n- [ ] Older\n' +
    '## Not doing\n- No\n## Later\n- Fix b',
  'more headings that close':
    "- Fix a\n- Fix b\n# ✅ Completed last week\n- A\n# Won't fix\n- B\n" +
    '# Phase 1 (done)\n- C\n# Notes\n- D',
  labels: 'Done:\n- Old\nTo do:\n- Fix a\n- Fix b\n**Cancelled**\n- No',
  'a closed bullet': '- Done\n  - Old\n- Fix a\n- Fix b',
  'a folded part':
    '- [ ] Fix a\n<details>\n<summary>Done</summary>\n- Old\n</details>\n\n- [ ] Fix b',
  marks:
    '- Fix a\n- A (done)\n- B ✅\n- ✅ C\n- [DONE] D\n- DONE: E\n- F - done\n' +
    '- G (wontfix: too slow)\n- ~~H~~ (moved)\n- Fix b',
  'a status under an item': '- Fix a\n- Old\n  - Status: done\n- Fix b',
  'marks with a remark':
    '- Fix a\n- A ✅ (PR #12)\n- B (done) - see #3\n- C (duplicate of #4)\n- D (merged)\n- Fix b',
  'marks as people type them':
    '- Fix a\n- Old DONE\n- B *(done)*\n- C (already done)\n- D #done\n- <del>E</del>\n' +
    '- F [x]\n- G (not needed)\n- Fix b',
  'headings in other words':
    "- Fix a\n- Fix b\n# What's done\n- A\n# Not doing for now\n- B\n# Not in scope\n- C\n" +
    '# Fixed bugs\n- D',
  'lines under a name': 'Payments Team\nFix a\nFix b',
  'lines under a release': 'Release 2.0\nFix a\nFix b',
  'CSV of cards': 'Card Name,Current status\nFix a,To Do\nOld,Done\nFix b,\n\nExported on 2 May',
  'CSV with dates': 'Task,Date completed\nFix a,\nOld,2024-01-02\nFix b,',
  'statuses in boxes':
    '["Fix a",{"title":"A","status":["done"]},{"title":"B","status":{"value":"done"}},"Fix b"]',
  'marks on plain lines': 'Fix a\n[x] Old\n✅ Older\nOldest (done)\nFix b\nDone\nGone',
  'lines right under a title': 'Sprint 12\nFix a\nFix b',
  'lines under any title': 'Website relaunch\n\nFix a\nFix b',
  'lines above a rule': 'Fix a\nFix b\n---\n',
  'headings with boxes': '# Plan\n## [ ] Fix a\n## [x] Old\nWords.\n## [ ] Fix b',
  CSV: 'Title,Status\nFix a,Open\nOld,Resolved\n,\n"Fix b",',
  'CSV with semicolons and a title':
    'Tasks\nSprint 12;;\n\nTask;Owner;Done\nFix a;Ann, Bo;\nOld;;x\nFix b;;no\nTotal;;1',
  'CSV with spaces': 'Title, Status\n"Fix a", todo\nFix b, "todo"',
  'CSV with sections': 'Task,Owner\nFix a,Ann\nDone,\nOld,Bo\nTo do,\nFix b,',
  'a board': 'Name,Section/Column\nFix a,Doing\nOld,Done\nFix b,Ideas',
  TSV: 'Summary\tState\nFix a\tTo Do\nOld\tWon’t Do\nFix b\tIn Progress',
  'a Markdown table':
    '# Plan\n\n| | Task |\n|-|:-|\n| [ ] | Fix a |\n| [x] | Old |\n| | Fix b |\nThanks',
  'a list beside a glossary': '- Fix a\n- Fix b\n\n| Name | Description |\n|-|-|\n| x | y |',
  YAML: 'tasks:\n  # soon\n  - title: Fix a\n  - title: Old\n    status: cancelled\n  - Fix b',
  'YAML strings': 'tasks:\n  - "Fix a"\n  - Fix b',
  'lists by status': '{"todo":["Fix a"],"done":["Old"],"in_progress":["Fix b"]}',
  'JSON values in a row': '[{"title":"Fix a"}][\n{"title":"Fix b"}\n]',
  'columns of cards':
    '{"columns":[{"name":"To do","cards":["Fix a","Fix b"]},{"name":"Done","cards":["Old"]}]}',
  'stories of an epic': '{"epics":[{"title":"Login","stories":["Fix a","Fix b"]}]}',
  'a Trello board': JSON.stringify({
    id: 'b',
    name: 'Board',
    lists: [
      { id: 1, name: 'Doing' },
      { id: 2, name: 'Done' },
      { id: 3, name: 'Spring', closed: true },
    ],
    cards: ['Fix a', 'Old', 'Older', 'Fix b'].map((name, n) => ({ name, idList: (n % 3) + 1 })),
  }),
  'marks with more in them':
    '- Fix a\n- A [DONE ✅]\n- B - DONE (Jan 3)\n- C (status: done)\n- D [status:: done]\n' +
    '- [Completed 2024-01-02] E\n- F ✅ done in abc1\n- **~~G~~**\n' +
    '- H @done(2024-01-02) @project(web)\n- Fix b',
  'boxes that are not quite boxes':
    '- Fix a\n- \\[x\\] A\n- **[x]** B\n- ［x］ C\n- [х] D\n- (x) Old\n- Fix b',
  'ticks and crosses beside boxes':
    'Web:\n  ☐ Fix a\n  ✔ Old @done (24-01-02)\n  ✘ No @cancelled (24-01-02)\n  ☐ Fix b',
  'headings that say what is closed':
    "- Fix a\n# Completed features\n- A\n# Previously completed\n- B\n# Won't implement\n- C\n" +
    '# Completed & verified\n- D\n# Completed orders\n- Fix b',
  'headings in other languages':
    '# Offen\n- Fix a\n# Erledigt\n- A\n# Terminé\n- B\n# 已完成\n- C\n# À faire\n- Fix b',
  'headings without a space': '#Todo\n- Fix a\n- Fix b\n\n#Done\n- Old',
  "Obsidian's comments": '- [ ] Fix a\n%%\n- [ ] No\n\n- [ ] Nor\n%%\n- [ ] Fix b',
  "Kiro's plan": '- [-] Fix a\n  - _Requirements: 1.1_\n- [x] Old\n- [ ] Fix b',
  'shares of one': 'Subject,% Complete\nFix a,0.000\nOld,1.000\nFix b,0.5',
  'shares of a hundred': 'Task,Percent complete\nFix a,0\nOld,100\nFix b,50',
  'days and months': 'Task,Done\nFix a,0.0\nOld,12.03\nFix b,',
  progress: 'Task,Progress\nFix a,1%\nOld,100%\nFix b,99.5%',
  "a spreadsheet's boxes": ',Task,Notes\nFALSE,Fix a,\nTRUE,Old,\nFALSE,Fix b,',
  'a column named by a tick': 'Task,✓\nFix a,FALSE\nOld,TRUE\nFix b,',
  'statuses in Spanish': 'Title;Estado\nFix a;Pendiente\nOld;Hecho\nFix b;',
  'other flags': JSON.stringify([
    { title: 'Fix a', implemented: false, deleted_at: null },
    { title: 'A', implemented: true },
    { title: 'B', is_archived: true },
    { title: 'C', deleted: true },
    { title: 'D', completedAt: 1704153600000 },
    { content: { title: 'E', type: 'PullRequest' }, status: 'Todo' },
    { fields: { 'System.Title': 'Fix b', 'System.State': 'Active' } },
  ]),
  'comments among lines':
    '// Mine, for now\nFix a\n//Fix c\n; no\n-- no\n% no\n%% no %%\n/* no */\n#Fix d\n' +
    '[//]: # (no)\n/*\n * Fix e\n\nFix f\n */\nFix b\n// the end',
  'comments among boxes':
    '- [ ] Fix a\n// - [ ] No\n#- [ ] No\n{/* no */}\n%% no\n- [ ] Nor\nno %%\n' +
    '// TODO: Sort these\n<!--\n// no\n- [ ] No\n-->\n```\n/* no\n```\n- [ ] Fix b',
  'rows that start with a target': 'Target,Title\n//api:test,Fix a\n//web/ui,Fix b',
  'a comment that heads': 'Fix a\nFix b\n// Done:\nOld',
  'comments among rows': 'Task,Status\nFix a,todo\n// No,todo\n// a, b, c\nFix b,',
  twice: 'Fix a\nFix b\nFix a',
};

test.each(Object.entries(FORMS))('the same two items are read from: %s', async (_form, text) => {
  expect((await tasksOf(text)).map(({ id, title }) => ({ id, title }))).toEqual(
    ['Fix a', 'Fix b'].map((title) => ({ id: taskOf(title).id, title })),
  );
});

test.each(['(A) Login due:2024-01-02', '2024-01-01 Fix login', 'Release notes +web'])(
  'the first line of a todo.txt is a task: %s',
  async (first) => {
    expect(await titlesOf(`${first}\nx Remove the flag\nx axis is cut`)).toEqual([
      first,
      'x axis is cut',
    ]);
  },
);

test('lines that only look like something else stay items', async () => {
  const lines = [
    '[bug] Crash',
    '#12 again',
    '--force is ignored',
    '[x](http://a.test) is dead',
    'Nap (after lunch)',
    'Fix getUser(id: number)',
    'Change f (id: string) to g',
    'Type `f (id: x)` and (id: a, b: c)',
    'Show ✅ on success',
    'Mark it done',
    '#bug Crash',
    '/*.js is served',
    '//src/api:test',
    '//:lint is slow',
    '// TODO: Cache it',
    '// FIXME(ann) Close it',
    '/* eslint */ is ignored',
    'Show ⛔ when it fails',
    'Open http://a.test // twice',
    'Set the state to DONE',
    'Rename find (id: UserId) and f(a)(id: x)',
    'Keep `a  b` and "c  d"',
  ];
  expect(await titlesOf(lines.join('\n'))).toEqual(lines);
});

test.each(['TODO: Fix it', 'Tasks page crashes on load', 'Sprint view is slow', 'Dark mode'])(
  'the first line %j is no title',
  async (line) => expect(await titlesOf(`${line}\nFix a\nFix b`)).toEqual([line, 'Fix a', 'Fix b']),
);

test('a note keeps its tabs', async () => {
  const [{ body }] = await tasksOf('- [ ] Make\n  ```\n  all:\n  \tcc a.c\n  ```');
  expect(body).toBe('```\nall:\n\tcc a.c\n```');
});

test('a nested box is an item that its parent waits for, and other lines are notes', async () => {
  const [child, parent] = await tasksOf(
    '- [ ] Login\n  Keep the form.\n    - small\n\t- [ ] Tests\n\t\tBoth ways\n  - [x] Design',
  );
  expect(child).toMatchObject({ title: 'Tests', body: 'Part of: Login\n\nBoth ways' });
  expect(parent).toMatchObject({
    title: 'Login',
    body: 'Keep the form.\n  - small',
    dependsOn: [child.id],
  });
});

test('items come after what they depend on, named by id or title', async () => {
  const tasks = await tasksOf(
    '- [ ] Page (after: api, Write docs, old)\n- [ ] API (id: api)\n  depends on: db\n' +
      '- [ ] Table [id: db]\n- [ ] Write docs\n- [x] Old (id: old)',
  );
  expect(tasks.map(({ title }) => title)).toEqual(['Table', 'API', 'Write docs', 'Page']);
  expect(tasks[3].dependsOn).toEqual(['api', tasks[2].id]);
});

test.each([
  ['🆔 db', '⛔ db,api-2'],
  ['🆔\uFE0Fdb', '⛔\uFE0F db , api-2'],
  ['🆔 db ⏫ 📅 2024-01-02', '🔁 every day ⛔ db,api-2 #web ^a1'],
  ['🆔\u00a0db', '⛔\u00a0db,\u00a0api-2'],
  [' [id:: db]', ' [dependsOn:: db,api-2]'],
  ['(id:: db)', '(dependsOn:: db, api-2)'],
  ['(id: db)', '(requires: db, api-2)'],
  ['(id: db)', '\n  **Depends on:** db, api-2'],
  ['(id: db) (blocks: page)', '(id: page)\n  - Blocked by: api-2'],
])('%j is waited for by %j', async (id, after) => {
  const { tasks, notes } = await parseTasks(
    `- [ ] Page ${after}\n- [ ] API 🆔 api-2 ⛔ old\n- [ ] Table ${id}\n` +
      '- [x] Old 🆔 old ✅ 2024-01-02',
    'list.md',
  );
  expect(tasks.map(({ title }) => title).join()).not.toMatch(/🆔|⛔|::/u);
  expect([tasks[2].dependsOn.toSorted(), notes]).toEqual([['api-2', 'db'], []]);
});

test("Obsidian's marks hold with words after them", async () => {
  expect(await titlesOf('- [ ] Page ⛔ db for now\n- [ ] Table 🆔 db (big)')).toEqual([
    'Table 🆔 db (big)',
    'Page ⛔ db for now',
  ]);
});

test('a plan names its tasks by number, and a blocker that is no item is told', async () => {
  const plan = '## Task 1: Page\n**Depends on**: Task 2\n## Task 2: API\nRequires: Node 20';
  const { tasks, notes } = await parseTasks(plan, 'plan.md');
  expect(tasks.map(({ title }) => title)).toEqual(['Task 2: API', 'Task 1: Page']);
  expect(notes).toEqual([expect.stringContaining('Node 20')]);
});

test('a comment is listed, and does not part an item from its notes', async () => {
  const { tasks, skipped } = await parseTasks('Fix a\n// why\n  // code\nFix b', 'list');
  expect(tasks).toMatchObject([{ title: 'Fix a', body: '// code' }, { title: 'Fix b' }]);
  expect(skipped).toEqual([{ line: 2, text: '// why', because: 'a comment' }]);
});

test("gh's issues keep their numbers, and depend on the open issues that they name", async () => {
  const issues = [
    { number: 9, id: 'I_kw', title: 'Page', body: 'Soon.\r\nDepends on #7 and #3' },
    { number: 7, id: 'I_kx', title: 'API', body: '' },
  ];
  expect(await tasksOf(JSON.stringify(issues))).toMatchObject([
    { id: '7', dependsOn: [] },
    { id: '9', body: 'Soon.\nDepends on #7 and #3', dependsOn: ['7'], data: issues[0] },
  ]);
  expect(await tasksOf('[]\n')).toEqual([]);
  const [long] = await tasksOf('[{"id":12345678901234567891,"title":"A"}]');
  expect(long.id).toBe('12345678901234567891');
});

test('one title under two headings is two items, whose ids outlast a tick', async () => {
  const ids = async (box) =>
    (await tasksOf(`# API\n- [${box}] Add tests\n# Web\n- [ ] Add tests`)).map(({ id }) => id);
  expect(new Set(await ids(' ')).size).toBe(2);
  expect(await ids('x')).toEqual((await ids(' ')).slice(1));
});

test('every other line is skipped, with its number and the reason', async () => {
  const text =
    '# Plan\nWords.\n- [ ] Fix a\n  <!-- hm -->\n- [x] Old\n  Note\n- [ ] Fix a\n\n' +
    '## Done\n- Older';
  const { skipped } = await parseTasks(text, 'list');
  expect(skipped.map(Object.values)).toEqual([
    [1, '# Plan', 'a heading'],
    [2, 'Words.', 'text outside any item'],
    [4, '<!-- hm -->', 'a comment'],
    [5, '- [x] Old', 'ticked'],
    [6, 'Note', 'ticked'],
    [7, '- [ ] Fix a', 'the same as line 3'],
    [9, '## Done', 'a heading'],
    [10, '- Older', 'under the heading Done'],
  ]);
  expect(summariseSkipped(skipped)).toContain('Skipping lines 5, 6: ticked.');
});

test.each([
  ['list.csv', 'Plan\nTitle,Body,Status\nA,"x\ny",todo\nB,,done', [1, 2, 5]],
  [
    'list.yaml',
    'name: Plan\ntasks:\n  - title: A # soon\n    body: |\n      # kept\n' +
      '  - title: B\n    done: yes',
    [1, 3, 6],
  ],
  [
    'list.json',
    '{"name": "Plan",\n"tasks": ["A", // soon\n\n{"title": "B",\n"done": true}]}',
    [1, 2, 4],
  ],
])('what is skipped in %s has its line', async (name, text, lines) => {
  const { tasks, skipped } = await parseTasks(text, name);
  expect(tasks.map(({ title }) => title)).toEqual(['A']);
  expect(skipped.map(({ line }) => line)).toEqual(lines);
});

test('a numbered heading is an item, with all that is under it', async () => {
  expect(
    await tasksOf('# Plan\n## Task 1: Login\nKeep it.\n\n- small\n## Task 2: Logout'),
  ).toMatchObject([
    { title: 'Task 1: Login', body: 'Keep it.\n\n- small' },
    { title: 'Task 2: Logout', body: '' },
  ]);
});

const bomb = Array.from(
  { length: 12 },
  (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`,
).join('\n');

test.each([
  ['X (after: a)\nA (id: a) (after: b)\nB (id: b) (after: a)', 'cycle: a → b → a'],
  ['A\nB (after: c)', 'line 2: it depends on "c"'],
  ['- [ ] A\n- [ ] B ⛔ c', 'line 2: it depends on "c"'],
  ['A\n/* no\nB', 'line 2: this comment is never closed'],
  ['/* no\n*/ Fix a', 'line 2: a comment ends within'],
  ['A (id: a)\nB (id: a)', 'line 2: the id "a" is also that of line 1'],
  ['[{"title":"a"},\n{"title" "b"}]', 'not valid JSON (line 2'],
  ['{"title":"a"}\n{"title":', 'not valid JSON (line 2'],
  ['[{"number":1}]', 'line 1: this item has no "title"'],
  ['[{"title":"a",\n"title":"b"}]', 'line 2: "title" is given twice'],
  [
    '[\n{"title":"a","status":"Simmering"}]',
    'line 2: belay does not know whether the status "Simmering"',
  ],
  ['Title,Done\na,maybe', 'line 2: belay does not know whether the "done" value "maybe"'],
  ['{"cards":[{"name":"a"}],"lists":[{"name":"Done"}]}', 'not clear which of cards, lists'],
  ['Task,Stand\na,open\nb,done', 'line 3: its "stand" is done, which may be the status'],
  ['Nr,Aufgabe,Stand\n1,Login,To Do\n2,Suche,Done', 'line 1: this is a table, and none'],
  ['# Only a title\n', 'has no items'],
  ['-- Fix a\n-- Fix b\n', 'has no items (line 2 is skipped: a comment)'],
  ['- [ ] a\n```\n- [ ] b', 'line 2: this code fence is never closed'],
  ['- a\n  ```\n  x\n- b', 'line 2: this code fence is never closed'],
  ['- a\n```\n- b\n```js\nx\n```', 'line 2: this code fence is never closed'],
  ['- [ ] a\n<<<<<<< HEAD\n- [x] b\n=======\n- [ ] b\n>>>>>>> c', 'line 2: a merge conflict'],
  ['- a\n<!-- x\n- b', 'line 2: this comment is never closed'],
  ['- [ ] a\n- [v] b', 'line 2: belay does not know whether [v] is ticked'],
  ['- ~~Use X~~ Use Y', 'line 1: only the start of this item is struck'],
  ['- Fix a\n- Login page: done', 'line 2: this item ends in ": done", which may be its status'],
  ['Fix a\nSlow search: **Fixed**.', 'line 2: this item ends in ": Fixed"'],
  ['Task\nFix a\nExport: cancelled', 'line 3: this item ends in ": cancelled"'],
  ['- Fix a\nFix b', 'line 2: this line reads like a task'],
  [
    'The login page is slow whenever somebody has more than ten\norders in the basket.',
    'line 2: this may be a task',
  ],
  [
    '## Fix login\nIt is slow.\n## Add search\nBy name.',
    'line 1: either the headings or the lines',
  ],
  ['## Fix login\nIt is slow.\n## Add search\n- by name', 'line 1: either the headings or'],
  ['Fix the page so that it\nremembers who came.', 'line 2: this may be a task'],
  ['Title,Status\nFix a, then b,todo', 'line 2: this row has 3 cells, and the header has 2'],
  ['| Task | Status |\n|-|-|\n| a | b | todo |', 'line 3: this row has 3 cells'],
  ['Title,Status\na,todo\n"b,todo\nc,todo', 'line 3: a quote opens here'],
  ['Title,Status\n"a,todo\nsay "b" now,todo', 'line 2: a quote opens here'],
  [
    'Aufgabe;Stand\nLogin;offen',
    'line 1: this is a table, and none of its columns (Aufgabe, Stand) is a title',
  ],
  ['| Task | Status | Who |\n|-|-|\n| a | todo |', 'line 1: this row belongs to no table'],
  ['| Task |\n|-|\n| a |\n\n| b |', 'line 5: this row belongs to no table'],
  ['[{"title":"a","dependsOn":[null]}]', 'line 1: its dependencies must be ids or titles'],
  ['- title: Fix bug #12', 'line 1: YAML takes all from the "#" on for a comment'],
  ['- title: a\n  body: b: c', 'not valid YAML (line 2'],
  [`a0: &a0 x\n${bomb}\ntasks:\n- title: a`, 'has aliases that expand'],
  ['tasks: &a\n- title: a\n  subtasks: *a', 'has aliases that expand'],
  ['<?xml version="1.0"?>\n<rss/>', 'is in a form that belay does not read'],
])('%j is refused', async (text, cause) => {
  await expect(tasksOf(text)).rejects.toThrow(cause);
});

test('a list of 10,000 chained items is read, and a longer one is refused', async () => {
  const chain = Array.from(
    { length: 10_000 },
    (_, n) => `T${n} (id: ${n}) ${n < 9999 ? `(after: ${n + 1})` : ''}`,
  );
  expect((await tasksOf(chain.join('\n')))[0].id).toBe('9999');
  const more = [...chain, 'More'];
  for (const text of [more.join('\n'), JSON.stringify(more), `Title,Done\n${more.join(',\n')}`]) {
    await expect(tasksOf(text)).rejects.toThrow('more than 10,000 items');
  }
});

test.each(['utf8', 'utf16le'])(
  'a file saved as %s with a BOM and CRLF reads like a clean one',
  async (encoding) => {
    const file = join(process.env.HOME, 'tasks.md');
    writeFileSync(file, '\uFEFF- [ ] Café\r\n  Note\r\n', encoding);
    expect(await readTasks(file)).toEqual(await parseTasks('- [ ] Café\n  Note\n', 'list'));
    await expect(readTasks(`${file}x`)).rejects.toThrow('does not exist');
  },
);

test('an id never depends on the position', async () => {
  const titles = fc.uniqueArray(fc.stringMatching(/^[a-z]{1,4} [a-z$`;']{1,8}$/), { minLength: 1 });
  const idsOf = async (list) =>
    new Map(
      (await tasksOf(list.map((title) => `- [ ] ${title}`).join('\n'))).map((t) => [t.title, t.id]),
    );
  await fc.assert(
    fc.asyncProperty(
      titles,
      async (list) => void expect(await idsOf(list.toReversed())).toEqual(await idsOf(list)),
    ),
    { seed: 6 },
  );
});

test('a text is refused with a cause, or each of its lines is in an item or skipped', async () => {
  const starts = fc.constantFrom(
    '',
    '',
    '- ',
    '- ',
    '- [ ] ',
    '- [x] ',
    '1. ',
    '[] ',
    '# ',
    '## [ ] ',
    '> ',
    '<b>',
    '| ',
    '{"',
  );
  const line = fc.oneof(
    {
      weight: 5,
      arbitrary: fc.tuple(
        fc.constantFrom('', '', '  ', '\t', '       '),
        starts,
        fc.constantFrom('', '', ':', ' ✅', ' -->'),
      ),
    },
    fc.constantFrom(
      '',
      '',
      '```',
      '  ```',
      '---',
      '===',
      '<!--',
      '// c',
      '/*',
      '*/',
      '-->',
      '## Done',
      'Done:',
      '| Task |\n|-|',
    ),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(line, { maxLength: 12, size: 'max' }), async (parts) => {
      const text = parts
        .map((part, n) =>
          typeof part === 'string' ? part : `${part[0]}${part[1]}Word${n}z${part[2]}`,
        )
        .join('\n');
      const list = await parseTasks(text, 'list.md').catch(
        (error) => void expect(error).toBeInstanceOf(BelayError),
      );
      if (!list) return;
      const told = [
        ...list.tasks.flatMap(({ title, body }) => [title, body]),
        ...list.skipped.map((one) => one.text),
      ].join();
      for (const word of text.match(/Word\d+z/g) ?? []) expect(told, text).toContain(word);
    }),
    { seed: 6, numRuns: 1000 },
  );
});

test('one list, written in every form, gives the same items', async () => {
  const words = fc.array(
    fc.constantFrom(
      'login',
      'café',
      'a, b',
      '"it"',
      'x;y',
      'p|q',
      'f(id: n)',
      '#12',
      'to: do',
      '日本',
      "it's",
      '$HOME',
      '<b>',
    ),
    { minLength: 1, maxLength: 4 },
  );
  const entry = fc.record({
    words,
    body: fc.array(words, { maxLength: 2 }),
    done: fc.boolean(),
    after: fc.nat(9),
  });
  const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`;
  const header = ['ID', 'Title', 'Description', 'Status', 'Depends on'];
  const cellsOf = ({ id, title, body, done, dependsOn }) => [
    id,
    title,
    body,
    done ? 'Done' : 'To do',
    dependsOn.join(),
  ];
  const separated = (by) => (list) =>
    [header, ...list.map(cellsOf)].map((cells) => cells.map(quoted).join(by)).join('\n');
  const noted = (start) => (list) =>
    list
      .map(
        (one) =>
          `${start(one)}${one.title} (id: ${one.id})` +
          `${one.dependsOn.map((id) => ` (after: ${id})`)}` +
          `${one.done && !start(one).includes('[') ? ' (done)' : ''}\n` +
          `${one.body.replace(/^/gm, '    ')}`,
      )
      .join('\n');
  const row = (cells) =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', '<br>')).join(' | ')} |`;
  const forms = [
    ['md', noted(({ done }) => (done ? '- [x] ' : '- [ ] '))],
    ['md', noted(() => '* ')],
    ['md', noted(() => '1. ')],
    ['txt', noted(() => '')],
    ['md', (list) => [header, header.map(() => '-'), ...list.map(cellsOf)].map(row).join('\n')],
    ['csv', separated(',')],
    ['csv', separated(';')],
    ['tsv', separated('\t')],
    ['yaml', (list) => dump({ tasks: list })],
    ['json', (list) => JSON.stringify(list, null, 2)],
    ['jsonl', (list) => list.map((one) => JSON.stringify(one)).join('\n')],
  ];
  await fc.assert(
    fc.asyncProperty(fc.array(entry, { minLength: 1, maxLength: 6 }), async (entries) => {
      const list = entries.map(({ words, body, done, after }, n) => ({
        id: `t${n}`,
        title: `Fix ${words.join(' ')}`,
        body: body.map((line) => `See ${line.join(' ')}`).join('\n'),
        done,
        dependsOn: after < n ? [`t${after}`] : [],
      }));
      const open = list.filter(({ done }) => !done);
      const expected = open.map(({ done, ...one }) => ({
        ...one,
        dependsOn: one.dependsOn.filter((id) => open.some((other) => other.id === id)),
      }));
      for (const [extension, write] of forms) {
        for (const name of [`list.${extension}`, 'a pipe']) {
          const tasks = await tasksOf(write(list), name);
          expect(
            tasks.map(({ data, ...task }) => task),
            `${name}\n${write(list)}`,
          ).toEqual(expected);
        }
      }
    }),
    { seed: 14, numRuns: 100 },
  );
});
