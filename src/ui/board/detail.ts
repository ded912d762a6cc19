// The detail pane, and a session's or a run's whole history.

import {
  type Conversation,
  type SearchHit,
  splitAtWords,
  type Turn,
} from '../../domain/overview.ts';
import type { ItemReport, RunLogLine, RunReport } from '../../domain/report.ts';
import { careOfWork, describeProof } from '../../domain/review.ts';
import {
  clip,
  costOf,
  countOf,
  dollars,
  homeRelative,
  oneLine,
  shortId,
} from '../../domain/text.ts';
import { clockTime } from '../../domain/time.ts';
import {
  adviceOn,
  authorName,
  itemLook,
  sessionName,
  sourceName,
  statusLook,
} from '../../domain/wording.ts';
import {
  ACCENT,
  BOLD,
  badge,
  cell,
  clamp,
  cut,
  type Line,
  labelled,
  QUIET,
  rememberingLast,
  type Span,
  type Style,
  span,
  spread,
  wrapped,
} from './lines.ts';
import {
  BACK,
  type Board,
  bodyHeight,
  bodyWidth,
  type Content,
  type Detail,
  type DetailSubject,
  type Key,
  movement,
  type Outcome,
  type ReadScreen,
  type Screen,
  selectionOf,
} from './state.ts';

const LABEL_WIDTH = 8;
const FOUND: Style = { tone: 'waiting', bold: true };
const BAR = span('▌', { tone: 'busy' });

const label = (text: string, style: Style): Span => cell(text, LABEL_WIDTH, style);

function turnLines({ kind, text, failed }: Turn, agent: string | null, width: number): Line[] {
  const style: Style = failed ? { tone: 'bad' } : kind === 'program' ? QUIET : {};
  const voice = kind === 'person' ? ACCENT : BOLD;
  if (kind !== 'tool') return labelled(label(authorName(kind, agent), voice), text, width, style);
  const [mark, tone] = failed ? (['✗', 'bad'] as const) : (['·', 'quiet'] as const);
  return [[cell('', LABEL_WIDTH), cell(`${mark} ${text}`, width - LABEL_WIDTH, { tone })]];
}

function queuedLines(text: string, width: number): Line[] {
  return labelled(label('Queued', ACCENT), text, width, QUIET);
}

/** The first lines, with a mark on the last if there were more. */
function head(lines: Line[], count: number, width: number): Line[] {
  if (lines.length <= count || count < 1) return lines.slice(0, Math.max(0, count));
  const last = cut([...(lines[count - 1] ?? []), span('…', QUIET)], width);
  return [...lines.slice(0, count - 1), last];
}

function lastExchange(
  { turns, agent, queued }: Conversation,
  width: number,
  height: number,
): Line[] {
  const squeezed = (text: string): string =>
    clip(text, width * height * 2).replace(/\n{2,}/g, '\n');
  const compact = (turn: Turn | undefined): Line[] =>
    turn ? turnLines({ ...turn, text: squeezed(turn.text) }, agent, width) : [];
  const start = turns.findLastIndex(({ kind }) => kind === 'person' || kind === 'program');
  const since = turns.slice(start + 1);
  const spoke = since.findLastIndex(({ kind }) => kind === 'agent');
  const prompt = head(compact(turns[start]), Math.max(1, Math.floor(height / 3)), width);
  const tools = since
    .slice(spoke + 1)
    .slice(-Math.max(1, height >> 2))
    .flatMap(compact);
  const unread = queued
    .slice(-2)
    .flatMap((text) => head(queuedLines(squeezed(text), width), 1, width));
  const room = height - prompt.length - tools.length - unread.length;
  return [...prompt, ...head(compact(since[spoke]), room, width), ...tools, ...unread];
}

function stepLines({ items }: RunReport, width: number): Line[] {
  return items.flatMap((item) => {
    const several = items.length > 1;
    const steps = item.steps.map((step) => {
      const figures = [step.turns > 0 && countOf(step.turns, 'turn'), step.usd > 0 && costOf(step)];
      const look = statusLook(step.status);
      const left = [
        span(several ? '  ' : ''),
        badge({ ...look, word: step.name }),
        span(`  ${step.reason ?? look.word}`, QUIET),
      ];
      return spread(left, [span(figures.filter(Boolean).join('  '), QUIET)], width);
    });
    return several ? [[badge(itemLook(item)), span(`  ${item.title}`, BOLD)], ...steps] : steps;
  });
}

/** What came of the items, which their steps do not show. */
function outcomeLines({ items }: RunReport, width: number): Line[] {
  const rank = ({ status }: ItemReport): number => Number(status !== 'failed');
  return items
    .toSorted((a, b) => rank(a) - rank(b))
    .flatMap((item) => {
      const { id, status, reason, proof } = item;
      const line = (name: string, tone: Style['tone'], text: string): Line[] =>
        labelled(label(name, { tone }), items.length > 1 ? `${id}: ${text}` : text, width);
      return [
        ...(reason && status === 'failed' ? line('Failed', 'bad', reason) : []),
        ...(proof ? line('Proof', proof.passed ? 'quiet' : 'bad', describeProof(proof)) : []),
        ...careOfWork(item).flatMap(({ text }) => line('Care', 'waiting', text)),
      ];
    });
}

function logLines({ at, step, kind, text }: RunLogLine, width: number): Line[] {
  const style = kind === 'tool' || kind === 'output' ? QUIET : {};
  const time = label(clockTime(at).slice(0, 5), QUIET);
  return labelled(time, step ? `${step}: ${text}` : text, width, style);
}

function detailCost(detail: Detail | undefined): string {
  if (!detail || detail.kind === 'error') return '';
  return detail.kind === 'run' ? costOf(detail.run) : dollars(detail.conversation.usd);
}

function detailOf({ detail }: Board, { id }: DetailSubject): Detail | undefined {
  return detail?.id === id ? detail : undefined;
}

/** A title line, then what the selected row waits for, then its last exchange or its steps. */
export function detailLines(board: Board, width: number, height: number): Line[] {
  const { wait, session, run, subject } = selectionOf(board);
  if (!subject) return [];
  const name = session ? sessionName(session) : wait ? sourceName(wait, board.overview) : run?.id;
  const folder = homeRelative(run?.project ?? session?.cwd ?? wait?.cwd ?? '', board.home);
  const place = [folder, !run && session?.branch].filter(Boolean).join(' · ');
  const detail = detailOf(board, subject);
  const cost = detailCost(detail);
  const title = [span('─ ', QUIET), span(name ?? '', BOLD), span(` ${place} `, QUIET)];
  const lines = [spread(title, cost ? [span(` ${cost} `), span('─', QUIET)] : [], width, '─')];

  if (wait && wait.kind !== 'finished') {
    const { tone } = statusLook(wait.kind);
    const word = wait.kind === 'failure' ? 'Failed' : wait.kind === 'review' ? 'Ready' : 'Waits';
    const asked = labelled(label(word, { tone, bold: true }), wait.text, width, { tone });
    lines.push(...head(asked, Math.max(1, Math.floor(height / 3)), width));
    const advice = adviceOn(wait);
    if (advice) lines.push(...labelled(label('', QUIET), advice, width, QUIET).slice(0, 2));
  }
  const left = Math.max(1, height - lines.length);

  if (detail?.kind === 'error') lines.push(...wrapped(detail.message, width, { tone: 'bad' }));
  if (detail?.kind === 'run') {
    // A row that is about one item shows that item alone.
    const isOwn = (id: string | null): boolean => !wait?.item || id === wait.item;
    const items = detail.run.items.filter(({ id }) => isOwn(id));
    const outcome = head(outcomeLines({ ...detail.run, items }, width), left >> 1, width);
    const steps = stepLines({ ...detail.run, items }, width).slice(outcome.length - left);
    const spare = left - outcome.length - steps.length;
    const log = spare > 0 ? detail.log.filter((line) => isOwn(line.item)).slice(-spare) : [];
    lines.push(...outcome, ...steps, ...log.flatMap((line) => logLines(line, width).slice(0, 1)));
  }
  if (detail?.kind === 'session') {
    const { turns } = detail.conversation;
    if (turns.length === 0) lines.push([span('Nothing has been said yet.', QUIET)]);
    else lines.push(...lastExchange(detail.conversation, width, left));
  }
  return lines.slice(0, height);
}

export function reading(subject: DetailSubject, back: Screen): Outcome {
  return { screen: { name: 'read', subject, back } };
}

function layOutRead(board: Board, { subject, fromEnd }: ReadScreen) {
  const lines = historyLines(detailOf(board, subject), subject.hit, bodyWidth(board));
  const hidden = Math.max(0, lines.length - bodyHeight(board));
  const firstWith = (is: (part: Span) => boolean) => lines.findIndex((line) => line.some(is));
  const found = subject.hit
    ? Math.max(
        firstWith((part) => part === BAR),
        firstWith(({ tone }) => tone === FOUND.tone),
      )
    : -1;
  const first = found < 0 ? hidden : found - (bodyHeight(board) >> 1);
  return { lines, hidden, top: clamp(fromEnd === undefined ? first : hidden - fromEnd, 0, hidden) };
}

export function historyContent(board: Board, screen: ReadScreen): Content {
  const detail = detailOf(board, screen.subject);
  const about = detail?.kind === 'session' ? detail.conversation : undefined;
  const name = (detail?.kind === 'run' ? detail.run : about)?.title ?? screen.subject.id;
  const title = [span(oneLine(name, 50), BOLD), span(`  ${detailCost(detail)}`, QUIET)];
  const { lines, top } = layOutRead(board, screen);
  return { title, lines, top, hints: { '↑↓': 'scroll', ...BACK } };
}

export function pressInHistory(board: Board, screen: ReadScreen, key: Key): Outcome {
  if (key.name === 'q') return { screen: screen.back };
  const { top, hidden } = layOutRead(board, screen);
  const fromEnd = hidden - clamp(top + movement(key, bodyHeight(board) - 1), 0, hidden);
  return { screen: { ...screen, fromEnd } };
}

const historyLines = rememberingLast(layOutHistory);

function layOutHistory(
  detail: Detail | undefined,
  hit: SearchHit | undefined,
  width: number,
): Line[] {
  if (!detail) return [[span('Reading…', QUIET)]];
  if (detail.kind === 'error') return wrapped(detail.message, width, { tone: 'bad' });
  if (detail.kind === 'run')
    return [
      ...stepLines(detail.run, width),
      [],
      ...detail.log.flatMap((line) => logLines(line, width)),
      [],
      ...outcomeLines(detail.run, width),
    ];
  const { turns, agent, hasEarlier } = detail.conversation;
  const whole = (turn: Turn): Line[] => {
    const said = turnLines(turn, agent, width);
    const about = turn.detail ? labelled(label('', QUIET), turn.detail, width, QUIET) : [];
    const lines = turn.kind === 'tool' ? [...said, ...about] : [[], ...about, ...said];
    return turn.at === hit?.at ? lines.map((line) => marked(line, hit.words)) : lines;
  };
  return [
    ...(hasEarlier
      ? [[span(`\`belay show ${shortId(detail.id)}\` prints the earlier messages.`, QUIET)]]
      : []),
    ...turns.flatMap(whole),
    ...detail.conversation.queued.flatMap((text) => [[], ...queuedLines(text, width)]),
  ];
}

/** A bar stands beside all of the turn, since a word that matched may be cut or wrapped. */
function marked([lead, ...rest]: Line, words: string[]): Line {
  if (!lead) return [];
  const parts = rest.flatMap((part) =>
    splitAtWords(part.text, words).map((text, at) => ({ ...part, text, ...(at % 2 && FOUND) })),
  );
  return [{ ...lead, text: lead.text.slice(0, -1) }, BAR, ...parts];
}
