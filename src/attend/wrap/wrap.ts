import type { ChildProcess } from 'node:child_process';
import { basename } from 'node:path';
import { isatty } from 'node:tty';
import { AGENTS } from '../../agents/list.ts';
import { BelayError, codeOf, messageOf } from '../../domain/errors.ts';
import { endDescendants } from '../../os/descendants.ts';
import { type Exit, type StartedProcess, start } from '../../os/exec.ts';
import { startSync } from '../../os/exec-sync.ts';
import { isAlive, ownProcess, readArguments, readProcess } from '../../os/process.ts';
import { repeat } from '../../os/wait.ts';
import { unwatched } from '../../store/faults.ts';
import {
  claimSeat,
  processTagOf,
  recordChild,
  recordEnd,
  recordHeartbeat,
  type SeatClaim,
} from '../../watch/seat-claims.ts';
import { HEARTBEAT_MS } from '../../watch/seats.ts';

const PASSED_ON = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2'] as const;

export interface Wrapping {
  seat: string;
  program: string;
  args: readonly string[];
  env: NodeJS.ProcessEnv;
  /** How long the command has, once it is told to end, before it is killed. */
  graceMs: number;
}

/** The command never ran. Its exit code is a shell's: 127 if it was not found, otherwise 126. */
class LaunchError extends BelayError {
  override readonly exitCode: number;

  constructor(failure: BelayError) {
    super(failure.message, failure.fix);
    this.exitCode = codeOf(failure.cause) === 'ENOENT' ? 127 : 126;
  }
}

/**
 * Runs a command in a seat, on this process's terminal, and resolves once it and all its
 * descendants have ended.
 */
export async function wrap(wrapping: Wrapping): Promise<Exit> {
  const { seat, program, graceMs } = wrapping;
  const owner = ownProcess();
  const claim = claimSeat({ name: seat, owner, program: basename(program), cwd: process.cwd() });
  const beat = (): void => write('heartbeat', () => recordHeartbeat(claim));
  using _heartbeat = repeat(HEARTBEAT_MS, beat);
  const signals = passSignals();
  try {
    if (claim.abandoned) await endDescendants({ tag: claim.abandoned }, { graceMs, spares });
    const command = await launch(wrapping, claim);
    write('launch', () => recordChild(claim, command.process));
    signals.to(command);
    const exit = await command.exited;
    write('final record', () => recordEnd(claim, exit));
    return await command.ended;
  } finally {
    signals.close();
  }
}

/** An agent's daemon has other people's sessions too, even if this command started it. */
function spares(pid: number): boolean {
  const args = readArguments(pid);
  return AGENTS.some((agent) => agent.isDaemon?.(args));
}

async function launch(
  { program, args, env, graceMs }: Wrapping,
  claim: SeatClaim,
): Promise<StartedProcess> {
  const seated = {
    ...env,
    BELAY_SEAT: claim.name,
    BELAY_SEAT_TOKEN: claim.token,
    BELAY_SEAT_EPOCH: `${claim.epoch}`,
  };
  try {
    const command: StartedProcess = await start({
      argv: [program, ...args],
      env: seated,
      stdio: 'inherit',
      tag: processTagOf(claim),
      graceMs,
      spares,
      // Whoever asked for this end may be about to kill the wrapper too.
      beforeKill() {
        if (isAlive(command.process))
          write('final record', () => recordEnd(claim, { code: null, signal: 'SIGKILL' }));
      },
    });
    return command;
  } catch (error) {
    const failure = error instanceof BelayError ? new LaunchError(error) : error;
    const code = failure instanceof LaunchError ? failure.exitCode : 1;
    write('final record', () => recordEnd(claim, { code, signal: null }, messageOf(error)));
    throw failure;
  }
}

/** Signals that arrive before the launch are kept for it. */
function passSignals(): { to(command: StartedProcess): void; close(): void } {
  const witness = new GroupWitness();
  // On a terminal SIGHUP means that it has closed. Elsewhere it may mean "reload".
  const endings = isatty(0) ? ['SIGTERM', 'SIGHUP'] : ['SIGTERM'];
  const early: NodeJS.Signals[] = [];
  let target: StartedProcess | undefined;
  let closed = false;
  const pass = (command: StartedProcess, signal: NodeJS.Signals, alreadyHasIt: boolean): void => {
    if (endings.includes(signal)) void command.stop(alreadyHasIt ? null : signal);
    else if (!alreadyHasIt) command.child.kill(signal);
  };
  const onSignal = async (signal: NodeJS.Signals): Promise<void> => {
    const command = target;
    if (!command) early.push(signal);
    const toGroup = await witness.wasSignalled();
    if (closed) witness.close();
    const sharesGroup =
      readProcess(command?.process.pid ?? 0)?.group === readProcess(process.pid)?.group;
    if (command) pass(command, signal, toGroup && sharesGroup);
  };
  for (const signal of PASSED_ON) process.on(signal, onSignal);
  return {
    to(command) {
      target = command;
      for (const signal of early) pass(command, signal, false);
    },
    close() {
      closed = true;
      for (const signal of PASSED_ON) process.off(signal, onSignal);
      witness.close();
    },
  };
}

/** Once the claim stands, a record that cannot be written must not cost the agent its life. */
function write(what: string, record: () => void): void {
  unwatched(`seat ${what}`, record);
}

const WITNESS_SCRIPT = 'trap exit HUP INT QUIT TERM USR1 USR2; while read -r line; do echo; done';

/**
 * Tells a signal sent to the whole process group (Ctrl-C, which the child got too) from one sent to
 * this process alone. Node does not say who sent a signal, so an idle shell in the same group
 * stands witness: a group's signal ends it.
 */
class GroupWitness {
  #shell = startWitness();

  /** Whether the group was signalled since this was last asked. */
  async wasSignalled(): Promise<boolean> {
    const shell = this.#shell;
    if (shell.pid === undefined) return false;
    const died =
      shell.exitCode !== null ||
      shell.signalCode !== null ||
      (await new Promise<boolean>((resolve) => {
        const onExit = (): void => resolve(true);
        shell.once('exit', onExit);
        shell.stdout?.once('data', () => {
          shell.off('exit', onExit);
          resolve(false);
        });
        shell.stdin?.write('\n');
      }));
    if (died && shell === this.#shell) this.#shell = startWitness();
    return died;
  }

  close(): void {
    this.#shell.stdin?.end();
  }
}

/** Without a witness every signal is passed on. */
function startWitness(): ChildProcess {
  const argv = ['/bin/sh', '-c', WITNESS_SCRIPT];
  return startSync({ argv, stdio: ['pipe', 'pipe', 'ignore'], env: {}, cwd: '/' });
}
