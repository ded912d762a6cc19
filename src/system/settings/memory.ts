import * as z from 'zod/mini';
import { section } from './section.ts';

export const memorySettings = {
  memory: section({ exclude: z._default(z.array(z.string()), []) }),
};
