// A run that fails or is stopped ends without a last Stop. Its queued messages' sender may be long
// gone.

import { keyOf } from '../../domain/entry.ts';
import { BelayError } from '../../domain/errors.ts';
import { countOf, oneLine, shortId } from '../../domain/text.ts';
import { readIfPresent } from '../../os/files.ts';
import { clearFault, listFaults, recordFault } from '../../store/faults.ts';
import { redact } from '../../store/redact.ts';
import { isLeftOut } from '../../watch/records.ts';
import { observeById } from '../../watch/sessions.ts';
import { opened } from '../../watch/withheld.ts';
import { listMail, listMailboxes, removeMail } from './mail.ts';

/** `queued` are those that the session had in its own queue. */
export function reportUnread(sessionId: string, queued: readonly string[] = []): void {
  const stored = listMail(sessionId).flatMap((path) => {
    const text = opened(readIfPresent(path));
    return text !== undefined && removeMail(path) ? [text] : [];
  });
  const unread = [...queued, ...stored].map((text) => quoted(sessionId, text));
  if (unread.length > 0) writeReport(sessionId, [...reported(sessionId), ...unread]);
}

function reported(sessionId: string): string[] {
  return listFaults().find(({ source }) => source === sourceOf(sessionId))?.about ?? [];
}

function endedWith(unread: string[]): string {
  return `ended with ${countOf(unread.length, 'message')} unread: ${unread.join(', ')}`;
}

function writeReport(sessionId: string, unread: string[]): void {
  const message = `Session ${sessionId} ${endedWith(unread)}`;
  const fix = `Send it again: belay send --resume ${sessionId} TEXT`;
  recordFault(sourceOf(sessionId), new BelayError(message, fix), unread, sessionId);
}

/**
 * For runs that were killed, and so ran no last hook. One may have been resumed since, where no
 * guard relays.
 */
export function reportAbandonedMail(): void {
  for (const sessionId of listMailboxes()) {
    const session = observeById(sessionId)?.session;
    if (session?.kind !== 'headless' || session.state === 'ended') reportUnread(sessionId);
  }
}

/** Takes a message out of its session's report once it has been sent again. */
export function clearUnread(sessionId: string, sent: string): void {
  const unread = reported(sessionId);
  const rest = unread.filter((quote) => quote !== quoted(sessionId, sent));
  if (rest.length === unread.length) return;
  if (rest.length > 0) writeReport(sessionId, rest);
  else dismissUnread(sessionId);
}

/** The reports of unread messages, until they are sent again or dismissed. */
export function listUnread(): { sessionId: string; text: string; since: string }[] {
  return listFaults().flatMap(({ sessionId, about, at }) =>
    sessionId ? { sessionId, text: oneLine(`It ${endedWith(about)}`, 1000), since: at } : [],
  );
}

export function dismissUnread(sessionId: string): void {
  clearFault(sourceOf(sessionId));
}

function quoted(sessionId: string, text: string): string {
  if (isLeftOut({ sessionId })) return `[excluded ${keyOf(text).toString(36)}]`;
  return `"${oneLine(redact(text), 300)}"`;
}

/** Each session has its own, so that a message to one does not hide what another never read. */
function sourceOf(sessionId: string): string {
  return `send ${shortId(sessionId)}`;
}
