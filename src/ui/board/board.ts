// The board's loop: changes and keys go into one state, and each state is drawn.

import { homedir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { actingAs } from '../../app/action.ts';
import { startSession } from '../../app/new-session.ts';
import { repeat } from '../../app/process.ts';
import { answer, dismiss, readRequest } from '../../app/queue.ts';
import { jump, send } from '../../app/reach.ts';
import { restore } from '../../app/restore.ts';
import { cancelRun, findRun } from '../../app/runs.ts';
import { resumeRun } from '../../app/start.ts';
import {
  followOverview,
  readConversation,
  readLogEnd,
  searchHistory,
  startViewing,
} from '../../app/view.ts';
import { describeTyped } from '../../domain/delivery.ts';
import { NO_OVERVIEW } from '../../domain/overview.ts';
import { countOf, plainText } from '../../domain/text.ts';
import { errorLine } from '../../domain/wording.ts';
import { print } from '../cli/output.ts';
import { Decisions } from './decide.ts';
import { render } from './frame.ts';
import { press } from './press.ts';
import { reviewing } from './review.ts';
import type { Board, BoardEffect, Detail, DetailSubject, Outcome } from './state.ts';
import { subjectOf, withOverview } from './state.ts';
import { type BoardTerminal, takeTerminal } from './terminal.ts';

const TICK_MS = 1000;
const NOTICE_MS = 8000;
// Long enough that holding an arrow key reads no transcript on the way.
const DETAIL_DELAY_MS = 80;

/** With `walk`, it shows only the reviews of those items, and closes after the last. */
export async function openBoard(walk?: readonly string[]): Promise<void> {
  using viewing = startViewing('board');
  const size = (): Pick<Board, 'columns' | 'rows'> => ({
    columns: process.stdout.columns || 80,
    rows: process.stdout.rows || 24,
  });
  let board: Board = {
    overview: NO_OVERVIEW,
    home: homedir(),
    readOnly: viewing.readOnly,
    ...size(),
    cursor: { index: 0 },
    screen: { name: 'list' },
    detail: undefined,
    notice: undefined,
    busy: false,
  };

  let noticedAt = 0;
  let detailFor = '';
  let detailTimer: NodeJS.Timeout | undefined;
  let drawing: NodeJS.Immediate | undefined;

  const closed = new AbortController();
  const update = (change: Partial<Board>): void => {
    const isOver = walk && change.screen?.name === 'list';
    if (isOver) viewing.stop();
    if (isOver || closed.signal.aborted) return;
    board = { ...board, ...change };
    if (change.notice) noticedAt = Date.now();
    const subject = subjectOf(board);
    const turns = board.screen.name === 'read' ? 300 : 60;
    const wanted = JSON.stringify([subject, turns, subject && versionOf(board, subject)]);
    if (subject && wanted !== detailFor) {
      clearTimeout(detailTimer);
      const read = (): void => update({ detail: readDetail(subject, turns) });
      detailTimer = setTimeout(read, DETAIL_DELAY_MS);
    }
    detailFor = wanted;
    clearImmediate(drawing);
    drawing = setImmediate(() => terminal.draw(render(board, Date.now())));
  };

  const decisions = new Decisions(update);
  const act = ({ effect, ...change }: Outcome): void => {
    update({ notice: undefined, ...change });
    if (effect?.do === 'quit') viewing.stop();
    else if (effect) void perform(effect);
  };

  /** Shows how it went. After a failure the screen stays, and any draft with it. */
  const perform = async (effect: Doing): Promise<void> => {
    const { screen } = board;
    const world = { terminal, decisions, current: () => board, update };
    update({ busy: true });
    try {
      const change = await actingAs(viewing.actor, () => outcomeOf(effect, world));
      // The person may have gone to another screen meanwhile.
      update(board.screen === screen ? change : { notice: change.notice });
    } catch (error) {
      update({ notice: { text: errorLine(error), tone: 'bad' } });
    } finally {
      update({ busy: false });
    }
  };

  const terminal = takeTerminal(
    (key) => act(press(board, key)),
    () => update(size()),
  );
  if (walk) act(reviewing(walk));
  try {
    using _ticks = repeat(TICK_MS, () =>
      update(Date.now() - noticedAt > NOTICE_MS ? { notice: undefined } : {}),
    );
    const following = followOverview(
      (overview) => update(withOverview(board, overview, Date.now())),
      closed.signal,
    );
    await Promise.race([following, viewing.stopped]);
  } finally {
    closed.abort();
    clearTimeout(detailTimer);
    terminal.close();
  }
  await reportOutcomes(decisions, walk !== undefined);
}

/** Landings that were asked for are seen through. A board has shown the rest already. */
async function reportOutcomes(decisions: Decisions, all: boolean): Promise<void> {
  const shown = all ? 0 : decisions.outcomes.length;
  if (decisions.pending > 0) print(`Waiting for ${countOf(decisions.pending, 'landing')}…`);
  await decisions.landings;
  for (const { text, tone } of decisions.outcomes.slice(shown)) {
    print(plainText(text));
    if (tone === 'bad') process.exitCode = 1;
  }
}

/**
 * Changes when the subject's detail may have: with its state, and with time, since transcripts lag
 * behind it.
 */
function versionOf({ overview }: Board, { kind, id }: DetailSubject): unknown {
  const session = overview.sessions.find((other) => other.id === id);
  const run = overview.runs.find((other) => other.id === id);
  const active =
    session?.state === 'working' ||
    run?.status === 'running' ||
    Date.now() - Date.parse(session?.since ?? '') < 10_000;
  return [kind === 'run' ? run : session, Math.floor(Date.now() / (active ? 2000 : 30_000))];
}

function readDetail({ kind, id, hit }: DetailSubject, turns: number): Detail {
  try {
    if (kind === 'run') return { kind, id, run: findRun(id), log: readLogEnd(id).lines };
    return { kind, id, conversation: readConversation(id, turns, hit?.at) };
  } catch (error) {
    return { kind: 'error', id, message: errorLine(error) };
  }
}

interface World {
  terminal: BoardTerminal;
  decisions: Decisions;
  current(): Board;
  update(change: Partial<Board>): void;
}

type Doing = Exclude<BoardEffect, { do: 'quit' }>;

/** Does what a key asked for. */
async function outcomeOf(
  effect: Doing,
  { terminal, decisions, current, update }: World,
): Promise<Partial<Board>> {
  const { screen } = current();
  const done = (text: string): Partial<Board> => ({
    screen: { name: 'list' },
    notice: { text, tone: 'good' },
  });
  switch (effect.do) {
    case 'search':
      while (current().screen === screen) {
        const { results, partial } = searchHistory(effect.query);
        const found = { name: 'search', draft: effect.query, results, choice: 0 } as const;
        if (!partial) return { screen: found, notice: undefined };
        update({ notice: { text: 'Reading older transcripts…', tone: 'busy' } });
        await sleep(50, null, { ref: false });
      }
      return {};
    case 'request':
      return screen.name === 'answer'
        ? { screen: { ...screen, request: await readRequest(effect.id) } }
        : {};
    case 'jump':
      return done((await terminal.lend(() => jump(effect.id, { attach: true }))).message);
    case 'new': {
      const { sessionId, name, message } = await startSession(effect);
      const started = sessionId && `Started ${name ?? 'a session'}.`;
      return done(started || `It may be asking you something. ${message}`);
    }
    case 'restore': {
      const [restored] = (await restore({ id: effect.id })).sessions;
      return restored?.reason
        ? { notice: { text: restored.reason, tone: 'bad' } }
        : done('Restored.');
    }
    case 'answer':
      return answer(effect.id, effect.answer).then(() => done('Answered.'));
    case 'send': {
      const { id, text, resume } = effect;
      return done(describeTyped(await send(id, text, { resume, typed: true })));
    }
    case 'dismiss':
      return dismiss(effect.id).then(() => done('Dismissed.'));
    case 'cancel':
      return done(`Run ${(await cancelRun(effect.id)).id} is cancelled.`);
    case 'resume':
      return done(`Run ${(await resumeRun(effect.id, { failed: effect.failed })).id} goes on.`);
    default:
      return decisions.perform(effect, current());
  }
}
