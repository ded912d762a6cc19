// A handoff on request, from a session that may still be open, as one is at a usage limit.
import { asOwnContext } from '../../domain/context-mark.ts';
import { BelayError } from '../../domain/errors.ts';
import { shortId } from '../../domain/text.ts';
import { observeById } from '../../watch/sessions.ts';
import { writeBrief } from '../brief/brief.ts';
import { BUDGET } from '../context/given.ts';
import { catchUp } from '../ingest/catch-up.ts';
import { findStoredSession } from '../ingest/find.ts';
import { getStoredSession, type StoredSession } from '../store/sessions.ts';
import { BY_HAND } from './claims.ts';
import { claimHandoff, lookAtProcesses } from './handoffs.ts';
import { historyOf, linkTo } from './history.ts';

const REQUEST = 'Carry on the work of the session below from where it stopped.';
const OPENING =
  '## The earlier session\nA record taken from its transcript. Check the files first, ' +
  'and do not redo what is done.';

/**
 * The first prompt of a session that goes on with another's work. It needs no hook, so any agent
 * takes it. `claim` keeps the same brief from being given again.
 */
export function carryOn(
  name: string,
  request = REQUEST,
): { sessionId: string; prompt: string; cwd: string; claim(): void } {
  const found = findStoredSession(name);
  const state = observeById(found.id)?.session.state;
  if (state === 'working' || state === 'blocked') {
    throw new BelayError(
      `Session ${shortId(found.id)} is in the middle of a turn, so two would work on its files.`,
      `Interrupt it first: belay jump ${shortId(found.id)}`,
    );
  }
  catchUp({ project: found.project });
  const session = getStoredSession(found.id) ?? found;
  return {
    sessionId: session.id,
    prompt: `${request}\n\n${workSoFar(session)}`,
    cwd: session.cwd,
    claim() {
      // Also while it is open, or its stale brief would be handed off once it is closed.
      const recipient = { sessionId: BY_HAND, process: undefined };
      claimHandoff({ session }, recipient, lookAtProcesses(Date.now()));
    },
  };
}

/** Marked as belay's, so that it is not stored again, as the words of the session that gets it. */
export function workSoFar(session: StoredSession): string {
  const { text } = writeBrief(historyOf(session, false), OPENING, BUDGET);
  return `${linkTo(session.id)}\n${asOwnContext(text)}`;
}
