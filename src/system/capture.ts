import { spawn } from 'node:child_process';

export interface Call {
  program: string;
  args: readonly string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  input: string | undefined;
}

export interface Captured {
  ok: boolean;
  stdout: string;
  stderr: string;
}

/** Runs a program to its end. Rejects only if it cannot be started. */
export function capture({ program, args, cwd, env, input }: Call): Promise<Captured> {
  return new Promise((resolve, reject) => {
    // In a group of its own, so that Ctrl-C cannot stop it between two writes.
    const child = spawn(program, args, {
      cwd,
      env,
      detached: true,
      stdio: [input ? 'pipe' : 'ignore', 'pipe', 'pipe'],
    });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.on('error', reject);
    child.stdout?.on('data', (chunk) => stdout.push(chunk));
    child.stderr?.on('data', (chunk) => stderr.push(chunk));
    child.on('close', (code) =>
      resolve({ ok: code === 0, stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() }),
    );
    child.stdin?.on('error', () => {}); // it may exit without reading it
    child.stdin?.end(input);
  });
}
