// Import, the cost of storing one more turn, and showing a huge session, on generated transcripts.
// At ten times the size it needs 15 GB of disk. `BELAY_BENCH_KEEP=FOLDER` writes the other agents'
// transcripts there, and uses them again the next time.
import { spawnSync } from 'node:child_process';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { interleave, median, report, SCALE } from './measure.ts';
import { converse, FORMATS } from './memory/formats.ts';
import { Generator } from './memory/generate.ts';

const MB = 1e6 * SCALE;
const CLI = resolve('dist/belay.cjs');
const HOOK = resolve('dist/hook.cjs');
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'belay-bench-')));
const projects = join(scratch, 'claude', 'projects');
const belayHome = join(scratch, 'belay');
const otherHomes = process.env.BELAY_BENCH_KEEP ?? join(scratch, 'others');
const env = {
  PATH: process.env.PATH,
  HOME: scratch,
  CLAUDE_CONFIG_DIR: join(scratch, 'claude'),
  BELAY_HOME: belayHome,
};
const generator = new Generator(1);
const ratio = (cost: number, baseline: number): string => `${(cost / baseline).toFixed(2)}x`;

// Most sessions are short, and a few hold most of the bytes.
const SESSION_BYTES = [1e5, 2e5, 4e5, 1e6, 1e5, 3e5, 2e6, 8e6];
const BARE_LOOP = `
  const fs = require('node:fs');
  let bytes = 0;
  for (const name of fs.readdirSync(process.argv[1], { recursive: true })) {
    if (!name.endsWith('.jsonl')) continue;
    const text = fs.readFileSync(process.argv[1] + '/' + name, 'utf8');
    bytes += text.length;
    for (const line of text.split('\\n')) if (line) JSON.parse(line);
  }`;
const BARE_QUERY = `
  const { DatabaseSync } = require('@photostructure/sqlite');
  const database = new DatabaseSync(process.argv[1] + '/opencode.db');
  let bytes = 0;
  for (const { data } of database.prepare('SELECT data FROM session_message').iterate()) {
    bytes += data.length;
    JSON.parse(data);
  }`;
const PEAK = join(scratch, 'peak.cjs');
// maxRSS would count this process too, from which the measured one is forked.
writeFileSync(
  PEAK,
  `const fs = require('node:fs');
   const peak = () => /VmHWM:\\s*(\\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1];
   const busy = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;
   process.on('exit', () => fs.writeSync(2, peak() + ' ' + busy()));`,
);

function node(
  args: string[],
  options: { cwd?: string; input?: string; env?: NodeJS.ProcessEnv } = {},
): { stdout: string; stderr: string } {
  const result = spawnSync(process.execPath, args, {
    env,
    encoding: 'utf8',
    maxBuffer: 2 ** 29,
    ...options,
  });
  if (result.status !== 0) throw new Error(`node ${args.join(' ')} failed: ${result.stderr}`);
  return result;
}

function projectFolder(number: number): string {
  const folder = join(scratch, 'src', `project${number}x`);
  mkdirSync(folder, { recursive: true });
  return folder;
}

function expectThat(holds: boolean, what: string): void {
  if (!holds) throw new Error(`The benchmark did not measure real work: ${what}`);
}

function importAnew(variables = env): Record<'ms' | 'messages' | 'peak' | 'busyMs', number> {
  rmSync(belayHome, { recursive: true, force: true });
  const start = performance.now();
  const { stdout, stderr } = node(['--require', PEAK, CLI, 'import', '--json'], { env: variables });
  const ms = performance.now() - start;
  const [kilobytes = 0, busyMs = 0] = stderr.split(' ').map(Number);
  const { messages } = JSON.parse(stdout).stored;
  return { ms, messages, peak: (kilobytes * 1024) / 1e6, busyMs };
}

async function importing(megabytes: number, rounds: number): Promise<void> {
  let bytes = 0;
  for (let session = 0; bytes < megabytes * MB; session++) {
    const size = SESSION_BYTES[session % 8] ?? 0;
    bytes += generator.session(projects, projectFolder(session % 21), { bytes: size }).bytes;
  }
  let [peak, messages] = [0, 0];
  const times = await interleave(
    rounds,
    {
      bare: () => void node(['-e', BARE_LOOP, projects]),
      belay: () => {
        const done = importAnew();
        [peak, messages] = [Math.max(peak, done.peak), done.messages];
        return done.ms;
      },
    },
    { long: SCALE > 1 },
  );
  expectThat(messages > 0, 'nothing was stored');
  report(
    `Importing and indexing ${(bytes / 1e6).toFixed(0)} MB (${messages} messages); goal: 2.5x, 150 MB`,
    [
      ['', 'ms', 'ratio', 'peak MB', 'store MB', 'spare MB'],
      ['read and JSON.parse', times.bare],
      [
        'belay import',
        times.belay,
        ratio(times.belay, times.bare),
        peak,
        ...['memory.db', 'memory.spare'].map((name) => statSync(join(belayHome, name)).size / 1e6),
      ],
    ],
  );
}

/**
 * As many conversations as fill 400 MB of Claude Code's, in a home for each other agent. Returns
 * how many messages they have.
 */
function writeOthers(): number {
  const counted = join(otherHomes, 'messages');
  if (existsSync(counted)) return Number(readFileSync(counted, 'utf8'));
  let said = 0;
  for (let number = 0; number < 264 * SCALE; number++) {
    const session = converse(generator, projectFolder(number % 21), SESSION_BYTES[number % 8] ?? 0);
    said += session.messages.filter(({ text }) => text).length;
    for (const [agent, { folder, write }] of Object.entries(FORMATS))
      write(join(otherHomes, agent, folder), session);
  }
  writeFileSync(counted, String(said));
  return said;
}

async function importingOther(agent: keyof typeof FORMATS): Promise<void> {
  const said = writeOthers();
  const HOME = join(otherHomes, agent);
  const bare = `${agent === 'opencode' ? BARE_QUERY : BARE_LOOP}; console.log(bytes)`;
  let [bytes, peak] = [0, 0];
  const busy: number[] = [];
  const times = await interleave(
    3,
    {
      bare: () => {
        bytes = Number(node(['-e', bare, join(HOME, FORMATS[agent].folder)]).stdout);
      },
      belay: () => {
        const done = importAnew({ ...env, HOME });
        expectThat(done.messages === said, `${done.messages} of ${said} messages were stored`);
        peak = Math.max(peak, done.peak);
        busy.push(done.busyMs);
        return done.ms;
      },
    },
    { long: true },
  );
  report(`The same for ${agent}'s ${(bytes / 1e6).toFixed(0)} MB (${said} messages)`, [
    ['', 'ms', 'ratio', 'peak MB', 'processor ms'],
    ['read and JSON.parse', times.bare],
    ['belay import', times.belay, ratio(times.belay, times.bare), peak, median(busy)],
  ]);
}

async function oneTurn(): Promise<void> {
  const cwd = projectFolder(0);
  const stopAfterTurn = (bytes: number): (() => number) => {
    const { id, path } = generator.session(projects, cwd, { bytes });
    node([CLI, 'import', path]);
    const input = JSON.stringify({
      hook_event_name: 'Stop',
      session_id: id,
      transcript_path: path,
      cwd,
    });
    return () => {
      appendFileSync(path, generator.turn(id, cwd).text);
      const start = performance.now();
      node([HOOK, 'Stop', 'observe'], { cwd, input });
      return performance.now() - start;
    };
  };
  const times = await interleave(21, {
    small: stopAfterTurn(2 * MB),
    large: stopAfterTurn(200 * MB),
  });
  expectThat(
    JSON.parse(node([CLI, 'import', '--json']).stdout).stored.messages === 0,
    'the hook left turns unread',
  );
  report('Storing one new turn at Stop; goal: 1x', [
    ['', 'ms', 'ratio'],
    [`${(2 * MB) / 1e6} MB transcript`, times.small],
    [`${(200 * MB) / 1e6} MB transcript`, times.large, ratio(times.large, times.small)],
  ]);
}

/** Nearly all of this session is talk, so nearly all of it is stored and printed. */
function showing(): void {
  const cwd = projectFolder(0);
  const { id, path } = generator.session(projects, cwd, { messages: 1 });
  const texts = Array.from({ length: 500 }, () =>
    Array.from({ length: 300 }, () => generator.word()).join(' '),
  );
  for (let count = 0, bytes = 0; bytes < 100e6; count++) {
    const type = count % 2 ? 'assistant' : 'user';
    const message = { content: [{ type: 'text', text: texts[count % texts.length] }] };
    const timestamp = new Date(Date.UTC(2026, 0, 1) + count * 1000).toISOString();
    const record = { type, message, uuid: `${count}`, timestamp, cwd, sessionId: id };
    const line = `${JSON.stringify(record)}\n`;
    appendFileSync(path, line);
    bytes += line.length;
  }
  const peak = (...flags: string[]): number => {
    const { stdout, stderr } = node(['--require', PEAK, CLI, 'show', id, ...flags]);
    expectThat(stdout.length > 85e6, 'the session was not printed whole');
    return (Number.parseInt(stderr, 10) * 1024) / 1e6;
  };
  report('Showing a session of 100 MB; goal: 150 MB', [
    ['', 'peak MB'],
    ['not yet stored', peak()],
    ['stored', peak()],
    ['with --json', peak('--json')],
  ]);
}

const PARTS: Record<string, () => unknown> = {
  import: () => importing(400, SCALE > 1 ? 1 : 3),
  codex: () => importingOther('codex'),
  gemini: () => importingOther('gemini'),
  pi: () => importingOther('pi'),
  opencode: () => importingOther('opencode'),
  turn: oneTurn,
  show: showing,
};

try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
    await PARTS[name]?.();
    for (const folder of [projects, belayHome]) rmSync(folder, { recursive: true, force: true });
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
