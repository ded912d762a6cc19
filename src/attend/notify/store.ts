import { DAY_MS } from '../../domain/time.ts';
import { openStore, type StoreSchema } from '../../store/database.ts';

const KEEP_MS = 7 * DAY_MS;

export const notifySchema: StoreSchema = {
  name: 'notify',
  migrations: [
    'CREATE TABLE announced (key TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID',
    `CREATE TABLE answers (
       at TEXT NOT NULL, id TEXT NOT NULL, session_id TEXT,
       answer TEXT NOT NULL, giver TEXT NOT NULL
     )`,
  ],
};

/**
 * Those of `waits` that no process has claimed before. One step takes them all, so that a burst is
 * not split.
 */
export function claimAnnouncements<Wait extends { key: string }>(waits: readonly Wait[]): Wait[] {
  if (waits.length === 0) return [];
  const store = openStore(notifySchema);
  return store.transaction(() => {
    store.run('DELETE FROM announced WHERE at < ?', Date.now() - KEEP_MS);
    return waits.filter(
      ({ key }) =>
        store.run('INSERT OR IGNORE INTO announced VALUES (?, ?)', key, Date.now()).changes,
    );
  });
}
