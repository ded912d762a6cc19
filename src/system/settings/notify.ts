import * as z from 'zod/mini';
import { section } from './section.ts';

export const notifySettings = {
  notifications: section({ enabled: z._default(z.boolean(), true) }),
};
