import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { signalProcess } from '../../src/testing/processes.ts';
import { belay, submit } from '../run/support.ts';
import { bash, openRig, tool } from '../support/live.ts';

/** A model that runs the latest `RUN<command>` that it is told, once, and submits. */
export function obedient(request) {
  const news = request.latest.replace(/as it was first given.*?<\/belay-context>/gs, '');
  const command = [...news.matchAll(/RUN<(.*?)>END/gs)].at(-1)?.[1];
  if (command === 'give up') return tool('mcp__belay__give_up', { reason: 'It cannot be done.' });
  if (command) return bash(command);
  if (request.latest.includes('Your work conflicts'))
    return bash(`sed -i.bak '/^[<=>]\\{7\\}/d' shared.txt && rm shared.txt.bak`);
  return submit(`Summary ${request.turn}`);
}

export const doing = (command) => `RUN<${command}>END`;

/** Runs a backlog, in which each item is a command, or `[command, ...dependencies]`. */
export async function runBacklog(items, { flags = [], ...options } = {}) {
  const rig = await openRig({ model: obedient, ...options });
  const tasks = Object.entries(items).map(([id, what]) => {
    const [command, ...dependsOn] = [what].flat();
    return { id, title: `Write ${id}`, body: doing(command), dependsOn };
  });
  rig.write({ '../tasks.json': JSON.stringify(tasks) });
  const until = flags.includes('--until') ? [] : ['--until', 'test ! -e broken'];
  const common = ['--tasks', '../tasks.json', '--allow', 'Bash', '--parallel', '2', ...until];
  const run = await belay(rig, 'run', ...common, ...flags);
  const target = await rig.git('branch', '--show-current');
  return { rig, run, target, at: (item) => `${run.id}/${item}` };
}

export const writing = (...ids) =>
  Object.fromEntries(ids.map((id) => [id, `echo ${id} >${id}.txt`]));

export const reviews = async (rig, runId) =>
  Object.fromEntries((await belay(rig, 'runs', runId)).items.map((one) => [one.id, one.review]));

/** Each file once for each commit that changed it. */
export const changedOn = async (rig, ref) =>
  (await rig.git('log', '--format=', '--name-only', ref))
    .split('\n')
    .filter((name) => name.endsWith('.txt'))
    .sort();

export const fileOf = (rig, name) => readFileSync(join(rig.project, name), 'utf8');

/** Kills the command and the driver that it started, at `moment`, unless it has ended by then. */
export async function killedAt(rig, args, moment) {
  const command = rig.belay(args);
  if (await Promise.race([command.then(() => true), moment.then(() => false)])) return command;
  // First, so that it starts no driver that the list lacks.
  command.kill('SIGKILL');
  await command;
  const { stdout } = await rig.exec(['ps', '-o', 'pid=,args=', '-p', rig.processes().join()]);
  for (const line of stdout.split('\n').filter((one) => / (drive|land|revise) r/.test(one)))
    signalProcess(Number.parseInt(line, 10), 'SIGKILL');
  return command;
}
