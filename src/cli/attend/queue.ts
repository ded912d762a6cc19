import { basename } from 'node:path';
import { listQueue, type QueueItem } from '../../attend/queue.ts';
import { oneLine, shortDuration, shortId } from '../../system/text.ts';
import { paint, print, printJson } from '../output.ts';
import { fitWidth, table } from '../table.ts';

export function showQueue({ json }: { json?: boolean }): void {
  const items = listQueue();
  if (json) printJson({ items });
  else print(items.length > 0 ? queueLines(items).join('\n') : 'Nothing waits for you.');
}

function queueLines(items: QueueItem[]): string[] {
  const width = process.stdout.columns || 400;
  const heads = table(
    items.map(({ id, kind, since, cwd, runId, title }) => [
      id,
      kind,
      shortDuration(Date.now() - Date.parse(since)),
      runId ? `run ${runId}` : oneLine(basename(cwd ?? '')),
      oneLine(title ?? ''),
    ]),
    [2],
  );
  return items.flatMap((item, index) => [
    paint('bold', fitWidth(heads[index] ?? '', width)),
    `  ${oneLine(item.text, 600)}`,
    paint('dim', `  ${oneLine(nextMove(item))}`),
  ]);
}

function nextMove({ id, kind, answerable, choices, reason, sessionId, runId }: QueueItem): string {
  if (answerable && kind === 'permission') return `belay answer ${id}  (shows it in full; then allow or deny)`;
  if (answerable) return `belay answer ${id} ${choices.length > 0 ? `CHOICE  (${choices.join(', ')})` : 'TEXT'}`;
  if (runId && reason && kind !== 'permission' && kind !== 'question') return reason;
  const jump = `belay jump ${shortId(sessionId ?? '')}`;
  return reason ? `${reason} ${jump}` : `${jump}, or belay dismiss ${id}`;
}
