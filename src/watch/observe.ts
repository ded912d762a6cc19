import { isHeadless } from '../agents/hooks.ts';
import { agentNamed } from '../agents/index.ts';
import type { Activity } from '../agents/live.ts';
import { unlessFailing } from '../domain/errors.ts';
import type { Session, SessionKind } from '../domain/session.ts';
import { oneLine } from '../domain/text.ts';
import { isoTime } from '../domain/time.ts';
import { branchOf } from '../git/project.ts';
import { identify, type ProcessId } from '../os/process.ts';
import { type Hold, listHolds } from './announced.ts';
import { type Candidate, isAtRest, transcriptOf } from './candidates.ts';
import type { Evidence, Verdict } from './evidence.ts';
import { runningTasks } from './evidence.ts';
import type { Derived, Memo } from './memo.ts';
import { type HookRecord, keepName, readKeptName, readRecordsOf, readSeenOf } from './records.ts';
import type { Seat } from './seats.ts';
import { shownText } from './shown-text.ts';
import { deriveState } from './state.ts';
import { findSteps, type StepMark } from './steps.ts';
import { locateTerminal, NO_TERMINAL } from './terminal.ts';

/** A session, with what its state was derived from. */
export interface Observation {
  session: Session;
  verdict: Verdict;
  /** Undefined for a wrapped command that is no agent's session. */
  evidence: Evidence | undefined;
  /** The process whose end would change it. */
  process: ProcessId | undefined;
  /** The process that has its terminal, which for most agents is the same. */
  shownBy?: ProcessId | undefined;
}

type Whereabouts = Pick<Session, 'cwd' | 'branch'>;

const TITLE_LIMIT = 120;

export interface ListingOptions {
  /** Nobody will look at the evidence, so it need hold only what decides each state. */
  statesOnly?: boolean;
  memo?: Memo | undefined;
}

/** What is read once for all the sessions of a listing. */
interface Listing extends ListingOptions {
  holds: Hold[];
  recalled: ReadonlyMap<string, Derived> | undefined;
  records: Map<string, HookRecord[]>;
  steps: Map<string, StepMark>;
  seen: Map<string, number>;
  places: Map<string, Whereabouts>;
}

export function readListing(
  candidates: readonly Candidate[],
  options: ListingOptions = {},
): Listing {
  const holds = listHolds();
  const ids = candidates.map(({ id }) => id);
  const recalled = options.memo?.recall(candidates, holds);
  return {
    ...options,
    holds,
    recalled,
    records: readRecordsOf(ids.filter((id) => !recalled?.has(id))),
    steps: findSteps(ids),
    seen: readSeenOf(ids),
    places: new Map(),
  };
}

export function observeSession(
  candidate: Candidate,
  now: number,
  listing = readListing([candidate]),
): Observation {
  const { id, agent, pid, statusFile, origin, seat, liveness } = candidate;
  const source = agentNamed(agent).evidence;
  const recalled = listing.recalled?.get(id);
  const records = (listing.records.get(id) ?? []).filter((record) => record.origin.pid === pid);
  const cwd = statusFile?.cwd || records[0]?.origin.cwd || origin?.cwd || '';
  const transcriptPath = transcriptOf(candidate);
  const lastResponse = listing.statesOnly && isAtRest(candidate);
  const tail =
    transcriptPath && !recalled ? source?.readTail(transcriptPath, { lastResponse }) : undefined;
  const takenUpAt = takenUp(records, statusFile?.startedAt ?? 0);
  const present = <Entry extends { at: number }>(entries: Entry[]): Entry[] =>
    entries.filter(({ at }) => at >= takenUpAt);
  const hold = listing.holds.findLast(({ fact }) => fact.sessionId === id);
  const evidence: Evidence = {
    now,
    liveness,
    headless: isHeadless(statusFile?.entrypoint ?? origin?.entrypoint),
    startedAt: takenUpAt || (records[0]?.at ?? 0),
    statusFile,
    facts: present(records),
    activity: tail && present(tail.activity),
    subagentActivity: (subagentId): Activity[] =>
      (transcriptPath && source?.readTail(transcriptPath, { subagentId })?.activity) || [],
    hold: hold && { waitsFor: hold.fact.waitsFor, at: hold.at },
  };
  const derived = recalled ?? {
    verdict: deriveState(evidence),
    name: shownTitle(nameOf(candidate)),
    title: shownTitle(tail?.title),
  };
  if (tail?.stamp) listing.memo?.add(candidate, tail.stamp, derived);
  const { verdict } = derived;
  const ended = verdict.state === 'ended';
  const tasks = ended ? [] : runningTasks(evidence);
  const step = listing.steps.get(id);
  const kind = step ? 'step' : kindOf(candidate, evidence);
  const seatEnd = ended && seat?.verdict.state === 'ended' ? seat.verdict : undefined;
  const place = listing.places.get(cwd) ?? placeOf(cwd);
  listing.places.set(cwd, place);
  const screen =
    statusFile?.screenPid === undefined ? candidate.process : identify(statusFile.screenPid ?? 0);
  const session: Session = {
    id,
    agent,
    name: derived.name,
    title: step ? shownTitle(step.name) : derived.title,
    cwd,
    branch: place.branch,
    pid,
    kind,
    state: verdict.state,
    blockedOn: verdict.state === 'blocked' ? verdict.on : null,
    unseen:
      (kind === 'interactive' || kind === 'background') &&
      (turnEndedAt(verdict) ?? 0) > (listing.seen.get(id) ?? 0),
    detail: seatEnd?.because ?? (verdict.detail || null),
    since: isoTime(seatEnd?.at ?? verdict.since),
    startedAt: isoTime(statusFile?.startedAt || evidence.startedAt),
    subagents: tasks.filter(({ type }) => type === 'subagent').length,
    shells: tasks.filter(({ type }) => type === 'shell').length,
    seat: liveness.is === 'moved-on' ? null : (seat?.name ?? null),
    exit: seatEnd?.exit ?? null,
    runId: step?.runId ?? null,
    terminal: locateTerminal(
      (origin?.pid === pid ? origin : records.at(-1)?.origin)?.terminal,
      ended ? undefined : screen,
      statusFile?.tmux,
    ),
    transcriptPath,
  };
  const [process, shownBy] = ended ? [] : [candidate.process, screen];
  return { session, verdict, evidence, process, shownBy };
}

/**
 * A wrapped command that is not a session, or not one yet. All that is known is whether it lives.
 */
export function observeSeat(seat: Seat): Observation {
  const { verdict: found, child, owner, checkable } = seat;
  const since = found.state === 'ended' ? found.at : seat.startedAt;
  const verdict: Verdict = {
    state: found.state === 'alive' ? 'working' : found.state,
    since,
    because: found.because,
  };
  const process = checkable && found.state === 'alive' ? (child ?? owner) : undefined;
  const session: Session = {
    id: `seat:${seat.name}`,
    agent: null,
    name: seat.name,
    title: shownText(seat.program, TITLE_LIMIT),
    ...placeOf(seat.cwd),
    pid: (child ?? owner).pid,
    kind: 'background',
    state: verdict.state,
    blockedOn: null,
    unseen: false,
    detail: shownText(found.because),
    since: isoTime(since),
    startedAt: isoTime(seat.startedAt),
    subagents: 0,
    shells: 0,
    seat: seat.name,
    exit: found.state === 'ended' ? found.exit : null,
    runId: null,
    terminal: process ? locateTerminal(undefined, process, undefined) : NO_TERMINAL,
    transcriptPath: null,
  };
  return { session, verdict, evidence: undefined, process };
}

/** When the turn that a person may not have seen yet came to its end. */
export function turnEndedAt(verdict: Verdict): number | undefined {
  if (verdict.state === 'failed') return verdict.since;
  return verdict.state === 'idle' ? verdict.finishedAt : undefined;
}

/** A resumed or forked session brings history with it, which says nothing of the present. */
function takenUp(records: HookRecord[], processStartedAt: number): number {
  const resumed = records.findLast(
    (record) => record.is === 'start' && ['resume', 'fork'].includes(record.source),
  );
  return Math.max(resumed?.at ?? 0, processStartedAt);
}

function kindOf({ statusFile, origin }: Candidate, { headless }: Evidence): SessionKind {
  if (headless) return 'headless';
  return (statusFile ? statusFile.background : origin?.attended === false)
    ? 'background'
    : 'interactive';
}

/** A name that only a terminal's variable holds is kept while it can be seen, for a restore. */
function nameOf({ id, agent, statusFile, liveness }: Candidate): string | undefined {
  if (!agentNamed(agent).nameVariable) return statusFile?.name;
  if (liveness.is === 'gone') return readKeptName(id);
  // A listing must work where belay's folder cannot be written.
  if (statusFile) unlessFailing(() => keepName(statusFile));
  return statusFile?.name;
}

function shownTitle(text: string | undefined): string | null {
  return text ? shownText(text, TITLE_LIMIT) : null;
}

function placeOf(cwd: string): Whereabouts {
  const branch = cwd ? branchOf(cwd) : null;
  return { cwd, branch: branch && oneLine(branch, TITLE_LIMIT) };
}
