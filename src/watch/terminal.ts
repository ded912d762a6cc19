import { execFileSync } from 'node:child_process';
import { readFileSync, readlinkSync } from 'node:fs';
import type { Terminal } from './session.ts';

/** The terminal of `pid`, from which this process (a hook, or a command) has its environment. */
export function ownTerminal(pid: number | undefined): Terminal {
  return terminalFrom(process.env, pid);
}

/** The terminal of a process that no hook has reported on. Only Linux shows where its multiplexer is. */
export function terminalOf(pid: number): Terminal {
  let variables: string[] = [];
  try {
    variables = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
  } catch {
    // No /proc, or it has just ended.
  }
  const wanted = variables.filter((entry) => /^(TMUX|ZELLIJ)/.test(entry)).map((entry) => entry.split(/=(.*)/s, 2));
  return terminalFrom(Object.fromEntries(wanted), process.platform === 'linux' ? pid : undefined);
}

function terminalFrom(env: NodeJS.ProcessEnv, pid: number | undefined): Terminal {
  const socket = env.TMUX?.replace(/,-?\d+,-?\d+$/, '');
  return {
    tmux: socket && env.TMUX_PANE ? { socket, pane: env.TMUX_PANE, window: null } : null,
    zellij: env.ZELLIJ_SESSION_NAME ? { session: env.ZELLIJ_SESSION_NAME, pane: env.ZELLIJ_PANE_ID ?? null } : null,
    tty: pid ? ttyOf(pid) : null,
  };
}

function ttyOf(pid: number): string | null {
  try {
    const device =
      process.platform === 'linux'
        ? readlinkSync(`/proc/${pid}/fd/0`)
        : `/dev/${execFileSync('/bin/ps', ['-p', String(pid), '-o', 'tty='], { encoding: 'utf8', stdio: 'pipe' }).trim()}`;
    return /^\/dev\/(pts\/|tty)\w+$/.test(device) ? device : null;
  } catch {
    return null;
  }
}
