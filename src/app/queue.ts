// What waits for a person, and the one way in which an answer reaches its waiter.

import { dismissUnread } from '../attend/guard/unread.ts';
import { listAllWaits, listWaits } from '../attend/queue.ts';
import { BelayError, unlessFailing } from '../domain/errors.ts';
import { oneLine, shortId, visibleText } from '../domain/text.ts';
import type { Answer, QuestionReply, Wait, WaitRequest } from '../domain/wait.ts';
import { approves, checkAnswer, replyText } from '../domain/wait.ts';
import { answerAhead, answerParked, ensureDriver, findStepAddress } from '../run/answers.ts';
import { writeMark } from '../run/journal/reviews.ts';
import { runsWithPrefix, setFlag } from '../run/journal/run-rows.ts';
import { findAddress } from '../run/review/address.ts';
import { listReviewWaits } from '../run/review/waits.ts';
import { answerLiveWait, noLongerWaiting, readLiveWait } from '../watch/live-waits.ts';
import { dismissSession, findSession, lastReplyOf } from '../watch/sessions.ts';
import { action } from './action.ts';
import { noteAnswer } from './answers.ts';

export { listQueue } from './list-queue.ts';

export interface Answered {
  id: string;
  sessionId: string | null;
  runId: string | null;
}

// A shorter prefix could fit the request that came next.
const LEAST_APPROVING_ID = 5;

/**
 * By its id or a prefix of that, by its session, by its run, or as `RUN/ITEM`, `RUN/STEP` or
 * `RUN/ITEM/STEP`.
 */
export function findWait(address: string): Wait | undefined {
  const waits = address ? listAllWaits().filter(({ kind }) => kind !== 'review') : [];
  const ofStep = (wait: Wait): boolean => wait.id !== wait.runId;
  if (address.includes('/')) {
    const { runId, item, step } = findStepAddress(address);
    const ofItem = waits.filter((wait) => wait.runId === runId && wait.item === item);
    return step ? ofItem.find((wait) => wait.step === step) : only(address, ofItem);
  }
  const byId = waits.filter((wait) => wait.id.startsWith(address) && ofStep(wait));
  if (byId.length > 0) return only(address, byId);
  const sessionId = unlessFailing(() => findSession(address).id);
  const ofSession = waits.filter((wait) => wait.sessionId === sessionId);
  const ofRun = waits.filter(({ runId }) => runId?.startsWith(address));
  return only(address, [ofSession, ofRun.filter(ofStep)].find(({ length }) => length > 0) ?? ofRun);
}

/** The whole of what a wait asks. A permission comes unredacted, from the process that waits. */
export const readRequest = action(
  'read a request',
  async (address: string): Promise<WaitRequest> => {
    const wait = findWait(address);
    if (!wait) throw nothingWaits(address);
    if (isLive(wait)) return readLiveWait(wait.id);
    const reply = wait.kind === 'finished' && lastReplyOf(wait.sessionId ?? '');
    return requestOf(reply ? { ...wait, text: reply } : wait);
  },
);

/** A run that has no driver gets one, in the background, unless the caller will `drive` it. */
export const answer = action(
  'answer',
  async (address: string, given: Answer, { drive = false } = {}): Promise<Answered> => {
    const wait = findWait(address);
    const answered = wait
      ? await answerWait(wait, address, given)
      : await answerStepToCome(address, given);
    noteAnswer(answered.id, given.kind, answered.sessionId);
    if (answered.runId && !drive && !(wait && isLive(wait))) await ensureDriver(answered.runId);
    return answered;
  },
);

/** Takes a finished turn, a failure or a stuck run off the queue. */
export const dismiss = action('dismiss', (address: string): void => {
  const stuckRuns = listWaits().filter(
    ({ id, runId }) => id === runId && address && id.startsWith(address),
  );
  const wait = only(address, stuckRuns) ?? findWait(address);
  if (!wait && dismissReviews(address)) return;
  if (wait?.kind === 'permission' || wait?.kind === 'question') {
    const fix = wait.answerable ? `belay answer ${wait.id}` : wait.next;
    throw new BelayError(
      `A ${wait.kind} stays in the queue until it is answered.`,
      `Answer it: ${fix}`,
    );
  }
  if (wait?.step) {
    throw new BelayError(
      `Run ${wait.runId} cannot go on without this, so it was not dismissed.`,
      `Run \`${wait.next}\`, or \`belay cancel ${wait.runId}\`.`,
    );
  }
  if (wait?.waiter === 'run') setFlag(wait.id, 'dismissed');
  // Its report is the only copy of an unread message, so that goes only when it is named.
  else if (wait?.unread) dismissUnread(wait.sessionId ?? '');
  else dismissSession(wait?.sessionId ?? findSession(address).id);
});

/** The work stays, and can still be reviewed by its name. */
function dismissReviews(address: string): boolean {
  if (!address.includes('/') && runsWithPrefix(address).length === 0) return false;
  const { runId, item } = findAddress(address);
  const named = listReviewWaits().filter(
    (wait) => wait.runId === runId && (item ?? wait.item) === wait.item,
  );
  for (const wait of named) writeMark(runId, wait.item ?? '', { since: null });
  return named.length > 0;
}

async function answerWait(wait: Wait, address: string, given: Answer): Promise<Answered> {
  const { id, sessionId, runId, waiter } = wait;
  if (!wait.answerable) throw unanswerable(wait);
  if (isLive(wait)) {
    if (approves(given) && !(address.length >= LEAST_APPROVING_ID && id.startsWith(address))) {
      throw new BelayError(
        'An approval names its request, so that it cannot land on the next one. Waiting now: ' +
          `${oneLine(wait.text, 200)}`,
        `To allow that: belay answer ${id} ${given.kind}`,
      );
    }
    await answerLiveWait(wait, given);
  } else await answerParked(wait, replyIn(wait, given));
  return { id, sessionId, runId: waiter === 'run' ? runId : null };
}

function nothingWaits(address: string): BelayError {
  if (/^[qw][\da-f]*$/.test(address)) return noLongerWaiting();
  return new BelayError(
    `Nothing waits under the id "${oneLine(address, 80)}".`,
    '`belay queue` shows what does.',
  );
}

/** A run also takes an answer to a question that it has not reached yet. */
async function answerStepToCome(address: string, given: Answer): Promise<Answered> {
  if (!address.includes('/')) throw nothingWaits(address);
  const step = findStepAddress(address);
  const reply = replyIn({ text: '', choices: [], answerable: true }, given);
  await answerAhead(step, replyText([], reply));
  return { id: address, sessionId: null, runId: step.runId };
}

/** A run's questions are in its journal, and need no process to wait for them. */
function isLive({ answerable, waiter, kind }: Wait): boolean {
  return answerable && (waiter === 'session' || kind === 'permission');
}

type Parked = Pick<Wait, 'text' | 'choices' | 'answerable'>;

function requestOf({ answerable, choices, ...wait }: Parked): WaitRequest {
  const text = visibleText(wait.text);
  const question = { question: text, choices: choices.map(visibleText), descriptions: [] };
  const questions = answerable ? [{ ...question, multiple: false }] : [];
  return { takes: answerable ? ['reply'] : [], tool: '', text, questions };
}

function replyIn(wait: Parked, given: Answer): QuestionReply {
  checkAnswer(requestOf(wait), given);
  return given.kind === 'reply' ? (given.replies[0] ?? '') : '';
}

function unanswerable({ waiter, text, reason, next, sessionId }: Wait): BelayError {
  if (waiter === 'run')
    return new BelayError(`No answer helps with this: ${text}`, `Run \`${next}\`.`);
  if (reason) return new BelayError(reason, `Go there: ${next}`);
  return new BelayError(
    'That asks nothing.',
    `To write to its session: belay send ${shortId(sessionId ?? '')} TEXT`,
  );
}

function only(address: string, waits: Wait[]): Wait | undefined {
  if (waits.length <= 1) return waits[0];
  const ids = waits.map(({ id }) => id).join(', ');
  throw new BelayError(
    `"${oneLine(address, 80)}" fits several waits: ${ids}.`,
    'Give one of those ids.',
  );
}
