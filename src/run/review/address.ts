// `RUN/ITEM`, where each part may be a unique prefix.

import { UsageError } from '../../domain/errors.ts';
import { oneLine } from '../../domain/text.ts';
import { readItems, readRun } from '../journal/run-rows.ts';
import { followMovedRuns } from '../moved.ts';
import { findItem } from '../runs.ts';
import { OWN_BRANCH } from '../workspace/names.ts';

export interface Address {
  runId: string;
  /** Undefined when the run alone is named. */
  item: string | undefined;
}

/** `item` is a flag that may name the item instead. An item's branch names it too. */
export function findAddress(address: string, item?: string): Address {
  const [prefix, named] = splitAddress(address);
  followMovedRuns();
  const runId = readRun(prefix).id;
  const names = [named, item].filter((name) => name !== undefined);
  if (names.length === 0) return { runId, item: undefined };
  const items = readItems(runId);
  const ofBranch = items.find(({ state }) => state.workspace?.branch === address);
  const [id, other] = names.map(
    (name, index) => ((index === 0 && ofBranch) || findItem(items, name)).spec.id,
  );
  if (other !== undefined && other !== id)
    throw new UsageError(`"${id}" and "${other}" are different items.`, 'Name one.');
  return { runId, item: id };
}

/** The run's part and the item's, as they were written. */
export function splitAddress(address: string): [run: string, item: string | undefined] {
  // As `$RUN/$ITEM` reads when a variable is not set.
  if (/^\/|\/$|^$/.test(address))
    throw new UsageError(`"${oneLine(address, 80)}" lacks a name.`, 'Give RUN or RUN/ITEM.');
  const [run = '', ...rest] = address.replace(OWN_BRANCH, '').split('/');
  return [run, rest.join('/') || undefined];
}
