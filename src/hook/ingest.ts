import type { HookHandler } from './handler.ts';

export const ingestHandlers: HookHandler[] = [];
