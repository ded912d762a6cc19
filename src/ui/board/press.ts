// What a key does: a pure function of the board.

import { STEADY_MS } from '../../domain/overview.ts';
import { isUnfinished } from '../../domain/report.ts';
import {
  hasDied,
  hasScreen,
  isDismissible,
  resumeLabel,
  sessionName,
  sourceName,
} from '../../domain/wording.ts';
import { answering, pressInAnswer } from './answer.ts';
import { pressInHistory, reading } from './detail.ts';
import { clamp } from './lines.ts';
import { pressInReview, reviewing } from './review.ts';
import { pressInSearch } from './search.ts';
import type { Board, Key, KeyCommand, Outcome } from './state.ts';
import { bodyHeight, cursorIndex, edit, isGone, movement, rowsOf, selectionOf } from './state.ts';

const LIST: Outcome = { screen: { name: 'list' } };

export function press(board: Board, key: Key, now = Date.now()): Outcome {
  const { screen } = board;
  if (key.name === 'ctrl-c') return { effect: { do: 'quit' } };
  if (key.name === 'escape' && screen.name === 'review' && screen.draft !== undefined)
    return { screen: { ...screen, draft: undefined } };
  if (key.name === 'escape') return screen.name === 'read' ? { screen: screen.back } : LIST;
  switch (screen.name) {
    case 'list':
      return pressInList(board, key, now);
    case 'help':
      return LIST;
    case 'answer':
      return board.busy ? {} : pressInAnswer(board, screen, key);
    case 'review':
      return board.busy ? {} : pressInReview(board, screen, key);
    case 'search':
      return pressInSearch(screen, key);
    case 'cancel':
      return key.name === 'y' ? { ...LIST, effect: { do: 'cancel', id: screen.runId } } : LIST;
    case 'write': {
      const { id, draft } = screen;
      if (board.busy) return {};
      if (key.name !== 'enter') return { screen: { ...screen, draft: edit(draft, key) } };
      if (screen.for === 'deny')
        return { effect: { do: 'answer', id, answer: { kind: 'deny', reason: draft } } };
      const resume = isGone(board, id);
      return draft.trim() ? { effect: { do: 'send', id, text: draft, resume } } : {};
    }
    case 'new': {
      const { cwd, worktree, draft } = screen;
      if (board.busy) return {};
      if (key.name === 'tab') return { screen: { ...screen, worktree: !worktree } };
      if (key.name !== 'enter') return { screen: { ...screen, draft: edit(draft, key) } };
      return { effect: { do: 'new', prompt: draft.trim() ? draft : undefined, cwd, worktree } };
    }
    case 'read':
      return pressInHistory(board, screen, key);
  }
}

function pressInList(board: Board, key: Key, now: number): Outcome {
  const by = movement(key, bodyHeight(board) >> 1);
  const fits = ([name, label]: KeyCommand) =>
    name === key.name || (key.name === 'o' && label === 'open');
  if (by === 0) {
    const outcome = commandsFor(board).find(fits)?.[2] ?? {};
    return outcome.dismissed && now - (board.shiftedAt ?? 0) < STEADY_MS
      ? { notice: { text: 'The list has just changed, so nothing was dismissed.', tone: 'bad' } }
      : outcome;
  }
  const rows = rowsOf(board.overview);
  const index = clamp(cursorIndex(board, rows) + by, 0, rows.length - 1);
  return { cursor: { key: rows[index]?.key, index } };
}

/** What can be done on the list. */
export function commandsFor(board: Board): KeyCommand[] {
  const { wait, session, run, subject } = selectionOf(board);
  const commands: KeyCommand[] = [];
  const offer = (...command: KeyCommand): void => void commands.push(command);
  const acts = board.readOnly === null;
  const answerable = acts && wait?.answerable;

  if (answerable) offer('enter', 'answer', answering(wait));
  const isReview = wait?.kind === 'review';
  if (wait?.runId && wait.item && (isReview || wait.held)) {
    const address = `${wait.runId}/${wait.item}`;
    const others = board.overview.waits.flatMap(({ kind, id }) => (kind === 'review' ? id : []));
    offer(isReview ? 'enter' : 'v', 'review', reviewing([...new Set([address, ...others])]));
  }
  if (subject)
    offer(answerable || isReview ? 'o' : 'enter', 'open', reading(subject, { name: 'list' }));
  if (acts && hasScreen(session)) offer('g', 'jump', { effect: { do: 'jump', id: session.id } });
  if (acts && wait && hasDied(wait, session))
    offer('r', 'restore', { effect: { do: 'restore', id: wait.sessionId ?? '' } });
  if (acts && wait && isDismissible(wait))
    offer('d', 'dismiss', { dismissed: wait.id, effect: { do: 'dismiss', id: wait.id } });
  if (acts && session) {
    offer('s', 'send', {
      screen: { name: 'write', for: 'send', id: session.id, to: sessionName(session), draft: '' },
    });
  } else if (acts && wait?.waiter === 'session' && wait.sessionId) {
    const [id, to] = [wait.sessionId, sourceName(wait, board.overview)];
    offer('s', 'send', { screen: { name: 'write', for: 'send', id, to, draft: '' } });
  }
  if (acts && run && isUnfinished(run))
    offer('c', 'cancel', { screen: { name: 'cancel', runId: run.id } });
  if (acts && run?.resumption) {
    const { id, resumption } = run;
    offer('t', resumeLabel(resumption), { effect: { do: 'resume', id, ...resumption } });
  }
  if (acts && board.discarded) offer('u', 'undo', { effect: { do: 'undo', id: board.discarded } });
  // A step's folder is its run's own.
  const cwd = session && !session.runId ? session.cwd : undefined;
  if (acts) offer('n', 'new', { screen: { name: 'new', cwd, worktree: false, draft: '' } });
  offer('/', 'search', { screen: { name: 'search', draft: '', results: undefined, choice: 0 } });
  offer('?', 'keys', { screen: { name: 'help' } });
  offer('q', 'quit', { effect: { do: 'quit' } });
  return commands;
}
