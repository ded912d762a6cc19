import { BelayError } from '../system/errors.ts';
import { ancestorsOf, type ProcessId } from '../system/process.ts';
import { shortId } from '../system/text.ts';
import { findCandidates } from '../watch/candidates.ts';
import { listDrivers } from '../watch/drivers.ts';
import { RUN_VARIABLE } from '../watch/steps.ts';

/** The session or run that this process descends from. Undefined for a person's own shell. */
export function callerSession(): { sessionId: string | null; runId: string | null } | undefined {
  const ancestors = ancestorsOf(process.pid);
  const depth = (process: ProcessId | undefined): number =>
    ancestors.findIndex(({ pid, start }) => pid === process?.pid && start === process.start);
  const [session] = findCandidates(Date.now())
    .candidates.filter(({ process }) => depth(process) >= 0)
    .sort((a, b) => depth(a.process) - depth(b.process));
  // A command that a step put in the background has lost its ancestors, but not its environment.
  const marked = process.env[RUN_VARIABLE];
  const driver = listDrivers().find(({ process, fact }) => depth(process) >= 0 || fact.runId === marked);
  return session || driver ? { sessionId: session?.id ?? null, runId: driver?.fact.runId ?? null } : undefined;
}

/** Refuses a command that speaks for the user when an agent is calling. This stops accidents; it is no sandbox. */
export function requirePerson(command: string): void {
  const caller = callerSession();
  if (!caller) return;
  const from = caller.runId ? `run ${caller.runId}` : `Claude Code session ${shortId(caller.sessionId ?? '')}`;
  throw new BelayError(
    `\`belay ${command.replace(/^belay /, '')}\` speaks for the user, and was called from inside ${from}. Nothing was done.`,
    'The user can run it in a terminal of their own.',
  );
}
