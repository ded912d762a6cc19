// Seals what must be on disk for a moment and not be readable there, such as an excluded project's
// request, or a queued message that holds a secret.

import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessFailing } from '../domain/errors.ts';
import { createOnce } from '../os/files.ts';
import { keysHome } from '../os/paths.ts';
import { newKey, seal, unseal } from '../os/seal.ts';

const PREFIX = '\0sealed ';

export function waitsKeyPath(): string {
  return join(keysHome(), 'waits.key');
}

export function withhold(value: unknown): string {
  const path = waitsKeyPath();
  if (!existsSync(path)) {
    mkdirSync(keysHome(), { recursive: true, mode: 0o700 });
    createOnce(path, newKey(), `${path}.${process.pid}`);
  }
  return PREFIX + seal(readFileSync(path), value).toString('base64');
}

/** What was stored, whether it was withheld or not. Undefined once the key is gone. */
export function opened<T>(stored: T | string): T | undefined {
  if (typeof stored !== 'string' || !stored.startsWith(PREFIX)) return stored as T;
  const sealed = Buffer.from(stored.slice(PREFIX.length), 'base64');
  return unlessFailing(() => unseal<T>(readFileSync(waitsKeyPath()), sealed));
}
