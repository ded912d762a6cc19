// A step of 100 tool calls against a bare `claude -p`, from the model's first request to its last.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRig, type Running, say, tool } from '../src/testing/index.ts';
import { claudeBinary, installClaude, newest } from '../test/support/claude.ts';
import { interleave, report, SCALE } from './measure.ts';

const CALLS = 100 * SCALE;
const ROUNDS = SCALE > 1 ? 1 : 15;
// What Claude Code itself spends on streaming its events and asking before each call.
const IDLE_DRIVER = `
  const flags = '-p --verbose --input-format=stream-json --output-format=stream-json ' +
    '--include-partial-messages --permission-prompt-tool=stdio --permission-mode=manual';
  const { stdin, stdout } = require('node:child_process').spawn('claude', flags.split(' '));
  const write = (message) => stdin.write(JSON.stringify(message) + '\\n');
  const hooks = { PreToolUse: [{ matcher: '', hookCallbackIds: ['idle'] }] };
  write({ type: 'control_request', request_id: '1', request: { subtype: 'initialize', hooks } });
  write({ type: 'user', message: { role: 'user', content: 'Read every file' } });
  require('node:readline').createInterface(stdout).on('line', (line) => {
    const { type, request_id } = JSON.parse(line);
    const response = { subtype: 'success', request_id, response: {} };
    if (type === 'control_request') write({ type: 'control_response', response });
    if (type === 'result') stdin.end();
  });`;

installClaude(newest);
const files = Object.fromEntries(
  Array.from({ length: CALLS }, (_, index) => [`f${index}.txt`, `File ${index}\n`]),
);
await using rig = await createRig({ claude: claudeBinary(), files });
let peakMegabytes = 0;

function megabytesOf(pid: number): number {
  const kilobytes =
    process.platform === 'linux'
      ? readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmHWM:\s*(\d+)/)?.[1]
      : execFileSync('ps', ['-o', 'rss=', '-p', String(pid)], { encoding: 'utf8' });
  return Number(kilobytes) / 1024;
}

async function timeCalls(start: () => Running): Promise<number> {
  const times: number[] = [];
  rig.model.play((request) => {
    rig.model.requests.length = 0; // a thousand growing conversations would fill the memory
    const index = times.push(performance.now()) - 1;
    if (request.toolResults.some(({ isError }) => isError))
      throw new Error(`A call failed: ${request.latest}`);
    if (index < CALLS) return tool('Read', { file_path: `${rig.project}/f${index}.txt` });
    if (!request.tools.includes('mcp__belay__submit')) return say('Done.');
    peakMegabytes = Math.max(peakMegabytes, megabytesOf(running.pid));
    return tool('mcp__belay__submit', { result: 'Read them.' });
  });
  const running = start();
  const { exitCode, stderr } = await running;
  if (exitCode !== 0 || times.length !== CALLS + 1)
    throw new Error(`${times.length} requests were made. ${stderr}`);
  return (times[CALLS] as number) - (times[0] as number);
}

const run = ['run', 'Read every file', '--here', '--turns', String(CALLS * 2), '--usd', '1000'];
const { bare, idle, step, unconfined } = await interleave(
  ROUNDS,
  {
    bare: () => timeCalls(() => rig.headless('Read every file')),
    idle: () => timeCalls(() => rig.exec(['node', '-e', IDLE_DRIVER])),
    step: () => timeCalls(() => rig.belay(run)),
    unconfined: () => timeCalls(() => rig.belay([...run, '--no-sandbox'])),
  },
  { long: SCALE > 1 },
);

report(`A step of ${CALLS} tool calls, median of ${ROUNDS}`, [
  ['', 'measured', 'target'],
  ['bare claude -p, ms', bare, ''],
  ['belay run, ms', step, ''],
  ['ratio', step / bare, 'at most 1.2'],
  ['with --no-sandbox, ratio', unconfined / bare, ''],
  ['a driver that does nothing, ratio', idle / bare, ''],
  ["the driver's peak memory, MB", peakMegabytes, 'under 100'],
]);
