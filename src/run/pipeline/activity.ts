import pLimit from 'p-limit';
import { repeat } from '../../os/wait.ts';
import type { Journal, Park, StepAnswer } from '../journal/journal.ts';

const POLL_MS = 200;
// Leaves the pipeline's own short awaits time to reach their next step before the item counts as
// parked.
const QUIET_MS = 50;

/** A person's answer, or undefined when the wake time came. */
type Waking = { answer: StepAnswer | undefined };

/**
 * Tracks which of an item's steps are at work and which are parked, and tells when only parked ones
 * are left.
 */
export class ItemActivity {
  /** Runs such tasks one at a time, in the order asked. */
  readonly alone = pLimit(1);
  readonly #journal: Journal;
  readonly #onQuiet: (parks: Park[]) => void;
  readonly #onError: (error: unknown) => void;
  readonly #parked = new Map<Park, (waking: Waking) => void>();
  readonly #working = new Set<Promise<unknown>>();
  #replays: { order: number; deliver: () => void }[] = [];
  #sorted = true;
  #quietTimer: NodeJS.Timeout | undefined;
  #polling: Disposable | undefined;
  #closed = false;

  constructor(
    journal: Journal,
    onQuiet: (parks: Park[]) => void,
    onError: (error: unknown) => void,
  ) {
    this.#journal = journal;
    this.#onQuiet = onQuiet;
    this.#onError = onError;
  }

  async work<T>(task: () => Promise<T>): Promise<T> {
    clearTimeout(this.#quietTimer);
    const working = task();
    this.#working.add(working);
    try {
      return await working;
    } finally {
      this.#working.delete(working);
      this.#watchForQuiet();
    }
  }

  /** Resolves in the order in which the recorded steps first ended. */
  replay(order: number): Promise<void> {
    return new Promise((deliver) => {
      this.#sorted = false;
      if (this.#replays.push({ order, deliver }) === 1) setImmediate(() => this.#deliverNext());
    });
  }

  /**
   * Never settles once the item has stopped, so that no `catch` or `finally` of the pipeline runs.
   */
  async wait(park: Park): Promise<Waking> {
    const already = wakingOf(park, await this.work(() => this.#journal.answers()));
    if (already) return already;
    return new Promise((wake) => {
      if (this.#closed) return;
      this.#parked.set(park, wake);
      this.#polling ??= repeat(POLL_MS, () => this.#poll(), this.#onError);
      this.#watchForQuiet();
    });
  }

  /** Resolves when no step is at work, so that the loser of a race still ends. */
  async rest(): Promise<void> {
    while (this.#working.size > 0) {
      await Promise.allSettled(this.#working);
      await new Promise(setImmediate);
    }
  }

  /** The function has returned: what is parked now lost a race, and is not waited for. */
  abandonParked(): void {
    this.#parked.clear();
    clearTimeout(this.#quietTimer);
  }

  /** Wakes nothing more, and resolves when no step is at work. */
  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#quietTimer);
    this.#polling?.[Symbol.dispose]();
    await this.rest();
  }

  #deliverNext(): void {
    if (!this.#sorted) this.#replays.sort((a, b) => b.order - a.order);
    this.#sorted = true;
    this.#replays.pop()?.deliver();
    if (this.#replays.length > 0) setImmediate(() => this.#deliverNext());
  }

  async #poll(): Promise<void> {
    if (this.#parked.size === 0) return;
    const answers = await this.#journal.answers();
    for (const [park, wake] of this.#closed ? [] : this.#parked) {
      const waking = wakingOf(park, answers);
      if (!waking) continue;
      this.#parked.delete(park);
      wake(waking);
    }
  }

  #watchForQuiet(): void {
    clearTimeout(this.#quietTimer);
    if (this.#closed || this.#working.size > 0 || this.#parked.size === 0) return;
    this.#quietTimer = setTimeout(() => this.#onQuiet([...this.#parked.keys()]), QUIET_MS);
  }
}

function wakingOf(park: Park, answers: readonly StepAnswer[]): Waking | undefined {
  const answer = answers.find(({ parkId }) => parkId === park.id);
  return answer || (park.wakeAt ?? Number.POSITIVE_INFINITY) <= Date.now() ? { answer } : undefined;
}
