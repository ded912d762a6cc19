import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { identify } from '../../os/process.ts';
import { listFaults } from '../../store/faults.ts';
import { SECTIONS } from '../../store/settings/schema.ts';
import { channelsOf, deliver, desktopArguments } from './channels.ts';
import { mergeNotices } from './notices.ts';

const settings = (more) => SECTIONS.notifications().parse({ desktop: false, ...more });
const notice = (title, text, kind = 'permission') => ({
  kind,
  title,
  text,
  id: null,
  sessionId: null,
  runId: null,
});
const inHome = (name) => readFileSync(join(process.env.HOME, name), 'utf8');

async function webhook(answer = (response) => response.end()) {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push({ headers: request.headers, body: await text(request) });
    answer(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { posts, url: `http://me:pa%3Ass@127.0.0.1:${server.address().port}/private-topic` };
}

test('a webhook gets redacted text with the headers that ntfy reads, or JSON', async () => {
  const { posts, url } = await webhook();
  const notification = mergeNotices([
    notice('café\nneeds you', `curl -H "x: sk-ant-api03-${'aB3x'.repeat(12)}"`),
  ]);
  await deliver(notification, settings({ webhook: url }));
  await deliver(notification, settings({ webhook: url, webhookFormat: 'json' }));
  expect(posts[0]).toMatchObject({
    body: 'curl -H "x: [redacted]"',
    headers: {
      title: '=?UTF-8?B?Y2Fmw6kgbmVlZHMgeW91?=',
      priority: '4',
      authorization: `Basic ${btoa('me:pa:ss')}`,
    },
  });
  expect(JSON.parse(posts[1].body)).toEqual(notification);
});

test('a channel that hangs is ended and recorded, without its URL', async () => {
  const { url } = await webhook(() => {});
  const command = 'trap "" TERM; echo $$ > pid; sleep 300';
  await deliver(
    mergeNotices([notice('a', 'b')]),
    settings({ webhook: url, command, timeoutSeconds: 5 }),
  );
  expect(listFaults().map(({ message }) => message)).toEqual([
    'A command notification failed: it took more than 5 s',
    'A webhook notification failed: it took more than 5 s',
  ]);
  expect(identify(Number(inHome('pid')))).toBeUndefined();
});

test('one channel that fails stops no other, and its fault lasts until it works', async () => {
  const statuses = [403, 200];
  const { url } = await webhook((response) => response.writeHead(statuses.shift()).end());
  const notification = mergeNotices([notice('a', '$(touch x)')]);
  await deliver(notification, settings({ webhook: url, command: 'cat > got' }));
  expect(JSON.parse(inHome('got'))).toEqual(notification);
  expect(listFaults()).toMatchObject([
    { message: 'A webhook notification failed: 127.0.0.1 answered 403.' },
  ]);
  await deliver(notification, settings({ webhook: url }));
  expect(listFaults()).toEqual([]);
});

test('a webhook that is briefly away is tried again', async () => {
  const answers = [(response) => response.writeHead(503).end(), (response) => response.destroy()];
  const { url, posts } = await webhook((response) =>
    (answers.shift() ?? ((r) => r.end()))(response),
  );
  await deliver(mergeNotices([notice('a', 'b')]), settings({ webhook: url, timeoutSeconds: 60 }));
  expect([posts.length, listFaults()]).toEqual([3, []]);
});

test("a webhook goes through the user's proxy, unless NO_PROXY spares its host", async () => {
  const seen = [];
  const proxy = createServer(async (request, response) => {
    seen.push(`${request.url} ${await text(request)}`);
    response.end();
  }).on('connect', (request, socket) => {
    seen.push(`CONNECT ${request.url}`);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    proxy.close().closeAllConnections();
    vi.unstubAllEnvs();
  });
  for (const name of Object.keys(process.env))
    if (/proxy$/i.test(name)) vi.stubEnv(name, undefined);
  for (const name of ['http_proxy', 'HTTPS_PROXY'])
    vi.stubEnv(name, `http://127.0.0.1:${proxy.address().port}`);
  const { posts, url } = await webhook();
  const { host } = new URL(url);
  const notification = mergeNotices([notice('a', 'b')]);
  await deliver(notification, settings({ webhook: url }));
  await deliver(notification, settings({ webhook: url.replace('http', 'https') }));
  expect([seen, posts]).toEqual([[`http://${host}/private-topic b`, `CONNECT ${host}`], []]);
  expect(listFaults()).toMatchObject([{ message: expect.stringContaining('answered 403') }]);

  vi.stubEnv('NO_PROXY', '127.0.0.1');
  await deliver(notification, settings({ webhook: url }));
  expect([seen.length, posts.length]).toEqual([2, 1]);
});

test.each([
  ['darwin', 'osascript', undefined, 1],
  ['linux', 'notify-send', ':0', 1],
  ['linux', 'notify-send', undefined, 0],
])(
  'on %s a failure of %s, with the display %s, leaves %i fault',
  async (platform, program, display, faults) => {
    writeFileSync(join(process.env.HOME, program), '#!/bin/sh\necho not permitted >&2; exit 1', {
      mode: 0o755,
    });
    const real = process.platform;
    onTestFinished(() => vi.unstubAllEnvs());
    const env = { PATH: process.env.HOME, DISPLAY: display, WAYLAND_DISPLAY: undefined };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    Object.defineProperty(process, 'platform', { value: platform });
    const delivered = deliver(mergeNotices([notice('a', 'b')]), settings({ desktop: 'auto' }));
    Object.defineProperty(process, 'platform', { value: real });
    await delivered;
    expect(listFaults()).toMatchObject(
      Array(faults).fill({ message: expect.stringContaining('not permitted') }),
    );
  },
);

test('a burst becomes one short notification', () => {
  const merged = mergeNotices(
    Array.from({ length: 8 }, (_, index) => notice(`s${index}`, 'done', 'finished')),
  );
  expect(merged).toMatchObject({
    title: '8 things wait for you',
    urgent: false,
    items: { length: 8 },
  });
  expect(merged.text).toMatch(/^s0: done\n.*s4: done\nand 3 more$/s);
});

test("a desktop's text is never an option, markup or script", () => {
  const notification = mergeNotices([notice('-u', '<a href="x">\\n" & do shell script "ls')]);
  expect(desktopArguments(notification, 'linux').slice(1)).toEqual([
    '--',
    '-u',
    '&lt;a href="x"&gt;\\\\n" &amp; do shell script "ls',
  ]);
  expect(desktopArguments(notification, 'darwin').slice(-3)).toEqual([
    '--',
    '-u',
    notification.text,
  ]);
});

test('the config turns every channel off, and takes only a web address as a webhook', () => {
  expect(channelsOf(settings({ enabled: false, desktop: true, command: 'true' }))).toEqual([]);
  expect(() => settings({ webhook: 'ntfy.sh/topic' })).toThrow('http or https');
});
