import { execFile, execFileSync } from 'node:child_process';
import { BelayError, codeOf } from './errors.ts';
import { requireVersion } from './versions.ts';

export interface TmuxOptions {
  /** The server's socket; by default, the one that tmux itself would choose. */
  socket?: string | null;
  input?: string;
  env?: NodeJS.ProcessEnv;
}

const TIMEOUT_MS = 20_000;
// The oldest that panes have been tried on. Older ones lack options for a single pane, or `copy-mode -q`.
const LEAST_VERSION = '3.1';

/** Runs tmux and returns what it printed. Target panes by id: names match by prefix. */
export function tmux(args: readonly string[], { socket, input, env }: TmuxOptions = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { timeout: TIMEOUT_MS, env, maxBuffer: 16 * 1024 * 1024 };
    const child = execFile('tmux', [...serverFlags(socket), ...args], options, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else if (codeOf(error) === 'ENOENT')
        reject(new BelayError('tmux is not installed.', 'Install it, then try again.', { cause: error }));
      else reject(new BelayError(`tmux ${args[0]} failed: ${stderr.trim() || error.message}`));
    });
    child.stdin?.on('error', () => {}).end(input);
  });
}

/** Undefined if tmux is not installed. Throws if it is too old. */
export async function tmuxVersion(): Promise<string | undefined> {
  try {
    return requireVersion('tmux', await tmux(['-V']), LEAST_VERSION);
  } catch (error) {
    if (codeOf((error as Error).cause) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Each pane's window as its status line shows it (`work:2`), by pane id. Empty when the server does not answer. */
export function windowsByPane(socket: string): Map<string, string> {
  try {
    const args = [...serverFlags(socket), 'list-panes', '-a', '-F', '#{pane_id} #{session_name}:#{window_index}'];
    const output = execFileSync('tmux', args, { encoding: 'utf8', timeout: 1000, stdio: 'pipe' });
    return new Map([...output.matchAll(/^(%\d+) (.*)$/gm)].map(([, pane = '', window = '']) => [pane, window]));
  } catch {
    return new Map();
  }
}

function serverFlags(socket: string | null | undefined): string[] {
  return socket ? ['-u', '-S', socket] : ['-u'];
}
