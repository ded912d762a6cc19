import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { spellOutRequest } from './spell-out.ts';

const write = (content) => ['Write', { content }];
const edit = (old_string, new_string, replace_all = false) => [
  'Edit',
  { old_string, new_string, replace_all },
];

test.each([
  ['a\nb\nc\n', write('a\nB\nc\n'), '@@ -1,3 +1,3 @@\n a\n-b\n+B\n c'],
  ['a\nb\n', write(''), '@@ -1,2 +0,0 @@\n-a\n-b'],
  [undefined, write('new\u202e\n'), '@@ -0,0 +1,1 @@\n+new\\u{202e}'],
  ['a\n', write('a\n'), '(nothing changes)'],
  ['\0\x01', write('a\n'), 'replaces: all of a file that cannot be shown\n@@ -0,0 +1,1 @@\n+a'],
  ['x\ny\nx\n', edit('x', '$&'), '@@ -1,3 +1,3 @@\n-x\n+$&\n y\n x'],
  ['x\ny\nx\n', edit('x', 'z', true), 'replace_all: true\n@@ -1,3 +1,3 @@\n-x\n+z\n y\n-x\n+z'],
  ['a\r\nb\r\n', edit('a\nb', 'a\nc'), '@@ -1,2 +1,2 @@\n a\n-b\n+c'],
  ['other\n', edit('a\nb', 'a\nc'), '@@ -1,2 +1,2 @@\n a\n-b\n+c'],
])('a change to a file that holds %j is a diff (%#)', (before, [tool, input], shown) => {
  const folder = mkdtempSync(join(tmpdir(), 'spell-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'file');
  if (before !== undefined) writeFileSync(path, before);
  const { text, patch = '' } = spellOutRequest(tool, { file_path: path, ...input });
  expect(text).toBe(`file_path: ${path}\n${shown}`);
  expect(text.endsWith(patch)).toBe(true);
});

test('a command that looks like a diff stays a command', () => {
  expect(spellOutRequest('Bash', { command: 'ls\n@@ -1 +1 @@\nrm x' })).toEqual({
    text: '$ ls\n@@ -1 +1 @@\nrm x',
  });
});

test('hunks that an agent gives read as a diff, unless drawing them would hide a line', () => {
  const shown = (hunks) => spellOutRequest('Edit', { file_path: '/a', hunks });
  expect(shown('@@ -1 +1 @@\n-a\n+b\n').patch).toBe('@@ -1 +1 @@\n-a\n+b');
  expect(shown('@@ -1 +1 @@\n-a\nrm -rf b\n')).toEqual({ text: expect.stringContaining('rm -rf') });
});

test("each file of a patch has its own diff, and none of the request's fields is lost", () => {
  const files = [
    { file_path: '/no/such/a.js', content: 'new\n' },
    { file_path: '/b.py', moves_to: '/c.py', hunks: '@@ -1 +1 @@\n-a\n+b\u202e\n' },
    { file_path: '/d', hunks: '@@ -1 +1 @@\n-a\nrm -rf b' },
  ];
  const { text, parts } = spellOutRequest('Edit', { grantRoot: '/', files });
  expect(parts?.map(({ path, patch }) => [path, patch])).toEqual([
    [undefined, undefined],
    ['/no/such/a.js', '@@ -0,0 +1,1 @@\n+new'],
    ['/b.py', '@@ -1 +1 @@\n-a\n+b\\u{202e}'],
    [undefined, undefined],
  ]);
  expect(parts?.map((part) => part.text).join('\n\n')).toBe(text);
  expect(text).toMatch(/^grantRoot: \/\n.*moves_to: \/c\.py\n.*rm -rf b$/s);
});
