// `belay land`, `revise`, `discard` and `pr`.
import { readInput } from '../../../app/process.ts';
import {
  discard,
  land,
  openPullRequest,
  previewDiscard,
  revise,
  undoDiscard,
  waitForReview,
} from '../../../app/review.ts';
import { findAddress, findRun, openFollower } from '../../../app/runs.ts';
import { UsageError } from '../../../domain/errors.ts';
import { describeLanding, describePullRequest } from '../../../domain/review.ts';
import { countOf, oneLine, plainText, shellQuote } from '../../../domain/text.ts';
import { confirm } from '../confirm.ts';
import { type Output, present, print, printJson } from '../output.ts';
import { exitCodeFor, printRun } from '../run/describe.ts';
import { showProgress } from '../run/progress.ts';
import { printReview } from './review.ts';

/** The run's driver does the work, so it goes on if this command is stopped. */
async function following<T>(id: string, flags: Output, work: () => Promise<T>): Promise<T> {
  const { runId } = findAddress(id);
  if (process.stderr.isTTY) openFollower(runId);
  const progress = showProgress(runId, flags);
  return work().finally(progress.stop);
}

export async function runLand(id: string, flags: Output & { into?: string }): Promise<void> {
  const landing = await following(id, flags, () => land(id, { into: flags.into }));
  const said = plainText(describeLanding(landing).join('\n'));
  present(flags, landing, () => said || 'There is nothing to land.');
  if (landing.left.length > 0) process.exitCode = 1;
}

export async function runRevise(
  id: string,
  given: string,
  flags: Output & { detach?: boolean },
): Promise<void> {
  const fixIfLarger = 'Keep the bulk in a file, and give its path.';
  const text =
    given === '-' ? await readInput('-', { name: 'The revision', limitMb: 1, fixIfLarger }) : given;
  if (flags.detach) {
    const { runId, address } = await revise(id, { text });
    if (flags.json) return printJson(findRun(runId));
    return print(`It goes on in the background.\nNext: belay logs -f ${shellQuote(address)}`);
  }
  const item = await following(id, flags, () => revise(id, { text }).then(() => waitForReview(id)));
  if (!flags.json) print();
  if (item.review && !flags.json) await printReview(item);
  else printRun(findRun(item.runId), flags);
  process.exitCode = exitCodeFor(item);
}

export async function runDiscard(
  id: string,
  flags: Output & { yes?: boolean; undo?: boolean },
): Promise<void> {
  if (!flags.yes && !flags.undo) {
    const items = await previewDiscard(id);
    const what = countOf(items.length, 'item');
    if (!process.stdin.isTTY || flags.json)
      throw new UsageError(`That would discard ${what}. Nothing was done.`, 'Add --yes.');
    for (const { address, title } of items) print(oneLine(`${address}: ${title}`, 200));
    if (!(await confirm(`Discard ${what}?`))) return print('Nothing was discarded.');
  }
  const items = await (flags.undo ? undoDiscard(id) : discard(id));
  if (flags.json) return printJson({ items });
  for (const { address } of items)
    print(`${oneLine(address)} is ${flags.undo ? 'taken back' : 'discarded'}.`);
  if (!flags.undo)
    print(`Until \`belay clean\`, this takes it back: belay discard ${shellQuote(id)} --undo`);
}

export async function runPullRequest(id: string, flags: Output): Promise<void> {
  const opened = await openPullRequest(id);
  present(flags, opened, () => oneLine(describePullRequest(opened)));
}
