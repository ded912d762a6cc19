// A term weighs more the rarer it is. A session scores for its best message, which is also credited
// with the terms of the two messages on each side, for its first message, and for how much of the
// query it covers anywhere. A typo, a prefix or a synonym counts for a third of an exact match, for
// half in a sentence, and for two thirds when nothing matches exactly.
import { idRange, MESSAGE_SPAN, SESSION_SPAN, sessionOfEntry } from '../store/schema.ts';
import { FEW_SESSIONS, type Field, type Hits, idsIn } from './hits.ts';

interface Scored {
  session: number;
  score: number;
}

/** A term's hits in one session. */
interface TermHits {
  weight: number;
  ids: number[];
  strengths: number[] | undefined;
}

export interface Ranked extends Scored {
  parts: TermHits[];
}

/** What a term is worth to its own message, and to the first and second message on each side. */
const NEARBY_CREDIT = [0.4, 0.6, 1, 0.6, 0.4];
const SESSION_CREDIT = 0.6;
/** The number of hits at which a term has earned half of what it can for an average session. */
const HALF_AT_HITS = 1.5;
const LENGTH_SHARE = 0.75;
// Past this many hits or questions to the index, only the likeliest sessions go on.
const HITS_WEIGHED = 1500;
const QUESTIONS = 40;

/** Best first. Coverage counts, since people remember things that were said far apart. */
export function rankSessions(field: Field, terms: readonly Hits[], limit: number): Ranked[] {
  const coverage = new Coverage(field, terms);
  const ranked: Ranked[] = [];
  let [weighed, asked] = [0, 0];
  for (const session of coverage.candidates()) {
    if (ranked.length >= limit * 2 && weighed > HITS_WEIGHED) break;
    if (ranked.length >= limit && asked > QUESTIONS) break;
    const parts: TermHits[] = [];
    let score = 0;
    for (const hits of terms) {
      if (hits.term.is === 'clue') continue;
      const weight = hits.term.weight * hits.rarity;
      const unread = session <= hits.floor;
      const part = unread
        ? { weight, ids: field.admit(idsIn(field.store, hits.term, session)), strengths: undefined }
        : { weight, ...partOf(hits, session) };
      if (unread) asked++;
      if (part.ids.length === 0) continue;
      parts.push(part);
      weighed += part.ids.length;
      score += coverage.of(hits, session, part.ids.length);
    }
    if (parts.length === 0) continue;
    score += bestMessageScore(session, parts) + openingScore(field, session, parts);
    ranked.push({ session, score, parts });
  }
  return ranked.sort(bestFirst).slice(0, limit);
}

/** A session's entries that hold any term, best first. */
export function bestEntries({ parts }: Ranked): number[] {
  const scores = new Map<number, number>();
  for (const { weight, ids, strengths } of parts) {
    ids.forEach((id, index) => {
      scores.set(id, (scores.get(id) ?? 0) + weight * (1 + (strengths?.[index] ?? 1)));
    });
  }
  return [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0]).map((scored) => scored[0]);
}

/** BM25 with a whole session as the document. */
class Coverage {
  readonly #field: Field;
  readonly #average: number;
  readonly #terms = new Map<Hits, { weight: number; counts: Map<number, number> }>();

  constructor(field: Field, terms: readonly Hits[]) {
    const { sizes, sessions } = field;
    const filled = (sessions ? Uint32Array.from(sessions, (one) => sizes[one] ?? 0) : sizes).filter(
      Boolean,
    );
    const entries = filled.reduce((sum, size) => sum + size, 1);
    const count = Math.max(filled.length, 1);
    this.#field = field;
    this.#average = entries / count;
    for (const hits of terms) {
      const counts = countsBySession(hits.ids);
      // A word that fills a few sessions, such as a feature's name, tells them from the rest.
      const spread = Math.log((Math.max(count, counts.size) + 1) / (counts.size + 0.5));
      const scaled = (spread * Math.log(entries)) / Math.log(count + 1);
      const plain = hits.floor > 0 || hits.term.is === 'near';
      const rarity = plain ? hits.rarity / 2 : (hits.rarity + scaled) / 2;
      this.#terms.set(hits, { weight: SESSION_CREDIT * hits.term.weight * rarity, counts });
    }
  }

  of(hits: Hits, session: number, count: number): number {
    const length = (this.#field.sizes[session] ?? 0) / this.#average;
    const half = HALF_AT_HITS * (1 - LENGTH_SHARE + LENGTH_SHARE * length);
    return ((this.#terms.get(hits)?.weight ?? 0) * count) / (count + half);
  }

  /** The likeliest first. Where a term's hits were not read, a session is taken to have one. */
  candidates(): number[] {
    const { sessions = [] } = this.#field;
    const cut = [...this.#terms.keys()].filter(({ term, floor }) => floor && term.is !== 'clue');
    const few = cut.length > 0 && sessions.length <= FEW_SESSIONS;
    const scores = new Map(few ? sessions.map((session) => [session, 0]) : []);
    const add = (hits: Hits, session: number, count: number): void => {
      scores.set(session, (scores.get(session) ?? 0) + this.of(hits, session, count));
    };
    for (const [hits, { counts }] of this.#terms)
      for (const [session, count] of counts) add(hits, session, count);
    for (const hits of cut) {
      const read = this.#terms.get(hits)?.counts;
      for (const session of scores.keys())
        if (session <= hits.floor && !read?.has(session)) add(hits, session, 1);
    }
    return Array.from(scores, ([session, score]) => ({ session, score }))
      .sort(bestFirst)
      .map(({ session }) => session);
  }
}

function bestFirst(a: Scored, b: Scored): number {
  return b.score - a.score || b.session - a.session;
}

function countsBySession(ids: readonly number[]): Map<number, number> {
  const counts = new Map<number, number>();
  for (let index = 0, from = 0; index < ids.length; from = index) {
    const session = sessionOfEntry(ids[index] ?? 0);
    const next = (session + 1) * SESSION_SPAN;
    while (index < ids.length && (ids[index] ?? next) < next) index++;
    counts.set(session, index - from);
  }
  return counts;
}

function partOf({ ids, strengths }: Hits, session: number): Omit<TermHits, 'weight'> {
  const [first, last] = idRange(session);
  const [from, to] = [firstAbove(ids, first - 1), firstAbove(ids, last)];
  return { ids: ids.slice(from, to), strengths: strengths?.slice(from, to) };
}

function firstAbove(ids: readonly number[], limit: number): number {
  let low = 0;
  for (let high = ids.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((ids[middle] ?? 0) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The first message says what a session is about, and less so the more the person said later. */
function openingScore({ store }: Field, session: number, parts: readonly TermHits[]): number {
  const opening = idRange(session)[0] + MESSAGE_SPAN;
  const there = parts.filter(({ ids }) => ids[0] === opening);
  // For one term alone, a near match in the opening would outrank an exact one elsewhere.
  if (parts.length < 2 || there.length === 0) return 0;
  const sql = 'SELECT prompts FROM sessions WHERE number = ?';
  const prompts = store.get<{ prompts: number }>(sql, session)?.prompts || 1;
  return there.reduce((sum, part) => sum + part.weight * (part.strengths?.[0] ?? 1), 0) / prompts;
}

function bestMessageScore(session: number, parts: readonly TermHits[]): number {
  const [first] = idRange(session);
  const messageOf = (id = first): number => ((id - first) / MESSAGE_SPAN) | 0;
  const length = Math.max(...parts.map(({ ids }) => messageOf(ids.at(-1)))) + NEARBY_CREDIT.length;
  const totals = new Float64Array(length);
  // What one term has given to each message: only its best credit counts.
  const credits = new Float64Array(length);
  let best = 0;
  for (const { weight, ids, strengths } of parts) {
    credits.fill(0);
    for (let index = 0; index < ids.length; index++) {
      const worth = weight * (strengths?.[index] ?? 1);
      let message = messageOf(ids[index]);
      for (let step = 0; step < NEARBY_CREDIT.length; step++, message++) {
        const credit = worth * (NEARBY_CREDIT[step] ?? 0);
        const total = (totals[message] ?? 0) + credit - (credits[message] ?? 0);
        if (credit <= (credits[message] ?? 0)) continue;
        credits[message] = credit;
        totals[message] = total;
        if (total > best) best = total;
      }
    }
  }
  return best;
}
