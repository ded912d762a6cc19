// Which notifications are out, and what their buttons do. It outlasts a crash, and holds no text of
// a wait and nothing that would press a button.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { join } from 'node:path';
import type { Wait } from '../../domain/wait.ts';
import { readObject, writeAtomic } from '../../os/files.ts';
import { belayPath, ensureFolder } from '../../os/paths.ts';
import type { Deed } from './cards.ts';
import { AWAY_FOLDER } from './running.ts';

/** One wait's notification. */
export interface Offer {
  sequence: string;
  waitKey: string;
  waitId: string;
  madeAt: number;
  /** Whether the topic was closed when it was made. */
  closed: boolean;
  deeds: Deed[];
  /** `unsent` may have arrived all the same. `later` has been withdrawn, and is not sent again. */
  state: 'unsent' | 'shown' | 'later';
}

interface StoredOffers {
  /** Tells the set-up that it belongs to. */
  owner: string;
  offers: Offer[];
  /** The waits that one notification lists together. */
  grouped: string[];
  toWithdraw: string[];
  /** The ids of the messages that were dealt with. */
  handled: string[];
}

export const GROUP = 'belay-group';
// As long as ntfy keeps a message.
const BUTTON_LIFE_MS = 12 * 3_600_000;
const HANDLED_KEPT = 2000;
const FILE = 'ledger';

/** A review's id names its item, which can wait again after a revision. */
export function waitKeyOf({ id, since }: Wait): string {
  return `${id} ${since}`;
}

export function newSequence(): string {
  return randomBytes(8).toString('hex');
}

/** A clock that was set back must not lengthen a button's life for ever. */
export function hasExpired({ madeAt }: Offer): boolean {
  return Math.abs(Date.now() - madeAt) > BUTTON_LIFE_MS;
}

export class OfferBook {
  readonly #key: string;
  readonly kept: StoredOffers;

  constructor(key: string) {
    this.#key = key;
    const owner = this.#sign('owner');
    const found = readObject(belayPath(AWAY_FOLDER, FILE));
    const empty = { owner, offers: [], grouped: [], toWithdraw: [], handled: [] };
    this.kept = found?.owner === owner ? { ...empty, ...found } : empty;
  }

  /** What a button posts. It shows nothing of the buttons beside it. */
  pressOf({ sequence, waitKey }: Offer, deed: Deed): string {
    return `${sequence}.${this.#sign(JSON.stringify([sequence, waitKey, deed]))}`;
  }

  /** The button that posted this, or why it does nothing. */
  buttonOf(press: string): { offer: Offer; deed: Deed } | string {
    if (!/^[\da-f]{16}\.[\da-f]{32}$/.test(press)) return 'it is not from a button';
    const offer = this.kept.offers.find(({ sequence }) => press.startsWith(sequence));
    if (!offer || offer.state === 'later') return 'its button is used, withdrawn or unknown';
    const deed = offer.deeds.find((one) =>
      timingSafeEqual(Buffer.from(this.pressOf(offer, one)), Buffer.from(press)),
    );
    if (!deed) return `it was altered (${offer.waitId})`;
    return hasExpired(offer) ? `its button has expired (${offer.waitId})` : { offer, deed };
  }

  /** Its buttons stop working now, and its notification is to be withdrawn. */
  retire(offer: Offer, { later = false } = {}): void {
    const { kept } = this;
    if (offer.state !== 'later' && kept.offers.includes(offer))
      kept.toWithdraw.push(offer.sequence);
    if (later) offer.state = 'later';
    else kept.offers = kept.offers.filter((other) => other !== offer);
  }

  retireGroup(): void {
    if (this.kept.grouped.length > 0) this.kept.toWithdraw.push(GROUP);
    this.kept.grouped = [];
  }

  noteHandled(messageId: string): void {
    this.kept.handled = [...this.kept.handled, messageId].slice(-HANDLED_KEPT);
  }

  save(): void {
    writeAtomic(join(ensureFolder(AWAY_FOLDER), FILE), JSON.stringify(this.kept));
  }

  #sign(text: string): string {
    return createHmac('sha256', this.#key).update(text).digest('hex').slice(0, 32);
  }
}
