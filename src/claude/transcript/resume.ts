import { existsSync } from 'node:fs';
import { shellQuote } from '../../system/text.ts';

/** Claude Code looks for a session under the folder that it started in, and cannot resume one without its file. */
export function resumeCommand(session: { id: string; cwd: string; transcriptPath: string | null }): string | null {
  if (!session.transcriptPath || !existsSync(session.transcriptPath)) return null;
  return `cd ${shellQuote(session.cwd)} && claude --resume ${shellQuote(session.id)}`;
}
