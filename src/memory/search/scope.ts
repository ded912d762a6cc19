// Which sessions a search or a list is about.
import { resumeCommand } from '../../agents/index.ts';
import type { ListedSession } from '../../domain/history.ts';
import type { Store } from '../../store/database.ts';
import { catchUp, leftToHooks } from '../ingest/catch-up.ts';
import { followProject } from '../projects.ts';
import { openMemoryIfPresent } from '../store/schema.ts';
import { asStored, HAS_ENTRIES, storedSessionByNumber } from '../store/sessions.ts';
import { findTouches, type NamedFile, type Touch } from './touches.ts';

export interface SearchFilter {
  /** Every project when left out. */
  project?: string | undefined;
  /** Epoch milliseconds. */
  since?: number | undefined;
  agent?: string | undefined;
  /** Only the sessions that touched it. */
  file?: NamedFile | undefined;
  limit?: number | undefined;
}

export interface Chosen {
  /** Session numbers, latest first. Those that changed the file are a group before the rest. */
  groups: number[][];
  touches?: Map<number, Touch>;
}

/** After catching up with the transcripts. Undefined when nothing was ever stored. */
export function openFor({ project }: SearchFilter): Store | undefined {
  catchUp(project === undefined ? 'all' : { project }, { skip: leftToHooks() });
  return openMemoryIfPresent();
}

export function chooseSessions(
  store: Store,
  { project, since, agent, file }: SearchFilter,
): Chosen {
  const only = project === undefined ? null : JSON.stringify(storedPaths(project));
  const numbers = store.list<number>(
    `SELECT json_group_array(number) FROM (SELECT number FROM sessions
       WHERE ${only === null ? '?1 IS NULL' : 'project IN (SELECT value FROM json_each(?1))'}
         AND last_at >= ?2
         AND agent = coalesce(?3, agent)
         AND ${HAS_ENTRIES}
       ORDER BY last_at DESC, number DESC)`,
    ...[only, since ?? 0, agent ?? null],
  );
  if (!file) return { groups: [numbers] };
  const touches = findTouches(store, file, numbers, project === undefined);
  const groups = [true, false].map((changed) =>
    numbers.filter((number) => touches.get(number)?.changed === changed),
  );
  return { groups, touches };
}

export function listSessions(scope: SearchFilter): { sessions: ListedSession[]; total: number } {
  const store = openFor(scope);
  if (!store) return { sessions: [], total: 0 };
  const { groups, touches } = chooseSessions(store, scope);
  const numbers = groups.flat();
  const sessions = numbers
    .slice(0, scope.limit)
    .flatMap((number) => describeSession(number, touches?.get(number)) ?? []);
  return { sessions, total: numbers.length };
}

export function describeSession(number: number, touch?: Touch): ListedSession | undefined {
  const session = storedSessionByNumber(number);
  if (!session) return undefined;
  const { id: sessionId, agent, project, cwd, branch, title } = session;
  return {
    ...{ sessionId, agent, project, cwd, branch, title },
    lastAt: new Date(session.lastAt).toISOString(),
    resume: resumeCommand(session),
    ...(touch && { changedFile: touch.changed }),
  };
}

/** Only a path that needs no mask is ever followed. */
function storedPaths(project: string): string[] {
  return [asStored(project), ...followProject(project).slice(1)];
}
