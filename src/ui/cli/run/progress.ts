// A run's log as it grows. On a terminal, what is at work stays in view below it.

import { repeat } from '../../../app/process.ts';
import { findRun, readRunLog, readRunSpec, waitForRun } from '../../../app/runs.ts';
import type { RunLogLine, RunReport } from '../../../domain/report.ts';
import { dollars, oneLine, plainText, shortDuration } from '../../../domain/text.ts';
import { clockTime } from '../../../domain/time.ts';
import { canDraw, type Output, paint, timeSince } from '../output.ts';
import { fitWidth } from '../table.ts';
import { summariseItems } from './describe.ts';

const REFRESH_MS = 250;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

let footerLines = 0;

/** With `--json`, stdout holds the document alone. */
export function say(line: string, flags: Output = {}): void {
  clearFooter();
  (flags.json ? process.stderr : process.stdout).write(`${plainText(line)}\n`);
}

export function formatLogLine(line: RunLogLine, backlog: boolean): string {
  const source = [backlog && line.item, line.step].filter(Boolean).join('/');
  const text = plainText(line.text).trim().replaceAll('\n', '\n          ');

  const body = line.kind === 'tool' || line.kind === 'output' ? paint('dim', text) : text;
  const from = source && `${paint('bold', oneLine(source))}  `;
  return `${paint('dim', clockTime(line.at))}  ${from}${body}`;
}

/** Shows the progress of another process's run, for as long as that drives it. */
export async function followProgress(runId: string, flags: Output): Promise<void> {
  const progress = showProgress(runId, flags);
  await waitForRun(runId);
  progress.stop();
}

export function showProgress(runId: string, flags: Output): { stop(): void } {
  const { backlog } = readRunSpec(runId);
  const live = !flags.json && canDraw();
  const stream = flags.json ? process.stderr : process.stdout;
  const doing = new Map<string, string>();
  let after = readRunLog(runId, { limit: 1 })[0]?.id ?? 0;
  let frame = 0;

  const printNewLines = (): void => {
    for (const line of readRunLog(runId, { after })) {
      after = line.id;
      if (line.kind === 'tool' || line.kind === 'text')
        doing.set(`${line.item}/${line.step}`, line.text);
      const shown =
        line.kind === 'state' || line.kind === 'note' || (line.kind === 'tool' && !live);
      if (!shown || (line.item === null && line.kind === 'state')) continue;
      const text = formatLogLine(line, backlog);
      clearFooter();
      stream.write(`${live ? text : plainText(text)}\n`);
    }
  };
  const refresh = (): void => {
    printNewLines();
    if (live) drawFooter(footerOf(findRun(runId), doing, SPINNER[frame++ % SPINNER.length] ?? ''));
  };
  // A store that is busy for a moment must not stop the run. `stop` throws if that lasts.
  const ticks = repeat(REFRESH_MS, refresh, () => {});
  // The footer is erased by counting lines, so it must be gone before anything else is printed.
  const { log, error } = console;
  if (live) Object.assign(console, { log: aboveFooter(log), error: aboveFooter(error) });
  return {
    stop() {
      ticks[Symbol.dispose]();
      Object.assign(console, { log, error });
      printNewLines();
      clearFooter();
    },
  };
}

function footerOf(run: RunReport, doing: Map<string, string>, spinner: string): string[] {
  const lines = run.items.flatMap((item) =>
    item.steps.flatMap((step) => {
      const name = run.items.length > 1 ? `${item.id}/${step.name}` : step.name;
      if (step.wakeAt)
        return [`… ${name}  goes on in ${shortDuration(Date.parse(step.wakeAt) - Date.now())}`];
      if (step.status !== 'running') return [];
      const spend = step.turns > 0 ? `  ${dollars(step.usd)}  turn ${step.turns}` : '';
      const latest = oneLine(doing.get(`${item.id}/${step.name}`) ?? '', 200);
      return [`${spinner} ${oneLine(name)}  ${timeSince(step.startedAt)}${spend}  ${latest}`];
    }),
  );
  const hint =
    run.pid === process.pid
      ? 'Ctrl-C stops it, and it can be resumed'
      : `belay cancel ${run.id} stops it`;
  const total = run.items.length > 1 ? `${summariseItems(run)} · ${dollars(run.usd)} · ` : '';
  return [...lines.slice(0, Math.max(1, (process.stdout.rows || 24) - 4)), total + hint];
}

function aboveFooter(write: typeof console.log): typeof console.log {
  return (...values) => {
    clearFooter();
    write(...values);
  };
}

function drawFooter(lines: readonly string[]): void {
  const fitted = lines.map(
    (line) => `${paint('dim', fitWidth(line, (process.stdout.columns || 80) - 1))}\n`,
  );
  process.stdout.write(eraser() + fitted.join(''));
  footerLines = lines.length;
}

function clearFooter(): void {
  if (footerLines > 0) process.stdout.write(eraser());
  footerLines = 0;
}

function eraser(): string {
  return footerLines > 0 ? `\r\x1b[${footerLines}A\x1b[J` : '';
}
