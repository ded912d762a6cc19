// Puts the ways in which a process can go wrong into words, each with its mend.
import { type ApiFailure, classifyFailure, type UsageWindow } from '../../claude/step-errors.ts';
import { BelayError, messageOf } from '../../system/errors.ts';
import { tildePath } from '../../system/paths.ts';
import { shortDuration } from '../../system/text.ts';
import type { AgentOutcome } from './contract.ts';
import { fullestWindow } from './limits.ts';
import type { Activity, Runner } from './runner.ts';
import { type Step, safeLine } from './step.ts';

const UNKNOWN_RESET_MS = 15 * 60_000;
const SHORTEST_WAIT_MS = 2000;
// A start that shows no dialog may only be slow.
const SLOW_START_FACTOR = 5;

export function failed(error: string, mend: string | undefined, fatal = false): AgentOutcome {
  return { status: 'failed', error: safeLine(error), ...(mend && { mend }), fatal };
}

export function failureOf(error: unknown, fatal = false): AgentOutcome {
  return failed(messageOf(error), error instanceof BelayError ? error.mend : undefined, fatal);
}

export function endingOfExit(exit: Activity & { is: 'closed' | 'crashed' }): AgentOutcome {
  if (exit.is === 'crashed') return failed(`Claude Code ${exit.detail}`, undefined);
  return { status: 'parked', reason: { kind: 'pane-closed', message: 'Its pane was closed before it had a result.' } };
}

export function hooksOff(cause: string): AgentOutcome {
  const error = `The step's hooks did not check in (${cause}), so its limits could not be kept.`;
  return failed(error, 'Turn hooks back on for this project, then resume the run.', true);
}

export interface Startup {
  started: boolean;
  listed: boolean;
  prompted: boolean;
  /** It is at work on the prompt. */
  working: boolean;
  ageMs: number;
  startMs: number;
}

/** Asked until the hooks and the tools have both checked in. */
export async function startProblem(startup: Startup, runner: Runner, step: Step): Promise<AgentOutcome | undefined> {
  const { started, listed, prompted, working, ageMs, startMs } = startup;
  if (working && !prompted) return hooksOff('disableAllHooks, --bare or a managed policy turns them off');
  if (!working && ageMs < startMs) return undefined;
  const dialog = working ? undefined : await runner.startDialog();
  if (dialog) {
    const mend = `Run \`claude\` once in ${tildePath(step.spec.cwd)} and answer it, then resume.`;
    const message = safeLine(`Claude Code is waiting at a dialog: ${dialog}. ${mend}`);
    return { status: 'parked', reason: { kind: 'dialog', message } };
  }
  if (!working && ageMs < startMs * SLOW_START_FACTOR) return undefined;
  if ((started || prompted) && !listed) {
    const mend = 'Allow the MCP server named belay in your Claude Code settings.';
    return failed("Claude Code did not connect to the step's tools.", mend, true);
  }
  return failed(`Claude Code did not start within ${shortDuration(ageMs)}.`, 'Run `claude` by hand to see why.');
}

/** Undefined for a failure that is worth another try. */
export function outcomeOfFailure(failure: ApiFailure, windows: UsageWindow[], now: number): AgentOutcome | undefined {
  const resetsAt = failure.resetsAt ?? fullestWindow(windows, 100, 0)?.resetsAt;
  const { message } = failure;
  switch (classifyFailure({ ...failure, resetsAt })) {
    case 'usage-limit': {
      const wakeAt = Math.max(resetsAt ?? now + UNKNOWN_RESET_MS, now + SHORTEST_WAIT_MS);
      return { status: 'parked', reason: { kind: 'usage', wakeAt, message: safeLine(`Usage limit: ${message}`) } };
    }
    case 'login':
      return failed(`Authentication failed: ${message}`, 'Log in with `claude`, or mend the API key.', true);
    case 'billing':
      return failed(`Billing error: ${message}`, "Check the account's credit and billing.", true);
    case 'lasting':
      return failed(`The API refused the request: ${message}`, undefined);
    case 'passing':
      return undefined;
  }
}
