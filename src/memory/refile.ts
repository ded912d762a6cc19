// Files under another path what began under one no later than `until`.

import type { Note } from '../domain/note.ts';
import type { Store } from '../store/database.ts';
import { noteId } from './notes/schema.ts';
import { openMemoryIfPresent } from './store/schema.ts';

export function refileNotes(store: Store, from: string, to: string, until: number): void {
  for (const note of store.all<Note>('SELECT * FROM notes WHERE project = ?', from)) {
    if (Date.parse(note.createdAt) > until) continue;
    const update = 'UPDATE OR REPLACE notes SET id = ?, project = ? WHERE id = ?';
    store.run(update, noteId({ ...note, project: to }), to, note.id);
  }
}

/** With `ids`, only those of them that began in the folder itself, and not in a worktree. */
export function refileSessions(
  from: string,
  to: string,
  until: number,
  ids?: readonly string[],
): void {
  const memory = openMemoryIfPresent();
  const isInside = "instr(cwd || '/', ?1 || '/') = 1";
  const filed = `project = ?1 AND started_at <= ?2
    AND (?3 IS NULL OR ${isInside} AND id IN (SELECT value FROM json_each(?3)))`;
  const values = [from, until, ids ? JSON.stringify(ids) : null];
  if (!memory?.get(`SELECT 1 FROM sessions WHERE ${filed} LIMIT 1`, ...values)) return;
  memory.run(
    `UPDATE sessions SET project = ?4,
       cwd = iif(${isInside}, ?4 || substr(cwd, length(?1) + 1), cwd)
     WHERE ${filed}`,
    ...[...values, to],
  );
}
