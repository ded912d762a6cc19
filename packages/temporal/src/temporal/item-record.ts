// How an item's record changes. Pure, since it runs as workflow code.

import type { Park, StepAnswer } from '../../../../src/run/journal/journal.ts';
import { endsOnResume, waitsForPerson } from '../../../../src/run/journal/journal.ts';
import type { Change, ItemRecord, Resume } from '../protocol.ts';
import type { ItemSummary } from './messages.ts';

const LOG_KEPT = { lines: 500, characters: 200_000 };

export function applyChange(record: ItemRecord, change: Change): void {
  for (const entry of change.entries) {
    const index = record.entries.findLastIndex(({ seq }) => seq === entry.seq);
    record.entries[index < 0 ? record.entries.length : index] = entry;
  }
  record.state = change.state ?? record.state;
  record.handover = change.handover ?? record.handover;
  if (change.rewound) record.rewind = null;
  record.logged += change.log.length;
  let characters = 0;
  const lines = [...record.log, ...change.log].slice(-LOG_KEPT.lines);
  const tooOld = lines.findLastIndex(({ text }) => {
    characters += text.length;
    return characters > LOG_KEPT.characters;
  });
  record.log = lines.slice(tooOld + 1);
}

/** The first answer to a wait wins. */
export function addAnswer(record: ItemRecord, answer: Omit<StepAnswer, 'id'>): boolean {
  if (answer.parkId !== null && record.answers.some(({ parkId }) => parkId === answer.parkId))
    return false;
  record.answers.push({ ...answer, id: record.answers.length + 1 });
  return true;
}

/** Returns whether a failed item is to be tried again. */
export function applyResume(
  record: ItemRecord,
  { spec, limits, failed, only, from }: Resume,
): boolean {
  record.spec = spec;
  if (from?.item === record.item.id) record.rewind = from.step;
  const failure =
    record.status === 'failed' && record.outcome?.status === 'failed' ? record.outcome : undefined;
  const retried = failed && (only ?? record.item.id) === record.item.id ? failure : undefined;
  for (const entry of record.entries) {
    const { state } = entry;
    if (state.status === 'failed' && entry.name === retried?.step)
      entry.state = { status: 'discarded' };
    if (state.status !== 'parked' || !endsOnResume(state.park)) continue;
    if (state.park.kind === 'limit') entry.limits = { ...entry.limits, ...limits };
    addAnswer(record, { step: entry.name, parkId: state.park.id, text: null });
  }
  return retried !== undefined;
}

export function parksOf({ status, outcome }: ItemRecord): Park[] {
  return status === 'parked' && outcome?.status === 'parked' ? outcome.parks : [];
}

export function isAnswered(record: ItemRecord): boolean {
  return parksOf(record).some((park) => record.answers.some(({ parkId }) => parkId === park.id));
}

export function summaryOf(record: ItemRecord): ItemSummary {
  const { epoch, version, status, outcome, entries, handover } = record;
  const parks = parksOf(record);
  const failure = status === 'failed' && outcome?.status === 'failed' ? outcome : undefined;
  const reason =
    failure?.reason ??
    (parks.find(waitsForPerson) ?? parks[0])?.text.slice(0, 500).replace(/[\ud800-\udbff]$/, '');
  return {
    epoch,
    version,
    status,
    reason: reason ?? (status === 'pending' ? 'it waits for a worker' : null),
    usd: entries.reduce((sum, { spend }) => sum + (spend?.usd ?? 0), 0),
    wakes: parks.some(({ wakeAt }) => wakeAt !== undefined),
    fatal: failure?.fatal ?? false,
    boundary: status === 'done' ? (handover.boundary ?? null) : null,
  };
}

export function viewOf(record: ItemRecord): ItemRecord {
  const entries = record.entries.map((entry) => ({
    ...entry,
    result: undefined,
    sealed: undefined,
  }));
  return { ...record, entries, handover: { boundary: record.handover.boundary, sessions: [] } };
}
