// The whole screen as lines: a pure function of the board and the time.

import { basename, resolve } from 'node:path';
import { oneLine, plainText } from '../../domain/text.ts';
import { cancelQuestion, stateCounts } from '../../domain/wording.ts';
import { answerContent } from './answer.ts';
import { detailLines, historyContent } from './detail.ts';
import {
  ACCENT,
  BOLD,
  badge,
  cell,
  clamp,
  cut,
  type Line,
  lineWidth,
  padded,
  painted,
  QUIET,
  type Style,
  span,
  spread,
  wrap,
  wrapped,
} from './lines.ts';
import { listLength, listLines } from './list.ts';
import { commandsFor } from './press.ts';
import { reviewContent } from './review.ts';
import { searchContent } from './search.ts';
import {
  BACK,
  type Board,
  bodyHeight,
  bodyWidth,
  type Content,
  hintsOf,
  isGone,
  rowsOf,
} from './state.ts';

const SIDE_BY_SIDE_FROM = 130;

interface Panel {
  width: number;
  lines: Line[];
}

export interface Frame {
  title: Line;
  /** Side by side. */
  panes: Panel[];
  /** Covers the end of the panes when it has more than two lines. */
  foot: Line[];
}

const HELP = {
  '↑ ↓ j k': 'Move (also PgUp, PgDn, Home, End)',
  enter: 'Answer or review what waits, or else open it',
  'l r d p': 'In a review: land, revise, discard, open a pull request',
  o: 'Open the conversation, or the run’s steps and log',
  g: 'Jump to the session’s terminal',
  d: 'Dismiss a finished turn or a failure',
  s: 'Send the session a message',
  n: 'Start a session, in the folder of this one',
  r: 'Bring back a session that died',
  c: 'Cancel the run',
  t: 'Resume a run that failed or was interrupted',
  '/': 'Search past sessions',
  esc: 'Go back',
  q: 'Quit',
};

const ALERT: Style = { tone: 'waiting', bold: true };

export function frameOf(board: Board, now: number): Frame {
  const width = bodyWidth(board);
  const { title = [], lines, top = 0, typing, alert, hints } = contentOf(board);
  const shown = lines?.slice(top, top + bodyHeight(board));
  const prompt = typing ? promptLines(...typing, width) : alert ? [[span(alert, ALERT)]] : [];
  const trouble = [...board.overview.problems, board.readOnly].find(Boolean);
  const notice = board.notice ?? (trouble ? { text: trouble, tone: 'bad' as const } : undefined);
  const rule = [span('─'.repeat(width), QUIET)];
  // While a request is read, nothing may cover its last lines.
  const room = board.screen.name === 'answer' && !board.notice ? 1 : 3;
  const said = notice ? wrapped(notice.text, width, { tone: notice.tone }).slice(0, room) : [rule];

  const keys = Object.entries(hints).filter(([, label]) => label);
  return {
    title: spread([span('belay  ', ACCENT), ...title], summary(board, title.length > 0), width),
    panes: shown ? [{ width, lines: shown }] : listPanes(board, now),
    foot: [...said, ...prompt, hintLine(keys, width)],
  };
}

function summary(board: Board, brief: boolean): Line {
  const { waits, sessions } = board.overview;
  const needs = `${waits.length} ${waits.length === 1 ? 'needs' : 'need'} you`;
  const waiting = waits.length > 0 ? [span(needs, ALERT)] : [];
  const counts = stateCounts(sessions).flatMap(({ look, count }) => [
    span('   '),
    badge({ ...look, word: `${count} ${look.word}` }),
  ]);
  return brief || lineWidth([...waiting, ...counts]) > bodyWidth(board) - 8
    ? waiting
    : [...waiting, ...counts];
}

/** The frame as the terminal's lines, inside a margin. */
export function render(board: Board, now: number): string[] {
  const { title, panes, foot } = frameOf(board, now);
  const body = Array.from({ length: board.rows - 1 - foot.length }, (_, row) =>
    panes.flatMap(({ width, lines }) => padded(lines[row] ?? [], width)),
  );
  const all = [title, ...body, ...foot].slice(0, board.rows);
  return all.map((line) => ` ${cut(line, bodyWidth(board)).map(painted).join('')}`.trimEnd());
}

/** When they do not all fit, those before the last two give way, from the end. */
function hintLine(hints: [key: string, label: string | false][], width: number): Line {
  const line = hints.flatMap(([key, label], index) => [
    span(index ? `  ${key}` : key, BOLD),
    span(` ${label}`, QUIET),
  ]);
  return lineWidth(line) <= width || hints.length < 3
    ? line
    : hintLine(hints.toSpliced(-3, 1), width);
}

/** The end of a draft, after its label. */
function promptLines(label: string, draft: string, width: number): Line[] {
  const lead = span(`${label} ❯ `, ACCENT);
  const indent = lineWidth([lead]);
  const rows = wrap(`${plainText(draft.slice(-width * 4))}█`, width - indent).slice(-4);
  return rows.map((row, index) => [index ? span(' '.repeat(indent)) : lead, span(row)]);
}

function contentOf(board: Board): Content {
  const { screen } = board;
  switch (screen.name) {
    case 'list':
      return { hints: hintsOf(commandsFor(board)) };
    case 'write': {
      const label = `${screen.for === 'deny' ? 'Deny, and tell' : 'To'} ${oneLine(screen.to, 20)}`;
      const resumes = screen.for === 'send' && isGone(board, screen.id);
      const enter = resumes ? 'send, and resume it as a run' : screen.for;
      return { typing: [label, screen.draft], hints: { enter, ...BACK } };
    }
    case 'new': {
      const folder = oneLine(basename(resolve(screen.cwd ?? '.')), 20);
      return {
        typing: [`New in ${screen.worktree ? 'a worktree of ' : ''}${folder}`, screen.draft],
        hints: { enter: 'start', tab: screen.worktree ? 'no worktree' : 'worktree', ...BACK },
      };
    }
    case 'cancel': {
      const alert = cancelQuestion(screen.runId);
      return { alert, hints: { y: 'cancel it', n: 'leave it' } };
    }
    case 'help': {
      const keys = Object.entries(HELP).map(([key, label]) => [cell(key, 10, BOLD), span(label)]);
      return { title: [span('Keys', BOLD)], lines: [[], ...keys], hints: BACK };
    }
    case 'read':
      return historyContent(board, screen);
    case 'review':
      return reviewContent(board, screen);
    case 'answer':
      return answerContent(board, screen);
    case 'search':
      return searchContent(board, screen);
  }
}

function listPanes(board: Board, now: number): Panel[] {
  const [width, height] = [bodyWidth(board), bodyHeight(board)];
  if (rowsOf(board.overview).length === 0 || height < 9)
    return [{ width, lines: listLines(board, width, height, now) }];
  if (board.columns >= SIDE_BY_SIDE_FROM) {
    const left = Math.round(width * 0.56);
    const right = width - left - 3;
    return [
      { width: left + 3, lines: listLines(board, left, height, now) },
      { width: right, lines: [[], ...detailLines(board, right, height - 1)] },
    ];
  }
  const listHeight = clamp(listLength(board) + 1, height >> 1, Math.ceil(height * 0.72));
  const list = listLines(board, width, listHeight, now);
  const gap = Array.from({ length: listHeight - list.length }, (): Line => []);
  return [{ width, lines: [...list, ...gap, ...detailLines(board, width, height - listHeight)] }];
}
