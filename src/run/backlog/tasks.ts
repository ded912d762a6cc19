import { BelayError, UsageError } from '../../system/errors.ts';
import { readInput } from '../../system/input.ts';
import { countOf, oneLine, plainText } from '../../system/text.ts';
import type { ItemSpec } from '../spec.ts';
import { digest, slugOf } from '../workspace/names.ts';
import type { Draft } from './draft.ts';
import { looksLikeJson, readJsonList } from './json-list.ts';
import { inDependencyOrder } from './schedule.ts';
import { readTextList } from './text-list.ts';

export interface TaskList {
  /** What is left to do, each after the items that it depends on. */
  tasks: ItemSpec[];
  ticked: ItemSpec[];
}

const ITEM_LIMIT = 10_000;
const ID_LIMIT = 200;

/** Reads a task list from a file, or from standard input for `-`. */
export async function readTasks(file: string): Promise<TaskList> {
  const source = file === '-' ? 'The task list' : file;
  if (file === '-' && process.stdin.isTTY) {
    throw new UsageError('--tasks - reads standard input, and nothing is piped in.', 'Pipe a list in, or name a file.');
  }
  const text = await readInput(file, { name: source, limitMb: 16, mendIfLarger: 'Split it into several lists.' });
  return parseTasks(text, source);
}

export function parseTasks(raw: string, source: string): TaskList {
  if (raw.includes('\0')) {
    throw new BelayError(`${source} is not text.`, 'Save it as Markdown, plain lines, JSON or JSON Lines.');
  }
  // A list that was copied from a chat or a terminal comes inside a code fence, or with colour codes.
  const text = withoutFence(plainText(raw));
  const isJson = /\.(jsonl?|jsonc|ndjson)$/i.test(source) || looksLikeJson(text);
  const drafts = isJson ? readJsonList(text, source) : readTextList(text);
  if (drafts.length === 0 && !(isJson && text.trim())) {
    throw new BelayError(`${source} has no items.`, 'Write one a line, such as "- [ ] Fix the login page".');
  }
  if (drafts.length > ITEM_LIMIT) {
    const cause = `${source} has ${countOf(drafts.length, 'item')}, and a run takes at most 10,000.`;
    throw new BelayError(cause, 'Split it into several lists.');
  }
  const ids = assignIds(drafts, source);
  const open = new Set(drafts.filter(({ ticked }) => !ticked).map((draft) => ids.get(draft)));
  const dependenciesOf = dependencyFinder(ids, source);
  const tasks = new Map<string, ItemSpec>();
  for (const [draft, id] of ids) {
    const named = draft.ticked ? [] : dependenciesOf(draft).filter((other) => open.has(other));
    const dependsOn = [...new Set([...(tasks.get(id)?.dependsOn ?? []), ...named])];
    tasks.set(id, { id, title: draft.title, body: draft.body, dependsOn, data: draft.data });
  }
  const all = [...tasks.values()];
  return {
    tasks: inDependencyOrder(all.filter(({ id }) => open.has(id))),
    ticked: all.filter(({ id }) => !open.has(id)),
  };
}

function withoutFence(text: string): string {
  const [before = '', inside = '', after, ...more] = text.split(/^```\w*$/m);
  return after?.trim() === '' && !before.trim() && more.length === 0 ? before + inside : text;
}

/** The one item of a run without a list. */
export function taskOf(text: string): ItemSpec {
  const [title = '', ...body] = text.trim().split('\n');
  return { id: idFromText(title), title, body: body.join('\n').trim(), dependsOn: [], data: {} };
}

function idFromText(title: string, more = ''): string {
  return `${slugOf(title) || 'item'}-${digest(keyOf(title) + more, 6)}`;
}

function keyOf(title: string): string {
  return title.normalize('NFC').toLowerCase();
}

/** An item that is written twice gets one id, and so is done once. */
function assignIds(drafts: readonly Draft[], source: string): Map<Draft, string> {
  const detailOf = ({ section, body }: Draft): string => `\0${section}\0${body}`;
  const textOf = (draft: Draft): string => keyOf(draft.title) + detailOf(draft);
  const firstByTitle = new Map(drafts.toReversed().map((draft) => [keyOf(draft.title), draft]));
  const shared = new Set(
    drafts
      .filter((draft) => textOf(firstByTitle.get(keyOf(draft.title)) ?? draft) !== textOf(draft))
      .map(({ title }) => keyOf(title)),
  );
  const ids = new Map<Draft, string>();
  const owners = new Map<string, Draft>();
  for (const draft of drafts) {
    const at = `${source}, ${draft.where}`;
    if (!draft.title) throw new BelayError(`${at}: this item has no title.`, 'Say what is to be done.');
    const id =
      draft.id?.replace(/^#/, '') || idFromText(draft.title, shared.has(keyOf(draft.title)) ? detailOf(draft) : '');
    if (id.length > ID_LIMIT) throw new BelayError(`${at}: its id is longer than 200 characters.`, 'Shorten it.');
    const owner = owners.get(id) ?? draft;
    if (textOf(owner) !== textOf(draft)) {
      throw new BelayError(`${at}: the id "${oneLine(id)}" is also that of ${owner.where}.`, 'Give each item its own.');
    }
    owners.set(id, owner);
    ids.set(draft, id);
  }
  return ids;
}

function dependencyFinder(ids: ReadonlyMap<Draft, string>, source: string): (draft: Draft) => string[] {
  const known = new Set(ids.values());
  const byTitle = new Map<string, Set<string>>();
  for (const [{ title }, id] of ids)
    byTitle.set(keyOf(title), (byTitle.get(keyOf(title)) ?? new Set<string>()).add(id));

  const find = (name: string, { where }: Draft): string => {
    const id = name.replace(/^#/, '');
    if (known.has(id)) return id;
    const [match, another] = byTitle.get(keyOf(name)) ?? [];
    if (match && !another) return match;
    throw new BelayError(
      `${source}, ${where}: it depends on "${oneLine(name, 80)}", and ${another ? 'several items have that title' : 'no item has that id or title'}.`,
      'Give the other item an id, as in "- [ ] Add the table (id: schema)", and write "(after: schema)" here.',
    );
  };
  return (draft) => [
    ...draft.after.map((name) => find(name, draft)),
    ...draft.afterIssues.filter((number) => known.has(number) && number !== ids.get(draft)),
    ...draft.parts.flatMap((part) => ids.get(part) ?? []),
  ];
}
