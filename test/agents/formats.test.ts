// Older formats and rare records, which the tested versions do not write when run headless.
import { hash } from 'node:crypto';
import { mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { obstacleTo } from '../../src/memory/handoff/choose.ts';
import { handoffOf } from '../../src/memory/handoff/handoffs.ts';
import { importHistory } from '../../src/memory/import.ts';
import { catchUp } from '../../src/memory/ingest/catch-up.ts';
import { search } from '../../src/memory/search/search.ts';
import { readEntries } from '../../src/memory/store/entries.ts';
import { getStoredSession, listStoredSessions } from '../../src/memory/store/sessions.ts';
import { reportUsage } from '../../src/memory/usage/report.ts';
import { belayPath } from '../../src/os/paths.ts';
import { connect } from '../../src/os/sqlite.ts';
import { configure } from '../support/config.ts';

const ID = '11111111-1111-4111-8111-111111111111';
const OTHER = '22222222-2222-4222-8222-222222222222';
const at = (second: number): number => Date.UTC(2026, 0, 1, 0, 0, second);
const iso = (second: number): string => new Date(at(second)).toISOString();
const totals = () => reportUsage({ by: 'day' }).totals;
const story = (id = ID): string[] =>
  readEntries(id).map(({ kind, text, outcome }) => [kind, text, outcome].filter(Boolean).join(' '));

function put(name: string, content: string | object[]): string {
  const path = join(process.env.HOME, name);
  mkdirSync(dirname(path), { recursive: true });
  const lines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
  writeFileSync(path, typeof content === 'string' ? content : lines(content));
  return path;
}

/** Stores it after each record, as if its agent were still writing. */
function grow(name: string, records: object[]): void {
  for (const index of records.keys()) {
    put(name, records.slice(0, index + 1));
    catchUp('all');
  }
}

const rollout = (id: string): string =>
  `.codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-${id}.jsonl`;
const stamped = (records, from = 0) =>
  records.map(([type, payload], index) => ({ timestamp: iso(from + index), type, payload }));
const counted = (total: number) => {
  const last_token_usage = { input_tokens: 100, cached_input_tokens: 60, output_tokens: 5 };
  const info = { total_token_usage: { total_tokens: total }, last_token_usage };
  return ['event_msg', { type: 'token_count', info }];
};
const message = (role: string, text: string) => [
  'response_item',
  { type: 'message', role, content: [{ text }] },
];
const OLD_CODEX = [
  ['session_meta', { id: ID, cwd: '/zoo', git: { branch: 'pens' } }],
  message('user', '<environment_context>zoo</environment_context>'),
  message('user', 'Run it'),
  ['event_msg', { type: 'user_message', message: 'Run it' }],
  ['turn_context', { model: 'gpt-5.5' }],
  [
    'response_item',
    {
      type: 'function_call',
      name: 'shell',
      call_id: 'a',
      arguments: '{"command":["bash","-lc","make"]}',
    },
  ],
  counted(105),
  [
    'response_item',
    {
      type: 'function_call_output',
      call_id: 'a',
      output: '{"output":"no rule","metadata":{"exit_code":2}}',
    },
  ],
  counted(105),
  [
    'response_item',
    {
      type: 'custom_tool_call',
      name: 'apply_patch',
      call_id: 'b',
      input: '*** Begin Patch\n*** Update File: Makefile\n',
    },
  ],
  ['response_item', { type: 'custom_tool_call_output', call_id: 'b', output: 'Success.' }],
  ['event_msg', { type: 'agent_message', message: 'Mended' }],
  message('assistant', 'Mended'),
  counted(210),
  ['event_msg', { type: 'thread_rolled_back', num_turns: 1 }],
];

test("an older Codex's repeated totals count once, also in a fork's copy", () => {
  grow(rollout(ID), stamped(OLD_CODEX));
  expect(story()).toEqual([
    'prompt Run it',
    'tool make failed',
    'output no rule',
    'tool Makefile ok',
    'reply Mended',
    `rewind ${iso(2)}`,
  ]);
  expect(getStoredSession(ID)).toMatchObject({ agent: 'codex', branch: 'pens' });
  const fork = ['session_meta', { id: OTHER, forked_from_id: ID, cwd: '/zoo' }];
  grow(rollout(OTHER), stamped([fork, ...OLD_CODEX, counted(315)], 100));
  expect(totals()).toMatchObject({ inputTokens: 120, cacheReadTokens: 180, outputTokens: 15 });
});

test("the first Codex's records, which have no wrapping and no times, are read", async () => {
  const bare = (role: string, text: string) => message(role, text)[1];
  put(rollout(ID), [
    { id: ID, timestamp: iso(0), instructions: null, git: { branch: 'pens' } },
    { record_type: 'state' },
    bare('user', '<environment_context>\n  <cwd>/zoo</cwd>\n</environment_context>'),
    bare('user', 'Run it'),
    { type: 'reasoning', id: 'r', summary: [] },
    OLD_CODEX[5][1],
    OLD_CODEX[7][1],
    bare('assistant', 'Broken'),
    bare('user', '<p> it'),
  ]);
  expect((await importHistory([])).skipped).toMatchObject({ unknownRecords: 0, duplicates: 0 });
  expect(story()).toEqual([
    'prompt Run it',
    'tool make failed',
    'output no rule',
    'reply Broken',
    'prompt <p> it',
  ]);
  expect(getStoredSession(ID)).toMatchObject({ project: '/zoo', branch: 'pens' });
});

test('a project takes in only its own sessions, and a renamed file is recognised', async () => {
  put(rollout(ID), stamped(OLD_CODEX));
  catchUp({ project: '/zo' });
  expect(listStoredSessions()).toEqual([]);
  await importHistory([put('copy.jsonl', stamped(OLD_CODEX))]);
  expect(listStoredSessions()).toMatchObject([{ id: ID, agent: 'codex', project: '/zoo' }]);
});

test("Gemini CLI's document and the lines that replace it are one session", () => {
  const said = (second: number, content, type = 'user', more = {}) => ({
    id: `m${second}`,
    timestamp: iso(second),
    type,
    content,
    ...more,
  });
  const tokens = { input: 100, cached: 60, output: 5, thoughts: 2 };
  const head = { sessionId: ID, projectHash: 'hash', startTime: iso(0) };
  const messages = [
    said(1, 'Read @a\n--- Content from referenced files ---\nlong'),
    said(2, 'Read', 'gemini', { model: 'gemini-2.5-pro', tokens }),
  ];
  put('.gemini/tmp/zoo/.project_root', '/zoo');
  put('.gemini/tmp/zoo/chats/session-a.json', JSON.stringify({ ...head, messages }, null, 2));
  catchUp({ project: '/zoo' });
  expect(story()).toEqual(['prompt Read @a', 'reply Read']);
  grow('.gemini/tmp/zoo/chats/session-a.jsonl', [
    head,
    ...messages,
    said(3, [{ text: '<state_snapshot>all</state_snapshot>' }]),
    said(4, [{ text: 'Got it.' }], 'gemini'),
    said(5, [{ text: 'Read @a' }]),
    { $patch: { removeIds: ['m1', 'm2'] } },
    { $set: { messages: [...messages, said(6, [{ text: 'Again' }])] } },
    { $rewindTo: 'm6' },
  ]);
  expect(story().slice(2)).toEqual(['compaction', 'prompt Again', `rewind ${iso(6)}`]);
  expect(totals()).toMatchObject({ inputTokens: 40, cacheReadTokens: 60, outputTokens: 7 });
});

test("Gemini CLI's folders that are named by a hash are known, or kept out", async () => {
  const chat = (folder: string, id: string, toolCalls = []) => {
    const messages = [
      { id: `${id} 1`, timestamp: iso(1), type: 'user', content: 'Hello' },
      { id: `${id} 2`, timestamp: iso(2), type: 'gemini', content: 'Yes', toolCalls },
    ];
    const whole = JSON.stringify({ sessionId: id, projectHash: folder, messages }, null, 2);
    put(`.gemini/tmp/${folder}/chats/session-${id}.json`, whole);
  };
  const projects = async () => {
    await importHistory([]);
    return Object.fromEntries(listStoredSessions().map(({ id, project }) => [id, project]));
  };
  const client = dirname(put('client/a.txt', ''));
  configure({ memory: { exclude: [client] } });
  chat(hash('sha256', client), 'excluded');
  put('.gemini/tmp/zoo/.project_root', '/zoo');
  chat(hash('sha256', '/zoo'), 'copied');
  chat(hash('sha256', '/farm'), 'read', [{ name: 'read_file', args: { file_path: '/farm/b/c' } }]);
  chat(hash('sha256', '/park'), 'later');
  expect(await projects()).toEqual({ copied: '/zoo', read: '/farm', later: '' });
  put('.gemini/tmp/park/.project_root', '/park');
  chat('park', 'later');
  expect(await projects()).toEqual({ copied: '/zoo', read: '/farm', later: '/park' });
});

test("pi's branch is a rewind, its own cost counts, and it is not handed off unasked", () => {
  const entry = (id: number, parentId, message) => ({
    type: 'message',
    id: `e${id}`,
    parentId,
    timestamp: iso(id),
    message,
  });
  const usage = { input: 10, output: 5, cost: { total: 0.25 } };
  grow(`.pi/agent/sessions/--zoo--/2026-01-01T00-00-00-000Z_${ID}.jsonl`, [
    { type: 'session', version: 3, id: ID, timestamp: iso(0), cwd: '/zoo' },
    entry(1, null, { role: 'user', content: 'One' }),
    entry(2, 'e1', { role: 'assistant', model: 'own', content: [{ text: 'Yes' }], usage }),
    entry(3, 'e2', { role: 'user', content: 'Two' }),
    entry(4, 'e2', { role: 'user', content: 'Three' }),
    { type: 'session_info', id: 'e5', parentId: 'e4', name: 'Counting' },
  ]);
  expect(story().slice(2)).toEqual(['prompt Two', `rewind ${iso(3)}`, 'prompt Three']);
  expect(totals()).toMatchObject({ usd: 0.25, estimatedUsd: 0 });
  const session = getStoredSession(ID);
  expect(session.title).toBe('Counting');
  const place = { cwd: '/zoo', branch: null, now: at(9) };
  expect(obstacleTo(handoffOf(session, new Map()), place)).toBe('perhaps still open');
});

test("opencode's reply is stored once it is whole, and a subagent's cost is its session's", () => {
  const database = connect(put('.local/share/opencode/opencode.db', ''));
  database.exec(`PRAGMA journal_mode = WAL;
    CREATE TABLE session_v2 (id, parent_id, directory, time_created, time_updated);
    CREATE TABLE session_message
      (id PRIMARY KEY, session_id, type, seq, time_created, time_updated, data);
    INSERT INTO session_v2
      VALUES ('ses_a', NULL, '/zoo', 1, 1), ('ses_b', 'ses_a', '/zoo/b', 1, 1)`);
  let clock = 0;
  const write = (session: string, seq: number, type: string, data, completed?: number) => {
    const whole = JSON.stringify({ ...data, time: { created: at(seq), completed } });
    database
      .prepare('INSERT OR REPLACE INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)')
      .run(`m${seq}`, session, type, seq, at(seq), at(++clock), whole);
    catchUp({ project: '/zoo' });
  };
  const reply = (text: string) => ({
    content: [{ type: 'text', text }],
    model: { id: 'own' },
    tokens: { input: 10, output: 5 },
    cost: 0.5,
  });
  write('ses_a', 1, 'user', { text: 'Count' });
  write('ses_a', 2, 'assistant', reply('There a'));
  write('ses_b', 3, 'assistant', reply('Nine'), 1);
  write('ses_a', 2, 'assistant', reply('There are nine'), 1);
  // An undo deletes what it takes back.
  database.exec("DELETE FROM session_message WHERE id = 'm2'");
  write('ses_a', 4, 'assistant', reply('Ten'), 1);
  database.close();
  expect(story('ses_a')).toEqual(['prompt Count', 'reply There are nine', 'reply Ten']);
  expect(reportUsage({ by: 'session' }).rows).toMatchObject([
    { key: 'ses_a', responses: 3, usd: 1.5, estimatedUsd: 0 },
  ]);
});

test("opencode's JSON files are read, and count once when it has copied them", async () => {
  // What version 1.1.65 wrote, as a path and its contents on each line.
  const recorded = readFileSync('test/agents/fixtures/opencode-1.1.65.jsonl', 'utf8');
  const files = recorded
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const write = (path, data) => put(`.local/share/opencode/${path}`, JSON.stringify(data, null, 2));
  const [[sessionPath, session]] = files;
  for (const [path, data] of files) write(path, data);
  put(`.local/share/opencode/${sessionPath}`, '{"id": "ses_');
  expect(await importHistory([])).toMatchObject({
    stored: { sessions: 0 },
    unreadable: [{ reason: expect.stringContaining('does not name its folder') }],
  });
  write(sessionPath, session);
  put(`.local/share/opencode/${sessionPath.replace('ses_', 'ses_torn')}`, '{"id": "ses_');
  const told = [
    'prompt Never wake the okapi',
    'tool echo "TypeError: no zebra"; exit 3 failed',
    'output TypeError: no zebra',
    'tool /zoo/pen.txt ok',
    'tool /zoo/pen.txt ok',
    'reply It sleeps.',
  ];
  expect(search('okapi', { project: '/zoo' })).toMatchObject([
    { agent: 'opencode', resume: `opencode --session ${session.id}` },
  ]);
  expect(story(session.id)).toEqual(told);
  expect(totals()).toMatchObject({ responses: 4, inputTokens: 400 });

  const database = connect(put('.local/share/opencode/opencode.db', ''));
  database.exec(`CREATE TABLE session (id, parent_id, directory, time_created, time_updated);
    CREATE TABLE message (id, session_id, time_created, time_updated, data);
    CREATE TABLE part (id, message_id, data);
    INSERT INTO session VALUES ('${session.id}', NULL, '/zoo', ${session.time.created}, 1)`);
  for (const [, data] of files.slice(1)) {
    const [table, ...values] = data.role
      ? ['message VALUES (?, ?, ?, 1, ?)', session.id, data.time.created]
      : ['part VALUES (?, ?, ?)', data.messageID];
    database.prepare(`INSERT INTO ${table}`).run(data.id, ...values, JSON.stringify(data));
  }
  database.close();
  expect(await importHistory([])).toMatchObject({ files: 1, skipped: { duplicates: 6 } });
  expect(story(session.id)).toEqual(told);
  expect(totals()).toMatchObject({ responses: 4, inputTokens: 400 });
});

test('an old session of an agent that has no hooks is found when it goes on', () => {
  const piFile = (number: number, ...texts: string[]) =>
    put(`.pi/agent/sessions/--zoo--/2026-01-01T00-00-00-000Z_s${number}.jsonl`, [
      { type: 'session', id: `s${number}`, cwd: '/zoo' },
      ...texts.map((content, index) => ({
        ...{ type: 'message', id: `${number} ${index}`, timestamp: iso(number) },
        message: { role: 'user', content },
      })),
    ]);
  utimesSync(piFile(0, 'Feed the llama'), 1, 1);
  for (let number = 1; number <= 200; number++) piFile(number, 'Hello');
  catchUp('all');
  writeFileSync(belayPath('belay-hook.sh'), '');
  piFile(0, 'Feed the llama', 'Shear the alpaca');
  expect(search('alpaca')).toMatchObject([{ sessionId: 's0' }]);
});

test("an old Codex session is left to belay's hooks only once they are trusted", () => {
  const session = (number: number, ...texts: string[]) => {
    const id = `${ID.slice(0, -3)}${100 + number}`;
    const said = texts.map((message) => ['event_msg', { type: 'user_message', message }]);
    return put(rollout(id), stamped([['session_meta', { id, cwd: '/zoo' }], ...said], number));
  };
  utimesSync(session(0, 'Feed the llama'), 1, 1);
  for (let number = 1; number <= 200; number++) session(number, 'Hello');
  catchUp('all');
  writeFileSync(belayPath('belay-hook.sh'), '');
  const Stop = [{ hooks: [] }, { hooks: [{ command: 'sh belay-hook.sh Stop codex' }] }];
  const hooks = put('.codex/hooks.json', JSON.stringify({ hooks: { Stop } }));
  const trust = (index: number) =>
    put('.codex/config.toml', `[hooks.state."${hooks}:stop:${index}:0"]\ntrusted_hash = "x"\n`);
  session(0, 'Feed the llama', 'Shear the alpaca');
  trust(1);
  expect(search('alpaca')).toEqual([]);
  trust(0);
  expect(search('alpaca')).toHaveLength(1);
});

test("a database that cannot be read is named, and stops no other agent's history", async () => {
  const path = put('.local/share/opencode/opencode.db', 'This is not a database. '.repeat(50));
  put(rollout(ID), stamped(OLD_CODEX));
  expect(await importHistory([])).toMatchObject({
    stored: { sessions: 1 },
    unreadable: [{ path, reason: expect.stringContaining('not a database') }],
  });
});

test("opencode's sessions that speak in the same millisecond each keep their own words", () => {
  const database = connect(put('.local/share/opencode/opencode.db', ''));
  database.exec(`CREATE TABLE session_v2 (id, parent_id, directory, time_created, time_updated);
    CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data)`);
  for (const [id, parent, text] of [
    ['ses_a', null, 'Feed the zebra'],
    ['ses_b', null, 'Count the sheep'],
    ['ses_c', 'ses_a', 'Find hay'],
    ['ses_d', 'ses_a', 'Find oat'],
  ]) {
    database.prepare("INSERT INTO session_v2 VALUES (?, ?, '/zoo', 1, 1)").run(id, parent);
    database
      .prepare("INSERT INTO session_message VALUES (?1, ?1, 'user', 1, 1, 1, ?2)")
      .run(id, JSON.stringify({ text, time: { created: at(1) } }));
  }
  database.close();
  catchUp('all');
  const texts = (id: string) => readEntries(id, { subagentProse: true }).map(({ text }) => text);
  expect(texts('ses_a').sort()).toEqual(['Feed the zebra', 'Find hay', 'Find oat']);
  expect(texts('ses_b')).toEqual(['Count the sheep']);
});
