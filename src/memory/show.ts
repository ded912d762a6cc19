import { resumeCommand } from '../claude/commands.ts';
import type { Author, Entry, Outcome, Via } from '../claude/transcript/entry.ts';
import { tildePath } from '../system/paths.ts';
import { countOf, oneLine } from '../system/text.ts';
import { localTime } from '../system/time.ts';
import { findStoredSession } from './ingest/find.ts';
import { findHits } from './search/hits.ts';
import { parseQuery } from './search/query.ts';
import { type Painter, SPEAKERS, unpainted } from './search/render.ts';
import { ownersOf, readEntries } from './store/entries.ts';
import { openMemory } from './store/schema.ts';

export interface ShownEntry {
  kind: Entry['kind'];
  author: Author;
  timestamp: string;
  text: string;
  subagent: boolean;
  via?: Via;
  question?: string | null;
  tool?: string;
  outcome?: Outcome;
}

export interface ShownSession {
  sessionId: string;
  project: string;
  cwd: string;
  branch: string | null;
  title: string | null;
  startedAt: string;
  lastAt: string;
  resume: string | null;
  /** How many entries `match` and `last` left out. */
  omitted: number;
  entries: ShownEntry[];
}

export interface ShowOptions {
  /** Only the entries that hold one of these words, and those next to them. */
  match?: string | undefined;
  last?: number | undefined;
  /** Whether to include subagents' prompts and replies. */
  subagents?: boolean | undefined;
  /** Whether to include tool calls. */
  tools?: boolean | undefined;
}

export function showSession(name: string, options: ShowOptions = {}): ShownSession {
  const session = findStoredSession(name);
  const kinds = ['prompt', 'reply', 'compaction', 'interrupt', 'rewind', 'tool'] as const;
  const all = readEntries(session.id, { kinds, subagentProse: true });
  const wanted = (entry: Entry): boolean =>
    entry.author === 'person' ||
    ((entry.kind !== 'tool' || Boolean(options.tools)) && (!entry.subagent || Boolean(options.subagents)));
  const matches = options.match === undefined ? undefined : keysMatching(session.number, options.match);
  const listed = all.filter((entry) => wanted(entry) || matches?.has(entry.key));
  const near = (index: number): boolean =>
    listed.slice(Math.max(0, index - 1), index + 2).some(({ key }) => matches?.has(key));
  const kept = (matches ? listed.filter((_, index) => near(index)) : listed).slice(-(options.last ?? 0));
  const { id: sessionId, project, cwd, branch, title } = session;
  return {
    ...{ sessionId, project, cwd, branch, title },
    startedAt: new Date(session.startedAt).toISOString(),
    lastAt: new Date(session.lastAt).toISOString(),
    resume: resumeCommand(session),
    omitted: listed.length - kept.length,
    entries: kept.map(({ at, key: _, ...entry }) => ({ ...entry, timestamp: new Date(at).toISOString() })),
  };
}

function keysMatching(session: number, query: string): Set<number> {
  const store = openMemory();
  const ids = findHits(store, parseQuery(query), [...ownersOf(store, session).keys()]).flatMap((hits) => hits.ids);
  const sql = 'SELECT entries.key FROM json_each(?) JOIN entries ON entries.id = value';
  return new Set(store.all<{ key: number }>(sql, JSON.stringify(ids)).map((row) => row.key));
}

export function renderSession(shown: ShownSession, paint: Painter = unpainted): string {
  const place = oneLine(`${tildePath(shown.cwd)}${shown.branch ? ` (${shown.branch})` : ''}`);
  const heading = [
    paint('heading', shown.title ?? 'Untitled session'),
    paint(
      'aside',
      `${oneLine(shown.sessionId)}  ${localTime(shown.startedAt)} to ${localTime(shown.lastAt)}  ${place}`,
    ),
    ...(shown.resume ? [paint('aside', shown.resume)] : []),
    ...(shown.omitted > 0 ? [paint('aside', `${countOf(shown.omitted, 'entry', 'entries')} not shown`)] : []),
  ];
  return [...heading, ...shown.entries.map((entry) => renderEntry(entry, paint))].join('\n');
}

function renderEntry(entry: ShownEntry, paint: Painter): string {
  if (entry.kind === 'compaction') return paint('aside', '\n(the conversation was compacted)');
  if (entry.kind === 'interrupt') return paint('aside', '\n(interrupted)');
  if (entry.kind === 'rewind') return paint('aside', '\n(the user rewound to an earlier prompt)');
  if (entry.kind === 'tool') {
    const ending = entry.outcome === 'failed' || entry.outcome === 'refused' ? ` (${entry.outcome})` : '';
    return paint(
      'aside',
      `  > ${entry.author === 'person' ? 'user ran' : entry.tool}: ${oneLine(entry.text)}${ending}`,
    );
  }
  const speaker =
    entry.subagent && entry.author !== 'person'
      ? `${entry.kind === 'prompt' ? 'to ' : ''}subagent`
      : SPEAKERS[entry.author];
  const about = entry.question
    ? `, asked "${oneLine(entry.question)}"`
    : entry.via === 'refusal'
      ? ', refusing a tool call'
      : '';
  // Indented, so that no stored text can pass for a speaker's line.
  const text = entry.text.replace(/^(?=.)/gm, '    ');
  return `\n${paint('heading', speaker)}${about}  ${paint('aside', localTime(entry.timestamp))}\n${text}`;
}
