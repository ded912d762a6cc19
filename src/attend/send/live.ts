// Reaching a live session that belay did not start.

import { existsSync } from 'node:fs';
import { findAgent } from '../../agents/index.ts';
import { formatRelay } from '../../agents/relay.ts';
import { BelayError } from '../../domain/errors.ts';
import type { Session } from '../../domain/session.ts';
import { shortId } from '../../domain/text.ts';
import type { ProcessId } from '../../os/process.ts';
import { tmux } from '../../os/tmux.ts';
import { readConfig } from '../../store/config.ts';
import { readRecords } from '../../watch/records.ts';
import { listMail, offerToHold, postMail, removeMail } from '../guard/mail.ts';
import { isRelayed, isTyped, watchForReceipt } from './receipt.ts';

export interface LiveDelivery {
  delivered: 'hold' | 'socket' | 'pane';
  queued: boolean;
}

const RECEIPT_MS = 10_000;
// Longer than the gap between two holds, and than a run takes to exit after its last turn.
const BETWEEN_HOLDS_MS = 3000;

/**
 * Types into the session's tmux pane, which is the one way to reach it as the user. Undefined where
 * that could do anything else: answer a dialog, join a draft, or run as a command.
 */
export async function typeIntoLive(
  session: Session,
  process: ProcessId,
  text: string,
): Promise<LiveDelivery | 'ended' | undefined> {
  const { tmux: screen, tty } = session.terminal;
  if (!screen?.socket || !(session.state === 'working' || session.state === 'idle'))
    return undefined;
  // A session inside an editor or a nested terminal has the pane's variables, but not its keys.
  const owner = await tmux(
    ['display-message', '-p', '-t', screen.pane, '#{pane_tty}'],
    screen,
  ).catch(() => '');
  if (owner.trim() !== tty) return undefined;
  const receipt = watchForReceipt(session, process);
  const inbox = await findAgent(session.agent)?.inbox?.();
  if (!(await inbox?.type?.({ ...screen, pid: process.pid }, text))) return undefined;
  const outcome = await receipt(isTyped(text), RECEIPT_MS);
  if (outcome === 'unseen') throw unconfirmed(session, 'It was typed into its pane.');
  return outcome === 'ended' ? outcome : { delivered: 'pane', queued: outcome === 'queued' };
}

/** `ended` if the session went away without having read the message. */
export async function sendToLive(
  session: Session,
  process: ProcessId,
  text: string,
): Promise<LiveDelivery | 'ended'> {
  const receipt = watchForReceipt(session, process);
  const awaitRelay = async (): Promise<LiveDelivery | 'ended'> => {
    // A run that keeps no transcript gives no receipt beyond the guard's own.
    if (!existsSync(session.transcriptPath ?? '')) return { delivered: 'hold', queued: true };
    const outcome = await receipt(isRelayed(text), 3 * RECEIPT_MS);
    if (outcome === 'ended') return outcome;
    if (outcome === 'arrived') return { delivered: 'hold', queued: false };
    throw unconfirmed(session, 'Another Stop hook may still be running.');
  };
  if (await offerToHold(session.id, text)) return awaitRelay();

  const guarded = isGuarded(session);
  const inbox = await findAgent(session.agent)?.inbox?.();
  // The inbox would overtake messages that are stored already.
  if (
    inbox &&
    listMail(session.id).length === 0 &&
    (await inbox.post({ id: session.id, pid: process.pid }, formatRelay([text])))
  ) {
    const outcome = await receipt(isRelayed(text), RECEIPT_MS);
    if (outcome === 'ended') return outcome;
    if (outcome !== 'unseen') return { delivered: 'socket', queued: outcome === 'queued' };
    if (!guarded)
      throw unconfirmed(
        session,
        'A session that bypasses permissions asks before it takes a message.',
      );
  }
  if (!guarded) {
    const title = findAgent(session.agent)?.title;
    throw new BelayError(
      `Session ${session.id} has no inbox socket, ` +
        'and belay types into no terminal that it did not open. Nothing was sent.',
      session.kind === 'headless'
        ? 'Run `belay install`, so that the stop guard can relay messages to later runs, ' +
            `or upgrade ${title}.`
        : `Type it there (belay jump ${shortId(session.id)}), or upgrade ${title}.`,
    );
  }

  const file = postMail(session.id, text);
  const outcome = await receipt(isRelayed(text), BETWEEN_HOLDS_MS);
  if (outcome !== 'ended') return { delivered: 'hold', queued: outcome !== 'arrived' };
  removeMail(file);
  return outcome;
}

/** Whether the stop guard will run when this session's turn ends. */
function isGuarded({ id, kind, pid }: Session): boolean {
  return (
    kind === 'headless' &&
    readConfig().guard.enabled &&
    readRecords(id).some(({ origin }) => origin.pid === pid)
  );
}

function unconfirmed({ id }: Session, likely: string): BelayError {
  return new BelayError(
    `The message was handed to session ${id}, but did not show up in its transcript. ${likely}`,
    'It may still arrive, so look at the session before you send it again.',
  );
}
