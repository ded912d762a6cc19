import type { Findings } from '../../agents/history.ts';
import type { Entry, RecordedCost, ResponseUsage } from '../../domain/entry.ts';
import type { Store } from '../../store/database.ts';
import { indexedWords } from '../search/words.ts';
import { columnsOf, wordsOfEntry } from './entry-row.ts';
import { Forgotten } from './forgotten.ts';
import { wasRelayed } from './relayed.ts';
import { idRange, MESSAGE_SPAN, sessionOfEntry } from './schema.ts';
import type { StoredSession } from './sessions.ts';

/** Part of one session, redacted and ready to store. Storing it twice changes nothing. */
export interface Batch extends Pick<Findings, 'outcomes' | 'usage' | 'costs'> {
  session: Omit<StoredSession, 'number' | 'headless' | 'prompts'> & {
    /** The person chose the title. */
    named: boolean;
    /** False when only subagents spoke: they know neither the session's folder nor its branch. */
    main: boolean;
  };
  entries: { entry: Entry; masked: number }[];
}

export interface Written {
  sessions: Set<string>;
  /** Prompts and replies. */
  messages: number;
  toolCalls: number;
  /** Secrets masked in what was stored. */
  redacted: number;
  duplicates: number;
  forgotten: number;
}

export function nothingWritten(): Written {
  return {
    sessions: new Set(),
    messages: 0,
    toolCalls: 0,
    redacted: 0,
    duplicates: 0,
    forgotten: 0,
  };
}

export function writeBatches(store: Store, batches: readonly Batch[], written: Written): void {
  store.transaction(() => {
    const forgotten = new Forgotten(store);
    const words: [number, string][] = [];
    for (const whole of batches) {
      const batch = withoutForgotten(whole, forgotten);
      written.forgotten += whole.entries.length - (batch?.entries.length ?? 0);
      if (!batch) continue;
      const session = writeSession(store, batch.session);
      writeEntries(store, session, batch, written, words);
      for (const { at, key, outcome } of batch.outcomes) {
        store.run(
          "UPDATE entries SET detail = ? WHERE at = ? AND key = ? AND kind = 'tool'",
          outcome,
          at,
          key,
        );
      }
      for (const usage of batch.usage) writeUsage(store, session, usage);
      for (const cost of batch.costs) writeCost(store, session, cost);
    }
    // Last and in order: any other write, or a lower id, makes FTS5 flush a segment.
    for (const [id, text] of words.sort((a, b) => a[0] - b[0])) {
      store.run('INSERT INTO search (rowid, words) VALUES (?, ?)', id, text);
    }
  });
}

function withoutForgotten(batch: Batch, forgotten: Forgotten): Batch | undefined {
  const { session } = batch;
  const until = Math.max(
    forgotten.projectUntil(session.project),
    forgotten.projectUntil(session.cwd),
    forgotten.sessionUntil(session.id),
  );
  if (forgotten.hasSession(session.id) || session.lastAt <= until) return undefined;
  const masked = (text: string | null): string | null => text && forgotten.masked(text);
  const kept = ({ entry }: { entry: Entry }): boolean =>
    entry.at > until &&
    !forgotten.hasEntry(entry) &&
    !wordsOfEntry(entry).some((text) => forgotten.isIn(text));
  return {
    session: {
      ...session,
      project: forgotten.masked(session.project),
      cwd: forgotten.masked(session.cwd),
      branch: masked(session.branch),
      title: session.startedAt <= until ? null : masked(session.title),
      transcriptPath: masked(session.transcriptPath),
    },
    entries: batch.entries.filter(kept),
    outcomes: batch.outcomes,
    usage: batch.usage.filter((usage) => usage.at > until),
    costs: batch.costs.filter((cost) => cost.at > until),
  };
}

function writeSession(store: Store, session: Batch['session']): number {
  // A session known only from a subagent's file has no transcript yet, and takes its folder from
  // the first main one. So does one whose folder was unknown.
  const row = store.get<{ number: number }>(
    `INSERT INTO sessions (id, project, cwd, branch, entrypoint, title, named, step, forked_from,
      transcript, started_at, last_at, agent)
     VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?14)
     ON CONFLICT (id) DO UPDATE SET
       project = iif(?13 AND (transcript IS NULL OR cwd = '') AND ?3 <> '', ?2, project),
       cwd = iif(?13 AND (transcript IS NULL OR cwd = '') AND ?3 <> '', ?3, cwd),
       branch = iif(?13 AND ?12 >= last_at, ?4, coalesce(branch, ?4)),
       entrypoint = coalesce(?5, entrypoint),
       title = iif(named > ?7, title, coalesce(?6, title)), named = max(named, ?7),
       step = max(step, ?8),
       forked_from = coalesce(?9, forked_from), transcript = coalesce(?10, transcript),
       started_at = iif(?11 > 0, min(started_at, ?11), started_at), last_at = max(last_at, ?12)
     RETURNING number`,
    ...[
      session.id,
      session.project,
      session.cwd,
      session.branch,
      session.entrypoint,
      session.title,
    ],
    ...[Number(session.named), Number(session.step), session.forkedFrom, session.transcriptPath],
    ...[session.startedAt, session.lastAt, Number(session.main), session.agent],
  );
  return row?.number ?? 0;
}

function writeEntries(
  store: Store,
  session: number,
  batch: Batch,
  written: Written,
  words: [number, string][],
): void {
  const range = idRange(session);
  const latest = 'SELECT id FROM entries WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1';
  let last = store.get<{ id: number }>(latest, ...range)?.id ?? range[0];
  let prompts = 0;
  const wordsBefore = words.length;
  for (const { entry: given, masked } of batch.entries) {
    const relayed =
      given.kind === 'prompt' &&
      given.author === 'program' &&
      wasRelayed(store, batch.session.id, given.text);
    const entry: Entry = relayed ? { ...given, author: 'person', via: 'relayed' } : given;
    const message = entry.kind === 'prompt' || entry.kind === 'reply';
    const id = message ? last - (last % MESSAGE_SPAN) + MESSAGE_SPAN : last + 1;
    const [label, detail] = columnsOf(entry);
    const { at, key, kind, author, text } = entry;
    const insert = 'INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)';
    if (
      store.run(insert, id, at, key, kind, author, Number(entry.subagent), label, detail, text)
        .changes === 0
    ) {
      written.duplicates++;
      noteDuplicate(store, session, entry);
      continue;
    }
    last = id;
    const indexed = indexedWords(entry);
    if (indexed) words.push([id, indexed]);
    if (kind === 'prompt' && author === 'person') prompts++;
    if (message) written.messages++;
    if (kind === 'tool') written.toolCalls++;
    written.redacted += masked;
    written.sessions.add(batch.session.id);
  }
  store.run(
    'UPDATE sessions SET prompts = prompts + ?, ' +
      'indexed_entries = indexed_entries + ? WHERE number = ?',
    prompts,
    words.length - wordsBefore,
    session,
  );
}

/** An entry that another session holds already is history that the two share. */
function noteDuplicate(store: Store, session: number, entry: Entry): void {
  const sql = 'SELECT id, detail FROM entries WHERE at = ? AND key = ?';
  const held = store.get<{ id: number; detail: string | null }>(sql, entry.at, entry.key);
  if (!held) return;
  if (entry.kind === 'tool' && entry.outcome !== 'unknown' && held.detail === 'unknown') {
    store.run('UPDATE entries SET detail = ? WHERE id = ?', entry.outcome, held.id);
  }
  if (sessionOfEntry(held.id) !== session && !entry.subagent)
    writeInheritance(store, session, held.id);
}

export function writeInheritance(store: Store, session: number, lastEntry: number): void {
  store.run(
    'INSERT INTO inherited VALUES (?, ?, ' +
      '?) ON CONFLICT DO UPDATE SET last_entry = max(last_entry, excluded.last_entry)',
    ...[session, sessionOfEntry(lastEntry), lastEntry],
  );
}

function writeUsage(store: Store, session: number, usage: ResponseUsage): void {
  store.run(
    `INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
     ON CONFLICT (message_id) DO UPDATE SET input = max(input, ?5), output = max(output, ?6),
       cache_read = max(cache_read, ?7), cache_write_5m = max(cache_write_5m, ?8),
       cache_write_1h = max(cache_write_1h, ?9),
       web_searches = max(web_searches, ?10), fast = max(fast, ?11), us_geo = max(us_geo, ?12)`,
    ...[
      usage.at,
      usage.messageId,
      session,
      usage.model,
      usage.input,
      usage.output,
      usage.cacheRead,
    ],
    ...[
      usage.cacheWrite5m,
      usage.cacheWrite1h,
      usage.webSearches,
      Number(usage.fast),
      Number(usage.usGeo),
    ],
  );
}

function writeCost(store: Store, session: number, cost: RecordedCost): void {
  store.run(
    'INSERT OR IGNORE INTO costs VALUES (?, ?, ?, ?, ?, ?)',
    ...[
      session,
      cost.at,
      cost.totalUsd,
      cost.countedSince,
      cost.outputTokens,
      JSON.stringify(cost.usdByModel),
    ],
  );
}
