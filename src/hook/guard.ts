import type { HookHandler } from './handler.ts';

export const guardHandlers: HookHandler[] = [];
