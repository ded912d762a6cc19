import { type ChildProcess, spawn } from 'node:child_process';

/**
 * Sends `child` SIGTERM if this process dies first, by SIGKILL too. A shell waits on a pipe, which the kernel closes
 * with its writer. It has a session of its own, so a signal to this process's group does not reach it.
 */
export function tieToThisProcess(child: ChildProcess): void {
  if (child.exitCode !== null || child.signalCode !== null) return;
  const script = 'read -r _; kill -TERM "$1"';
  const watcher = spawn('/bin/sh', ['-c', script, 'belay-lifeline', String(child.pid)], {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Without the shell the child is ended later, with the rest of its family.
  watcher.on('error', () => {});
  // The child's pid is free for another process from here on.
  child.once('exit', () => watcher.kill('SIGKILL'));
}
