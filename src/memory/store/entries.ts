import type { Entry } from '../../domain/entry.ts';
import type { SqlValue } from '../../os/sqlite.ts';
import type { Store } from '../../store/database.ts';
import { type EntryRow, entryOfRow, selectRows } from './entry-row.ts';
import { idRange, openMemoryIfPresent } from './schema.ts';
import { getStoredSession } from './sessions.ts';

// The values are the owner's range of ids, and the last of its entries that counts.
const OF_OWNER = `id BETWEEN ?1 AND ?2
  AND (id <= ?3 OR subagent AND at <= (SELECT at FROM entries WHERE id = ?3))`;

const PAGE = 250;

export interface EntryFilter {
  /** Only these kinds. */
  kinds?: readonly Entry['kind'][];
  /**
   * Whether to include subagents' prompts and replies. Their tool lines, and a person's words,
   * always are.
   */
  subagentProse?: boolean;
}

/** A session's entries in order, starting with the history that it inherited as a fork. */
export function readEntries(sessionId: string, filter: EntryFilter = {}): Entry[] {
  const store = openMemoryIfPresent();
  const session = getStoredSession(sessionId);
  if (!store || !session) return [];
  const sql = `SELECT * FROM entries WHERE ${OF_OWNER}
      AND (?4 IS NULL OR instr(?4, kind))
      AND (?5 OR NOT subagent OR author = 'person' OR kind NOT IN ('prompt', 'reply'))
      ORDER BY id LIMIT ${PAGE}`;
  const wanted = [filter.kinds?.join() ?? null, Number(filter.subagentProse ?? false)];
  const entries: Entry[] = [];
  for (const [owner, lastEntry] of ownersOf(store, session.number)) {
    for (let [from, to] = idRange(owner); from <= to; ) {
      const rows = selectRows(store, sql, from, to, lastEntry, ...wanted);
      entries.push(...rows.map(entryOfRow));
      from = (rows[PAGE - 1]?.id ?? to) + 1;
    }
  }
  return interleave(entries);
}

/** The ids of a session's entries that meet an SQL condition, in the order of `readEntries`. */
export function listEntryIds(
  store: Store,
  session: number,
  condition: string,
  ...values: SqlValue[]
): number[] {
  const sql = `SELECT json_group_array(json_object('id', id, 'at', at, 'subagent', subagent))
    FROM (SELECT id, at, subagent FROM entries WHERE ${OF_OWNER} AND ${condition} ORDER BY id)`;
  const rows = [...ownersOf(store, session)].flatMap(([owner, last]) =>
    store.list<EntryRow>(sql, ...idRange(owner), last, ...values),
  );
  return interleave(rows).map(({ id }) => id);
}

/**
 * The sessions that hold this one's entries, oldest first, each with the last entry that counts.
 */
export function ownersOf(store: Store, session: number): Map<number, number> {
  const history = new Map<number, number>();
  const seen = new Set<number>();
  const visit = (number: number, lastEntry: number): void => {
    if (!seen.has(number)) {
      seen.add(number);
      const owners = store.all<{ owner: number; last: number }>(
        `SELECT owner, last_entry AS last FROM inherited WHERE session = ?
         ORDER BY (SELECT at FROM entries WHERE id = last_entry)`,
        number,
      );
      for (const { owner, last } of owners) if (owner !== session) visit(owner, last);
    }
    history.set(number, Math.max(lastEntry, history.get(number) ?? 0));
  };
  visit(session, idRange(session)[1]);
  return history;
}

/**
 * Puts subagents' entries, which come from files of their own, in place by time. The rest keep
 * their order.
 */
export function interleave<T extends Pick<Entry | EntryRow, 'at' | 'subagent'>>(
  entries: readonly T[],
): T[] {
  const aside = entries.filter((entry) => entry.subagent).sort((a, b) => a.at - b.at);
  const merged: T[] = [];
  let next = 0;
  for (const entry of entries) {
    if (entry.subagent) continue;
    for (let other = aside[next]; other && other.at < entry.at; other = aside[++next])
      merged.push(other);
    merged.push(entry);
  }
  return merged.concat(aside.slice(next));
}
