// A session as a person reads it: memory's entries, filled in from the transcript while that lasts.
import { existsSync } from 'node:fs';
import type { Details } from '../agents/history.ts';
import { agentOfTranscript } from '../agents/index.ts';
import { outputKeyOf } from '../agents/output.ts';
import { listQueued } from '../attend/send/queued.ts';
import { withoutOwnContext } from '../domain/context-mark.ts';
import type { Entry } from '../domain/entry.ts';
import { BelayError } from '../domain/errors.ts';
import type { Conversation, Turn } from '../domain/overview.ts';
import { clip, plainText } from '../domain/text.ts';
import { isoTime } from '../domain/time.ts';
import { CATCH_UP, catchUp } from '../memory/ingest/catch-up.ts';
import { readEntries } from '../memory/store/entries.ts';
import { Forgotten } from '../memory/store/forgotten.ts';
import { openMemoryIfPresent } from '../memory/store/schema.ts';
import { getStoredSession } from '../memory/store/sessions.ts';
import { sessionUsd } from '../memory/usage/report.ts';
import { redact } from '../store/redact.ts';
import { observeById } from '../watch/sessions.ts';

const BEFORE_HIT = 10;
const MARKS = {
  compaction: 'The conversation was compacted.',
  interrupt: 'The turn was interrupted.',
};

/** The last `limit` turns, or as many more as it takes to include the one at the time `hit`. */
export function readConversation(id: string, limit: number, hit?: string): Conversation {
  const live = observeById(id)?.session;
  const path = live?.transcriptPath ?? getStoredSession(id)?.transcriptPath;
  if (path) catchUp({ transcript: path }, CATCH_UP);
  else if (!live) catchUp({ session: id }, CATCH_UP);
  const stored = getStoredSession(id);
  if (!live && !stored) throw new BelayError(`Nothing is stored of session ${clip(id, 80)}.`);

  const hitAt = Date.parse(hit ?? '');
  const all = readEntries(id, {
    kinds: ['prompt', 'reply', 'tool', 'output', 'compaction', 'interrupt'],
    subagentProse: true,
  });
  const printed = new Map(
    all.flatMap(({ kind, key, text }) => (kind === 'output' ? [[key, text]] : [])),
  );
  const entries = all.filter(
    ({ subagent, kind, author, at }) =>
      kind !== 'output' && (!subagent || kind === 'tool' || author === 'person' || at === hitAt),
  );
  const found = entries.findIndex(({ at }) => at === hitAt);
  const start = Math.max(
    0,
    Math.min(entries.length - limit, found < 0 ? Infinity : found - BEFORE_HIT),
  );
  const shown = entries.slice(start);

  // What memory was told to forget, or never to keep, must not come back from the transcript.
  const store = openMemoryIfPresent();
  const forgotten = store && new Forgotten(store);
  const mask = (text: string): string =>
    forgotten?.masked(redact(withoutOwnContext(plainText(text)))) ?? '';
  const transcript = stored?.transcriptPath ?? path ?? '';
  const details =
    stored && existsSync(transcript)
      ? agentOfTranscript(transcript).history.details?.(transcript)
      : undefined;
  const turns = shown.map((entry): Turn => {
    const turn = turnOf(entry, details, mask);
    // A search finds what a command printed, and memory keeps that longer than the transcript.
    const tells = entry.kind === 'tool' && (entry.at === hitAt || turn.failed);
    const output = tells && printed.get(outputKeyOf(entry));
    return output && !turn.detail ? { ...turn, detail: plainText(output) } : turn;
  });
  for (const { at, text } of details?.failures ?? []) {
    const next = turns.findIndex((turn) => turn.at > isoTime(at));
    if (next === 0 && start > 0) continue;
    const turn: Turn = { kind: 'program', text: mask(text), at: isoTime(at), failed: true };
    turns.splice(next < 0 ? turns.length : next, 0, turn);
  }
  // An agent's queue ends with its process.
  const since = live && live.state !== 'ended' ? Date.parse(live.startedAt) : Infinity;
  // Where the transcript does not show a queue, belay's own copies do, until they are read.
  const isRead = (text: string, at: number): boolean =>
    turns.some((turn) => Date.parse(turn.at) >= at && turn.text.trim() === mask(text).trim());
  const queued =
    details?.queued ??
    listQueued(id).flatMap(({ at, text }) => (isRead(text, at) ? [] : { at, texts: [text] }));
  return {
    id,
    agent: stored?.agent ?? live?.agent ?? null,
    title: stored?.title ?? null,
    project: stored?.project ?? null,
    usd: sessionUsd(id) ?? 0,
    turns,
    hasEarlier: start > 0,
    queued: queued.flatMap(({ at, texts }) => (at >= since ? texts.map(mask).filter(Boolean) : [])),
    resumable: existsSync(transcript) && agentOfTranscript(transcript).steps !== undefined,
  };
}

function turnOf(entry: Entry, details: Details | undefined, mask: (text: string) => string): Turn {
  const turn = { at: isoTime(entry.at), failed: false };
  if (entry.kind === 'compaction' || entry.kind === 'interrupt')
    return { ...turn, kind: 'tool', text: MARKS[entry.kind] };
  const whole = details?.whole.get(entry.key);
  const text = whole ? mask(whole) : plainText(entry.text);
  if (entry.kind !== 'tool') {
    const about = entry.kind === 'prompt' && (entry.via === 'refusal' ? 'Denied' : entry.question);
    return { ...turn, kind: entry.author, text, ...(about && { detail: plainText(about) }) };
  }
  const asked = details?.questions.get(entry.key);
  if (asked) return { ...turn, kind: 'agent', text: mask(asked) };
  const error = details?.errors.get(entry.key);
  const refused = entry.outcome === 'refused' ? ' (refused)' : '';
  return {
    ...turn,
    kind: 'tool',
    text: `${plainText(entry.tool)}${text && ': '}${text}${refused}`,
    failed: entry.outcome === 'failed',
    ...(error && { detail: mask(error) }),
  };
}
