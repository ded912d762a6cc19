import { isBuiltIn } from '../../agents/tools.ts';
import type { Entry } from '../../domain/entry.ts';
import type { Author, ToolOutcome, Via } from '../../domain/history.ts';
import type { SqlValue } from '../../os/sqlite.ts';
import type { Store } from '../../store/database.ts';

export interface EntryRow {
  id: number;
  at: number;
  key: number;
  kind: Entry['kind'];
  author: Author;
  subagent: number;
  label: string | null;
  detail: string | null;
  text: string;
}

/** The rows of a query that gives every column of `entries`. */
export function selectRows(store: Store, query: string, ...values: SqlValue[]): EntryRow[] {
  const sql = `SELECT json_group_array(json_object('id', id, 'at', at, 'key', key, 'kind', kind,
      'author', author, 'subagent', subagent, 'label', label, 'detail', detail, 'text', text))
    FROM (${query})`;
  return store.list(sql, ...values);
}

/** In the order of `ids`. */
export function rowsAt(store: Store, ids: readonly number[]): EntryRow[] {
  const sql = 'SELECT entries.* FROM json_each(?) CROSS JOIN entries ON entries.id = value';
  return store.all(sql, JSON.stringify(ids));
}

export function entryOfRow({
  at,
  key,
  kind,
  author,
  subagent,
  label,
  detail,
  text,
}: EntryRow): Entry {
  const common = { at, key, author, subagent: Boolean(subagent), text };
  if (kind === 'prompt') return { kind, ...common, via: label as Via, question: detail };
  if (kind === 'tool')
    return { kind, ...common, tool: label ?? '', outcome: detail as ToolOutcome };
  return { kind, ...common };
}

/** The `label` and `detail` columns of an entry. */
export function columnsOf(entry: Entry): [string | null, string | null] {
  if (entry.kind === 'prompt') return [entry.via, entry.question];
  return entry.kind === 'tool' ? [entry.tool, entry.outcome] : [null, null];
}

/**
 * The parts in which a forgotten text may be. belay's own words, such as `typed`, `failed` or
 * `Bash`, are not among them, but the name that someone gave to a tool is.
 */
export function wordsOfEntry(entry: Entry): string[] {
  if (entry.kind === 'prompt' && entry.question) return [entry.question, entry.text];
  const isNamed = entry.kind === 'tool' && !isBuiltIn(entry.tool);
  return isNamed ? [entry.tool, entry.text] : [entry.text];
}
