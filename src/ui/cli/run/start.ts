// `belay run` and `belay resume`.

import { attachHint, findRun, readRunSpec, waitForWork } from '../../../app/runs.ts';
import type { NewRun, Plan, Resumption, Starting } from '../../../app/start.ts';
import { describePlan, previewRun, resumeRun, startRun } from '../../../app/start.ts';
import type { RunReport } from '../../../domain/report.ts';
import { countOf, oneLine } from '../../../domain/text.ts';
import { type Output, print, printJson } from '../output.ts';
import { table } from '../table.ts';
import { workOf } from './arguments.ts';
import { describeLimits } from './describe.ts';
import { driveInForeground, printOutcome } from './foreground.ts';
import { followProgress, say, showProgress } from './progress.ts';

type StartFlags = Output & Pick<NewRun, 'engine'> & { detach?: boolean };

type RunFlags = NewRun & StartFlags & { taskFile?: string; dryRun?: boolean };

export async function run(words: readonly string[], flags: RunFlags): Promise<void> {
  const { taskFile, dryRun, detach, json, ...given } = flags;
  const request = { ...given, ...(await workOf(words, flags)) };
  if (!dryRun) return follow((starting) => startRun(request, starting), flags);
  const plan = await previewRun(request);
  return json ? printJson(describePlan(plan)) : printPlan(plan);
}

export function resume(id: string, flags: Resumption & StartFlags): Promise<void> {
  return follow((starting) => resumeRun(id, flags, starting), flags);
}

/** Shows a run from its start to its outcome, or until it is left to the background. */
async function follow(
  start: (starting: Starting) => Promise<RunReport>,
  flags: StartFlags,
): Promise<void> {
  let started = false;
  const run = await start({
    onStart(runId, notes) {
      started = true;
      introduce(runId, notes, flags);
    },
    here: flags.detach ? undefined : (taken) => driveInForeground(taken, flags),
  });
  if (!started) return printOutcome(run, flags);
  if (readRunSpec(run.id).engine) {
    say(`The workers of ${flags.engine?.name} do it, and go on when this command ends.`, flags);
    if (!flags.detach) await followProgress(run.id, flags);
    printOutcome(findRun(run.id), flags);
    if (flags.detach) process.exitCode = 0;
  } else if (flags.detach) await seeOff(run.id, flags);
}

/** Whoever leaves a run in the background learns first that it cannot start. */
async function seeOff(runId: string, flags: Output): Promise<void> {
  const progress = showProgress(runId, flags);
  const stage = await waitForWork(runId).finally(progress.stop);
  const run = findRun(runId);
  if (stage === 'stopped') return printOutcome(run, flags);
  if (stage !== 'working')
    say(`The ${stage} has not finished yet. If it stops the run, \`belay queue\` says why.`, flags);
  if (flags.json) printJson(run);
  else print(`It goes on in the background.\nNext: belay logs -f ${runId}`);
}

function introduce(runId: string, notes: readonly string[], flags: StartFlags): void {
  const spec = readRunSpec(runId);
  say(`Run ${runId}: ${oneLine(spec.title, 60)} (${describeLimits(spec)})`, flags);
  for (const line of notes) say(line, flags);
  if (spec.pane) say(`To see its panes: ${attachHint(runId)}`, flags);
}

function printPlan({ spec, items, skipped, notes }: Plan): void {
  const rows = items.map(({ spec: item, reason }, index) => {
    const after = item.dependsOn.length > 0 ? `after ${item.dependsOn.join(', ')}` : '';
    return [`${index + 1}.`, oneLine(item.id), oneLine(item.title, 70), oneLine(reason ?? after)];
  });
  const check = spec.until ? [`Check: ${spec.until}`] : [];
  const heading = `Would run: ${oneLine(spec.title, 60)} (${describeLimits(spec)})`;
  for (const line of [heading, ...check, ...notes, ...table(rows, [0])]) say(line);
  if (skipped.length === 0) return;
  say(`Would skip ${countOf(skipped.length, 'line')}:`);
  const left = skipped.map(({ line, text, because }) => [
    `line ${line}`,
    oneLine(text, 60),
    oneLine(because),
  ]);
  for (const line of table(left)) say(line);
}
