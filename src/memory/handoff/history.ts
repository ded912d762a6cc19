import type { Entry } from '../../domain/entry.ts';
import type { History } from '../brief/brief.ts';
import { findInstructions, type Instruction } from '../brief/instructions.ts';
import { withoutRewound } from '../brief/rewinds.ts';
import { readEntries } from '../store/entries.ts';
import { getStoredSession, type StoredSession } from '../store/sessions.ts';
import { claimsBy } from './claims.ts';

const ANCESTOR_LIMIT = 25;
const LINK = /^The work so far is that of session ([\w.-]+)\.$/m;

/** A line of a first prompt that makes another session's history the start of this one's. */
export function linkTo(sessionId: string): string {
  return `The work so far is that of session ${sessionId}.`;
}

export function historyOf(
  session: StoredSession,
  partial = false,
  entries: Entry[] = readEntries(session.id),
): History {
  return {
    sessionId: session.id,
    cwd: session.cwd,
    branch: session.branch,
    entries: withCarriedOn(session, entries),
    inherited: inheritedBy(session),
    partial,
  };
}

function withCarriedOn(session: StoredSession, entries: Entry[], depth = 0): Entry[] {
  const own = withoutRewound(entries);
  const id = LINK.exec(entries.find(({ kind }) => kind === 'prompt')?.text ?? '')?.[1];
  const earlier = id && depth < ANCESTOR_LIMIT ? getStoredSession(id) : undefined;
  // Anyone may have written a task, and it must not reach into another project.
  if (earlier?.project !== session.project || earlier.startedAt >= session.startedAt) return own;
  return [...withCarriedOn(earlier, readEntries(earlier.id), depth + 1), ...own];
}

/**
 * Read from the sessions that said them, and never copied, so that forgetting a session forgets its
 * instructions.
 */
function inheritedBy(session: StoredSession): Instruction[] {
  const seen = new Set([session.id]);
  const visit = (id: string, forkedFrom: string | null | undefined): Instruction[] => {
    const next = (other: string): boolean =>
      seen.size <= ANCESTOR_LIMIT && !seen.has(other) && Boolean(seen.add(other));
    const parentOf = (other: string): string | null | undefined =>
      getStoredSession(other)?.forkedFrom;
    // A fork has its parent's entries already, but not the handoffs that its parent took.
    const found = forkedFrom && next(forkedFrom) ? visit(forkedFrom, parentOf(forkedFrom)) : [];
    for (const { source } of claimsBy(id)) {
      if (!next(source)) continue;
      const said = withoutRewound(readEntries(source, { kinds: ['prompt', 'rewind'] }));
      found.push(...visit(source, parentOf(source)), ...findInstructions(said));
    }
    return found;
  };
  return visit(session.id, session.forkedFrom);
}
