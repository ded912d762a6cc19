// Reads runs, for every view of them.

import { agentNamed } from '../agents/index.ts';
import { BelayError, unlessFailing } from '../domain/errors.ts';
import {
  type ItemReport,
  type ItemStatus,
  isUnfinished,
  type RunLogLine,
  type RunReport,
  type StepReport,
  type StepStatus,
} from '../domain/report.ts';
import { isoTime } from '../domain/time.ts';
import { findStep } from '../watch/steps.ts';
import { type JournalEntry, parkIn } from './journal/journal.ts';
import { type Sealed, withHidden } from './journal/keys.ts';
import { type ReviewMark, readMarks, UNMARKED } from './journal/reviews.ts';
import type { ItemRow, RunRow } from './journal/run-rows.ts';
import { readItems, readRun, readRuns, runsWithPrefix } from './journal/run-rows.ts';
import { runStore } from './journal/schema.ts';
import { readAgentResults, readRunEntries } from './journal/sqlite-journal.ts';
import { followMovedRuns } from './moved.ts';
import { type DiffForm, readDiff } from './workspace/changes.ts';

/** Newest first. */
export function listRuns(filter: { limit?: number; project?: string } = {}): RunReport[] {
  followMovedRuns();
  return readRuns(filter).map(readReport);
}

export function findReport(idOrPrefix: string): RunReport {
  return readReport(readRun(idOrPrefix));
}

/**
 * The run that will take this session up again. Its process may be gone, as during a check or a
 * crash.
 */
export function runThatResumes(sessionId: string): string | undefined {
  const owner = itemOfSession(findStep(sessionId)?.runId ?? null, sessionId);
  const steps = owner?.report.steps.filter((step) => step.sessionId === sessionId);
  return steps?.some(isUnfinished) ? owner?.run.id : undefined;
}

export function itemOfSession(runId: string | null, sessionId: string): Subject | undefined {
  const subjects = runsWithPrefix(runId ?? '').flatMap(readSubjects);
  return subjects.find(({ entries }) => entries.some((entry) => entry.sessionId === sessionId));
}

/** The lines after the one with the id `after`; or, with only a `limit`, the last ones. */
export function readRunLog(
  runId: string,
  { after, limit = -1 }: { after?: number; limit?: number } = {},
): RunLogLine[] {
  const { id } = readRun(runId);
  const rows = runStore().all<Omit<RunLogLine, 'at'> & { at: number } & { sealed: Sealed }>(
    `SELECT id, at, item, step, kind, text, sealed FROM log WHERE run = ? AND id > ?
     ORDER BY id ${after === undefined ? 'DESC' : 'ASC'} LIMIT ?`,
    ...[id, after ?? 0, limit],
  );
  return (after === undefined ? rows.reverse() : rows).map(({ sealed, ...row }) => ({
    ...(sealed ? (unlessFailing(() => withHidden(id, row, sealed)) ?? row) : row),
    at: isoTime(row.at),
  }));
}

/** The work of one item or of all, with what is not committed yet. It is not redacted. */
export async function patchOf(
  runId: string,
  options: DiffForm & { item?: string },
): Promise<Buffer> {
  const all = readItems(readRun(runId).id);
  const items = options.item === undefined ? all : [findItem(all, options.item)];
  const parts: Buffer[] = [];
  for (const { spec, state } of items) {
    const diff = state.workspace && (await readDiff(state.workspace, options));
    if (diff?.length) parts.push(Buffer.from(items.length > 1 ? `# ${spec.id}\n` : ''), diff);
  }
  return Buffer.concat(parts);
}

export function findItem(items: readonly ItemRow[], idOrPrefix: string): ItemRow {
  const exact = items.find(({ spec }) => spec.id === idOrPrefix);
  const fitting = exact ? [exact] : items.filter(({ spec }) => spec.id.startsWith(idOrPrefix));
  if (fitting[0] && fitting.length === 1) return fitting[0];
  const ids = (fitting.length > 0 ? fitting : items).slice(0, 10).map(({ spec }) => spec.id);
  throw new BelayError(
    `"${idOrPrefix}" is not one item of that run.`,
    `Give one of: ${ids.join(', ')}.`,
  );
}

/** All that is stored of an item, and what views are told of it. */
export interface Subject {
  run: RunRow;
  row: ItemRow;
  mark: ReviewMark;
  entries: JournalEntry[];
  report: ItemReport;
  address: string;
}

export function readSubjects(run: RunRow): Subject[] {
  const rows = readItems(run.id);
  const byItem = new Map(rows.map(({ spec }): [string, JournalEntry[]] => [spec.id, []]));
  for (const { item, entry } of readRunEntries(run.id)) byItem.get(item)?.push(entry);
  const [results, marks] = [readAgentResults(run.id), readMarks(run.id)];
  return rows.map((row) => {
    const { id } = row.spec;
    const stored = { run, row, mark: marks.get(id) ?? UNMARKED, entries: byItem.get(id) ?? [] };
    const address = run.spec.backlog ? `${run.id}/${id}` : run.id;
    return { ...stored, address, report: itemReport(stored, results.get(id)) };
  });
}

function readReport(run: RunRow): RunReport {
  const subjects = readSubjects(run);
  const items = subjects.map(({ report }) => report);
  const result = run.status === 'done' && items.length === 1 && items[0]?.result;
  return {
    id: run.id,
    title: run.spec.title,
    status: run.status,
    reason: run.reason,
    result: typeof result === 'string' ? result : null,
    confined: run.spec.confined,
    project: run.spec.project,
    pipeline: run.spec.pipeline,
    usd: sumUsd(items),
    estimated: items.some(({ steps }) => steps.some((step) => step.estimated)),
    subscription: subjects.some(({ entries }) => entries.some(({ spend }) => spend?.subscription)),
    limits: { ...run.spec.limits, totalUsd: run.spec.totalUsd },
    pid: run.pid,
    startedAt: isoTime(run.startedAt),
    endedAt: run.endedAt === null ? null : isoTime(run.endedAt),
    items,
  };
}

type StoredSubject = Omit<Subject, 'report' | 'address'>;

function itemReport(stored: StoredSubject, result: unknown): ItemReport {
  const { run, row: item, entries, mark } = stored;
  const { workspace, changes, leftOut = [] } = item.state;
  const own = item.status === 'running' && run.status !== 'running' ? 'interrupted' : item.status;
  const isDropped =
    mark.verdict === 'discarded' && ['pending', 'parked', 'interrupted'].includes(own);
  const status = isDropped ? 'cancelled' : own;
  const isEmpty = workspace?.kind !== 'folder' && changes?.files === 0 && leftOut.length === 0;
  const steps = entries.map((entry) => stepReport(entry, status, run.spec.confined));
  // Work that is revised after a merge waits for a review again.
  const merge = entries.findLast((entry) => entry.into && entry.state.status === 'done');
  const mergedInto = mark.since === null || mark.followUp?.landing ? (merge?.into ?? null) : null;
  return {
    id: item.spec.id,
    title: item.spec.title,
    status,
    reason: item.reason,
    dependsOn: item.spec.dependsOn,
    branch: workspace?.branch ?? null,
    cwd: workspace?.cwd ?? null,
    usd: sumUsd(steps),
    changes: changes ?? null,
    mergedInto,
    result: result ?? null,
    unchanged: status === 'done' && isEmpty,
    leftOut,
    proof:
      entries.findLast(({ proof, state }) => proof && state.status !== 'discarded')?.proof ?? null,
    review: reviewOf(stored, mergedInto),
    steps,
  };
}

function reviewOf(
  { row, entries, mark }: StoredSubject,
  into: string | null,
): ItemReport['review'] {
  const [{ status, reason, state }, { verdict, followUp, asked }] = [row, mark];
  if (state.discarded || verdict === 'discarded') return 'discarded';
  const isHeld = entries.some((entry) => parkIn(entry)?.kind === 'held');
  if (status === 'parked' && isHeld && !asked) return 'held';
  if (followUp?.landing) return 'ready';
  if (status !== 'done' || asked) return null;
  // A done item has a reason if an earlier run did it, or if its work was discarded.
  if (reason !== null) return entries.length > 0 ? 'discarded' : null;
  return into || verdict === 'landed' ? 'landed' : 'ready';
}

function stepReport(
  { state, spend, ...entry }: JournalEntry,
  item: ItemStatus,
  confined: boolean,
): StepReport {
  const status = stepStatus(state.status, item);
  const park = state.status === 'parked' && status === 'parked' ? state.park : undefined;
  const until = state.status === 'parked' ? state.park.since : entry.endedAt;
  const worked =
    until === undefined ? null : Math.max(0, until - entry.startedAt - (entry.parkedMs ?? 0));
  return {
    name: entry.name,
    kind: entry.kind,
    status,
    reason: state.status === 'failed' ? state.error : (park?.text ?? null),
    usd: spend?.usd ?? 0,
    steeredUsd: spend?.steeredUsd ?? 0,
    estimated:
      (spend?.estimated ?? false) || (status === 'interrupted' && entry.process !== undefined),
    turns: spend?.turns ?? 0,
    sessionId: entry.sessionId ?? null,
    agent: entry.sessionId ? (entry.agent ?? agentNamed().name) : null,
    startedAt: isoTime(entry.startedAt),
    endedAt: entry.endedAt === undefined ? null : isoTime(entry.endedAt),
    activeMs: spend?.activeMs ?? worked,
    wakeAt: park?.wakeAt === undefined ? null : isoTime(park.wakeAt),
    redacted: entry.redacted ?? false,
    denied: entry.denied ?? [],
    blocked: entry.blocked ?? [],
    confined: confined && !entry.unconfined,
  };
}

function stepStatus(own: JournalEntry['state']['status'], item: ItemStatus): StepStatus {
  if (own !== 'started' && own !== 'parked') return own;
  if (item === 'done' || item === 'cancelled') return 'cancelled';
  if (item === 'failed') return own === 'started' ? 'failed' : 'cancelled';
  if (own === 'parked') return own;
  return item === 'running' ? 'running' : 'interrupted';
}

function sumUsd(parts: readonly { usd: number }[]): number {
  return Math.round(parts.reduce((sum, { usd }) => sum + usd, 0) * 1e10) / 1e10;
}
