// Sessions and notes are filed under a project's path. They follow it to a new path once the old
// one is gone, and clones that exist side by side read each other's. If an unrelated project takes
// the path first, they wait under a name that is no folder's, and follow from there.

import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { keyOf } from '../domain/entry.ts';
import { BelayError, unlessFailing } from '../domain/errors.ts';
import { repinSessionWorktrees } from '../git/guard.ts';
import {
  commitsAmong,
  firstCommitOf,
  folderAt,
  type Identity,
  identityOf,
} from '../git/identity.ts';
import { realPath } from '../git/project.ts';
import { openStore, openStoreIfPresent, type Store } from '../store/database.ts';
import { notesSchema } from './notes/schema.ts';
import { refileNotes, refileSessions } from './refile.ts';
import { openMemoryIfPresent } from './store/schema.ts';
import { asStored } from './store/sessions.ts';

interface Known extends Pick<Identity, 'folder' | 'remote'> {
  path: string;
  firstCommit: string | null;
  movedTo: string | null;
  until: number | null;
}

export interface Move {
  from: string;
  to: string;
  /** What began at `from` after this time belongs to whatever took its place. */
  until: number;
}

const COMMITS_ASKED = 500;
const EVER = Number.MAX_SAFE_INTEGER;
const ASIDE = ' (earlier ';
const askedGit = new Set<string>();

/**
 * Brings here what was filed under the project's earlier paths. Returns every path whose sessions
 * and notes are its own, this one first.
 */
export function followProject(project: string): string[] {
  const paths = new Set([project]);
  unlessStoreFails(() => {
    const store = openStoreIfPresent(notesSchema);
    const own = store && identityOf(project);
    if (!store || !own) return;
    unlessStoreFails(() => noteEarlierProjects(store));
    setAsideIfReplaced(store, project, own);
    for (const relative of relativesOf(store, project, own)) {
      const known = leadsTo(relative.path, project) ? relative : asFiled(store, relative);
      if (!known || (known !== relative && !isSameProject([known], project, own))) continue;
      const there = leadsTo(known.path, project) ? undefined : identityOf(known.path);
      if (there && areClones(project, own, known.path, there)) paths.add(known.path);
      else if (!there || (known.folder === own.folder && !known.movedTo)) {
        if (known.movedTo && projectsAt(store, known.path).length > 0) continue;
        // A transcript from the old path may not have been read yet.
        if (!there) paths.add(known.path);
        const until = known.until ?? (there ? there.madeAt - 1 : EVER);
        unlessStoreFails(() => move(store, known, project, until));
      }
    }
    // A restored copy is known by the history and the remote that were last seen here.
    if (projectsAt(store, project).some(({ folder }) => folder === own.folder))
      record(store, project, own);
  });
  return [...paths];
}

/** Call it when something is filed under a project, so that it can be followed. */
export function noteProject(project: string): void {
  const own = isAbsolute(project) && identityOf(project);
  if (!own) return;
  unlessStoreFails(() => {
    const store = openStore(notesSchema);
    followProject(project);
    record(store, project, own);
  });
}

/** Call it before sessions are filed under a path, while all that is there is known to be older. */
export function makeRoomAt(path: string): void {
  const own = isAbsolute(path) && identityOf(path);
  unlessStoreFails(() => {
    const store = own && openStoreIfPresent(notesSchema);
    if (own && store) setAsideIfReplaced(store, path, own);
  });
}

/** Of sessions just filed under a path, passes on those of a project that has since left it. */
export function passOnSessions(path: string, ids: readonly string[]): void {
  unlessStoreFails(() => {
    const sql = 'SELECT * FROM projects WHERE path = ? AND movedTo <> path ORDER BY until';
    const left = openStoreIfPresent(notesSchema)?.all<Known>(sql, path) ?? [];
    for (const { movedTo, until } of left)
      if (movedTo && until && existsSync(path)) refileSessions(path, movedTo, until, ids);
  });
}

/** Whether `name` holds what was set aside when another project took `path`. */
export function wasSetAsideFrom(path: string, name: string): boolean {
  return name.startsWith(path + ASIDE);
}

/** The paths that a project has had before. */
export function formerPaths(project: string): string[] {
  const sql = 'SELECT DISTINCT path FROM projects WHERE movedTo = ?';
  const read = (): { path: string }[] | undefined =>
    openStoreIfPresent(notesSchema)?.all(sql, project);
  return (unlessStoreFails(read) ?? []).map(({ path }) => path);
}

/** Every move that has been noticed. */
export function listMoves(): Move[] {
  const sql = `SELECT path AS "from", movedTo AS "to", max(until) AS until FROM projects
    WHERE movedTo <> path GROUP BY path, movedTo`;
  return unlessStoreFails(() => openStoreIfPresent(notesSchema)?.all<Move>(sql)) ?? [];
}

/** That an earlier project has left its path stays known, for that one's runs to follow it. */
export function forgetProjectPaths(project: string): void {
  const sql = 'DELETE FROM projects WHERE coalesce(movedTo, path) = ?';
  openStoreIfPresent(notesSchema)?.run(sql, project);
}

function record(store: Store, path: string, { folder, remote }: Identity): void {
  const sql = 'SELECT * FROM projects WHERE path = ? AND folder = ?';
  const known = store.get<Known>(sql, path, folder);
  const firstCommit = firstCommitOf(path, known?.firstCommit);
  if (known?.remote === remote && known.firstCommit === firstCommit && !known.movedTo) return;
  if (!mayBeNamed(path)) return;
  const insert = 'INSERT OR REPLACE INTO projects VALUES (?, ?, ?, ?, NULL, NULL)';
  store.run(insert, path, folder, remote, firstCommit);
}

/** An earlier belay filed things without noting their projects. */
function noteEarlierProjects(store: Store): void {
  if (store.get('SELECT 1 FROM projects LIMIT 1')) return;
  const named = (from: Store | undefined, table: string): string[] =>
    from
      ?.all<{ project: string }>(`SELECT DISTINCT project FROM ${table} WHERE project GLOB '/*'`)
      .map(({ project }) => project) ?? [];
  const paths = [...named(store, 'notes'), ...named(openMemoryIfPresent(), 'sessions')];
  const present = paths.filter((path) => existsSync(path));
  if (present.length === 0) return;
  store.transaction(() => {
    for (const path of present) {
      const own = identityOf(path);
      if (own) record(store, path, own);
    }
  });
}

/** There are several once a project has been cloned again in the same place. */
function projectsAt(store: Store, path: string): Known[] {
  return store.all('SELECT * FROM projects WHERE path = ? AND movedTo IS NULL', path);
}

function setAsideIfReplaced(store: Store, path: string, now: Identity): void {
  const isOpen = (rows: Known[]): boolean =>
    now.folder !== '' && rows.length > 0 && rows.every(({ folder }) => folder !== now.folder);
  const before = projectsAt(store, path);
  if (!isOpen(before) || isSameProject(before, path, now)) return;
  const aside = `${path}${ASIDE}${keyOf(before[0]?.folder ?? '') % 1e6})`;
  store.transaction(() => {
    // Another process may have been quicker.
    if (!isOpen(projectsAt(store, path))) return;
    const until = Math.min(replacedAt(store, path, now), Date.now());
    store.run(
      `INSERT OR REPLACE INTO projects SELECT ?2, folder, remote, firstCommit, NULL, NULL
       FROM projects WHERE path = ?1 AND movedTo IS NULL`,
      ...[path, aside],
    );
    const update = 'UPDATE projects SET movedTo = ?, until = ? WHERE path = ? AND movedTo IS NULL';
    store.run(update, aside, until, path);
    store.run('UPDATE projects SET movedTo = ? WHERE movedTo = ?', aside, path);
    refileNotes(store, path, aside, EVER);
    unlessStoreFails(() => refileSessions(path, aside, EVER));
  });
}

/** A folder that is older than the last thing filed at its path was moved there. */
function replacedAt(store: Store, path: string, { madeAt }: Identity): number {
  const latest = (from: Store | undefined, column: string, table: string): string | undefined =>
    from?.get<{ at: string }>(`SELECT max(${column}) AS at FROM ${table} WHERE project = ?`, path)
      ?.at;
  const filedAt = Math.max(
    Date.parse(latest(store, 'createdAt', 'notes') ?? '') || 0,
    Number(unlessStoreFails(() => latest(openMemoryIfPresent(), 'started_at', 'sessions')) ?? 0),
  );
  return filedAt < madeAt ? madeAt - 1 : Math.max(filedAt, folderAt(path)?.changedAt ?? 0);
}

/** Outside git a new folder cannot be told from one that was restored, so it is taken for that. */
function isSameProject(rows: readonly Known[], path: string, now: Identity): boolean {
  const first = firstCommitOf(path);
  const matches = ({ folder, remote, firstCommit }: Known): boolean =>
    folder === now.folder ||
    (remote === now.remote && (remote !== null || firstCommit === first)) ||
    (first !== null && firstCommit === first);
  if (rows.some(matches)) return true;
  const commits = rows.flatMap(({ firstCommit }) => firstCommit ?? []);
  if (commits.length === 0 || !existsSync(`${path}/.git`)) return false;
  return commitsAmong(path, commits).some((id) => commits.includes(id));
}

/** Its row under the name that it is set aside by, if another project has taken its path. */
function asFiled(store: Store, known: Known): Known | undefined {
  const isThere = known.movedTo || folderAt(known.path)?.folder === known.folder;
  const there = !isThere && identityOf(known.path);
  if (!there) return known;
  setAsideIfReplaced(store, known.path, there);
  const sql = 'SELECT * FROM projects WHERE path = ? AND folder = ?';
  const movedTo = store.get<Known>(sql, known.path, known.folder)?.movedTo;
  return movedTo ? store.get<Known>(sql, movedTo, known.folder) : known;
}

function relativesOf(store: Store, project: string, own: Identity): Known[] {
  const rows = store.all<Known>(
    `SELECT * FROM projects WHERE path = ?1 OR movedTo = ?1
       OR movedTo IS NULL AND (folder = nullif(?2, '') OR remote IN (?3, ?4))`,
    ...[project, own.folder, own.remote, keyOf(project)],
  );
  const here = rows.find(({ path, folder }) => path === project && folder === own.folder);
  // A backup may be put into a folder that was used while it was empty.
  const isNew = !here || (here.firstCommit === null && firstCommitOf(project) !== null);
  const others = rows.filter(({ path }) => path !== project);
  if (!isNew && own.remote === null) return others;
  const rest = store.all<Known>('SELECT * FROM projects WHERE movedTo IS NULL');
  return [
    ...others,
    ...rest.filter(({ path }) => keyOf(path) === own.remote),
    ...(isNew ? rest.filter(({ path }) => leadsTo(path, project)) : []),
    ...(isNew ? goneWithSameHistory(project, own, rest) : []),
  ];
}

/** A folder that is moved, as to another disk, often leaves a link in its old place. */
function leadsTo(path: string, project: string): boolean {
  return path !== project && realPath(path) === project;
}

/** Two remotes that differ are two projects, even if both began from one template. */
function goneWithSameHistory(project: string, own: Identity, known: Known[]): Known[] {
  const key = `${project} ${own.folder}`;
  if (askedGit.has(key) || !existsSync(`${project}/.git`)) return [];
  askedGit.add(key);
  const gone = known
    .filter(({ remote, firstCommit }) => firstCommit && (remote === null || own.remote === null))
    .filter(({ path, folder }) => path !== project && folderAt(path)?.folder !== folder)
    .slice(0, COMMITS_ASKED);
  if (gone.length === 0) return [];
  const shared = commitsAmong(
    project,
    gone.map(({ firstCommit }) => firstCommit ?? ''),
  );
  return gone.filter(({ firstCommit }) => shared.includes(firstCommit ?? ''));
}

function areClones(path: string, one: Identity, otherPath: string, other: Identity): boolean {
  return (
    (one.folder !== '' && one.folder === other.folder) ||
    (one.remote !== null && one.remote === other.remote) ||
    // What lies where a clone came from may be newer than the clone, and something else.
    (one.remote === keyOf(otherPath) && other.madeAt <= one.madeAt) ||
    (other.remote === keyOf(path) && one.madeAt <= other.madeAt)
  );
}

/** Each part may be done again, so a move that was cut short is finished by the next. */
function move(store: Store, known: Known, to: string, until: number): void {
  const { path: from, folder } = known;
  if (known.movedTo !== to) {
    const own = identityOf(to);
    if (!own || !mayBeNamed(to)) return;
    store.transaction(() => {
      const update = 'UPDATE projects SET movedTo = ?, until = ? WHERE path = ? AND folder = ?';
      store.run(update, to, Math.min(until, Date.now()), from, folder);
      store.run('DELETE FROM projects WHERE path = ? AND movedTo = ?', to, from);
      store.run('UPDATE projects SET movedTo = ? WHERE movedTo = ?', to, from);
      record(store, to, own);
    });
    // One that was set aside has its worktrees pinned to the path before.
    for (const path of formerPaths(to)) unlessFailing(() => repinSessionWorktrees(path, to));
  }
  unlessFailing(() => repinSessionWorktrees(from, to));
  refileNotes(store, from, to, until);
  refileSessions(from, to, until);
}

/** Not if it holds a secret or a forgotten text. */
function mayBeNamed(path: string): boolean {
  return asStored(path) === path;
}

/** Rules and sessions are in two stores, and one that is damaged must not cost the other. */
function unlessStoreFails<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof BelayError) return undefined;
    throw error;
  }
}
