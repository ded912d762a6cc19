import { jumpTo } from '../../watch/jump.ts';
import { findSession, listSessions, needsPerson } from '../../watch/sessions.ts';
import { print, printJson } from '../output.ts';

export async function jump(id: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const session = id === undefined ? listSessions().find(needsPerson) : findSession(id);
  const attach = !json && process.stdin.isTTY && process.stdout.isTTY;
  const result = session ? await jumpTo(session, { attach }) : { moved: false, message: 'No session needs you.' };
  if (json) printJson({ sessionId: session?.id ?? null, ...result });
  else print(result.message);
}
