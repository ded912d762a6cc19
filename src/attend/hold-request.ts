import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { HookEvent } from '../claude/hook-payload.ts';
import type { HookReply } from '../claude/hook-reply.ts';
import { readStatusFile } from '../claude/status-file.ts';
import {
  approvedInput,
  type Question,
  questionsOf,
  requestKind,
  spellOutRequest,
  summariseRequest,
  withAnswers,
} from '../claude/tool-request.ts';
import { readTranscriptTail } from '../claude/transcript/tail.ts';
import { readConfig } from '../system/config.ts';
import { UsageError } from '../system/errors.ts';
import { readPermissionAnswer } from '../system/permission-answer.ts';
import { announce } from '../system/presence.ts';
import { identify, isAlive } from '../system/process.ts';
import { serve } from '../system/socket.ts';
import { visibleText } from '../system/text.ts';
import { REQUESTS_FOLDER } from '../watch/holds.ts';
import { isAnswered } from '../watch/open-requests.ts';
import { shownText } from '../watch/shown-text.ts';
import { isStep } from '../watch/steps.ts';
import { type HeldRequest, isViewOpen, noLongerWaiting, requestSocket } from './requests.ts';

type RequestEvent = HookEvent & { name: 'PermissionRequest' };

const POLL_MS = 250;
// The dialog opens up to 0.6 s after its hook starts; if none has by now, another hook has decided.
const DIALOG_DEADLINE_MS = 10_000;

/**
 * Keeps a request open for an answer from outside, while the terminal shows its own dialog. Claude Code does not say
 * when the terminal has answered, so that is watched for.
 */
export async function holdRequest(
  event: RequestEvent,
  pid: number,
  at: number,
  signal: AbortSignal,
): Promise<HookReply | undefined> {
  const claude = identify(pid);
  // A subagent's dialog would not open until this hook returned. A step's requests are its driver's.
  if (!claude || event.agentId || !isHolding() || isStep(event.sessionId)) return undefined;

  const text = shownText(summariseRequest(event.tool, event.input));
  const questions = questionsOf(event.tool, event.input);
  const dialogIsOpen = dialogWatch(event, pid, text, at);
  let reply: HookReply | undefined;
  const answered = new AbortController();
  const isWaiting = (): boolean => !reply && isAlive(claude) && dialogIsOpen();

  const id = `q${randomBytes(4).toString('hex')}`;
  await using _listener = await serve(requestSocket(id), ({ answer }) => {
    if (!isWaiting()) throw noLongerWaiting();
    if (typeof answer !== 'string') return spellOut(event, questions);
    reply = replyTo(event, questions, answer);
    answered.abort();
    return {};
  });
  const kind = requestKind(event.tool);
  const offered =
    kind === 'permission' ? ['allow', 'deny'] : questions.length === 1 ? (questions[0]?.choices ?? []) : [];
  const fact: HeldRequest['fact'] = {
    id,
    sessionId: event.sessionId,
    kind,
    text,
    choices: offered.map((choice) => shownText(choice)),
  };
  const withdraw = announce(REQUESTS_FOLDER, fact);
  try {
    while (!signal.aborted && isWaiting() && isHolding())
      await sleep(POLL_MS, null, { signal: answered.signal }).catch(() => {});
  } finally {
    withdraw();
  }
  return reply;
}

function isHolding(): boolean {
  const { hold } = readConfig().answers;
  // Looking also clears away a view that has died, after which the launcher stops waiting for this hook.
  return (isViewOpen() && hold === 'while-viewing') || hold === 'always';
}

function dialogWatch(event: RequestEvent, pid: number, text: string, at: number): () => boolean {
  let openedAt: number | undefined;
  return () => {
    const activity = (event.transcriptPath && readTranscriptTail(event.transcriptPath)?.activity) || [];
    const file = readStatusFile(pid);
    const young = Date.now() - at < DIALOG_DEADLINE_MS;
    // Until its own call is in the transcript, an earlier one that reads the same would pass for its answer.
    const written = activity.some((entry) => entry.is !== 'call' && entry.at > at);
    if (written && isAnswered({ text, at }, activity)) return false;
    if (!file || file.status.is === 'absent' || file.status.is === 'other') return true;
    if (file.status.is !== 'waiting') return openedAt === undefined && young;
    openedAt ??= file.statusAt;
    return file.statusAt === openedAt;
  };
}

function spellOut(
  { tool, input }: RequestEvent,
  questions: Question[],
): { tool: string; text: string; questions: Question[] } {
  return {
    tool: visibleText(tool),
    text: visibleText(
      questions.length > 0 ? questions.map(({ question }) => question).join('\n') : spellOutRequest(input),
    ),
    questions: questions.map((entry) => ({
      ...entry,
      question: visibleText(entry.question),
      choices: entry.choices.map(visibleText),
      descriptions: entry.descriptions.map(visibleText),
    })),
  };
}

/** A permission takes `allow`, `deny` or `deny: REASON`. Several questions take a line each. */
function replyTo({ tool, input }: RequestEvent, questions: Question[], answer: string): HookReply {
  if (questions.length === 0) {
    const given = readPermissionAnswer(answer);
    return given.allow ? { kind: 'allow', input: approvedInput(tool, input) } : { kind: 'deny', message: given.reason };
  }
  const lines = (questions.length === 1 ? [answer] : answer.trim().split(/\r?\n/)).map((line) => line.trim());
  if (lines.length !== questions.length || lines.includes('')) {
    const wanted = questions.length === 1 ? 'The answer is empty.' : `There are ${questions.length} questions.`;
    throw new UsageError(wanted, 'Give one line for each question.');
  }
  // A choice was shown redacted or spelled out, and goes back as it was offered.
  const asOffered = (line: string, index: number): string =>
    questions[index]?.choices.find((choice) => [shownText(choice), visibleText(choice)].includes(line)) ?? line;
  return { kind: 'allow', input: withAnswers(input, questions, lines.map(asOffered)) };
}
