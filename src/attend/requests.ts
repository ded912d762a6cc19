// A held request is a hook that is still running. It alone has the whole request, and it takes one answer.
import type { Question } from '../claude/tool-request.ts';
import { BelayError } from '../system/errors.ts';
import { announce, listPresent, type Presence } from '../system/presence.ts';
import { request, socketPath } from '../system/socket.ts';
import { REQUESTS_FOLDER } from '../watch/holds.ts';
import type { BlockedOn } from '../watch/session.ts';

/** What a held request says of itself on disk, redacted. */
export type HeldRequest = Presence<{ id: string; sessionId: string; kind: BlockedOn; text: string; choices: string[] }>;

/** A request in full and unredacted, with every hidden character spelled out. */
export interface WholeRequest {
  tool: string;
  text: string;
  questions: Question[];
}

const VIEWS_FOLDER = 'views';

/** While a view is open, requests are held so that it can answer them. Returns the function that closes it. */
export function openView(): () => void {
  return announce(VIEWS_FOLDER, null);
}

export function isViewOpen(): boolean {
  return listPresent(VIEWS_FOLDER).length > 0;
}

export function listHeldRequests(): HeldRequest[] {
  return listPresent(REQUESTS_FOLDER);
}

export function requestSocket(id: string): string {
  return socketPath(`request-${id.replace(/\W/g, '')}`);
}

export async function readHeldRequest(id: string): Promise<WholeRequest> {
  return (await ask(id, {})) as WholeRequest;
}

export async function answerHeldRequest(id: string, answer: string): Promise<void> {
  await ask(id, { answer });
}

export function noLongerWaiting(): BelayError {
  return new BelayError('That request is no longer waiting. Nothing was answered.', '`belay queue` lists what is.');
}

async function ask(id: string, message: { answer?: string }): Promise<unknown> {
  const reply = await request(requestSocket(id), message);
  if (!reply) throw noLongerWaiting();
  return reply;
}
