import { appendFileSync, existsSync, renameSync } from 'node:fs';
import type { HookCaller, HookEvent } from '../agents/hooks.ts';
import { clip } from '../domain/text.ts';
import { isoTime } from '../domain/time.ts';
import { sizeOf } from '../os/files.ts';
import { belayPath } from '../os/paths.ts';
import { withoutForgottenIn } from '../store/forgotten-text.ts';
import { redactValue } from '../store/redact.ts';
import { isLeftOut } from './records.ts';

const DEBUG_LOG_BYTES = 1024 * 1024;

/**
 * While `belay debug` is on, appends a redacted event to `debug.jsonl`. One earlier megabyte is
 * kept beside it.
 */
export function logForDebugging(event: HookEvent, caller: HookCaller, at: number): void {
  if (!existsSync(belayPath('debug'))) return;
  const told = isLeftOut(event) ? { name: event.name, sessionId: event.sessionId } : event;
  const entry = { at: isoTime(at), ...told, caller };
  const path = belayPath('debug.jsonl');
  if (sizeOf(path) > DEBUG_LOG_BYTES) renameSync(path, belayPath('debug.1.jsonl'));
  const line = JSON.stringify(withoutForgottenIn(redactValue(entry)), (_key, value) =>
    typeof value === 'string' ? clip(value, 2000) : value,
  );
  const fitted =
    line.length > DEBUG_LOG_BYTES / 16 ? JSON.stringify({ clipped: clip(line, 4000) }) : line;
  appendFileSync(path, `${fitted}\n`, { mode: 0o600 });
}
