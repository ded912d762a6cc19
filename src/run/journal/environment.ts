// A run keeps the environment that it started with, whoever answers or resumes it.

import { existsSync } from 'node:fs';
import { withoutSessionMarkers } from '../../agents/index.ts';
import { belayHome } from '../../os/paths.ts';
import { seal, unseal } from '../../os/seal.ts';
import { FORGOTTEN_MASK } from '../../store/forgotten-text.ts';
import { runKey, type Sealed } from './keys.ts';
import { runStore, runTable } from './schema.ts';

type Variables = NodeJS.ProcessEnv;

// These say where the process that drives the run is now: its shell, terminal, desktop and belay's
// own folder.
const OF_THE_DRIVER = new RegExp(
  `^(?:${[
    '_|PWD|OLDPWD|SHLVL',
    'TERM|TERM_\\w+|COLORTERM|NO_COLOR|COLUMNS|LINES|GPG_TTY|SSH_(?:TTY|CLIENT|CONNECTION)',
    'TMUX|TMUX_\\w+|STY|ZELLIJ\\w*|(?:KITTY|WEZTERM|ITERM)_\\w+|WINDOWID',
    'DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS',
    'BELAY_(?:HOME|FAMILY|RUN_ID|SEAT|SEAT_TOKEN|TRACE)',
  ].join('|')})$`,
);
// Each names a socket or a folder that a logout or a reboot may remove.
const PASSING = /^(?:SSH_AUTH_SOCK|XDG_RUNTIME_DIR|(?:\w+_)?TMPDIR|VSCODE_GIT_IPC_HANDLE)$/;

export function sealEnvironment(runId: string, variables = process.env): Uint8Array {
  return seal(runKey(runId), lasting(variables));
}

/**
 * The environment in which a run goes on. `renewed` picks the variables to take from this process,
 * set or not.
 */
export function environmentOf(
  runId: string,
  renewed: (name: string) => boolean = () => false,
): Variables {
  const sealed = runTable('runs').value<Sealed>('environment', { id: runId });
  if (!sealed) return { ...process.env };
  const kept = unseal<Variables>(runKey(runId), sealed);
  const isGone = (name: string, value = kept[name]): boolean =>
    value !== undefined &&
    (value.includes(FORGOTTEN_MASK) || (PASSING.test(name) && !existsSync(value)));
  const isFresh = (name: string): boolean =>
    OF_THE_DRIVER.test(name) || renewed(name) || isGone(name);
  return Object.fromEntries([
    ...Object.entries(kept).filter(([name]) => !isFresh(name)),
    ...Object.entries(process.env).filter(([name]) => isFresh(name)),
  ]);
}

export function keepEnvironment(runId: string, variables: Variables): void {
  runStore().transaction(() =>
    runTable('runs').update({ id: runId }, { environment: sealEnvironment(runId, variables) }),
  );
}

/** The names that this process has set otherwise than `variables` has. */
export function setOtherwise(variables: Variables): string[] {
  return Object.keys(lasting(process.env)).filter((name) => process.env[name] !== variables[name]);
}

/** Makes `variables` this process's own for a while, since a pipeline's code reads them too. */
export function enterEnvironment(variables: Variables): Disposable {
  const [before, home] = [{ ...process.env }, belayHome()];
  replaceEnvironment(variables);
  if (belayHome() !== home) process.env.BELAY_HOME = home;
  return { [Symbol.dispose]: () => replaceEnvironment(before) };
}

function replaceEnvironment(variables: Variables): void {
  for (const name of Object.keys(process.env))
    if (!Object.hasOwn(variables, name)) delete process.env[name];
  Object.assign(process.env, variables);
}

function lasting(variables: Variables): Variables {
  const all = Object.entries(withoutSessionMarkers(variables));
  return Object.fromEntries(all.filter(([name]) => !OF_THE_DRIVER.test(name)));
}
