import { type HookHandler, handler } from './handler.ts';

const DEADLINE_MS = 8000;

export const contextHandlers: HookHandler[] = [
  handler({
    name: 'context',
    events: ['SessionStart'],
    role: 'reply',
    deadlineMs: DEADLINE_MS,
    async run({ event, caller, at }) {
      const { onSessionStart } = await import('../memory/context/events.ts');
      const { context, notice } = onSessionStart(event, caller, at);
      return context ? { kind: 'context', context, notice } : undefined;
    },
  }),
  handler({
    name: 'compaction steer',
    events: ['PreCompact'],
    role: 'reply',
    deadlineMs: DEADLINE_MS,
    async run({ event, caller }) {
      const { onPreCompact } = await import('../memory/context/events.ts');
      const text = onPreCompact(event, caller);
      return text ? { kind: 'steer', text } : undefined;
    },
  }),
];
