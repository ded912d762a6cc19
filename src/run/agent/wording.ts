// All that belay itself says to a step's agent.
import type { BackgroundTask } from '../../agents/hooks.ts';
import { oneLine } from '../../domain/text.ts';
import type { RunningStep } from './step.ts';

export function systemNote({ spec, host, steps }: RunningStep): string {
  const { until, options } = spec;
  const lines = [
    'You are running unattended, as one step of a belay run. ' +
      'Nobody reads your replies as you write them.',
    '- The only way to succeed is to call mcp__belay__submit with your result. ' +
      'Call it once the work is really done.',
    until?.command &&
      `- belay then runs \`${until.command}\` on a clean checkout of your work, without the ` +
        'files that git ignores, and the step is done only if that passes. mcp__belay__check ' +
        'does the same now, and tells you how it went. Add tests freely, but work that passes ' +
        'only with changes to existing tests, or to the check, is held for a person.',
    '- If the task cannot be done, call mcp__belay__give_up with the reason. ' +
      'Never submit work that is not done.',
    '- If you cannot go on without a decision that is not yours, call mcp__belay__ask. ' +
      'The step then waits, perhaps for hours, so settle small matters yourself.',
    '- mcp__belay__learn records a lasting lesson about this project. mcp__belay__context ' +
      'gives the item, the rules and recent lessons. mcp__belay__search searches earlier sessions.',
    `- ${steps.backgroundNote} Whatever still runs when you submit is stopped.`,
    host.boundary &&
      '- Your commands need no approval, and run in a sandbox. They can write only in this ' +
        'work tree and $TMPDIR, and reach only package registries and allowed hosts. You ' +
        "cannot commit, stage or switch branches: belay commits your files for you. Git's " +
        'reading commands work. `git status` may list empty dotfiles, such as .bashrc, that the ' +
        'sandbox puts there: leave them, as they are never committed. If the sandbox blocks what ' +
        'the task needs, do not work around it: ask, and name the flag that you were told.',
    '- A tool call that needs permission may be denied. Do not work around a denial: ' +
      'do without, or ask.',
    options.appendSystemPrompt && `\n${options.appendSystemPrompt}`,
  ];
  return `<belay-step>\n${lines.filter(Boolean).join('\n')}\n</belay-step>`;
}

export const NUDGE =
  'You stopped without a result. If the work is done, call mcp__belay__submit. If you need a ' +
  'person, call mcp__belay__ask. If it cannot be done, call mcp__belay__give_up. Otherwise, ' +
  'carry on.';

export const AFTER_ERROR =
  'The last request failed with a passing API error. Carry on from where you were.';
export const UNREAD_MESSAGE =
  'A message from the user has just arrived. Read it, then call this again if it still holds.';
export const MAIN_AGENT_ONLY =
  'Only the main agent can finish the step. Report back to it instead.';
export const NO_DIALOGS = 'Nobody is watching this session. Call mcp__belay__ask instead.';

export function limitReached(why: string): string {
  return (
    `${why} No more tools can be used. If the work is done, call mcp__belay__submit now. ` +
    'Otherwise say in a line where you are, and stop.'
  );
}

export function describeTasks(tasks: readonly BackgroundTask[]): string {
  return tasks.map((task) => oneLine(task.command || task.description || task.type, 80)).join(', ');
}

export function stillRunning(tasks: readonly BackgroundTask[]): string {
  return (
    `Still running in the background: ${describeTasks(tasks)}. If you are waiting for that to ` +
    'end, just end your turn. If it will not end by itself and the work is done, ' +
    'call mcp__belay__submit.'
  );
}

/** A check without a command looks only at the protected files. */
export function nameCheck(command: string | undefined): string {
  return command === undefined ? 'check of the protected files' : `check \`${command}\``;
}

export function checkFailed(
  command: string | undefined,
  attempt: number,
  attempts: number,
  output: string,
): string {
  return (
    `Your result was not accepted: the ${nameCheck(command)} failed (attempt ${attempt} of ` +
    `${attempts}). Its output follows. Fix the cause, ` +
    `then call mcp__belay__submit again.\n\n${output}`
  );
}
