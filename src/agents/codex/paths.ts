import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Codex's own folder, or a path inside it. */
export function codexPath(...parts: string[]): string {
  return resolve(process.env.CODEX_HOME || join(homedir(), '.codex'), ...parts);
}

/** The `codex` to start. */
export function codexProgram(): string {
  return process.env.BELAY_CODEX || 'codex';
}

/** A terminal's name. One that is given to Codex itself is overwritten by its own title. */
export const NAME_VARIABLE = 'BELAY_SESSION_NAME';
