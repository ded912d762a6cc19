// What sessions are given: at their start, after a compaction, and as a handoff.
import { statSync } from 'node:fs';
import { isHeadless } from '../agents/hooks.ts';
import { BelayError } from '../domain/errors.ts';
import { shortId } from '../domain/text.ts';
import { DAY_MS, isoTime } from '../domain/time.ts';
import { projectOf } from '../git/project.ts';
import { afterCompaction, beforeCompaction } from '../memory/context/compaction.ts';
import { rulesFor } from '../memory/context/events.ts';
import { BUDGET, give, NOTHING } from '../memory/context/given.ts';
import { atStart, placeOf, writeHandoff } from '../memory/context/start.ts';
import { type Handoff, obstacleTo } from '../memory/handoff/choose.ts';
import { BY_HAND } from '../memory/handoff/claims.ts';
import {
  claimHandoff,
  handoffOf,
  isOpen,
  lookAtProcesses,
  type Processes,
  type Recipient,
} from '../memory/handoff/handoffs.ts';
import { historyOf } from '../memory/handoff/history.ts';
import { catchUp } from '../memory/ingest/catch-up.ts';
import { findStoredSession } from '../memory/ingest/find.ts';
import { readTranscript } from '../memory/ingest/unstored.ts';
import { listStoredSessions } from '../memory/store/sessions.ts';
import { unlessMissing } from '../os/files.ts';
import { readConfig } from '../store/config.ts';
import { isStep } from '../watch/steps.ts';
import { ownTerminal } from '../watch/terminal.ts';
import { action, currentActor } from './action.ts';

export interface HandoffSummary {
  id: string;
  title: string | null;
  project: string;
  cwd: string;
  branch: string | null;
  endedAt: string;
  ending: Handoff['ending'];
  taken: boolean;
  takenBy: string | null;
}

type ListedHandoff = HandoffSummary & { obstacle: string | null };
type WholeHandoff = HandoffSummary & { text: string };

const LISTED_MS = 7 * DAY_MS;

/** Whether the config lets sessions be given anything. */
export function isContextEnabled(): boolean {
  return readConfig().context.enabled;
}

/** What a new session in the current folder would be given. */
export function readContext(source: 'startup' | 'clear' = 'startup'): {
  text: string;
  notice: string | null;
} {
  const start = {
    cwd: process.cwd(),
    now: Date.now(),
    mayTake: source === 'startup',
    recipient: undefined,
    terminal: () => ownTerminal(process.pid),
  };
  const { context, notice } = isContextEnabled() ? atStart(start) : NOTHING;
  return { text: context, notice: notice || null };
}

/**
 * What a session, or a transcript file, is given after a compaction; with `summaryAdvice`, what its
 * summariser is told.
 */
export function readBrief(
  name: string,
  { summaryAdvice = false } = {},
): { sessionId: string; text: string } {
  const isFile = unlessMissing(() => statSync(name).isFile());
  if (!isFile && /\/|\.jsonl$/.test(name)) {
    throw new BelayError(`${name} is not a file.`, "Give a transcript's path, or a session's id.");
  }
  const { session, entries } = isFile
    ? readTranscript(name)
    : { session: findStoredSession(name), entries: undefined };
  const history = historyOf(session, false, entries);
  const rules = rulesFor(session.id, session.headless, session.project);
  const text = summaryAdvice
    ? beforeCompaction(history, rules)
    : afterCompaction(history, rules).context;
  return { sessionId: session.id, text };
}

/** Of the last week, newest first. `obstacle` says why one is not offered in the current folder. */
export function listHandoffs({ all = false, allProjects = false } = {}): ListedHandoff[] {
  const place = placeOf(process.cwd(), Date.now());
  return recentHandoffs(allProjects)
    .filter((handoff) => all || isWaiting(handoff))
    .map((handoff) => ({ ...summarise(handoff), obstacle: obstacleTo(handoff, place) ?? null }));
}

/** Without a name, the only one that waits here. */
export function readHandoff(name?: string): WholeHandoff {
  return withText(findHandoff(name));
}

export const takeHandoff = action('take a handoff', (name?: string): WholeHandoff => {
  const processes = lookAtProcesses(Date.now());
  const recipient = findRecipient(processes);
  const handoff = findHandoff(name);
  if (handoff.takenBy !== recipient.sessionId || recipient.sessionId === BY_HAND) {
    if (!claimHandoff(handoff, recipient, processes)) {
      const id = shortId(handoff.session.id);
      const by = handoff.takenBy ? ` by session ${shortId(handoff.takenBy)}` : '';
      throw new BelayError(
        `The handoff of ${id} was already taken${by}.`,
        `\`belay handoff show ${id}\` prints it.`,
      );
    }
  }
  return withText({ ...handoff, takenBy: recipient.sessionId });
});

function findRecipient(processes: Processes): Recipient {
  const caller = currentActor();
  if (caller.kind !== 'session') return { sessionId: BY_HAND, process: undefined };
  const session = processes.get(caller.sessionId ?? '');
  const headless = isHeadless(session?.statusFile?.entrypoint ?? session?.origin?.entrypoint);
  if (session && !headless && !isStep(session.id))
    return { sessionId: session.id, process: session.process };
  throw new BelayError(
    "Only a person's session can take a handoff.",
    '`belay handoff show` prints one without taking it.',
  );
}

function isWaiting({ takenBy, ending }: Handoff): boolean {
  return takenBy === undefined && ending !== 'cleared';
}

function recentHandoffs(allProjects = false): Handoff[] {
  const project = projectOf(process.cwd());
  const since = Date.now() - LISTED_MS;
  catchUp({ folder: process.cwd(), since });
  catchUp(allProjects ? 'all' : { project });
  const processes = lookAtProcesses(Date.now());
  return listStoredSessions(allProjects ? { since } : { project, since })
    .flatMap((session) => handoffOf(session, processes) ?? [])
    .sort((a, b) => b.endedAt - a.endedAt);
}

function findHandoff(name: string | undefined): Handoff {
  if (name === undefined) {
    const waiting = recentHandoffs().filter(isWaiting);
    const offered = waiting.filter(
      (handoff) => !obstacleTo(handoff, placeOf(process.cwd(), Date.now())),
    );
    const [only, another] = offered.length > 0 ? offered : waiting;
    if (only && !another) return only;
    const problem = only
      ? 'Several handoffs are waiting.'
      : 'No handoff is waiting in this project.';
    throw new BelayError(problem, 'Name a session: `belay handoff list --all` shows them.');
  }
  const session = findStoredSession(name);
  // Whether a claim holds depends on what its recipient has done.
  catchUp({ project: session.project });
  const processes = lookAtProcesses(Date.now());
  const handoff = handoffOf(session, processes);
  if (handoff) return handoff;
  const id = shortId(session.id);
  const why = isOpen(session.id, processes)
    ? 'is still open'
    : 'is not one in which a person spoke';
  throw new BelayError(
    `Session ${id} ${why}, so it has no handoff.`,
    `\`belay brief ${id}\` prints its brief.`,
  );
}

function withText(handoff: Handoff): WholeHandoff {
  const { context } = give([{ text: writeHandoff(handoff, BUDGET), label: '' }]);
  return { ...summarise(handoff), text: context };
}

function summarise({ session, endedAt, ending, takenBy }: Handoff): HandoffSummary {
  const { id, title, project, cwd, branch } = session;
  const claim = { taken: takenBy !== undefined, takenBy: takenBy || null };
  return { id, title, project, cwd, branch, endedAt: isoTime(endedAt), ending, ...claim };
}
