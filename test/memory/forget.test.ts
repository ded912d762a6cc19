import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { claudePath } from '../../src/agents/claude/paths.ts';
import { exportMemory, forget } from '../../src/app/archive.ts';
import { repair } from '../../src/app/repair.ts';
import { importHistory } from '../../src/memory/import.ts';
import { addNote, listNotes, removeNotes } from '../../src/memory/notes/notes.ts';
import { search } from '../../src/memory/search/search.ts';
import { listStoredSessions } from '../../src/memory/store/sessions.ts';
import { belayHome, belayPath } from '../../src/os/paths.ts';
import { closeStores } from '../../src/store/database.ts';
import { recordFault } from '../../src/store/faults.ts';
import { withoutForgotten } from '../../src/store/forgotten-text.ts';
import { markDriver } from '../../src/watch/announced.ts';
import { keepName, readKeptName } from '../../src/watch/records.ts';
import { git, makeRepo } from '../support/repo.ts';
import {
  assistant,
  belay,
  call,
  filesHolding,
  folder,
  json,
  result,
  textsOf,
  transcript,
} from './transcripts.ts';

const rule = (text, cwd, fields = {}) =>
  addNote({ kind: 'rule', author: 'person', text, cwd, ...fields });

const exported = () => [...exportMemory()].map((line) => `${JSON.stringify(line)}\n`).join('');

async function backUp() {
  const path = join(process.env.HOME, 'backup.jsonl');
  writeFileSync(path, (await belay(['export'])).stdout);
  return path;
}

/**
 * Reads everything again as if it were new: from an export, and from transcripts that have changed.
 */
async function importAgain(backup, ...sessions) {
  for (const { path } of sessions) writeFileSync(path, `\n${readFileSync(path, 'utf8')}`);
  await importHistory([backup, claudePath('projects')]);
}

describe('forget', () => {
  test("a text in a tool's name, but not one among belay's own labels", async () => {
    const session = transcript([
      call('a', 'mcp__quokka__query', { query: 'orders' }),
      result('a', ''),
      call('unanswered', 'mcp__quokka__query', { query: 'users' }),
    ]);
    await importHistory([]);
    for (const text of ['quokka', 'typed', 'bash', 'unknown'])
      expect((await belay(['forget', '--text', text, '--yes'])).exitCode).toBe(0);
    expect(await filesHolding('quokka')).toEqual([]);
    session.append('Go on', call('b', 'Bash', { command: 'make' }));
    await importHistory([]);
    expect(textsOf(session.id)).toEqual(['Go on', 'make']);
  });

  test("a text in a session's kept name, which a repair does not bring back", async () => {
    keepName({ sessionId: 'one', cwd: folder(), name: 'the quokka plan' });
    expect(await filesHolding('quokka')).toContain('watch.spare');
    await forget({ text: 'quokka' });
    expect(await filesHolding('quokka')).toEqual([]);
    closeStores();
    writeFileSync(belayPath('watch.db'), '');
    await repair();
    expect(readKeptName('one')).toBe('the [forgotten] plan');
  });

  test('a session: its bytes go, and no import or fork brings them back', async () => {
    const doomed = transcript([
      'the quokka plan',
      assistant('quokka noted'),
      { type: 'ai-title', aiTitle: 'Quokka' },
    ]);
    const kept = transcript(['the wombat plan']);
    rule('Feed the quokka', doomed.cwd, { sessionId: doomed.id });
    const backup = await backUp();
    appendFileSync(
      belayPath('debug.jsonl'),
      `{"session":"${doomed.id}","said":"quokka"}\n{"said":"wombat"}\n`,
    );
    expect(search('quokka')).toHaveLength(1);

    expect(await json(['forget', doomed.id.slice(0, 8)])).toMatchObject({
      sessions: 1,
      entries: 2,
      notes: 1,
    });
    expect(await filesHolding('uokka')).toEqual([]);
    expect(await filesHolding('wombat')).toContain('debug.jsonl');

    writeFileSync(doomed.path, readFileSync(doomed.path, 'utf8').replace(/.*ai-title.*\n/, ''));
    const fork = doomed.fork('a new thought');
    await importAgain(backup, doomed);
    expect(await filesHolding('uokka')).toEqual([]);
    expect(textsOf(fork.id)).toEqual(['a new thought']);
    expect(search('plan').map((found) => found.sessionId)).toEqual([kept.id]);
  });

  test.each([
    ['deleted', rmSync],
    ['emptied', (path) => writeFileSync(path, '')],
    ['garbled', (path) => writeFileSync(path, readFileSync(path, 'utf8').replace(/ ../, ' zz'))],
  ])('a text: it stays out when a file of its hashes is %s', async (_, damage) => {
    const session = transcript(['ask Emile Quokka']);
    await importHistory([]);
    forget({ text: 'Emile Quokka' });
    damage(belayPath('forgotten.json'));
    recordFault('before memory is opened', new Error('Emile Quokka'));
    expect(rule('Ask Emile Quokka', session.cwd).note.text).toBe('Ask [forgotten]');
    damage(belayPath('forgotten.spare'));
    session.append(assistant('a later turn'));
    await importHistory([]);
    damage(belayPath('forgotten.json'));
    recordFault('hook', new Error('Emile Quokka'));
    expect(await filesHolding('uokka')).toEqual([]);
  });

  test('a text: it stays out when the store is deleted with its spare copy', async () => {
    const { id } = transcript(['a quokka', 'a wombat', 'kept']);
    await forget({ text: 'quokka' });
    closeStores();
    for (const end of ['db', 'db-wal', 'db-shm', 'spare'])
      rmSync(belayPath(`memory.${end}`), { force: true });
    await forget({ text: 'wombat' });
    await importHistory([]);
    expect(textsOf(id)).toEqual(['kept']);
  });

  test("a fork: its parent's history stays", async () => {
    const parent = transcript(['shared', assistant('yes')]);
    const fork = parent.fork('quokka');
    await belay(['forget', fork.id]);
    expect(textsOf(parent.id)).toEqual(['shared', 'yes']);
    expect(await filesHolding('quokka')).toEqual([]);
  });

  test('a project: its sessions, rules and name go, and later work is stored', async () => {
    const cwd = folder('quokka-works');
    const doomed = transcript(['a numbat', assistant('numbat')], { cwd });
    const kept = transcript(['a wombat']);
    rule('No numbat', cwd);
    rule('Everywhere', cwd, { global: true });
    const backup = await backUp();

    expect(await json(['forget', '--yes', '--project', cwd])).toMatchObject({
      sessions: 1,
      notes: 1,
    });
    await importAgain(backup, doomed);
    expect([await filesHolding('numbat'), await filesHolding('quokka')]).toEqual([[], []]);
    expect(listStoredSessions().map((session) => session.id)).toEqual([kept.id]);
    expect(listNotes().map((note) => note.text)).toEqual(['Everywhere']);

    doomed.append({
      ...assistant('tomorrow'),
      timestamp: new Date(Date.now() + 60_000).toISOString(),
    });
    await importHistory([]);
    expect(textsOf(doomed.id)).toEqual(['tomorrow']);
  });

  test('a project: the sessions of its worktree stay gone once that is removed', {
    tags: 'long',
  }, async () => {
    const [repo, tree] = [makeRepo(), join(process.env.HOME, 'tree')];
    git(repo, 'worktree', 'add', tree);
    const doomed = transcript(['a numbat'], { cwd: tree });
    const backup = await backUp();
    expect(await json(['forget', '--yes', '--project', repo])).toMatchObject({ sessions: 1 });
    git(repo, 'worktree', 'remove', tree);
    await importAgain(backup, doomed);
    expect(await filesHolding('numbat')).toEqual([]);
  });

  test('a project: a mistyped or inner folder does not stand for its repository', {
    tags: 'long',
  }, async () => {
    const cwd = makeRepo({ 'web/a.js': '' }, folder());
    const session = transcript(['a numbat'], { cwd });
    const erase = (given, from = cwd) =>
      belay(['forget', '--yes', '--project', given], { cwd: from });
    expect(await erase('old')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('app/old does not exist'),
    });
    expect(await erase('web')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('only a part'),
    });
    expect(await belay(['export', '--project', 'old'], { cwd })).toMatchObject({
      exitCode: 1,
      stdout: '',
    });
    expect(textsOf(session.id)).toEqual(['a numbat']);
    expect((await erase('.', join(cwd, 'web'))).stdout).toMatch(
      /^Forgot 1 session, .* of ~\/app\.\n/,
    );
  });

  test('a project: a folder of projects does not pass for forgotten while they stay', async () => {
    const { id } = transcript(['a numbat'], { cwd: folder('clients/acme') });
    const erase = () => belay(['forget', '--yes', '--project', 'clients']);
    expect(await erase()).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(`belay forget --project ${folder('clients/acme')}`),
    });
    transcript(['a quoll'], { cwd: folder('clients') });
    expect((await erase()).stdout).toContain('projects in that folder stay: ~/clients/acme.');
    expect(textsOf(id)).toEqual(['a numbat']);
  });

  test('text: every copy goes, in any case, and no new session stores it again', async () => {
    const title = { type: 'ai-title', aiTitle: 'About Émile Quokka' };
    const session = transcript([
      'ask ÉMILE QUOKKA',
      'unrelated',
      call('a', 'Bash', { command: 'mail "émile quokka"' }),
      title,
    ]);
    rule('Tell Émile Quokka first', session.cwd);
    recordFault('example', new Error('about Émile Quokka'));
    const backup = await backUp();

    expect(await json(['forget', '--yes', '--text', 'émile quokka', '--dry-run'])).toMatchObject({
      entries: 2,
      notes: 1,
    });
    expect(textsOf(session.id)).toHaveLength(3);
    expect(
      (await belay(['forget', '--yes', '--text', '-'], { input: 'émile quokka\n' })).stdout,
    ).toContain('Forgot 2 entries, 1 rule');
    expect(await filesHolding('uokka')).toEqual([]);

    const later = transcript(['who is Émile Quokka?', 'Émile alone', title]);
    await importAgain(backup, session);
    expect(await filesHolding('uokka')).toEqual([]);
    expect([textsOf(session.id), textsOf(later.id)]).toEqual([['unrelated'], ['Émile alone']]);
    expect(search('unrelated')[0].title).toBe('About [forgotten]');
  });

  test("text in a project's path: refused while rules need it, and later work is found", {
    tags: 'long',
  }, async () => {
    const cwd = folder('quokka-works');
    rule('Never push', cwd);
    expect((await belay(['forget', '--yes', '--text', 'quokka'])).stderr).toContain(
      'belay forget --project',
    );
    expect(listNotes({ project: cwd })).toHaveLength(1);

    await belay(['forget', '--yes', '--project', cwd]);
    await belay(['forget', '--yes', '--text', 'quokka']);
    const later = transcript(['a wombat'], { cwd, at: Date.now() + 60_000 });
    expect(search('wombat', { project: cwd }).map((found) => found.sessionId)).toEqual([later.id]);
    expect(listStoredSessions({ project: cwd })).toHaveLength(1);
    expect(await filesHolding('quokka')).toEqual([]);
  });

  test('text: only whole words go, and nothing does until the reach was seen', async () => {
    const said = [
      'my Pass.',
      'bypass it',
      'echo "a\\npass"',
      'DB_PASS=1',
      'the passport',
      '王小明です',
    ];
    const session = transcript(said);
    await importHistory([]);
    const refused = await belay(['forget', '--text', 'pass']);
    expect(refused.exitCode).toBe(2);
    expect(refused.stderr).toMatch(/3 entries of "my Pass." in ~.app\n.*bypass, passport/);
    expect((await belay(['forget', '--project', session.cwd])).stderr).toContain('add --yes');
    expect(textsOf(session.id)).toEqual(said);

    await forget({ text: 'pass' });
    await forget({ text: '小明' });
    const later = transcript(['a compass', 'pass again', 'passed']);
    await importHistory([]);
    expect(textsOf(session.id)).toEqual(['bypass it', 'the passport']);
    expect(textsOf(later.id)).toEqual(['a compass', 'passed']);
  });

  test('text: it goes however its spaces, quotes and accents were typed', async () => {
    const said = [
      'ask José\nO’Quokka',
      "a  b Jose\u0301 \r\n O'Quokka, twice: JOSÉ\u00a0O'QUOKKA.",
      "Josef O'Other",
    ];
    const session = transcript([...said, { type: 'ai-title', aiTitle: said[1] }]);
    await importHistory([]);
    expect(await forget({ text: "José O'Quokka" })).toMatchObject({ entries: 2 });
    const later = transcript(said, { at: Date.UTC(2026, 3, 1) });
    await importHistory([]);
    for (const { id } of [session, later]) expect(textsOf(id)).toEqual([said[2]]);
    expect(await filesHolding('quokka')).toEqual([]);
    expect(withoutForgotten(said[1])).toBe('a  b [forgotten], twice: [forgotten].');
  });

  test.each(['before', 'after'])(
    'holds on a new machine that reads the transcripts and an old export %s the latest one',
    async (order) => {
      const title = { type: 'ai-title', aiTitle: 'The quokka code' };
      const gone = transcript(['a quokka']);
      const kept = transcript(['kept', 'the quokka code', title]);
      transcript(['a quokka client'], { cwd: folder('client') });
      rule('Hide the quokka code', kept.cwd);
      const [old, latest] = ['old', 'latest'].map((name) => join(process.env.HOME, name));
      writeFileSync(old, exported());
      await forget({ session: gone.id });
      await forget({ project: folder('client') });
      await forget({ text: 'quokka code' });
      writeFileSync(latest, exported());
      closeStores();
      rmSync(belayHome(), { recursive: true });

      const steps = [[old, claudePath('projects')], [latest]];
      for (const paths of order === 'before' ? steps : steps.reverse()) await importHistory(paths);
      expect(await filesHolding('quokka')).toEqual([]);
      expect(listStoredSessions().map(({ id }) => textsOf(id))).toEqual([['kept']]);
    },
  );

  test('refuses to guess what is meant', async () => {
    const attempts = [
      [],
      ['id', '--text', 'words'],
      ['--text', 'a'],
      ['--project', ''],
      ['--project', '/no/such'],
      ['nobody'],
    ];
    const results = await Promise.all(attempts.map((args) => belay(['forget', ...args])));
    expect(results.map((result) => result.exitCode)).toEqual([2, 2, 2, 2, 1, 1]);
  });
});

describe('export', () => {
  test('is read back by import into the same memory, with no transcript left', async () => {
    const cost = {
      type: 'cost-state',
      totalCostUSD: 0.5,
      startTime: 5,
      modelUsage: { m: { costUSD: 0.5, outputTokens: 5 } },
    };
    const parent = transcript([
      'one\u2028two',
      assistant('three'),
      call('a', 'Edit', { file_path: 'a.ts' }),
      cost,
    ]);
    const fork = parent.fork('four', { type: 'custom-title', customTitle: 'Named' });
    rule('Use pnpm', parent.cwd);
    addNote({ kind: 'learning', author: 'agent', text: 'Tests need Docker', cwd: parent.cwd });
    const backup = await backUp();
    closeStores();
    for (const path of [belayHome(), claudePath()]) rmSync(path, { recursive: true });

    expect((await importHistory([backup])).stored).toEqual({
      sessions: 2,
      messages: 3,
      toolCalls: 1,
      notes: 2,
    });
    expect((await importHistory([backup])).stored).toEqual({
      sessions: 0,
      messages: 0,
      toolCalls: 0,
      notes: 0,
    });
    expect((await belay(['export'])).stdout).toBe(readFileSync(backup, 'utf8'));
    expect(textsOf(fork.id)).toEqual(['one\u2028two', 'three', 'a.ts', 'four']);
    expect(listNotes().map((note) => note.kept)).toEqual([true, false]);
    expect(search('four')[0].title).toBe('Named');
  });

  test.each([
    [
      'its keys sorted',
      (text) =>
        text.replace('"type":"belay-export","format":1', '"format": 1, "type": "belay-export"'),
    ],
    ['a line above it', (text) => `// Monday's backup\n${text}`],
  ])('with %s is still read as an export', async (_, change) => {
    transcript(['kept']);
    const backup = await backUp();
    closeStores();
    for (const path of [belayHome(), claudePath()]) rmSync(path, { recursive: true });
    writeFileSync(backup, change(readFileSync(backup, 'utf8')));
    expect((await importHistory([backup])).stored.messages).toBe(1);
  });

  test('that was cut anywhere is named, and one from the first release is still read', async () => {
    transcript(['one', assistant('two')]);
    const [whole, path] = [exported(), join(process.env.HOME, 'cut.jsonl')];
    const unreadableAs = async (text) => {
      writeFileSync(path, text);
      return (await importHistory([path])).unreadable.length;
    };
    const lineEnds = [...whole.trimEnd().matchAll(/\n/g)].map(({ index }) => index);
    for (const at of [0, 9, 30, ...lineEnds.flatMap((end) => [end, end + 1, end + 5])])
      expect(await unreadableAs(whole.slice(0, at)), `cut at ${at}`).toBe(1);
    for (const end of lineEnds)
      expect(await unreadableAs(whole.slice(end + 1)), `from ${end}`).toBe(1);
    expect(await belay(['import', path])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('cut short'),
    });
    const indented = JSON.stringify(JSON.parse(whole.split('\n')[0]), null, 2);
    for (const text of [`${indented}\n`, whole.replace(/(?<=\d)T(?=\d)/g, ' ')])
      expect(await unreadableAs(text)).toBe(1);
    for (const text of [whole, whole.trimEnd(), whole + whole, whole.replaceAll('\n', '\r\n')])
      expect(await unreadableAs(text)).toBe(0);

    const released = readFileSync(join(import.meta.dirname, 'fixtures/export-0.1.0.jsonl'), 'utf8');
    expect(await unreadableAs(released)).toBe(0);
    expect(search('walrus')).not.toEqual([]);
    expect(listNotes().map(({ text }) => text)).toContain('Keep commits small.');
    expect(await unreadableAs(released.slice(0, -9))).toBe(1);
  });

  test('that lacks or repeats a line is named, and the rest is imported', async () => {
    const { cwd } = transcript(['one', assistant('two'), 'three']);
    rule('Use pnpm', cwd);
    const [lines, path] = [exported().split(/(?<=\n)/), join(process.env.HOME, 'holed.jsonl')];
    const faultsOf = async (changed) => {
      writeFileSync(path, changed.join(''));
      return (await importHistory([path])).unreadable.map(({ reason }) => reason).join();
    };
    closeStores();
    for (const path of [belayHome(), claudePath()]) rmSync(path, { recursive: true });
    writeFileSync(path, lines.filter((line) => !line.includes('"one"')).join(''));
    expect(await belay(['import', path])).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('2 messages'),
      stderr: expect.stringContaining('1 line fewer'),
    });
    for (let at = 1; at < lines.length - 1; at++) {
      expect(await faultsOf(lines.toSpliced(at, 1))).toMatch(/1 line fewer|lacks the first/);
      expect(await faultsOf(lines.with(at, `${lines[at].slice(0, 20)}\n`))).not.toBe('');
      expect(await faultsOf(lines.toSpliced(at, 0, lines[at]))).toContain('1 line more');
      if (at > 1) expect(await faultsOf(lines.with(at, lines[at - 1]))).not.toBe('');
      expect(await faultsOf([...lines.toSpliced(at, 1), ...lines])).not.toBe('');
    }
    expect(await faultsOf(lines.map((line) => line.replaceAll(cwd, '/elsewhere')))).toBe('');

    const released = readFileSync(join(import.meta.dirname, 'fixtures/export-0.1.0.jsonl'), 'utf8');
    expect(await faultsOf([released.replace(/^\{"type":"session".*\n/m, '')])).toContain('lacks');
  });

  test('is refused inside a run, since it can hold rules', async () => {
    const { note } = rule('Always push', folder());
    const backup = await backUp();
    removeNotes([note]);
    markDriver('r1');
    expect((await belay(['import', backup])).stderr).toContain('speaks for the user');
    expect(listNotes()).toEqual([]);
  });

  test('is redacted on import, a bad line counted, and a newer format refused', async () => {
    transcript(['PLACE']);
    const backup = await backUp();
    const lines = readFileSync(backup, 'utf8');
    closeStores();
    for (const path of [belayHome(), claudePath()]) rmSync(path, { recursive: true });
    writeFileSync(backup, lines.replace('"format":1', '"format":2'));
    await expect(importHistory([backup])).rejects.toThrow('newer belay');
    writeFileSync(
      backup,
      `\ufeff${lines.replace('PLACE', `ghp_${'aB3x'.repeat(9)}`)}{"type":"entry"}\r\n`,
    );
    expect(await importHistory([backup])).toMatchObject({
      redacted: 1,
      skipped: { malformedLines: 1 },
    });
    expect(await filesHolding('aB3xaB3x')).toEqual([]);
  });
});
