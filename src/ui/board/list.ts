// The queue, the sessions and the runs, as lines.

import { costOf, oneLine, shortDuration } from '../../domain/text.ts';
import {
  type Look,
  runLook,
  sessionExtras,
  sessionLook,
  sessionName,
  sourceName,
  waitLook,
} from '../../domain/wording.ts';
import { widthOf } from '../cli/table.ts';
import {
  ACCENT,
  BOLD,
  badge,
  cell,
  clamp,
  type Line,
  QUIET,
  span,
  spread,
  wrapped,
} from './lines.ts';
import { type Board, cursorIndex, type Row, rowsOf } from './state.ts';

const HEADINGS = { wait: 'NEEDS YOU', session: 'SESSIONS', run: 'RUNS' };

interface Cells {
  look: Look;
  name: string;
  text: string;
  aside: string;
  since: string;
}

function cellsOf(row: Row, { overview }: Board): Cells {
  if (row.kind === 'wait') {
    const { wait } = row;
    const { text, since } = wait;
    return { look: waitLook(wait), name: sourceName(wait, overview), text, aside: '', since };
  }
  if (row.kind === 'run') {
    const { run } = row;
    const text = [run.title, run.progress].filter(Boolean).join(' · ');
    const since = run.endedAt ?? run.startedAt;
    return { look: runLook(run), name: run.id, text, aside: costOf(run), since };
  }
  const { session } = row;
  const text = (session.state === 'unknown' ? session.detail : session.title) ?? '';
  const [look, name] = [sessionLook(session), sessionName(session)];
  const aside = sessionExtras(session, overview.sessions).join(', ');
  return { look, name, text, aside, since: session.since };
}

/** Its lines, with a heading for each part and a gap between parts. */
export function listLength({ overview }: Board): number {
  const rows = rowsOf(overview);
  return rows.length + 2 * new Set(rows.map(({ kind }) => kind)).size - 1;
}

/** At most `height` lines, scrolled so that the cursor is among them. */
export function listLines(board: Board, width: number, height: number, now: number): Line[] {
  const rows = rowsOf(board.overview);
  if (rows.length === 0) return emptyLines(width);
  const cursor = cursorIndex(board, rows);
  const cells = rows.map((row) => cellsOf(row, board));
  const stateWidth = Math.max(...cells.map(({ look }) => look.word.length)) + 2;
  const nameWidth = Math.min(Math.max(...cells.map(({ name }) => widthOf(name))), width >> 2);

  const rowLine = ({ look, name, text, aside, since }: Cells, here: boolean): Line => {
    const age = shortDuration(now - Date.parse(since)).padStart(4);
    const left = [
      span(here ? '❯ ' : '  ', ACCENT),
      cell(badge(look).text, stateWidth + 1, { tone: look.tone }),
      cell(name, nameWidth, here ? ACCENT : BOLD),
      span(`  ${oneLine(text, width * 2)}`, { bold: here }),
    ];
    return spread(left, [span(aside && width >= 60 ? ` ${aside} ${age}` : age, QUIET)], width);
  };

  const heading = (kind: Row['kind']): Line => [
    span(HEADINGS[kind], { bold: true, tone: kind === 'wait' ? 'waiting' : 'quiet' }),
    span(`  ${rows.filter((row) => row.kind === kind).length}`, QUIET),
  ];

  // A number stands for that row, which is laid out only if it is on the screen.
  const spare = height - listLength(board);
  const all = rows.flatMap(({ kind }, index): (Line | number)[] => {
    if (kind === rows[index - 1]?.kind) return [index];
    return spare >= (index === 0 ? 1 : 0) ? [[], heading(kind), index] : [heading(kind), index];
  });
  const top = clamp(all.indexOf(cursor) - (height >> 1), 0, all.length - height);
  const lines = all
    .slice(top, top + height)
    .map((entry) =>
      typeof entry === 'number' ? rowLine(cells[entry] as Cells, entry === cursor) : entry,
    );
  const rowsAmong = (entries: typeof all): number[] =>
    entries.filter((entry) => typeof entry === 'number');
  const [above, below] = [rowsAmong(all.slice(0, top + 1)), rowsAmong(all.slice(top + height - 1))];
  const kind = rows[above.at(-1) ?? 0]?.kind ?? 'wait';
  if (height > 2 && above.length > 0 && top > 0)
    lines[0] = [...heading(kind), span(`  ↑ ${above.length} more`, QUIET)];
  if (height > 2 && top + height < all.length)
    lines[height - 1] = [span(`  ↓ ${below.length} more`, QUIET)];
  return lines;
}

function emptyLines(width: number): Line[] {
  const next = [
    ['n', 'Start a session here, or run your agent in any terminal'],
    ['belay run "TASK"', 'Have a task done while you are away'],
    ['belay demo', 'See belay at work, with no account'],
    ['belay doctor', 'Check the set-up'],
  ] as const;
  return [
    [],
    [span('No sessions are open.', BOLD)],
    ...wrapped('Each one appears here as it starts, with whatever needs you on top.', width, QUIET),
    [],
    ...next.map(([command, purpose]) => [span('  '), cell(command, 19, ACCENT), span(purpose)]),
  ];
}
