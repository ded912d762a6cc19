import { type HookHandler, handler } from './handler.ts';

const SLICE_MS = 2000;

export const ingestHandlers: HookHandler[] = [
  handler({
    name: 'ingest',
    events: ['Stop', 'StopFailure', 'SessionEnd'],
    role: 'observe',
    deadlineMs: 120_000,
    async run({ event: { transcriptPath }, signal }) {
      if (!transcriptPath) return undefined;
      const { catchUp } = await import('../memory/ingest/catch-up.ts');
      // In slices, so that the deadline is seen, and an import or a forget that holds the store is waited out.
      while (catchUp({ transcript: transcriptPath }, { budgetMs: SLICE_MS }).partial) {
        await new Promise((resolve) => setTimeout(resolve, 50));
        signal.throwIfAborted();
      }
      return undefined;
    },
  }),
];
