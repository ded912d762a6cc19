import { existsSync } from 'node:fs';
import { agentNamed } from '../../agents/index.ts';
import { RELAY_LIMIT } from '../../agents/relay.ts';
import type { Delivery } from '../../domain/delivery.ts';
import { BelayError, UsageError, unlessFailing } from '../../domain/errors.ts';
import type { Session } from '../../domain/session.ts';
import { countOf, wellFormed } from '../../domain/text.ts';
import { getStoredSession } from '../../memory/store/sessions.ts';
import { sizeOf } from '../../os/files.ts';
import { onDemand } from '../../os/on-demand.ts';
import type { ProcessId } from '../../os/process.ts';
import { dismissSession, findObservation, observeById } from '../../watch/sessions.ts';
import { findStep, sessionOfItem } from '../../watch/steps.ts';
import { clearUnread } from '../guard/unread.ts';
import { sendToLive, typeIntoLive } from './live.ts';
import { keepQueued, settleAllQueued } from './queued.ts';
import { isTyped, watchForReceipt } from './receipt.ts';

const loadRuns = onDemand(() => import('../../run/runs.ts'));
const loadResume = onDemand(() => import('../../run/earlier-session.ts'));
const loadAnswers = onDemand(() => import('../../run/answers.ts'));

const STEP_RECEIPT_MS = 1000;

/**
 * Gets a person's message to a session by the safest channel. Throws unless it was seen to arrive
 * or to be queued. With `resume`, a session that has ended is started again, as a run: in a
 * worktree, unless `here`. With `typed`, it is typed into a session's tmux pane where that is safe.
 */
export async function sendMessage(
  target: string,
  message: string,
  { resume = false, here = false, typed = false } = {},
): Promise<Delivery> {
  const text = wellFormed(message);
  if (text.trim() === '') throw new UsageError('The message is empty.', 'Give the text to send.');
  const idOrName = await followItem(target);
  // Memory knows a session for longer than its hooks' records last.
  const stored = resume && !observeById(idOrName) && getStoredSession(idOrName);
  if (stored) {
    const agent = agentNamed(stored.agent);
    if (!agent.steps)
      throw new BelayError(
        `belay only reads the history of ${agent.title}. Nothing was sent.`,
        '`belay show` prints the command that resumes the session.',
      );
    const resumed = await resumeEnded(
      { ...stored, runId: findStep(stored.id)?.runId ?? null },
      text,
      here,
    );
    clearUnread(stored.id, text);
    return { queued: false, masked: 0, sessionId: stored.id, ...resumed };
  }
  const { session, process, evidence } = findObservation(idOrName);
  if (!evidence) {
    throw new BelayError(
      `The seat ${session.seat} holds no agent's session, so nothing there can take a message.`,
      'If one is starting, try again once `belay status` shows it.',
    );
  }
  await settleAllQueued();
  const reached = await reach(session, process, text, { resume, here, typed });
  clearUnread(session.id, text);
  return { queued: false, masked: 0, sessionId: session.id, runId: session.runId, ...reached };
}

/** Once another run has continued an item's session, only the journal knows whose it was. */
async function followItem(target: string): Promise<string> {
  if (!/^r[\da-f]{7}x?$|^r[\da-f]+x?\//.test(target) || sessionOfItem(target)) return target;
  const { lastSessionOf } = await loadResume();
  return unlessFailing(() => lastSessionOf(target).sessionId) ?? target;
}

type Reached = Pick<Delivery, 'delivered'> & Partial<Delivery>;

async function reach(
  session: Session,
  process: ProcessId | undefined,
  text: string,
  { resume, here, typed }: { resume: boolean; here: boolean; typed: boolean },
): Promise<Reached> {
  const ended = session.state === 'ended';
  if (session.kind === 'step') {
    const { runThatResumes } = await loadRuns();
    if (!ended || runThatResumes(session.id)) return reachStep(session, process, text);
  } else if (!ended) {
    checkLength(text);
    if (!process) throw unreachable(session);
    const offset = session.transcriptPath ? sizeOf(session.transcriptPath) : 0;
    const live =
      (typed && (await typeIntoLive(session, process, text))) ||
      (await sendToLive(session, process, text));
    if (live !== 'ended' && live.queued && live.delivered !== 'hold')
      keepQueued(session.id, text, offset);
    if (live !== 'ended') return live;
  }
  if (!resume) throw hasEnded(session);
  return resumeEnded(session, text, here);
}

async function resumeEnded(
  session: Pick<Session, 'id' | 'cwd' | 'runId' | 'transcriptPath'>,
  text: string,
  here: boolean,
): Promise<Pick<Delivery, 'delivered' | 'runId'>> {
  if (!existsSync(session.transcriptPath ?? ''))
    throw new BelayError(
      `Session ${session.id} has no transcript, so it cannot go on. Nothing was sent.`,
      'Start a run with the message as its task.',
    );
  const { resumeAsStep } = await loadResume();
  const { runId } = await resumeAsStep(session, text, here);
  dismissSession(session.id);
  return { delivered: 'resume', runId };
}

async function reachStep(
  session: Session,
  process: ProcessId | undefined,
  text: string,
): Promise<Reached> {
  const { sendToStep } = await loadAnswers();
  const receipt = process && watchForReceipt(session, process);
  const delivered = await sendToStep(session.id, text);
  if (delivered === 'resume') return { delivered };
  const outcome = await receipt?.(isTyped(text), STEP_RECEIPT_MS);
  // An unfinished step gives it to its next process.
  if (outcome === 'ended' && !(await loadRuns()).runThatResumes(session.id))
    throw hasEnded(session);
  return { delivered, queued: outcome !== 'arrived' };
}

function checkLength(text: string): void {
  if (text.length <= RELAY_LIMIT) return;
  throw new BelayError(
    `The message has ${countOf(text.length, 'character')}, ` +
      `and the limit is ${RELAY_LIMIT.toLocaleString('en-US')}. Nothing was sent.`,
    'Put it in a file, and send the path.',
  );
}

function unreachable({ id }: Session): BelayError {
  return new BelayError(
    `Session ${id} runs where its process cannot be checked, such as in a container. ` +
      'Nothing was sent.',
    'Run `belay send` in there.',
  );
}

function hasEnded({ id, state }: Session): BelayError {
  return new BelayError(
    `Session ${id} ${state === 'ended' ? 'has ended' : 'ended before it read the message'}. ` +
      'Nothing was delivered.',
    'Add --resume to start it again with this message.',
  );
}
