import { homedir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { BelayError, codeOf, messageOf } from '../../domain/errors.ts';
import { exec } from '../../os/exec.ts';
import { findProgram } from '../../os/files.ts';
import { onDemand } from '../../os/on-demand.ts';
import type { Config } from '../../store/config.ts';
import { clearFault, recordFault } from '../../store/faults.ts';
import type { Notification } from './notices.ts';

export type NotifySettings = Config['notifications'];

export interface Channel {
  name: 'desktop' | 'command' | 'webhook';
  /** It is tried, but there may be no desktop to show it on. */
  doubtful?: boolean;
  send(notification: Notification, signal: AbortSignal): Promise<void>;
}

const loadHttp = onDemand(() => import('../../os/http.ts'));

/** None when notifications are off, or have nowhere to go. */
export function channelsOf(settings: NotifySettings): Channel[] {
  const { enabled, desktop, command, webhook, webhookFormat } = settings;
  const channels: Channel[] = [];
  if (!enabled) return channels;
  const isMac = process.platform === 'darwin';
  const program = isMac ? 'osascript' : 'notify-send';

  if (desktop === true || (desktop === 'auto' && findProgram(program, process.env.PATH))) {
    const { DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env;
    const hasDesktop = isMac ? !SSH_CONNECTION : Boolean(DISPLAY || WAYLAND_DISPLAY);
    const expected = desktop === true || hasDesktop;
    const send: Channel['send'] = (shown, signal) =>
      run([program, ...desktopArguments(shown, process.platform)], '', signal).catch((error) => {
        if (expected || isMac) throw error;
      });
    channels.push({ name: 'desktop', doubtful: !expected, send });
  }
  if (command) {
    const send: Channel['send'] = (shown, signal) =>
      run(['/bin/sh', '-c', command], `${JSON.stringify(shown)}\n`, signal);
    channels.push({ name: 'command', send });
  }
  if (webhook)
    channels.push({ name: 'webhook', send: (...sent) => post(webhook, webhookFormat, ...sent) });
  return channels;
}

/**
 * Sends on every channel at once. A failure is left for `belay doctor`, and stops no other channel.
 */
export async function deliver(notification: Notification, settings: NotifySettings): Promise<void> {
  const attempt = async ({ name, send }: Channel): Promise<void> => {
    const signal = AbortSignal.timeout(Math.ceil(settings.timeoutSeconds * 1000));
    try {
      await send(notification, signal);
      clearFault(`notify ${name}`);
    } catch (error) {
      const why = signal.aborted
        ? `it took more than ${settings.timeoutSeconds} s`
        : messageOf(error);
      const fix = `Check "notifications.${name}" in belay's config.`;
      recordFault(`notify ${name}`, new BelayError(`A ${name} notification failed: ${why}`, fix));
    }
  };
  await Promise.all(channelsOf(settings).map(attempt));
}

/** The text is only ever an argument: never part of a script, an option or markup. */
export function desktopArguments(
  { title, text }: Notification,
  platform: NodeJS.Platform,
): string[] {
  if (platform === 'darwin') {
    const script = [
      'on run argv',
      'display notification (item 2 of argv) with title (item 1 of argv)',
      'end run',
    ];
    return [...script.flatMap((line) => ['-e', line]), '--', title, text];
  }
  // notify-send reads backslash escapes in the body, and most desktops then read it as markup.
  const body = text
    .replaceAll('\\', '\\\\')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');
  return ['--app-name=belay', '--', title, body];
}

async function run(argv: string[], input: string, signal: AbortSignal): Promise<void> {
  const exit = await exec({
    input,
    argv,
    // The session's folder may be a repository that nobody trusts.
    cwd: homedir(),
    // A command that starts `claude` must not notify in its turn.
    env: { ...process.env, BELAY_DISABLE: '1' },
    stdio: ['pipe', 'ignore', 'pipe'],
    detached: true,
    graceMs: 500,
    signal,
  });
  if (exit.ok) return;
  throw new Error(
    `it ended with ${exit.signal ?? `code ${exit.code}`}. ${exit.stderr.slice(0, 4000)}`,
  );
}

const RETRY_MS = [500, 3000];
const PASSING = /^E(?:CONNREFUSED|CONNRESET|AI_AGAIN|NETUNREACH|HOSTUNREACH|TIMEDOUT)$/;

/** No error names the URL: for most services it is the secret. */
async function post(
  address: string,
  format: NotifySettings['webhookFormat'],
  notification: Notification,
  signal: AbortSignal,
): Promise<void> {
  const url = new URL(address);
  const base64 = (text: string): string => Buffer.from(text).toString('base64');
  const { title, text, urgent } = notification;
  const headers: Record<string, string> =
    format === 'json'
      ? { 'Content-Type': 'application/json' }
      : {
          'Content-Type': 'text/plain; charset=utf-8',
          Title: /^[ -~]*$/.test(title) ? title : `=?UTF-8?B?${base64(title)}?=`,
          Priority: urgent ? '4' : '3',
        };
  if (url.username || url.password) {
    const login = decodeURIComponent(`${url.username}:${url.password}`);
    headers.Authorization = `Basic ${base64(login)}`;
    [url.username, url.password] = ['', ''];
  }
  const body = format === 'json' ? JSON.stringify(notification) : text;
  const http = await loadHttp();
  const status = await persisting(() => http.post(url, headers, body, signal), signal);
  if (status < 200 || status > 299) throw new Error(`${url.hostname} answered ${status}.`);
}

/** Tries again while the network or the server is only briefly away, as after a laptop wakes. */
async function persisting(send: () => Promise<number>, signal: AbortSignal): Promise<number> {
  for (const waitMs of RETRY_MS) {
    try {
      const status = await send();
      if (status !== 429 && status < 500) return status;
    } catch (error) {
      if (!PASSING.test(codeOf((error as Error).cause) ?? '')) throw error;
    }
    await sleep(waitMs, null, { signal });
  }
  return send();
}
