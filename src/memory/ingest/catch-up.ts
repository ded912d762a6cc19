import type { SkipFile, StartingPlace, TranscriptFile } from '../../agents/history.ts';
import { allTranscripts, mayBeOf, sessionIdOf, sessionTranscripts } from '../../agents/index.ts';
import { BelayError } from '../../domain/errors.ts';
import { worktreesOf } from '../../git/project.ts';
import { isFile } from '../../os/files.ts';
import { belayPath, tildePath } from '../../os/paths.ts';
import { DamageError, isReadOnly, writeToCopy } from '../../store/database.ts';
import { clearFault, recordFault } from '../../store/faults.ts';
import { followProject } from '../projects.ts';
import { changedTranscripts, quietTranscripts } from '../store/cursors.ts';
import { memorySchema, openMemory, openMemoryIfPresent } from '../store/schema.ts';
import { Ingest, oldestFirst } from './ingest.ts';

export type CatchUpScope =
  /** One session, with its subagents. */
  | { transcript: string }
  /** The same, for every session whose id starts so. */
  | { session: string }
  /**
   * The sessions started in exactly this folder, and written to since then (epoch milliseconds).
   */
  | { folder: string; since?: number }
  | { project: string }
  | 'all';

/**
 * Stores what the transcripts in scope have gained. With a budget it reads the latest first, stops
 * when the time is used up or another process holds the store, and says so with `partial`.
 */
export function catchUp(
  scope: CatchUpScope,
  { budgetMs, skip }: { budgetMs?: number; skip?: SkipFile | undefined } = {},
): { partial: boolean } {
  const deadline = performance.now() + (budgetMs ?? Number.POSITIVE_INFINITY);
  const place = placeOfScope(scope);
  const changed = changedTranscripts(openMemoryIfPresent(), filesIn(scope, place, skip)).filter(
    ({ path }) => !place || mayBeOf(place, path),
  );
  if (changed.length === 0) return { partial: false };
  if (budgetMs === undefined && isReadOnly(openMemory())) return readIntoCopy(changed);
  const ingest = new Ingest({ deadline });
  if (budgetMs === undefined) ingest.read(oldestFirst(changed));
  else if (!openMemory().unlessBusy(budgetMs, () => ingest.read(latestFirst(changed))))
    return { partial: true };
  if (typeof scope === 'object' && 'project' in scope) followProject(scope.project);
  const [unreadable] = ingest.tally.unreadable;
  if (!unreadable) clearFault('transcripts');
  else {
    const cause = `${tildePath(unreadable.path)} could not be read: ${unreadable.reason}`;
    recordFault(
      'transcripts',
      new BelayError(cause, 'Fix or remove that file, then run `belay import`.'),
    );
  }
  return { partial: ingest.partial };
}

/**
 * Looking at thousands of old transcripts takes longer than a search. A session that is resumed
 * from one is stored by its hooks, so while those are installed only the latest need a look.
 */
export function leftToHooks(): SkipFile | undefined {
  const store = openMemoryIfPresent();
  return store && isFile(belayPath('belay-hook.sh')) ? quietTranscripts(store) : undefined;
}

/** With no room for a copy either, what is stored can still be read. */
function readIntoCopy(files: readonly TranscriptFile[]): { partial: boolean } {
  try {
    writeToCopy(memorySchema, () => new Ingest().read(oldestFirst(files)));
    return { partial: false };
  } catch (error) {
    if (error instanceof DamageError) throw error;
    return { partial: true };
  }
}

/**
 * A few small files are all read in any case, and their order then decides who owns shared history.
 */
function latestFirst(files: readonly TranscriptFile[]): TranscriptFile[] {
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  return bytes < 4 * 1024 * 1024
    ? oldestFirst(files)
    : oldestFirst(files).sort((a, b) => b.modifiedAt - a.modifiedAt);
}

function placeOfScope(scope: CatchUpScope): StartingPlace | undefined {
  if (scope === 'all') return undefined;
  if ('project' in scope) return placeOf(scope.project);
  return 'folder' in scope ? { folders: [scope.folder], nested: false, known: [] } : undefined;
}

function filesIn(scope: CatchUpScope, place?: StartingPlace, skip?: SkipFile): TranscriptFile[] {
  if (scope === 'all') return allTranscripts(undefined, skip);
  if ('transcript' in scope) return sessionTranscripts(scope.transcript);
  if ('session' in scope) {
    const named = (file: TranscriptFile): boolean =>
      scope.session !== '' && sessionIdOf(file.path).startsWith(scope.session);
    return filesIn('all')
      .filter(named)
      .flatMap((file) => sessionTranscripts(file.path));
  }
  const since = ('since' in scope && scope.since) || 0;
  return allTranscripts(place, skip).filter((file) => file.modifiedAt >= since);
}

function placeOf(project: string): StartingPlace {
  const paths = followProject(project);
  const sql =
    'SELECT max(transcript) AS path FROM sessions WHERE project = ? AND transcript IS NOT ' +
    'NULL GROUP BY cwd';
  const known = openMemoryIfPresent()?.all<{ path: string }>(sql, project) ?? [];
  return {
    folders: [...paths, ...worktreesOf(project)],
    nested: true,
    known: known.map(({ path }) => path),
  };
}

/**
 * For a view, which has to stay live while reading blocks its process. What is left is read the
 * next time.
 */
export const CATCH_UP = { budgetMs: 700 };
