// What each feature does at each of a session's events, in the order in which they do it.
import { existsSync } from 'node:fs';
import type { Agent } from '../agents/agent.ts';
import type { HookCaller, HookEvent, HookName, HookReply } from '../agents/hooks.ts';
import { HOOK_EVENTS, isHeadless, TRANSCRIPT_LAG_MS } from '../agents/hooks.ts';
import { DAY_MS } from '../domain/time.ts';
import { belayPath } from '../os/paths.ts';
import { Pause, waitUntil } from '../os/wait.ts';

export interface HookCall<Name extends HookName = HookName> {
  agent: Agent;
  event: HookEvent & { name: Name };
  caller: HookCaller;
  /** When the event happened, in epoch milliseconds. */
  at: number;
  /** Aborts shortly before the handler's deadline, at which the process exits. */
  signal: AbortSignal;
}

/**
 * One feature's part in one event. Import the feature inside `run`, so that other events do not
 * load it.
 */
export interface HookHandler<Name extends HookName = HookName> {
  /** Names the work in `belay doctor` when it fails. */
  name: string;
  events: readonly Name[];
  /**
   * `observe`: the session does not wait, and the result is dropped. `reply`: it waits for the
   * result.
   */
  role: 'observe' | 'reply';
  deadlineMs: number;
  /** It mostly waits, so the handlers after it start without waiting for it. */
  lingers?: boolean;
  run(call: HookCall<Name>): Promise<HookReply | undefined>;
}

/** Infers the type of `run`'s event from `events`. */
function handler<Name extends HookName>(definition: HookHandler<Name>): HookHandler {
  return definition as HookHandler;
}

const SLICE_MS = 2000;
// No session waits for the ingest, so it can allow for a busy machine.
const REPLY_WAIT_MS = 3 * TRANSCRIPT_LAG_MS;

export const HANDLERS: HookHandler[] = [
  handler({
    name: 'record',
    events: HOOK_EVENTS,
    role: 'observe',
    deadlineMs: 10_000,
    async run({ event, caller, at }): Promise<undefined> {
      const { logForDebugging } = await import('../watch/debug-log.ts');
      const { recordHook } = await import('../watch/records.ts');
      logForDebugging(event, caller, at);
      recordHook(event, caller, at);
    },
  }),
  handler({
    name: 'keep name',
    events: ['SessionStart'],
    role: 'observe',
    deadlineMs: 10_000,
    // A listing keeps it too, but there may be none before the session dies.
    async run({ agent, event, caller }): Promise<undefined> {
      // Only /proc tells a terminal's variables.
      if (!agent.nameVariable || !caller.attended || process.platform !== 'linux') return;
      const status = agent.evidence?.statuses().find((one) => one.sessionId === event.sessionId);
      if (status?.name) (await import('../watch/records.ts')).keepName(status);
    },
  }),
  handler({
    name: 'tidy',
    events: ['SessionEnd'],
    role: 'observe',
    deadlineMs: 10_000,
    async run(): Promise<undefined> {
      (await import('../os/own-files.ts')).removeAbandonedDrafts();
    },
  }),
  handler({
    name: 'hold request',
    events: ['PermissionRequest'],
    role: 'reply',
    deadlineMs: 3590_000,
    async run({ agent, event, caller, at, signal }) {
      if (!caller.pid || isHeadless(caller.entrypoint)) return undefined;
      const { holdRequest } = await import('../attend/hold-request.ts');
      return holdRequest(agent, event, caller.pid, at, signal);
    },
  }),
  handler({
    name: 'hold dialog',
    events: ['PermissionRequest'],
    role: 'observe',
    deadlineMs: 7 * DAY_MS,
    lingers: true,
    async run({ agent, event, caller, signal }): Promise<undefined> {
      if (!agent.dialogs || !caller.shared) return;
      const { holdDialog } = await import('../attend/hold-dialog.ts');
      await holdDialog(await agent.dialogs(), event, caller, signal);
    },
  }),
  handler({
    name: 'guard',
    events: ['Stop'],
    role: 'reply',
    // Past the longest wait that the config allows, and under the hook's own timeout of a day.
    deadlineMs: 23.5 * 3_600_000,
    async run({ event, caller, at }) {
      if (!isHeadless(caller.entrypoint) || event.agentId) return undefined;
      const { guardStop } = await import('../attend/guard/hold.ts');
      const reason = await guardStop(event, caller, at);
      return reason === undefined ? undefined : { kind: 'block', reason };
    },
  }),
  handler({
    name: 'unread messages',
    events: ['SessionEnd'],
    role: 'observe',
    deadlineMs: 10_000,
    lingers: true,
    async run({ agent, event: { sessionId: id, transcriptPath = null } }): Promise<undefined> {
      const isQueued = existsSync(belayPath('queued', id));
      if (!isQueued && !existsSync(belayPath('mail', id))) return;
      const { settleQueued } = await import('../attend/send/queued.ts');
      // The transcript's last records may not be written yet.
      if (isQueued) await new Pause().wait(TRANSCRIPT_LAG_MS);
      await settleQueued({ id, agent: agent.name, transcriptPath }, true);
    },
  }),
  handler({
    name: 'take seat',
    events: ['SessionStart'],
    // The session waits, so that its process is there to be checked and its starts arrive in order.
    role: 'reply',
    deadlineMs: 8000,
    async run({ event, caller, at }): Promise<undefined> {
      const seat = process.env.BELAY_SEAT;
      // A daemon's variables are those of whichever session started it.
      if (!seat || caller.shared) return;
      (await import('../watch/seat-claims.ts')).sit(seat, event, caller, at);
    },
  }),
  handler({
    name: 'leave seat',
    events: ['SessionEnd'],
    role: 'observe',
    deadlineMs: 8000,
    async run({ event, caller, at }): Promise<undefined> {
      const seat = process.env.BELAY_SEAT;
      if (!seat || !caller.pid || ['clear', 'resume'].includes(event.reason)) return;
      (await import('../watch/seat-claims.ts')).closeOwnSeat(seat, event.sessionId, caller.pid, at);
    },
  }),
  handler({
    name: 'context',
    events: ['SessionStart'],
    role: 'reply',
    deadlineMs: 8000,
    async run({ event, caller, at }) {
      const { onSessionStart } = await import('../memory/context/events.ts');
      const { context, notice } = onSessionStart(event, caller, at);
      return context ? { kind: 'context', context, notice } : undefined;
    },
  }),
  handler({
    name: 'summary advice',
    events: ['PreCompact'],
    role: 'reply',
    deadlineMs: 8000,
    async run({ event, caller }) {
      const { onPreCompact } = await import('../memory/context/events.ts');
      const text = onPreCompact(event, caller);
      return text ? { kind: 'summary-advice', text } : undefined;
    },
  }),
  handler({
    name: 'notify',
    events: ['PermissionRequest', 'Elicitation', 'Stop', 'StopFailure'],
    role: 'observe',
    // Past the longest delays that the config allows, with another Stop hook's time between them.
    deadlineMs: 35 * 60_000,
    lingers: true,
    async run({ event, caller, at }): Promise<undefined> {
      if (isHeadless(caller.entrypoint)) return;
      const { readConfig } = await import('../store/config.ts');
      const { channelsOf } = await import('../attend/notify/channels.ts');
      const settings = readConfig().notifications;
      if (channelsOf(settings).length === 0) return;
      const { announceWaits } = await import('../attend/notify/waits.ts');
      const endsTurn = event.name === 'Stop' || (event.name === 'StopFailure' && !!event.mayRetry);
      await announceWaits(settings, { sessionId: event.sessionId, at, endsTurn });
    },
  }),
  handler({
    name: 'ingest',
    events: ['Stop', 'StopFailure', 'SessionEnd'],
    role: 'observe',
    deadlineMs: 120_000,
    async run({ agent, event, signal }) {
      const { transcriptPath } = event;
      if (!transcriptPath) return undefined;
      const { catchUp } = await import('../memory/ingest/catch-up.ts');
      const dueAt =
        event.name === 'Stop' && event.lastMessage ? performance.now() + REPLY_WAIT_MS : 0;
      const caughtUp = (): boolean => {
        const lagging = performance.now() < dueAt && agent.history?.awaitsReply?.(transcriptPath);
        // In slices, so that the deadline is seen, and an import or a forget that holds the store
        // is waited out.
        const { partial } = catchUp({ transcript: transcriptPath }, { budgetMs: SLICE_MS });
        return !partial && !lagging;
      };
      await waitUntil(caughtUp, { signal });
      return undefined;
    },
  }),
];
