// Decides, from who is asking and why, what a hook gives.
import { type HookCaller, isHeadless } from '../../claude/hook-caller.ts';
import type { HookEvent } from '../../claude/hook-payload.ts';
import { readConfig } from '../../system/config.ts';
import { identify } from '../../system/process.ts';
import { projectOf } from '../../system/project.ts';
import { isStep } from '../../watch/steps.ts';
import { ownTerminal } from '../../watch/terminal.ts';
import type { History } from '../brief/brief.ts';
import { historyOf } from '../handoff/history.ts';
import { catchUp } from '../ingest/catch-up.ts';
import { listNotes, type Note } from '../notes/notes.ts';
import { getStoredSession } from '../store/sessions.ts';
import { afterCompaction, beforeCompaction } from './compaction.ts';
import { type Given, NOTHING } from './given.ts';
import { onResume } from './resume.ts';
import { atStart } from './start.ts';

const START_READING_MS = 1000;
const COMPACTION_READING_MS = 3000;

export function onSessionStart(event: HookEvent & { name: 'SessionStart' }, caller: HookCaller, now: number): Given {
  if (!readConfig().context.enabled || event.agentId || !event.cwd) return NOTHING;
  if (event.source === 'compact') return afterCompaction(...ownRecord(event, caller));
  if (!getsRules(event.sessionId, isHeadless(caller.entrypoint))) return NOTHING;
  // A source that we don't know may well hold its context already.
  if (event.source !== 'startup' && event.source !== 'clear') return onResume(event.cwd, event.transcriptPath);
  return atStart({
    cwd: event.cwd,
    now,
    mayTake: event.source === 'startup' && caller.attended && !isHeadless(caller.entrypoint),
    taker: { sessionId: event.sessionId, process: caller.pid ? identify(caller.pid) : undefined },
    terminal: () => ownTerminal(caller.pid),
    budgetMs: START_READING_MS,
  });
}

export function onPreCompact(event: HookEvent, caller: HookCaller): string {
  if (!readConfig().context.enabled || event.agentId) return '';
  const [history, rules] = ownRecord(event, caller);
  return history ? beforeCompaction(history, rules) : '';
}

/** The rules that a session's hooks give it. */
export function rulesFor(sessionId: string, headless: boolean, project: string): Note[] {
  return getsRules(sessionId, headless) ? listNotes({ kind: 'rule', project }) : [];
}

// A step has its rules in its system prompt, where a compaction leaves them.
function getsRules(sessionId: string, headless: boolean): boolean {
  return (!headless || readConfig().context.headless) && !isStep(sessionId);
}

function ownRecord({ sessionId, transcriptPath, cwd }: HookEvent, caller: HookCaller): [History | undefined, Note[]] {
  const partial = transcriptPath
    ? catchUp({ transcript: transcriptPath }, { budgetMs: COMPACTION_READING_MS }).partial
    : false;
  const session = getStoredSession(sessionId);
  const rules = rulesFor(sessionId, isHeadless(caller.entrypoint), session?.project ?? projectOf(cwd));
  return [session && historyOf(session, partial), rules];
}
