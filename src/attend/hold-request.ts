import { randomBytes } from 'node:crypto';
import type { Agent } from '../agents/agent.ts';
import type { HookEvent, HookReply } from '../agents/hooks.ts';
import { spellOutRequest } from '../agents/spell-out.ts';
import { questionsOf, requestKind, summariseRequest } from '../agents/tool-request.ts';
import { visibleText } from '../domain/text.ts';
import { isoTime } from '../domain/time.ts';
import {
  type Answer,
  denialText,
  newWait,
  PERMISSION_CHOICES,
  type Question,
  replyText,
  type WaitRequest,
} from '../domain/wait.ts';
import { identify, isAlive } from '../os/process.ts';
import { repeat } from '../os/wait.ts';
import { readConfig } from '../store/config.ts';
import { isViewExpected, isViewOpen } from '../watch/announced.ts';
import { showsAnswer } from '../watch/evidence.ts';
import { offerWait } from '../watch/live-waits.ts';
import { isLeftOut } from '../watch/records.ts';
import { shownText } from '../watch/shown-text.ts';
import { isStep } from '../watch/steps.ts';

type RequestEvent = HookEvent & { name: 'PermissionRequest' };

type RequestedCall = Pick<RequestEvent, 'tool' | 'input'>;

const POLL_MS = 250;
// The dialog opens up to 0.6 s after its hook starts; if none has by now, another hook has decided.
const DIALOG_DEADLINE_MS = 10_000;

/**
 * Keeps a request open for an answer from outside, while the terminal shows its own dialog. The
 * agent does not say when the terminal has answered, so that is watched for.
 */
export async function holdRequest(
  agent: Agent,
  event: RequestEvent,
  pid: number,
  at: number,
  signal: AbortSignal,
): Promise<HookReply | undefined> {
  const asker = identify(pid);
  // A subagent's dialog would not open until this hook returned. A step's requests are its
  // driver's.
  if (!asker || event.agentId || !isHolding() || isStep(event.sessionId)) return undefined;

  const text = shownText(summariseRequest(event.tool, event.input));
  const dialogIsOpen = dialogWatch(agent, event, pid, text, at);
  const stillWaits = (): boolean => isAlive(asker) && dialogIsOpen();

  const over = new AbortController();
  // It outlasts the view, which may only be restarting.
  using _watching = repeat(POLL_MS, () => stillWaits() || over.abort());
  const answer = await offerRequest(event, event, {
    signal: AbortSignal.any([signal, over.signal]),
    stillWaits,
  });
  return answer && replyTo(agent, event, answer);
}

/** Puts a request in the queue. `whole` is all that an approval would allow. */
export function offerRequest(
  event: RequestEvent,
  whole: RequestedCall,
  offer: Parameters<typeof offerWait>[2],
): Promise<Answer | undefined> {
  const text = shownText(summariseRequest(event.tool, event.input));
  const questions = questionsOf(whole.tool, whole.input);
  const id = `q${randomBytes(4).toString('hex')}`;
  const kind = requestKind(event.tool);
  const offered = questions.length === 1 ? (questions[0]?.choices ?? []) : [];
  const choices = kind === 'permission' ? Object.values(PERMISSION_CHOICES) : offered;
  const wait = newWait({
    id,
    kind,
    waiter: 'session',
    text,
    choices: choices.map((choice) => shownText(choice)),
    answerable: true,
    next: `belay answer ${id}`,
    since: isoTime(Date.now()),
    sessionId: event.sessionId,
  });
  return offerWait(wait, requestOf(whole, questions), { ...offer, excluded: isLeftOut(event) });
}

function isHolding(): boolean {
  const { hold } = readConfig().answers;
  // Looking also clears away a view that has died, after which the launcher stops waiting for this
  // hook.
  return ((isViewOpen() || isViewExpected()) && hold === 'while-viewing') || hold === 'always';
}

function dialogWatch(
  { evidence }: Agent,
  event: RequestEvent,
  pid: number,
  text: string,
  at: number,
): () => boolean {
  let openedAt: number | undefined;
  return () => {
    const activity =
      (event.transcriptPath && evidence?.readTail(event.transcriptPath)?.activity) || [];
    const file = evidence?.statusOf?.(pid);
    const young = Date.now() - at < DIALOG_DEADLINE_MS;
    // Until its own call is in the transcript, an earlier one that reads the same would pass for
    // its answer.
    const written = activity.some((entry) => entry.is !== 'call' && entry.at > at);
    if (written && showsAnswer({ text, at }, activity)) return false;
    if (!file || file.status.is === 'absent' || file.status.is === 'other') return true;
    if (file.status.is !== 'waiting') return openedAt === undefined && young;
    openedAt ??= file.statusAt;
    return file.statusAt === openedAt;
  };
}

function requestOf({ tool, input }: RequestedCall, questions: Question[]): WaitRequest {
  return {
    takes: questions.length > 0 ? ['reply'] : ['allow', 'deny'],
    tool: visibleText(tool),
    ...(questions.length > 0
      ? { text: visibleText(questions.map(({ question }) => question).join('\n')) }
      : spellOutRequest(tool, input)),
    questions: questions.map((entry) => ({
      ...entry,
      question: visibleText(entry.question),
      choices: entry.choices.map(visibleText),
      descriptions: entry.descriptions.map(visibleText),
    })),
  };
}

function replyTo({ hooks }: Agent, event: RequestEvent, answer: Answer): HookReply {
  if (answer.kind === 'deny') return { kind: 'deny', message: denialText(answer.reason) };
  const questions = answer.kind === 'reply' ? questionsOf(event.tool, event.input) : [];
  return {
    kind: 'allow',
    input: hooks?.approvedInput?.(event, questions, replyTexts(event, answer)),
  };
}

/** The reply to each of a call's questions, as the agent reads it. */
export function replyTexts({ tool, input }: RequestedCall, answer: Answer): string[] {
  if (answer.kind !== 'reply') return [];
  return questionsOf(tool, input).map(({ choices, multiple }, index) => {
    // Picks are joined by commas, so one inside a label must not read as two picks.
    const ambiguous = multiple && choices.some((choice) => choice.includes(','));
    const labels = ambiguous ? choices.map((choice) => JSON.stringify(choice)) : choices;
    const text = replyText(labels, answer.replies[index] ?? '');
    // A choice that was typed as it was shown, redacted or spelled out, goes back as it was
    // offered.
    const shownAs = (choice: string): boolean =>
      [shownText(choice), visibleText(choice)].includes(text.trim());
    return choices.includes(text) ? text : (choices.find(shownAs) ?? text);
  });
}
