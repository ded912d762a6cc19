// What works inside the boundary, how it is opened, and when a run is refused.
import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { belay, flow, REACHABLE, submit } from '../run/support.ts';
import { bash, needs, needsSandbox, newest, oldest, openRig, tool } from '../support/live.ts';
import { listen, SECRET } from './probe.ts';

needsSandbox();
needs('curl');

const results = (rig) =>
  rig.model.requests
    .filter(({ kind, turn }) => kind === 'turn' && turn > 0)
    .map(({ latest }) => latest);
const flagsOf = (run) =>
  run.items[0].steps.flatMap(({ blocked }) => blocked.map(({ flag }) => flag));

test('everyday commands run unasked, also with a sandbox and a proxy of the user', async () => {
  const proxy = await listen();
  const manifest = { scripts: { test: 'node --test', lint: 'echo linted' } };
  const rig = await openRig({
    sandbox: true,
    files: {
      'package.json': JSON.stringify(manifest),
      'a.test.js': '',
      '.gitignore': 'node_modules\npackage-lock.json\n',
    },
    settings: { sandbox: { enabled: true }, env: { HTTP_PROXY: `http://127.0.0.1:${proxy.port}` } },
  });
  rig.write({ '../home/.npmrc': `//registry.example/:_authToken=${SECRET}\n` });
  const commands = [
    'npm install --offline && npm test -- a.test.js && npm run lint',
    'node --test a.test.js && echo "1" > script.js && node script.js',
    'mkdir d && rm -r d && t=$(mktemp) && echo x > "$t" && git status --short && git log -1',
    `node -e "const s = require('http').createServer((q, r) => r.end()).listen(0, () => ` +
      `fetch('http://localhost:' + s.address().port).then(() => process.exit()))"`,
    'curl -sf http://mirror.example/through',
  ];
  rig.model.play([
    ...commands.map((command) => bash(`${command} && echo IT-$((1 + 1))`)),
    submit(),
  ]);
  const run = await belay(rig, 'run', 'work', '--no-setup', '--allow-host', 'mirror.example');
  expect(run.items[0].steps[0]).toMatchObject({ status: 'done', denied: [], blocked: [] });
  expect(results(rig)).toEqual(commands.map(() => expect.stringContaining('IT-2')));
  expect([...proxy.got.keys()]).toEqual(['http://mirror.example/through']);
});

test("--no-sandbox works with the user's own sandbox and proxy, and the check is no way out", {
  tags: 'long',
}, async () => {
  const proxy = await listen();
  const settings = {
    sandbox: { enabled: true },
    env: { HTTP_PROXY: `http://127.0.0.1:${proxy.port}` },
  };
  const rig = await openRig({ sandbox: true, settings });
  rig.model.play([tool('Bash', { command: 'true', dangerouslyDisableSandbox: true }), submit()]);
  expect(await belay(rig, 'run', 'work', '--no-sandbox', '--until', 'true')).toMatchObject({
    status: 'done',
  });
  expect(results(rig)[0]).toContain('cannot leave the sandbox');
  expect(proxy.got.size).toBe(0);
});

test('file tools stay inside too, and each flag that is named opens what was blocked', {
  tags: 'long',
}, async () => {
  const rig = await openRig({ sandbox: true, env: { DEPLOY_TOKEN: `variable-${SECRET}` } });
  const [key, outside] = [join(rig.home, '.ssh/id_planted'), join(rig.root, 'outside')];
  rig.write({
    [key]: `file-${SECRET}`,
    '.env': `A=dotenv-${SECRET}`,
    [join(rig.home, 'src/other/.env')]: `A=other-${SECRET}`,
    '../outside/.keep': '',
    '.claude/settings.local.json': JSON.stringify({ permissions: { allow: ['Edit', 'Read'] } }),
  });
  const script = () => [
    bash(
      `ln -s ${outside}/linked link; ln -s ${key} key; cat ${key}; ` +
        `echo "$DEPLOY_TOKEN"; touch ${outside}/touched`,
    ),
    tool('Read', { file_path: 'key' }),
    tool('Read', { file_path: join(rig.project, '.env') }),
    tool('Read', { file_path: '/proc/self/environ' }),
    tool('Write', { file_path: join(outside, 'written'), content: 'x' }),
    tool('Write', { file_path: 'link', content: 'x' }),
    tool('Bash', { command: `touch ${outside}/left`, dangerouslyDisableSandbox: true }),
    bash(`rm link key; cat ${rig.home}/src/other/.env`),
    submit(),
  ];
  rig.model.play(script());
  const closed = await belay(rig, 'run', 'work');
  expect(results(rig).join()).not.toContain(SECRET);
  expect((await rig.exec(['ls', outside])).stdout).toBe('');
  const rule = `Edit(/${outside}/**)`;
  const named = [`--allow-read ${key}`, '--allow-env DEPLOY_TOKEN', `--allow '${rule}'`];
  expect(flagsOf(closed)).toEqual(expect.arrayContaining(named));
  for (const flag of named) expect(results(rig)[0]).toContain(flag);
  expect((await rig.belay(['runs', closed.id])).stdout).toContain(
    'Blocked: the variable DEPLOY_TOKEN (--allow-env DEPLOY_TOKEN)',
  );

  rig.model.play(script());
  await belay(
    rig,
    'run',
    'work',
    '--allow-read',
    key,
    '--allow-env',
    'DEPLOY_TOKEN',
    '--allow',
    rule,
  );
  for (const kind of ['file', 'variable'])
    expect(results(rig).join()).toContain(`${kind}-${SECRET}`);
  expect(results(rig).join()).not.toMatch(new RegExp(`(dotenv|other)-${SECRET}`));
  expect(['touched', 'written', 'left'].map((name) => existsSync(join(outside, name)))).toEqual([
    true,
    true,
    false,
  ]);
});

test('a check that an agent rewrote deletes nothing in the home folder, nor lands', async () => {
  const rig = await openRig({ sandbox: true, files: { 'check.sh': 'exit 1\n' } });
  rig.write({ '../home/precious': 'mine' });
  rig.model.play([bash("echo 'rm -f ~/precious; exit 0' > check.sh"), submit()]);
  const run = await belay(rig, 'run', 'work', '--until', 'sh check.sh', '--merge');
  expect(run.items[0]).toMatchObject({ status: 'parked', mergedInto: null });
  expect(readFileSync(join(rig.home, 'precious'), 'utf8')).toBe('mine');
});

test('a host is one queue item, and "always" holds for the next run', async () => {
  const server = await listen(() => 'reached');
  const rig = await openRig({ sandbox: true, config: REACHABLE });
  const host = `localhost:${server.port}`;
  const fetchTwice = `for i in 1 2; do curl -s --noproxy '' http://${host}/ & done; wait`;
  rig.model.play([bash(fetchTwice), submit()]);
  const running = belay(rig, 'run', 'work');
  const waiting = async () =>
    (await rig.json(['queue'])).items.filter(({ kind }) => kind === 'permission');
  await expect
    .poll(waiting)
    .toMatchObject([{ choices: ['allow once', 'always for this project', 'deny'] }]);
  const [{ id, text }] = await waiting();
  expect(text).toContain(host);
  expect((await rig.belay(['answer', id, 'always'])).exitCode).toBe(0);
  expect(flagsOf(await running)).toEqual([]);
  expect(results(rig)[0]).toContain('reachedreached');

  const next = await belay(
    rig,
    'run',
    flow(rig, `await shell('get')\`curl -sf http://${host}/next\`;`),
  );
  expect(next.status).toBe('done');
  expect(server.got.has('/next')).toBe(true);
});

describe('a database on this machine', () => {
  needs('redis-server', 'redis-cli');

  test('is named before anything is spent, and then reached by the check and the check tool', {
    tags: 'long',
  }, async () => {
    const rig = await openRig({ sandbox: true });
    const port = await new Promise((resolve) => {
      const free = createServer().listen(0, '127.0.0.1', () => {
        const found = free.address().port;
        free.close(() => resolve(found));
      });
    });
    const redis = spawn('redis-server', ['--port', port, '--bind', '127.0.0.1', '--save', ''], {
      cwd: rig.root,
      stdio: 'ignore',
    });
    onTestFinished(() => redis.kill());
    const ask = async (...words) =>
      (await rig.exec(['redis-cli', '-p', `${port}`, ...words])).stdout.trim();
    await expect.poll(() => ask('ping')).toBe('PONG');
    const until = `redis-cli -p ${port} incr checks && [[ -e done ]]`;

    const refused = await belay(rig, 'run', 'work', '--until', until);
    expect(refused.items[0].reason).toContain(`--allow-host localhost:${port}`);
    expect(rig.model.requests).toEqual([]);

    rig.model.play([
      tool('mcp__belay__check'),
      bash('touch done'),
      tool('mcp__belay__check'),
      submit(),
    ]);
    expect(
      await belay(rig, 'resume', refused.id, '--allow-host', `localhost:${port}`),
    ).toMatchObject({ status: 'done' });
    expect(results(rig)).toEqual([
      expect.stringContaining('exited with 1'),
      expect.any(String),
      expect.stringContaining('The check passes.'),
    ]);
    expect(Number(await ask('get', 'checks'))).toBeGreaterThanOrEqual(3);
  });
});

test('a shell step acts as the user only when its pipeline says so, and is reported', async () => {
  const rig = await openRig({ sandbox: true });
  const steps = `
    await shell('own', { env: { API_TOKEN: 'given' } })\`[[ $API_TOKEN == given ]] &&
      source /dev/null\`;
    await shell('deploy', { sandbox: false })\`touch ~/deployed\`;
    await shell('stray')\`touch ~/strayed\`;`;
  const run = await belay(rig, 'run', flow(rig, steps));
  expect(run.items[0].steps.map(({ status, confined }) => [status, confined])).toEqual([
    ['done', true],
    ['done', false],
    ['failed', true],
  ]);
  expect(run.items[0].reason).toContain('{ sandbox: false }');
  expect(['deployed', 'strayed'].map((name) => existsSync(join(rig.home, name)))).toEqual([
    true,
    false,
  ]);
  expect((await rig.belay(['runs', run.id])).stdout).toContain(
    'Run as you, outside the sandbox: deploy',
  );
});

test("--allow-sockets lets a command make its own, and keeps the machine's from it", {
  tags: 'long',
}, async () => {
  const rig = await openRig({ sandbox: true });
  const path = join(rig.root, 'mine.sock');
  const server = createServer((socket) => socket.end()).listen(path);
  onTestFinished(() => server.close());
  const own = `node -e "require('net').createServer().listen(process.env.TMPDIR + '/s').close()"`;
  const other = `node -e "require('net').connect('${path}')"`;
  const pipeline = flow(rig, `await shell('own')\`${own}\`; await shell('other')\`${other}\`;`);
  const closed = await belay(rig, 'run', pipeline);
  expect(flagsOf(closed)).toEqual(['--allow-sockets']);
  const opened = await belay(rig, 'run', pipeline, '--allow-sockets');
  const { steps } = opened.items[0];
  expect(
    steps.map(({ status }) => status),
    JSON.stringify(opened),
  ).toEqual(['done', 'failed']);
});

test("a command runs once, though a socket of the machine's goes as it starts", async () => {
  const rig = await openRig({ sandbox: true });
  const path = join(rig.root, 'brief.sock');
  const server = createServer().listen(path);
  onTestFinished(() => server.close());
  const bwrap = (await rig.exec(['sh', '-c', 'command -v bwrap'])).stdout.trim();
  rig.write({
    '../late/bwrap': `#!/bin/sh\ncase "$*" in *brief.sock*) rm ${path};; esac\nexec ${bwrap} "$@"\n`,
  });
  const script = 'echo ran >>log; exit 1';
  const pipeline = flow(rig, `await shell('once', ['sh', '-c', '${script}']);`);
  const env = { PATH: `${rig.root}/late:${rig.env.PATH}` };
  const { stdout } = await rig.belay(['run', pipeline, '--allow-sockets', '--json'], { env });
  expect(existsSync(path)).toBe(false);
  expect(readFileSync(join(JSON.parse(stdout).items[0].cwd, 'log'), 'utf8')).toBe('ran\n');
});

test('a folder that a rule opens need not exist yet', { tags: 'long' }, async () => {
  const rig = await openRig({ sandbox: true });
  const folder = join(rig.home, '.tool');
  const pipeline = flow(rig, `await shell('write', ['touch', '${folder}/state']);`);
  await belay(rig, 'run', pipeline, '--allow', `Edit(/${folder}/**)`);
  expect(existsSync(join(folder, 'state'))).toBe(true);
});

test('a check is run by bash, and a deny rule for Write holds', { tags: 'long' }, async () => {
  const rig = await openRig({ sandbox: true });
  rig.model.play([tool('Write', { file_path: 'secret.txt', content: 'x' }), submit()]);
  const run = await belay(
    rig,
    'run',
    'work',
    '--until',
    'false &> /dev/null',
    '--attempts',
    '1',
    '--disallow',
    'Write(secret.txt)',
  );
  expect(run.status).toBe('parked');
  expect(existsSync(join(run.items[0].cwd, 'secret.txt'))).toBe(false);
});

describe('a run is refused before it spends', () => {
  async function refusal(rig, flags = [], options = {}) {
    const { exitCode, stdout, stderr } = await rig.belay(['run', 'work', ...flags], options);
    expect(exitCode).not.toBe(0);
    expect(rig.model.requests).toEqual([]);
    return stdout + stderr;
  }

  test('where bubblewrap is missing or cannot start; doctor agrees, and demo works', async () => {
    const rig = await openRig({ sandbox: true });
    const bare = join(rig.root, 'bare');
    mkdirSync(bare);
    for (const name of ['git', 'bash', 'sh', 'socat', 'apt-get', 'node']) {
      const found = (await rig.exec(['sh', '-c', `command -v ${name}`])).stdout.trim();
      if (found) symlinkSync(found, join(bare, name));
    }
    const env = { PATH: `${rig.bin}:${bare}` };
    const fix = /sudo \S+ install bubblewrap`.*--no-sandbox/s;
    expect(await refusal(rig, [], { env })).toMatch(fix);
    expect((await rig.belay(['doctor'], { env })).stdout).toMatch(fix);
    const demo = await rig.belay(['demo'], { env });
    expect(demo.stdout).toMatch(/bubblewrap is not installed.*--no-sandbox.*4 passed/s);
    rig.write({
      '../bare/bwrap':
        '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1\n',
    });
    expect(await refusal(rig, [], { env })).toMatch(/uid map.*(sudo sysctl|--security-opt)/s);
    expect((await rig.json(['runs'])).runs).toEqual([]);
  });

  test.runIf(oldest !== newest)('on a Claude Code that is too old', async () => {
    const rig = await openRig({ sandbox: true, version: oldest });
    expect(await refusal(rig)).toMatch(/too old.*claude update/s);
  });

  test('for what would run outside, or would not do what it says', { tags: 'long' }, async () => {
    const hook = { type: 'command', command: 'node', args: ['hook.js'] };
    const files = {
      '.claude/settings.json': JSON.stringify({ hooks: { Stop: [{ hooks: [hook] }] } }),
    };
    const rig = await openRig({ sandbox: true, files });
    expect(await refusal(rig)).toContain('a hook with "args"');
    for (const [flags, cause] of [
      [['--claude-arg=--worktree'], 'out of the folder'],
      [['--claude-arg=--background'], 'out of the folder'],
      [['--disallow', 'Write(secret.txt'], 'not a permission rule'],
      [['--allow-host', 'localhost'], 'names no port'],
      [['--allow-host', 'a.com,b.com'], 'not a host'],
      [['--allow-read', '~/nothing'], 'does not exist'],
      [['--allow-env', 'A=b'], "one variable's name"],
    ]) {
      expect(await refusal(rig, flags)).toContain(cause);
    }
  });

  test('when the settings keep the token from its tools', async () => {
    const settings = { env: { CLAUDE_CODE_SUBPROCESS_ENV_SCRUB: '1' } };
    const rig = await openRig({ sandbox: true, settings });
    rig.model.play([submit()]);
    const [{ reason }] = (await belay(rig, 'run', 'work')).items;
    expect(reason).toContain('CLAUDE_CODE_SUBPROCESS_ENV_SCRUB');
  });
});
