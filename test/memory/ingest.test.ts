import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { asOwnContext } from '../../src/domain/context-mark.ts';
import { importHistory } from '../../src/memory/import.ts';
import { catchUp } from '../../src/memory/ingest/catch-up.ts';
import { checkRecentWords, pendingHistory } from '../../src/memory/ingest/health.ts';
import { search } from '../../src/memory/search/search.ts';
import { readEntries } from '../../src/memory/store/entries.ts';
import { noteRelayed } from '../../src/memory/store/relayed.ts';
import { openMemory } from '../../src/memory/store/schema.ts';
import { getStoredSession, listStoredSessions } from '../../src/memory/store/sessions.ts';
import { readSessionCosts, readSessionUsage } from '../../src/memory/store/usage.ts';
import { belayPath } from '../../src/os/paths.ts';
import { closeStores, Store } from '../../src/store/database.ts';
import { listFaults } from '../../src/store/faults.ts';
import { markStep } from '../../src/watch/steps.ts';
import { configure } from '../support/config.ts';
import { git, makeRepo } from '../support/repo.ts';
import {
  assistant,
  BELAY,
  belay,
  call,
  filesHolding,
  folder,
  json,
  result,
  start,
  stopHook,
  textsOf,
  transcript,
  user,
} from './transcripts.ts';

const fixture = (name) => `test/memory/fixtures/transcript-${name}.jsonl`;
const byPrefix = (prefix) => listStoredSessions().find((session) => session.id.startsWith(prefix));
/** Variables under which Node runs this script first. */
function preloading(script) {
  const path = join(process.env.HOME, 'preload.cjs');
  writeFileSync(path, script);
  return { NODE_OPTIONS: `--require ${JSON.stringify(path)}` };
}

const numbered = (count, filler = '') =>
  Array.from({ length: count }, (_, index) => `message ${index}${filler}`);

describe('a growing transcript', () => {
  test('gives the same store wherever its writing is cut', () => {
    fc.assert(
      fc.property(fc.array(fc.nat(3000), { maxLength: 6 }), (cuts) => {
        const session = transcript();
        const records = [
          'héllo 😀\u2028there',
          call('a', 'Bash', { command: 'make' }),
          result('a', 'no', { error: true }),
        ];
        const bytes = Buffer.from(
          session.lines([
            ...records,
            call('q', 'AskUserQuestion', {}),
            result('q', '"Why?"="So". '),
            assistant('bye'),
          ]),
        );
        for (const cut of [...cuts.sort((a, b) => a - b), bytes.length]) {
          appendFileSync(session.path, bytes.subarray(statSync(session.path).size, cut));
          catchUp({ transcript: session.path });
        }
        expect(readEntries(session.id).map((entry) => [entry.text, entry.outcome])).toEqual([
          ['héllo 😀\u2028there', undefined],
          ['make', 'failed'],
          ['no', undefined],
          ['', 'ok'],
          ['So', undefined],
          ['bye', undefined],
        ]);
        expect(getStoredSession(session.id).prompts).toBe(2);
      }),
      { seed: 1, numRuns: 25 },
    );
  });

  test('is read from its offset, and a reply that missed Stop is stored once', async () => {
    const session = transcript(numbered(20));
    await stopHook(session);
    session.append(assistant('late'));
    expect(await importHistory([])).toMatchObject({
      stored: { messages: 1 },
      skipped: { duplicates: 0 },
    });
    await stopHook(session);
    expect(textsOf(session.id)).toEqual([...numbered(20), 'late']);
  });

  test('that lags behind Stop is waited for, though not for ever', { tags: 'long' }, async () => {
    const session = transcript(['one']);
    // With its clock stopped, the hook waits however slow this process is.
    const env = preloading('process.uptime = () => 1;');
    const stopping = stopHook(session, { last_assistant_message: 'late' }, env);
    await expect.poll(() => textsOf(session.id)).toEqual(['one']);
    session.append(assistant('late'));
    await stopping;
    expect(textsOf(session.id)).toEqual(['one', 'late']);

    const silent = transcript(['two']);
    await stopHook(silent, { last_assistant_message: 'never written' });
    expect(textsOf(silent.id)).toEqual(['two']);
    expect(listFaults()).toEqual([]);
  });

  test('has only its first prompt put before a reply that was written earlier', () => {
    const earlier = (text) => user(text, { timestamp: '2026-03-10T11:00:00.000Z' });
    const session = transcript([assistant('one'), earlier('first')]);
    catchUp('all');
    session.append(assistant('two'), earlier('second'));
    catchUp('all');
    expect(textsOf(session.id)).toEqual(['first', 'one', 'two', 'second']);
  });

  test('that is truncated or replaced loses nothing and repeats nothing', () => {
    const session = transcript(['one', 'two']);
    catchUp('all');
    const [first] = readFileSync(session.path, 'utf8').split(/(?<=\n)/);
    for (const content of [
      first,
      first + session.lines(['six']),
      first + session.lines(['ten']),
      session.lines(numbered(9)),
    ]) {
      writeFileSync(session.path, content);
      execFileSync('touch', ['-t', `2026010100${10 + textsOf(session.id).length}`, session.path]);
      catchUp('all');
    }
    expect(textsOf(session.id)).toEqual(['one', 'two', 'six', 'ten', ...numbered(9)]);
  });

  test('is read in part when the time is up or the store is held, and in full later', () => {
    const session = transcript(['one']);
    expect(catchUp({ transcript: session.path }, { budgetMs: -1 })).toEqual({ partial: true });
    const other = new Store(openMemory().path);
    other.transaction(() =>
      expect(catchUp({ folder: session.cwd }, { budgetMs: 200 })).toEqual({ partial: true }),
    );
    other.close();
    expect(catchUp({ folder: session.cwd }, { budgetMs: 60_000 })).toEqual({ partial: false });
    expect(textsOf(session.id)).toEqual(['one']);
  });
});

describe('odd files', () => {
  test('oversized, broken and torn lines are counted, and the rest is kept', async () => {
    const session = transcript([
      'before\0 nul \ud83d',
      result('x', 'y'.repeat(17 * 2 ** 20)),
      result('x', 'y'.repeat(2 ** 20)),
    ]);
    appendFileSync(
      session.path,
      `not json\n${'\0'.repeat(99)}${session.lines(['after a power cut'])}`,
    );
    appendFileSync(session.path, `{"parentUuid":"torn${session.lines(['after a kill'])}{"half`);
    expect((await importHistory([])).skipped).toMatchObject({
      oversizedLines: 1,
      malformedLines: 1,
      unknownRecords: 0,
    });
    expect(textsOf(session.id)).toEqual([
      expect.stringMatching(/^before nul \ufffd?$/),
      'after a power cut',
      'after a kill',
    ]);
  });

  test.each([
    ['a BOM', (text) => `\ufeff${text}`],
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['CR', (text) => text.replaceAll('\n', '\r')],
    ['blank lines', (text) => `\n${text.replaceAll('\n', '\n \n')}`],
    ['no last newline', (text) => text.trimEnd()],
    ['UTF-16LE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['UTF-16BE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
  ])('a transcript saved with %s reads the same', async (_, save) => {
    const session = transcript(['café', assistant('olé')]);
    writeFileSync(session.path, save(readFileSync(session.path, 'utf8')));
    expect((await importHistory([])).skipped.malformedLines).toBe(0);
    expect(textsOf(session.id)).toEqual(['café', 'olé']);
  });

  test('a line that is not UTF-8 is skipped and counted, and never stored garbled', async () => {
    const session = transcript(['plain', 'café']);
    writeFileSync(session.path, readFileSync(session.path, 'utf8'), 'latin1');
    expect((await importHistory([])).skipped.malformedLines).toBe(1);
    expect(textsOf(session.id)).toEqual(['plain']);
  });

  test('import always names a file that is not JSON Lines, and keeps the rest', async () => {
    const [good, bad] = [transcript(['fine']), transcript(['pretty'])];
    writeFileSync(bad.path, JSON.stringify(JSON.parse(readFileSync(bad.path, 'utf8')), null, 2));
    for (const _ of [1, 2]) {
      expect(await belay(['import'])).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining(`${bad.id}.jsonl: it is not JSON Lines`),
      });
    }
    expect(textsOf(good.id)).toEqual(['fine']);
    await expect(importHistory(['/no/such'])).rejects.toThrow('/no/such does not exist');
  });
});

describe('whose words they are', () => {
  test('a recorded interactive session', async () => {
    await importHistory([fixture('interactive-prompts')]);
    const words = textsOf(byPrefix('2169').id, { kinds: ['prompt'] });
    expect(words.map((text) => text.slice(0, 18)).join('|')).toBe(
      '-FIRST prompt|line one\nline two|<pasted_content id|half typedINJECTED|AFTERSTASH|SLOW|' +
        'TYPEDMID|hi|TYPEDHOLD|PERM|no, do not do that|SLOW|SLOW|LONGBG',
    );
  });

  test("a step's prompts are a program's, but for those that belay passed on", () => {
    const session = transcript(['Always do the task', 'use the v2 API']);
    markStep({ sessionId: session.id, runId: 'r1', name: 'build' });
    noteRelayed(session.id, 'use the v2 API\n');
    catchUp('all');
    expect(readEntries(session.id).map((entry) => entry.author)).toEqual(['program', 'person']);
  });

  test("belay's own context is not stored again", () => {
    const context = asOwnContext('Rule: tabs');
    const injected = {
      type: 'attachment',
      attachment: { type: 'hook_additional_context', content: [context] },
    };
    const session = transcript([injected, user(context), `${context}go`]);
    catchUp('all');
    expect(textsOf(session.id)).toEqual(['go']);
  });

  test("a subagent's file belongs to its parent, in order of time", () => {
    const parent = transcript(['explore']);
    const path = join(parent.path.replace('.jsonl', ''), 'subagents', 'agent-a1.jsonl');
    const side = { isSidechain: true, agentId: 'a1', cwd: '/elsewhere', gitBranch: 'side' };
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      parent.lines([user('look', side), { ...call('e', 'Edit', { file_path: 'a.ts' }), ...side }]),
    );
    parent.append(assistant('found'));
    catchUp({ transcript: parent.path });
    expect(listStoredSessions()).toMatchObject([
      { id: parent.id, cwd: parent.cwd, branch: 'main', prompts: 1 },
    ]);
    expect(textsOf(parent.id)).toEqual(['explore', 'a.ts', 'found']);
    expect(textsOf(parent.id, { subagentProse: true })).toEqual([
      'explore',
      'look',
      'a.ts',
      'found',
    ]);
    expect(readSessionUsage(getStoredSession(parent.id))).toHaveLength(2);
  });

  test('a secret is masked before a command is cut, and counted', async () => {
    const key = `ghp_${'aB3x'.repeat(9)}`;
    transcript([
      call('a', 'Bash', { command: `echo ${'x'.repeat(480)} ${key}` }),
      `use ${key}`,
      { type: 'ai-title', aiTitle: key },
    ]);
    expect((await importHistory([])).redacted).toBe(2);
    expect(await filesHolding('aB3xaB3x')).toEqual([]);
  });
});

test('what the person rewound is left out of the brief, and kept in the record', async () => {
  const session = transcript(['Add a cache.', assistant('Which kind?')]);
  session.append(
    user('From now on use Redis.', { parentUuid: 'asked' }),
    call('w', 'Write', { file_path: 'kv.ts' }),
  );
  await importHistory([]);
  session.append(...numbered(80, ' about Redis'));
  await importHistory([]);
  session.append(user('Use a plain Map.', { parentUuid: 'asked' }), assistant('Done.'));
  const { stdout } = await belay(['brief', session.id]);
  expect(stdout).toMatch(/Add a cache.*Use a plain Map.*kv\.ts/s);
  expect(stdout).not.toContain('Redis');
  expect((await belay(['show', session.id])).stdout).toMatch(/Redis.*rewound.*Map/s);
});

describe('forks', () => {
  test('store shared history once, count it for the parent, and still read it all', () => {
    const rows = [9, 9, 159].map((output_tokens) =>
      assistant([], { id: 'm1', usage: { output_tokens } }),
    );
    const parent = transcript(['shared', ...rows]);
    const fork = parent.fork('only the fork');
    parent.append('only the parent');
    catchUp({ transcript: fork.path });
    catchUp('all');
    expect(textsOf(fork.id)).toEqual(['shared', 'only the fork']);
    expect(textsOf(parent.id)).toEqual(['shared', 'only the parent']);
    expect(search('shared').map((found) => found.sessionId)).toEqual([parent.id]);
    expect(
      [parent, fork].map(({ id }) =>
        readSessionUsage(getStoredSession(id)).map((row) => row.output),
      ),
    ).toEqual([[159], []]);
  });

  test('made after a compaction have the earlier words, which their file lacks', async () => {
    for (const name of ['fork-after-compact', 'fork', 'resume-compact']) {
      const [, id] = /"sessionId":"([^"]+)"/.exec(readFileSync(fixture(name), 'utf8'));
      copyFileSync(fixture(name), join(folder('in'), `${id}.jsonl`));
    }
    await importHistory([folder('in')]);
    const prompts = (prefix) => textsOf(byPrefix(prefix).id, { kinds: ['prompt'] });
    expect(prompts('3050')).toEqual([...prompts('395e'), 'FORK2']);
    expect(prompts('8389')).toEqual([
      ...prompts('395e').slice(0, -1),
      expect.stringContaining('FORK'),
    ]);
    expect(readSessionCosts(byPrefix('395e')).map((cost) => cost.totalUsd.toFixed(3))).toEqual([
      '0.012',
      '0.036',
      '0.048',
      '0.054',
    ]);
  });
});

describe('projects', () => {
  test('a folder, its subfolder and its worktree are one, and a namesake another', () => {
    const [app, other, tree] = [
      makeRepo(undefined, folder('a/app')),
      folder('b/app'),
      join(process.env.HOME, 'tree'),
    ];
    git(app, 'worktree', 'add', tree);
    for (const cwd of [app, other, folder('a/app/web'), tree]) transcript(['needle'], { cwd });
    expect(search('needle', { project: app })).toHaveLength(3);
    expect(new Set(search('needle').map((found) => found.project))).toEqual(new Set([app, other]));
  });

  test('an excluded one leaves no trace, and is imported once it is allowed', async () => {
    configure({ memory: { exclude: ['~/client-*/'] } });
    const secret = transcript(['confidential'], { cwd: folder('client-zed/api') });
    transcript(['public'], { cwd: folder('clients') });
    const subagent = join(dirname(secret.path), 'agent-a1.jsonl');
    writeFileSync(
      subagent,
      secret.lines([user('confidential too', { isSidechain: true, cwd: '/tmp' })]),
    );
    await stopHook(secret);
    expect(await json(['import'])).toMatchObject({
      stored: { messages: 1 },
      skipped: { excludedFiles: 2 },
    });
    expect(await filesHolding('confidential')).toEqual([]);
    expect(await filesHolding('client-zed')).not.toContain('memory.db');
    configure({});
    expect((await json(['import'])).stored.messages).toBe(2);
  });

  test('what a session says while it is in an excluded one stays out', async () => {
    configure({ memory: { exclude: ['~/client'] } });
    const inside = { cwd: folder('client/api') };
    const session = transcript(['before', user('confidential', inside)], { cwd: folder('') });
    await stopHook(session);
    session.append(user('confidential too', inside), 'after');
    writeFileSync(
      join(dirname(session.path), 'agent-a1.jsonl'),
      session.lines([user('confidential task', { isSidechain: true, ...inside })]),
    );
    await json(['import']);
    expect(textsOf(session.id, { subagentProse: true })).toEqual(['before', 'after']);
    expect(await filesHolding('confidential')).toEqual([]);
  });

  test("an excluded one's removed worktree stays out, until it is allowed", async () => {
    const [repo, tree] = [makeRepo(undefined, folder('client')), join(process.env.HOME, 'tree')];
    git(repo, 'worktree', 'add', tree);
    configure({ memory: { exclude: ['~/client'] } });
    await stopHook(transcript(['confidential'], { cwd: tree }));
    git(repo, 'worktree', 'remove', tree);
    expect(await json(['import'])).toMatchObject({
      stored: { messages: 0 },
      skipped: { excludedFiles: 1 },
    });
    configure({});
    expect((await json(['import'])).stored.messages).toBe(1);
  });
});

describe('hard times', () => {
  test('eight hooks at once on a new store lose nothing and repeat nothing', async () => {
    const sessions = [1, 2, 3, 4].map(() => transcript(numbered(200)));
    await Promise.all([...sessions, ...sessions].map((session) => stopHook(session)));
    expect(listFaults()).toEqual([]);
    for (const { id } of sessions) expect(textsOf(id)).toEqual(numbered(200));
  });

  test('an import killed in mid-file is finished by the next one', { tags: 'long' }, async () => {
    const words = numbered(6000, ' filler'.repeat(150));
    const session = transcript(words);
    const env = preloading(`const fs = require('node:fs'), { readSync } = fs;
      let bytes = 0;
      fs.readSync = (...all) => {
        if (bytes > 5e6) process.kill(process.pid, 'SIGKILL');
        const count = readSync(...all);
        bytes += count;
        return count;
      };`);
    expect((await belay(['import'], { env })).exitCode).toBeNull();
    const { prompts } = getStoredSession(session.id);
    expect(prompts).toBeLessThan(words.length);
    expect(await importHistory([])).toMatchObject({
      stored: { messages: words.length - prompts },
      skipped: { duplicates: 0 },
    });
    expect(textsOf(session.id).join()).toBe(words.join());
  });

  test('a long import, which reads in a thread, stores what a short one does', async () => {
    configure({ memory: { exclude: ['~/client'] }, redact: { patterns: ['ACME-\\d+'] } });
    transcript(['kept out'], { cwd: folder('client') });
    const said = (index) => numbered(20, ` of ACME-${index} é${' filler'.repeat(200)}`);
    const paths = Array.from({ length: 110 }, (_, index) => transcript(said(index)).path);
    writeFileSync(join(dirname(paths[0]), 'broken.jsonl'), 'not\nJSON\n');
    const elsewhere = { env: { BELAY_HOME: folder('other-belay') } };
    copyFileSync(belayPath('config.json'), join(elsewhere.env.BELAY_HOME, 'config.json'));
    expect(await json(['import'], elsewhere)).toMatchObject({
      stored: { sessions: 110, messages: 2200 },
      redacted: 2200,
      skipped: { excludedFiles: 1, malformedLines: 2 },
      unreadable: [{ path: expect.stringContaining('broken') }],
    });
    expect((await json(['import'], elsewhere)).stored.messages).toBe(0);
    catchUp('all');
    const exported = async (options?) =>
      (await belay(['export'], options)).stdout.split('\n').slice(1).sort().join('\n');
    expect((await exported(elsewhere)) === (await exported())).toBe(true);
  });

  test.each([0, 100])('a full disk is named, and nothing is lost (%i more files)', async (more) => {
    const session = transcript(numbered(2000, ' filler'.repeat(50)));
    for (let count = 0; count < more; count++) transcript(numbered(20, ' filler'.repeat(500)));
    const full = await start([
      'sh',
      '-c',
      'trap "" XFSZ; ulimit -f 400; exec "$@"',
      'sh',
      ...BELAY,
      'import',
    ]);
    expect(full).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('memory.db cannot be written'),
    });
    await importHistory([]);
    expect(getStoredSession(session.id).prompts).toBe(2000);
  });

  test('a store from a newer belay is refused untouched', { tags: 'long' }, async () => {
    transcript(['hello']);
    openMemory().exec('PRAGMA user_version = 99; PRAGMA wal_checkpoint(TRUNCATE)');
    closeStores();
    const before = readFileSync(belayPath('memory.db'));
    for (const command of [
      ['import'],
      ['search', 'hello'],
      ['forget', '--text', 'hello'],
      ['export'],
    ]) {
      expect(await belay(command)).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining('newer belay'),
      });
    }
    expect(readFileSync(belayPath('memory.db')).equals(before)).toBe(true);
  });
});

test("transcripts that yield none of the person's words are noticed, and not stored", () => {
  expect(checkRecentWords().ok).toBe(true);
  transcript([{ type: 'human-turn', text: 'a new format' }, assistant('hello')]);
  expect(checkRecentWords()).toMatchObject({ ok: false, withReplies: 1, prompts: 0 });
  transcript(['hello', assistant('hello')]);
  expect(checkRecentWords().ok).toBe(true);
  expect(pendingHistory().files).toBe(2);
  expect(existsSync(belayPath('memory.db'))).toBe(false);
});
