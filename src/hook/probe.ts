import { version } from '../system/self.ts';

/** The hook's answer to `belay doctor`, which calls it as Claude Code would but wants nothing recorded. */
export function probe(): string {
  return JSON.stringify({ version, node: process.execPath, hook: process.argv[1] });
}
