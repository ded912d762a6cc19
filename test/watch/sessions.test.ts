import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { claudePath } from '../../src/agents/claude/paths.ts';
import { codexPath } from '../../src/agents/codex/paths.ts';
import { ensureFolder } from '../../src/os/paths.ts';
import { pidNamespace, readProcess } from '../../src/os/process.ts';
import { openStore, storePath } from '../../src/store/database.ts';
import { writeFiles } from '../../src/testing/scratch.ts';
import { widthOf } from '../../src/ui/cli/table.ts';
import { statusLines } from '../../src/ui/cli/watch/status-table.ts';
import { beginHold } from '../../src/watch/announced.ts';
import { BLIP_MS, follow, Settler } from '../../src/watch/follow.ts';
import { jumpTo } from '../../src/watch/jump.ts';
import { readRecords, recordHook } from '../../src/watch/records.ts';
import {
  dismissSession,
  findSession,
  listCrashed,
  listSessions,
} from '../../src/watch/sessions.ts';
import { markStep } from '../../src/watch/steps.ts';
import { watchSchema } from '../../src/watch/store.ts';
import { call } from '../memory/transcripts.ts';
import { standIn } from './stand-in.ts';

const DAY = 86_400_000;

describe('liveness', () => {
  test('a pid that now belongs to another process has ended', () => {
    const session = standIn({ procStart: '1' });
    session.status('busy');
    expect(listSessions()).toEqual([]);
    expect(findSession(session.id).state).toBe('ended');
  });

  test('a zombie has ended', async () => {
    const parent = spawn('sh', ['-c', 'sleep 600 & echo $!; exec sleep 600']);
    onTestFinished(() => void parent.kill());
    const pid = Number((await once(parent.stdout, 'data'))[0]);
    const session = standIn({ pid, procStart: readProcess(pid)?.start });
    await expect.poll(() => readFileSync(`/proc/${parent.pid}/comm`, 'utf8')).toBe('sleep\n');
    session.status('busy');
    expect(findSession(session.id).state).toBe('working');
    process.kill(pid, 'SIGKILL');
    await expect.poll(() => readProcess(pid)?.zombie).toBe(true);
    expect(findSession(session.id).state).toBe('ended');
  });

  test('a process in another container, or suspended, is unknown, with the reason', async () => {
    const contained = standIn({ pidDomain: 'linux:0:pid:[1]' });
    contained.status('busy');
    expect(findSession(contained.id)).toMatchObject({
      state: 'unknown',
      detail: expect.stringContaining('container'),
    });
    contained.hook('SessionEnd', { reason: 'other' }, Date.now() + 1);
    expect(findSession(contained.id).state).toBe('ended');
    const suspended = standIn();
    suspended.status('busy');
    process.kill(suspended.pid, 'SIGSTOP');
    await expect
      .poll(() => findSession(suspended.id))
      .toMatchObject({ state: 'unknown', detail: 'its process is suspended' });
  });

  test('a session of another machine that shares the home folder is unknown, not crashed', () => {
    const pidDomain = `linux:${'ab'.repeat(16)}:${pidNamespace()}`;
    const remote = standIn({ pidDomain, procStart: '1' });
    remote.status('busy');
    expect(listSessions()).toMatchObject([
      { id: remote.id, state: 'unknown', detail: expect.stringContaining('another machine') },
    ]);
    expect(listCrashed()).toEqual([]);
  });

  test('a session resumed after a kill is one session, in its new process', async () => {
    const first = standIn();
    first.status('busy');
    first.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'ls' } });
    await first.kill();
    const second = standIn({ id: first.id });
    second.status('idle');
    expect(listSessions({ all: true })).toMatchObject([{ pid: second.pid, state: 'idle' }]);
  });

  test('a killed Codex has crashed, though a hook spoke after its last write', () => {
    const [sessionId, at] = ['01a2cb6a-943a-7133-80bd-3468d966e35d', Date.now()];
    const payload = { type: 'task_complete' };
    const timestamp = new Date(at + 30_000).toISOString();
    const record = { timestamp, type: 'event_msg', payload };
    const transcriptPath = codexPath(
      `sessions/2027/01/01/rollout-2027-01-01T00-00-00-${sessionId}.jsonl`,
    );
    writeFiles(codexPath(), {
      [`thread-writer-locks/${sessionId}.lock`]: '',
      [transcriptPath]: `{"type":"session_meta","payload":{"cwd":"/"}}\n${JSON.stringify(record)}\n`,
    });
    const { pid } = spawnSync('true');
    recordHook(
      { name: 'Stop', sessionId, cwd: '/', transcriptPath, lastMessage: '', running: [] },
      { agent: 'codex', pid, entrypoint: 'cli', attended: true, shared: true },
      at + 60_000,
    );
    expect(listCrashed()).toMatchObject([{ detail: expect.stringContaining('was killed') }]);
  });
});

describe('evidence that cannot be believed', () => {
  test('a status that we do not know hands over to the transcript', () => {
    const session = standIn();
    session.status('pondering');
    session.prompt('go');
    expect(findSession(session.id).state).toBe('working');
    expect(listSessions({ now: Date.now() + DAY })).toMatchObject([{ state: 'unknown' }]);
  });

  test('a status file that the transcript contradicts gives unknown', () => {
    const session = standIn();
    session.status('idle', { statusUpdatedAt: Date.now() - 50_000 });
    session.reply('still going');
    expect(findSession(session.id)).toMatchObject({
      state: 'unknown',
      detail: expect.stringContaining('gone on'),
    });
  });

  test('damaged files hide no other session', () => {
    const session = standIn();
    session.status('busy');
    session.prompt('first');
    writeFileSync(session.transcript, '\0\0\n[1]\n{"type":"user","timest', { flag: 'a' });
    writeFileSync(claudePath('sessions', '1.json'), '{"pid":');
    writeFileSync(
      claudePath('sessions', '2.json'),
      '{"pid":2,"sessionId":"x","startedAt":1e99,"status":7}',
    );
    expect(listSessions()).toContainEqual(
      expect.objectContaining({ id: session.id, state: 'working', title: 'first' }),
    );
  });
});

describe('a store in trouble', () => {
  const status = () =>
    spawnSync(process.execPath, ['dist/belay.cjs', 'status'], { encoding: 'utf8' });

  test('status reads on while another process has the write lock', () => {
    const session = standIn();
    session.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'make' } });
    session.status('waiting', { waitingFor: 'permission prompt', statusUpdatedAt: Date.now() });
    expect(openStore(watchSchema).transaction(status).stdout).toContain('permission: Bash: make');
  });

  test('a damaged store is named with its fix, and never passes for no sessions', () => {
    standIn().status('busy');
    ensureFolder();
    writeFileSync(storePath(watchSchema), 'not a database'.repeat(500));
    expect(status()).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(/watch\.db is damaged.*\nRun `belay repair`/),
    });
    rmSync(storePath(watchSchema));
    expect(status().stdout).toContain('working');
  });
});

describe('the list', () => {
  test.each([0, 100_000])(
    'a first call that was written before its prompt and %d more bytes is still shown',
    (bytes) => {
      const session = standIn();
      session.append(call('t1', 'Bash', { command: 'npm publish' }));
      session.append({ type: 'attachment', text: 'x'.repeat(bytes) });
      session.prompt('Publish it', Date.now() - 500);
      session.status('waiting', { waitingFor: 'permission prompt' });
      expect(listSessions()).toMatchObject([{ state: 'blocked', detail: 'Bash: npm publish' }]);
    },
  );

  test('blocked and failed come first, then unseen turns, then the rest by start time', () => {
    const [late, early, finished, failed, blocked] = [5, 9, 3, 2, 1].map((age) =>
      standIn({ startedAt: Date.now() - age * 60_000 }),
    );
    late.status('busy');
    early.status('idle');
    finished.reply('Two things.\n\nShall I merge it?\n```');
    finished.status('idle');
    failed.hook('StopFailure', {
      error: 'rate_limit',
      last_assistant_message: "You've hit your limit",
    });
    failed.status('idle');
    blocked.status('waiting', { waitingFor: 'permission prompt' });
    expect(listSessions().map(({ id }) => id)).toEqual(
      [blocked, failed, finished, early, late].map(({ id }) => id),
    );
    expect(findSession(finished.id)).toMatchObject({ unseen: true, detail: 'Shall I merge it?' });

    dismissSession(finished.id);
    expect(findSession(finished.id).unseen).toBe(false);
    finished.reply('Merged.', Date.now() + 5);
    expect(findSession(finished.id).unseen).toBe(true);
  });

  test('on a short screen the urgent rows stay, and the rest are counted', () => {
    for (let count = 0; count < 4; count++) standIn().status('busy');
    standIn().status('waiting', { waitingFor: 'input needed' });
    expect(statusLines(listSessions(), { height: 6 })).toHaveLength(6);
    expect(statusLines(listSessions(), { height: 4 }).join('\n')).toMatch(
      /^▲ blocked.*\n {2}question\n● working.*\n… and 3 more$/,
    );
  });

  test('agents are named only where there are several', () => {
    standIn().status('busy');
    const [one] = listSessions();
    const notes = (...agents) =>
      statusLines(
        agents.map((agent) => ({ ...one, agent })),
        {},
      ).filter((line) => /^ /.test(line));
    expect(notes('claude', 'claude', null)).toEqual([]);
    expect(notes('claude', 'codex')).toEqual(['  claude', '  codex']);
  });

  test('a headless run shows only with --all, unless it is a step', () => {
    const run = standIn({ entrypoint: 'sdk-cli' });
    run.status(undefined);
    standIn({ entrypoint: 'claude-vscode' }).status('idle');
    expect(listSessions().map(({ kind }) => kind)).toEqual(['interactive']);
    expect(findSession(run.id)).toMatchObject({ kind: 'headless', state: 'working' });
    markStep({ sessionId: run.id, runId: 'r1', name: 'build' });
    expect(listSessions()).toContainEqual(
      expect.objectContaining({ kind: 'step', runId: 'r1', title: 'build' }),
    );
  });

  test('a held session is working, on what it waits for', () => {
    const session = standIn();
    session.status('idle');
    const release = beginHold(session.id, 'waiting for make');
    expect(findSession(session.id)).toMatchObject({ state: 'working', detail: 'waiting for make' });
    release();
    expect(findSession(session.id).state).toBe('idle');
  });

  test('a chosen title outranks the first request, however long the transcript', () => {
    const session = standIn();
    session.status('idle');
    session.prompt('<command-name>/clear</command-name>');
    session.prompt('Fix the retry bug');
    session.reply('x'.repeat(1_000_000));
    expect(findSession(session.id).title).toBe('Fix the retry bug');
    session.append({ type: 'custom-title', customTitle: 'retries' });
    session.append({ type: 'ai-title', aiTitle: 'Retry logic' });
    expect(findSession(session.id).title).toBe('retries');
  });

  test('an id may be a prefix or a name, and an unclear one is refused', () => {
    standIn({ id: 'abc1', name: 'api-4f' }).status('idle');
    standIn({ id: 'abc2' }).status('idle');
    expect(findSession('api-4f').id).toBe('abc1');
    expect(() => findSession('abc')).toThrow('fits several sessions: abc1, abc2');
    expect(() => findSession('')).toThrow('There is no session');
  });

  test("a session's text is redacted, clipped, and cannot reach the terminal as escapes", () => {
    const secret = `ghp_${'a1B2'.repeat(9)}`;
    const session = standIn({ cwd: '/src/\x1b[2Jevil', name: 'a\x1b]0;title\x07b' });
    session.prompt(`\x1b[31mred\u202e ${'用户😀'.repeat(500)}`);
    session.hook('PermissionRequest', {
      tool_name: 'Bash',
      tool_input: { command: `${'x '.repeat(140)}${secret}` },
    });
    session.status('waiting', { waitingFor: 'permission prompt' });
    const [shown] = listSessions();
    expect(JSON.stringify([shown, readRecords(session.id)])).not.toContain('ghp_');
    expect(shown.title?.isWellFormed()).toBe(true);
    const lines = statusLines([shown], { columns: 80 });
    expect(lines.join('')).not.toMatch(/\p{Cc}|\u202e/u);
    expect(Math.max(...lines.map(widthOf))).toBeLessThanOrEqual(80);
  });
});

test("records are bounded, and a dead session's are swept after a week", async () => {
  const [dead, living] = [standIn(), standIn()];
  const now = Date.now();
  dead.hook('SessionStart', { source: 'startup' }, now);
  for (let agent = 0; agent < 300; agent++)
    living.hook('SubagentStop', { agent_id: `a${agent}` }, now + agent);
  await dead.kill();
  standIn().hook('Stop', {}, now + 8 * DAY);
  expect(readRecords(dead.id)).toEqual([]);
  expect(readRecords(living.id)).toHaveLength(200);
});

describe('following', () => {
  test('a blip is never shown, and a lasting change is', () => {
    const settler = new Settler();
    const shown = (state, at) => settler.settle([{ id: 'a', state }], at).sessions[0].state;
    expect([shown('working', 0), shown('idle', 1000), shown('working', 1020)]).toEqual([
      'working',
      'working',
      'working',
    ]);
    expect([shown('idle', 2000), shown('idle', 2000 + BLIP_MS)]).toEqual(['working', 'idle']);
  });

  test('it notices a transcript that is created after the last change of status', async () => {
    const stop = new AbortController();
    const session = standIn();
    session.status('busy');
    const titles = [];
    const following = follow(
      ([first]) => first.title,
      (title) => titles.push(title),
      stop.signal,
    );
    session.prompt('Fix the retry bug');
    // Well before the periodic refresh would find it.
    await expect.poll(() => titles, { timeout: 15_000 }).toEqual([null, 'Fix the retry bug']);
    stop.abort();
    await following;
  });

  test('it reports a first session, each change once, and a kill', async () => {
    const stop = new AbortController();
    const seen: string[] = [];
    const following = follow(
      (sessions) => sessions.map(({ state }) => state).join(),
      (states) => seen.push(states),
      stop.signal,
    );
    const session = standIn();
    session.status('busy');
    await expect.poll(() => seen.at(-1)).toBe('working');
    session.status('busy');
    session.status('waiting', { waitingFor: 'input needed' });
    await expect.poll(() => seen.at(-1)).toBe('blocked');
    await session.kill();
    await expect.poll(() => seen).toEqual(['', 'working', 'blocked', '']);
    stop.abort();
    await following;
  });
});

test('a jump to an ended session offers to resume it only while it has a transcript', async () => {
  const session = standIn();
  session.hook('SessionStart', { source: 'startup' });
  await session.kill();
  await expect(jumpTo(findSession(session.id))).rejects.toMatchObject({
    message: 'That session has ended.',
    fix: undefined,
  });
  session.prompt('hello');
  await expect(jumpTo(findSession(session.id))).rejects.toMatchObject({
    fix: `To go on with it: claude --resume ${session.id}`,
  });
});
