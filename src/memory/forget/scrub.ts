// Removes bytes from everything in belay's folder, whichever feature wrote them.
import { closeSync, openSync, readdirSync, readSync, writeSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Store } from '../../system/database.ts';
import { BelayError } from '../../system/errors.ts';
import { unlessMissing } from '../../system/files.ts';
import { belayHome, tildePath } from '../../system/paths.ts';
import { FORGOTTEN_MASK, occurrences } from '../store/forgotten.ts';

const CHUNK = 4 * 1024 * 1024;
// Only what holds records is rewritten: the config is the user's, and the rest is belay's program and keys.
const LOG = /\.(?:log|jsonl|txt|out|err)$|^(?:faults|runs)\//;
// The columns of memory.db that hold words, once the entries are gone. The others hold ids, kinds and hashes.
const MEMORY_COLUMNS = { sessions: ['project', 'cwd', 'branch', 'title', 'transcript'] };
const OUR_OWN = /^(?:id|kind|type|state|status|author|event)$|[a-z]Id$|_id$/;

function filesIn(folder: string): string[] {
  return (unlessMissing(() => readdirSync(folder, { withFileTypes: true })) ?? []).flatMap((child) => {
    const path = join(folder, child.name);
    return child.isDirectory() ? filesIn(path) : child.isFile() ? [path] : [];
  });
}

/** Masks `text`, if given, wherever it still is, and rewrites each store so that nothing deleted lingers in it. */
export function scrub(text: string | undefined): { masked: number } {
  let masked = 0;
  for (const path of filesIn(belayHome())) {
    const name = relative(belayHome(), path);
    if (name.endsWith('.db')) masked += scrubStore(path, text, name === 'memory.db' ? MEMORY_COLUMNS : undefined);
    else if (text && LOG.test(name) && !/-(?:wal|shm)$|\.lock$/.test(name))
      masked += unlessMissing(() => scrubLog(path, text)) ?? 0;
  }
  return { masked };
}

function scrubStore(path: string, text: string | undefined, only: Record<string, string[]> | undefined): number {
  const store = new Store(path);
  try {
    // VACUUM's scratch copy would otherwise be written outside belay's folder.
    store.exec(`PRAGMA busy_timeout = 15000; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY`);
    let masked = 0;
    for (const [table, columns] of text ? Object.entries(only ?? textColumns(store)) : []) {
      for (const column of columns) masked += store.transaction(() => maskColumn(store, table, column, text ?? ''));
    }
    store.exec('VACUUM');
    if (store.get<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)')?.busy) {
      throw new BelayError(
        `Another process is reading ${tildePath(path)}, so what was forgotten may still be in its log file.`,
        'Close that program, then run the same `belay forget` again.',
      );
    }
    return masked;
  } finally {
    store.close();
  }
}

function textColumns(store: Store): Record<string, string[]> {
  const rows = store.all<{ owner: string; name: string }>(
    `SELECT tables.name AS owner, columns.name FROM pragma_table_list AS tables, pragma_table_info(tables.name) AS columns
     WHERE tables.type = 'table' AND tables.name NOT LIKE 'sqlite%' AND columns.type IN ('TEXT', '')`,
  );
  const columns: Record<string, string[]> = {};
  for (const { owner, name } of rows) if (!OUR_OWN.test(name)) columns[owner] = [...(columns[owner] ?? []), name];
  return columns;
}

function maskColumn(store: Store, table: string, column: string, text: string): number {
  const values = store.all<{ value: string }>(
    `SELECT DISTINCT "${column}" AS value FROM "${table}" WHERE typeof("${column}") = 'text' AND length("${column}") >= ?`,
    [...text].length,
  );
  let changed = 0;
  for (const { value } of values) {
    const masked = maskStored(value, text);
    if (masked === value) continue;
    changed += store.run(
      `UPDATE OR REPLACE "${table}" SET "${column}" = ? WHERE "${column}" = ?`,
      masked,
      value,
    ).changes;
  }
  return changed;
}

/** In JSON only the strings are masked, so that it stays readable by its owner. */
function maskStored(value: string, text: string): string {
  if (/^[[{"]/.test(value)) {
    try {
      const parsed: unknown = JSON.parse(value);
      const masked = JSON.stringify(parsed, (_, item) => (typeof item === 'string' ? maskStored(item, text) : item));
      return masked === JSON.stringify(parsed) ? value : masked;
    } catch {
      // It only began like JSON.
    }
  }
  return occurrences(value, text).reduceRight(
    (rest, at) => rest.slice(0, at) + FORGOTTEN_MASK + rest.slice(at + text.length),
    value,
  );
}

/** In place and at the same length, because a running process may be appending to the file. */
function scrubLog(path: string, text: string): number {
  const cased = [text, text.toLowerCase(), text.toUpperCase()];
  const forms = new Set(cased.flatMap((form) => [form, JSON.stringify(form).slice(1, -1)]));
  const needles = [...forms].map((form) => Buffer.from(form).toString('latin1'));
  const buffer = Buffer.allocUnsafe(CHUNK + Math.max(...needles.map((needle) => needle.length)));
  const descriptor = openSync(path, 'r+');
  const places = new Set<number>();
  try {
    for (let position = 0; ; position += CHUNK) {
      const bytes = buffer.toString('latin1', 0, readSync(descriptor, buffer, 0, buffer.length, position));
      if (!bytes) return places.size;
      for (const needle of needles) {
        for (const at of occurrences(bytes, needle)) {
          writeSync(descriptor, '*'.repeat(needle.length), position + at);
          places.add(position + at);
        }
      }
    }
  } finally {
    closeSync(descriptor);
  }
}
