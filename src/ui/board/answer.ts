// The screen on which a request is read whole, and answered.
import type { Answer, Question, Wait } from '../../domain/wait.ts';
import { HOST_CHOICES, replyOf, toggled } from '../../domain/wait.ts';
import { sourceName, statusLook } from '../../domain/wording.ts';
import {
  ACCENT,
  BOLD,
  badge,
  clamp,
  type Line,
  labelled,
  QUIET,
  rememberingLast,
  span,
  wrapped,
} from './lines.ts';
import type { AnswerScreen, Board, Content, Hints, Key, Outcome } from './state.ts';
import { BACK, bodyHeight, bodyWidth, edit, movement } from './state.ts';

interface AnswerLayout {
  lines: Line[];
  top: number;
  /** How many lines lie below the screen. */
  below: number;
  /** The line on which each option starts. */
  optionLines: number[];
}

const wrappedRequest = rememberingLast(wrapped);

const UNANSWERED = { top: 0, choice: 0, picked: [], draft: '', comment: undefined };

export function answering(wait: Wait): Outcome {
  return {
    screen: { name: 'answer', wait, request: undefined, replies: [], ...UNANSWERED },
    effect: { do: 'request', id: wait.id },
  };
}

/** The question now being asked. A permission has none. */
function questionOf({ request, replies }: AnswerScreen): Question | undefined {
  return request?.questions[replies.length];
}

function stillWaits({ overview }: Board, { wait }: AnswerScreen): boolean {
  return overview.waits.some(({ id, answerable }) => id === wait.id && answerable);
}

function layOutAnswer(board: Board, screen: AnswerScreen): AnswerLayout {
  const width = bodyWidth(board);
  const question = questionOf(screen);
  const text = question?.question ?? screen.request?.text ?? 'Reading the whole request…';
  const lines: Line[] = [[], ...wrappedRequest(text, width, question && BOLD)];
  const optionLines: number[] = [];
  if (question?.choices.length) {
    lines.push([]);
    for (const [index, label] of [...question.choices, 'Your own words'].entries()) {
      const description = question.descriptions[index];
      const here = index === screen.choice;
      const ticks = question.multiple && index < question.choices.length;
      const tick = ticks ? (screen.picked.includes(index) ? '[x] ' : '[ ] ') : '';
      const lead = `${here ? '❯' : ' '} ${index + 1}. ${tick}`;
      optionLines.push(lines.length);
      lines.push(...labelled(span(lead, here ? ACCENT : QUIET), label, width, here ? ACCENT : {}));
      if (description)
        lines.push(...labelled(span(' '.repeat(lead.length)), description, width, QUIET));
    }
  }
  const hidden = Math.max(0, lines.length - bodyHeight(board));
  const top = clamp(screen.top, 0, hidden);
  return { lines, top, below: hidden - top, optionLines };
}

export function pressInAnswer(board: Board, screen: AnswerScreen, key: Key): Outcome {
  // The screen stays, so that what is still being typed does not land on the list as commands.
  if (!screen.request || !stillWaits(board, screen)) return {};
  const layout = layOutAnswer(board, screen);
  const question = questionOf(screen);
  const scrolled = (by: number): Outcome => ({
    screen: { ...screen, top: clamp(layout.top + by, 0, layout.top + layout.below) },
  });
  const page = bodyHeight(board) - 1;

  if (!question) {
    const [id, to] = [screen.wait.id, sourceName(screen.wait, board.overview)];
    const give = (answer: Answer): Outcome => ({ effect: { do: 'answer', id, answer } });
    if (key.name === 'n') return give({ kind: 'deny' });
    if (key.name === 'r') return { screen: { name: 'write', for: 'deny', id, to, draft: '' } };
    const always = key.name === 'a' && screen.request.takes.includes('always') && 'always';
    const approval = key.name === 'y' ? 'allow' : always;
    if (approval && layout.below === 0) return give({ kind: approval });
    const text = 'Scroll to the end of the request before you allow it.';
    if (approval) return { notice: { text, tone: 'waiting' } };
    return scrolled(key.name === 'space' ? page : movement(key, page));
  }
  if (key.name === 'enter') return submit(screen, question);
  const ownWords = question.choices.length;
  const choose = (wanted: number): Outcome => {
    const choice = clamp(wanted, 0, ownWords);
    const line = layout.optionLines[choice] ?? 0;
    return { screen: { ...screen, choice, top: clamp(layout.top, line + 1 - page, line) } };
  };
  if (ownWords > 0 && (key.name === 'up' || key.name === 'down'))
    return choose(screen.choice + movement(key, page));
  if (!key.text && movement(key, page) !== 0) return scrolled(movement(key, page));
  if (screen.choice < ownWords) {
    if (screen.comment !== undefined)
      return { screen: { ...screen, comment: edit(screen.comment, key) } };
    if (key.name === 'tab') return { screen: { ...screen, comment: '' } };
    if (/^[1-9]$/.test(key.name) && Number(key.name) <= ownWords + 1)
      return choose(Number(key.name) - 1);
    if (key.name === 'space')
      return question.multiple
        ? { screen: { ...screen, picked: toggled(screen.picked, screen.choice) } }
        : {};
    if (!key.text) return {};
  }
  return { screen: { ...screen, choice: ownWords, draft: edit(screen.draft, key) } };
}

function submit(screen: AnswerScreen, question: Question): Outcome {
  const { wait, choice, picked, draft, comment } = screen;
  const own = choice === question.choices.length;
  if (own && !draft.trim() && picked.length === 0) return {};
  const words = own ? draft : (comment ?? '');
  const reply = replyOf({ picked: own || picked.length > 0 ? picked : [choice], comment: words });
  const replies = [...screen.replies, reply];
  if (replies.length === screen.request?.questions.length)
    return { effect: { do: 'answer', id: wait.id, answer: { kind: 'reply', replies } } };
  return { screen: { ...screen, ...UNANSWERED, replies } };
}

export function answerContent(board: Board, screen: AnswerScreen): Content {
  const { wait, request, replies } = screen;
  const { lines, top, below } = layOutAnswer(board, screen);
  const question = questionOf(screen);
  const asked = request?.questions.length ?? 0;
  const subject = wait.kind === 'permission' ? request?.tool : wait.title;
  const about = asked > 1 ? `${replies.length + 1} of ${asked}` : subject;
  const title = [
    badge(statusLook(wait.kind)),
    span(`  ${sourceName(wait, board.overview)}`, BOLD),
    span(`  ${about ?? ''}`, QUIET),
  ];
  const content = { title, lines, top };
  if (board.busy || !request) return { ...content, hints: BACK };
  if (!stillWaits(board, screen))
    return { ...content, alert: 'This no longer waits for an answer here.', hints: BACK };
  if (!question) {
    const always = request.takes.includes('always');
    const allowing: Hints =
      below > 0
        ? { space: `read on (${below} more lines)` }
        : { y: HOST_CHOICES.allow, a: always && HOST_CHOICES.always };
    const denying = { n: 'deny', r: always ? 'with a reason' : 'deny with a reason' };
    return { ...content, hints: { ...allowing, ...denying, ...BACK } };
  }
  const { comment } = screen;
  const isChoice = screen.choice < question.choices.length;
  const hints = {
    enter: replies.length + 1 < asked ? 'next' : 'answer',
    '↑↓': question.choices.length > 0 && 'choose',
    space: question.multiple && 'tick',
    tab: isChoice && comment === undefined && 'comment',
    pgdn: below > 0 && `${below} more lines`,
  };
  const draft = isChoice ? comment : screen.draft;
  const typing: Content['typing'] =
    draft === undefined ? draft : [isChoice ? 'Comment' : 'Answer', draft];
  return { ...content, typing, hints: { ...hints, ...BACK } };
}
