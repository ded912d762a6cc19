// Reads JSON and JSON Lines: strings, or objects such as those of `gh issue list --json`.

import { BelayError } from '../../system/errors.ts';
import { asObject, type JsonObject } from '../../system/json.ts';
import { parseJsonc } from '../../system/jsonc.ts';
import { type Draft, draftOf, namesIn } from './draft.ts';

// Field names in lower case and without `_` or `-`; the first that an item has is used.
const FIELDS = {
  id: ['id', 'key', 'identifier'],
  title: ['title', 'task', 'summary', 'name', 'text', 'prompt', 'description'],
  body: ['body', 'description', 'details', 'prompt'],
  after: ['dependson', 'after', 'dependencies', 'depends', 'deps', 'needs', 'blockedby'],
  state: ['done', 'completed', 'checked', 'closed', 'state', 'status'],
  list: ['tasks', 'items', 'issues', 'backlog'],
};
const FINISHED = /^(true|1|yes|x|done|closed|completed?|merged)$/i;

export function looksLikeJson(text: string): boolean {
  return /^\s*(\/\/.*\n\s*)*(\{\s*("|\/[/*]|\}\s*$)|\[\s*(["{]|\/[/*]|\]\s*$))/.test(text);
}

export function readJsonList(text: string, source: string): Draft[] {
  const whole = parseJsonc(text);
  const lines = text.split('\n');
  const isLines = !('value' in whole) && 'value' in parseJsonc(lines.find((line) => line.trim()) ?? '');
  const documents = isLines ? lines.map((line, index) => parseJsonc(line, index + 1)) : [whole];
  return documents.flatMap((document, line) => {
    if (!('value' in document)) {
      throw new BelayError(`${source} is not valid JSON (${document.mistake}).`, 'Fix that line, then try again.');
    }
    return entriesOf(document.value).map((entry, index) =>
      fromEntry(entry, isLines ? `line ${line + 1}` : `item ${index + 1}`, source),
    );
  });
}

function entriesOf(document: unknown): unknown[] {
  if (document === undefined) return [];
  if (Array.isArray(document)) return document;
  const list = pick(asObject(document) ?? {}, FIELDS.list);
  return Array.isArray(list) ? list : [document];
}

function fromEntry(entry: unknown, where: string, source: string): Draft {
  const refuse = (cause: string): BelayError =>
    new BelayError(
      `${source}, ${where}: ${cause}.`,
      'Write an item as a string, or as {"id": "api", "title": "…", "body": "…", "dependsOn": ["schema"]}.',
    );
  const data = typeof entry === 'string' ? { title: entry } : asObject(entry);
  if (!data) throw refuse('an item must be a string or an object');
  const heading = nameOf(pick(data, FIELDS.title));
  if (!heading) throw refuse('this item has no "title"');
  const [title = '', ...more] = heading.split(/\r?\n/);
  const notes = pick(data, FIELDS.body) ?? '';
  if (typeof notes !== 'string') throw refuse('its "body" must be a string');
  const body = [more.join('\n'), notes.trim() === heading ? '' : notes].join('\n').replace(/\r\n?/g, '\n').trim();
  const draft = draftOf(title, body, where);

  const listed = pick(data, FIELDS.after) ?? [];
  const after = (typeof listed === 'string' ? namesIn(listed) : [listed].flat()).map((name) => idOf(name) ?? '');
  if (after.includes('')) throw refuse('its dependencies must be ids or titles');
  return {
    ...draft,
    id: idOf(data) ?? draft.id,
    after: [...draft.after, ...after],
    ticked: FINISHED.test(String(pick(data, FIELDS.state))),
    data: typeof entry === 'string' ? {} : { ...data },
  };
}

/** An issue's `number` comes first, since GitHub's `id` is an opaque one that nobody refers to. */
function idOf(value: unknown): string | undefined {
  const object = asObject(value);
  return nameOf(object ? pick(object, ['number', ...FIELDS.id]) : value);
}

function nameOf(value: unknown): string | undefined {
  return typeof value === 'string' || typeof value === 'number' ? String(value).trim() || undefined : undefined;
}

function pick(object: JsonObject, names: readonly string[]): unknown {
  const fields = new Map(
    Object.entries(object).map(([key, value]) => [key.toLowerCase().replace(/[_ -]/g, ''), value]),
  );
  return names.map((name) => fields.get(name)).find((value) => value !== undefined && value !== null && value !== '');
}
