import { BelayError, CannotStart } from '../domain/errors.ts';
import { requireVersion } from '../domain/version.ts';
import { exec, isNotFound } from './exec.ts';
import { execSync } from './exec-sync.ts';

export interface TmuxOptions {
  /** The server's socket; by default, the one that tmux itself would choose. */
  socket?: string | null;
  input?: string;
  env?: NodeJS.ProcessEnv;
}

const TIMEOUT_MS = 20_000;
// The oldest that panes have been tried on. Older ones lack options for a single pane, or
// `copy-mode -q`.
const LEAST_VERSION = '3.1';

/** Runs tmux and returns what it printed. Target panes by id: names match by prefix. */
export async function tmux(
  args: readonly string[],
  { socket, input, env }: TmuxOptions = {},
): Promise<string> {
  const argv = [...client(socket), ...args];
  // It may start the server, which lives on.
  const result = await exec({ argv, input, env, timeoutMs: TIMEOUT_MS, unsupervised: true }).catch(
    (error) => {
      if (!isNotFound(error)) throw error;
      throw new CannotStart('tmux is not installed.', 'Install it, then try again.', {
        cause: error.cause,
      });
    },
  );
  if (result.ok) return result.stdout;
  const why = result.timedOut
    ? 'it did not answer'
    : `it ended with ${result.signal ?? result.code}`;
  throw new BelayError(`tmux ${args[0]} failed: ${result.stderr.trim() || why}`);
}

/** Undefined if tmux is not installed. Throws if it is too old. */
export async function tmuxVersion(): Promise<string | undefined> {
  try {
    return requireVersion('tmux', await tmux(['-V']), LEAST_VERSION);
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

/**
 * Each pane's window as its status line shows it (`work:2`), by pane id. Empty when the server does
 * not answer.
 */
export function windowsByPane(socket: string): Map<string, string> {
  const format = '#{pane_id} #{session_name}:#{window_index}';
  const { stdout } = execSync({
    argv: [...client(socket), 'list-panes', '-a', '-F', format],
    timeoutMs: 1000,
  });
  return new Map(
    [...stdout.matchAll(/^(%\d+) (.*)$/gm)].map(([, pane = '', window = '']) => [pane, window]),
  );
}

function client(socket: string | null | undefined): string[] {
  return ['tmux', '-u', ...(socket ? ['-S', socket] : [])];
}

/** tmux reads an argument that ends in `;` as the end of a command. */
export function literal(argument: string): string {
  return argument.replace(/;$/, '\\;');
}
