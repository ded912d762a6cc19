// What was said in a session or logged by a run, and search over it.
import type { Entry } from '../claude/transcript/entry.ts';
import { catchUp } from '../memory/ingest/catch-up.ts';
import { type SearchResult, search } from '../memory/search/search.ts';
import { readEntries } from '../memory/store/entries.ts';
import { getStoredSession } from '../memory/store/sessions.ts';
import { sessionUsd } from '../memory/usage/report.ts';
import type { RunLogLine } from '../run/report.ts';
import { readRunLog } from '../run/runs.ts';
import { BelayError } from '../system/errors.ts';
import { clip, plainText } from '../system/text.ts';
import { observeById } from '../watch/sessions.ts';
import type { Conversation, Turn } from './model.ts';

/** Reading transcripts blocks this process, and a view has to stay live. What is left is read the next time. */
export const CATCH_UP = { budgetMs: 700 };
const TURN_LIMIT = 20_000;
const LOG_LINES = 1000;

/** The last `limit` turns of a session, with what its transcript has gained. */
export function readConversation(id: string, limit: number): Conversation {
  const known = getStoredSession(id) ?? observeById(id)?.session;
  if (known?.transcriptPath) catchUp({ transcript: known.transcriptPath }, CATCH_UP);
  else if (!known) catchUp({ session: id }, CATCH_UP);
  const stored = getStoredSession(id);
  if (!known && !stored) throw new BelayError(`Nothing is stored of session ${clip(id, 80)}.`);
  const entries = readEntries(id, { kinds: ['prompt', 'reply', 'tool', 'compaction', 'interrupt'] });
  return {
    id,
    title: stored?.title ?? null,
    project: stored?.project ?? null,
    usd: sessionUsd(id) ?? 0,
    turns: entries.slice(-limit).map(turnOf),
    hasEarlier: entries.length > limit,
  };
}

function turnOf(entry: Entry): Turn {
  const text = clip(plainText(entry.text), TURN_LIMIT);
  const at = new Date(entry.at).toISOString();
  if (entry.kind === 'tool') {
    const line = `${plainText(entry.tool)}${text && ': '}${text}${entry.outcome === 'refused' ? ' (refused)' : ''}`;
    return { kind: 'tool', text: line, at, failed: entry.outcome === 'failed' };
  }
  if (entry.kind === 'compaction') return { kind: 'tool', text: 'The conversation was compacted.', at, failed: false };
  if (entry.kind === 'interrupt') return { kind: 'tool', text: 'The turn was interrupted.', at, failed: false };
  return { kind: entry.author, text, at, failed: false };
}

/** The end of a run's log. `cut` says that there is more before it. */
export function readLogEnd(runId: string): { lines: RunLogLine[]; cut: boolean } {
  const all = readRunLog(runId, { limit: LOG_LINES + 1 });
  const lines = all.slice(-LOG_LINES).map((line) => ({ ...line, text: plainText(line.text) }));
  return { lines, cut: all.length > LOG_LINES };
}

/** Over every project. `partial`: some transcripts are still unread, so ask again. */
export function searchHistory(query: string): { results: SearchResult[]; partial: boolean } {
  const { partial } = catchUp('all', CATCH_UP);
  return { results: partial ? [] : search(query, { limit: 20 }), partial };
}
