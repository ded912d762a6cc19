// What every reader of a task list gives back, and the notes that any item's text may carry.

import type { JsonObject } from '../../domain/json.ts';
import { plainText, regex } from '../../domain/text.ts';

/** A line that is no item, nor part of one. For a skipped record, `text` is its title. */
export interface Skipped {
  line: number;
  text: string;
  because: string;
}

/** Why an item is not to be done. */
export interface Skip {
  because: string;
  /** Only `postponed` work is still missing, and so holds up what depends on it. */
  kind: 'finished' | 'dropped' | 'postponed';
}

/** An item as its file spells it, before it has an id and its dependencies are looked up. */
export interface Draft {
  line: number;
  id: string | undefined;
  /** Other ids that its tracker knows it by. */
  aliases: string[];
  title: string;
  body: string;
  skip: Skip | undefined;
  after: Reference[];
  /** The items that name it as their blocker. Those that are not in the list do not matter. */
  blocks: string[];
  /** What the order of its file makes it wait for. */
  follows: readonly Draft[];
  /** The item that it is a part of, or that item's name. */
  parent: Draft | string | undefined;
  /** It only holds items, as a phase does. What waits for it waits for those. */
  isGroup?: boolean;
  /** The titles that it is nested under, outermost first. */
  partOf: string[];
  /** The heading that it stands under, which tells two items of one title apart. */
  section: string;
  /** In Markdown, the lines that it was read from. */
  lines: Omit<Skipped, 'because'>[];
  data: JsonObject;
}

export interface Reference {
  /** An id or a title. */
  name: string;
  /**
   * What it means if no item has that name. `unknown` is taken as closed, and the person is told.
   */
  ifAbsent: 'mistake' | 'open' | 'closed' | 'unknown';
}

/** Why a list is refused. Whoever knows the list's name makes a `BelayError` of it. */
export class Refusal extends Error {
  readonly line: number | undefined;
  readonly fix: string;

  constructor(line: number | undefined, cause: string, fix: string) {
    super(cause);
    this.line = line;
    this.fix = fix;
  }
}

export const ITEM_LIMIT = 10_000;

export function tooLarge(what = 'more than 10,000 items'): Refusal {
  const cause = `has ${what}, which is more than a run takes`;
  return new Refusal(undefined, cause, 'Split it into several lists.');
}

/** What a reader has found so far. */
export class Reading {
  readonly drafts: Draft[] = [];
  readonly skipped: Skipped[] = [];
  readonly notes: string[] = [];

  add(draft: Draft): Draft {
    if (this.drafts.push(draft) > ITEM_LIMIT) throw tooLarge();
    return draft;
  }

  skip(line: number, text: string, because: string): void {
    this.skipped.push({ line, text, because });
  }
}

/**
 * How often `character` occurs. Counting costs no memory, so it comes before a parser that would.
 */
export function occurrences(text: string, character: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) count++;
  return count;
}

// Not `getUser(id: n)`, `(id: string)`, `f (id: UserId) to g`, `(id: n, name: s)` or a link's text.
const NOTE = regex`/\`[^\`]{0,2000}\`|(?<=^|\s|(?:^|\s)[([][^()[\]]{1,200}[)\]])[([]\s?(?:(id)
  ::?\s?(?!(?:number|string|bigint|int(?:eger)?|str|[ug]uid|any|long|[iu](?:32|64)|(?:user|object|
  entity|node)?id)\s?[)\]])([^\s()[\],]{1,2000})\s?|(after|needs|depends(?:[ _-]?on)?|
  blocked[ _-]?by)(?:::?|(?= #\d))([^()[\]]{1,2000}))(?:\)(?!:| ?=>)|\](?!\(http))/gi`;
const FIELD = regex`/^[ \t]{0,16}(?:[-*+] )?(?:(id):[ \t]+([^\s,;]{1,2000})|(after|depends[ _-]?on)
  :[ \t](.{1,2000}))$/gim`;
// Obsidian's Tasks writes its fields last: only another field, a tag or a block's link follows.
const TASKS_FIELD = regex`/(?:🆔\uFE0F?\s{0,9}([\w-]{1,200})|⛔\uFE0F?\s{0,9}([\w-]{1,200}
  (?:\s{0,9},\s{0,9}[\w-]{1,200}){0,200}))
  (?=(\s{0,9}(?:$|[🆔⛔🔺⏫🔼🔽⏬🛫➕⏳⌛📅📆🗓✅❌🔁🏁])|\s{1,9}[#^]\S)|)/gu`;
// These may as well name a library or a person, so a name that is no item's is not a mistake.
const LOOSE_NOTE = /\s[([](requires|deps|dependencies|blocks):([^()[\]]{1,2000})[)\]]/gi;
const LOOSE_FIELD = regex`/^[ \t]{0,16}(?:[-*+] )?[*_]{0,2}(depends[ _-]?on|blocked[ _-]?by|needs|
  requires|deps|dependencies|prerequisites?|blocks)[*_]{0,2}::?[*_]{0,2}[ \t](.{1,2000})$/gim`;
const ISSUES = /\b(?:depends on|blocked by)[:*]{0,3}((?:[ ,]{1,3}(?:and )?#\d{1,12}){1,200})/gi;

/**
 * A draft from a title with notes such as `(id: api)` and `(after: schema)`, and a body that may
 * name issues.
 */
export function draftOf(text: string, body: string, line: number): Draft {
  const issues = [...body.matchAll(ISSUES)].flatMap(([, list]) => list?.match(/#\d+/g) ?? []);
  const words = plainText(text);
  const draft: Draft = {
    line,
    id: undefined,
    aliases: [],
    title: words
      .replace(TASKS_FIELD, (found, _id, _names, last) => (last === undefined ? found : ' '))
      .replace(NOTE, (found) => (found.startsWith('`') ? found : ' '))
      .replace(/`[^`]{0,2000}`|"[^"]{0,2000}"|(\s+)/g, (found, space) => (space ? ' ' : found))
      .trim(),
    body,
    skip: undefined,
    after: issues.map((name) => ({ name, ifAbsent: 'closed' })),
    blocks: [],
    follows: [],
    parent: undefined,
    partOf: [],
    section: '',
    lines: [],
    data: {},
  };
  for (const [, id, names = '', last] of words.matchAll(TASKS_FIELD)) {
    // Before other words it may be a picture in a sentence, so it counts only if it names an item.
    if (last !== undefined) addNote(draft, id, names);
    else if (id) draft.aliases = [id];
    else for (const name of namesIn(names)) draft.after.push({ name, ifAbsent: 'closed' });
  }
  return withLooseNotes(withNotes(draft, text.matchAll(NOTE)), text.matchAll(LOOSE_NOTE));
}

/** Reads `id: …` and `after: …` lines from the prose under a Markdown item. */
export function withBodyFields(draft: Draft, prose: string): Draft {
  // `After: 1s` under `Before: 3s` describes the change.
  const compares = /^[ \t]{0,16}(?:[-*+] )?before:/im.test(prose);
  const fields = [...prose.matchAll(FIELD)].filter(
    (field) => !compares || field[3]?.toLowerCase() !== 'after',
  );
  return withLooseNotes(withNotes(draft, fields), prose.matchAll(LOOSE_FIELD));
}

function withNotes(draft: Draft, notes: Iterable<RegExpMatchArray>): Draft {
  for (const [, , id, , names = ''] of notes) addNote(draft, id, names);
  return draft;
}

function addNote(draft: Draft, id: string | undefined, names: string): void {
  draft.id ??= id;
  for (const name of namesIn(names)) draft.after.push({ name, ifAbsent: 'mistake' });
}

function withLooseNotes(draft: Draft, notes: Iterable<RegExpMatchArray>): Draft {
  const known = new Set(draft.after.map(({ name }) => name));
  for (const [, word = '', names = ''] of notes) {
    for (const name of namesIn(names)) {
      if (word.toLowerCase() === 'blocks') draft.blocks.push(name);
      else if (!known.has(name)) draft.after.push({ name, ifAbsent: 'unknown' });
    }
  }
  return draft;
}

/** A part of an item that is skipped is skipped with it. */
export function skipWithin({ skip, line }: Draft): Skip | undefined {
  return skip && { ...skip, because: `part of the item on line ${line}` };
}

/** What people put in a cell that has nothing to say. */
export function isNothing(text: string): boolean {
  return /^(?:[-–—]*|none|n\/a|null)$/i.test(text);
}

export function namesIn(list: string): string[] {
  return list
    .split(/[,;\n]|(?<=#\d{1,12}) (?:and )?(?=#\d)/)
    .map((name) => name.trim().replace(/^[`"']|[`"']$/g, ''))
    .filter((name) => !isNothing(name));
}
