import * as z from 'zod/mini';
import { section } from './section.ts';

export const guardSettings = {
  guard: section({ enabled: z._default(z.boolean(), true) }),
};
