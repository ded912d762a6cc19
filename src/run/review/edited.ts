// Notices that an item's work is no longer what was proved, as after a person's edit or commit.

import { existsSync } from 'node:fs';
import type { ItemReport } from '../../domain/report.ts';
import { changedPaths } from '../../git/repository.ts';
import type { Subject } from '../runs.ts';
import { isPlainlyAt, rangeToShow, summariseRange } from '../workspace/changes.ts';
import { noteRebasedByHand } from './merged.ts';

/**
 * Undefined while the proof is about the files that a review shows and that the branch holds.
 * Otherwise, the parts of the report that have changed with them.
 */
export async function changedSinceProof(
  subject: Subject,
  tip: string | undefined,
): Promise<Partial<Pick<ItemReport, 'changes' | 'unchanged'>> | undefined> {
  const { run, row, report } = subject;
  const [{ workspace }, proved] = [row.state, report.proof?.commit];
  if (run.spec.engine || !workspace || !proved) return undefined;
  const { kind, root } = workspace;
  if (kind === 'worktree' ? !tip : !existsSync(root)) return undefined;
  try {
    if (proved === tip && (!existsSync(root) || (await isPlainlyAt(root, tip)))) return undefined;
    await noteRebasedByHand(subject);
    const range = await rangeToShow(workspace);
    if (!range) return undefined;
    const differences = await Promise.all(
      [range.to, tip ?? range.to].map((now) => changedPaths(range.folder, proved, now)),
    );
    if (differences.flat().length === 0) return undefined;
    // In place, later changes are the person's or another item's.
    if (kind !== 'worktree') return {};
    const changes = await summariseRange(range);
    return { changes, unchanged: report.unchanged && changes.files === 0 };
  } catch {
    // What git cannot compare is not known to be proved, and the review must still open.
    return {};
  }
}
