// What one process of a step may do next, and when it is over.

import type { BackgroundTask } from '../../agents/hooks.ts';
import {
  type ApiFailure,
  type ModelResponse,
  STEP_OVER,
  type ToolDenial,
} from '../../agents/step.ts';
import { countOf } from '../../domain/text.ts';
import type { AgentOutcome, AgentPark } from './contract.ts';
import { emit, note, type RunningStep } from './step.ts';
import { describeTasks, limitReached, NUDGE, stillRunning } from './wording.ts';

/** How a process ended. A `done` still has its check to pass. */
export type Ending = AgentOutcome | { status: 'api-error' };

interface WindDown {
  /** The first response that the agent made knowing of the limit. Its tools end the turn. */
  lastResponse: number;
  forMs: number;
}

// An agent looks idle for a moment between turns that follow each other.
const SILENT_STOP_MS = 4000;

export class Conduct {
  ending: Ending | undefined;
  /** The ending can wait for the turn to finish, so that the transcript is whole. */
  orderly = false;
  failure: ApiFailure | undefined;
  /** Permission requests that wait for a person. */
  waiting = 0;
  readonly subagents = new Set<string>();
  readonly #step: RunningStep;
  readonly #wake: () => void;
  readonly #responses = new Map<string, number>();
  readonly #calls = new Map<string, number>();
  #windDown: WindDown | undefined;
  #background: BackgroundTask[] = [];
  #remindedOf = '';
  #nudges = 0;
  #idleMs = 0;

  constructor(step: RunningStep, wake: () => void) {
    this.#step = step;
    this.#wake = wake;
  }

  /** The first ending stands, but a result that was paid for is never dropped for a limit. */
  end(ending: Ending, orderly = false): void {
    const replaces = ending.status === 'done' && this.ending?.status === 'parked';
    if (this.ending && !replaces) return;
    this.ending = ending;
    this.orderly = orderly;
    this.#wake();
  }

  park(reason: AgentPark, orderly = false): void {
    this.end({ status: 'parked', reason }, orderly);
  }

  onResponse(part: ModelResponse): void {
    const { meter } = this.#step;
    const index = this.#responses.get(part.id) ?? this.#responses.size;
    this.#responses.set(part.id, index);
    for (const call of part.calls) this.#calls.set(call.id, index);
    if (meter.addResponse(part) && !part.subagent) this.#idleMs = 0;
    const limit = this.#limit(index + 1);
    // A call that fails validation reaches no hook, so a loop of them is stopped here.
    if (limit && this.#windDown && index > this.#windDown.lastResponse + this.subagents.size)
      this.park(limit);
  }

  beforeTool(callId: string, finishes: boolean): ToolDenial | undefined {
    if (this.ending) return { reason: STEP_OVER, endsTurn: true };
    const limit = this.#limit();
    if (!limit || finishes) return undefined;
    const inGrace =
      (this.#calls.get(callId) ?? Number.POSITIVE_INFINITY) < (this.#windDown?.lastResponse ?? 0);
    if (inGrace) return { reason: limitReached(limit.message), endsTurn: false };
    this.park(limit, true);
    return { reason: `${limit.message} The step is paused here.`, endsTurn: true };
  }

  /** A result was refused. At a limit there is no response left to fix it with. */
  onRefusal(): void {
    const limit = this.#limit();
    if (limit && this.#responses.size > (this.#windDown?.lastResponse ?? 0)) this.park(limit);
  }

  /** The reason to turn a stop back, if there is one. */
  onStop(running: BackgroundTask[]): string | undefined {
    this.#background = running;
    this.#idleMs = 0;
    if (this.ending) return undefined;
    const limit = this.#limit();
    if (limit) this.park(limit, true);
    if (limit || this.#step.meter.steered) return undefined;
    if (running.length === 0) return this.#nudge();
    note(this.#step, `Waiting for background work: ${describeTasks(running)}`);
    return undefined;
  }

  /** A person has typed into the pane. */
  steer(): void {
    this.#idleMs = 0;
    this.#nudges = 0;
    this.#setSteered(true);
  }

  /** Lets time pass. Returns a message to send to the agent, if one is due. */
  tick(elapsedMs: number, idle: boolean, interactive: boolean): string | undefined {
    const { meter, tuning } = this.#step;
    if (this.ending) return undefined;
    if (this.waiting === 0) meter.addTime(elapsedMs);
    this.#idleMs = idle ? this.#idleMs + elapsedMs : 0;
    const limit = this.#limit();
    if (limit && this.#windDown) {
      this.#windDown.forMs += elapsedMs;
      if (idle || this.#windDown.forMs >= tuning.graceMs) this.park(limit);
      return undefined;
    }
    if (meter.steered) {
      if (this.#idleMs < tuning.steeringMs) return undefined;
      this.#setSteered(false);
      this.#idleMs = 0;
      return this.#background.length > 0 || this.#limit() ? undefined : this.#nudge();
    }
    if (this.#background.length > 0) return this.#reminder();
    if (this.#idleMs < SILENT_STOP_MS) return undefined;
    // The turn ended with no Stop hook. In a pane, that is a person's Esc.
    this.#idleMs = 0;
    if (!interactive) return this.#nudge();
    this.steer();
    return undefined;
  }

  #reminder(): string | undefined {
    const tasks = this.#background.map((task) => task.id).join();
    if (this.#idleMs < this.#step.tuning.reminderMs || tasks === this.#remindedOf) return undefined;
    this.#remindedOf = tasks;
    return stillRunning(this.#background);
  }

  #nudge(): string | undefined {
    const { nudges } = this.#step.tuning;
    if (++this.#nudges > nudges) {
      const times = countOf(this.#nudges, 'time');
      const message = `The agent stopped ${times} without submitting a result.`;
      this.park({ kind: 'no-result', message }, true);
      return undefined;
    }
    note(this.#step, `Stopped without a result; turned back (${this.#nudges} of ${nudges}).`);
    return NUDGE;
  }

  #setSteered(steered: boolean): void {
    if (this.#step.meter.steered === steered) return;
    this.#step.meter.steered = steered;
    emit(this.#step, { kind: 'steering', steered });
  }

  #limit(nextResponse = this.#responses.size): AgentPark | undefined {
    const limit = this.#step.meter.limit();
    if (!limit) this.#windDown = undefined;
    else if (!this.#windDown) {
      // Time runs out between responses, so the next one is the first that can be told.
      const byClock =
        limit.kind === 'stop-at' || (limit.kind === 'limit' && limit.limit === 'minutes');
      this.#windDown = { lastResponse: nextResponse + (byClock ? 1 : 0), forMs: 0 };
    }
    return limit;
  }
}
