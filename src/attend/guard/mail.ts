// Messages for a headless run that has no inbox socket, kept until its turn next ends. The launcher
// looks for the folder.

import { randomUUID } from 'node:crypto';
import { rmdirSync, unlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { RELAY_LIMIT } from '../../agents/relay.ts';
import { BelayError, unlessFailing } from '../../domain/errors.ts';
import { asString } from '../../domain/json.ts';
import {
  listEntries,
  listFolder,
  readIfPresent,
  unlessMissing,
  writeAtomic,
} from '../../os/files.ts';
import { isOwnFile } from '../../os/own-files.ts';
import { belayPath, ensureFolder } from '../../os/paths.ts';
import { type Listener, request, serve, socketPath } from '../../os/socket.ts';
import { withoutForgotten } from '../../store/forgotten-text.ts';
import { redact } from '../../store/redact.ts';
import { isLeftOut } from '../../watch/records.ts';
import { opened, withhold } from '../../watch/withheld.ts';

const MESSAGES_PER_BLOCK = 50;

/** Whether one block can carry `text` as well as `earlier`. */
export function fitsInBlock(earlier: readonly string[], text: string): boolean {
  if (earlier.length === 0) return true;
  return (
    earlier.length < MESSAGES_PER_BLOCK && earlier.join('').length + text.length <= RELAY_LIMIT
  );
}

/** Stores a message, sealed if it holds what may not be read there, and returns its file. */
export function postMail(sessionId: string, text: string): string {
  const waiting = listMail(sessionId);
  if (waiting.length >= MESSAGES_PER_BLOCK) {
    throw new BelayError(
      `${waiting.length} messages are already waiting for that session.`,
      'Let it read those first.',
    );
  }
  // Numbered after the last one, whatever the clock does.
  const number = Number.parseInt(waiting.at(-1)?.split('/').at(-1) ?? '0', 10) + 1;
  const stored = mailToStore(sessionId, text);
  for (;;) {
    const name = `${String(number).padStart(9, '0')}-${randomUUID()}.txt`;
    const path = join(ensureFolder('mail', sessionId), name);
    // The guard removes the folder as it empties it.
    if (unlessMissing(() => writeAtomic(path, stored) ?? true)) return path;
  }
}

export function mailToStore(sessionId: string, text: string): string {
  const isPlain = withoutForgotten(redact(text)) === text && !isLeftOut({ sessionId });
  return isPlain ? text : withhold(text);
}

/** The ids of the sessions for which messages are waiting. */
export function listMailboxes(): string[] {
  return listEntries(belayPath('mail'))
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name);
}

/** The files of the waiting messages, oldest first. */
export function listMail(sessionId: string): string[] {
  const names = listFolder(belayPath('mail', sessionId));
  return names
    .filter((name) => name.endsWith('.txt') && isOwnFile(`mail/${sessionId}/${name}`))
    .sort()
    .map((name) => belayPath('mail', sessionId, name));
}

/** As many of the oldest messages as one block can carry. */
export function takeMail(sessionId: string): string[] {
  const taken: string[] = [];
  for (const path of listMail(sessionId)) {
    const text = opened(readIfPresent(path));
    if (text !== undefined && !fitsInBlock(taken, text)) break;
    if (text !== undefined && removeMail(path)) taken.push(text);
  }
  return taken;
}

/** Only one process succeeds in removing a file, and the message is then its own to deliver. */
export function removeMail(path: string): boolean {
  const removed = unlessMissing(() => unlinkSync(path) ?? true) ?? false;
  unlessFailing(() => rmdirSync(dirname(path))); // more may be waiting
  return removed;
}

// The socket on which a hold takes messages, from both sides.

/**
 * `accept` says whether it will relay the message. The sender hears that before the model gets it,
 * never after.
 */
export function openDoorway(
  sessionId: string,
  accept: (text: string) => boolean,
): Promise<Listener> {
  return serve(pathOf(sessionId), (message) => {
    const text = asString(message.text);
    return { accepted: text !== undefined && text.length <= RELAY_LIMIT && accept(text) };
  });
}

/** False if no hold took the message, which then is certain not to be relayed. */
export async function offerToHold(sessionId: string, text: string): Promise<boolean> {
  return (await request(pathOf(sessionId), { text }, { timeoutMs: 30_000 }))?.accepted === true;
}

function pathOf(sessionId: string): string {
  return socketPath(`hold-${sessionId.slice(0, 60)}`);
}
