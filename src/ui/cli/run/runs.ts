// The commands on a run that exists.

import {
  cancelRun,
  findRun,
  listRuns,
  openFollower,
  readRunDiff,
  readRunPatch,
  readRunSpec,
  streamRunLog,
} from '../../../app/runs.ts';
import { UsageError } from '../../../domain/errors.ts';
import type { RunLogLine, RunReport } from '../../../domain/report.ts';
import { costOf, oneLine, visibleText } from '../../../domain/text.ts';
import type { Output, TextStyle } from '../output.ts';
import { paint, present, print, printJson, timeSince } from '../output.ts';
import { table } from '../table.ts';
import { printRun } from './describe.ts';
import { followProgress, formatLogLine, say } from './progress.ts';

const DIFF_COLOURS: Record<string, TextStyle> = { '+': 'green', '-': 'red', '@': 'cyan' };

export async function showRuns(
  id: string | undefined,
  flags: { json?: boolean; watch?: boolean },
): Promise<void> {
  if (flags.watch && id === undefined)
    throw new UsageError('--watch needs the id of a run.', '`belay runs` lists them.');
  if (flags.watch && id !== undefined) await followProgress(findRun(id).id, flags);
  if (id !== undefined) return printRun(findRun(id), flags);
  const runs = listRuns();
  present(flags, { runs }, () => runTable(runs));
}

export async function cancel(id: string, flags: Output): Promise<void> {
  printRun(await cancelRun(id), flags);
}

export async function showDiff(
  id: string,
  flags: { item?: string; stat?: boolean; json?: boolean },
): Promise<void> {
  if (!flags.json && !process.stdout.isTTY)
    return void process.stdout.write(await readRunPatch(id, { ...flags, binary: true }));
  const diff = await readRunDiff(id, flags);
  const lines = visibleText(diff).trimEnd().split('\n');
  present(flags, { id: findRun(id).id, diff }, () => (diff ? lines.map(paintDiff) : 'No changes.'));
}

function paintDiff(line: string): string {
  return paint(DIFF_COLOURS[line[0] ?? ''] ?? (/^[d#]/.test(line) ? 'bold' : 'reset'), line);
}

function runTable(runs: readonly RunReport[]): string[] {
  if (runs.length === 0)
    return ['No runs yet. Start one: belay run "fix the failing tests" --until "npm test"'];
  const rows = runs.map((run) => [
    run.id,
    run.status,
    `${run.items.filter(({ status }) => status === 'done').length}/${run.items.length}`,
    costOf(run),
    `${timeSince(run.startedAt)} ago`,
    oneLine(run.project.split('/').at(-1) ?? '', 20),
    oneLine(run.title, 60),
  ]);
  return table([['RUN', 'STATUS', 'ITEMS', 'COST', 'STARTED', 'PROJECT', 'TASK'], ...rows], [2, 3]);
}

export async function showLogs(
  id: string,
  flags: { follow?: boolean; item?: string; step?: string; json?: boolean },
): Promise<void> {
  const { backlog } = readRunSpec(id);
  const asDocument = flags.json && !flags.follow;
  const lines: RunLogLine[] = [];
  if (flags.follow && process.stdout.isTTY) openFollower(findRun(id).id);
  for await (const line of streamRunLog(id, flags)) {
    if (asDocument) lines.push(line);
    else print(flags.json ? JSON.stringify(line) : formatLogLine(line, backlog));
  }
  if (asDocument) printJson({ lines });
}

export async function attach(id: string, flags: { item?: string; step?: string }): Promise<void> {
  // It loads much that the other commands here do not need.
  await (await import('../../../app/attach.ts')).attachToStep(id, flags, say);
}
