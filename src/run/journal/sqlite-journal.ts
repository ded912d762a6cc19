import { redact } from '../../system/redact.ts';
import { clip } from '../../system/text.ts';
import type { Answer, Entry, ItemState, Journal, LogLine } from './journal.ts';
import { type Claim, checkClaim } from './run-rows.ts';
import { durably, runStore } from './schema.ts';

const LOG_LINE_LIMIT = 8000;

export type ItemEntry = { item: string; entry: Entry };

/** The journals of a claimed run, by item. */
export function openJournals(claim: Claim): (itemId: string) => Journal {
  const { runId } = claim;
  const store = runStore();
  let usd = store.get<{ usd: number }>('SELECT total(usd) AS usd FROM entries WHERE run = ?', runId)?.usd ?? 0;

  /** Returns what the write adds to the run's spend. */
  const put = (itemId: string, { result, ...entry }: Entry): number => {
    checkClaim(claim);
    const key = [runId, itemId, entry.seq];
    const before = store.get<{ usd: number }>('SELECT usd FROM entries WHERE run = ? AND item = ? AND seq = ?', ...key);
    const after = entry.spend?.usd ?? 0;
    store.run(
      'INSERT OR REPLACE INTO entries (run, item, seq, status, usd, entry, result) VALUES (?, ?, ?, ?, ?, ?, ?)',
      ...[...key, entry.state.status, after, JSON.stringify(entry), JSON.stringify(result) ?? null],
    );
    return after - (before?.usd ?? 0);
  };

  return (itemId) => ({
    read: async () => readJournal(runId, itemId),
    async write(entry, options) {
      const write = (): number => put(itemId, entry);
      usd += options?.soft ? store.transaction(write) : durably(write);
    },
    async writeState(state) {
      durably(() => {
        checkClaim(claim);
        store.run('UPDATE items SET state = ? WHERE run = ? AND id = ?', JSON.stringify(state), runId, itemId);
      });
    },
    answers: async () =>
      store.all<Answer>(
        'SELECT id, step, park AS parkId, text FROM answers WHERE run = ? AND item = ? ORDER BY id',
        ...[runId, itemId],
      ),
    runUsd: () => usd,
    log: (line) => appendLog(runId, itemId, line),
  });
}

function readJournal(runId: string, itemId: string): { state: ItemState; entries: Entry[] } {
  const store = runStore();
  const item = store.get<{ state: string }>('SELECT state FROM items WHERE run = ? AND id = ?', runId, itemId);
  const rows = store.all<{ entry: string; result: string | null }>(
    'SELECT entry, result FROM entries WHERE run = ? AND item = ? ORDER BY seq',
    ...[runId, itemId],
  );
  return {
    state: JSON.parse(item?.state ?? '{}'),
    entries: rows.map(({ entry, result }) =>
      result === null ? JSON.parse(entry) : { ...JSON.parse(entry), result: JSON.parse(result) },
    ),
  };
}

/** A run's entries without their results. `open`: only those that are started or parked. */
export function readRunEntries(runId: string, { open = false } = {}): ItemEntry[] {
  const query = open
    ? `SELECT item, entry FROM entries INDEXED BY open_entries WHERE run = ? AND status IN ('started', 'parked')`
    : 'SELECT item, entry FROM entries WHERE run = ? ORDER BY item, seq';
  return runStore()
    .all<{ item: string; entry: string }>(query, runId)
    .map(({ item, entry }) => ({ item, entry: JSON.parse(entry) }));
}

/** What the last agent step to start has submitted. */
export function readLastAgentResult(runId: string): unknown {
  const query = `SELECT result FROM entries WHERE run = ? AND status = 'done' AND entry ->> 'kind' = 'agent'
    ORDER BY seq DESC LIMIT 1`;
  return JSON.parse(runStore().get<{ result: string | null }>(query, runId)?.result ?? 'null');
}

/** False if that wait has been answered already: the first answer wins. */
export function insertAnswer(runId: string, itemId: string, { step, parkId, text }: Omit<Answer, 'id'>): boolean {
  const insert = 'INSERT OR IGNORE INTO answers (run, item, step, park, text) VALUES (?, ?, ?, ?, ?)';
  return durably((store) => store.run(insert, runId, itemId, step, parkId, text).changes > 0);
}

export function isAnswered(parkId: string): boolean {
  return runStore().get('SELECT 1 FROM answers WHERE park = ?', parkId) !== undefined;
}

/** Never throws: on a disk that cannot take a log line, the next journal write stops the run and says why. */
export function appendLog(runId: string, itemId: string | null, { at, step, kind, text }: LogLine): void {
  try {
    runStore().run(
      'INSERT INTO log (run, at, item, step, kind, text) VALUES (?, ?, ?, ?, ?, ?)',
      ...[runId, at, itemId, step, kind, clip(redact(text.replaceAll('\0', '')), LOG_LINE_LIMIT)],
    );
  } catch {}
}
