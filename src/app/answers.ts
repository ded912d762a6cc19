// The record of who gave each answer and decision.
import { insertAnswerRecord } from '../attend/answered.ts';
import { actorName } from '../domain/authority.ts';
import { isoTime } from '../domain/time.ts';
import { unwatched } from '../store/faults.ts';
import { currentActor } from './action.ts';

export { listAnswers } from '../attend/answered.ts';

/** Never throws: the answer has been taken, and its giver must not be told otherwise. */
export function noteAnswer(id: string, answer: string, sessionId: string | null = null): void {
  const record = { at: isoTime(Date.now()), id, sessionId, answer };
  unwatched('answers', () => insertAnswerRecord({ ...record, by: actorName(currentActor()) }));
}
