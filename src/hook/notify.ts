import { isHeadless } from '../claude/hook-caller.ts';
import { type HookHandler, handler } from './handler.ts';

export const notifyHandlers: HookHandler[] = [
  handler({
    name: 'notify',
    events: ['PermissionRequest', 'Elicitation', 'Stop', 'StopFailure'],
    role: 'observe',
    // Past the longest delays that the config allows, with another Stop hook's time between them.
    deadlineMs: 35 * 60_000,
    async run({ event, caller, at }): Promise<undefined> {
      if (isHeadless(caller.entrypoint)) return;
      const [{ readConfig }, { channelsOf }] = await Promise.all([
        import('../system/config.ts'),
        import('../attend/notify/channels.ts'),
      ]);
      const settings = readConfig().notifications;
      if (channelsOf(settings).length === 0) return;
      const { announceWaits } = await import('../attend/notify/waits.ts');
      await announceWaits(settings, { sessionId: event.sessionId, at, endsTurn: event.name === 'Stop' });
    },
  }),
];
