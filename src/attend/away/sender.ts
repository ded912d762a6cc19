// Keeps the phone's notifications in step with the queue, one request at a time.
import { WAIT_KINDS, type Wait } from '../../domain/wait.ts';
import { readPublicUrl } from '../../watch/announced.ts';
import { mergeNotices } from '../notify/notices.ts';
import { listWaits } from '../queue.ts';
import { type CardDetail, cardOf, titleOf } from './cards.ts';
import { type Ntfy, NtfyRefusal, type Push } from './ntfy.ts';
import { GROUP, hasExpired, newSequence, type Offer, type OfferBook, waitKeyOf } from './offers.ts';

export interface Sending {
  ntfy: Ntfy;
  book: OfferBook;
  /** Buttons would carry the access token. */
  buttonsNeedToken: boolean;
  readDetail(wait: Wait): Promise<CardDetail | undefined>;
  log(text: string): void;
}

// For each kind, so that finished work never keeps a request from its buttons.
const MOST_OF_A_KIND = 5;
// A request is in the queue for a moment before it is held, and after it is answered.
const SETTLE_MS = 3000;
const RETEST_MS = 60_000;
const GROUP_GROWS_MS = 5000;
const GROUP_SHRINKS_MS = 60_000;
const IDLE_MS = 60_000;

export class Sender {
  readonly #with: Sending;
  /** When each wait may be sent, on a clock that never jumps. */
  readonly #dueAt = new Map<string, number>();
  readonly #unreadable = new Set<string>();
  readonly #news: Push[] = [];
  #closed = false;
  #testedAt = 0;
  #groupedAt = Number.NEGATIVE_INFINITY;

  constructor(sending: Sending) {
    this.#with = sending;
  }

  async testClosed(signal: AbortSignal): Promise<boolean> {
    const closed = await this.#with.ntfy.isClosed(signal);
    if (this.#closed && !closed) this.#with.log('The topic is open now, so it gets only Deny.');
    [this.#closed, this.#testedAt] = [closed, Date.now()];
    return closed;
  }

  /** Sends nothing more of a wait while it is being answered. */
  async whileAnswering<T>(waitKey: string, answering: Promise<T>): Promise<T> {
    this.#dueAt.set(waitKey, Number.POSITIVE_INFINITY);
    return answering.finally(() => this.#dueAt.set(waitKey, performance.now() + SETTLE_MS));
  }

  /** Says what came of a button. */
  tell(title: string, message: string): void {
    this.#news.push({ sequence: newSequence(), title, message, priority: 3, buttons: [] });
  }

  /** Does the most urgent thing. Resolves to how long there is nothing else to do. */
  async step(signal: AbortSignal): Promise<number> {
    const { own, grouped, nextInMs } = this.#plan(listWaits());
    const groupInMs = this.#groupDueInMs(grouped);
    const [news] = this.#news;
    if (own && Math.abs(Date.now() - this.#testedAt) > RETEST_MS) await this.testClosed(signal);
    else if (own) await this.#offer(own, signal);
    else if (news) await this.#publish(news, signal).then(() => this.#news.shift());
    else if (groupInMs <= 0) await this.#group(grouped, signal);
    else if (!(await this.withdrawNext(signal))) return Math.min(nextInMs, groupInMs, IDLE_MS);
    return 0;
  }

  /** False if there is none. */
  async withdrawNext(signal: AbortSignal): Promise<boolean> {
    const { ntfy, book } = this.#with;
    const [sequence] = book.kept.toWithdraw;
    if (!sequence) return false;
    await this.#unlessHopeless(ntfy.withdraw(sequence, signal), 'withdrawn');
    book.kept.toWithdraw.shift();
    book.save();
    return true;
  }

  /** Retires what no longer holds, and picks the next wait to get a notification of its own. */
  #plan(queue: Wait[]): { own: Wait | undefined; grouped: Wait[]; nextInMs: number } {
    const { book } = this.#with;
    const now = performance.now();
    const waits = new Map(queue.map((wait) => [waitKeyOf(wait), wait]));
    for (const offer of book.kept.offers) {
      const wait = waits.get(offer.waitKey);
      const reachChanged = this.#testedAt > 0 && offer.closed !== this.#closed;
      const isStale = (reachChanged && takesButtons(wait)) || (offer.deeds[0] && hasExpired(offer));
      if (!wait || isStale) book.retire(offer);
    }
    for (const key of this.#dueAt.keys()) {
      if (waits.has(key)) continue;
      this.#dueAt.delete(key);
      this.#unreadable.delete(key);
    }

    const states = new Map(book.kept.offers.map(({ waitKey, state }) => [waitKey, state]));
    const placed = queue.filter((wait) => (states.get(waitKeyOf(wait)) ?? 'later') !== 'later');
    const [own, grouped]: [Wait[], Wait[]] = [[], []];
    let nextInMs = Number.POSITIVE_INFINITY;
    for (const [key, wait] of waits) {
      const state = states.get(key);
      const dueAt = this.#dueAt.get(key) ?? now + (takesButtons(wait) ? 0 : SETTLE_MS);
      this.#dueAt.set(key, dueAt);
      if (state === 'shown' || state === 'later') continue;
      // A notice that the group has given already is no news when a place comes free.
      const isTold = !takesButtons(wait) && book.kept.grouped.includes(key);
      const isFull = placed.filter((other) => isAlike(wait, other)).length >= MOST_OF_A_KIND;
      if (dueAt > now && !isTold) nextInMs = Math.min(nextInMs, dueAt - now);
      else if (!state && (isTold || isFull)) grouped.push(wait);
      else {
        own.push(wait);
        if (!state) placed.push(wait);
      }
    }
    if (grouped.length === 0) book.retireGroup();
    return { own: own[0], grouped, nextInMs };
  }

  async #offer(wait: Wait, signal: AbortSignal): Promise<void> {
    const { book, readDetail, buttonsNeedToken, log } = this.#with;
    const [waitKey, closed] = [waitKeyOf(wait), this.#closed];
    let detail: CardDetail | undefined;
    try {
      if (closed && !this.#unreadable.has(waitKey)) detail = await readDetail(wait);
    } catch {
      // It has most likely just been answered. If not, it is sent as a bare notice.
      this.#unreadable.add(waitKey);
      this.#dueAt.set(waitKey, performance.now() + SETTLE_MS);
      return;
    }
    // An earlier try may have arrived, and been answered meanwhile.
    if ((this.#dueAt.get(waitKey) ?? 0) > performance.now()) return;
    const page = readPublicUrl();
    const card = cardOf(wait, detail, page !== undefined);
    const buttons = buttonsNeedToken && !closed ? [] : card.buttons;
    const earlier = book.kept.offers.find((one) => one.waitKey === waitKey);
    if (earlier && earlier.state !== 'unsent') return;
    const offer: Offer = earlier ?? {
      sequence: newSequence(),
      waitKey,
      waitId: wait.id,
      madeAt: Date.now(),
      closed,
      deeds: [],
      state: 'unsent',
    };
    offer.deeds = buttons.map(({ deed }) => deed);
    if (!earlier) book.kept.offers.push(offer);
    // Before it is sent, so that no button is out that a crash could make unknown.
    book.save();
    const push = {
      sequence: offer.sequence,
      title: titleOf(wait),
      message: card.message,
      priority: WAIT_KINDS[wait.kind].blocks ? 4 : 3,
      buttons: buttons.map(({ label, deed }) => ({ label, body: book.pressOf(offer, deed) })),
      link: page && linkTo(page, wait),
    };
    if (await this.#publish(push, signal)) log(`Sent ${wait.id} (${wait.kind}).`);
    if (offer.state === 'unsent') offer.state = 'shown';
    book.save();
  }

  #groupDueInMs(waits: Wait[]): number {
    const told = this.#with.book.kept.grouped;
    const grows = waits.some((wait) => !told.includes(waitKeyOf(wait)));
    if (!grows && waits.length === told.length) return Number.POSITIVE_INFINITY;
    return this.#groupedAt + (grows ? GROUP_GROWS_MS : GROUP_SHRINKS_MS) - performance.now();
  }

  async #group(waits: Wait[], signal: AbortSignal): Promise<void> {
    const { book, log } = this.#with;
    const isNew = (wait: Wait): boolean => !book.kept.grouped.includes(waitKeyOf(wait));
    const newestFirst = waits.toSorted((a, b) => Number(isNew(b)) - Number(isNew(a)));
    const notices = newestFirst.map((wait) => ({ ...wait, title: titleOf(wait) }));
    const { title, text, urgent } = mergeNotices(notices);
    const priority = waits.some(isNew) ? (urgent ? 4 : 3) : 2;
    const push = { sequence: GROUP, title, message: text, priority, link: readPublicUrl() };
    book.kept.toWithdraw = book.kept.toWithdraw.filter((sequence) => sequence !== GROUP);
    if (await this.#publish({ ...push, buttons: [] }, signal)) log(`Grouped ${waits.length}.`);
    [book.kept.grouped, this.#groupedAt] = [waits.map(waitKeyOf), performance.now()];
    book.save();
  }

  #publish(push: Push, signal: AbortSignal): Promise<boolean> {
    return this.#unlessHopeless(this.#with.ntfy.publish(push, signal), 'sent');
  }

  /** A request that the server will never take must not hold up the others. */
  async #unlessHopeless(request: Promise<void>, done: string): Promise<boolean> {
    try {
      await request;
      return true;
    } catch (error) {
      // An older server has no route to withdraw by.
      const hopeless = done === 'withdrawn' ? [400, 404, 405] : [400, 413];
      if (!(error instanceof NtfyRefusal && hopeless.includes(error.status))) throw error;
      this.#with.log(`A notification was not ${done}: ${error.message}`);
      return false;
    }
  }
}

function takesButtons(wait: Wait | undefined): boolean {
  return wait !== undefined && (wait.answerable || wait.kind === 'review');
}

function isAlike(a: Wait, b: Wait): boolean {
  return a.kind === b.kind && a.answerable === b.answerable;
}

function linkTo(page: string, { kind, runId, item }: Wait): string {
  if (kind !== 'review') return `${page}/`;
  return `${page}/#/review/${runId}/${encodeURIComponent(item ?? '')}`;
}
