import type { HookHandler } from './handler.ts';

export const watchHandlers: HookHandler[] = [];
