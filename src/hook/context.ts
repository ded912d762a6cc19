import type { HookHandler } from './handler.ts';

export const contextHandlers: HookHandler[] = [];
