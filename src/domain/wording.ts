// The words, shapes and tones that the board and the page share. Pure, since the page's script
// imports it.

import { describeError } from './errors.ts';
import type { Author } from './history.ts';
import type { Overview, RunSummary } from './overview.ts';
import type { ItemReport, ItemStatus, StepStatus } from './report.ts';
import type { ReviewItem } from './review.ts';
import type { Session, SessionState } from './session.ts';
import { capitalised, countOf, endsAsking, oneLine, shortId } from './text.ts';
import type { Wait } from './wait.ts';

export type Tone = 'waiting' | 'busy' | 'good' | 'bad' | 'unsure' | 'quiet';
export type Shape =
  'alert' | 'question' | 'dot' | 'ring' | 'tick' | 'cross' | 'pause' | 'dash' | 'diamond';

/** A state is told three ways, so that none depends on colour. */
export interface Look {
  word: string;
  shape: Shape;
  tone: Tone;
}

type ShownStatus = SessionState | Wait['kind'] | ItemStatus | StepStatus;

const LOOKS: Record<ShownStatus, [Shape, Tone]> = {
  permission: ['alert', 'waiting'],
  blocked: ['alert', 'waiting'],
  question: ['question', 'waiting'],
  parked: ['pause', 'waiting'],
  interrupted: ['pause', 'unsure'],
  unknown: ['diamond', 'unsure'],
  working: ['dot', 'busy'],
  running: ['dot', 'busy'],
  finished: ['tick', 'good'],
  review: ['diamond', 'good'],
  done: ['tick', 'good'],
  failure: ['cross', 'bad'],
  failed: ['cross', 'bad'],
  idle: ['ring', 'quiet'],
  pending: ['ring', 'quiet'],
  ended: ['dash', 'quiet'],
  cancelled: ['dash', 'quiet'],
  skipped: ['dash', 'quiet'],
  discarded: ['dash', 'quiet'],
};

export function statusLook(status: ShownStatus): Look {
  const [shape, tone] = LOOKS[status];
  return { word: status, shape, tone };
}

export function sessionLook({ state, unseen, blockedOn, detail }: Session): Look {
  if (state === 'idle' && unseen) return waitLook({ kind: 'finished', text: detail ?? '' });
  return statusLook(blockedOn ?? state);
}

/** A turn that ends with a question has not finished the work. */
export function waitLook({ kind, text }: Pick<Wait, 'kind' | 'text'>): Look {
  if (kind !== 'finished' || !endsAsking(text)) return statusLook(kind);
  return { ...statusLook('question'), word: 'asking' };
}

/** One failed item makes the whole run look failed. */
export function runLook({ status, failed }: RunSummary): Look {
  return { ...statusLook(failed > 0 ? 'failed' : status), word: status };
}

export function itemLook(item: ItemReport & Partial<Pick<ReviewItem, 'underway'>>): Look {
  const { status, review, underway } = item;
  if (underway && status === 'running')
    return { ...statusLook(status), word: underway === 'land' ? 'landing' : 'revising' };
  const like = {
    ready: 'review',
    held: 'blocked',
    landed: 'done',
    discarded: 'discarded',
  } as const;
  return review ? { ...statusLook(like[review]), word: review } : statusLook(status);
}

export function cancelQuestion(runId: string): string {
  return `Cancel run ${runId}? Its branches are kept.`;
}

function folderName(path: string): string {
  return path.split('/').findLast(Boolean) ?? path;
}

/** Short, and never the title again: Claude Code renames a session to its title once it has one. */
export function sessionName({ seat, runId, name, title, cwd }: Session): string {
  return seat ?? runId ?? (name === title ? null : name) ?? folderName(cwd);
}

/** A step has a screen only when it runs in a pane. */
export function hasScreen(session: Session | undefined): session is Session {
  return session !== undefined && (!session.runId || session.terminal.tmux !== null);
}

/** What a session or a step still waits on cannot be dismissed. */
export function isDismissible({ id, kind, runId }: Wait): boolean {
  return kind === 'finished' || kind === 'failure' || id === runId;
}

/** Its session crashed or was killed, and can be brought back. */
export function hasDied({ kind, waiter, unread }: Wait, session: Session | undefined): boolean {
  return kind === 'failure' && waiter === 'session' && !unread && !session;
}

/** What to do about a wait that cannot be answered. For a run, the queue gives a command. */
export function adviceOn({ waiter, reason }: Wait): string | null {
  return waiter === 'run' && reason ? `To go on: \`${reason}\`` : reason;
}

/** A session's agent is named only in a list that has more than one. */
export function agentAmong({ agent }: Session, sessions: readonly Session[]): string {
  return agent && sessions.some((other) => other.agent && other.agent !== agent) ? agent : '';
}

/** What sets a session apart in a list, and what it has going beside its own turn. */
export function sessionExtras(session: Session, sessions: readonly Session[] = []): string[] {
  const { kind, subagents, shells } = session;
  return [
    agentAmong(session, sessions),
    kind === 'interactive' ? '' : kind,
    subagents > 0 ? countOf(subagents, 'subagent') : '',
    shells > 0 ? countOf(shells, 'shell') : '',
  ].filter(Boolean);
}

export function sessionOf(wait: Wait, { sessions }: Overview): Session | undefined {
  return sessions.find(({ id }) => id === wait.sessionId);
}

/** Who a wait comes from. */
export function sourceName(wait: Wait, overview: Overview): string {
  if (wait.runId) return wait.runId;
  const session = sessionOf(wait, overview);
  return session
    ? sessionName(session)
    : folderName(wait.cwd ?? '') || shortId(wait.sessionId ?? '');
}

/** Such as `2 working`, for each state that some session is in. */
export function stateCounts(sessions: readonly Session[]): { look: Look; count: number }[] {
  return (['blocked', 'failed', 'working', 'idle', 'unknown', 'ended'] as const)
    .map((state) => ({
      look: statusLook(state),
      count: sessions.filter((session) => session.state === state).length,
    }))
    .filter(({ count }) => count > 0);
}

/** `agent` is the name of the session's agent, such as `codex`. */
export function authorName(author: Author, agent: string | null): string {
  return capitalised({ person: 'you', agent: agent ?? 'agent', program: 'program' }[author]);
}

export function errorLine(error: unknown): string {
  return oneLine(describeError(error));
}

export function resumeLabel({ failed }: { failed: boolean }): string {
  return failed ? 'try again' : 'resume';
}
