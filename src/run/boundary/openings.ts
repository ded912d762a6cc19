// From what a person asked for to what a run's boundary lets through.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { UsageError } from '../../domain/errors.ts';
import type { Openings } from '../../domain/openings.ts';
import { expandTilde } from '../../os/paths.ts';
import type { RunSettings } from '../defaults.ts';
import { readHost } from './hosts.ts';

export type AskedOpenings = Pick<
  RunSettings,
  'allowHost' | 'allowRead' | 'allowEnv' | 'allowSockets'
>;

/** `openings` with those that are asked for. A relative path starts at `cwd`. */
export function widen(openings: Openings, asked: AskedOpenings, cwd: string): Openings {
  const both = (before: string[], added: string[]): string[] => [...new Set([...before, ...added])];
  const read = (asked.allowRead ?? []).map((path) => resolve(cwd, expandTilde(path.trim())));
  const missing = read.find((path) => !existsSync(path));
  if (missing)
    throw new UsageError(
      `${missing} does not exist.`,
      'Check --allow-read, or run.allowRead in the config.',
    );
  const env = (asked.allowEnv ?? []).map((name) => name.trim());
  if (env.some((name) => !/^[A-Za-z_]\w*$/.test(name))) {
    // What was given may hold the value, so it is not repeated.
    throw new UsageError(
      "--allow-env takes one variable's name.",
      'Export the variable, and give its name alone.',
    );
  }
  return {
    ...openings,
    hosts: both(openings.hosts, (asked.allowHost ?? []).map(readHost)),
    read: both(openings.read, read),
    env: both(openings.env, env),
    sockets: openings.sockets || (asked.allowSockets ?? false),
  };
}
