import { lstatSync, mkdirSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { BelayError } from '../domain/errors.ts';
import { homeRelative } from '../domain/text.ts';

let known: { variables: string; home: string } | undefined;

/**
 * Asked for at every use of a store, so it is worked out anew only when the environment has
 * changed.
 */
export function belayHome(): string {
  const { BELAY_HOME, XDG_DATA_HOME, HOME } = process.env;
  const variables = `${BELAY_HOME}\0${XDG_DATA_HOME}\0${HOME}`;
  if (known?.variables !== variables)
    known = { variables, home: resolve(BELAY_HOME || join(dataHome(), 'belay')) };
  return known.home;
}

/** The XDG specification ignores a relative path, which would put a folder in every checkout. */
export function dataHome(): string {
  const { XDG_DATA_HOME = '' } = process.env;
  return isAbsolute(XDG_DATA_HOME) ? XDG_DATA_HOME : join(homedir(), '.local', 'share');
}

/** A path inside belay's folder. Nothing is created. */
export function belayPath(...parts: string[]): string {
  return [belayHome(), ...parts].join('/');
}

/** Creates a folder inside belay's (or belay's own), for the user alone, and returns its path. */
export function ensureFolder(...parts: string[]): string {
  const folder = belayPath(...parts);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/**
 * Worktrees hold the user's work, so they live beside belay's folder, where a wipe cannot reach
 * them.
 */
export function worktreesHome(): string {
  return join(dirname(belayHome()), 'belay-worktrees');
}

/**
 * The keys of runs. They live beside belay's folder, so that a copy of that alone opens nothing.
 */
export function keysHome(): string {
  return `${belayHome()}-keys`;
}

/** Holds what running steps keep to themselves. Its name is short, since sockets lie below it. */
export function stepsHome(): string {
  return join(tmpdir().length > 30 ? '/tmp' : tmpdir(), `belay-steps-${process.getuid?.()}`);
}

export function ensureStepsHome(): string {
  const folder = stepsHome();
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const found = lstatSync(folder);
  if (found.isDirectory() && found.uid === process.getuid?.() && (found.mode & 0o077) === 0)
    return folder;
  throw new BelayError(
    `${folder} is not a folder of yours alone.`,
    'Remove it, or set TMPDIR to another folder.',
  );
}

/** Whether `path` is `folder` or lies below it. Both start from the same place. */
export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** Where `path` lies once the folder `from` has become `to`. */
export function afterMove(from: string, to: string, path: string): string {
  return isInside(from, path) ? to + path.slice(from.length) : path;
}

/** A path that a person wrote, with the home folder for its leading `~`. */
export function expandTilde(path: string): string {
  return path.replace(/^~(?=\/|$)/, homedir);
}

export function tildePath(path: string): string {
  return homeRelative(path, process.env.HOME);
}
