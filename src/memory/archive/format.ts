// The lines of `belay export`. Every later belay must read them, so fields are only ever added.
import * as z from 'zod/mini';
import { keyOf } from '../../domain/entry.ts';

export const ARCHIVE_FORMAT = 1;

const time = z.iso.datetime({ offset: true });
const text = z.string();
const optionalText = z.nullable(text);
const count = z.int().check(z.minimum(0));
const author = z.enum(['person', 'agent', 'program']);
const entry = {
  type: z.literal('entry'),
  sessionId: text,
  timestamp: time,
  key: count,
  author,
  subagent: z.boolean(),
  text,
};

export const archiveLine = z.discriminatedUnion('type', [
  /** `ends`: its last line is of the type `end`, unless it was cut short. */
  z.object({ type: z.literal('belay-export'), format: count, ends: z.optional(z.boolean()) }),
  /** With the `Totals` of the lines between the first and this one. */
  z.object({ type: z.literal('end'), lines: z.optional(count), sum: z.optional(count) }),
  /** A hash of something that was forgotten. */
  z.object({
    type: z.literal('forgotten'),
    kind: z.enum(['session', 'session-until', 'project', 'entry', 'text', 'words']),
    ...{ digest: text, value: count },
  }),
  z.object({
    type: z.literal('session'),
    agent: z._default(text.check(z.regex(/^[a-z\d-]{1,40}$/)), 'claude'),
    ...{
      sessionId: text,
      project: text,
      cwd: text,
      startedAt: time,
      lastAt: time,
      step: z.boolean(),
      named: z.boolean(),
    },
    ...{
      branch: optionalText,
      entrypoint: optionalText,
      title: optionalText,
      forkedFrom: optionalText,
    },
    transcriptPath: optionalText,
  }),
  z.discriminatedUnion('kind', [
    z.object({
      ...entry,
      kind: z.literal('prompt'),
      via: z.enum(['typed', 'mid-turn', 'refusal', 'answer', 'command', 'relayed']),
      question: optionalText,
    }),
    z.object({
      ...entry,
      kind: z.literal('tool'),
      tool: text,
      outcome: z.enum(['ok', 'failed', 'refused', 'unknown']),
    }),
    z.object({
      ...entry,
      kind: z.enum(['reply', 'output', 'todos', 'task', 'compaction', 'interrupt', 'rewind']),
    }),
  ]),
  z.object({
    type: z.literal('usage'),
    ...{
      sessionId: text,
      timestamp: time,
      messageId: text,
      model: text,
      fast: z.boolean(),
      usGeo: z.boolean(),
    },
    ...{
      input: count,
      output: count,
      cacheRead: count,
      cacheWrite5m: count,
      cacheWrite1h: count,
      webSearches: count,
    },
  }),
  z.object({
    type: z.literal('cost'),
    ...{
      sessionId: text,
      timestamp: time,
      countedSince: time,
      totalUsd: z.number(),
      outputTokens: count,
      usdByModel: z.record(text, z.number()),
    },
  }),
  /** The session inherits another's history, up to the entry with this time and key. */
  z.object({ type: z.literal('inherits'), sessionId: text, timestamp: time, key: count }),
  z.object({
    type: z.enum(['rule', 'learning']),
    text: text.check(z.regex(/\S/)),
    ...{ project: optionalText, author, kept: z.boolean(), createdAt: time, cwd: text },
    ...{ sessionId: optionalText, runId: optionalText, step: optionalText },
  }),
]);

export type ArchiveLine = z.infer<typeof archiveLine>;

// No text or path is among them, so an export in which a folder was renamed still adds up.
const NAMING_FIELDS = 'type sessionId timestamp key messageId createdAt digest'.split(' ');

/** Tells whether lines were lost or doubled, also if as many were lost as doubled. */
export class Totals {
  lines = 0;
  sum = 0;

  add(line: Record<string, unknown>): void {
    const key = keyOf(NAMING_FIELDS.map((field) => line[field]).join());
    this.lines++;
    this.sum = (this.sum + (key % 2 ** 32)) % 2 ** 32;
  }
}
