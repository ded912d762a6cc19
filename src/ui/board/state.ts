import type { SearchResult } from '../../domain/history.ts';
import type { Conversation, Overview, RunSummary, SearchHit } from '../../domain/overview.ts';
import { isUnfinished, type RunLogLine, type RunReport } from '../../domain/report.ts';
import type { FileDiff, ReviewItem } from '../../domain/review.ts';
import type { Session } from '../../domain/session.ts';
import { plainText } from '../../domain/text.ts';
import type { Answer, QuestionReply, Wait, WaitRequest } from '../../domain/wait.ts';
import { isDismissible, sessionOf, type Tone } from '../../domain/wording.ts';
import { clamp, type Line } from './lines.ts';

const ENDED_RUNS_SHOWN = 3;

export type Row = { key: string } & (
  | { kind: 'wait'; wait: Wait }
  | { kind: 'session'; session: Session }
  | { kind: 'run'; run: RunSummary }
);

/** What the detail pane is about. */
export interface DetailSubject {
  kind: 'session' | 'run';
  id: string;
  /** What a search found in the session. */
  hit?: SearchHit | undefined;
}

export type Detail = { id: string } & (
  | { kind: 'session'; conversation: Conversation }
  | { kind: 'run'; run: RunReport; log: RunLogLine[] }
  | { kind: 'error'; message: string }
);

/**
 * It keeps its own wait, so an answer goes to the request on the screen whatever the queue does
 * meanwhile.
 */
export interface AnswerScreen {
  name: 'answer';
  wait: Wait;
  request: WaitRequest | undefined;
  top: number;
  /** Those given so far, to a request with several questions. */
  replies: QuestionReply[];
  /** The option under the cursor. One past the last is the person's own words. */
  choice: number;
  picked: number[];
  draft: string;
  /** Set while a comment on the choice is being written. */
  comment?: string | undefined;
}

export interface SearchScreen {
  name: 'search';
  draft: string;
  /** The results for `draft`, once Enter has asked for them. */
  results: SearchResult[] | undefined;
  choice: number;
}

export interface ReviewScreen {
  name: 'review';
  address: string;
  /** The items that come after it. */
  rest: string[];
  shown: { item: ReviewItem; files: FileDiff[]; sinceLook: boolean } | undefined;
  top: number;
  /** Set while a revision is being written. */
  draft: string | undefined;
}

export interface ReadScreen {
  name: 'read';
  subject: DetailSubject;
  /** Unset until it is scrolled. It then shows the subject's hit, or else the end. */
  fromEnd?: number;
  back: Screen;
}

export type Screen =
  | ReviewScreen
  | { name: 'list' }
  | { name: 'help' }
  | { name: 'write'; for: 'send' | 'deny'; id: string; to: string; draft: string }
  | { name: 'new'; cwd: string | undefined; worktree: boolean; draft: string }
  | { name: 'cancel'; runId: string }
  | ReadScreen
  | AnswerScreen
  | SearchScreen;

export interface Board {
  overview: Overview;
  home: string;
  /** Why this board may not act for the user. */
  readOnly: string | null;
  columns: number;
  rows: number;
  /**
   * The cursor stays on its row while rows move. With no key, or once that row has gone, it stays
   * at its index.
   */
  cursor: { key?: string; index: number };
  screen: Screen;
  detail: Detail | undefined;
  notice: { text: string; tone: Tone } | undefined;
  /** An effect is under way. */
  busy: boolean;
  /** The item that was discarded last, which one key takes back. */
  discarded?: string | undefined;
  /** The wait that was dismissed last. */
  dismissed?: string;
  /** When a wait that could be dismissed last left the cursor by itself. */
  shiftedAt?: number;
}

/** One table serves both the keys and the line that shows them. */
export type KeyCommand = [key: string, label: string, outcome: Outcome];

export type ReviewEffect =
  | { do: 'review'; id: string; sinceLook?: boolean }
  | { do: 'land'; id: string; commit: string | undefined }
  | { do: 'revise'; id: string; text: string }
  | { do: 'discard' | 'undo' | 'retry' | 'pr'; id: string };

/** What each key does, in the order shown. */
export type Hints = Record<string, string | false>;

/** What a screen shows. */
export interface Content {
  title?: Line;
  /** Those from `top` on are shown. Without any, the list is. */
  lines?: Line[];
  top?: number;
  /** What is being typed, after its label. */
  typing?: [label: string, draft: string] | undefined;
  alert?: string;
  hints: Hints;
}

export const BACK = { esc: 'back' };

/** What a key asks of the world. */
export type BoardEffect =
  | ReviewEffect
  | { do: 'quit' }
  | { do: 'request' | 'dismiss' | 'jump' | 'cancel' | 'restore'; id: string }
  | { do: 'resume'; id: string; failed: boolean }
  | { do: 'new'; prompt: string | undefined; cwd: string | undefined; worktree: boolean }
  | { do: 'answer'; id: string; answer: Answer }
  | { do: 'send'; id: string; text: string; resume: boolean }
  | { do: 'search'; query: string };

export type Outcome = Partial<Board> & { effect?: BoardEffect };

/**
 * `text` is what was typed or pasted. `name` is a key's name, such as `up` or `ctrl-u`, or its
 * character.
 */
export interface Key {
  name: string;
  text: string;
}

export function rowsOf({ waits, sessions, runs }: Overview): Row[] {
  const shownRuns = [
    ...runs.filter(isUnfinished),
    ...runs.filter((run) => !isUnfinished(run)).slice(0, ENDED_RUNS_SHOWN),
  ];
  return [
    ...waits.map((wait): Row => ({ kind: 'wait', key: `wait ${wait.id}`, wait })),
    ...sessions.map((session): Row => ({ kind: 'session', key: `session ${session.id}`, session })),
    ...shownRuns.map((run): Row => ({ kind: 'run', key: `run ${run.id}`, run })),
  ];
}

export function cursorIndex({ cursor }: Board, rows: Row[]): number {
  const found = rows.findIndex(({ key }) => key === cursor.key);
  return found >= 0 ? found : clamp(cursor.index, 0, rows.length - 1);
}

/** The row under the cursor, and all that belongs with it. */
export interface Selection {
  wait?: Wait;
  session?: Session;
  run?: RunSummary;
  subject?: DetailSubject;
}

export function selectionOf(board: Board): Selection {
  const { overview } = board;
  const rows = rowsOf(overview);
  const row = rows[cursorIndex(board, rows)];
  const runWith = (id: string | null) => overview.runs.find((run) => run.id === id);
  if (row?.kind === 'wait') {
    const { wait } = row;
    const subject: DetailSubject = wait.runId
      ? { kind: 'run', id: wait.runId }
      : { kind: 'session', id: wait.sessionId ?? '' };
    return { wait, session: sessionOf(wait, overview), run: runWith(wait.runId), subject };
  }
  if (row?.kind === 'session') {
    const { kind, session } = row;
    const wait = overview.waits.find(({ sessionId }) => sessionId === session.id);
    return { wait, session, run: runWith(session.runId), subject: { kind, id: session.id } };
  }
  if (!row) return {};
  const wait = overview.waits.find(({ runId }) => runId === row.run.id);
  return { wait, run: row.run, subject: { kind: 'run', id: row.run.id } };
}

export function withOverview(board: Board, overview: Overview, now: number): Partial<Board> {
  const { wait } = selectionOf(board);
  const couldBeMeant = wait && isDismissible(wait) && wait.id !== board.dismissed;
  const hasShifted = couldBeMeant && wait.id !== selectionOf({ ...board, overview }).wait?.id;
  return hasShifted ? { overview, shiftedAt: now } : { overview };
}

/** A message to such a session resumes it. It may end while the message is being written. */
export function isGone({ overview }: Board, sessionId: string): boolean {
  return !overview.sessions.some(({ id }) => id === sessionId);
}

export function subjectOf(board: Board): DetailSubject | undefined {
  return board.screen.name === 'read' ? board.screen.subject : selectionOf(board).subject;
}

/** The rows between the title line and the rule above the keys. */
export function bodyHeight({ rows }: Board): number {
  return Math.max(1, rows - 3);
}

/** The columns inside the margins. */
export function bodyWidth({ columns }: Board): number {
  return Math.max(1, columns - 2);
}

export function hintsOf(commands: KeyCommand[]): Hints {
  return Object.fromEntries(commands.map(([key, label]) => [key, label]));
}

/** A draft after a key. */
export function edit(draft: string, key: Key): string {
  if (key.name === 'ctrl-u') return '';
  if (key.name === 'ctrl-w') return draft.slice(0, draft.trimEnd().lastIndexOf(' ') + 1);
  if (key.name !== 'backspace') return draft + plainText(key.text);
  return draft.slice(0, new Intl.Segmenter().segment(draft).containing(draft.length - 1)?.index);
}

/** How many lines down a key moves; 0 for a key that does not. */
export function movement({ name }: Key, page: number): number {
  const far = Number.MAX_SAFE_INTEGER;
  const down = { down: 1, j: 1, pagedown: page, end: far }[name] ?? 0;
  const up = { up: 1, k: 1, pageup: page, home: far }[name] ?? 0;
  return down - up;
}
