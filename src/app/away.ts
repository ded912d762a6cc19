// Answering from a phone, through an ntfy server.
import { beAway, type PhoneActions, type Staying } from '../attend/away/away.ts';
import { Ntfy } from '../attend/away/ntfy.ts';
import { newSequence } from '../attend/away/offers.ts';
import {
  alreadyAway,
  findAway,
  readAwayLog,
  startInBackground,
  stopRunning,
} from '../attend/away/running.ts';
import {
  type NtfySetup,
  parseAddress,
  readSetup,
  setupFor,
  writeSetup,
} from '../attend/away/setup.ts';
import { BelayError, UsageError, unlessFailing } from '../domain/errors.ts';
import { isoTime } from '../domain/time.ts';
import { allSetups } from '../install/hooks.ts';
import { listFaults } from '../store/faults.ts';
import { actingAs, action } from './action.ts';
import { answer, readRequest } from './queue.ts';
import { land, readReview } from './review.ts';

export interface AwayOptions {
  /** `SERVER` or `SERVER/TOPIC`. By default the one that is remembered. */
  ntfy?: string | undefined;
  /** An access token for that server. */
  token?: string | undefined;
  /** Makes new topics, which cuts off every phone. */
  reset?: boolean | undefined;
}

export interface AwaySetup {
  server: string;
  topic: string;
  /** The topic that buttons post to. */
  answers: string;
  /** The phone has yet to subscribe to it. */
  isNew: boolean;
  /** Reading the topic needs a login, so its buttons may approve. */
  closed: boolean;
  buttonsNeedToken: boolean;
  /** Without belay's hooks only runs can be answered, and no session. */
  hasHooks: boolean;
}

export interface AwayStatus {
  running: { pid: number; since: string; server: string } | null;
  /** What is failing now. */
  problems: string[];
  log: { at: string; text: string }[];
}

const PHONE = { kind: 'device', deviceId: 'ntfy' } as const;
const LOG_LINES = 20;

const actions: PhoneActions = {
  async readDetail({ id, kind, answerable }) {
    if (kind === 'review') return { review: await readReview(id) };
    return answerable ? { request: await readRequest(id) } : undefined;
  },
  answer,
  land: (id, commit) => land(id, { commit }),
};

/** Tests what the server allows, and remembers the set-up only if it works. */
export const setUpAway = action(
  'connect a phone',
  async ({ ntfy: url, token, reset = false }: AwayOptions = {}): Promise<AwaySetup> => {
    if (findAway()) throw alreadyAway();
    const known = url === undefined ? remembered() : readSetup({ replaced: true });
    const address =
      url === undefined ? parseAddress(known?.server ?? '') : parseAddress(url, token);
    const setup = setupFor(address, known, reset);
    const [ntfy, { signal }] = [new Ntfy(setup), new AbortController()];
    await ntfy.checkReading(signal);
    const closed = await ntfy.isClosed(signal);
    setup.buttonsNeedToken = !(await ntfy.takesPress(null, signal));
    if (setup.buttonsNeedToken && !(closed && (await ntfy.takesPress(setup.token, signal)))) {
      throw new BelayError(
        'The server would refuse what a button sends.',
        `On the server: ntfy access everyone '${setup.answers.replace(/\w+$/, '*')}' write-only`,
      );
    }
    const isNew = setup.key !== known?.key;
    if (isNew) {
      const hello = { title: 'belay is connected', message: 'What waits for you will come here.' };
      await ntfy.publish({ ...hello, sequence: newSequence(), priority: 3, buttons: [] }, signal);
    }
    writeSetup(setup);
    const { server, topic, answers, buttonsNeedToken } = setup;
    const hasHooks = (await allSetups()).some((one) => unlessFailing(() => one.installed()));
    return { server, topic, answers, isNew, closed, buttonsNeedToken, hasHooks };
  },
);

/** Holds requests and sends what waits, in this process, until the signal aborts. */
export const stayAway = action(
  'connect a phone',
  (staying: Staying): Promise<void> =>
    actingAs(PHONE, () => beAway(remembered(), actions, staying)),
);

/** The same in the background, until `stopAway`. Resolves to its pid. */
export const detachAway = action('connect a phone', (): Promise<number> => {
  remembered();
  if (findAway()) throw alreadyAway();
  return startInBackground();
});

/** False if it was not running. */
export const stopAway = action('disconnect a phone', stopRunning);

/** It names no topic, since a session may ask. */
export function readAwayStatus(): AwayStatus {
  const found = findAway();
  const faults = listFaults().filter(({ source }) => found && source.startsWith('away '));
  return {
    running: found ? { pid: found.process.pid, since: isoTime(found.at), ...found.fact } : null,
    problems: [...new Set(faults.map(({ message, fix }) => `${message} ${fix ?? ''}`.trim()))],
    log: readAwayLog()
      .slice(-LOG_LINES)
      .map((line) => ({ at: line.split(' ', 1)[0] ?? '', text: line.replace(/^\S+ /, '') })),
  };
}

function remembered(): NtfySetup {
  const setup = readSetup();
  if (setup) return setup;
  throw new UsageError(
    'No ntfy server is set up yet.',
    'Name one: belay away --ntfy https://ntfy.sh',
  );
}
