import { existsSync, rmSync } from 'node:fs';
import { writeAtomic } from '../../system/files.ts';
import { belayPath, ensureFolder, tildePath } from '../../system/paths.ts';
import { print, printJson } from '../output.ts';

/** The switch is a file, which each hook looks for, so that it reaches sessions that are already open. */
export function switchDebug(state: 'on' | 'off' | undefined, { json }: { json?: boolean }): void {
  const path = belayPath('debug');
  if (state === 'off') rmSync(path, { force: true });
  if (state === 'on') {
    ensureFolder();
    writeAtomic(path, '');
  }
  const on = existsSync(path);
  const log = belayPath('debug.jsonl');
  if (json) printJson({ on, log });
  else print(on ? `Hook events are being recorded, redacted, in ${tildePath(log)}.` : 'Hook events are not recorded.');
}
