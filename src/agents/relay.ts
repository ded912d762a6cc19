// The fence around a person's message that belay relays to a session. Memory reads it back from the
// transcript.

import { createHmac, randomBytes, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createOnce, unlessMissing } from '../os/files.ts';
import { belayPath, ensureFolder } from '../os/paths.ts';

// Past 50,000 characters Claude Code cuts the middle out of a hook's reason, and the guard's report
// needs room too.
export const RELAY_LIMIT = 32_000;

const KEY_FILE = 'relay.key';
const HEADING = 'The user sent this with `belay send`:';

/**
 * Each fence is signed with a key of this belay's own, so no text can close its fence or make up
 * another.
 */
export function formatRelay(messages: readonly string[]): string {
  const key = readKey() ?? createKey();
  const fences = messages.map((text) => {
    const id = sign(text, key);
    return `<belay-message id="${id}" length="${text.length}">\n${text}${closing(id)}`;
  });
  return [HEADING, ...fences].join('\n');
}

/** The relayed messages in any text of a transcript, in order. */
export function readRelayed(text: string): string[] {
  const key = text.includes('<belay-message id="') ? readKey() : undefined;
  if (!key) return [];
  const opening = /<belay-message id="([0-9a-f]{20})" length="(\d{1,7})">\n/g;
  const messages: string[] = [];
  let forged = 0;
  for (let found = opening.exec(text); found && forged < 100; found = opening.exec(text)) {
    const [, id = '', length] = found;
    const end = text.indexOf(closing(id), opening.lastIndex);
    const body = text.slice(opening.lastIndex, end);
    if (end < 0 || sign(body, key) !== id) {
      forged++;
      continue;
    }
    messages.push(body.length > Number(length) ? unescaped(body) : body);
    opening.lastIndex = end;
  }
  return messages;
}

/**
 * Whether a text of a transcript carries this message. A `<` that Claude Code escaped looks like
 * one sent escaped.
 */
export function relays(seen: string, message: string): boolean {
  return readRelayed(seen).some((relayed) => unescaped(relayed) === unescaped(message));
}

function closing(id: string): string {
  return `\n</belay-message id="${id}">`;
}

/**
 * Claude Code escapes the `<` of its own tags, such as `</system-reminder>`, in what a hook says.
 */
function unescaped(text: string): string {
  return text.replaceAll('&lt;', '<');
}

function sign(text: string, key: Buffer): string {
  return createHmac('sha256', key).update(unescaped(text)).digest('hex').slice(0, 20);
}

function readKey(): Buffer | undefined {
  return unlessMissing(() => readFileSync(belayPath(KEY_FILE)));
}

function createKey(): Buffer {
  const draft = join(ensureFolder(), `${randomUUID()}.tmp`);
  createOnce(belayPath(KEY_FILE), randomBytes(32).toString('hex'), draft);
  return readFileSync(belayPath(KEY_FILE));
}

/**
 * A message in a form that survives being pasted: Claude Code wraps long pastes and changes white
 * space.
 */
export function pastedForm(text: string): string {
  return text
    .normalize('NFKC')
    .replace(/<\/?pasted_content[^>]{0,100}>/g, '')
    .replace(/[^\p{L}\p{N}]+/gu, '');
}
