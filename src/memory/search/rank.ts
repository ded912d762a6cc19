import { MESSAGE_SPAN, sessionOfEntry } from '../store/schema.ts';
import type { Hits } from './hits.ts';

export interface Ranked {
  session: number;
  score: number;
}

const NEIGHBOUR_CREDIT = [1, 0.5, 0.5];

/** Sessions by their best message, which is credited with the terms in the two messages on each side. */
export function rankSessions(hits: readonly Hits[]): Ranked[] {
  const slots = new Map<number, number>();
  for (const { weight, ids, strengths } of hits) {
    const credits = new Map<number, number>();
    for (const [index, id] of ids.entries()) {
      const slot = Math.floor(id / MESSAGE_SPAN);
      for (let step = -2; step <= 2; step++) {
        const credit = weight * (strengths?.[index] ?? 1) * (NEIGHBOUR_CREDIT[Math.abs(step)] ?? 0);
        credits.set(slot + step, Math.max(credit, credits.get(slot + step) ?? 0));
      }
    }
    for (const [slot, credit] of credits) slots.set(slot, (slots.get(slot) ?? 0) + credit);
  }
  const best = new Map<number, number>();
  for (const [slot, score] of slots) {
    const session = sessionOfEntry((slot + 2) * MESSAGE_SPAN);
    best.set(session, Math.max(score, best.get(session) ?? 0));
  }
  return [...best]
    .map(([session, score]) => ({ session, score }))
    .sort((a, b) => b.score - a.score || b.session - a.session);
}
