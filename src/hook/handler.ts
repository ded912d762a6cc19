import type { HookCaller } from '../claude/hook-caller.ts';
import type { HookEvent, HookName } from '../claude/hook-payload.ts';
import type { HookReply } from '../claude/hook-reply.ts';

export interface HookCall<Name extends HookName = HookName> {
  event: HookEvent & { name: Name };
  caller: HookCaller;
  /** When the event happened, in epoch milliseconds. */
  at: number;
  /** Aborts shortly before the handler's deadline, at which the process exits. */
  signal: AbortSignal;
}

/** One feature's part in one event. Import the feature inside `run`, so that other events do not load it. */
export interface HookHandler<Name extends HookName = HookName> {
  /** Names the work in `belay doctor` when it fails. */
  name: string;
  events: readonly Name[];
  /** `observe`: the session does not wait, and the result is dropped. `reply`: it waits for the result. */
  role: 'observe' | 'reply';
  deadlineMs: number;
  run(call: HookCall<Name>): Promise<HookReply | undefined>;
}

/** Infers the type of `run`'s event from `events`. */
export function handler<Name extends HookName>(definition: HookHandler<Name>): HookHandler {
  return definition as HookHandler;
}
