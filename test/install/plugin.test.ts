import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  bash,
  installHooks,
  needs,
  openRig,
  type Rig,
  say,
  tool,
  versions,
} from '../support/live.ts';
import { read, write } from '../support/repo.ts';
import { matrix } from '../support/suite.ts';

const MINE = '{\r\n\t"env": { "MINE" : "1" }\r\n}\r\n';

async function recorded(rig: Rig) {
  return (await rig.json<{ sessions: { id: string }[] }>(['status', '--all'])).sessions.map(
    ({ id }) => id,
  );
}

matrix(describe, versions)('Claude Code %s', (version) => {
  test('either form reaches a session, never both; uninstall restores the bytes', async () => {
    const rig = await openRig({
      version,
      env: { BELAY_HOME: join(process.env.HOME as string, "it's $a b") },
    });
    const settings = join(rig.claudeHome, 'settings.json');
    const read = () => JSON.parse(readFileSync(settings, 'utf8'));
    const reachesHooks = async () => {
      const run = rig.headless('hello');
      expect(await run).toMatchObject({ exitCode: 0, stderr: '' });
      await expect.poll(() => recorded(rig)).toContain(run.sessionId);
    };
    writeFileSync(settings, MINE);

    await installHooks(rig);
    await reachesHooks();
    expect(await rig.json(['install'])).toMatchObject({
      form: 'plugin',
      removed: { settings: [settings] },
    });
    expect(read().hooks).toBeUndefined();
    await reachesHooks();
    expect(await rig.json(['doctor'])).toMatchObject({ ok: true });

    rmSync(join(rig.env.BELAY_HOME as string, 'plugin'), { recursive: true });
    expect(await rig.belay(['doctor'])).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('cannot load the plugin'),
    });

    await installHooks(rig);
    expect(Object.keys(read())).toEqual(['env', 'hooks']);
    await rig.belay(['uninstall']);
    expect(readFileSync(settings, 'utf8')).toBe(MINE);
    expect((await rig.exec(['claude', 'plugin', 'list', '--json'])).stdout).not.toContain(
      'belay@belay',
    );
  });

  test('Claude finds an imported decision by the skill, and is allowed nothing more', async () => {
    const rig = await openRig({ version });
    await rig.headless('We settled on the walrus scheduler.');
    expect((await rig.belay(['install', '--import', '--allow-search'])).exitCode).toBe(0);
    rig.model.play([
      tool('Skill', { skill: 'belay:search' }),
      bash('belay search walrus'),
      bash('belay search x && touch y'),
    ]);
    await rig.headless('What did we settle on?', { args: ['--permission-mode=manual'] });
    const [, offered, loaded, searched, compound] = rig.model.requests;
    expect(offered?.text).toContain('belay:search');
    expect(loaded?.latest).toContain('belay show ID');
    expect(searched?.toolResults[0]).toEqual({
      isError: false,
      text: expect.stringContaining('walrus scheduler'),
    });
    expect(compound?.toolResults[0]?.isError).toBe(true);
    expect(existsSync(join(rig.project, 'y'))).toBe(false);
  });

  describe('in a terminal', () => {
    needs('tmux');
    test('a session that is open during the uninstall shows no error', async () => {
      const rig = await openRig({ version, model: [say('first reply'), say('second reply')] });
      await rig.belay(['install']);
      const session = await rig.interactive();
      await session.submit('one');
      await session.waitForScreen('first reply');
      expect(await rig.json(['uninstall'])).toMatchObject({ removed: { plugin: true } });
      await session.submit('two');
      expect(await session.waitForScreen(/second reply.* for \d+s/s)).not.toMatch(/error|hook/i);
    });
  });
});

describe('in a terminal', () => {
  needs('tmux');
  test('install offers the allow rules and the import', async () => {
    const rig = await openRig();
    await rig.headless('We settled on the walrus scheduler.');
    const settings = join(rig.claudeHome, 'settings.json');
    const terminal = await rig.terminal(['belay', 'install', '--settings', settings]);
    await terminal.waitForScreen('without asking? [y/N]');
    await terminal.press('Enter');
    await terminal.waitForScreen(/Import 1 earlier transcript.*\[y\/N\]/);
    await terminal.press('y', 'Enter');
    expect(await terminal.exited()).toBe(0);
    expect(readFileSync(settings, 'utf8')).not.toContain('permissions');
    expect((await rig.belay(['search', 'walrus'])).stdout).toContain('scheduler');
  });
});

describe('wipe', () => {
  test("needs --yes and a person, and leaves nothing of belay's but the worktrees", async () => {
    const rig = await openRig({ model: [bash('belay wipe --yes')] });
    await rig.belay(['install', '--allow-search']);
    await rig.headless('wipe it', { args: ['--allowedTools=Bash'] });
    expect(rig.model.requests[1]?.latest).toContain('speaks for the user');
    expect((await rig.belay(['wipe'])).exitCode).toBe(2);
    await expect.poll(rig.processes).toEqual([]);

    rig.write({
      [`${rig.belayHome}-worktrees/a/work`]: 'mine',
      [join(rig.belayHome, 'watch.db')]: 'damaged '.repeat(999),
    });
    expect(await rig.json(['wipe', '--yes'])).toMatchObject({
      removed: { plugin: true },
      kept: [],
    });
    const left = readdirSync(rig.home, { recursive: true, encoding: 'utf8' }).filter((path) =>
      path.includes('belay'),
    );
    expect(left.filter((path) => !path.includes('belay-worktrees'))).toEqual([]);
    expect(left).toContain('.local/share/belay-worktrees/a/work');
    expect(
      (
        await rig.exec(['grep', '-rl', 'belay', 'plugins', 'settings.json'], {
          cwd: rig.claudeHome,
        })
      ).stdout,
    ).toBe('');
  });

  test('after an uninstall, still says what open sessions need', async () => {
    const rig = await openRig();
    await rig.belay(['install']);
    await rig.belay(['uninstall']);
    expect((await rig.belay(['wipe', '--yes'])).stdout).toContain('/reload-plugins');
  });

  const OTHERS = [
    'guard/dog.json',
    'mail/inbox/quokka.txt',
    'notes.txt',
    'plugin/a.js',
    'thesis.db',
    'views/home.json',
  ];
  const theirs = Object.fromEntries(OTHERS.map((name) => [name, 'my quokka']));

  test('deletes nothing in a BELAY_HOME that belay has never used', async () => {
    const BELAY_HOME = process.env.HOME as string;
    const files = { ...theirs, 'config.json': '{}', 'debug/core': '' };
    write(BELAY_HOME, files);
    const rig = await openRig({ env: { BELAY_HOME } });
    expect(await rig.belay(['wipe', '--yes'])).toMatchObject({ exitCode: 0 });
    for (const [name, text] of Object.entries(files)) expect(read(BELAY_HOME, name)).toBe(text);
  });

  test("deletes only belay's own files in a shared BELAY_HOME, as does forget", async () => {
    const BELAY_HOME = process.env.HOME as string;
    write(BELAY_HOME, theirs);
    writeFileSync(join(BELAY_HOME, 'worker-id'), 'as a fleet worker leaves it');
    const rig = await openRig({ env: { BELAY_HOME } });
    await rig.belay(['install']);
    await rig.belay(['debug', 'on']);
    await rig.belay(['rules', 'add', 'Keep it short.']);
    await rig.belay(['restore']);
    await rig.headless('hello');
    await rig.belay(['run', 'do nothing', '--turns', '1']);
    await expect.poll(rig.processes).toEqual([]);
    expect(await rig.belay(['forget', '--yes', '--text', 'quokka'])).toMatchObject({ exitCode: 0 });
    expect((await rig.json(['wipe', '--yes'])).kept).toEqual(
      OTHERS.map((name) => name.split('/')[0]),
    );
    const left = (await rig.exec(['find', '.', '!', '-type', 'd'], { cwd: BELAY_HOME })).stdout;
    expect(left.trim().split('\n').sort()).toEqual(OTHERS.map((name) => `./${name}`));
    for (const name of OTHERS) expect(read(BELAY_HOME, name)).toBe('my quokka');
  });
});
