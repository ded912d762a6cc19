// Apart from answering, which loads much of the runner: `belay queue` must start at once.
import { listWaits } from '../attend/queue.ts';
import type { Wait } from '../domain/wait.ts';

export { noticeUnread } from '../attend/queue.ts';

/** Blocked before finished, then the longest wait first. */
export function listQueue(): Wait[] {
  return listWaits();
}
