import { readStatusFiles } from '../../claude/status-file.ts';
import { BelayError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';
import { getStoredSession, matchStoredSession, type StoredSession } from '../store/sessions.ts';
import { catchUp } from './catch-up.ts';

/** The session with this id, unique prefix, name or title, caught up with its transcript. */
export function findStoredSession(name: string): StoredSession {
  const id = matchStoredSession(name)?.id ?? liveSessionNamed(name) ?? name;
  const transcript = getStoredSession(id)?.transcriptPath;
  catchUp(transcript ? { transcript } : { session: id });
  const found = matchStoredSession(id);
  if (found) return found;
  throw new BelayError(
    `No remembered session has the id or name "${oneLine(name, 80)}".`,
    '`belay search` finds sessions by what was said in them, and `belay import` takes in older ones.',
  );
}

function liveSessionNamed(name: string): string | undefined {
  return readStatusFiles().find((file) => file.name === name)?.sessionId;
}
