// What each session is doing. `belay status` loads little besides this.

import type { Session } from '../domain/session.ts';
import { isoTime } from '../domain/time.ts';
import { reachOfForgetting } from '../memory/store/forgotten.ts';
import { openMemoryIfPresent } from '../memory/store/schema.ts';
import type { Evidence } from '../watch/evidence.ts';
import { Memo } from '../watch/memo.ts';
import { findObservation, type ListOptions, observeSessions } from '../watch/sessions.ts';
import { shownText } from '../watch/shown-text.ts';

export { findSession } from '../watch/sessions.ts';

export interface Explanation {
  session: Session;
  /** The rule that decided its state. */
  because: string;
  process: Evidence['liveness']['is'];
  hasTranscript: boolean;
  evidence: Sign[];
}

export interface Sign {
  at: string;
  source: 'status file' | 'hook' | 'transcript' | 'hold';
  what: string;
}

const SIGNS_PER_SOURCE = 8;

/**
 * Blocked and failed sessions first, then those with an unseen turn, then the rest by start time.
 */
export function listSessions(options: ListOptions = {}): Session[] {
  const memo = new Memo();
  const observations = observeSessions(options, { statesOnly: true, memo });
  memo.save(() => reachOfForgetting(openMemoryIfPresent()));
  return observations.map(({ session }) => session);
}

/** Reports the sessions now and on each change, until `signal` aborts. */
export async function followSessions(
  onChange: (sessions: Session[]) => void,
  { all, signal }: { all?: boolean | undefined; signal?: AbortSignal } = {},
): Promise<void> {
  const { follow } = await import('../watch/follow.ts');
  await follow((sessions) => sessions, onChange, signal, { all });
}

export function explainSession(id: string): Explanation {
  const { session, verdict, evidence } = findObservation(id);
  return {
    session,
    because: verdict.because,
    process: evidence?.liveness.is ?? (session.state === 'ended' ? 'gone' : 'alive'),
    hasTranscript: evidence?.activity !== undefined,
    evidence: evidence ? signsIn(evidence) : [],
  };
}

function signsIn({ statusFile, facts, activity = [], hold }: Evidence): Sign[] {
  const sign = (source: Sign['source'], at: number, entry: object): Sign => {
    const words = Object.entries(entry).filter(
      ([key, value]) => key !== 'id' && key !== 'tool' && typeof value === 'string',
    );
    const what = shownText(words.map(([, value]) => value).join(' '), 100);
    return { at: isoTime(at), source, what };
  };
  return [
    ...(statusFile && statusFile.status.is !== 'absent'
      ? [sign('status file', statusFile.statusAt, statusFile.status)]
      : []),
    ...(hold ? [sign('hold', hold.at, hold)] : []),
    ...facts.slice(-SIGNS_PER_SOURCE).map((fact) => sign('hook', fact.at, fact)),
    ...activity.slice(-SIGNS_PER_SOURCE).map((entry) => sign('transcript', entry.at, entry)),
  ].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}
