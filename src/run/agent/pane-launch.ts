// Starts a program in a pane with this process's environment, which never touches a disk or an
// argument list.

import { constants, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { join, resolve } from 'node:path';
import { finished } from 'node:stream/promises';
import { BelayError, CannotStart, codeOf } from '../../domain/errors.ts';
import { shellQuote } from '../../domain/text.ts';
import { exec } from '../../os/exec.ts';
import { findProgram, putFile } from '../../os/files.ts';
import { literal, tmux } from '../../os/tmux.ts';
import { waitUntil } from '../../os/wait.ts';

const OPEN_WAIT_MS = 20_000;
// These describe the terminal, so they are the pane's own.
const OWN = ['TERM', 'TERM_PROGRAM', 'TMUX', 'TMUX_PANE'];
const DROPPED = [
  ...OWN,
  'COLUMNS',
  'LINES',
  'PWD',
  'OLDPWD',
  'SHELLOPTS',
  'BASHOPTS',
  'UID',
  'EUID',
  'PPID',
];

export interface PaneCommand {
  program: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  cwd: string;
  /** Its stdin, in place of the terminal. No shell reads it. */
  input?: string;
  /** A private folder. */
  folder: string;
}

/** Returns the program's pid: each shell on the way replaces itself. */
export async function launchInPane(
  pane: string,
  { program, args, env, cwd, input, folder }: PaneCommand,
): Promise<number> {
  const exports = Object.entries(env)
    .filter(([, value]) => value !== undefined)
    .filter(([name]) => /^[A-Za-z_]\w*$/.test(name) && !DROPPED.includes(name))
    .map(([name, value = '']) => `export ${name}=${shellQuote(value)}\n`);
  const words = [locate(program, env), ...args].map(shellQuote).join(' ');
  const command =
    input === undefined ? words : `${words} <${shellQuote(putFile(folder, 'input', input))}`;
  const pipe = join(folder, 'launch');
  const made = await exec({ argv: ['mkfifo', '-m', '600', pipe], unsupervised: true });
  if (!made.ok) throw new BelayError(`The pane could not be prepared: ${made.stderr.trim()}`);
  const own = OWN.map((name) => `${name}="$${name}"`).join(' ');
  const bare = `exec /usr/bin/env -i ${own} /bin/sh "$0"`;
  const respawn = ['respawn-pane', '-k', '-t', pane, '--', '/bin/sh', '-c', bare, literal(pipe)];
  const pid = Number(
    await tmux([...respawn, ';', 'display-message', '-p', '-t', pane, '#{pane_pid}']),
  );
  const writer = new Socket({ fd: await openWhenRead(pipe), readable: false });
  // In braces, so that the shell runs nothing of a script that was cut short.
  await finished(
    writer.end(`{\n${exports.join('')}cd ${shellQuote(resolve(cwd))} && exec ${command}\n}\n`),
  );
  return pid;
}

async function openWhenRead(pipe: string): Promise<number> {
  const open = (): number | undefined => {
    try {
      return openSync(pipe, constants.O_WRONLY | constants.O_NONBLOCK);
    } catch (error) {
      if (codeOf(error) !== 'ENXIO') throw error;
      return undefined;
    }
  };
  const descriptor = await waitUntil(open, { timeoutMs: OPEN_WAIT_MS, everyMs: 10 });
  if (descriptor) return descriptor;
  throw new BelayError('The tmux pane did not start.', 'Check that tmux works.');
}

function locate(program: string, env: NodeJS.ProcessEnv): string {
  const path = findProgram(program, program.includes('/') ? '.' : env.PATH);
  if (path) return path;
  throw new CannotStart(
    `${program} could not be started: it was not found.`,
    'Check its name, and that it is on PATH.',
  );
}
