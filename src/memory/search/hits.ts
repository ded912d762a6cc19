// Reads where a query's terms occur. However long the history, it reads a bounded number of hits.
import type { Store } from '../../store/database.ts';
import { idRange, SESSION_SPAN, sessionOfEntry } from '../store/schema.ts';
import { nearTerm } from './near.ts';
import { pairOf, type Term } from './query.ts';

/** Where one term occurs. */
export interface Hits {
  term: Term;
  /** How rare it is among the entries of the whole store. */
  rarity: number;
  /** Entry ids, ascending. */
  ids: number[];
  /**
   * For each id, a factor for the term's count and the entry's length: about 1. Missing for a
   * common term.
   */
  strengths: number[] | undefined;
  /** Of a very common term only the latest hits are read: those of the sessions above this one. */
  floor: number;
}

/** The part of the index that is searched. */
export interface Field {
  store: Store;
  /** How many entries each session has in the index, by its number. */
  sizes: Uint32Array;
  /** The numbers of the sessions in scope. Undefined for all. */
  sessions: readonly number[] | undefined;
  /** Drops those of their entries that are out of scope. */
  admit(ids: number[]): number[];
}

// BM25 costs ten times as much for each hit as the bare id does, and rare terms decide the order in
// any case.
const SCORED_HITS = 300;
const HITS_READ = { inAll: 20_000, forEach: 2000, inScope: 200 };
const PAIRS = 8;
const CORRECTED_WORDS = 3;
/** It is quicker to ask about each of so few sessions than to read on until they turn up. */
export const FEW_SESSIONS = 20;
// FTS5 ignores a bound that is not an integer, and a JavaScript number is bound as a real.
const MATCHING = `FROM search WHERE search MATCH ?1
  AND rowid BETWEEN CAST(?2 AS INTEGER) AND CAST(?3 AS INTEGER)`;

export function readSizes(store: Store): Field['sizes'] {
  const row = store.get<{ numbers: string; counts: string }>(
    `SELECT json_group_array(number) AS numbers, json_group_array(indexed_entries) AS counts
     FROM sessions WHERE indexed_entries > 0`,
  );
  const numbers: number[] = JSON.parse(row?.numbers ?? '[]');
  const counts: number[] = JSON.parse(row?.counts ?? '[]');
  const sizes = new Uint32Array(numbers.reduce((a, b) => Math.max(a, b), 0) + 1);
  for (let index = 0; index < numbers.length; index++)
    sizes[numbers[index] ?? 0] = counts[index] ?? 0;
  return sizes;
}

/** The hits of the terms, of what they may have meant, and of neighbours that stand together. */
export function findHits(field: Field, terms: readonly Term[]): Hits[] {
  const most = Math.max(HITS_READ.forEach, Math.floor(HITS_READ.inAll / terms.length));
  const exact = terms.map((term) => readHits(field, term, most));
  const pairs = exact.flatMap((hits, index) => {
    const before = exact[index - 1];
    const both = before && [before, hits].every(({ ids, floor }) => ids.length > 0 && !floor);
    return (both && pairOf(before.term, hits.term)) || [];
  });
  return [
    ...exact,
    ...nearHits(field, exact),
    ...[...pairs.slice(0, PAIRS), ...together(exact)].map((term) =>
      readHits(field, term, term.is === 'clue' ? HITS_READ.inScope : HITS_READ.forEach),
    ),
  ].filter(({ ids, floor }) => ids.length > 0 || floor > 0);
}

/** All of a term's hits in one session. */
export function idsIn(store: Store, { match }: Term, session: number): number[] {
  return store.list(`SELECT json_group_array(rowid) ${MATCHING}`, match, ...idRange(session));
}

function nearHits(field: Field, exact: readonly Hits[]): Hits[] {
  const rare = exact.filter(
    ({ term, ids, floor }) => term.is === 'word' && !floor && ids.length <= SCORED_HITS,
  );
  // The same slip may be in the history too, but in a sentence a rare word is most likely right.
  const inSentence = exact.length > 2;
  const doubted = rare
    .filter(({ ids }) => ids.length <= (inSentence ? 0 : 3))
    .sort((a, b) => b.term.match.length - a.term.match.length)
    .slice(0, CORRECTED_WORDS);
  return rare.flatMap((hits) => {
    const absent = hits.ids.length === 0;
    const term = nearTerm(field.store, hits.term, {
      absent,
      inSentence,
      misspelled: doubted.includes(hits),
    });
    if (!term) return [];
    const near = readHits(field, term, HITS_READ.forEach);
    return { ...near, rarity: absent ? near.rarity : Math.min(near.rarity, hits.rarity) };
  });
}

/** Leads to the older sessions in which very common terms meet. */
function together(exact: readonly Hits[]): Term[] {
  const common = exact.filter(({ floor }) => floor > 0).sort((a, b) => b.rarity - a.rarity);
  const match = common.slice(0, 3).map(({ term }) => `(${term.match})`);
  if (match.length < 2) return [];
  return [{ match: match.join(' AND '), words: [], also: [], weight: 1, is: 'clue' }];
}

function readHits(field: Field, term: Term, most: number): Hits {
  const { store, sizes, sessions } = field;
  const inScope = sessions ? `rowid / ${SESSION_SPAN} IN (SELECT value FROM json_each(?5))` : '1';
  const sql = `SELECT count(*) AS count, min(rowid) AS last,
      json_group_array(rowid) FILTER (WHERE ${inScope}) AS ids
    FROM (SELECT rowid ${MATCHING} ORDER BY rowid DESC LIMIT ?4)`;
  const page = (from: number, to: number, limit: number): Page => {
    const scope = sessions ? [JSON.stringify(sessions)] : [];
    const row = store.get<Page & { ids: string }>(sql, term.match, from, to, limit, ...scope);
    const ids: number[] = JSON.parse(row?.ids ?? '[]');
    const count = row?.count ?? 0;
    return { count, last: count < limit ? 0 : (row?.last ?? 0), ids };
  };
  const first = page(0, Number.MAX_SAFE_INTEGER, most);
  let { ids, last } = first;
  if (last > 0 && sessions && (sessions.length > FEW_SESSIONS || term.is === 'near')) {
    const [from] = idRange(sessions.reduce((a, b) => Math.min(a, b)));
    const [, to] = idRange(sessions.reduce((a, b) => Math.max(a, b)));
    const wanted = Math.min(HITS_READ.inScope, most / 10);
    for (let limit = most; last > 0 && ids.length < wanted; limit *= 2) {
      const next = page(from, Math.min(last - 1, to), limit);
      [ids, last] = [ids.concat(next.ids), next.last];
    }
  }
  ids = field.admit(ids).reverse();
  // A common term's rarity is judged by the sessions that were read.
  let entries = 0;
  for (let session = sessionOfEntry(first.last); session < sizes.length; session++)
    entries += sizes[session] ?? 0;
  const odds = (Math.max(entries - first.count, 0) + 0.5) / (first.count + 0.5);
  const scored = ids.length > 0 && first.count <= SCORED_HITS && odds > 1;
  const plain = term.is === 'word' || term.is === 'phrase';
  return {
    term,
    rarity: Math.log(1 + odds),
    ids,
    strengths: scored && plain ? strengthsOf(store, term, ids, Math.log(odds)) : undefined,
    // Each question about the start of a word costs as much as the first, and it counts for little.
    floor: term.is === 'near' ? 0 : sessionOfEntry(last),
  };
}

interface Page {
  count: number;
  /** The lowest id that was read, or 0 if there are no more. */
  last: number;
  ids: number[];
}

function strengthsOf(store: Store, term: Term, ids: readonly number[], idf: number): number[] {
  const sql = `SELECT rowid AS id, -bm25(search) AS score ${MATCHING}`;
  const rows = store.all<{ id: number; score: number }>(
    sql,
    ...[term.match, ids[0] ?? 0, ids.at(-1) ?? 0],
  );
  const scores = new Map(rows.map(({ id, score }) => [id, score]));
  // The lower bound is BM25+'s: a hit in a long text must still beat a near match in a short one.
  return ids.map((id) => 0.4 + 0.6 * Math.min((scores.get(id) ?? 0) / idf, 2.2));
}
