// The keys of this machine's runs. A record is kept twice: masked, for every view, and what masking
// changed sealed with its run's key.

import { existsSync, fsyncSync, mkdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BelayError, messageOf } from '../../domain/errors.ts';
import { listFolder, unlessMissing, withFile, writeAtomic } from '../../os/files.ts';
import { keysHome, tildePath } from '../../os/paths.ts';
import { newKey, seal, unseal } from '../../os/seal.ts';
import { Table } from '../../store/table.ts';
import { waitsKeyPath } from '../../watch/withheld.ts';
import { runStore, runStoreIfPresent, runTable } from './schema.ts';

export type Sealed = Uint8Array | null;

const KEY_FILE = /^(r[0-9a-f]{7}x?)\.key(?:\.\d+\.tmp)?$/;
const SEALED_COLUMNS = Object.entries({
  runs: ['environment', 'sealed', 'sealed_reason'],
  items: ['sealed', 'sealed_state', 'sealed_reason'],
  entries: ['sealed'],
  answers: ['sealed'],
  log: ['sealed'],
  reviews: ['sealed_reason'],
}).flatMap(([table, columns]) =>
  columns.map((column) => ({ table, column, run: table === 'runs' ? 'id' : 'run' })),
);

/** Seals what `masked` hides of `exact`. Null, for most records: it hides nothing. */
export function sealHidden<T extends object>(runId: string, masked: T, exact: T): Sealed {
  const hidden = hiddenBy(masked, exact);
  return hidden ? seal(runKey(runId), hidden) : null;
}

/** A record's two columns. */
export function toStore<T extends object>(
  runId: string,
  exact: T,
  mask: (exact: T) => T,
): [string, Sealed] {
  const masked = mask(exact);
  return [JSON.stringify(masked), sealHidden(runId, masked, exact)];
}

export function withHidden<T extends object>(runId: string, masked: T, sealed?: Sealed): T {
  if (!sealed) return masked;
  const { withheld: _, ...rest } = masked as T & { withheld?: true };
  return { ...(rest as T), ...unseal<Partial<T>>(runKey(runId), sealed) };
}

/** Throws if the run cannot go on because its key is gone. */
export function requireKey(runId: string): void {
  if (hasSealed(runId)) runKey(runId);
}

/** A run that has sealed nothing yet gets a new key. */
export function runKey(runId: string): Buffer {
  const key = unlessMissing(() => readFileSync(keyPath(runId)));
  if (key) return key;
  if (!hasSealed(runId)) return createKey(runId);
  if (isCleaned(runId)) {
    const cause = `Run ${runId} was cleaned, and the secrets that it needs went with its key.`;
    throw new BelayError(cause, 'Start a new run.');
  }
  throw new BelayError(
    `Run ${runId} cannot go on: its key, ${tildePath(keyPath(runId))}, is missing. ` +
      'Its work is as it was.',
    `Put that file back, or start a new run. \`belay diff ${runId}\` shows the work.`,
  );
}

/** After this nobody can read the run's environment, or what was masked in its records. */
export function dropKey(runId: string): void {
  runStoreIfPresent()?.run('UPDATE runs SET environment = NULL WHERE id = ?', runId);
  rmSync(keyPath(runId), { force: true });
}

export function runsWithKeys(): string[] {
  return listFolder(keysHome()).flatMap((name) => KEY_FILE.exec(name)?.[1] ?? []);
}

export function wipeKeys(): void {
  rmSync(waitsKeyPath(), { force: true });
  for (const name of listFolder(keysHome()))
    if (KEY_FILE.test(name)) rmSync(join(keysHome(), name));
  if (listFolder(keysHome()).length === 0) unlessMissing(() => rmdirSync(keysHome()));
}

/** Changes every string that is sealed, and returns how many records that changed. */
export function rewriteSealed(rewrite: (text: string) => string): number {
  const store = runStoreIfPresent();
  if (!store) return 0;
  const keys = new Map(
    runsWithKeys().map((runId) => [runId, unlessMissing(() => readFileSync(keyPath(runId)))]),
  );
  let changed = 0;
  for (const { table, run, column } of SEALED_COLUMNS) {
    const select =
      `SELECT rowid AS row, ${run} AS run, ` +
      `${column} AS sealed FROM ${table} WHERE ${column} NOTNULL`;
    store.transaction(() => {
      for (const found of store.all<{ row: number; run: string; sealed: Uint8Array }>(select)) {
        const key = keys.get(found.run);
        if (!key) continue;
        const value = unseal(key, found.sealed);
        const json = JSON.stringify(value, (_, part) =>
          typeof part === 'string' ? rewrite(part) : part,
        );
        if (json === JSON.stringify(value)) continue;
        new Table(store, table).update(
          { rowid: found.row },
          { [column]: seal(key, JSON.parse(json)) },
        );
        changed++;
      }
    });
  }
  return changed;
}

/** Whether `belay clean` has taken the key to something that the run needs. */
export function isCleaned(runId: string): boolean {
  return (
    runTable('runs').value('environment', { id: runId }) === null &&
    !existsSync(keyPath(runId)) &&
    hasSealed(runId)
  );
}

function hasSealed(runId: string): boolean {
  return SEALED_COLUMNS.some(({ table, run, column }) =>
    runStore().get(`SELECT 1 FROM ${table} WHERE ${run} = ? AND ${column} NOTNULL LIMIT 1`, runId),
  );
}

/**
 * Call it inside a transaction, so that two processes cannot each make one. It is on the disk when
 * this returns.
 */
function createKey(runId: string): Buffer {
  const key = newKey();
  try {
    const made = mkdirSync(keysHome(), { recursive: true, mode: 0o700 });
    writeAtomic(keyPath(runId), key);
    withFile(keysHome(), 'r', fsyncSync);
    if (made) withFile(dirname(keysHome()), 'r', fsyncSync);
  } catch (cause) {
    throw new BelayError(
      `The run's key cannot be written to ${tildePath(keysHome())} (${messageOf(cause)}).`,
      'Check that its disk has room and that you may make and write to that folder.',
      { cause },
    );
  }
  return key;
}

function keyPath(runId: string): string {
  return join(keysHome(), `${runId}.key`);
}

/**
 * The fields of `exact` that masking changed, if any did. Laid over `masked`, they give `exact`
 * again.
 */
export function hiddenBy<T extends object>(masked: T, exact: T): Partial<T> | undefined {
  let hidden: Partial<T> | undefined;
  for (const field in exact) {
    const [shown, real] = [masked[field], exact[field]];
    if (shown !== real && JSON.stringify(shown) !== JSON.stringify(real))
      hidden = { ...hidden, [field]: real } as Partial<T>;
  }
  return hidden;
}

/** Call it inside a transaction. */
export function removeRun(id: string): void {
  for (const table of ['items', 'entries', 'answers', 'log', 'reviews'] as const)
    runTable(table).delete({ run: id });
  runTable('runs').delete({ id });
  dropKey(id);
}
