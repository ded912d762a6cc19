// Asking the installed Claude Code about itself.
import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { BelayError } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';
import { claudeProgram } from './paths.ts';

export const OLDEST_SUPPORTED = '2.1.237';
export const NEWEST_TESTED = '2.1.358';

/** What `claude ARGS` prints; undefined when there is no Claude Code to ask. */
export function askClaude(...args: string[]): Promise<string | undefined> {
  const program = claudeProgram();
  // From the home folder, so that the settings of the project at hand play no part.
  const options = { cwd: homedir(), timeout: 60_000, killSignal: 'SIGKILL', maxBuffer: 2 ** 26 } as const;
  return new Promise((answer, reject) => {
    execFile(program.includes('/') ? resolve(program) : program, args, options, (error, stdout, stderr) => {
      if (!error || error.code === 'ENOENT') return answer(error ? undefined : stdout);
      const cause = error.killed ? 'no answer within a minute' : oneLine(stderr || stdout || error.message, 400);
      reject(new BelayError(`\`claude ${args.join(' ')}\` failed: ${cause}`, 'Run that command to see why.'));
    }).stdin?.end();
  });
}

export async function claudeVersion(): Promise<string | undefined> {
  const printed = await askClaude('--version');
  if (printed === undefined) return undefined;
  const version = /\d+\.\d+\.\d+/.exec(printed)?.[0];
  if (version) return version;
  throw new BelayError(`${claudeProgram()} does not print a version.`, 'Set BELAY_CLAUDE to the path of Claude Code.');
}
