import { idRange, MESSAGE_SPAN, sessionOfEntry } from '../store/schema.ts';
import type { Hits } from './hits.ts';

export interface Ranked {
  session: number;
  score: number;
}

/** What a term is worth to its own message, and to the first and second message on each side. */
const NEARBY_CREDIT = [0.4, 0.6, 1, 0.6, 0.4];
const SESSION_CREDIT = 0.6;
/** The number of hits at which a term has earned half of what it can for a whole session. */
const HALF_AT_HITS = 1.5;

/**
 * Best first. A session scores for its best message, which is credited with the terms in those around it, and for
 * how much of the query it covers anywhere: people remember a session by things that were said far apart.
 */
export function rankSessions(hits: readonly Hits[]): Ranked[] {
  const ranked: Ranked[] = [];
  const starts = hits.map(() => 0);
  const window = new MessageScores();
  for (;;) {
    const next = hits.reduce(
      (least, { ids }, term) => Math.min(least, ids[starts[term] ?? 0] ?? least),
      Number.POSITIVE_INFINITY,
    );
    if (next === Number.POSITIVE_INFINITY) return ranked.sort((a, b) => b.score - a.score || b.session - a.session);
    const session = sessionOfEntry(next);
    const [first, last] = idRange(session);
    let coverage = 0;
    for (let term = 0; term < hits.length; term++) {
      const from = starts[term] ?? 0;
      const found = hits[term] as Hits;
      const to = window.add(found, from, first, last);
      coverage += (found.weight * (to - from)) / (to - from + HALF_AT_HITS);
      starts[term] = to;
    }
    ranked.push({ session, score: window.takeBest() + SESSION_CREDIT * coverage });
  }
}

/** The scores of one session's messages. A common word has tens of thousands of hits, so these are plain arrays. */
class MessageScores {
  #totals = new Float64Array(0);
  /** What the term being added has given to each message so far: only its best credit counts. */
  #credits = new Float64Array(0);
  #used = 0;
  #best = 0;

  /** Adds a term's hits from index `from` while they are in the session, and returns the index after them. */
  add({ weight, ids, strengths }: Hits, from: number, first: number, last: number): number {
    let index = from;
    for (; index < ids.length && (ids[index] as number) <= last; index++) {
      const message = Math.floor(((ids[index] as number) - first) / MESSAGE_SPAN);
      if (message + NEARBY_CREDIT.length > this.#used) this.#reach(message + NEARBY_CREDIT.length);
      const worth = weight * (strengths?.[index] ?? 1);
      for (let step = 0; step < NEARBY_CREDIT.length; step++) {
        const gain = worth * (NEARBY_CREDIT[step] as number) - (this.#credits[message + step] as number);
        if (gain <= 0) continue;
        (this.#credits[message + step] as number) += gain;
        const total = (this.#totals[message + step] as number) + gain;
        this.#totals[message + step] = total;
        if (total > this.#best) this.#best = total;
      }
    }
    if (index > from) this.#credits.fill(0, 0, this.#used);
    return index;
  }

  /** The best message's score. It starts afresh for the next session. */
  takeBest(): number {
    const best = this.#best;
    this.#totals.fill(0, 0, this.#used);
    this.#used = 0;
    this.#best = 0;
    return best;
  }

  #reach(length: number): void {
    this.#used = length;
    if (length <= this.#totals.length) return;
    const grown = (old: Float64Array): Float64Array<ArrayBuffer> => {
      const larger = new Float64Array(length * 2);
      larger.set(old);
      return larger;
    };
    this.#totals = grown(this.#totals);
    this.#credits = grown(this.#credits);
  }
}
