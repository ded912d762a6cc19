// A step's permission requests, while they wait for a person. Only a redacted summary of each is stored.
import { BelayError } from '../../system/errors.ts';
import { redact } from '../../system/redact.ts';
import { oneLine, shortDuration } from '../../system/text.ts';
import type { PermissionAnswer, PermissionRequest } from '../agent/contract.ts';
import { runStore } from '../journal/schema.ts';
import { appendLog } from '../journal/sqlite-journal.ts';
import { newWaitId } from '../journal/waits.ts';
import type { StepAddress } from '../pipeline/scope.ts';

export const CARRY_ON = 'Go on without it if you can. If you cannot, use the ask tool to say what you need.';

export class PermissionDesk {
  readonly #runId: string;
  readonly #waitMs: number;
  readonly #onWaiting: () => void;
  readonly #open = new Map<string, { request: PermissionRequest; settle(answer: PermissionAnswer): void }>();
  #nobodyThere = false;

  constructor(runId: string, waitMs: number, onWaiting: () => void) {
    this.#runId = runId;
    this.#waitMs = waitMs;
    this.#onWaiting = onWaiting;
  }

  async ask(from: StepAddress, request: PermissionRequest, signal: AbortSignal): Promise<PermissionAnswer> {
    if (this.#nobodyThere || this.#waitMs === 0 || signal.aborted) {
      return { allow: false, reason: `This is not allowed in advance, and nobody is there to approve it. ${CARRY_ON}` };
    }
    const id = newWaitId();
    const summary = oneLine(redact(request.summary), 500);
    runStore().run(
      'INSERT INTO requests (id, run, item, step, session, summary, since) VALUES (?, ?, ?, ?, ?, ?, ?)',
      ...[id, this.#runId, from.item, from.step, from.sessionId, summary, Date.now()],
    );
    const text = `needs permission for ${summary} (belay answer ${id} allow)`;
    appendLog(this.#runId, from.item, { at: Date.now(), step: from.step, kind: 'state', text });
    this.#onWaiting();

    let timer: NodeJS.Timeout | undefined;
    const withdraw = (): void => this.#open.get(id)?.settle({ allow: false, reason: 'The request was withdrawn.' });
    try {
      return await new Promise((settle) => {
        this.#open.set(id, { request, settle });
        signal.addEventListener('abort', withdraw);
        timer = setTimeout(() => {
          this.#nobodyThere = true;
          settle({ allow: false, reason: `Nobody approved this within ${shortDuration(this.#waitMs)}. ${CARRY_ON}` });
        }, this.#waitMs);
      });
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', withdraw);
      this.#open.delete(id);
      runStore().run('UPDATE requests SET open = 0 WHERE id = ?', id);
    }
  }

  personResponded(): void {
    this.#nobodyThere = false;
  }

  read(id: string): PermissionRequest {
    return this.#find(id).request;
  }

  answer(id: string, answer: PermissionAnswer): void {
    this.personResponded();
    this.#find(id).settle(answer);
    this.#open.delete(id);
  }

  #find(id: string): { request: PermissionRequest; settle(answer: PermissionAnswer): void } {
    const found = this.#open.get(id);
    if (found) return found;
    throw new BelayError(`The request ${id} is over, so nothing was approved.`, '`belay queue` shows the next one.');
  }
}
