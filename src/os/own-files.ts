// Which files in belay's folder are belay's. BELAY_HOME may name a folder that holds others too,
// even the home folder, so whatever deletes or rewrites files there asks first.
import { lstatSync, rmSync } from 'node:fs';
import { listEntries } from './files.ts';
import { belayPath } from './paths.ts';
import { identify } from './process.ts';

const UUID = '[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}';
const STORE = '(?:watch|seats|notify|memory|notes|handoffs|runs|excluded)';
const STORE_FILE = `${STORE}\\.(?:db(?:-wal|-shm|-journal)?|spare)`;

/** Patterns of paths from belay's folder. No part of one between slashes may match a slash. */
const OWN_PATHS = [
  STORE_FILE,
  `damaged/\\d+-${STORE_FILE}`,
  'belay-hook\\.sh|config\\.json|forgotten\\.(?:json|spare)|status\\.memo',
  'install\\.json|install\\.lock|relay\\.key|worker-id',
  'debug|debug(?:\\.1)?\\.jsonl',
  `(?:doctor-\\d+|${UUID})\\.tmp`,
  `(?:away|drivers|followers|guard|holds|requests|views)/${UUID}\\.json`,
  'views/expected',
  'away/(?:ledger|log)',
  'locks/(?:away|restore)\\.lock',
  'pages/\\d+\\.json',
  'devices/d[\\da-f]{6}\\.json',
  'faults/[\\w-]+\\.json',
  'locks/(?:(?:run|item|store)-[\\w-]+\\.lock|git-[\\da-f]+)',
  `(?:mail|queued)/[\\w.-]+/\\d+-${UUID}\\.txt`,
  'sockets/(?:hold|request|run)-[\\w.-]+\\.sock',
].map(partsOf);

function partsOf(path: string): RegExp[] {
  return path.split('/').map((part) => new RegExp(`^(?:${part})$`));
}

const DRAFT_SUFFIX = /\.\d+\.tmp(?:-wal|-shm)?$/;

/** `path` is from belay's folder. The draft of one of belay's files counts as one too. */
export function isOwnFile(path: string, known = OWN_PATHS): boolean {
  const names = path.replace(DRAFT_SUFFIX, '').split('/');
  return known.some((parts) => parts.length === names.length && beginsWith(parts, names));
}

/**
 * belay's files, and the folders in which it keeps them (the deepest first), as paths from its
 * folder. `more` has the patterns of those that an agent's set-up writes.
 */
export function listOwnFiles(more: string[] = []): { files: string[]; folders: string[] } {
  const known = [...OWN_PATHS, ...more.map(partsOf)];
  const found = { files: [] as string[], folders: [] as string[] };
  const visit = (folder: string[]): void => {
    for (const entry of listEntries(belayPath(...folder))) {
      const names = [...folder, entry.name];
      const path = names.join('/');
      if (!entry.isDirectory()) {
        if (isOwnFile(path, known)) found.files.push(path);
      } else if (known.some((own) => own.length > names.length && beginsWith(own, names))) {
        visit(names);
        found.folders.push(path);
      }
    }
  };
  visit([]);
  return found;
}

function beginsWith(parts: readonly RegExp[], names: readonly string[]): boolean {
  return names.every((name, index) => parts[index]?.test(name));
}

// A writer in another pid namespace looks dead, but needs nothing like this long.
const WRITING_MS = 60_000;

/** Removes the temporary files of writers that were killed between writing and renaming. */
export function removeAbandonedDrafts(): void {
  for (const name of listOwnFiles().files)
    if (isAbandoned(belayPath(name))) rmSync(belayPath(name), { force: true });
}

function isAbandoned(path: string): boolean {
  if (!path.endsWith('.tmp')) return false;
  const writer = /\.(\d+)\.tmp$/.exec(path)?.[1];
  if (writer && identify(Number(writer))) return false;
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats !== undefined && Math.abs(Date.now() - stats.mtimeMs) > WRITING_MS;
}
