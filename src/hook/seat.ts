import { type HookHandler, handler } from './handler.ts';

export const seatHandlers: HookHandler[] = [
  handler({
    name: 'take seat',
    events: ['SessionStart'],
    // The session waits, so that its process is there to be checked and its starts arrive in order.
    role: 'reply',
    deadlineMs: 8000,
    async run({ event, caller, at }): Promise<undefined> {
      const seat = process.env.BELAY_SEAT;
      if (seat) (await import('../attend/wrap/sit.ts')).sit(seat, event, caller, at);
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
];
