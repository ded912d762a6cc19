// Who answered what. It holds no text of a request or an answer.
import { DAY_MS, isoTime } from '../domain/time.ts';
import { openStore, openStoreIfPresent } from '../store/database.ts';
import { notifySchema } from './notify/store.ts';

export interface AnswerRecord {
  at: string;
  /** The wait, or the item under review. */
  id: string;
  sessionId: string | null;
  /** Such as `allow`, `reply` or `land`. */
  answer: string;
  /** `terminal`, `board`, `page`, or `device` with its id and name. */
  by: string;
}

const KEEP_MS = 90 * DAY_MS;

export function insertAnswerRecord({ at, id, sessionId, answer, by }: AnswerRecord): void {
  const store = openStore(notifySchema);
  store.run('DELETE FROM answers WHERE at < ?', isoTime(Date.parse(at) - KEEP_MS));
  store.run('INSERT INTO answers VALUES (?, ?, ?, ?, ?)', at, id, sessionId, answer, by);
}

/** Those of the last 90 days, oldest first. */
export function listAnswers(): AnswerRecord[] {
  const columns = 'at, id, session_id AS sessionId, answer, giver AS "by"';
  return openStoreIfPresent(notifySchema)?.all(`SELECT ${columns} FROM answers`) ?? [];
}

/** Of those sessions, and of those runs, since an item's id is made from its title. */
export function forgetAnswers(ids: readonly string[]): void {
  const matching = "DELETE FROM answers WHERE session_id = ? OR id LIKE ? || '%'";
  for (const id of ids) openStoreIfPresent(notifySchema)?.run(matching, id, id);
}
