// What belay asks of an ntfy server. Every connection is outgoing.

import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { BelayError } from '../../domain/errors.ts';
import { asString, type JsonObject, parseObject } from '../../domain/json.ts';
import { oneLine } from '../../domain/text.ts';
import { send } from '../../os/http.ts';
import { repeat } from '../../os/wait.ts';
import { isInTheClear, isLoopback, type NtfySetup } from './setup.ts';

export interface Push {
  /** A later push with the same one replaces it, and it is withdrawn by it. */
  sequence: string;
  title: string;
  message: string;
  /** From 1 to 5. */
  priority: number;
  /** Each posts its `body` to the topic of answers. */
  buttons: { label: string; body: string }[];
  link?: string | undefined;
}

/** The server was reached, and said no. */
export class NtfyRefusal extends BelayError {
  readonly status: number;

  constructor(status: number, message: string, fix: string) {
    super(message, fix);
    this.status = status;
  }
}

export const MOST_BUTTONS = 3;
const OPEN_TRIES = 4;
const REQUEST_MS = 15_000;
// ntfy sends a keepalive every 45 s.
const SILENCE_MS = 100_000;
const LINE_LIMIT = 64 * 1024;
// ntfy allows 60 requests at once, and then one in 5 s. The phone may share this address.
const BURST = 40;
const REFILL_MS = 6000;

const FIXES: Record<number, string> = {
  401: 'Set NTFY_TOKEN to a valid access token, and give --ntfy again.',
  403:
    "Set NTFY_TOKEN to the token of a user who may read and write belay's topics (`belay-*`), " +
    'and give --ntfy again.',
  429: "That is the server's rate limit, or its limit for the day. Try again later.",
};

const isDenied = (error: unknown): boolean =>
  error instanceof NtfyRefusal && [401, 403].includes(error.status);

export class Ntfy {
  readonly #setup: NtfySetup;
  /** Another server's limits are its operator's choice, and unknown until it refuses. */
  #paced: boolean;
  /** When the requests so far will have been made up for. */
  #repaidAt = 0;
  #wasOpen = false;

  constructor(setup: NtfySetup) {
    this.#setup = setup;
    this.#paced = new URL(setup.server).hostname === 'ntfy.sh';
  }

  /** Resolves when one more request is within the rate limit. */
  async ready(signal: AbortSignal): Promise<void> {
    const early = this.#repaidAt - performance.now() - (BURST - 1) * REFILL_MS;
    if (this.#paced && early > 0) await sleep(early, null, { signal });
  }

  /**
   * Tries to read the topic with no login. ntfy 2.21 can swap the logins of two requests that come
   * from one address at once, so one success does not yet show that it is open.
   */
  async isClosed(signal: AbortSignal): Promise<boolean> {
    for (let tries = this.#wasOpen ? 1 : OPEN_TRIES; ; await sleep(100, null, { signal })) {
      try {
        await this.#read(this.#setup.topic, null, signal);
      } catch (error) {
        if (!isDenied(error)) throw error;
        this.#wasOpen = false;
        return !isInTheClear(this.#setup.server);
      }
      if (--tries === 0) break;
    }
    this.#wasOpen = true;
    return false;
  }

  checkReading(signal: AbortSignal): Promise<void> {
    return this.#read(this.#setup.answers, this.#setup.token, signal);
  }

  /** Whether a button that carries this token, or none, would get through. */
  async takesPress(token: string | null, signal: AbortSignal): Promise<boolean> {
    try {
      await this.#ask('POST', `${this.#setup.answers}?cache=no&firebase=no`, token, signal, 'test');
      return true;
    } catch (error) {
      if (isDenied(error)) return false;
      throw error;
    }
  }

  async publish({ sequence, buttons, link, ...shown }: Push, signal: AbortSignal): Promise<void> {
    const { server, topic, answers, token, buttonsNeedToken } = this.#setup;
    // No button clears its notification: that goes when the answer has been taken.
    const presses = buttons.map((button) => ({
      ...button,
      action: 'http',
      url: `${server}/${answers}?firebase=no`,
      headers: loginOf(buttonsNeedToken ? token : null),
    }));
    const open = link ? [{ action: 'view', label: 'Open', url: link }] : [];
    const actions = [...presses, ...open].slice(0, MOST_BUTTONS);
    const body = JSON.stringify({ ...shown, topic, sequence_id: sequence, click: link, actions });
    await this.#ask('POST', '', token, signal, body);
  }

  async withdraw(sequence: string, signal: AbortSignal): Promise<void> {
    await this.#ask('DELETE', `${this.#setup.topic}/${sequence}`, this.#setup.token, signal);
  }

  /**
   * The events of the topic of answers: all that the server still has, and with `follow` those to
   * come. It throws when the connection fails or falls silent.
   */
  async *events(follow: boolean, signal: AbortSignal): AsyncGenerator<JsonObject> {
    const silent = new AbortController();
    // By the wall clock, which also counts the time that this machine slept.
    let heardAt = Date.now();
    using _watching = repeat(2000, () => {
      if (Math.abs(Date.now() - heardAt) > SILENCE_MS) silent.abort();
    });
    const stop = (): void => silent.abort();
    signal.addEventListener('abort', stop);
    try {
      signal.throwIfAborted();
      const path = `${this.#setup.answers}/json?since=all${follow ? '' : '&poll=1'}`;
      const response = await this.#open('GET', path, this.#setup.token, silent.signal);
      let rest = '';
      for await (const chunk of response.setEncoding('utf8')) {
        heardAt = Date.now();
        const lines = `${rest}${chunk}`.split('\n');
        rest = (lines.pop() ?? '').slice(0, LINE_LIMIT);
        yield* lines.map(parseObject).filter((event) => event !== undefined);
      }
    } finally {
      signal.removeEventListener('abort', stop);
      silent.abort();
    }
  }

  async #read(topic: string, token: string | null, signal: AbortSignal): Promise<void> {
    const reply = await this.#ask('GET', `${topic}/auth`, token, signal);
    if (reply?.success !== true) throw this.#refusal(200, undefined);
  }

  async #ask(
    method: string,
    path: string,
    token: string | null,
    signal: AbortSignal,
    body?: string,
  ): Promise<JsonObject | undefined> {
    // Node 20 may collect an `AbortSignal.timeout` that only `any` refers to.
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), REQUEST_MS);
    try {
      const either = AbortSignal.any([signal, late.signal]);
      return await jsonOf(await this.#open(method, path, token, either, body));
    } finally {
      clearTimeout(timer);
    }
  }

  async #open(
    method: string,
    path: string,
    token: string | null,
    signal: AbortSignal,
    body?: string,
  ): Promise<IncomingMessage> {
    const { server } = this.#setup;
    const request = { method, headers: loginOf(token), body, signal, direct: isLoopback(server) };
    const response = await send(new URL(`${server}/${path}`), request).catch((error: Error) => {
      throw new BelayError(error.message, 'Check the address, and your network.');
    });
    const [status, now] = [response.statusCode ?? 0, performance.now()];
    const exhausted = now + BURST * REFILL_MS;
    this.#paced ||= status === 429;
    const owed = Math.min(Math.max(this.#repaidAt, now) + REFILL_MS, exhausted);
    this.#repaidAt = status === 429 ? exhausted : owed;
    if (status === 200) return response;
    throw this.#refusal(status, asString((await jsonOf(response))?.error));
  }

  #refusal(status: number, why: string | undefined): NtfyRefusal {
    const said = why ? ` (${oneLine(why, 120)})` : ', and not as ntfy does';
    return new NtfyRefusal(
      status,
      `${new URL(this.#setup.server).host} answered ${status}${said}.`,
      FIXES[status] ?? 'Check that this is the address of an ntfy server, and that it is up.',
    );
  }
}

function loginOf(token: string | null): Record<string, string> {
  return token ? { Authorization: `Bearer ${token}` } : {};
}

async function jsonOf(response: IncomingMessage): Promise<JsonObject | undefined> {
  let text = '';
  for await (const chunk of response.setEncoding('utf8')) {
    text += chunk;
    if (text.length > LINE_LIMIT) break;
  }
  return parseObject(text);
}
