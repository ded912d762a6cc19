// What a step has used. The server tells of a response's tokens only after its tools have run,
// which is too late for a limit, but the session's file has them at once.
import { asObject, asString, type JsonObject } from '../../../domain/json.ts';
import { sizeOf } from '../../../os/files.ts';
import type { ModelResponse } from '../../step.ts';
import { openRollout } from '../history/files.ts';
import { tokensOf } from '../history/reader.ts';

export interface Thread {
  id: string;
  path: string;
  model: string;
  subagent: boolean;
}

interface Followed extends Thread {
  offset: number;
  /** It has made a call whose response is not yet counted. */
  owes: boolean;
}

export class Rollouts {
  /** The id of the latest response. */
  latest = '';
  fast = false;
  readonly #threads: Followed[] = [];
  readonly #onResponse: (response: ModelResponse) => void;
  readonly #since = Date.now();

  constructor(onResponse: (response: ModelResponse) => void) {
    this.#onResponse = onResponse;
  }

  /** The main thread is followed before its turn starts, so what its file holds is history. */
  follow(thread: Thread): void {
    const offset = thread.subagent ? 0 : sizeOf(thread.path);
    this.#threads.push({ ...thread, offset, owes: false });
  }

  /** Reads what is new. True when each call so far has had its response counted. */
  catchUp(): boolean {
    for (const thread of this.#threads) {
      if (sizeOf(thread.path) <= thread.offset) continue;
      using file = openRollout(thread.path, thread.offset);
      while (file.read((record) => this.#add(thread, record)));
      thread.offset = file.offset;
    }
    return this.latest !== '' && !this.#threads.some(({ owes }) => owes);
  }

  #add(thread: Followed, { type, timestamp, payload }: JsonObject): void {
    const record = asObject(payload) ?? {};
    if (type === 'turn_context') {
      thread.model = asString(record.model) ?? thread.model;
      thread.owes = false;
    }
    if (type === 'response_item' && String(record.type).endsWith('_call')) thread.owes = true;
    if (type !== 'token_usage_record') return;
    thread.owes = false;
    // A subagent's file can open with a copy of its parent's, or with its own earlier work.
    if (record.thread_id !== thread.id || Date.parse(String(timestamp)) < this.#since) return;
    const { cacheWrite, ...tokens } = tokensOf(record.usage);
    // Some providers give no id, or the same one each time.
    const id = `${thread.id} ${timestamp} ${record.response_id}`;
    this.latest = id;
    this.#onResponse({
      is: 'response',
      id,
      subagent: thread.subagent,
      calls: [{ id }],
      usage: {
        agent: 'codex',
        model: thread.model,
        ...tokens,
        cacheWrite5m: cacheWrite,
        fast: this.fast,
      },
    });
  }
}
