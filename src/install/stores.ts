import { notifySchema } from '../attend/notify/store.ts';
import { claimsSchema } from '../memory/handoff/claims.ts';
import { notesSchema } from '../memory/notes/schema.ts';
import { memorySchema } from '../memory/store/schema.ts';
import { journalSchema } from '../run/journal/schema.ts';
import type { StoreSchema } from '../store/database.ts';
import { excludedSchema } from '../store/excluded.ts';
import { seatsSchema } from '../watch/seats.ts';
import { watchSchema } from '../watch/store.ts';

/**
 * Every store that belay keeps, to check, repair and scrub. `os/own-files.ts` names their files
 * too.
 */
export const STORES: readonly StoreSchema[] = [
  watchSchema,
  seatsSchema,
  notifySchema,
  memorySchema,
  notesSchema,
  claimsSchema,
  journalSchema,
  excludedSchema,
];
