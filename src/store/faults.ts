import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fixOf, messageOf } from '../domain/errors.ts';
import { asString } from '../domain/json.ts';
import { oneLine } from '../domain/text.ts';
import { listFolder, readObject, writeAtomic } from '../os/files.ts';
import { belayPath, ensureFolder } from '../os/paths.ts';
import { withoutForgotten } from './forgotten-text.ts';
import { redactBuiltIn } from './redact.ts';
import { DamageError } from './store.ts';

/**
 * The latest failure of work that nobody was watching. `belay doctor` fails on it until that work
 * next succeeds.
 */
export interface Fault {
  source: string;
  at: string;
  message: string;
  fix: string | null;
  /** What it concerns, for whoever can tell that this is put right. */
  about: string[];
  /** The session that ended with unread messages, if that is the failure. */
  sessionId?: string | undefined;
}

export const DAMAGE = 'a damaged store';

// One plain file per source: bounded, and writable when a store is not.

/** Never throws: on a full or read-only disk there is nowhere left to say it. */
export function recordFault(
  source: string,
  error: unknown,
  about: string[] = [],
  sessionId?: string,
): void {
  try {
    const fault: Fault = {
      source,
      at: new Date().toISOString(),
      message: oneLine(withoutForgotten(redactBuiltIn(messageOf(error))), 1000),
      fix: fixOf(error) ?? null,
      about: error instanceof DamageError ? [DAMAGE] : about.map((text) => withoutForgotten(text)),
      sessionId,
    };
    writeAtomic(join(ensureFolder('faults'), fileName(source)), JSON.stringify(fault));
  } catch {
    // doctor finds such a disk by writing to it.
  }
}

/** For work whose failure must not stop its caller. */
export function unwatched(source: string, work: () => void): void {
  try {
    work();
    clearFault(source);
  } catch (error) {
    recordFault(source, error);
  }
}

export function clearFault(source: string): void {
  try {
    if (hasFault(source)) rmSync(belayPath('faults', fileName(source)));
  } catch {
    // It stays, which is true of a folder that cannot be written.
  }
}

export function hasFault(source: string): boolean {
  return existsSync(belayPath('faults', fileName(source)));
}

export function listFaults(): Fault[] {
  const names = listFolder(belayPath('faults'));
  return names
    .filter((name) => name.endsWith('.json'))
    .map((name) => {
      const found = readObject(belayPath('faults', name)) ?? {};
      return {
        source: asString(found.source) ?? name.slice(0, -'.json'.length),
        at: asString(found.at) ?? '',
        message: asString(found.message) ?? 'its record cannot be read',
        fix: asString(found.fix) ?? null,
        about: Array.isArray(found.about) ? found.about : [],
        sessionId: asString(found.sessionId),
      };
    });
}

function fileName(source: string): string {
  return `${source.replace(/[^\w-]+/g, '-')}.json`;
}
