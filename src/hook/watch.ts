import { isHeadless } from '../claude/hook-caller.ts';
import { HOOK_EVENTS } from '../claude/hook-payload.ts';
import { type HookHandler, handler } from './handler.ts';

export const watchHandlers: HookHandler[] = [
  handler({
    name: 'record',
    events: HOOK_EVENTS,
    role: 'observe',
    deadlineMs: 10_000,
    async run({ event, caller, at }): Promise<undefined> {
      const [{ recordHook }, { logForDebugging }] = await Promise.all([
        import('../watch/records.ts'),
        import('../watch/debug-log.ts'),
      ]);
      logForDebugging({ at: new Date(at).toISOString(), ...event, caller });
      recordHook(event, caller, at);
    },
  }),
  handler({
    name: 'tidy',
    events: ['SessionEnd'],
    role: 'observe',
    deadlineMs: 10_000,
    async run(): Promise<undefined> {
      (await import('../system/drafts.ts')).removeAbandonedDrafts();
    },
  }),
  handler({
    name: 'hold request',
    events: ['PermissionRequest'],
    role: 'reply',
    deadlineMs: 3590_000,
    async run({ event, caller, at, signal }) {
      if (!caller.pid || isHeadless(caller.entrypoint)) return undefined;
      const { holdRequest } = await import('../attend/hold-request.ts');
      return holdRequest(event, caller.pid, at, signal);
    },
  }),
];
