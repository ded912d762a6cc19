// Where each item stands with the person who reviews it. Any process may write this, with or
// without the run's claim, and a driver looks at each tick. It holds none of the person's words.

import type { Sealed } from './keys.ts';
import { maskText } from './masks.ts';
import { runStore, runStoreIfPresent, runTable } from './schema.ts';
import { openedText, reasonToStore } from './withheld.ts';

/** The steps that a person has added to an item. A driver does the revision first. */
export interface FollowUp {
  revision?: string | undefined;
  landing?: { step: string; into: string } | undefined;
  /** The item was held inside its pipeline, which has to end first. */
  afterPipeline?: boolean | undefined;
}

export interface ReviewMark {
  /** When it began to wait for a decision. Null while it does not, and for an earlier belay's. */
  since: number | null;
  /** `landed` is for work that no merge of belay's has landed. */
  verdict: 'landed' | 'discarded' | null;
  followUp: FollowUp | null;
  /** No driver has begun the follow-up since it was asked for. */
  asked: boolean;
  /** With `asked`: the item is to be cancelled. */
  cancelling?: boolean;
  /** Why the last landing did not happen. */
  refusal: string | null;
  /** The work as it was when the last revision was asked for. */
  looked: { from: string; to: string } | null;
  pullRequest: string | null;
  /** Stands for its target's tips when they were last seen to lack the work. */
  unmergedIn?: string;
}

export const UNMARKED: ReviewMark = {
  since: null,
  verdict: null,
  followUp: null,
  asked: false,
  refusal: null,
  looked: null,
  pullRequest: null,
};

type StoredMark = { item: string; mark: string; sealed: Sealed };

const COLUMNS = 'item, mark, sealed_reason AS sealed';
const WAITS = `mark ->> 'since' IS NOT NULL AND mark ->> 'verdict' IS NULL`;

/** By item. `forDriver`: only those that a driver has to act on. */
export function readMarks(runId: string, { forDriver = false } = {}): Map<string, ReviewMark> {
  const only = forDriver ? `AND (mark ->> 'asked' OR mark ->> 'verdict' = 'discarded')` : '';
  const query = `SELECT ${COLUMNS} FROM reviews WHERE run = ? ${only}`;
  const rows = runStore().all<StoredMark>(query, runId);
  return new Map(rows.map((row) => [row.item, parseMark(runId, row)]));
}

export function readMark(runId: string, itemId: string): ReviewMark {
  const [row] = runTable('reviews').select<StoredMark>(COLUMNS, { run: runId, item: itemId });
  return row ? parseMark(runId, row) : UNMARKED;
}

function parseMark(runId: string, row: StoredMark): ReviewMark {
  const mark: ReviewMark = JSON.parse(row.mark);
  return { ...mark, refusal: openedText(runId, mark.refusal, row.sealed) };
}

export function writeMark(runId: string, itemId: string, change: Partial<ReviewMark>): void {
  runStore().transaction(() => {
    const changed = { ...readMark(runId, itemId), ...change };
    const { reason: refusal, ...sealed } = reasonToStore(runId, changed.refusal);
    const mark = JSON.stringify({ ...changed, refusal });
    runTable('reviews').insert({ run: runId, item: itemId, mark, ...sealed }, 'REPLACE');
  });
}

/** The run of each item that awaits a decision, the longest wait first. */
export function readAwaiting(): { runId: string }[] {
  const query = `SELECT run AS runId FROM reviews WHERE ${WAITS} ORDER BY mark ->> 'since'`;
  return runStoreIfPresent()?.all(query) ?? [];
}

export const REVISION = 'revision';

/** What the person has asked to be changed, masked. Each is an answer to the step that does it. */
export function readRevisions(runId: string, itemId: string): { step: string; text: string }[] {
  const query = `SELECT step, coalesce(text, '') AS text, sealed FROM answers
    WHERE run = ? AND item = ? AND park IS NULL AND step GLOB '${REVISION} [0-9]*' ORDER BY id`;
  return runStore()
    .all<{ step: string; text: string; sealed: Sealed }>(query, runId, itemId)
    .map(({ step, text, sealed }) => ({
      step,
      text: maskText(openedText(runId, text, sealed) ?? ''),
    }));
}
