import type { HookHandler } from './handler.ts';

export const notifyHandlers: HookHandler[] = [];
