// A busy session queues a message in its own memory, where it dies with the session. So belay keeps
// a copy until the transcript shows that it was read.

import { randomUUID } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { findAgent } from '../../agents/index.ts';
import { pastedForm, relays } from '../../agents/relay.ts';
import type { Session } from '../../domain/session.ts';
import { listFolder, readIfPresent, unlessMissing, writeAtomic } from '../../os/files.ts';
import { isOwnFile } from '../../os/own-files.ts';
import { belayPath, ensureFolder } from '../../os/paths.ts';
import { unwatched } from '../../store/faults.ts';
import { observeById } from '../../watch/sessions.ts';
import { opened } from '../../watch/withheld.ts';
import { mailToStore, removeMail } from '../guard/mail.ts';
import { reportAbandonedMail, reportUnread } from '../guard/unread.ts';

type Receiver = Pick<Session, 'id' | 'agent' | 'transcriptPath'>;

/**
 * `offset` is the size that the transcript had before the message was sent. Never throws, since the
 * session has the message, and a sender who saw an error would send it again.
 */
export function keepQueued(sessionId: string, text: string, offset: number): void {
  const name = `${offset}-${randomUUID()}.txt`;
  const write = () =>
    writeAtomic(join(ensureFolder('queued', sessionId), name), mailToStore(sessionId, text)) ??
    true;
  // Another process removes the folder as it empties it.
  unwatched('keeping a queued message', () => unlessMissing(write) ?? write());
}

function copiesOf(sessionId: string): string[] {
  return listFolder(belayPath('queued', sessionId))
    .filter((name) => name.endsWith('.txt') && isOwnFile(`queued/${sessionId}/${name}`))
    .sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10))
    .map((name) => belayPath('queued', sessionId, name));
}

/** The copies, unmasked, with when each was kept. The session may have read some by now. */
export function listQueued(sessionId: string): { at: number; text: string }[] {
  return copiesOf(sessionId).flatMap((path) => {
    const [text, at] = [opened(readIfPresent(path)), unlessMissing(() => statSync(path).mtimeMs)];
    return text === undefined || at === undefined ? [] : { at, text };
  });
}

/** Drops the copies that were read. If the session has ended, it reports the others. */
export async function settleQueued(session: Receiver, hasEnded: boolean): Promise<void> {
  const lost: string[] = [];
  for (const path of copiesOf(session.id)) {
    const text = opened(readIfPresent(path));
    const offset = Number.parseInt(basename(path), 10);
    if (text === undefined || !(await isUnread(session, text, offset))) removeMail(path);
    else if (hasEnded && removeMail(path)) lost.push(text);
  }
  if (hasEnded) reportUnread(session.id, lost);
}

/** Reports all that ended sessions have left unread. One that was killed ran no last hook. */
export async function settleAllQueued(): Promise<void> {
  for (const id of listFolder(belayPath('queued'))) {
    const session = observeById(id)?.session;
    const receiver = session ?? { id, agent: null, transcriptPath: null };
    await settleQueued(receiver, session?.state === 'ended');
  }
  reportAbandonedMail();
}

/** False too once there is no transcript to tell. */
async function isUnread(
  { agent, transcriptPath }: Receiver,
  text: string,
  offset: number,
): Promise<boolean> {
  const inbox = await findAgent(agent)?.inbox?.();
  if (!inbox || !transcriptPath || !existsSync(transcriptPath)) return false;
  // `belay forget` overwrites words in the copy with stars, and leaves the transcript as it is.
  const parts = text.split(/\*{4,}/).map(pastedForm);
  const carries = (seen: string): boolean => {
    const pasted = pastedForm(seen);
    return relays(seen, text) || parts.every((part) => pasted.includes(part));
  };
  let isRead = false;
  inbox.followReceipts(transcriptPath, offset, (receipt, texts) => {
    isRead ||= receipt === 'arrived' && texts.some(carries);
  })();
  return !isRead;
}
