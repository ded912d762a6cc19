import { setTimeout as sleep } from 'node:timers/promises';
import { listQueue } from '../attend/queue.ts';
import type { RunReport } from '../run/report.ts';
import { listRuns } from '../run/runs.ts';
import { describeError } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';
import { follow } from '../watch/follow.ts';
import type { Session } from '../watch/session.ts';
import type { Overview, RunSummary } from './model.ts';

const RUNS_SHOWN = 50;
const RETRY_MS = 2000;

export function errorLine(error: unknown): string {
  return oneLine(describeError(error));
}

/** Reports the overview now and on each change. A view stays open through a failure, and shows it. */
export async function followOverview(onChange: (overview: Overview) => void, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await follow(readOverview, onChange, signal).catch(async (error: unknown) => {
      onChange({ items: [], sessions: [], runs: [], problems: [errorLine(error)] });
      await sleep(RETRY_MS, null, { signal }).catch(() => {});
    });
  }
}

function readOverview(sessions: Session[]): Overview {
  const problems = new Set<string>();
  const attempt = <T>(read: () => T[]): T[] => {
    try {
      return read();
    } catch (error) {
      problems.add(errorLine(error));
      return [];
    }
  };
  const items = attempt(() => listQueue(sessions));
  const runs = attempt(() => listRuns({ limit: RUNS_SHOWN }).map(summarise));
  return { items, sessions, runs, problems: [...problems] };
}

function summarise({ id, title, status, reason, project, usd, startedAt, endedAt, items }: RunReport): RunSummary {
  const done = items.filter((item) => item.status === 'done').length;
  const active = items.flatMap(({ steps }) =>
    steps.filter((step) => step.status === 'running').map(({ name }) => name),
  );
  const parts = [items.length > 1 && `${done} of ${items.length} done`, [...new Set(active)].join(', '), reason];
  const progress = oneLine(parts.filter(Boolean).join(' · '), 200);
  return { id, title: oneLine(title, 200), status, project, usd, startedAt, endedAt, progress };
}
