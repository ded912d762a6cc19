import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { widthOf } from '../cli/table.ts';
import { frameOf } from './frame.ts';
import { lineWidth, wrap } from './lines.ts';
import { commandsFor, press } from './press.ts';
import { selectionOf, withOverview } from './state.ts';

const NOW = Date.parse('2026-01-01T12:00:00Z');
const since = '2026-01-01T11:58:00Z';

const session = (id, rest = {}) => ({
  ...{
    id,
    name: id,
    title: `Work on ${id}`,
    cwd: `/home/a/${id}`,
    branch: 'main',
    kind: 'interactive',
    state: 'idle',
  },
  ...{
    blockedOn: null,
    unseen: false,
    detail: null,
    since,
    subagents: 0,
    shells: 0,
    seat: null,
    runId: null,
    ...rest,
  },
});
const item = (id, rest = {}) => ({
  ...{ id, kind: 'permission', text: 'Bash: npm publish', choices: [], answerable: true, since },
  ...{ sessionId: 'api', runId: null, title: null, cwd: '/home/a/api', reason: null, ...rest },
});
const overviewOf = (parts) => ({
  waits: [],
  sessions: [session('api')],
  runs: [],
  problems: [],
  ...parts,
});

/** A board that takes keys, and keeps the effects that they asked for. */
function open(parts = {}, rest = {}) {
  const driver = {
    board: {
      ...{ overview: overviewOf(parts), home: '/home/a', readOnly: null, columns: 80, rows: 24 },
      ...{ cursor: { index: 0 }, screen: { name: 'list' }, busy: false, ...rest },
    },
    effects: [],
    press(...keys) {
      for (const key of keys) {
        const typed =
          typeof key === 'string'
            ? { name: key, text: key === 'space' ? ' ' : [...key].length === 1 ? key : '' }
            : key;
        const { effect, ...change } = press(driver.board, typed);
        driver.board = { ...driver.board, notice: undefined, ...change };
        if (effect && effect.do !== 'request') driver.effects.push(effect);
      }
      return driver;
    },
    receive(request) {
      driver.board.screen = {
        ...driver.board.screen,
        request: { takes: ['allow', 'deny'], tool: 'Bash', text: '', questions: [], ...request },
      };
      return driver;
    },
    text() {
      const { title, panes, foot } = frameOf(driver.board, NOW);
      return [title, ...panes.flatMap(({ lines }) => lines), ...foot]
        .map((line) => line.map(({ text }) => text).join(''))
        .join('\n');
    },
  };
  return driver;
}

describe('answering', () => {
  test('nothing can be allowed until the last line of the whole request was on the screen', () => {
    const board = open({ waits: [item('q1')] }).press('enter', 'y');
    board.receive({ text: `$ echo harmless${'\n'.repeat(40)}rm -rf data` }).press('y');
    expect(board.effects).toEqual([]);
    expect(board.text()).not.toContain('rm -rf data');
    expect(board.press('space', 'space').text()).toContain('rm -rf data');
    expect(board.press('y').effects).toEqual([
      { do: 'answer', id: 'q1', answer: { kind: 'allow' } },
    ]);
  });

  test('only a request for a host can be allowed always', () => {
    const asked = (takes) =>
      open({ waits: [item('q1')] })
        .press('enter')
        .receive({ takes, text: 'host: example.test' });
    expect(asked(['allow', 'deny']).press('a').effects).toEqual([]);
    const board = asked(['allow', 'always', 'deny']);
    expect(board.text()).toMatch(/y allow once +a always for this project +n deny/);
    expect(board.press('a').effects).toEqual([
      { do: 'answer', id: 'q1', answer: { kind: 'always' } },
    ]);
  });

  test('when another request takes the place of the one on the screen, no key reaches it', () => {
    const board = open({ waits: [item('q1')] })
      .press('enter')
      .receive({ text: '$ ls' });
    board.board.overview = overviewOf({ waits: [item('q2')] });
    expect(board.press('y', 'enter', 'y', 'd', 'q').effects).toEqual([]);
    expect(board.text()).toContain('no longer waits');
  });

  test('a wait that has just slid under the cursor is dismissed only after a dismissal', () => {
    const waits = ['f1', 'f2', 'f3'].map((id) => item(id, { kind: 'failure', answerable: false }));
    let { board } = open({ waits });
    const leaves = (now) => {
      const overview = overviewOf({ waits: board.overview.waits.slice(1) });
      board = { ...board, ...withOverview(board, overview, now) };
    };
    const dismiss = (now) => {
      const { effect, ...change } = press(board, { name: 'd', text: 'd' }, now);
      board = { ...board, ...change };
      return effect?.id;
    };
    leaves(NOW);
    expect(dismiss(NOW + 100)).toBeUndefined();
    expect(dismiss(NOW + 1000)).toBe('f2');
    leaves(NOW + 1100);
    expect(dismiss(NOW + 1200)).toBe('f3');
  });

  test('a denial can carry a reason', () => {
    const board = open({ waits: [item('q1')] })
      .press('enter')
      .receive({ text: '$ ls' });
    expect(board.press('r', 'w', 'h', 'y', 'enter').effects).toEqual([
      { do: 'answer', id: 'q1', answer: { kind: 'deny', reason: 'why' } },
    ]);
  });

  test('a paste is text, never a command', () => {
    const board = open({ waits: [item('q1')] })
      .press({ name: 'paste', text: 'q' }, 'enter')
      .receive({ text: '$ ls' });
    board.press(
      { name: 'paste', text: 'y' },
      'escape',
      's',
      { name: 'paste', text: 'one\ntwo 👩‍💻' },
      'backspace',
      '!',
      'enter',
    );
    expect(board.effects).toEqual([{ do: 'send', id: 'api', text: 'one\ntwo !', resume: false }]);
  });

  test('held work can be reviewed, but not a question whose one choice is "accept"', () => {
    const asks = { kind: 'parked', runId: 'r1', item: 'a', choices: ['accept'] };
    const keys = (held) =>
      commandsFor(open({ waits: [item('q1', { ...asks, held })] }).board).map(([key]) => key);
    expect(keys(true)).toContain('v');
    expect(keys(false)).not.toContain('v');
  });

  test('several questions are answered in turn: by a choice, by ticks and in own words', () => {
    const question = (text, multiple = false) => ({
      question: text,
      choices: ['a', 'b', 'c'],
      descriptions: [],
      multiple,
    });
    const board = open({ waits: [item('q1', { kind: 'question' })] }).press('enter');
    board.receive({ questions: [question('One?'), question('Some?', true), question('Why?')] });
    board.press(
      'down',
      'enter',
      '3',
      'space',
      '1',
      'space',
      'enter',
      'n',
      'o',
      'space',
      '2',
      'enter',
    );
    expect(board.effects).toEqual([
      { do: 'answer', id: 'q1', answer: { kind: 'reply', replies: [[1], [0, 2], 'no 2'] } },
    ]);
  });

  test('an item that cannot be answered from outside says why, and offers the jump', () => {
    const board = open({ waits: [item('q1', { answerable: false, reason: 'A subagent asked.' })] });
    expect(board.text()).toMatch(/A subagent asked\.[\s\S]*g jump/);
    expect(board.text()).not.toContain('enter answer');
    expect(board.press('g').effects).toEqual([{ do: 'jump', id: 'api' }]);
  });

  test('a read-only board has no key that acts', () => {
    const board = open(
      { waits: [item('q1')] },
      { readOnly: 'Read-only: started from inside a session.' },
    );
    expect(board.text()).toContain('Read-only');
    expect(board.press('g', 'd', 's', 'c', 'enter', 'y').effects).toEqual([]);
  });
});

test('a run is cancelled only after a yes', () => {
  const run = {
    id: 'r1',
    title: 'Fix',
    status: 'running',
    project: '/p',
    usd: 1,
    startedAt: since,
    endedAt: null,
  };
  const board = open({ sessions: [], runs: [run] });
  expect(board.press('c', 'n', 'c', 'enter').effects).toEqual([]);
  expect(board.press('c', 'y').effects).toEqual([{ do: 'cancel', id: 'r1' }]);
});

test('the cursor stays on its session when the rows move, and in view among fifty', () => {
  const sessions = Array.from({ length: 50 }, (_, index) => session(`s${index}`));
  const board = open({ sessions }).press(...Array(30).fill('j'));
  board.board.overview = overviewOf({ sessions: sessions.toReversed(), waits: [item('q1')] });
  expect(selectionOf(board.board).session.id).toBe('s30');
  expect(board.text()).toMatch(/↑ \d+ more[\s\S]*❯ ○ idle +s30[\s\S]*↓ \d+ more/);
});

const awkward = fc.string({
  unit: fc.constantFrom(
    'a',
    'word ',
    ' ',
    '\n',
    '\t',
    '漢',
    '🙂',
    '❤️',
    'é',
    '\x1b[2J',
    '\x07',
    '\u202e',
  ),
  maxLength: 150,
  size: 'max',
});

test('at any size and with any text, lines fit their pane and hold no control character', () => {
  const keys = fc.array(fc.constantFrom('j', 'end', 'enter', 'o', 's', 'escape', 'x'), {
    maxLength: 4,
  });
  fc.assert(
    fc.property(
      awkward,
      fc.integer({ min: 50, max: 200 }),
      fc.integer({ min: 8, max: 60 }),
      keys,
      (text, columns, rows, pressed) => {
        const turns = ['person', 'tool', 'agent'].map((kind) => ({
          kind,
          text,
          at: since,
          failed: false,
        }));
        const detail = {
          kind: 'session',
          id: 'api',
          conversation: { title: text, usd: 1, turns, queued: [text] },
        };
        const parts = {
          waits: [item('q1', { text })],
          sessions: [session('api', { name: text, title: text, cwd: text })],
        };
        const driver = open(parts, { columns, rows, detail }).press(...pressed);
        if (driver.board.screen.name === 'answer') driver.receive({ text });
        const { title, panes, foot } = frameOf(driver.board, NOW);
        for (const { width, lines } of [
          ...panes,
          { width: columns - 2, lines: [title, ...foot] },
        ]) {
          expect(lines.length).toBeLessThanOrEqual(rows - 3 + foot.length);
          for (const line of lines) expect(lineWidth(line)).toBeLessThanOrEqual(width);
        }
        expect(driver.text().replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
      },
    ),
    { seed: 7, numRuns: 60 },
  );
});

test('wrapping drops no character', () => {
  const printable = fc.string({
    unit: fc.constantFrom('a', 'word ', ' ', '漢', '🙂', '❤️', 'é'),
    maxLength: 200,
    size: 'max',
  });
  fc.assert(
    fc.property(printable, fc.integer({ min: 4, max: 80 }), (text, columns) => {
      const lines = wrap(text, columns);
      expect(lines.join('')).toBe(text);
      expect(Math.max(...lines.map(widthOf))).toBeLessThanOrEqual(columns);
    }),
    { seed: 7 },
  );
});

test('ticks are kept beside own words', () => {
  const question = { question: 'Some?', choices: ['a', 'b'], descriptions: [], multiple: true };
  const board = open({ waits: [item('q1', { kind: 'question' })] }).press('enter');
  board.receive({ questions: [question] }).press('space', 'o', 'k', 'enter');
  expect(board.effects[0].answer.replies).toEqual([{ picked: [0], comment: 'ok' }]);
});

test('a search opens at its hit, and a conversation shows reasons and queued messages', () => {
  const turns = Array.from({ length: 90 }, (_, at) => ({
    ...{ kind: at === 89 ? 'tool' : 'agent', text: `turn ${at}.`, at: `t${at}` },
    detail: at === 89 ? 'No such file' : undefined,
  }));
  const detail = { kind: 'session', id: 'api', conversation: { usd: 1, turns, queued: ['Wait'] } };
  const passage = { timestamp: 't30', text: 'turn 30.', highlights: [[5, 7]], author: 'agent' };
  const results = [{ sessionId: 'api', project: '/p', passages: [passage] }];
  const board = open({}, { detail, screen: { name: 'search', draft: '30', results, choice: 0 } });
  expect(board.press('enter').text()).toMatch(/ turn 29\.\s+Agent +▌turn 30\./);
  expect(board.press('down').text()).toContain('▌turn 30.');
  expect(board.press('end').text()).toMatch(/turn 89\.\s+No such file\s+Queued +Wait/);
});

test('a run shows its failures, what needs care and an estimate, and resumes as it must', () => {
  const about = {
    id: 'r1',
    title: 'Fix',
    project: '/p',
    usd: 1,
    estimated: true,
    startedAt: since,
  };
  const run = { ...about, status: 'interrupted', progress: '1 failed', failed: 1 };
  const failed = { id: 'a', status: 'failed', reason: 'No idea.', steps: [], leftOut: ['x.log'] };
  const detail = { kind: 'run', id: 'r1', run: { ...about, items: [failed] }, log: [] };
  const runs = [{ ...run, resumption: { failed: false } }];
  const board = open({ sessions: [], runs }, { detail });
  expect(board.text()).toMatch(/✗ interrupted .*1 failed +~\$1\.00.*No idea\..*commit: x\.log/s);
  expect(board.press('t').effects).toEqual([{ do: 'resume', id: 'r1', failed: false }]);
});

test('a message to a session that ends while it is written says that it resumes it', () => {
  const board = open().press('s', 'g', 'o');
  board.board.overview = overviewOf({ sessions: [] });
  expect(board.text()).toContain('resume it as a run');
  expect(board.press('enter').effects).toMatchObject([{ id: 'api', text: 'go', resume: true }]);
});
