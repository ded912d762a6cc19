import { basename } from 'node:path';
import { listAnswers } from '../../app/answers.ts';
import { listQueue, noticeUnread } from '../../app/list-queue.ts';
import { noticeMerges } from '../../app/waiting-runs.ts';
import { headOf, oneLine, shortId, tailOf } from '../../domain/text.ts';
import { localTime } from '../../domain/time.ts';
import type { Wait } from '../../domain/wait.ts';
import { type Output, paint, present, timeSince } from './output.ts';
import { fitWidth, table } from './table.ts';

export async function showQueue({
  json,
  answered,
}: Output & { answered?: boolean }): Promise<void> {
  if (answered) return showAnswers({ json });
  await noticeMerges();
  await noticeUnread();
  const waits = listQueue();
  present({ json }, { items: waits }, () =>
    waits.length > 0 ? queueLines(waits) : 'Nothing waits for you.',
  );
}

function queueLines(waits: Wait[]): string[] {
  const width = process.stdout.columns || 400;
  const heads = table(
    waits.map(({ id, kind, since, cwd, runId, title }) => [
      id,
      kind,
      timeSince(since),
      runId ? `run ${runId}` : oneLine(basename(cwd ?? '')),
      oneLine(title ?? ''),
    ]),
    [2],
  );
  return waits.flatMap((wait, index) => [
    paint('bold', fitWidth(heads[index] ?? '', width)),
    `  ${summaryOf(wait)}`,
    paint('dim', `  ${oneLine(nextMove(wait))}`),
  ]);
}

/** A failure ends with its fix, so a long one loses its middle. */
function summaryOf({ kind, text }: Wait): string {
  const line = oneLine(text);
  if (kind !== 'failure' || line.length <= 600) return oneLine(line, 600);
  return `${headOf(line, 350)} … ${tailOf(line, 247)}`;
}

function nextMove({ id, kind, waiter, answerable, choices, host, reason, next }: Wait): string {
  if (host) return `belay answer ${id} allow|always|deny  (${choices.join(', ')})`;
  if (answerable && kind === 'permission')
    return `belay answer ${id}  (shows it in full; then allow or deny)`;
  if (answerable)
    return `belay answer ${id} ${choices.length > 0 ? `CHOICE  (${choices.join(', ')})` : 'TEXT'}`;
  const dismiss = `belay dismiss ${id}`;
  if (waiter === 'run')
    return kind === 'failure' && !next.startsWith(dismiss) ? `${next}, or ${dismiss}` : next;
  return reason ? `${reason} ${next}` : `${next}, or ${dismiss}`;
}

function showAnswers(output: Output): void {
  const answers = listAnswers();
  const rows = answers.map(({ at, id, sessionId, answer, by }) => [
    localTime(at),
    oneLine(id),
    sessionId ? `session ${shortId(sessionId)}` : '',
    answer,
    oneLine(by),
  ]);
  present(output, { answers }, () => (rows.length > 0 ? table(rows) : 'Nothing was answered yet.'));
}
