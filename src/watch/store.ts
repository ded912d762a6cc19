import type { StoreSchema } from '../store/database.ts';

export const watchSchema: StoreSchema = {
  name: 'watch',
  migrations: [
    `CREATE TABLE records (
       session_id TEXT NOT NULL, at INTEGER NOT NULL, fact TEXT NOT NULL, origin TEXT NOT NULL,
       PRIMARY KEY (session_id, at, fact)
     ) WITHOUT ROWID;
     CREATE TABLE seen (session_id TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
     CREATE TABLE steps (
       session_id TEXT PRIMARY KEY, run_id TEXT NOT NULL, name TEXT NOT NULL, at INTEGER NOT NULL
     ) WITHOUT ROWID;`,
    "UPDATE records SET origin = json_insert(origin, '$.agent', 'claude')",
    `CREATE TABLE names (
       session_id TEXT PRIMARY KEY, name TEXT NOT NULL, cwd TEXT NOT NULL, at INTEGER NOT NULL
     ) WITHOUT ROWID`,
  ],
};
