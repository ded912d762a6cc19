// A run that this process drives: its progress, its report and its exit.

import { constants } from 'node:os';
import { findRun, openFollower, readRunSpec } from '../../../app/runs.ts';
import { type TakenRun, takeRunHere } from '../../../app/start.ts';
import type { RunReport } from '../../../domain/report.ts';
import { confirm } from '../confirm.ts';
import { isInteractive, type Output, print } from '../output.ts';
import { exitCodeFor, printRun } from './describe.ts';
import { followProgress, say, showProgress } from './progress.ts';

export function printOutcome(run: RunReport, flags: Output): void {
  printRun(run, flags);
  process.exitCode = exitCodeFor(run);
}

export async function driveInForeground({ runId, drive }: TakenRun, flags: Output): Promise<void> {
  // What a pipeline prints must not get into the one JSON document.
  const { write } = process.stdout;
  if (flags.json) process.stdout.write = process.stderr.write.bind(process.stderr);
  let progress = showProgress(runId, flags);
  async function offer(question: string): Promise<boolean> {
    if (!isInteractive(flags)) return false;
    progress.stop();
    const agreed = await confirm(question);
    progress = showProgress(runId, flags);
    return agreed;
  }
  const signal = await drive({ tell: (line) => say(line, flags), offer }).finally(() => {
    progress.stop();
    process.stdout.write = write;
    exitSoon();
  });
  const run = findRun(runId);
  if (!flags.json) print();
  printOutcome(run, flags);
  if (signal && run.status === 'interrupted') process.exitCode = 128 + constants.signals[signal];
}

/** The hidden command behind `--detach`. */
export async function driveInBackground(runId: string, { decisions = false }): Promise<void> {
  await (await takeRunHere(runId, { decisionsOnly: decisions })).drive({}).finally(exitSoon);
}

/** `belay answer --wait`: drives the run here, or follows the driver that it has. */
export async function seeThrough(runId: string, flags: Output): Promise<void> {
  if (findRun(runId).status !== 'running' && !readRunSpec(runId).engine)
    return driveInForeground(await takeRunHere(runId), flags);
  if (process.stderr.isTTY) openFollower(runId);
  await followProgress(runId, flags);
  printOutcome(findRun(runId), flags);
}

/** A pipeline may have left timers or connections of its own open. */
function exitSoon(): void {
  setTimeout(() => process.stdout.write('', () => process.exit()), 50).unref();
}
