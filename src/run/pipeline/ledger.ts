import type { Limits } from '../agent/contract.ts';
import type { Entry, Journal } from '../journal/journal.ts';

/** An item's entries in memory, kept in step with its journal. */
export class Ledger {
  /** What counts against the item's limits, discarded steps included. */
  readonly used: Limits = { usd: 0, turns: 0, minutes: 0 };
  readonly #journal: Journal;
  readonly #bySeq = new Map<number, Entry>();
  readonly #byName = new Map<string, Entry>();
  #seq = 0;
  #order = 0;

  constructor(journal: Journal, entries: readonly Entry[]) {
    this.#journal = journal;
    for (const entry of entries) this.#remember(entry);
  }

  get(name: string): Entry | undefined {
    return this.#byName.get(name);
  }

  /** Discarded ones too. */
  all(): Entry[] {
    return [...this.#bySeq.values()];
  }

  nextSeq(): number {
    return ++this.#seq;
  }

  nextOrder(): number {
    return ++this.#order;
  }

  write(entry: Entry, options?: { soft?: boolean }): Promise<void> {
    this.#remember(entry);
    return this.#journal.write(entry, options);
  }

  #remember(entry: Entry): void {
    this.#count(this.#bySeq.get(entry.seq), -1);
    this.#count(entry, 1);
    this.#bySeq.set(entry.seq, entry);
    if (entry.state.status !== 'discarded') this.#byName.set(entry.name, entry);
    else if (this.get(entry.name)?.seq === entry.seq) this.#byName.delete(entry.name);
    this.#seq = Math.max(this.#seq, entry.seq);
    if ('order' in entry.state) this.#order = Math.max(this.#order, entry.state.order);
  }

  #count(entry: Entry | undefined, sign: 1 | -1): void {
    if (!entry?.spend) return;
    this.used.usd += sign * (entry.spend.usd - entry.spend.steeredUsd);
    this.used.turns += sign * entry.spend.turns;
    this.used.minutes += (sign * entry.spend.activeMs) / 60_000;
  }
}

export function discarded(entry: Entry): Entry {
  return { ...entry, state: { status: 'discarded' }, result: undefined };
}
