import type { SkipFile, TranscriptFile } from '../../agents/history.ts';
import { keyOf } from '../../domain/entry.ts';
import type { Store } from '../../store/database.ts';

/** How far a transcript has been read. It is saved in the same transaction as what was read. */
export interface Cursor {
  /** Empty for a file that nothing was taken from. */
  session: string;
  /** The file's size when its end was reached; -1 until then. */
  size: number;
  modifiedAt: number;
  offset: number;
  mark: number;
  carry: unknown;
}

export function readCursor(store: Store, path: string): Cursor | undefined {
  const sql =
    'SELECT session, size, modified_at AS modifiedAt, offset, mark, ' +
    'carry FROM cursors WHERE file = ?';
  const row = store.get<Omit<Cursor, 'carry'> & { carry: string }>(sql, keyOf(path));
  return row && { ...row, carry: JSON.parse(row.carry) };
}

export function writeCursor(store: Store, path: string, cursor: Cursor): void {
  store.run(
    'INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?, ?, ?, ?)',
    ...[keyOf(path), cursor.session, cursor.size, cursor.modifiedAt, cursor.offset, cursor.mark],
    JSON.stringify(cursor.carry),
  );
}

const LATEST = 200;
const LATEST_IN_PROJECT = 50;

/** Those that were read to their end, but for the latest to change. Undefined if there are none. */
export function quietTranscripts(store: Store): SkipFile | undefined {
  const files = store.list<number>(
    `SELECT json_group_array(file) FROM (SELECT file FROM cursors WHERE size >= 0
       ORDER BY modified_at DESC LIMIT -1 OFFSET ${LATEST})`,
  );
  const quiet = new Set(files);
  return quiet.size > 0 ? (path) => quiet.has(keyOf(path)) : undefined;
}

/**
 * The transcripts of a project's sessions but for the latest, and for those that `mayHaveGoneOn`.
 * It goes by their names, which is quicker than `quietTranscripts`.
 */
export function olderSessions(
  store: Store,
  project: string,
  mayHaveGoneOn: (sessionId: string) => boolean,
): SkipFile {
  const ids = store.list<string>(
    `SELECT json_group_array(id) FROM (SELECT id FROM sessions WHERE project = ?
       ORDER BY last_at DESC LIMIT -1 OFFSET ${LATEST_IN_PROJECT})`,
    project,
  );
  const older = new Set(ids);
  return (path) => {
    const id = path.slice(path.lastIndexOf('/') + 1, -'.jsonl'.length);
    return older.has(id) && !mayHaveGoneOn(id);
  };
}

/** The files that have changed since they were last read to their end. */
export function changedTranscripts(
  store: Store | undefined,
  files: readonly TranscriptFile[],
): TranscriptFile[] {
  const filled = files.filter((file) => file.size > 0);
  if (!store || filled.length === 0) return filled;
  const rows = store.all<{ key: number }>(
    `SELECT key FROM json_each(?) LEFT JOIN cursors ON file = value ->> 0
     WHERE size IS NOT value ->> 1 OR modified_at IS NOT value ->> 2`,
    JSON.stringify(
      filled.map((file) => [keyOf(file.path), file.size, Math.floor(file.modifiedAt)]),
    ),
  );
  return rows.flatMap(({ key }) => filled[key] ?? []);
}
