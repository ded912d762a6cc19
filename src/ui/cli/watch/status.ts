import { repeat } from '../../../app/process.ts';
import { followSessions, listSessions } from '../../../app/sessions.ts';
import { describeWaitingRuns, noticeMerges } from '../../../app/waiting-runs.ts';
import type { Session } from '../../../domain/session.ts';
import { print, printJson } from '../output.ts';
import { type BarFormat, formatBar } from './bars.ts';

export interface StatusOptions {
  all?: boolean;
  watch?: boolean;
  json?: boolean;
  format?: BarFormat;
}

const CLEAR_SCREEN = '\x1b[H\x1b[2J';
const REDRAW_MS = 5000;

export async function showStatus({ all, watch, json, format }: StatusOptions): Promise<void> {
  if (format)
    return watch
      ? watchLines((sessions) => formatBar(format, sessions), all)
      : print(formatBar(format, listSessions({ all })));
  if (json && !watch) return printJson({ sessions: listSessions({ all }) });
  if (json) return watchLines((sessions) => JSON.stringify({ sessions }), all);
  const { statusLines, changeLines } = await import('./status-table.ts');
  await noticeMerges();
  const draw = (sessions: Session[], height?: number): string => {
    const runs = describeWaitingRuns();
    const layout = { all, columns: process.stdout.columns, height: height && height - runs.length };
    return [...statusLines(sessions, layout), ...runs].join('\n');
  };
  if (!watch) return print(draw(listSessions({ all })));

  let shown: Session[] | undefined;
  // A table taller than the screen would scroll its first rows, the urgent ones, out of sight.
  const redraw = (): void =>
    print(CLEAR_SCREEN + draw(shown ?? [], (process.stdout.rows || 24) - 1));
  // Also for the times that it shows.
  using _ticks = process.stdout.isTTY ? repeat(REDRAW_MS, () => noticeMerges().then(redraw)) : null;
  if (process.stdout.isTTY) process.stdout.on('resize', redraw);
  const onChange = (sessions: Session[]): void => {
    const before = shown;
    shown = sessions;
    if (process.stdout.isTTY) redraw();
    else for (const line of before ? changeLines(before, sessions) : [draw(sessions)]) print(line);
  };
  await followSessions(onChange, { all });
}

async function watchLines(
  format: (sessions: Session[]) => string,
  all: boolean | undefined,
): Promise<void> {
  let printed: string | undefined;
  const printIfNew = (sessions: Session[]): void => {
    const line = format(sessions);
    if (line !== printed) print(line);
    printed = line;
  };
  await followSessions(printIfNew, { all });
}
