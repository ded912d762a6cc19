import { statSync } from 'node:fs';
import { afterCompaction, beforeCompaction } from '../../memory/context/compaction.ts';
import { rulesFor } from '../../memory/context/events.ts';
import { NOTHING } from '../../memory/context/given.ts';
import { atStart } from '../../memory/context/start.ts';
import { historyOf } from '../../memory/handoff/history.ts';
import { findStoredSession } from '../../memory/ingest/find.ts';
import { readTranscript } from '../../memory/ingest/unstored.ts';
import { readConfig } from '../../system/config.ts';
import { BelayError } from '../../system/errors.ts';
import { unlessMissing } from '../../system/files.ts';
import { ownTerminal } from '../../watch/terminal.ts';
import { print, printJson } from '../output.ts';

const TURNED_OFF = '"context.enabled" is false in the config, so sessions are given nothing.';

export function printContext({ source, json }: { source: 'startup' | 'clear'; json?: boolean }): void {
  const { enabled } = readConfig().context;
  const start = {
    cwd: process.cwd(),
    now: Date.now(),
    mayTake: source === 'startup',
    taker: undefined,
    terminal: () => ownTerminal(process.pid),
  };
  const { context, notice } = enabled ? atStart(start) : NOTHING;
  if (json) printJson({ text: context, notice: notice || null });
  else
    printOr(
      context,
      enabled ? 'A session here would be given nothing yet. `belay rules add` records a rule.' : TURNED_OFF,
    );
}

export function printBrief(name: string, { steer, json }: { steer?: boolean; json?: boolean }): void {
  const isFile = unlessMissing(() => statSync(name).isFile());
  if (!isFile && /\/|\.jsonl$/.test(name)) {
    throw new BelayError(`${name} is not a file.`, "Give a transcript's path, or a session's id.");
  }
  const { session, entries } = isFile ? readTranscript(name) : { session: findStoredSession(name), entries: undefined };
  const history = historyOf(session, false, entries);
  const rules = rulesFor(session.id, session.headless, session.project);
  const text = steer ? beforeCompaction(history, rules) : afterCompaction(history, rules).context;
  if (!readConfig().context.enabled) process.stderr.write(`${TURNED_OFF}\n`);
  if (json) printJson({ sessionId: session.id, text });
  else printOr(text, 'Nothing has been said or done in that session.');
}

// Standard output holds exactly what would be given, so the explanation of an empty one goes elsewhere.
function printOr(text: string, explanation: string): void {
  if (text) print(text);
  else process.stderr.write(`${explanation}\n`);
}
