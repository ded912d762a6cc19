// What a notification says, on any channel.

import { countOf, oneLine } from '../../domain/text.ts';
import { WAIT_KINDS, type Wait } from '../../domain/wait.ts';
import { redact } from '../../store/redact.ts';

export interface Notice {
  kind: Wait['kind'] | 'run';
  /** Such as `api needs permission`. */
  title: string;
  text: string;
  /** The wait's id, for `belay answer`. */
  id: string | null;
  sessionId: string | null;
  runId: string | null;
}

/** What a user's command reads on stdin. */
export interface Notification {
  title: string;
  text: string;
  /** Something cannot go on without a person. */
  urgent: boolean;
  items: Notice[];
}

const LINES = 5;

/** One notification for all of these. Everything in it is redacted, and plain text. */
export function mergeNotices(notices: readonly Notice[]): Notification {
  const shown = (text: string, limit: number): string => oneLine(redact(text), limit);
  const items = notices.map((notice) => ({
    ...notice,
    title: shown(notice.title, 100),
    text: shown(notice.text, 300),
  }));
  const urgent = items.some(({ kind }) => kind !== 'run' && WAIT_KINDS[kind].blocks);
  const [first, second] = items;
  if (first && !second)
    return { title: first.title, text: first.text || first.title, urgent, items };
  const lines = items.slice(0, LINES).map(({ title, text }) => oneLine(`${title}: ${text}`, 120));
  if (items.length > LINES) lines.push(`and ${items.length - LINES} more`);
  const title = `${countOf(items.length, 'thing')} wait for you`;
  return { title, text: lines.join('\n'), urgent, items };
}
