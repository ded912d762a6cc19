// One thing that needs a person: what it asks, and the answers that fit it.
import { UsageError } from './errors.ts';

/** `says` follows the waiter's name. What `blocks` is urgent, and comes first in the queue. */
export const WAIT_KINDS = {
  permission: { says: 'needs permission', blocks: true },
  question: { says: 'has a question', blocks: true },
  failure: { says: 'has failed', blocks: true },
  parked: { says: 'is parked', blocks: true },
  finished: { says: 'has finished', blocks: false },
  review: { says: 'is ready', blocks: false },
};

/**
 * An entry of the queue. Its id names this one wait, and never a later one. Its text is redacted.
 */
export interface Wait {
  id: string;
  kind: keyof typeof WAIT_KINDS;
  /** A step's session can wait too, in a dialog of its own. */
  waiter: 'session' | 'run';
  text: string;
  choices: string[];
  answerable: boolean;
  /** Why it cannot be answered from outside, or what to do about it instead. */
  reason: string | null;
  /** The command that deals with it. */
  next: string;
  since: string;
  sessionId: string | null;
  runId: string | null;
  item: string | null;
  step: string | null;
  /** `HOST[:PORT]`, when a step asks to reach it. */
  host: string | null;
  /** It asks to accept held work. */
  held: boolean;
  /** It tells of messages that its session ended without reading. */
  unread: boolean;
  title: string | null;
  cwd: string | null;
}

export interface Question {
  question: string;
  choices: string[];
  /** What each choice means, in the same order; empty where the question does not say. */
  descriptions: string[];
  /** Several choices may be given. */
  multiple: boolean;
}

/** All that a wait asks, with every hidden character spelled out. A permission is not redacted. */
export interface WaitRequest {
  /** The kinds of answer that fit. */
  takes: Answer['kind'][];
  tool: string;
  text: string;
  questions: Question[];
  /** The end of `text`, where that is a file's change as the hunks of a unified diff. */
  patch?: string;
  /** The file that `patch` changes. */
  path?: string;
  /** All of `text` in parts, where it changes several files. Each file has one. */
  parts?: Pick<WaitRequest, 'text' | 'patch' | 'path'>[];
  /** The Markdown of a plan, where that is what `text` holds. */
  plan?: string;
}

/** The choices picked for one question, by position, or the person's own words. */
export type QuestionReply = number[] | { picked: number[]; comment: string } | string;

export type Answer =
  | { kind: 'allow' }
  /** Allows a host for the project from now on. */
  | { kind: 'always' }
  | { kind: 'deny'; reason?: string }
  /** One reply for each question. */
  | { kind: 'reply'; replies: QuestionReply[] };

export const PERMISSION_CHOICES = { allow: 'allow', deny: 'deny' };
export const HOST_CHOICES = {
  allow: 'allow once',
  always: 'always for this project',
  deny: 'deny',
};

/** The one choice of work that is held. */
export const ACCEPT = 'accept';

const ANSWER_LIMIT = 1024 * 1024;

/** A wait with none of the fields that it leaves out. */
export function newWait(
  fields: Pick<Wait, 'id' | 'kind' | 'waiter' | 'text' | 'next' | 'since'> & Partial<Wait>,
): Wait {
  const from = { sessionId: null, runId: null, item: null, step: null, title: null, cwd: null };
  const asks = { choices: [], answerable: false, reason: null, host: null, held: false };
  return { ...asks, unread: false, ...from, ...fields };
}

/** Steps of one project that ask for the same host need one decision. */
export function asksTheSame(a: Wait, b: Wait): boolean {
  return a.id === b.id || (a.host !== null && a.host === b.host && a.cwd === b.cwd);
}

export function withoutRepeats(waits: readonly Wait[]): Wait[] {
  return waits.filter(
    (wait) => wait.host === null || waits.find((other) => asksTheSame(wait, other)) === wait,
  );
}

export function approves({ kind }: Answer): boolean {
  return kind === 'allow' || kind === 'always';
}

/**
 * Throws unless the answer fits. It may have come from a script or a page, so its shape is checked
 * too.
 */
export function checkAnswer(
  { takes, questions }: Pick<WaitRequest, 'takes' | 'questions'>,
  answer: Answer,
): void {
  if (!takes.includes(answer.kind)) {
    throw new UsageError(
      `That wait takes ${takes.map((kind) => `"${kind}"`).join(' or ')}.`,
      'Nothing was answered.',
    );
  }
  if (JSON.stringify(answer).length > ANSWER_LIMIT)
    throw new UsageError('The answer is over 1 MB.', 'Put it in a file, and name that.');
  if (answer.kind === 'deny' && typeof (answer.reason ?? '') !== 'string')
    throw new UsageError('The reason for a denial must be text.');
  if (answer.kind !== 'reply') return;
  if (!Array.isArray(answer.replies) || answer.replies.length !== questions.length) {
    const { length } = questions;
    const asked = length === 1 ? 'There is one question.' : `There are ${length} questions.`;
    throw new UsageError(asked, 'Give one line for each question.');
  }
  for (const [index, { choices, multiple }] of questions.entries()) {
    const given = answer.replies[index];
    const commented = typeof given === 'object' && given && 'comment' in given ? given : undefined;
    if (commented && typeof commented.comment !== 'string')
      throw new UsageError('A comment must be text.');
    const reply = commented ? commented.picked : (given as number[] | string);
    const picks =
      Array.isArray(reply) && reply.every((at) => Number.isInteger(at) && at in choices);
    if (typeof reply !== 'string' && (!picks || (reply.length > 1 && !multiple)))
      throw new UsageError(
        'That is not one of the choices.',
        'Give the position of one, from 0, or some text.',
      );
    if ((typeof reply === 'string' ? reply.trim() : reply).length === 0)
      throw new UsageError('The answer is empty.', 'Give a choice, or your own words.');
  }
}

/** The reply of a person who may have both picked and written. */
export function replyOf({ picked, comment }: { picked: number[]; comment: string }): QuestionReply {
  if (picked.length === 0) return comment;
  return comment.trim() ? { picked, comment } : picked;
}

/** A reply as the one who asked reads it. */
export function replyText(choices: readonly string[], reply: QuestionReply): string {
  if (typeof reply === 'string') return reply;
  if (Array.isArray(reply)) return reply.map((at) => choices[at]).join(', ');
  return [replyText(choices, reply.picked), reply.comment.trim()].filter(Boolean).join(': ');
}

/** A reply apart from its comment. In text, a person writes that as `CHOICE: comment`. */
export function splitComment(
  choices: readonly string[],
  reply: QuestionReply,
): { text: string; comment?: string } {
  if (Array.isArray(reply)) return { text: replyText(choices, reply) };
  if (typeof reply !== 'string')
    return { text: replyText(choices, reply.picked), comment: reply.comment.trim() };
  const typed = reply.trim();
  const [choice] = choices
    .filter((one) => `${typed}:`.slice(0, one.length + 1).toLowerCase() === `${one.toLowerCase()}:`)
    .sort((a, b) => b.length - a.length);
  const comment = choice === undefined ? '' : typed.slice(choice.length + 1).trim();
  return choice === undefined || typed.length === choice.length
    ? { text: reply }
    : { text: choice, comment };
}

/** What the agent is told. */
export function denialText(reason = ''): string {
  return `The user denied this${reason.trim() ? `: ${reason.trim()}` : '.'}`;
}

export function toggled(picked: number[], choice: number): number[] {
  return picked.includes(choice)
    ? picked.filter((other) => other !== choice)
    : [...picked, choice].sort((a, b) => a - b);
}
