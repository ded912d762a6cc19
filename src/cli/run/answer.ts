import { recordAnswer } from '../../run/answers.ts';
import { takeRun } from '../../run/driver/take.ts';
import { readRun } from '../../run/journal/run-rows.ts';
import { findRun } from '../../run/runs.ts';
import { countOf } from '../../system/text.ts';
import { driveInForeground, printOutcome } from './foreground.ts';
import { followProgress, say } from './progress.ts';

/** `belay answer --wait`: drives the run here, or follows the driver that it has. */
export async function answerAndWait(id: string, text: string, flags: { json?: boolean }): Promise<void> {
  const { runId, masked } = await recordAnswer(id, text);
  if (masked > 0) say(`The answer had to be stored, so belay masked ${countOf(masked, 'secret')} in it.`, flags);
  const { status, spec } = readRun(runId);
  if (status !== 'running' && !spec.fleet) return driveInForeground(await takeRun(runId), flags);
  await followProgress(runId, flags);
  printOutcome(findRun(runId), flags);
}
