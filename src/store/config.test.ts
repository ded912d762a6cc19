import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ensureFolder } from '../os/paths.ts';
import { configPath, readConfig } from './config.ts';
import { parseConfig } from './settings/schema.ts';

test.each([
  ['{\n"guard": {}\n"context": {}\n}', 'line 3: comma expected'],
  ['['.repeat(200_000), 'it is nested too deeply'],
])('a config that is not JSON is refused with its cause (%#)', (text, cause) => {
  ensureFolder();
  writeFileSync(configPath(), text);
  expect(readConfig).toThrow(`config.json is not valid JSON (${cause}).`);
});

const patterns = (text) => `{"redact": {"patterns": ["${text}"]}}`;
const exclude = (text) => `{"memory": {"exclude": ["${text}"]}}`;

test.each([
  [patterns(String.raw`\bACME-\d+`), 'double each backslash'],
  [patterns(String.raw`\bACME-\\d+`), 'backspace'],
  [patterns('/ACME/g'), 'leave out the slashes'],
  [patterns(String.raw`/ACME-\\d+/`), 'leave out the slashes'],
  [patterns('/api/v1/ACME/g'), 'any flags'],
  [patterns('#ACME#i'), 'any flags'],
  [patterns("r'ACME'"), 'the quotes'],
  [patterns(String.raw`\\<ACME\\>`), 'how grep writes it'],
  [patterns(String.raw`ACME-[0-9]\\{3\\}`), 'how grep writes it'],
  [patterns(String.raw`ACME-[0-9]\\+`), 'how grep writes it'],
  [patterns(String.raw`ACME-\\(1\\|2\\)`), 'how grep writes it'],
  [patterns(String.raw`ACME-\\\\w+`), 'too many backslashes'],
  [patterns("'ACME-[0-9]+'"), 'the quotes'],
  [patterns('`ACME-[0-9]+`'), 'the quotes'],
  [patterns('ACME-[0-9]{4}/g'), 'any flags'],
  [patterns('(?=ACME)'), 'masks nothing'],
  [patterns(''), 'it is empty'],
  [patterns('(?i)ACME'), 'not a regular expression'],
  [patterns(String.raw`ACME-\\p{L}+`), '\\p has no meaning'],
  [patterns(String.raw`\\AACME\\z`), '\\A has no meaning'],
  [patterns('ACME-[[:digit:]]+'), 'no classes'],
  [patterns('ACME-[0-9]{,5}'), 'plain text'],
  [patterns('AC\u200bME'), 'invisible'],
  [exclude('~/clients '), 'ends with a space'],
  [exclude('clients'), 'must start with'],
  [exclude('/home/$USER/clients'), 'not expanded'],
  [exclude('~/a, ~/b'), 'a string of its own'],
  [exclude('~/clients/.*'), 'wildcards'],
  [exclude('~/clients/...'), 'wildcards'],
  [exclude('~/clients/acme/.git'), 'Name that folder'],
  [exclude(process.execPath), 'Name that folder'],
  [exclude('~/{a,b}'), 'wildcards'],
  [exclude(String.raw`~/My\\ Clients`), 'backslashes'],
  ['{"memory": {"exclude": ["~/a"]},\n"memory": {}}', 'gives "memory" twice (line 2)'],
  ['{"redact": {"patterns": ["ACME"], "patterns": []}}', 'gives "redact.patterns" twice'],
])('a privacy setting that cannot work is refused: %s', (text, cause) => {
  expect(() => parseConfig(text, 'config.json')).toThrow(cause);
  expect(() => parseConfig(text, 'config.json')).not.toThrow(/ACME(?!-\\\\d)/);
});

test.each([
  patterns(String.raw`\\bACME-\\d{2,5}\\b`),
  patterns('/srv/clients/'),
  patterns('/srv/clients/img'),
  patterns(String.raw`\\<id\\>.*\\</id\\>`),
  patterns('(?<=id )[0-9]+(?=;)'),
  patterns(String.raw`C:\\\\Users\\\\\\w+\\n\\u00e9`),
  exclude('~/My Clients/*-secret/**'),
])('one that can is taken: %s', (text) => {
  expect(parseConfig(text, 'config.json')).toMatchObject(JSON.parse(text));
});
