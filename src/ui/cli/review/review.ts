// `belay review`: on a terminal, the board's review screen. Otherwise the same as text.

import { tildePath } from '../../../app/process.ts';
import { listReviews, readReview, readReviewDiff } from '../../../app/review.ts';
import { findAddress, findRun, readRunWaits } from '../../../app/runs.ts';
import {
  type Decision,
  diffText,
  type ReviewItem,
  reviewSections,
} from '../../../domain/review.ts';
import { oneLine, plainText, shellQuote, visibleText } from '../../../domain/text.ts';
import {
  canDraw,
  isInteractive,
  nextLines,
  type Output,
  paint,
  print,
  printJson,
} from '../output.ts';

const LABEL_WIDTH = 10;

export async function review(id: string | undefined, { json }: Output): Promise<void> {
  const awaiting = await listReviews(id, { failed: !json });
  if (json) return printJson({ items: awaiting });
  const items = awaiting.length === 0 && id && isOneItem(id) ? [await readReview(id)] : awaiting;
  if (items.length === 0) return print('Nothing waits for a review.');
  if (isInteractive() && canDraw()) {
    const { openBoard } = await import('../../board/board.ts');
    return openBoard(items.map(({ address }) => address));
  }
  for (const [index, item] of items.entries()) {
    if (index > 0) print();
    await printReview(item);
  }
}

function isOneItem(id: string): boolean {
  const { runId, item } = findAddress(id);
  return item !== undefined || findRun(runId).items.length === 1;
}

export async function printReview(item: ReviewItem): Promise<void> {
  const isHere = `${process.cwd()}/`.startsWith(`${item.project}/`);
  const where = isHere ? '' : `  in ${oneLine(tildePath(item.project))}`;
  print(paint('bold', `${oneLine(item.address)}  ${item.review ?? item.status}`) + where);
  for (const { label, text, tone } of reviewSections(item)) {
    const lines = plainText(text).replace(/\n(?!\n)/g, `\n${' '.repeat(LABEL_WIDTH + 2)}`);
    print(`  ${label.padEnd(LABEL_WIDTH)}${paint(tone === 'waiting' ? 'yellow' : 'reset', lines)}`);
  }
  const address = shellQuote(item.address);
  const sinceLook = item.revisions.length > 0;
  if (item.commit || !item.branch) {
    const files = await readReviewDiff(item.address, { sinceLook });
    if (sinceLook) print(`\nSince you last looked (all of it: belay diff ${address}):`);
    if (files.length > 0 || sinceLook) print(`\n${visibleText(diffText(item, files))}\n`);
  }
  const commands: Record<Decision, string> = {
    land: `land ${address}`,
    revise: `revise ${address} TEXT`,
    discard: `discard ${address}`,
    undo: `discard ${address} --undo`,
    retry: `resume ${address} --failed`,
    pr: `pr ${address}`,
  };
  const waits = item.status === 'parked' && !item.review ? readRunWaits(item.runId) : [];
  const next = [
    ...waits.filter((wait) => wait.item === item.id).map((wait) => wait.next),
    ...item.can.map((decision) => `belay ${commands[decision]}`),
  ];
  for (const line of nextLines(next)) print(plainText(line));
}
