import * as z from 'zod/mini';
import { section } from './section.ts';

export const contextSettings = {
  redact: section({ patterns: z._default(z.array(z.string()), []) }),
  context: section({ enabled: z._default(z.boolean(), true) }),
  handoffs: section({ enabled: z._default(z.boolean(), true) }),
};
