import { existsSync } from 'node:fs';
import type { Note } from '../../domain/note.ts';
import type { Store } from '../../store/database.ts';
import { holdsText, wordsAround } from '../../store/forgotten-text.ts';
import { redact } from '../../store/redact.ts';
import { forgetClaims } from '../handoff/claims.ts';
import { listNotes, removeNotes } from '../notes/notes.ts';
import { forgetProjectPaths, formerPaths } from '../projects.ts';
import { type EntryRow, entryOfRow, wordsOfEntry } from '../store/entry-row.ts';
import {
  Forgotten,
  markEntryForgotten,
  markNoteForgotten,
  markProjectForgotten,
  markSessionForgotten,
  markSessionForgottenUntil,
  markTextForgotten,
} from '../store/forgotten.ts';
import { idRange, openMemory, sessionOfEntry } from '../store/schema.ts';
import { getStoredSession, listStoredSessions, type StoredSession } from '../store/sessions.ts';

export type ForgetTarget = { sessionId: string } | { project: string } | { text: string };

/** What forgetting would remove from memory. */
export interface Doomed {
  sessions: StoredSession[];
  entryIds: number[];
  notes: Note[];
  /** Longer words that hold the text, and that stay. */
  longerWords?: string[];
}

const PAGE = 2000;
const WORDS_NAMED = 8;

export function findDoomed(target: ForgetTarget): Doomed {
  const store = openMemory();
  if ('text' in target) {
    const notes = listNotes().filter((note) => holdsText(note.text, target.text));
    return { sessions: [], notes, ...entriesHolding(store, target.text) };
  }
  const sessions =
    'project' in target
      ? listStoredSessions(target)
      : [getStoredSession(target.sessionId) ?? []].flat();
  const entryIds = sessions.flatMap(({ number }) =>
    store
      .all<{ id: number }>('SELECT id FROM entries WHERE id BETWEEN ? AND ?', ...idRange(number))
      .map((row) => row.id),
  );
  const isOurs = (note: Note): boolean =>
    'project' in target ? note.project === target.project : note.sessionId === target.sessionId;
  return { sessions, entryIds, notes: listNotes().filter(isOurs) };
}

/**
 * A folder that still exists, whose rules or sessions would no longer be found if `text` were
 * masked in its path.
 */
export function folderNamedWith(text: string): string | undefined {
  return rememberedProjects().find((project) => holdsText(project, text) && existsSync(project));
}

export function rememberedProjects(): string[] {
  const filed = [...listNotes(), ...listStoredSessions()];
  return [...new Set(filed.flatMap(({ project }) => project ?? []))];
}

function entriesHolding(store: Store, text: string): Pick<Doomed, 'entryIds' | 'longerWords'> {
  const ids: number[] = [];
  const longer = new Set<string | undefined>();
  const sql = 'SELECT id, kind, label, detail, text FROM entries WHERE id > ? ORDER BY id LIMIT ?';
  for (
    let rows = store.all<EntryRow>(sql, 0, PAGE);
    rows.length > 0;
    rows = store.all(sql, rows.at(-1)?.id ?? 0, PAGE)
  ) {
    for (const row of rows) {
      const said = wordsOfEntry(entryOfRow(row)).join('\n');
      if (holdsText(said, text)) ids.push(row.id);
      else if (longer.size <= WORDS_NAMED) longer.add(wordsAround(said, text));
    }
  }
  return { entryIds: ids, longerWords: [...longer].flatMap((word) => word ?? []) };
}

/**
 * Deletes the target's rows, and marks it so that no import brings it back. `scrub` then removes
 * the bytes. `watched` are a project's sessions that hooks know of, which memory may not hold.
 */
export function forgetInMemory(target: ForgetTarget, watched: readonly string[]): Doomed {
  const store = openMemory();
  const doomed = store.transaction(() => {
    const found = findDoomed(target);
    if ('text' in target) markTextForgotten(store, target.text);
    else if ('project' in target) {
      const until = Math.max(Date.now(), found.sessions[0]?.lastAt ?? 0);
      // Once a worktree is removed, nothing on the disk ties its sessions to the project.
      const folders = new Set([
        redact(target.project),
        ...formerPaths(target.project),
        ...found.sessions.flatMap(({ cwd }) => cwd || []),
      ]);
      for (const folder of folders) markProjectForgotten(store, folder, until);
      for (const id of new Set([...found.sessions.map((session) => session.id), ...watched]))
        markSessionForgottenUntil(store, id, until);
    } else markSessionForgotten(store, target.sessionId);
    for (const note of found.notes) markNoteForgotten(store, note);
    // A fork's transcript holds copies under another session's name.
    deleteRows(store, found, 'project' in target ? undefined : markEntryForgotten);
    return found;
  });
  deleteElsewhere(store, doomed);
  if ('project' in target) forgetProjectPaths(target.project);
  return doomed;
}

/**
 * Deletes what marks from an export name one by one. A text or a path that was forgotten elsewhere
 * erases nothing else here, since the export may be another person's.
 */
export function forgetMarked(): Doomed {
  const store = openMemory();
  const doomed = store.transaction(() => {
    const forgotten = new Forgotten(store);
    const found: Doomed = { sessions: [], entryIds: [], notes: [] };
    found.notes = listNotes().filter((note) => forgotten.hasNote(note));
    for (const session of listStoredSessions()) {
      const { id, number, title, startedAt, lastAt } = session;
      const until = forgotten.hasSession(id) ? Infinity : forgotten.sessionUntil(id);
      if (lastAt <= until) found.sessions.push(session);
      const sql = 'SELECT id, at, key FROM entries WHERE id BETWEEN ? AND ?';
      for (const row of store.all<EntryRow>(sql, ...idRange(number)))
        if (row.at <= until || forgotten.hasEntry(row)) found.entryIds.push(row.id);
      if (startedAt <= until || forgotten.isIn(title))
        store.run('UPDATE sessions SET title = NULL WHERE number = ?', number);
    }
    deleteRows(store, found);
    return found;
  });
  deleteElsewhere(store, doomed);
  return doomed;
}

function deleteRows(store: Store, doomed: Doomed, onEntry?: typeof markEntryForgotten): void {
  for (const id of doomed.entryIds) {
    const entry = store.get<EntryRow>('DELETE FROM entries WHERE id = ? RETURNING at, key', id);
    if (entry) onEntry?.(store, entry);
  }
  for (const id of doomed.entryIds.toSorted((a, b) => a - b))
    store.run('DELETE FROM search WHERE rowid = ?', id);
  for (const session of doomed.sessions) deleteSession(store, session);
  for (const number of new Set(doomed.entryIds.map(sessionOfEntry))) recount(store, number);
}

function deleteElsewhere(store: Store, doomed: Doomed): void {
  // Until its segments are merged, the index keeps the words of deleted entries.
  store.exec("INSERT INTO search (search) VALUES ('optimize')");
  removeNotes(doomed.notes);
  for (const { id } of doomed.sessions) forgetClaims(id);
}

function deleteSession(store: Store, { id, number }: StoredSession): void {
  store.run('DELETE FROM inherited WHERE session = ?1 OR owner = ?1', number);
  store.run('DELETE FROM usage WHERE session = ?', number);
  store.run('DELETE FROM costs WHERE session = ?', number);
  store.run('DELETE FROM relayed WHERE session = ?', id);
  store.run(`UPDATE cursors SET session = '', carry = '{"at":0,"calls":[]}' WHERE session = ?`, id);
  store.run('UPDATE sessions SET forked_from = NULL WHERE forked_from = ?', id);
  store.run('DELETE FROM sessions WHERE number = ?', number);
}

function recount(store: Store, session: number): void {
  const range = idRange(session);
  const indexed = 'SELECT count(*) AS count FROM search WHERE rowid BETWEEN ? AND ?';
  store.run(
    `UPDATE sessions SET prompts = (
       SELECT count(*) FROM entries WHERE entries.id BETWEEN ?1 AND ?2 AND kind = 'prompt'
       AND author = 'person'),
       indexed_entries = ?4
     WHERE number = ?3`,
    ...[...range, session, store.get<{ count: number }>(indexed, ...range)?.count ?? 0],
  );
  store.run(
    `UPDATE inherited SET last_entry = coalesce((SELECT max(id) FROM entries WHERE id BETWEEN ?
      AND last_entry), ?1)
     WHERE owner = ?`,
    ...[range[0], session],
  );
}
