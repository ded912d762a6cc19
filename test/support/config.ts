import { writeFileSync } from 'node:fs';
import { configPath } from '../../src/system/config.ts';
import { ensureFolder } from '../../src/system/paths.ts';

/** Writes belay's config in the test's scratch home. */
export function configure(config) {
  ensureFolder();
  writeFileSync(configPath(), JSON.stringify(config));
}
