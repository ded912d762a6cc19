import { existsSync } from 'node:fs';
import { isHeadless } from '../claude/hook-caller.ts';
import { belayPath } from '../system/paths.ts';
import { type HookHandler, handler } from './handler.ts';

export const guardHandlers: HookHandler[] = [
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
    deadlineMs: 5000,
    async run({ event }): Promise<undefined> {
      if (!existsSync(belayPath('mail', event.sessionId))) return;
      (await import('../attend/guard/unread.ts')).reportUnread(event.sessionId);
    },
  }),
];
