// Brings back what a reboot or a crash has ended: the person's sessions, and runs.

import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import pLimit from 'p-limit';
import { agentNamed } from '../agents/index.ts';
import { openWindow, requireTmux } from '../attend/open-window.ts';
import { BelayError, describeError } from '../domain/errors.ts';
import type { Session } from '../domain/session.ts';
import { shortId } from '../domain/text.ts';
import { hookArgumentsFor } from '../install/hooks.ts';
import { acquireLock, lockPath } from '../os/lock.ts';
import { tildePath } from '../os/paths.ts';
import { type RunRow, readRuns } from '../run/journal/run-rows.ts';
import { readRunEntries } from '../run/journal/sqlite-journal.ts';
import type { TmuxPane } from '../watch/jump.ts';
import { type LeftOpen, listLeftOpen } from '../watch/left-open.ts';
import { KEEP_ENDED_MS, readRecords } from '../watch/records.ts';
import { findSession, markEndSeen } from '../watch/sessions.ts';
import { action } from './action.ts';
import { resumeRun } from './start.ts';

const STARTING_AT_ONCE = 3;

interface RestoreOutcome {
  /** `due` is what a dry run would restore. */
  outcome: 'restored' | 'due' | 'skipped' | 'failed';
  reason: string | null;
}

interface RestoredSession
  extends RestoreOutcome,
    Pick<Session, 'agent' | 'name' | 'title' | 'cwd'> {
  sessionId: string;
  tmux: TmuxPane | null;
}

export interface Restoration {
  sessions: RestoredSession[];
  runs: (RestoreOutcome & { runId: string; title: string })[];
}

export interface Restoring {
  /** Only this session, however it ended. */
  id?: string | undefined;
  dryRun?: boolean | undefined;
}

/** One that fails does not stop the others. */
export const restore = action(
  'restore',
  async ({ id, dryRun = false }: Restoring = {}): Promise<Restoration> => {
    // Two at once would give a conversation two processes.
    using _lock = await acquireLock(lockPath('restore.lock'));
    const found = id === undefined ? listLeftOpen() : [namedSession(id)];
    const inTurn = pLimit(STARTING_AT_ONCE);
    const sessions = await Promise.all(found.map((one) => inTurn(restoreSession, one, dryRun)));
    const runs: Restoration['runs'] = [];
    for (const run of id === undefined ? readRuns({ open: true }).toReversed() : []) {
      if (run.status !== 'interrupted' || run.spec.engine) continue;
      const { outcome, reason } = await attempt(whyNotRun(run), dryRun, () => resumeRun(run.id));
      runs.push({ runId: run.id, title: run.spec.title, outcome, reason });
    }
    return { sessions, runs };
  },
);

async function restoreSession(one: LeftOpen, dryRun: boolean): Promise<RestoredSession> {
  const { id: sessionId, agent, seat, name, title, cwd } = one.session;
  const { made, ...outcome } = await attempt(whyNotSession(one), dryRun, () => reopen(one.session));
  // A folder that is missing may be on a disk that is not mounted yet.
  if (!dryRun && outcome.outcome !== 'failed' && existsSync(cwd))
    markEndSeen(sessionId, one.lastSignAt);
  return { sessionId, agent, name: seat ?? name, title, cwd, tmux: made ?? null, ...outcome };
}

async function attempt<T>(
  obstacle: string | undefined,
  dryRun: boolean,
  work: () => Promise<T>,
): Promise<RestoreOutcome & { made?: T }> {
  if (obstacle) return { outcome: 'skipped', reason: obstacle };
  if (dryRun) return { outcome: 'due', reason: null };
  try {
    return { outcome: 'restored', reason: null, made: await work() };
  } catch (error) {
    return { outcome: 'failed', reason: describeError(error) };
  }
}

function namedSession(id: string): LeftOpen {
  const session = findSession(id);
  const short = shortId(session.id);
  if (session.state !== 'ended')
    throw new BelayError('That session is open.', `Go there: belay jump ${short}`);
  if (session.runId)
    throw new BelayError('That session is a step of a run.', `belay attach ${session.runId}`);
  const one = { session, lastSignAt: Date.parse(session.since), closedAlone: false };
  const obstacle = whyNotSession(one);
  if (obstacle) throw new BelayError(`Session ${short} cannot be restored. ${obstacle}`);
  return one;
}

function whyNotSession({ session, closedAlone }: LeftOpen): string | undefined {
  const { id, agent, cwd, transcriptPath } = session;
  if (!agent || !agentNamed(agent).resumeArguments) return 'Its program cannot resume.';
  if (!existsSync(transcriptPath ?? '')) return 'It has no conversation to go on with.';
  if (!existsSync(cwd)) return `Its folder, ${tildePath(cwd)}, is gone.`;
  if (closedAlone)
    return `Its terminal was closed earlier. To open it: belay restore ${shortId(id)}`;
  return undefined;
}

/** Resuming spends money, so a run that the person may not expect to go on is left to them. */
function whyNotRun({ id, dismissed, attached, startedAt, spec }: RunRow): string | undefined {
  const byHand = `To go on: belay resume ${id}`;
  if (dismissed || attached) return `You stopped or dismissed it. ${byHand}`;
  if (spec.stopAt !== null && spec.stopAt < Date.now())
    return `Its --stop-at time has passed. ${byHand}`;
  const times = [startedAt, ...readRunEntries(id).map(({ entry }) => entry.startedAt)];
  const isRecent = times.some((at) => Date.now() - at < KEEP_ENDED_MS);
  return isRecent ? undefined : `It has done nothing for a week. ${byHand}`;
}

async function reopen({ id, agent: name, cwd, seat, ...session }: Session): Promise<TmuxPane> {
  const agent = agentNamed(name ?? undefined);
  await requireTmux();
  const starts = readRecords(id).filter((record) => record.is === 'start');
  // By a compaction it may be in another folder than the one that its paths start from.
  const { flags = [] } = starts.findLast(({ source }) => source !== 'compact') ?? {};
  // A reboot empties the temporary folder, and a missing file would stop the session.
  const usable = flags.filter((flag) => existsSync(/^[^=]+=(\/.*)/s.exec(flag)?.[1] ?? '/'));
  const hooks = await hookArgumentsFor(agent, cwd);
  const { tmux } = await openWindow({
    label: seat ?? session.name ?? basename(cwd),
    program: agent.program(),
    args: [...hooks, ...usable, ...(agent.resumeArguments?.(id) ?? [])],
    cwd,
    variables: {
      BELAY_SEAT: seat ?? undefined,
      ...(agent.nameVariable && { [agent.nameVariable]: session.name ?? undefined }),
      ...agent.profileOf?.(session.transcriptPath ?? ''),
    },
  });
  return tmux;
}
