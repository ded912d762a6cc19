import { unlessFailing } from '../../domain/errors.ts';
import { clip } from '../../domain/text.ts';
import { withoutForgottenIn } from '../../store/forgotten-text.ts';
import { redactValue } from '../../store/redact.ts';
import type { ItemState, Journal, JournalEntry, LogLine, StepAnswer } from './journal.ts';
import { requireKey, type Sealed, sealHidden, withHidden } from './keys.ts';
import { maskAnswer, maskEntry, maskText } from './masks.ts';
import { type Claim, checkClaim, stateToStore } from './run-rows.ts';
import { durably, runStore, runTable } from './schema.ts';
import { asStored, isExcludedRun, shown, storedStepName, withholding } from './withheld.ts';

const LOG_LINE_LIMIT = 8000;
const LOG_BATCH_MS = 100;

export type ItemEntry = { item: string; entry: JournalEntry };

/** The journals of a claimed run, by item. */
export function openJournals(claim: Claim): (itemId: string) => Journal {
  const { runId } = claim;
  const store = runStore();
  const [items, entries] = [runTable('items'), runTable('entries')];
  const excluded = isExcludedRun(runId);
  const mask = withholding(excluded, maskEntry);
  let usd = spentBy(runId);

  /** Returns what the write adds to the run's spend. */
  const put = (itemId: string, exact: JournalEntry): number => {
    checkClaim(claim);
    const masked = mask(exact);
    const { result, ...entry } = masked;
    const key = { run: runId, item: itemId, seq: entry.seq };
    const [before = 0, after = 0] = [entries.value<number>('usd', key), entry.spend?.usd];
    const json = { entry: JSON.stringify(entry), result: JSON.stringify(result) ?? null };
    const sealed = sealHidden(runId, masked, exact);
    entries.insert({ ...key, ...json, sealed, status: entry.state.status, usd: after }, 'REPLACE');
    return after - before;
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
        items.update({ run: runId, id: itemId }, stateToStore(runId, state));
      });
    },
    answers: async () =>
      runTable('answers')
        .select<StepAnswer & { sealed: Sealed }>(
          'id, step, park AS parkId, text, comment, sealed',
          { run: runId, item: itemId },
          'id',
        )
        .map(({ sealed, comment, ...answer }) =>
          withHidden(runId, comment ? { ...answer, comment } : answer, sealed),
        ),
    runUsd: () => usd,
    log: (line) => (line.kind === 'tool' ? appendLogSoon : appendLog)(runId, itemId, line),
  });
}

export function spentBy(runId: string): number {
  return runTable('entries').value<number>('total(usd)', { run: runId }) ?? 0;
}

function readJournal(runId: string, itemId: string): { state: ItemState; entries: JournalEntry[] } {
  type Stored = { json: string; result: string | null; sealed: Sealed };
  const key = { run: runId, id: itemId };
  const [item] = runTable('items').select<Stored>('state AS json, sealed_state AS sealed', key);
  const entries = runTable('entries')
    .select<Stored>('entry AS json, result, sealed', { run: runId, item: itemId }, 'seq')
    .map(({ json, result, sealed }): JournalEntry => {
      const masked = JSON.parse(json);
      if (result !== null) masked.result = JSON.parse(result);
      return withHidden(runId, masked, sealed);
    });
  return { state: withHidden(runId, JSON.parse(item?.json ?? '{}'), item?.sealed), entries };
}

/**
 * A run's entries, masked and without their results. `open`: only those that are started or parked.
 */
export function readRunEntries(runId: string, { open = false } = {}): ItemEntry[] {
  const query = open
    ? 'SELECT item, entry, sealed FROM entries INDEXED BY open_entries ' +
      `WHERE run = ? AND status IN ('started', 'parked')`
    : 'SELECT item, entry, sealed FROM entries WHERE run = ? ORDER BY item, seq';
  const mask = ({ result: _, ...rest }: JournalEntry): JournalEntry => maskEntry(rest);
  return runStore()
    .all<{ item: string; entry: string; sealed: Sealed }>(query, runId)
    .map((row) => ({
      item: row.item,
      entry: shown(runId, JSON.parse(row.entry), row.sealed, mask),
    }));
}

/** Notes that a step's agent is gone. It needs no key, so that any run can be cancelled. */
export function noteAgentGone(claim: Claim, { item, entry }: ItemEntry): void {
  // Claude Code gives its own figure only at the end of a turn.
  const spend = entry.spend && { ...entry.spend, estimated: true };
  const json = JSON.stringify(asStored({ ...entry, spend, process: undefined }));
  durably(() => {
    checkClaim(claim);
    runTable('entries').update({ run: claim.runId, item, seq: entry.seq }, { entry: json });
  });
}

/**
 * What each item's last agent step has submitted, masked. An engine's copy has it inside the entry.
 */
export function readAgentResults(runId: string): Map<string, unknown> {
  const query = `SELECT item, coalesce(result, entry -> 'result') AS submitted, max(seq),
    iif(entry ->> 'withheld', sealed, NULL) AS sealed
    FROM entries WHERE run = ? AND status != 'discarded' AND entry ->> 'kind' = 'agent'
    AND submitted IS NOT NULL GROUP BY item`;
  const rows = runStore().all<{ item: string; submitted: string; sealed: Sealed }>(query, runId);
  return new Map(
    rows.map(({ item, submitted, sealed }) => {
      const stored = { result: JSON.parse(submitted), ...(sealed && { withheld: true }) };
      return [item, withoutForgottenIn(shown(runId, stored, sealed, redactValue).result)];
    }),
  );
}

/** False if that wait has been answered already: the first answer wins. */
export function insertAnswer(
  runId: string,
  itemId: string,
  answer: Omit<StepAnswer, 'id'>,
): boolean {
  requireKey(runId);
  return durably(() => insertAnswerRow(runId, itemId, answer));
}

/** Call it inside a transaction. */
export function insertAnswerRow(
  runId: string,
  itemId: string,
  answer: Omit<StepAnswer, 'id'>,
): boolean {
  const masked = withholding<typeof answer>(isExcludedRun(runId), maskAnswer)(answer);
  const { step, parkId, text, comment = null } = masked;
  const row = { run: runId, item: itemId, step, park: parkId, text, comment };
  const sealed = sealHidden(runId, masked, answer);
  return runTable('answers').insert({ ...row, sealed }, 'IGNORE');
}

export function isAnswered(parkId: string): boolean {
  return runTable('answers').value('id', { park: parkId }) !== undefined;
}

const unwritten: Parameters<typeof appendLog>[] = [];

/** For a tool call, which would wait for the write. Any later line takes it along, in order. */
function appendLogSoon(...line: Parameters<typeof appendLog>): void {
  if (unwritten.push(line) === 1) setTimeout(flushLog, LOG_BATCH_MS);
}

function flushLog(): void {
  const lines = unwritten.splice(0);
  if (lines.length === 0) return;
  unlessFailing(() => runStore().transaction(() => lines.map((line) => appendLog(...line))));
}

/**
 * Never throws: on a disk that cannot take a log line, the next journal write stops the run and
 * says why.
 */
export function appendLog(
  run: string,
  item: string | null,
  { at, step, kind, text }: LogLine,
): void {
  flushLog();
  unlessFailing(() => {
    const line = {
      text: clip(maskText(text.replaceAll('\0', '')), LOG_LINE_LIMIT),
      step: step && storedStepName(step, false),
    };
    const stored = withholding<typeof line>(isExcludedRun(run), (same) => same)(line);
    const sealed = sealHidden(run, stored, line);
    runTable('log').insert({ run, at, item, kind, step: stored.step, text: stored.text, sealed });
  });
}
