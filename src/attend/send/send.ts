import { RELAY_LIMIT } from '../../claude/relay.ts';
import { BelayError, UsageError } from '../../system/errors.ts';
import { clearFault } from '../../system/faults.ts';
import type { ProcessId } from '../../system/process.ts';
import { redactCounted } from '../../system/redact.ts';
import { countOf } from '../../system/text.ts';
import type { Session } from '../../watch/session.ts';
import { findObservation } from '../../watch/sessions.ts';
import { sendToLive } from './live.ts';

/** What `belay send --json` prints. */
export interface Delivery {
  delivered: 'stdin' | 'pane' | 'socket' | 'hold' | 'resume';
  /** The message is safely waiting, and the model has not been shown it yet. */
  queued: boolean;
  /** How many secrets were masked, because the message had to be stored on its way. */
  masked: number;
  sessionId: string;
  runId: string | null;
}

/**
 * Gets a person's message to a session by the safest channel. Throws unless it was seen to arrive or to be queued.
 * With `resume`, a session that has ended is started again, as a run. The caller checks that a person is asking.
 */
export async function sendMessage(idOrName: string, message: string, { resume = false } = {}): Promise<Delivery> {
  // A lone surrogate makes the API reject the whole session.
  const text = message.replace(/\p{Surrogate}/gu, '\ufffd');
  if (text.trim() === '') throw new UsageError('The message is empty.', 'Give the text to send.');
  const { session, process, evidence } = findObservation(idOrName);
  if (!evidence) {
    throw new BelayError(
      `The seat ${session.seat} holds no Claude Code session, so nothing there can take a message.`,
      'If one is starting, try again once `belay status` shows it.',
    );
  }
  const reached = await reach(session, process, text, resume);
  clearFault('send');
  // A run's journal carries the text to a session that is resumed.
  const masked = reached.delivered === 'resume' ? redactCounted(text).count : 0;
  return { queued: false, masked, sessionId: session.id, runId: session.runId, ...reached };
}

async function reach(
  session: Session,
  process: ProcessId | undefined,
  text: string,
  resume: boolean,
): Promise<Pick<Delivery, 'delivered'> & Partial<Delivery>> {
  const ended = session.state === 'ended';
  if (session.kind === 'step') {
    const { runThatHolds } = await import('../../run/runs.ts');
    const { sendToStep } = await import('../../run/waiting.ts');
    if (!ended || runThatHolds(session.id)) return { delivered: await sendToStep(session.id, text) };
  } else if (!ended) {
    checkLength(text);
    if (!process) throw unreachable(session);
    const live = await sendToLive(session, process, text);
    if (live !== 'ended') return live;
  }
  if (!resume) throw hasEnded(session);
  const { resumeAsStep } = await import('../../run/resume-session.ts');
  return { delivered: 'resume', ...(await resumeAsStep(session, text)) };
}

/** One sentence on what became of a message. */
export function describeDelivery({ delivered, queued, masked, runId }: Delivery): string {
  const how = {
    hold: queued
      ? 'Queued: the stop guard will relay it when the turn ends (hold).'
      : 'Delivered by the stop guard (hold).',
    socket: queued
      ? "Queued in the session's inbox: the model reads it after its current tool call or dialog (socket)."
      : "Delivered to the session's inbox (socket).",
    stdin: 'Delivered to the step (stdin).',
    pane: "Delivered to the step's pane (pane).",
    resume: `The session goes on with it, in run ${runId} (resume).`,
  }[delivered];
  return masked > 0 ? `${how} It had to be stored first, so belay masked ${countOf(masked, 'secret')} in it.` : how;
}

function checkLength(text: string): void {
  if (text.length <= RELAY_LIMIT) return;
  throw new BelayError(
    `The message has ${countOf(text.length, 'character')}, and the limit is ${RELAY_LIMIT.toLocaleString('en-US')}. Nothing was sent.`,
    'Put it in a file, and send the path.',
  );
}

function unreachable({ id }: Session): BelayError {
  return new BelayError(
    `Session ${id} runs where its process cannot be checked, such as in a container. Nothing was sent.`,
    'Run `belay send` in there.',
  );
}

function hasEnded({ id, state }: Session): BelayError {
  return new BelayError(
    `Session ${id} ${state === 'ended' ? 'has ended' : 'ended before it read the message'}. Nothing was delivered.`,
    'Add --resume to start it again with this message.',
  );
}
