// Sees a message arrive, in the transcript of the session that it was sent to.

import { setTimeout as sleep } from 'node:timers/promises';
import { findAgent } from '../../agents/index.ts';
import type { InboxReceipt } from '../../agents/live.ts';
import { pastedForm, relays } from '../../agents/relay.ts';
import type { Session } from '../../domain/session.ts';
import { sizeOf } from '../../os/files.ts';
import { isAlive, type ProcessId } from '../../os/process.ts';
import { waitUntil } from '../../os/wait.ts';

const TICK_MS = 25;
// A message that an idle session has queued is taken up within this time.
const TAKE_UP_MS = 1000;
// A transcript's last records are written as its session exits.
const LAST_WORDS_MS = 300;

export type Arrival = InboxReceipt | 'ended' | 'unseen';

/** Whether a text in the transcript carries the message. */
type Carries = (seen: string) => boolean;

/** Starts to watch a session's transcript. Call it before sending, and the result after. */
export function watchForReceipt(
  session: Session,
  process: ProcessId,
): (carries: Carries, timeoutMs: number) => Promise<Arrival> {
  // There is none before a session's first prompt.
  const offset = session.transcriptPath ? sizeOf(session.transcriptPath) : 0;
  return async (carries, timeoutMs) => {
    const agent = findAgent(session.agent);
    const inbox = await agent?.inbox?.();
    let deadline = performance.now() + timeoutMs;
    let outcome = 'unseen' as Arrival;
    let read: (() => void) | undefined;
    const settled = async (): Promise<boolean> => {
      const ended = !isAlive(process);
      if (ended) await sleep(LAST_WORDS_MS);
      const path = read
        ? undefined
        : (session.transcriptPath ?? agent?.evidence?.findTranscript(session.id, session.cwd));
      if (path) {
        read = inbox?.followReceipts(path, offset, (receipt, texts) => {
          if (outcome === 'arrived' || !texts.some(carries)) return;
          outcome = receipt;
          deadline = performance.now() + TAKE_UP_MS;
        });
      }
      read?.();
      if (ended && outcome !== 'arrived') outcome = 'ended';
      return ended || outcome === 'arrived' || performance.now() >= deadline;
    };
    await waitUntil(settled, { everyMs: TICK_MS });
    return outcome;
  };
}

export function isRelayed(sent: string): Carries {
  return (seen) => relays(seen, sent);
}

/** A step gets a message as the user's own, with no fence. */
export function isTyped(sent: string): Carries {
  return (seen) => pastedForm(seen).includes(pastedForm(sent));
}
