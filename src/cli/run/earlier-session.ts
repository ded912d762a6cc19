import { randomUUID } from 'node:crypto';
import { runsWithPrefix } from '../../run/journal/run-rows.ts';
import { findRun } from '../../run/runs.ts';
import type { RunSpec } from '../../run/spec.ts';
import { BelayError } from '../../system/errors.ts';
import { findSession, listSessions } from '../../watch/sessions.ts';

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** The session for `--resume` or `--fork`. `id` is a run's, or a session's. */
export function continueSession(id: string, fork: boolean): RunSpec['session'] {
  const earlier = runsWithPrefix(id).length > 0 ? lastSessionOf(id) : UUID.test(id) ? id : findSession(id).id;
  if (fork) return { id: randomUUID(), forkOf: earlier };
  if (listSessions({ all: true }).some((session) => session.id === earlier && session.state !== 'ended')) {
    throw new BelayError('That session is still alive.', 'End it first, or use --fork to work on a copy.');
  }
  return { id: earlier };
}

function lastSessionOf(runId: string): string {
  const { id, items } = findRun(runId);
  if (items.length > 1)
    throw new BelayError(`Run ${id} has several items.`, `Give a session's id from \`belay runs ${id} --json\`.`);
  const sessionId = items[0]?.steps.findLast((step) => step.sessionId)?.sessionId;
  if (!sessionId) throw new BelayError(`Run ${id} has had no agent step.`);
  return sessionId;
}
