// What is remembered, in bulk: taking it in, giving it out and erasing it.

import { existsSync } from 'node:fs';
import { forgetAnswers } from '../attend/answered.ts';
import { BelayError, UsageError } from '../domain/errors.ts';
import { countOf, oneLine, shellQuote } from '../domain/text.ts';
import { gitDirAt, projectOf, realPath } from '../git/project.ts';
import { STORES } from '../install/stores.ts';
import { exportLines } from '../memory/archive/export.ts';
import {
  type ForgetTarget,
  findDoomed,
  folderNamedWith,
  forgetInMemory,
  rememberedProjects,
} from '../memory/forget/forget.ts';
import { scrub } from '../memory/forget/scrub.ts';
import { type ImportReport, importHistory } from '../memory/import.ts';
import { findProject, findStoredSession } from '../memory/ingest/find.ts';
import { notesSchema } from '../memory/notes/schema.ts';
import { formerPaths, listMoves, wasSetAsideFrom } from '../memory/projects.ts';
import { Forgotten } from '../memory/store/forgotten.ts';
import { memorySchema, openMemory, sessionOfEntry } from '../memory/store/schema.ts';
import { storedSessionByNumber } from '../memory/store/sessions.ts';
import { listOwnFiles } from '../os/own-files.ts';
import { isInside, tildePath } from '../os/paths.ts';
import {
  forgetRuns,
  forgetTextInRuns,
  refuseIfWorkingUnder,
  runsHolding,
  spellingInNames,
} from '../run/forget.ts';
import { closeStore } from '../store/database.ts';
import { readPastDamage } from '../store/repair.ts';
import { forgetWatched, watchedIn } from '../watch/records.ts';
import { watchSchema } from '../watch/store.ts';
import { action, authorize } from './action.ts';

export type { ImportReport };

/** One of `session`, `project` and `text`. */
export interface Forgetting {
  session?: string | undefined;
  project?: string | undefined;
  text?: string | undefined;
  dryRun?: boolean | undefined;
}

export interface ForgetReport {
  project: string | null;
  sessions: number;
  entries: number;
  notes: number;
  runs: string[];
  /** Other records, in which traces were erased. */
  masked: number;
  /** The sessions that lose entries, those that lose most first. Only with `dryRun`. */
  reach: { sessionId: string; title: string | null; project: string; entries: number }[];
  /** Some longer words that hold the text. They stay. */
  longerWords: string[];
  /** Other projects in the project's folder. They stay. */
  projectsInside: string[];
  /** Files that a repair put aside. They are deleted whole. */
  damagedFiles: number;
}

const SHORTEST_TEXT = 4;

/** Transcripts, folders of them, or exports. With no paths, the agent's own folder. */
export const importSessions = action(
  'import transcripts',
  (
    paths: string[] = [],
    onProgress?: (bytes: number, total: number) => void,
  ): Promise<ImportReport> =>
    // An export can hold rules, which only the person may add.
    importHistory(paths, { onProgress, beforeArchives: () => authorize('import an export') }),
);

/**
 * The lines of an export: of one folder's project, or of all. A damaged store gives what a repair
 * would bring back, and `onDamage` is told.
 */
export function exportMemory(
  folder?: string,
  onDamage?: (damage: { cause: string; whole: boolean }) => void,
): Iterable<object> {
  // Catching up reads the last of these.
  const damaged = [memorySchema, notesSchema, watchSchema].filter((schema) => {
    const damage = readPastDamage(schema);
    if (damage) onDamage?.(damage);
    return damage;
  });
  const project = folder === undefined ? undefined : findProject(folder);
  return (function* (): Generator<object> {
    try {
      yield* exportLines(project);
    } finally {
      for (const schema of damaged) closeStore(schema);
    }
  })();
}

export const forget = action('forget', (options: Forgetting): ForgetReport => {
  const target = targetOf(options);
  if (!('text' in target)) return forgetTarget(target, options);
  const slug = spellingInNames(target.text);
  for (const text of [target.text, slug]) if (text) refuseIfWorkingUnder(text);
  const report = forgetTarget(target, options);
  if (slug && !options.dryRun) report.masked += forgetTarget({ text: slug }, options).masked;
  return report;
});

function forgetTarget(target: ForgetTarget, options: Forgetting): ForgetReport {
  const inRuns =
    'sessionId' in target ? { sessionIds: [target.sessionId] } : 'project' in target && target;
  const runs = inRuns ? runsHolding(inRuns).map((run) => run.id) : [];
  // First, because it refuses while a run is being driven.
  if (inRuns && !options.dryRun) forgetRuns(inRuns);
  const damagedFiles = listOwnFiles().files.filter((name) => name.startsWith('damaged/')).length;
  // Memory knows nothing of an excluded project's sessions.
  const watched = 'project' in target ? watchedIn(partOf(target.project)) : [];
  const doomed = options.dryRun ? findDoomed(target) : forgetInMemory(target, watched);
  const { sessions, entryIds, notes, longerWords = [] } = doomed;
  let masked = 0;
  if (!options.dryRun) {
    const sessionIds =
      'sessionId' in target ? [target.sessionId] : [...sessions.map(({ id }) => id), ...watched];
    const folders = 'project' in target ? foldersOnlyOf(target.project, sessions) : [];
    forgetWatched(sessionIds);
    forgetAnswers([...sessionIds, ...runs]);
    if ('text' in target) masked += forgetTextInRuns(target.text);
    masked += scrub(STORES, 'text' in target ? target : { sessionIds, folders }).masked;
  }
  const project = 'project' in target ? target.project : null;
  return {
    project,
    sessions: sessions.length,
    entries: entryIds.length,
    notes: notes.length,
    runs,
    masked,
    reach: options.dryRun ? reachOf(entryIds) : [],
    longerWords,
    projectsInside: project ? projectsIn(project) : [],
    damagedFiles,
  };
}

/** The runs of an earlier project at its path are still filed under that. */
function foldersOnlyOf(project: string, sessions: readonly { cwd: string }[]): string[] {
  const folders = [project, ...sessions.map(({ cwd }) => cwd)];
  const isShared = listMoves().some(({ from }) => from === project);
  return isShared ? folders.filter((folder) => !isInside(project, folder)) : folders;
}

/** A folder that is gone can only be told by its path. */
function partOf(project: string): (folder: string) => boolean {
  const tops = [project, ...formerPaths(project)];
  return (folder) =>
    existsSync(folder) ? projectOf(folder) === project : tops.some((top) => isInside(top, folder));
}

function reachOf(entryIds: readonly number[]): ForgetReport['reach'] {
  const counts = new Map<number, number>();
  for (const number of entryIds.map(sessionOfEntry))
    counts.set(number, (counts.get(number) ?? 0) + 1);
  return [...counts]
    .sort((a, b) => b[1] - a[1])
    .flatMap(([number, entries]) => {
      const { id, title = null, project = '' } = storedSessionByNumber(number) ?? {};
      return id ? { sessionId: id, title, project, entries } : [];
    });
}

function targetOf({ session: id, project, text }: Forgetting): ForgetTarget {
  if ([id, project, text].filter((given) => given !== undefined).length !== 1) {
    throw new UsageError(
      'Say what to forget.',
      'Give just one of a session id, --project FOLDER and --text TEXT.',
    );
  }
  if (id !== undefined) {
    // Forgetting again finishes a forget that was cut short.
    return {
      sessionId: new Forgotten(openMemory()).hasSession(id) ? id : findStoredSession(id).id,
    };
  }
  if (project !== undefined) return projectTarget(project);
  const wanted = (text ?? '').trim();
  // Two characters of Chinese or Japanese are a whole name.
  if (Buffer.byteLength(wanted) < SHORTEST_TEXT) {
    throw new UsageError(
      'That text is so short that it would match far too much.',
      `Give at least ${SHORTEST_TEXT} letters.`,
    );
  }
  const folder = folderNamedWith(wanted);
  if (!folder) return { text: wanted };
  throw new BelayError(
    `That text is in the path of ${folder}, by which belay finds its rules and sessions. ` +
      'Nothing was forgotten.',
    `Give a longer text, or first run \`belay forget --project ${shellQuote(folder)}\`.`,
  );
}

function projectsIn(folder: string): string[] {
  return rememberedProjects().filter(
    (project) => project.startsWith(`${folder}/`) || wasSetAsideFrom(folder, project),
  );
}

/** Saying that nothing is left of such a folder would be taken to cover the projects in it. */
function refuseFolderOfProjects(folder: string): void {
  const inside = projectsIn(folder);
  if (rememberedProjects().includes(folder) || gitDirAt(folder) || inside.length === 0) return;
  throw new BelayError(
    `${oneLine(tildePath(folder))} is no project, ` +
      `but holds ${countOf(inside.length, 'project')}. ` +
      'Nothing was forgotten.',
    `Forget each:${inside.map((one) => `\n  belay forget --project ${shellQuote(one)}`).join('')}`,
  );
}

function projectTarget(folder: string): ForgetTarget {
  const project = findProject(folder);
  refuseFolderOfProjects(project);
  const given = realPath(folder);
  if (given === project || given === realPath('.') || gitDirAt(given)) return { project };
  throw new BelayError(
    `${oneLine(tildePath(given))} is only a part of a project. Nothing was forgotten.`,
    `To forget all of that project, run \`belay forget --project ${shellQuote(project)}\`.`,
  );
}
