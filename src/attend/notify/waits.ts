// Announcing what is in the queue. Whoever saw a wait begin calls this and lingers for it, so
// nothing is resident.

import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findAgent } from '../../agents/index.ts';
import type { Session, SessionTerminal } from '../../domain/session.ts';
import { WAIT_KINDS, type Wait } from '../../domain/wait.ts';
import { tmux } from '../../os/tmux.ts';
import { waitUntil } from '../../os/wait.ts';
import { listRunWaits } from '../../run/wait-list.ts';
import { readConfig } from '../../store/config.ts';
import { clearFault, recordFault } from '../../store/faults.ts';
import { listSessions, observeById } from '../../watch/sessions.ts';
import { ownTerminal } from '../../watch/terminal.ts';
import { listWaits } from '../queue.ts';
import { channelsOf, deliver, type NotifySettings } from './channels.ts';
import { mergeNotices, type Notice } from './notices.ts';
import { claimAnnouncements } from './store.ts';

interface Pending {
  /** The same for as long as this wait lasts, whether or not its request is held. */
  key: string;
  /** How long until it has waited long enough; negative once it has. */
  dueInMs: number;
  session: Session | undefined;
  notice: Notice;
}

// A session's state settles a moment after its hook.
const SETTLE_MS = 700;
// What has waited much longer began while notifications were off, and is no news.
const NEWS_MS = 15 * 60_000;
const OTHER_HOOKS_MS = 10 * 60_000;

/** The hook that saw a wait begin. */
interface Cause {
  sessionId: string;
  at: number;
  endsTurn: boolean;
}

/** Waits, then announces all that has needed a person for long enough. */
export async function announceWaits(settings: NotifySettings, cause?: Cause): Promise<void> {
  await sleep(settings.afterSeconds * 1000 + SETTLE_MS);
  if (cause?.endsTurn && (await outlastOtherHooks(cause))) await sleep(SETTLE_MS);
  let waits = listPending(settings);
  // Other hooks make a wait begin later than its event, and no later event would announce it.
  const early = waits.find((wait) => wait.session?.id === cause?.sessionId && !isDue(wait));
  if (early) {
    await sleep(Math.min(early.dueInMs, settings.afterSeconds * 1000) + 50);
    waits = listPending(settings);
  }
  if (!waits.some(isDue)) return;
  // Those that began just after are waited for, once, and go in the same notification.
  const latest = Math.max(...waits.map((wait) => wait.dueInMs));
  const lastDueInMs = Math.min(latest, settings.afterSeconds * 1000, 10_000);
  if (lastDueInMs > 0) {
    await sleep(lastDueInMs + 50);
    waits = listPending(settings);
  }
  const claimed = claimAnnouncements(waits.filter(isDue));
  const watched = await Promise.all(
    claimed.map(({ session }) => session && hasFocus(session.terminal)),
  );
  const notices = claimed.filter((_, index) => !watched[index]).map(({ notice }) => notice);
  if (notices.length > 0) await deliver(mergeNotices(notices), settings);
}

function isDue({ dueInMs }: Pending): boolean {
  return dueInMs <= 0;
}

function listPending({ afterSeconds, longTurnSeconds }: NotifySettings): Pending[] {
  const sessions = listSessions();
  return listWaits(sessions).flatMap((wait) => {
    const session = sessions.find(({ id }) => id === wait.sessionId);
    const since = Date.parse(wait.since);
    const dueInMs = since + afterSeconds * 1000 - Date.now();
    // A run says itself that it has ended, and only once for all its items.
    if (dueInMs < -NEWS_MS || wait.kind === 'review') return [];
    let key = session && !wait.runId ? `${session.id} ${wait.kind} ${session.since}` : wait.id;
    if (wait.kind === 'finished' && session) {
      const promptedAt = findAgent(session.agent)?.evidence?.lastPromptAt?.(
        session.transcriptPath ?? '',
      );
      if (since - (promptedAt ?? Date.parse(session.startedAt)) < longTurnSeconds * 1000) return [];
      // Background work can wake the model many times. Its first rest and its last are news.
      key = `${session.id} finished ${promptedAt ?? since} ${session.shells > 0}`;
    }
    return [{ key, dueInMs, session, notice: noticeOf(wait, session) }];
  });
}

function noticeOf(
  { id, kind, text, title, sessionId, runId }: Wait,
  session: Session | undefined,
): Notice {
  const name =
    session && !runId
      ? (session.seat ?? session.name ?? basename(session.cwd))
      : (title ?? (runId ? `Run ${runId}` : 'A session'));
  return { kind, title: `${name} ${WAIT_KINDS[kind].says}`, text, id, sessionId, runId };
}

/**
 * Another Stop hook can keep a turn open for minutes, and no hook marks its real end. True if one
 * did.
 */
async function outlastOtherHooks({ sessionId, at }: Cause): Promise<boolean> {
  const isOver = (): boolean => {
    const { session, evidence } = observeById(sessionId) ?? {};
    const movedOn = evidence?.activity?.some((entry) => entry.at > at);
    return session?.state !== 'working' || session.subagents > 0 || movedOn === true;
  };
  if (isOver()) return false;
  await waitUntil(isOver, { timeoutMs: OTHER_HOOKS_MS, everyMs: 2000 });
  return true;
}

// A run's notifications, which its driver sends. Neither function throws: no run fails for want of
// one.

/** Says that a run has ended or parked. A person who cancelled it knows. */
export function notifyRun(runId: string, status: string, text: string): Promise<void> {
  return withSettings(async (settings) => {
    if (status === 'cancelled') return;
    const waits = listRunWaits().flatMap((waiting) =>
      waiting.runId === runId ? { key: waiting.id } : [],
    );
    const allAnnounced = claimAnnouncements(waits).length === 0 && waits.length > 0;
    if (status === 'parked' && allAnnounced) return;
    if (process.stderr.isTTY && (await hasFocus(ownTerminal(undefined)))) return;
    const kind = status === 'parked' ? 'parked' : status === 'failed' ? 'failure' : 'run';
    const title = `Run ${runId} ${status === 'failed' ? 'has' : 'is'} ${status}`;
    const notice: Notice = { kind, title, text, id: waits[0]?.key ?? null, sessionId: null, runId };
    await deliver(mergeNotices([notice]), settings);
  });
}

/** For a step that begins to wait while its driver stays up. */
export function notifyWaiting(): Promise<void> {
  return withSettings(announceWaits);
}

async function withSettings(notify: (settings: NotifySettings) => Promise<void>): Promise<void> {
  try {
    const settings = readConfig().notifications;
    if (channelsOf(settings).length > 0) await notify(settings);
    clearFault('notify run');
  } catch (error) {
    recordFault('notify run', error);
  }
}

const RECENT_KEY_SECONDS = 60;
const FORMAT = '#{pane_id} #{focus-events} #{client_activity} #{client_flags}';

/** Whether a person is looking at this pane. When that cannot be told, they are taken not to be. */
async function hasFocus({ tmux: place }: SessionTerminal): Promise<boolean> {
  if (!place) return false;
  const clients = await tmux(['list-clients', '-F', FORMAT], { socket: place.socket }).catch(
    () => '',
  );
  return clients.split('\n').some((line) => {
    const [pane, focusEvents, activity, flags = ''] = line.split(' ');
    if (pane !== place.pane || flags.includes('control-mode')) return false;
    // Without focus events tmux calls every client focused, even one whose window is buried.
    if (focusEvents !== '1') return Date.now() / 1000 - Number(activity) < RECENT_KEY_SECONDS;
    return flags.split(',').includes('focused');
  });
}
