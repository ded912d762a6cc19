// What a view needs of the machine for its own input, output and timing.
import { execSync } from '../os/exec-sync.ts';

export { readInput } from '../os/files.ts';
export { tildePath } from '../os/paths.ts';
export { distPath } from '../os/self.ts';
export { repeat } from '../os/wait.ts';
export { closeStores } from '../store/database.ts';

/** A background job that read its terminal would be stopped. */
export function isInForeground(): boolean {
  const { error, stdout } = execSync({ argv: ['ps', '-o', 'stat=', '-p', String(process.pid)] });
  return error !== undefined || stdout.includes('+');
}
