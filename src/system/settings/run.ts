import * as z from 'zod/mini';
import { section } from './section.ts';

export const runSettings = {
  run: section({ usd: z.optional(z.number()) }),
};
