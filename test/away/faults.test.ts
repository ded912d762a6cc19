// @module-tag long
// The real ntfy, and waits that this process holds as a session's hook does.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listAnswers } from '../../src/app/answers.ts';
import { readAwayStatus, setUpAway, stayAway } from '../../src/app/away.ts';
import { readAwayLog } from '../../src/attend/away/running.ts';
import { postMail } from '../../src/attend/guard/mail.ts';
import { newWait } from '../../src/domain/wait.ts';
import { waitUntil } from '../../src/os/wait.ts';
import { openView } from '../../src/watch/announced.ts';
import { offerWait } from '../../src/watch/live-waits.ts';
import { gate, needs } from '../support/live.ts';
import { labelsOf, OPEN, phoneOn, press, TOKEN } from '../support/ntfy.ts';
import { standIn } from '../watch/stand-in.ts';
import { openNtfy, soon } from './support.ts';

needs('ntfy');

// Each held wait listens for this process's exit.
process.setMaxListeners(100);

const CHOICES = ['a', 'b', 'c'];
const log = () => readAwayLog().join('\n');

async function leave(url, token = TOKEN) {
  const setup = await setUpAway({ ntfy: url, token });
  const session = standIn();
  session.status('waiting', { waitingFor: 'permission prompt' });
  const over = new AbortController();
  const { signal } = over;
  let count = 0;
  const hold = (kind, text) => {
    const id = `q${(count++).toString(16).padStart(8, '0')}`;
    const fields = { id, kind, text, next: '', since: new Date().toISOString() };
    const wait = newWait({ ...fields, waiter: 'session', answerable: true, sessionId: session.id });
    const question = { question: text, choices: CHOICES, descriptions: [], multiple: false };
    const request =
      kind === 'question'
        ? { takes: ['reply'], tool: '', text, questions: [question] }
        : { takes: ['allow', 'deny'], tool: 'Bash', text, questions: [] };
    return offerWait(wait, request, { signal });
  };
  const staying = stayAway({ signal });
  const stop = () => {
    over.abort();
    return staying;
  };
  return { ...setup, session, hold, [Symbol.asyncDispose]: stop };
}

function setClock(aheadMs) {
  const real = Date.now;
  const spy = vi.spyOn(Date, 'now').mockImplementation(() => real() + aheadMs);
  onTestFinished(() => spy.mockRestore());
}

test('of 100 answers under random server kills, each reaches its own wait once', async () => {
  const ntfy = await openNtfy();
  await using away = await leave(ntfy.url);
  const phone = phoneOn(ntfy.url, away.topic);
  const picks = fc.sample(fc.nat(2), { numRuns: 100, seed: 17 });
  const lives = fc.sample(fc.integer({ min: 50, max: 900 }), { numRuns: 500, seed: 17 });
  const answers = new Map();
  let answeredAt = Date.now();
  const isOver = () => answers.size === 100;
  const asking = Array.from({ length: 4 }, async (_, lane) => {
    for (let n = lane; n < 100; n += 4) {
      answers.set(n, await away.hold('question', `Wait ${n}?`));
      answeredAt = Date.now();
    }
  });
  const goesOn = () => !isOver() && Date.now() - answeredAt < 60_000;
  let kills = 0;
  const killing = (async () => {
    while (goesOn()) {
      await sleep(lives[kills++]);
      await ntfy.kill();
      await ntfy.start();
      // Retries slow down, so on a busy machine endless kills could make them all miss the server.
      const answered = answers.size;
      if (kills % 3 === 0) await waitUntil(() => answers.size > answered || !goesOn());
    }
  })();

  // A press that the server took is never repeated until its wait is over, so a lost one shows.
  const [pressed, replayed] = [new Map(), new Set()];
  const look = async () => {
    for (const shown of await phone.shown()) {
      const n = Number(/Wait (\d+)/.exec(shown.message)?.[1]);
      if (!shown.actions || pressed.has(n)) continue;
      await press(shown, CHOICES[picks[n]]);
      pressed.set(n, shown);
    }
    for (const [n, shown] of pressed) {
      if (!answers.has(n) || replayed.has(n)) continue;
      await press(shown, CHOICES[(picks[n] + n) % 3]);
      replayed.add(n);
    }
  };
  while (goesOn()) await Promise.allSettled([look(), sleep(30)]);
  await killing;

  expect(answers.size, readAwayLog().slice(-25).join('\n')).toBe(100);
  expect(picks.map((_, n) => answers.get(n))).toEqual(
    picks.map((pick) => ({ kind: 'reply', replies: [[pick]] })),
  );
  await Promise.all(asking);
  // A session that still waited would rightly get a notice of its own.
  away.session.status('busy');
  await soon(phone.shown).toEqual([]);
  expect(new Set(listAnswers().map(({ id }) => id)).size).toBe(100);
  expect(listAnswers()).toHaveLength(100);
  expect(log()).not.toMatch(/failed|is open/);
  const sent = (await phone.events()).filter(({ actions }) => actions);
  expect(new Set(sent.map((one) => one.sequence_id)).size).toBe(100);
  expect(kills).toBeGreaterThan(3);
});

test('an open topic gets only Deny and the link, also when it was closed before', async () => {
  const ntfy = await openNtfy();
  onTestFinished(openView('https://box.example'));
  await using away = await leave(ntfy.url);
  const phone = phoneOn(ntfy.url, away.topic);
  const held = away.hold('permission', '$ make');
  const closed = await phone.next('$ make');
  expect(labelsOf(closed)).toEqual(['Allow', 'Deny', 'Open']);

  await ntfy.kill();
  await ntfy.start(OPEN);
  await press(closed, 'Allow');
  const open = await phone.next('Open the page to allow it');
  expect(log()).toContain('Ignored an answer: the topic is open');
  expect(open.click).toBe('https://box.example/');
  expect(labelsOf(open)).toEqual(['Deny', 'Open']);
  void away.hold('question', 'Which?');
  expect(labelsOf(await phone.next('Which?'))).toEqual(['Open']);
  await press(open, 'Deny');
  expect(await held).toEqual({ kind: 'deny' });
});

test('after a sleep it reconnects, takes what was pressed and refuses what expired', async () => {
  const ntfy = await openNtfy();
  // A network that can forget its connections, and tell neither end.
  const links = [];
  const lookedAgain = gate();
  const network = createServer((near) => {
    const far = connect(ntfy.port, '127.0.0.1');
    for (const end of [near, far]) end.on('error', () => {});
    near.pipe(far).pipe(near);
    links.push([near, far]);
    near.on('data', (request) => {
      if (request.includes('since=all&poll=1')) far.once('data', lookedAgain.open);
    });
  });
  await once(network.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void network.close());
  onTestFinished(() => links.flat().forEach((end) => void end.destroy()));
  await using away = await leave(`http://127.0.0.1:${network.address().port}`);
  const phone = phoneOn(ntfy.url, away.topic);
  const [one, two] = ['$ one', '$ two'].map((text) => away.hold('permission', text));
  const [first, second] = [await phone.next('$ one'), await phone.next('$ two')];
  await soon(log).toContain('Sent q00000001');
  // Past the second look that follows each connection.
  await lookedAgain;

  for (const [near, far] of links) far.unpipe(near);
  await press(first, 'Allow');
  setClock(3_600_000);
  expect(await one).toEqual({ kind: 'allow' });
  expect(log()).toMatch(/connection to ntfy was lost.*Back to listening/s);

  vi.restoreAllMocks();
  setClock(13 * 3_600_000);
  await press(second, 'Allow');
  await soon(log).toMatch(/Ignored an answer: its button (has expired|is used)/);
  await soon(async () => (await phone.shown()).map((shown) => shown.sequence_id)).toEqual([
    expect.not.stringMatching(`${first.sequence_id}|${second.sequence_id}`),
  ]);
  await press(await phone.next('$ two'), 'Deny');
  expect(await two).toEqual({ kind: 'deny' });
});

test("a burst of 80 is grouped within ntfy's own rate limit, and none is left out", async () => {
  const ntfy = await openNtfy(undefined, []);
  await using away = await leave(ntfy.url);
  const phone = phoneOn(ntfy.url, away.topic);
  for (let n = 0; n < 80; n++) void away.hold('permission', `$ job ${n}`);
  await soon(log).toContain('Grouped 75');
  const shown = await phone.shown();
  expect(shown.map(labelsOf)).toEqual([...Array(5).fill(['Allow', 'Deny']), []]);
  expect(shown[5].title).toBe('75 things wait for you');
  await press(shown[0], 'Allow');
  await soon(() => log().match(/Sent/g)).toHaveLength(6);
  expect(log()).not.toContain('429');
});

test('a server that refuses is asked no more for a while, and nothing is lost', async () => {
  // So slowly that a busy machine reaches the limit too.
  const limits = ['--visitor-request-limit-burst=7', '--visitor-request-limit-replenish=4s'];
  const ntfy = await openNtfy(undefined, limits);
  await using away = await leave(ntfy.url);
  for (let n = 0; n < 4; n++) void away.hold('permission', `$ job ${n}`);
  await soon(() => readAwayStatus().problems.join()).toContain('rate limit');
  await soon(() => log().match(/Sent/g)).toHaveLength(4);
  expect(readAwayStatus().problems).toEqual([]);
});

test('a bad set-up is refused with its cause, and a good one is remembered', async () => {
  const ntfy = await openNtfy();
  const refusal = (options) => setUpAway(options).catch(({ message, fix }) => `${message} ${fix}`);
  for (const [options, words] of [
    [{}, 'No ntfy server is set up'],
    [{ ntfy: ntfy.url }, /403.*NTFY_TOKEN/],
    [{ ntfy: ntfy.url, token: 'tk_wrong' }, /401.*valid access token/],
    [{ ntfy: `${ntfy.url}/a/b` }, 'not the address'],
    [{ ntfy: ntfy.url.replace('//', '//ada:hunter2@') }, /^(?!.*hunter2).*no password/],
  ])
    expect(await refusal(options)).toMatch(words);
  const first = await setUpAway({ ntfy: ntfy.url.replace('//', `//:${TOKEN}@`) });
  expect(first.topic).toMatch(/^belay-[\da-f]{24}$/);
  expect(await setUpAway({ ntfy: `${ntfy.url}/` })).toEqual({ ...first, isNew: false });
  expect((await setUpAway({ reset: true })).topic).not.toBe(first.topic);

  // Buttons would need the token, and anyone could read it.
  await ntfy.kill();
  expect(await refusal()).toContain('could not be reached');
  await ntfy.start(['ada:*:rw', 'everyone:*:read-only']);
  expect(await refusal()).toContain("ntfy access everyone 'belay-answers-*' write-only");
});

test('what a killed headless session never read is sent, though its end is no wait', async () => {
  const { url } = await openNtfy();
  const headless = standIn({ entrypoint: 'sdk-cli' });
  headless.status('busy');
  postMail(headless.id, 'use tabs');
  await using away = await leave(url);
  const phone = phoneOn(url, away.topic);
  // After this, it has nothing to do for a minute.
  await phone.next('needs permission');
  await headless.kill();
  expect((await phone.next('unread: "use tabs"')).title).toMatch(/^api.* has failed$/);
});
