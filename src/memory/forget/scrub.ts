// Removes bytes from all of belay's files, whichever feature wrote them.
import {
  closeSync,
  openSync,
  readFileSync,
  readSync,
  rmSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { BelayError } from '../../domain/errors.ts';
import { unlessMissing } from '../../os/files.ts';
import { listOwnFiles } from '../../os/own-files.ts';
import { belayPath, tildePath } from '../../os/paths.ts';
import {
  DamageError,
  openStoreIfPresent,
  type Store,
  type StoreSchema,
} from '../../store/database.ts';
import { FORGOTTEN_MASK, isOurOwn, occurrences, withoutText } from '../../store/forgotten-text.ts';

const CHUNK = 4 * 1024 * 1024;
// Only what holds records is rewritten: the config is the user's, and the rest is belay's program
// and keys.
const LOG = /\.(?:jsonl|txt)$|^(?:faults|guard)\//;
// What a living process says that it waits for.
const LIVE = /^(?:requests|holds)\/.*\.json$/;
// What a repair put aside, or was killed while making, and the memo of `belay status`. Nothing can
// be erased from such a copy for certain.
const COPY = /^damaged\/|\.db\.\d+\.tmp|^status\.memo/;
// The columns of memory.db that hold words, once the entries are gone. The others hold ids, kinds
// and hashes.
const MEMORY_COLUMNS = { sessions: ['project', 'cwd', 'branch', 'title', 'transcript'] };

/** What may be left of a forgotten thing once its own rows are deleted. */
export type Traces =
  { text: string } | { sessionIds: readonly string[]; folders: readonly string[] };

type Masker = (value: string) => string;

/**
 * Removes the traces wherever they still are, and rewrites each store so that nothing deleted
 * lingers in it.
 */
export function scrub(stores: readonly StoreSchema[], traces: Traces): { masked: number } {
  const ids = new Set('text' in traces ? [] : traces.sessionIds);
  const mask = maskerOf(traces);
  let masked = 0;
  for (const schema of stores) {
    try {
      const store = openStoreIfPresent(schema);
      const only = schema.name === 'memory' ? MEMORY_COLUMNS : undefined;
      if (store) masked += scrubStore(store, mask, only);
    } catch (cause) {
      if (!(cause instanceof DamageError)) throw cause;
      throw new BelayError(cause.message, 'Run `belay repair`, and then the same command again.');
    }
  }
  for (const name of listOwnFiles().files) {
    const path = belayPath(name);
    if (COPY.test(name)) rmSync(path, { force: true });
    else if (ids.has(name.split('/')[1]?.replace(/\.json$/, '') ?? ''))
      rmSync(path, { force: true });
    else if (LIVE.test(name) && 'text' in traces)
      masked += unlessMissing(() => maskInLive(path, traces.text)) ?? 0;
    else if (LOG.test(name)) {
      masked +=
        unlessMissing(() =>
          'text' in traces ? maskInLog(path, traces.text) : blankLines(path, ids),
        ) ?? 0;
    }
  }
  return { masked };
}

function maskerOf(traces: Traces): Masker | undefined {
  if ('text' in traces) return (value) => withoutText(value, traces.text);
  // Only whole values: a folder inside a forgotten one may be another project.
  const folders = new Set(traces.folders);
  return folders.size > 0 ? (value) => (folders.has(value) ? FORGOTTEN_MASK : value) : undefined;
}

function scrubStore(
  store: Store,
  mask: Masker | undefined,
  only: Record<string, string[]> | undefined,
): number {
  let masked = 0;
  const isPurged = store.waiting(15_000, () => {
    for (const [table, columns] of Object.entries(only ?? textColumns(store))) {
      if (mask)
        for (const column of columns)
          masked += store.transaction(() => maskColumn(store, table, column, mask));
    }
    store.exec('VACUUM');
    return store.purge();
  });
  if (isPurged) return masked;
  throw new BelayError(
    `Another process is reading ${tildePath(store.path)}, ` +
      'so what was forgotten may still be in its log file.',
    'Close that program, then run the same `belay forget` again.',
  );
}

function textColumns(store: Store): Record<string, string[]> {
  const rows = store.all<{ owner: string; name: string }>(
    `SELECT tables.name AS owner, columns.name FROM pragma_table_list AS tables,
      pragma_table_info(tables.name) AS columns
     WHERE tables.type = 'table' AND tables.name NOT LIKE 'sqlite%'
     AND columns.type IN ('TEXT', '')`,
  );
  const columns: Record<string, string[]> = {};
  for (const { owner, name } of rows) columns[owner] = [...(columns[owner] ?? []), name];
  return columns;
}

function maskColumn(store: Store, table: string, column: string, mask: Masker): number {
  const select = `SELECT DISTINCT "${column}" AS value FROM "${table}"
    WHERE typeof("${column}") = 'text'`;
  const update = `UPDATE OR REPLACE "${table}" SET "${column}" = ? WHERE "${column}" = ?`;
  let changed = 0;
  for (const { value } of store.all<{ value: string }>(select)) {
    const masked = maskStored(column, value, mask);
    if (masked !== value) changed += store.run(update, masked, value).changes;
  }
  return changed;
}

/** In JSON only the strings are masked, so that it stays readable by its owner. */
function maskStored(name: string, value: string, mask: Masker): string {
  if (isOurOwn(name, value)) return value;
  if (!/^[[{"]/.test(value)) return mask(value);
  try {
    const parsed: unknown = JSON.parse(value);
    const masked = JSON.stringify(parsed, (key, item) =>
      typeof item === 'string' ? maskStored(key, item, mask) : item,
    );
    return masked === JSON.stringify(parsed) ? value : masked;
  } catch {
    return mask(value); // it only began like JSON
  }
}

/** Overwrites with spaces each line that names one of the sessions. */
function blankLines(path: string, sessionIds: ReadonlySet<string>): number {
  const lines = readFileSync(path, 'latin1').split('\n');
  const ids = [...sessionIds];
  const kept = lines.map((line) =>
    ids.some((id) => line.includes(id)) ? ' '.repeat(line.length) : line,
  );
  const blanked = kept.filter((line, index) => line !== lines[index]).length;
  if (blanked > 0 && path.endsWith('.json')) rmSync(path);
  else if (blanked > 0) writeFileSync(path, kept.join('\n'), { encoding: 'latin1', flag: 'r+' });
  return blanked;
}

/** In place, so that a file which its process has just withdrawn does not come back. */
function maskInLive(path: string, text: string): number {
  const before = readFileSync(path);
  const after = maskStored('', before.toString(), (value) => withoutText(value, text, '*'));
  if (after === before.toString()) return 0;
  writeFileSync(path, after + ' '.repeat(before.length - Buffer.byteLength(after)), { flag: 'r+' });
  return 1;
}

/** In place and at the same length, because a running process may be appending to the file. */
function maskInLog(path: string, text: string): number {
  const cased = [text, text.normalize('NFC'), text.normalize('NFD')].flatMap((form) => [
    form,
    form.toLowerCase(),
    form.toUpperCase(),
  ]);
  const forms = new Set(cased.flatMap((form) => [form, JSON.stringify(form).slice(1, -1)]));
  const needles = [...forms].map((form) => Buffer.from(form).toString('latin1'));
  const buffer = Buffer.allocUnsafe(CHUNK + Math.max(...needles.map((needle) => needle.length)));
  const descriptor = openSync(path, 'r+');
  const places = new Set<number>();
  try {
    for (let position = 0; ; position += CHUNK) {
      const bytes = buffer.toString(
        'latin1',
        0,
        readSync(descriptor, buffer, 0, buffer.length, position),
      );
      if (!bytes) return places.size;
      for (const needle of needles) {
        for (const at of occurrences(bytes, needle, (byte) => /[a-z\d]/.test(byte))) {
          writeSync(descriptor, '*'.repeat(needle.length), position + at);
          places.add(position + at);
        }
      }
    }
  } finally {
    closeSync(descriptor);
  }
}
