import { isoTime } from '../../domain/time.ts';
import { catchUp } from '../ingest/catch-up.ts';
import { listNotes } from '../notes/notes.ts';
import { type EntryRow, entryOfRow } from '../store/entry-row.ts';
import { readMarks } from '../store/forgotten.ts';
import { idRange, openMemory } from '../store/schema.ts';
import { listStoredSessions, type StoredSession } from '../store/sessions.ts';
import { readSessionCosts, readSessionUsage } from '../store/usage.ts';
import { ARCHIVE_FORMAT, type ArchiveLine, Totals } from './format.ts';

const PAGE = 500;

/** Everything remembered, or all of one project with the global rules. */
export function* exportLines(project?: string): Generator<ArchiveLine> {
  catchUp(project === undefined ? 'all' : { project });
  yield { type: 'belay-export', format: ARCHIVE_FORMAT, ends: true };
  const totals = new Totals();
  for (const line of innerLines(project)) {
    totals.add(line);
    yield line;
  }
  yield { type: 'end', ...totals };
}

function* innerLines(project?: string): Generator<ArchiveLine> {
  for (const mark of readMarks(openMemory())) yield { type: 'forgotten', ...mark };
  for (const { id: _, kind, ...note } of listNotes({ project })) yield { type: kind, ...note };
  const sessions = listStoredSessions({ project }).sort((a, b) => a.number - b.number);
  for (const session of sessions) yield* sessionLines(session);
  // Last, because each names an entry of another session.
  for (const { id: sessionId, number } of sessions) {
    const sql = 'SELECT at, key FROM inherited JOIN entries ON id = last_entry WHERE session = ?';
    for (const { at, key } of openMemory().all<{ at: number; key: number }>(sql, number)) {
      yield { type: 'inherits', sessionId, timestamp: isoTime(at), key };
    }
  }
}

function* sessionLines(session: StoredSession): Generator<ArchiveLine> {
  const store = openMemory();
  const {
    id: sessionId,
    project,
    cwd,
    branch,
    entrypoint,
    step,
    forkedFrom,
    transcriptPath,
  } = session;
  const own = store.get<{ title: string | null; named: number }>(
    'SELECT title, named FROM sessions WHERE id = ?',
    sessionId,
  );
  yield {
    type: 'session',
    agent: session.agent,
    ...{
      sessionId,
      project,
      cwd,
      branch,
      entrypoint,
      title: own?.title ?? null,
      named: Boolean(own?.named),
    },
    ...{
      step,
      forkedFrom,
      transcriptPath,
      startedAt: isoTime(session.startedAt),
      lastAt: isoTime(session.lastAt),
    },
  };
  for (let [from, last] = idRange(session.number); from <= last; ) {
    const rows = store.all<EntryRow>(
      'SELECT * FROM entries WHERE id BETWEEN ? AND ? ORDER BY id LIMIT ?',
      from,
      last,
      PAGE,
    );
    for (const { at, ...entry } of rows.map(entryOfRow))
      yield { type: 'entry', sessionId, timestamp: isoTime(at), ...entry };
    from = (rows.at(-1)?.id ?? last) + 1;
  }
  for (const { at, ...usage } of readSessionUsage(session))
    yield { type: 'usage', sessionId, timestamp: isoTime(at), ...usage };
  for (const { at, ...cost } of readSessionCosts(session)) {
    yield {
      type: 'cost',
      sessionId,
      timestamp: isoTime(at),
      ...cost,
      countedSince: isoTime(cost.countedSince),
    };
  }
}
