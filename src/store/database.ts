// Opens the stores in belay's folder.
import {
  accessSync,
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  linkSync,
  mkdtempSync,
  openSync,
  rmSync,
  statSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { pathToFileURL } from 'node:url';
import { codeOf } from '../domain/errors.ts';
import { sizeOf, unlessMissing } from '../os/files.ts';
import { belayHome, belayPath, ensureFolder } from '../os/paths.ts';
import { sparePath } from './spare.ts';
import { SparedStore } from './spared-store.ts';
import { DamageError, formatOf, Store, type StoreSchema } from './store.ts';

export { DamageError, Store, type StoreSchema } from './store.ts';
export { allowLongUpkeep, postponeUpkeep } from './upkeep.ts';

const opened = new Map<string, Store>();

export function storePath(schema: StoreSchema): string {
  return belayPath(`${schema.name}.db`);
}

/** Opens a store once per process, creating and migrating it as needed. */
export function openStore(schema: StoreSchema): Store {
  const path = storePath(schema);
  const known = opened.get(path);
  if (known instanceof SparedStore) known.followRepair();
  if (known) return known;
  // In this order, because a store is made before its spare copy.
  const hasSpare = existsSync(sparePath(path));
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (size === 0) throw new DamageError(path, 'it is empty');
  if (size === undefined && hasSpare) throw new DamageError(path, 'it is missing');
  if (!canWrite(belayHome()) || !canWrite(path))
    return readInstead(schema, size ? openReadOnly(path, schema) : new Store(path, ''));
  if (size === undefined) create(path);
  const store = new SparedStore(path, schema, () => opened.delete(path));
  try {
    store.settle();
  } catch (error) {
    store.close();
    throw error;
  }
  opened.set(path, store);
  return store;
}

/** For readers, which create nothing: the store, unless it was never written. */
export function openStoreIfPresent(schema: StoreSchema): Store | undefined {
  const path = storePath(schema);
  const isPresent = opened.has(path) || existsSync(path) || existsSync(sparePath(path));
  return isPresent ? openStore(schema) : undefined;
}

/** From now on this process reads `standIn` in the store's place, and cannot write to it. */
export function readInstead(schema: StoreSchema, standIn: Store): Store {
  closeStore(schema);
  standIn.migrate(schema);
  standIn.exec('PRAGMA query_only = ON');
  opened.set(storePath(schema), standIn);
  return standIn;
}

export function isReadOnly(store: Store): boolean {
  return !(store instanceof SparedStore);
}

/**
 * For a store that cannot be written: `write` changes a copy of it, which this process alone reads
 * from then on.
 */
export function writeToCopy(schema: StoreSchema, write: () => void): void {
  let store = openStore(schema);
  store.exec('PRAGMA query_only = OFF');
  try {
    if (isOnDisk(store)) {
      const original = store;
      store = readInstead(
        schema,
        openScratch(store.path, (copy) => original.run('VACUUM INTO ?', copy)),
      );
      store.exec('PRAGMA query_only = OFF');
    }
    write();
  } finally {
    store.exec('PRAGMA query_only = ON');
  }
}

function isOnDisk(store: Store): boolean {
  const file = store.get<{ file: string }>('PRAGMA database_list')?.file;
  return file ? existsSync(file) : false;
}

export function closeStore(schema: StoreSchema): void {
  opened.get(storePath(schema))?.close();
  opened.delete(storePath(schema));
}

export function closeStores(): void {
  for (const store of [...opened.values()]) store.close();
  opened.clear();
}

/**
 * For a process that is about to call `process.exit`, which closes nothing: whoever opens a store
 * next must first read all of the log that was left. Folds each log that is longer than `bytes`
 * into its store, unless that is in use.
 */
export function foldLogs(bytes: number): void {
  for (const store of opened.values()) {
    try {
      if (statSync(`${store.path}-wal`).size > bytes)
        store.exec('PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)');
    } catch {
      // What the log holds is safe there.
    }
  }
}

/** Opens a copy of a store's files that is gone once it is closed. `prepare` may change it. */
export function openCopy(path: string, prepare?: (copy: string) => void): Store {
  return openScratch(path, (copy) => {
    for (const end of ['', '-wal']) {
      if (unlessMissing(() => copyFileSync(path + end, copy + end) ?? true))
        chmodSync(copy + end, 0o600);
    }
    prepare?.(copy);
  });
}

/** The file is deleted as soon as it is open, so that nothing is left however this process ends. */
function openScratch(path: string, make: (copy: string) => void): Store {
  const folder = mkdtempSync(`${tmpdir()}/belay-`);
  let store: Store | undefined;
  try {
    make(`${folder}/copy.db`);
    store = new Store(path, `${folder}/copy.db`);
    store.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = MEMORY');
    return store;
  } catch (error) {
    store?.close();
    throw error;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** A store appears with its header, so one of 0 bytes is always damaged. */
function create(path: string): void {
  ensureFolder();
  const draft = `${path}.${process.pid}.tmp`;
  try {
    closeSync(openSync(draft, 'w', 0o600));
    const store = new Store(path, draft);
    try {
      store.exec('PRAGMA journal_mode = MEMORY; PRAGMA journal_mode = WAL');
    } finally {
      store.close();
    }
    // Unlike a rename, this leaves the store of a process that was quicker.
    linkSync(draft, path);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

function canWrite(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch (error) {
    return codeOf(error) === 'ENOENT';
  }
}

/** SQLite reads a store's log only through a file that it may have to make. */
function openReadOnly(path: string, schema: StoreSchema): Store {
  const query = existsSync(`${path}-shm`) ? 'mode=ro' : sizeOf(`${path}-wal`) ? '' : 'immutable=1';
  if (query) {
    const store = new Store(path, `${pathToFileURL(path)}?${query}`);
    if (formatOf(store, schema) === schema.migrations.length) return store;
    store.close();
  }
  const copy = openCopy(path);
  formatOf(copy, schema);
  return copy;
}
