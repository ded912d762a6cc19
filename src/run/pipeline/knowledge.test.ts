import { rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { memorySchema } from '../../memory/store/schema.ts';
import { storePath } from '../../system/database.ts';
import { listFaults } from '../../system/faults.ts';
import { ensureFolder } from '../../system/paths.ts';
import { fromPerson } from './knowledge.ts';

test("a person's message gets past a damaged memory, and the fault lasts until the next one is noted", () => {
  ensureFolder();
  writeFileSync(storePath(memorySchema), 'not a database, and long enough to be read as one'.repeat(10));
  expect(fromPerson('one', 'Use Redis.')).toBe('Use Redis.');
  expect(listFaults()).toMatchObject([{ message: expect.stringContaining('is damaged') }]);
  rmSync(storePath(memorySchema));
  fromPerson('one', 'And Postgres.');
  expect(listFaults()).toEqual([]);
});
