// What the board and the page share: the life of an open view, and all that it shows.

import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { listWaits, noticeUnread, UNANNOUNCED_MS } from '../attend/queue.ts';
import type { Actor } from '../domain/authority.ts';
import type { SearchResult } from '../domain/history.ts';
import { NO_OVERVIEW, type Overview, RUNS_SHOWN, type RunSummary } from '../domain/overview.ts';
import { awaitsReview, type RunLogLine, type RunReport } from '../domain/report.ts';
import type { Session } from '../domain/session.ts';
import { oneLine, plainText } from '../domain/text.ts';
import { errorLine } from '../domain/wording.ts';
import { CATCH_UP, catchUp } from '../memory/ingest/catch-up.ts';
import { search } from '../memory/search/search.ts';
import { repeat } from '../os/wait.ts';
import { readRun } from '../run/journal/run-rows.ts';
import { resumptionOf } from '../run/next-commands.ts';
import { listRuns, readRunLog } from '../run/runs.ts';
import { expectView, openView } from '../watch/announced.ts';
import { follow } from '../watch/follow.ts';
import { currentActor } from './action.ts';
import { noticeMerges } from './waiting-runs.ts';

export { readConversation } from './conversation.ts';

export interface Viewing extends Disposable {
  /**
   * Decided once: a view that an agent started must not gain the user's authority by outliving that
   * agent.
   */
  actor: Actor;
  /** Why this view only looks. */
  readOnly: string | null;
  stop(): void;
  stopped: Promise<unknown>;
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const RETRY_MS = 2000;
const LOG_LINES = 1000;
const NOT_THE_PERSON =
  'Read-only: started from inside a session or a run. Start it in a terminal of your own.';

/**
 * Until it is disposed, requests are held for this view to answer. For the page, which may be
 * restarting, they are held a little longer.
 */
export function startViewing(at: 'board' | 'page', publicUrl?: string): Viewing {
  const caller = currentActor();
  const actor = caller.kind === 'person' ? { ...caller, at } : caller;
  let readOnly = caller.kind === 'person' ? null : NOT_THE_PERSON;
  let close: (() => void) | undefined;
  try {
    if (!readOnly) close = openView(publicUrl);
  } catch (error) {
    readOnly = `Read-only: ${errorLine(error)}`;
  }
  const expected = at === 'page' && !readOnly ? expectView() : undefined;
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  const stopped = once(stopping.signal, 'abort');
  for (const signal of STOP_SIGNALS) process.once(signal, stop);
  const dispose = (): void => {
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
    close?.();
    expected?.[Symbol.dispose]();
  };
  return { actor, readOnly, stop, stopped, [Symbol.dispose]: dispose };
}

/**
 * Reports the overview now and on each change. A view stays open through a failure, and shows it.
 */
export async function followOverview(
  onChange: (overview: Overview) => void,
  signal: AbortSignal,
): Promise<void> {
  void noticeUnannounced();
  using _noticing = repeat(UNANNOUNCED_MS, noticeUnannounced);
  while (!signal.aborted) {
    await follow(readOverview, onChange, signal).catch(async (error: unknown) => {
      onChange({ ...NO_OVERVIEW, problems: [errorLine(error)] });
      await sleep(RETRY_MS, null, { signal }).catch(() => {});
    });
  }
}

/** No hook tells of a merge by hand, or of what a killed session left unread. */
async function noticeUnannounced(): Promise<void> {
  await noticeMerges();
  await noticeUnread();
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
  const waits = attempt(() => listWaits(sessions));
  const runs = attempt(() => listRuns({ limit: RUNS_SHOWN }).map(summarise));
  return { waits, sessions, runs, problems: [...problems] };
}

function summarise(run: RunReport): RunSummary {
  const { id, status, project, usd, estimated, startedAt, endedAt, items } = run;
  const count = (wanted: string): number => items.filter((item) => item.status === wanted).length;
  const failed = count('failed');
  const toReview = items.filter(awaitsReview).length;
  const active = items.flatMap(({ steps }) =>
    steps.filter((step) => step.status === 'running').map(({ name }) => name),
  );
  const parts = [
    items.length > 1 && failed > 0 && `${failed} failed`,
    items.length > 1 && `${count('done')} of ${items.length} done`,
    toReview > 0 && `${toReview} to review`,
    [...new Set(active)].join(', '),
    // The counts say why a backlog failed.
    !(status === 'failed' && items.length > 1 && failed > 0) && run.reason,
  ];
  const title = oneLine(run.title, 200);
  const progress = oneLine(parts.filter(Boolean).join(' · '), 200);
  return {
    id,
    title,
    status,
    project,
    usd,
    estimated,
    startedAt,
    endedAt,
    progress,
    failed,
    resumption: resumptionOf(readRun(id)),
  };
}

/** The end of a run's log. `cut` says that there is more before it. */
export function readLogEnd(runId: string): { lines: RunLogLine[]; cut: boolean } {
  const all = readRunLog(runId, { limit: LOG_LINES + 1 });
  const lines = all.slice(-LOG_LINES).map((line) => ({ ...line, text: plainText(line.text) }));
  return { lines, cut: all.length > LOG_LINES };
}

/** Over every project. `partial`: some transcripts are still unread, so ask again. */
export function searchHistory(query: string): { results: SearchResult[]; partial: boolean } {
  const { partial } = catchUp('all', CATCH_UP);
  return { results: partial ? [] : search(query, { limit: 20 }), partial };
}
