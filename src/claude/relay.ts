// The fence around a message that belay relays in a Stop hook's reason. The guard writes it, and memory reads it back.
import { createHash } from 'node:crypto';

const OPENING = /<belay-message id="([0-9a-f]{16})" length="(\d{1,7})">\n/;

/** The id is a hash of the text, so no text can hold the line that closes its own fence. */
function fenceMessage(text: string): string {
  const id = idOf(text);
  return `<belay-message id="${id}" length="${text.length}">\n${text}\n</belay-message id="${id}">`;
}

/** Opens every reason that relays messages; the fences follow it directly, one after another. */
const RELAY_HEADING = 'The user sent this with `belay send` while you were waiting:\n';

export function formatRelay(messages: readonly string[]): string {
  return RELAY_HEADING + messages.map(fenceMessage).join('\n');
}

/** The messages in a `Stop hook feedback:` text, in order. A fence anywhere but right after the heading is only text. */
export function readRelayed(feedback: string): string[] {
  const reason = feedback.replace(/^(?:Stop hook feedback:\s*)+/, '');
  if (!reason.startsWith(RELAY_HEADING)) return [];
  const opening = new RegExp(OPENING.source, 'y');
  const messages: string[] = [];
  for (let at = RELAY_HEADING.length; ; ) {
    opening.lastIndex = at;
    const found = opening.exec(reason);
    if (!found) return messages;
    const text = reason.slice(opening.lastIndex, opening.lastIndex + Number(found[2]));
    const fence = fenceMessage(text);
    if (!reason.startsWith(fence, at)) return messages;
    messages.push(text);
    at += fence.length + 1;
  }
}

function idOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}
