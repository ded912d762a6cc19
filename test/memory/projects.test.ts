// What is filed under a project, when its path changes or is excluded.

import { randomUUID } from 'node:crypto';
import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { forget } from '../../src/app/archive.ts';
import { repair } from '../../src/app/repair.ts';
import { readReview } from '../../src/app/review.ts';
import { postMail, takeMail } from '../../src/attend/guard/mail.ts';
import { reportUnread } from '../../src/attend/guard/unread.ts';
import { newWait } from '../../src/domain/wait.ts';
import { identityOf } from '../../src/git/identity.ts';
import { checkConfig } from '../../src/install/doctor/storage.ts';
import { importHistory } from '../../src/memory/import.ts';
import { wasForgotten } from '../../src/memory/ingest/health.ts';
import { addNote, listNotes } from '../../src/memory/notes/notes.ts';
import { noteProject } from '../../src/memory/projects.ts';
import { search } from '../../src/memory/search/search.ts';
import { showSession } from '../../src/memory/show.ts';
import { openSessionWorktree } from '../../src/run/workspace/session-worktree.ts';
import { readConfig } from '../../src/store/config.ts';
import { isExcluded } from '../../src/store/excluded.ts';
import { listFaults } from '../../src/store/faults.ts';
import { beginHold } from '../../src/watch/announced.ts';
import { listLiveWaits, offerWait } from '../../src/watch/live-waits.ts';
import { readRecords } from '../../src/watch/records.ts';
import { ask, belay, flow, stepsOf, submit } from '../run/support.ts';
import { configure } from '../support/config.ts';
import { bash, enter, installHooks, needs, openRig, say } from '../support/live.ts';
import { commit, git, makeRepo } from '../support/repo.ts';
import { belay as command, filesHolding, folder, stopHook, transcript } from './transcripts.ts';

const at = (name) => join(process.env.HOME, name);
const clone = (from, to) => git(process.env.HOME, 'clone', from, to);
const remove = (path) => rmSync(path, { recursive: true });
const rulesOf = (project) => listNotes({ project }).map(({ text }) => text);
const seenFrom = (project) => [search('wombat', { project }).length, rulesOf(project)];

async function worked(project) {
  const session = transcript(['a wombat'], { cwd: project });
  addNote({ kind: 'rule', author: 'person', text: 'Use pnpm', cwd: project });
  await importHistory([]);
  return session;
}

describe('history and rules follow a project', () => {
  const withRemote = (path, url) => git(makeRepo(undefined, path), 'remote', 'add', 'origin', url);

  test.each([
    ['renamed', (old, now) => renameSync(old, now)],
    ['moved to another disk', (old, now) => [cpSync(old, now, { recursive: true }), remove(old)]],
    ['cloned and deleted', (old, now) => [clone(old, now), remove(old)]],
    [
      'pushed, deleted and cloned',
      (old, now) => {
        git(old, 'clone', '--bare', '.', at('bare.git'));
        remove(old);
        clone(at('bare.git'), now);
      },
    ],
  ])('that is %s', async (_, change) => {
    const [old, now] = [makeRepo(undefined, at('old')), at('new')];
    const session = await worked(old);
    transcript(['a wombat that was not read before'], { cwd: old });
    change(old, now);
    expect(seenFrom(now)).toEqual([2, ['Use pnpm']]);
    expect(showSession(session.id)).toMatchObject({ project: now, cwd: now });
    expect(addNote({ kind: 'rule', author: 'person', text: 'Use pnpm', cwd: now }).added).toBe(
      false,
    );
    expect(seenFrom(makeRepo({ other: '' }, old))).toEqual([0, []]);
    expect(await repair()).toEqual([]);
  });

  const byRename = (old, now) => renameSync(old, now);
  const byCopy = (old, now) => [cpSync(old, now, { recursive: true }), remove(old)];
  // Two repositories that begin alike within one second have the same first commit.
  const made = (path) => makeRepo({ other: randomUUID() }, path);
  const movedIn = (path) => renameSync(at('older'), path);

  test.each([
    ['renamed', 'a new repository', byRename, made],
    ['renamed', 'an older repository', byRename, movedIn],
    ['renamed', 'an empty folder', byRename, (path) => mkdirSync(path)],
    ['moved to another disk', 'a new repository', byCopy, made],
  ])('that is %s, and not to %s at its old path', async (_, __, change, replace) => {
    made(at('older'));
    for (const first of ['old', 'new']) {
      const [old, now] = [makeRepo({ [first]: '' }, at(`${first}/old`)), at(`${first}/new`)];
      await worked(old);
      transcript(['a wombat that was not read before'], { cwd: old });
      change(old, now);
      replace(old);
      if (first === 'new') expect(rulesOf(now)).toEqual(['Use pnpm']);
      expect(seenFrom(old)).toEqual([0, []]);
      transcript(['its own wombat'], { cwd: old, at: Date.now() + 60_000 });
      for (const text of ['Use pnpm', 'Use yarn'])
        addNote({ kind: 'rule', author: 'person', text, cwd: old });
      expect(seenFrom(old)).toEqual([1, ['Use pnpm', 'Use yarn']]);
      expect(seenFrom(now)).toEqual([2, ['Use pnpm']]);
      renameSync(old, at(`${first}/third`));
      expect(seenFrom(now)).toEqual([2, ['Use pnpm']]);
      if (first === 'old') made(at('older'));
    }
    expect(await repair()).toEqual([]);
  });

  test('that changes places with another, or comes back', async () => {
    const [one, two] = [makeRepo(undefined, at('one')), made(at('two'))];
    await worked(one);
    addNote({ kind: 'rule', author: 'person', text: 'Use yarn', cwd: two });
    for (const [first, second] of [
      [two, one],
      [one, two],
    ]) {
      renameSync(one, at('between'));
      renameSync(two, one);
      renameSync(at('between'), two);
      expect(seenFrom(second)).toEqual([0, ['Use yarn']]);
      expect(seenFrom(first)).toEqual([1, ['Use pnpm']]);
    }
  });

  test('that is restored or cloned again in its place, also after a stranger', async () => {
    const project = makeRepo(undefined, at('app'));
    await worked(project);
    byCopy(project, at('backup'));
    commit(at('backup'), { later: '' });
    for (const [put, seen] of [
      [() => cpSync(at('backup'), project, { recursive: true }), [1, ['Use pnpm']]],
      [() => clone(at('backup'), project), [1, ['Use pnpm']]],
      [() => made(project), [0, []]],
      [() => clone(at('backup'), project), [1, ['Use pnpm']]],
    ]) {
      put();
      expect(seenFrom(project)).toEqual(seen);
      remove(project);
    }
  });

  const restore = (path) => [byCopy(path, at('backup')), byCopy(at('backup'), path)];
  const beginAnew = (path) => {
    rmSync(join(path, '.git'), { recursive: true, force: true });
    expect(rulesOf(made(path))).toEqual(['Use pnpm']);
  };

  test.each([
    ['after `git init`', (path) => mkdirSync(path), (path) => [beginAnew(path), restore(path)]],
    ['after its history began anew', made, (path) => [beginAnew(path), restore(path)]],
    [
      'into a folder that was used while empty',
      made,
      (path) => {
        byCopy(path, at('backup'));
        mkdirSync(path);
        noteProject(path);
        byCopy(at('backup'), path);
      },
    ],
    [
      'from another remote, when git has dropped the start of its log',
      (path) => {
        withRemote(path, 'git@example.com:old/app.git');
        commit(path, { later: '' });
        git(path, 'reflog', 'delete', 'HEAD@{1}');
        expect(readFileSync(join(path, '.git/logs/HEAD'), 'utf8')).not.toMatch(/^0+ /);
      },
      (path) => [byCopy(path, at('backup')), clone(at('backup'), path)],
    ],
  ])('that is restored %s', async (_, make, change) => {
    make(at('app'));
    await worked(at('app'));
    change(at('app'));
    expect(seenFrom(at('app'))).toEqual([1, ['Use pnpm']]);
  });

  test('and a stranger is given no handoff, and is forgotten alone', async () => {
    const [old, now] = [makeRepo(undefined, at('old')), at('new')];
    await worked(old);
    transcript(['an unread wombat'], { cwd: old, at: Date.now() - 60_000 });
    renameSync(old, now);
    made(old);
    const given = async (cwd) => (await command(['context'], { cwd })).stdout;
    expect(await given(old)).not.toMatch(/wombat|pnpm/);
    expect(await forget({ project: old })).toMatchObject({
      sessions: 0,
      notes: 0,
      projectsInside: [expect.stringContaining('old (earlier')],
    });
    expect(await given(now)).toMatch(/pnpm.*an unread wombat/s);
  });

  test('outside git, there and back, and when another has taken its place', async () => {
    const [first, second, third] = [folder('first'), at('second'), at('third')];
    await worked(first);
    for (const [from, to] of [
      [first, second],
      [second, first],
    ]) {
      renameSync(from, to);
      expect(seenFrom(to)).toEqual([1, ['Use pnpm']]);
    }
    await expect.poll(() => Date.now() - Date.parse(listNotes()[0].createdAt)).toBeGreaterThan(20);
    renameSync(first, third);
    // In the very millisecond in which the new folder was made.
    vi.setSystemTime(identityOf(folder('first')).madeAt);
    addNote({ kind: 'rule', author: 'person', text: 'Use yarn', cwd: first });
    vi.useRealTimers();
    expect(seenFrom(third)).toEqual([1, ['Use pnpm']]);
    expect(seenFrom(first)).toEqual([0, ['Use yarn']]);
  });

  test('to a second clone, but not to another project from the same template', async () => {
    withRemote(at('a'), 'git@example.com:Acme/app.git');
    await worked(at('a'));
    withRemote(at('b'), 'https://me@example.com/acme/app');
    clone(at('a'), at('c'));
    git(at('c'), 'remote', 'set-url', 'origin', 'git@example.com:acme/other.git');
    expect([seenFrom(at('a')), seenFrom(at('b'))]).toEqual(Array(2).fill([1, ['Use pnpm']]));
    remove(at('a'));
    expect(seenFrom(at('c'))).toEqual([0, []]);
    expect(search('wombat', { project: at('b') })).toMatchObject([{ project: at('b') }]);
  });

  test.each([
    ['renamed', (old, now) => renameSync(old, now)],
    ['moved to another disk', (old, now) => [cpSync(old, now, { recursive: true }), remove(old)]],
  ])('that is %s and leaves a link, so that it can be forgotten there', async (_, change) => {
    const [old, now] = [folder('old'), at('new')];
    await worked(old);
    change(old, now);
    symlinkSync(now, old);
    expect(seenFrom(now)).toEqual([1, ['Use pnpm']]);
    expect(await forget({ project: old })).toMatchObject({ sessions: 1, notes: 1 });
    expect(await filesHolding('wombat')).toEqual([]);
  });

  test('and forgetting it reaches its earlier path', async () => {
    await worked(folder('quokka-old'));
    renameSync(at('quokka-old'), at('new'));
    expect(await forget({ project: at('new') })).toMatchObject({ sessions: 1, notes: 1 });
    transcript(['a wombat'], { cwd: at('quokka-old') });
    await importHistory([]);
    expect([await filesHolding('wombat'), await filesHolding('quokka')]).toEqual([[], []]);
  });
});

describe('a project stays excluded', () => {
  const excluding = async (...exclude) => {
    configure({ memory: { exclude } });
    await expect.poll(() => readConfig().memory.exclude).toEqual(exclude);
    await importHistory([]);
  };

  test.each([
    ['renamed', (old, now) => renameSync(old, now)],
    ['moved to another disk', (old, now) => [cpSync(old, now, { recursive: true }), remove(old)]],
    ['cloned', (old, now) => clone(old, now)],
    [
      'pushed, deleted and cloned',
      (old, now) => {
        git(old, 'clone', '--bare', '.', at('bare.git'));
        remove(old);
        clone(at('bare.git'), now);
      },
    ],
  ])('that is %s before any session has worked in it', async (_, change) => {
    const [old, now] = [makeRepo(undefined, folder('clients/quokka/app')), at('new')];
    await excluding('~/clients');
    change(old, now);
    git(now, 'worktree', 'add', '--detach', at('tree'));
    transcript(['a quokka'], { cwd: folder('new/src') });
    const session = transcript(['a quokka'], { cwd: at('tree') });
    await stopHook(session, { last_assistant_message: 'a quokka' });
    transcript(['a wombat'], { cwd: makeRepo({ other: '' }, at('other')) });
    expect((await importHistory([])).stored.messages).toBe(1);
    expect(await filesHolding('quokka')).toEqual([]);
    await excluding();
    expect(search('quokka')).toHaveLength(2);
  });

  test('outside git, as a part of a repository, and as a clone of the same remote', async () => {
    makeRepo({ 'secret/a': '', 'open/a': '' }, at('mono'));
    for (const name of ['secret-one', 'two', 'three']) clone(at('mono'), at(name));
    git(at('secret-one'), 'remote', 'set-url', 'origin', 'git@example.com:acme/app.git');
    git(at('two'), 'remote', 'set-url', 'origin', 'https://example.com/acme/app');
    folder('notes/deep');
    await excluding('~/notes', '~/mono/secret', '~/secret-*');
    renameSync(at('notes'), at('papers'));
    const names = ['papers/deep', 'three/secret', 'two', 'three/open', 'three', 'mono'];
    expect(names.map(at).filter(isExcluded)).toEqual(names.slice(0, 3).map(at));
  });

  test('and what waits there is sealed, and an agent records no learning', async () => {
    const session = transcript(['a quokka'], { cwd: folder('client') });
    await excluding('~/client');
    await stopHook(session);
    const [over, text] = [new AbortController(), 'Feed the quokka'];
    const wait = newWait({ id: 'q1', kind: 'permission', waiter: 'session', text });
    const offered = offerWait(wait, {}, { signal: over.signal, excluded: true });
    await expect.poll(listLiveWaits).toMatchObject([{ text }]);
    const release = beginHold(session.id, text);
    postMail(session.id, text);
    const learning = { kind: 'learning', author: 'agent', text, cwd: session.cwd };
    expect(() => addNote(learning)).toThrow('out of memory');
    expect(await filesHolding('quokka')).toEqual([]);
    expect(takeMail(session.id)).toEqual([text]);
    postMail(session.id, text);
    reportUnread(session.id);
    expect([listFaults().length, await filesHolding('quokka')]).toEqual([1, []]);
    over.abort();
    release();
    await offered;
  });
});

test('a worktree of `belay new` follows its project', async () => {
  const { cwd, branch } = await openSessionWorktree(makeRepo(undefined, at('old')), 'login');
  renameSync(at('old'), at('new'));
  rulesOf(at('new'));
  expect(git(cwd, 'branch', '--show-current')).toContain(branch);
  expect((await openSessionWorktree(at('new'), 'login')).cwd).toBe(cwd);

  renameSync(at('new'), at('newer'));
  rulesOf(makeRepo({ other: '' }, at('new')));
  rulesOf(at('newer'));
  expect(git(cwd, 'branch', '--show-current')).toContain(branch);
});

test('an exclusion works anywhere and through a link, and doctor says what it misses', async () => {
  await worked(folder('real/a-secret'));
  symlinkSync(at('real'), at('link'));
  configure({ memory: { exclude: ['*client*', '~/link/*-secret', '~/w/**/x', '~/misspelt'] } });
  const names = ['src/my-client/api', 'real/a-secret', 'w/x', 'w/a/b/x', 'real/other'];
  await expect.poll(() => names.map(at).map(isExcluded)).toEqual([true, true, true, true, false]);
  expect(checkConfig()).toMatchObject([
    { status: 'warning', message: expect.stringContaining('~/misspelt') },
    { status: 'warning', mend: expect.stringContaining('belay forget --project') },
  ]);
});

test.each(['~/app/*', '~/app/**/*', '~/App'])(
  '%s excludes the top of that repository too',
  async (entry) => {
    git(folder('app'), 'init', '-q');
    configure({ memory: { exclude: [entry] } });
    await expect
      .poll(() => ['app', 'app/src', 'apple'].map(at).map(isExcluded))
      .toEqual([true, true, false]);
  },
);

test('forgetting a project erases the hook events of sessions that memory never had', async () => {
  const session = { id: 'only-watched', path: at('none.jsonl'), cwd: folder() };
  await stopHook(session, { last_assistant_message: 'a quokka', transcript_path: null });
  expect(await filesHolding('quokka')).not.toEqual([]);
  await forget({ project: session.cwd });
  expect(await filesHolding('quokka')).toEqual([]);
  // Or doctor would say that it missed the hooks.
  expect(wasForgotten(session.id)).toBe(true);
});

describe('with Claude Code', () => {
  needs('tmux');

  test('an excluded project leaves no words, yet its sessions and runs are shown', async () => {
    const rig = await openRig({
      config: { memory: { exclude: ['*/project'] } },
      model: [
        bash('touch quokka'),
        say('The quokka is fed.'),
        bash('echo 1 > a.txt # quokka'),
        submit('A quokka result'),
        say('Quokka done.'),
        ask('Which quokka?', ['The young quokka', 'The old quokka']),
      ],
    });
    await installHooks(rig);
    await rig.belay(['debug', 'on']);
    enter(rig);
    const session = await rig.interactive();
    const told = () => readRecords(session.sessionId).map(({ is }) => is);
    await session.submit('feed the quokka');
    await expect.poll(told).toContain('request');
    await expect
      .poll(async () => (await rig.json(['status'])).sessions)
      .toMatchObject([{ state: 'blocked', detail: expect.stringContaining('touch quokka') }]);
    await session.answerDialog('Enter');
    await expect.poll(told).toContain('stop');

    rmSync(join(rig.project, 'quokka'));
    const task = 'Quokka food: Write one file';
    const report = await rig.json(['run', task]);
    expect(report).toMatchObject({
      status: 'done',
      items: [{ title: expect.stringContaining('Write one') }],
    });
    expect(JSON.stringify(report.items[0].result)).toContain('A quokka result');
    expect((await rig.belay(['logs', report.id])).stdout).toContain('# quokka');

    await rig.belay(['revise', report.id, 'Name the quokka']);
    expect(await belay(rig, 'runs', report.id)).toMatchObject({
      status: 'parked',
      reason: expect.stringContaining('Which quokka?'),
      items: [{ reason: expect.stringContaining('Which quokka?') }],
    });
    expect((await readReview(report.id)).revisions).toEqual(['Name the quokka']);
    expect(JSON.stringify(await rig.json(['queue']))).toContain('The old quokka');
    expect(await filesHolding('quokka')).toEqual([]);
    expect(JSON.stringify([await rig.git('for-each-ref'), report.items[0].cwd])).not.toMatch(
      /quokka/i,
    );
  });

  test("an excluded run's options, steps and files are sealed, and follow a move", async () => {
    const rig = await openRig({
      config: { memory: { exclude: ['*/project'] } },
      files: { 'quokka.cfg': '' },
      model: [bash('touch quokka.test.js'), submit(), say('Done.')],
    });
    rig.write({ 'quokka.txt': 'not committed' });
    const path = join(rig.root, 'quokka-flow.ts');
    const body = `await agent('feed-quokka', { prompt: 'Go' });
      await shell('weigh-quokka', ['test', '-e', ${JSON.stringify(join(rig.root, 'mended'))}]);
      await ask('name-quokka', 'Well?');`;
    renameSync(flow(rig, body), path);
    const options = ['--until', 'test -e quokka.test.js', '--setup', 'true quokka'];
    options.push('--protect', 'quokka.cfg', '--allow-host', 'quokka.test');
    options.push('--disallow', 'Bash(quokka)', '--allow-test-changes');
    const { id, status } = await belay(rig, 'run', path, ...options);
    expect([status, await filesHolding('quokka', rig.belayHome)]).toEqual(['failed', []]);

    const cwd = join(rig.root, 'moved');
    renameSync(rig.project, cwd);
    mkdirSync(rig.project);
    rig.write({ '../mended': '' });
    const there = async (...args) =>
      JSON.parse((await rig.belay([...args, '--json'], { cwd })).stdout);
    expect((await there('resume', id, '--failed')).status).toBe('parked');
    const done = await there('answer', `${id}/name-quokka`, 'yes', '--wait');
    expect(stepsOf(done).filter((step) => step.endsWith('quokka done'))).toHaveLength(3);
    expect(done.items[0]).toMatchObject({
      changes: { tests: ['quokka.test.js'] },
      proof: { command: 'test -e quokka.test.js' },
    });
    expect((await rig.belay(['logs', id], { cwd })).stdout).toContain('weigh-quokka');
    expect(await filesHolding('quokka', rig.belayHome)).toEqual([]);
  });

  test('a forgotten text is not written again by a run, whose work can still land', async () => {
    const rig = await openRig({
      model: [
        ...[bash('echo Emile Quokka > a.txt'), submit('For Emile Quokka'), say('Emile Quokka.')],
        ...[bash('echo 2 > b.txt # Emile Quokka'), submit('Emile Quokka'), say('Emile Quokka.')],
      ],
    });
    await installHooks(rig);
    const first = await rig.json(['run', 'Greet Emile Quokka']);
    const go = join(rig.root, 'go');
    const path = flow(
      rig,
      `const name = await step('name', () => 'Emile Quokka');
       const go = ${JSON.stringify(go)};
       await shell('wait')\`until test -e \${go}; do sleep 0.1; done; echo \${name}\`;
       await agent('tell ' + name, { prompt: 'Go' });
       throw new Error(name);`,
    );
    const { id } = await rig.json(['run', path, '--detach']);
    await expect.poll(async () => stepsOf(await belay(rig, 'runs', id))).toContain('wait running');
    expect(await belay(rig, 'forget', '--yes', '--text', 'emile quokka')).toMatchObject({
      exitCode: 0,
    });
    rig.write({ '../go': '' });
    await expect.poll(async () => (await belay(rig, 'runs', id)).reason).toContain('[forgotten]');
    expect(await belay(rig, 'land', first.id)).toMatchObject({ exitCode: 0 });
    expect(readFileSync(join(rig.project, 'a.txt'), 'utf8')).toBe('Emile Quokka\n');
    expect(await filesHolding('quokka', rig.belayHome)).toEqual([]);
  });

  test('a run is revised, landed, cleaned and forgotten after its project has moved', {
    tags: 'long',
  }, async () => {
    const rig = await openRig({
      model: [
        ...[bash('echo 1 > a.txt'), submit(), say('Done.')],
        ...[bash('git status && echo 2 > b.txt'), submit(), say('Done.')],
      ],
    });
    rig.write({ '../list.md': '- [ ] Feed the wombat\n' });
    const start = ['run', '--tasks', join(rig.project, '../list.md'), '--until', 'test -e a.txt'];
    const { id } = await rig.json(start);
    const cwd = join(rig.project, '../moved');
    renameSync(rig.project, cwd);
    makeRepo({ other: '' }, rig.project);
    expect((await rig.belay([...start, '--dry-run'])).stdout).not.toContain('Done in run');
    expect((await rig.json(['forget', '--project', '.', '--yes'])).runs).toBe(0);
    const there = async (...args) => {
      const ran = await rig.belay([...args, '--json'], { cwd });
      expect(ran.exitCode, ran.stdout + ran.stderr).toBe(0);
      return JSON.parse(ran.stdout);
    };
    expect(await there('review')).toMatchObject({ items: [{ project: cwd, review: 'ready' }] });
    await there('revise', id, 'And another');
    await there('land', id);
    expect(['a.txt', 'b.txt'].map((name) => readFileSync(join(cwd, name), 'utf8'))).toEqual([
      '1\n',
      '2\n',
    ]);
    expect(await there(...start)).toMatchObject({ items: [{ reason: `Done in run ${id}.` }] });
    expect(await there('clean')).toMatchObject({
      removed: [{ worktree: expect.any(String) }],
      kept: [],
    });
    expect((await there('forget', '--project', '.', '--yes')).runs).toBe(2);
  });

  test("the printed command resumes another profile's session with no worktree", async () => {
    const rig = await openRig({ model: [say('One.'), say('Two.')] });
    const [tree, profile] = [join(rig.home, "it's gone"), join(rig.home, 'work profile')];
    await rig.git('worktree', 'add', '--detach', tree);
    mkdirSync(profile);
    const env = { CLAUDE_CONFIG_DIR: profile };
    const run = rig.headless('a wombat', { cwd: tree, env });
    await run;
    await rig.belay(['import'], { env });
    await rig.git('worktree', 'remove', tree);

    const [{ resume }] = (await rig.json(['search', 'wombat'])).results;
    const again = await rig.exec(['sh', '-c', `${resume} -p 'and a numbat'`], { cwd: '/' });
    expect(again).toMatchObject({ exitCode: 0, stdout: 'Two.\n' });
    const path = join(profile, 'projects', tree.replace(/\W/g, '-'), `${run.sessionId}.jsonl`);
    expect(readFileSync(path, 'utf8')).toContain('and a numbat');
  });

  test('the printed command resumes a session whose project was moved, or is gone', async () => {
    const rig = await openRig({ model: [say('One.'), say('Two.'), say('Three.')] });
    const [before, after] = [join(rig.home, 'shop'), join(rig.home, 'café $HOME')];
    makeRepo({ 'web/a.js': '' }, before);
    await rig.headless('a wombat', { cwd: join(before, 'web') });
    await rig.belay(['import']);
    const resumed = async (scope, cwd) => {
      const [{ resume }] = (await rig.json(['search', 'wombat', ...scope], { cwd })).results;
      return (await rig.exec(['sh', '-c', `${resume} -p 'go on'`], { cwd: rig.home })).stdout;
    };
    renameSync(before, after);
    expect(await resumed([], after)).toBe('Two.\n');
    remove(after);
    expect(await resumed(['--all-projects'], rig.home)).toBe('Three.\n');
    expect(rig.model.requests.at(-1).text).toMatch(/a wombat.*Two\./s);
  });
});
