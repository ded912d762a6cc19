// The life of `belay away`: it sends what waits, and listens for the buttons that answer it.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { messageOf, unlessFailing } from '../../domain/errors.ts';
import { asString, type JsonObject } from '../../domain/json.ts';
import { describeLanding, type Landing } from '../../domain/review.ts';
import type { Answer, Wait } from '../../domain/wait.ts';
import { errorLine } from '../../domain/wording.ts';
import { Pause, repeat } from '../../os/wait.ts';
import { clearFault, recordFault } from '../../store/faults.ts';
import { follow } from '../../watch/follow.ts';
import { shownText } from '../../watch/shown-text.ts';
import { listWaits, noticeUnread, UNANNOUNCED_MS } from '../queue.ts';
import { type CardDetail, type Deed, needsClosedTopic } from './cards.ts';
import { Ntfy, NtfyRefusal } from './ntfy.ts';
import { type Offer, OfferBook, waitKeyOf } from './offers.ts';
import { appendAwayLog, beginAway } from './running.ts';
import { Sender } from './sender.ts';
import type { NtfySetup } from './setup.ts';

/** The actions and queries that a phone reaches. */
export interface PhoneActions {
  readDetail(wait: Wait): Promise<CardDetail | undefined>;
  answer(id: string, answer: Answer): Promise<unknown>;
  land(id: string, commit: string | undefined): Promise<Landing>;
}

export interface Staying {
  /** Aborting ends it. */
  signal: AbortSignal;
  onLog?(text: string): void;
}

const JOBS = ['watching', 'sending', 'listening', 'answering'] as const;
type AwayJob = (typeof JOBS)[number];

const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 15_000;
// ntfy.sh bans an address that keeps asking after a refusal.
const REFUSED_RETRY_MS = [5000, 300_000] as const;
// ntfy stores a message after it has passed it on, so one that comes as we connect can miss both.
const CATCH_UP_MS = 3000;
const PARTING_MS = 5000;

/** Resolves once the signal has aborted, and the notifications are withdrawn. */
export async function beAway(
  setup: NtfySetup,
  actions: PhoneActions,
  staying: Staying,
): Promise<void> {
  using _running = beginAway(setup.server);
  await new Away(setup, actions, staying).run();
}

class Away {
  readonly #actions: PhoneActions;
  readonly #signal: AbortSignal;
  readonly #log: (text: string) => void;
  readonly #ntfy: Ntfy;
  readonly #book: OfferBook;
  readonly #sender: Sender;
  readonly #inTurn = pLimit(1);
  readonly #received = new Set<string>();
  /** How often each job has failed in a row. */
  readonly #failures = new Map<AwayJob, number>();
  readonly #idle = new Pause();
  readonly #offline = new Pause();
  #changed = false;

  constructor(setup: NtfySetup, actions: PhoneActions, { signal, onLog }: Staying) {
    this.#actions = actions;
    this.#signal = signal;
    this.#log = (text) => {
      appendAwayLog(text);
      onLog?.(text);
    };
    this.#ntfy = new Ntfy(setup);
    this.#book = new OfferBook(setup.key);
    this.#sender = new Sender({
      ntfy: this.#ntfy,
      book: this.#book,
      buttonsNeedToken: setup.buttonsNeedToken,
      readDetail: actions.readDetail,
      log: this.#log,
    });
    signal.addEventListener('abort', this.#idle.end);
    signal.addEventListener('abort', this.#offline.end);
  }

  async run(): Promise<void> {
    for (const job of JOBS) clearFault(`away ${job}`);
    const forever = async (job: AwayJob, work: () => Promise<void>): Promise<void> => {
      while (!this.#signal.aborted) await this.#persist(job, work);
    };
    await Promise.all([
      forever('watching', () => this.#watch()),
      forever('sending', () => this.#send()),
      forever('listening', () => this.#listen()),
    ]);
    await this.#inTurn(() => this.#part());
  }

  async #watch(): Promise<void> {
    const onChange = (): void => {
      this.#recovered('watching');
      this.#wake();
    };
    await noticeUnread();
    using _noticing = repeat(UNANNOUNCED_MS, noticeUnread);
    await follow((sessions) => listWaits(sessions).map(waitKeyOf), onChange, this.#signal);
  }

  #wake(): void {
    this.#changed = true;
    this.#idle.end();
  }

  async #send(): Promise<void> {
    await this.#ntfy.ready(this.#signal);
    this.#changed = false;
    const idleMs = await this.#sender.step(this.#signal);
    this.#recovered('sending');
    if (idleMs > 0 && !this.#changed && !this.#signal.aborted) await this.#idle.wait(idleMs);
  }

  /** Each connection reads all that the server has kept, so nothing depends on where one ended. */
  async #listen(): Promise<void> {
    await this.#ntfy.ready(this.#signal);
    const catchUp = async (): Promise<void> => {
      for await (const event of this.#ntfy.events(false, this.#signal)) this.#receive(event);
    };
    let timer: NodeJS.Timeout | undefined;
    try {
      for await (const event of this.#ntfy.events(true, this.#signal)) {
        this.#receive(event);
        if (event.event !== 'open') continue;
        this.#recovered('listening');
        this.#offline.end();
        timer = setTimeout(() => catchUp().catch(() => {}), CATCH_UP_MS);
      }
    } catch (error) {
      if (!timer) throw error;
    } finally {
      clearTimeout(timer);
    }
    throw new Error('The connection to ntfy was lost.');
  }

  #receive({ event, id: given, message }: JsonObject): void {
    const id = asString(given) ?? '';
    if (event !== 'message' || this.#received.has(id) || this.#book.kept.handled.includes(id))
      return;
    this.#received.add(id);
    const take = async (): Promise<void> => {
      const ignored = await this.#press(asString(message) ?? '');
      this.#book.noteHandled(id);
      this.#received.delete(id);
      // A press that is read again after a crash finds its wait over.
      unlessFailing(() => this.#book.save());
      if (ignored) this.#log(`Ignored an answer: ${ignored}.`);
      this.#wake();
    };
    void this.#inTurn(() => this.#persist('answering', take));
  }

  /** Resolves to why it did nothing, if so. It throws only before it has done anything. */
  async #press(press: string): Promise<string | undefined> {
    const claimed = this.#book.buttonOf(press);
    if (typeof claimed === 'string') return claimed;
    // A topic that has been opened shows anyone the buttons that were sent while it was closed.
    if (needsClosedTopic(claimed.deed) && !(await this.#sender.testClosed(this.#signal)))
      return `the topic is open (${claimed.offer.waitId})`;
    const button = this.#book.buttonOf(press);
    if (typeof button === 'string') return button;
    const { offer, deed } = button;
    if (!listWaits().some((wait) => waitKeyOf(wait) === offer.waitKey))
      return `${offer.waitId} no longer waits`;
    this.#book.retire(offer, { later: deed.kind === 'later' });
    const done = this.#sender.whileAnswering(offer.waitKey, this.#perform(offer, deed));
    // A landing takes as long as its check.
    if (deed.kind === 'land') void done.then(() => this.#wake());
    else await done;
    return undefined;
  }

  async #perform({ waitId }: Offer, deed: Deed): Promise<void> {
    try {
      if (deed.kind === 'land') {
        const landing = await this.#actions.land(waitId, deed.commit ?? undefined);
        const outcome = `${waitId} ${landing.left.length > 0 ? 'did not land' : 'has landed'}`;
        this.#sender.tell(shownText(outcome), shownText(describeLanding(landing).join(' ')));
        return this.#log(`${outcome}.`);
      }
      if (deed.kind !== 'later') await this.#actions.answer(waitId, deed);
      this.#log(`Answered ${waitId}: ${deed.kind}.`);
    } catch (error) {
      const why = shownText(errorLine(error));
      this.#sender.tell(shownText(`Your answer to ${waitId} failed`), why);
      this.#log(`An answer to ${waitId} failed: ${why}`);
    }
  }

  /** No button outlives a stop. What cannot be withdrawn now is withdrawn at the next start. */
  async #part(): Promise<void> {
    for (const offer of this.#book.kept.offers) this.#book.retire(offer);
    this.#book.retireGroup();
    for (const job of JOBS) clearFault(`away ${job}`);
    this.#book.save();
    const late = AbortSignal.timeout(PARTING_MS);
    try {
      do await this.#ntfy.ready(late);
      while (await this.#sender.withdrawNext(late));
    } catch {
      if (this.#book.kept.toWithdraw.length > 0)
        this.#log('Some notifications could not be withdrawn. Their buttons do nothing.');
    }
  }

  /** Tries until it works or all stops. Meanwhile `belay doctor` reports the failure. */
  async #persist(job: AwayJob, work: () => Promise<void>): Promise<void> {
    const signal = this.#signal;
    let denials = 0;
    while (!signal.aborted) {
      try {
        await work();
        return this.#recovered(job);
      } catch (error) {
        if (signal.aborted) return;
        const failures = this.#failures.get(job) ?? 0;
        if (failures === 0) denials = 0;
        this.#failures.set(job, failures + 1);
        if (failures === 0) this.#log(`Trouble ${job}: ${shownText(messageOf(error))}`);
        recordFault(`away ${job}`, error);
        const status = error instanceof NtfyRefusal ? error.status : 0;
        // ntfy can take a request for an anonymous one that came beside it.
        const isRefused = status === 401 || status === 429 || (status === 403 && denials++ >= 3);
        const [least, most] = isRefused ? REFUSED_RETRY_MS : [FIRST_RETRY_MS, LONGEST_RETRY_MS];
        const delay = Math.min(least * 2 ** failures, most);
        if (isRefused) await sleep(delay, null, { signal }).catch(() => {});
        else await this.#offline.wait(delay);
      }
    }
  }

  #recovered(job: AwayJob): void {
    if (!this.#failures.delete(job)) return;
    clearFault(`away ${job}`);
    this.#log(`Back to ${job}.`);
  }
}
