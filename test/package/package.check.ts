import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openRig } from '../support/live.ts';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'belay-package-')));
const source = join(folder, 'source');
// `npm run` hands its own settings down, the project's folder among them.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(?!config_registry)/.test(name)));

async function run(cwd: string, program: string, ...args: string[]) {
  return (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;
}

beforeAll(async () => {
  const files = await run('.', 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\0').filter((file) => existsSync(file))) cpSync(file, join(source, file));
  await run(source, 'git', 'init');
  await run(source, 'git', 'add', '--all');
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  await run(source, 'git', ...author, 'commit', '--no-verify', '--message=Copy');
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

/** Installs the belay under `prefix` in a new rig, and takes it through a session. */
async function tryInstalled(prefix: string) {
  const rig = await openRig();
  const belay = (...args: string[]) => rig.exec([join(prefix, 'bin', 'belay'), ...args]);
  expect(await belay('install')).toMatchObject({ exitCode: 0, stderr: '' });
  expect(readFileSync(join(rig.belayHome, 'belay-hook.sh'), 'utf8')).toContain(prefix);
  const session = rig.headless('Keep the walrus scheduler.');
  expect(await session).toMatchObject({ exitCode: 0, stderr: '' });
  await expect.poll(async () => (await belay('status', '--all', '--json')).stdout).toContain(session.sessionId);
  await expect.poll(async () => (await belay('search', 'walrus')).stdout).toContain('scheduler');
  expect(await belay('doctor')).toMatchObject({ exitCode: 0, stderr: '' });
  return { rig, belay };
}

test('it runs from a local git URL, and sessions go on when it is removed without an uninstall', async () => {
  const prefix = join(folder, 'from git');
  await run(folder, 'npm', 'install', '--global', '--prefix', prefix, '--install-links', `git+file://${source}`);
  const { rig } = await tryInstalled(prefix);

  await run(folder, 'npm', 'uninstall', '--global', '--prefix', prefix, 'belay');
  const { stdout, stderr } = await rig.headless('go on', { args: ['--output-format=stream-json', '--verbose'] });
  const responses = stdout.split('\n').filter((line) => line.includes('"hook_response"'));
  expect([stderr, ...responses.map((line) => JSON.parse(line).outcome)]).toEqual(['', 'success']);

  // An install from another path takes the registration over.
  await rig.belay(['install']);
  expect(await rig.json(['doctor'])).toMatchObject({ ok: true });
});

test('it starts from a fresh checkout, and runs from its tarball with no install script', async () => {
  await run(source, 'npm', 'ci');
  const fresh = await openRig();
  expect(await fresh.exec(['npm', 'start', '--no-update-notifier'], { cwd: source })).toMatchObject({ exitCode: 0 });

  await run(source, 'npm', 'pack', '--pack-destination', folder);
  rmSync(join(source, 'dist'), { recursive: true });
  const tarball = join(folder, readdirSync(folder).find((name) => name.endsWith('.tgz')) as string);
  const prefix = join(folder, 'from-tarball');
  await run(folder, 'npm', 'install', '--global', '--prefix', prefix, '--ignore-scripts', tarball);
  const { rig, belay } = await tryInstalled(prefix);

  const script = `const [belay, testing] = await Promise.all([import('belay'), import('belay/testing')]);
    const rig = await testing.createRig({ model: [testing.say('scripted')] });
    console.log(typeof belay.pipeline, (await rig.headless('go')).stdout.trim());
    await rig.close();`;
  const library = await rig.exec(['node', '--input-type=module', '--eval', script], { cwd: join(prefix, 'lib') });
  expect(library).toMatchObject({ stdout: 'function scripted\n', stderr: '' });
  expect(existsSync(join(prefix, 'lib/node_modules/belay/dist/types/testing/index.d.ts'))).toBe(true);
  expect(await belay('wipe', '--yes')).toMatchObject({ exitCode: 0 });
});
