// Who may do what. This stops accidents; a step's boundary is what stops an agent that tries.
import { shortId } from './text.ts';

/** Who gives a command. */
export type Actor =
  /** `at` is absent in a terminal or a script. */
  | { kind: 'person'; at?: 'board' | 'page' }
  /** A phone that the person has paired. */
  | { kind: 'device'; deviceId: string; name?: string }
  | { kind: 'session'; sessionId: string | null }
  /** Anything that a run started: an agent, a check, a shell step or the pipeline itself. */
  | { kind: 'step'; runId: string; sessionId: string | null };

/** Who besides the person may do each action. One that is not listed is the person's alone. */
const ALSO_ALLOWED: Record<string, readonly Actor['kind'][]> = {
  'act on the page': ['device'],
  'read a request': ['device'],
  answer: ['device'],
  dismiss: ['device'],
  'send a message': ['device'],
  'cancel a run': ['device'],
  'resume a run': ['device'],
  'discard work': ['device'],
  'open a pull request': ['device'],
  'land work': ['device'],
  'revise work': ['device'],
  'take work back': ['device'],
  'add a rule': ['device'],
  'keep a learning': ['device'],
  'remove what the user wrote or kept': ['device'],
  'start a run': ['device', 'session'],
  'drive a run': ['session'],
  'start a worker': ['session'],
  'run the demo': ['session'],
  'clean up': ['session'],
  'take a handoff': ['session'],
  'import transcripts': ['session'],
  'wrap a program': ['session'],
  'write a starter pipeline': ['session', 'step'],
  install: ['session'],
  uninstall: ['session'],
  'switch debugging': ['session'],
  repair: ['session'],
  'clear complaints': ['session'],
  learn: ['device', 'session', 'step'],
  'remove a note': ['device', 'session', 'step'],
};

/** As the record of answers has it. */
export function actorName(actor: Actor): string {
  if (actor.kind === 'person') return actor.at ?? 'terminal';
  if (actor.kind !== 'device') return actor.kind;
  return `device ${actor.deviceId}${actor.name ? ` (${actor.name})` : ''}`;
}

/** Why the actor may not do the action; undefined if they may. */
export function refusalOf(actor: Actor, action: string): string | undefined {
  if (actor.kind === 'person' || ALSO_ALLOWED[action]?.includes(actor.kind)) return undefined;
  if (actor.kind === 'device') return `A paired device cannot ${action}. Nothing was done.`;
  const from =
    actor.kind === 'step'
      ? `run ${actor.runId}`
      : `session ${shortId(actor.sessionId ?? '')}`.trim();
  return (
    `A ${actor.kind} cannot ${action}: that speaks for the user, ` +
    `and was called from inside ${from}. Nothing was done.`
  );
}
