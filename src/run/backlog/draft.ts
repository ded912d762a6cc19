import type { JsonObject } from '../../system/json.ts';
import { oneLine } from '../../system/text.ts';

/** An item as its file spells it, before it has an id and its dependencies are looked up. */
export interface Draft {
  id: string | undefined;
  title: string;
  body: string;
  ticked: boolean;
  /** Ids or titles, each of which must be in the list. */
  after: string[];
  /** Issue numbers from its prose. One that is not in the list is taken to be closed. */
  afterIssues: string[];
  /** The items nested under it, which it waits for. */
  parts: Draft[];
  /** The heading that it stands under, which tells two items of one title apart. */
  section: string;
  /** Such as `line 4`. */
  where: string;
  data: JsonObject;
}

const NOTE = /[([]\s?(id|after|needs|depends(?:[ _-]?on)?|blocked[ _-]?by)(?::|(?= #\d))([^()[\]]{1,2000})[)\]]/gi;
const FIELD = /^[ \t]{0,16}(?:[-*+] )?(id|after|depends[ _-]?on):[ \t](.{1,2000})$/gim;
const ISSUES = /\b(?:depends on|blocked by)[:*]{0,3}((?:[ ,]{1,3}(?:and )?#\d{1,12})+)/gi;

/** A draft from a title with notes such as `(id: api)` and `(after: schema)`, and a body that may name issues. */
export function draftOf(text: string, body: string, where: string): Draft {
  const title = oneLine(text.replace(NOTE, ' '));
  const afterIssues = [...body.matchAll(ISSUES)].flatMap(([, list]) => list?.match(/\d+/g) ?? []);
  const blank = { id: undefined, ticked: false, after: [], parts: [], section: '', data: {} };
  return withNotes({ ...blank, title, body, afterIssues, where }, text.matchAll(NOTE));
}

/** Reads `id: …` and `after: …` lines from the notes under a Markdown item. */
export function withBodyFields(draft: Draft): Draft {
  const notes = draft.body.replace(/```[^`]*```/g, '');
  // `After: 1s` under `Before: 3s` describes the change.
  const compares = /^[ \t]{0,16}(?:[-*+] )?before:/im.test(notes);
  const fields = [...notes.matchAll(FIELD)].filter(([, name]) => !compares || name?.toLowerCase() !== 'after');
  return withNotes(draft, fields);
}

function withNotes(draft: Draft, notes: Iterable<RegExpMatchArray>): Draft {
  for (const [, name = '', value = ''] of notes) {
    if (name.toLowerCase() === 'id') draft.id ??= value.trim();
    else draft.after.push(...namesIn(value));
  }
  return draft;
}

export function namesIn(list: string): string[] {
  return list
    .split(/,|(?<=#\d{1,12}) (?:and )?(?=#\d)/)
    .map((name) => name.trim().replace(/^[`"']|[`"']$/g, ''))
    .filter(Boolean);
}
