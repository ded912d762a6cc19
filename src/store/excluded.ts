// The folders that `memory.exclude` names. Whatever stores a conversation asks here first. What an
// entry has named is noted, by hashes, so that it stays excluded wherever it is moved or cloned.
import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { keyOf } from '../domain/entry.ts';
import { unlessFailing } from '../domain/errors.ts';
import { commitsAmong, firstCommitOf, identityOf } from '../git/identity.ts';
import { foldersUp, gitDirAt, projectOf, realPath, worktreesOf } from '../git/project.ts';
import { listEntries } from '../os/files.ts';
import { expandTilde } from '../os/paths.ts';
import { readGivenSettings } from './config.ts';
import { openStore, openStoreIfPresent, type StoreSchema } from './database.ts';

export const excludedSchema: StoreSchema = {
  name: 'excluded',
  migrations: [
    `CREATE TABLE folders (
       entry INTEGER NOT NULL, path INTEGER NOT NULL, part INTEGER NOT NULL, folder TEXT NOT NULL,
       remote INTEGER, firstCommit TEXT, PRIMARY KEY (entry, path, part, folder)) WITHOUT ROWID`,
  ],
};

/** A folder that an entry has kept out, by its `Identity`. */
interface Noted {
  path: number;
  /** The path from there to what is excluded, which may be only a part of a repository. */
  part: number;
  folder: string;
  remote: number | null;
  firstCommit: string | null;
}

const WHOLE = keyOf('');
const SURVEY = { folders: 200, depth: 2, lastsMs: 60_000 };
const current = new WeakMap<object, { at: number; entries: Exclusion[] }>();

export function exclusions(): Exclusion[] {
  const settings = readGivenSettings().memory?.exclude;
  if (!settings?.length) return [];
  const [known, at] = [current.get(settings), performance.now()];
  if (known && at - known.at < SURVEY.lastsMs) return known.entries;
  const entries = settings.map((setting) => new Exclusion(setting));
  current.set(settings, { at, entries });
  return entries;
}

/** Whether a folder is excluded, lies in one that is, or is in a worktree or a clone of one. */
export function isExcluded(folder: string): boolean {
  return exclusions().some((entry) => entry.keepsOut(folder));
}

/** One entry of `memory.exclude`. */
export class Exclusion {
  readonly setting: string;
  readonly patterns: RegExp[];
  /** The folders that it names on this disk, and the repositories a little below them. */
  readonly present: readonly string[];
  readonly #key: number;
  readonly #sharedCommits = new Map<string, string[]>();

  constructor(setting: string) {
    this.setting = setting;
    const meant = meantBy(setting);
    this.patterns = folderPatterns(meant);
    this.#key = keyOf(setting);
    // A project may be moved before any session works in it.
    this.present = survey(expandTilde(meant)).filter((folder) => this.names(folder));
    const folders = this.present.flatMap((folder) => [folder, ...worktreesOf(folder)]);
    this.#note(folders.flatMap((folder) => this.#describe(realPath(folder))));
  }

  names(path: string): boolean {
    return this.patterns.some((pattern) => pattern.test(path));
  }

  keepsOut(given: string): boolean {
    if (!isAbsolute(given)) return this.names(given);
    const [folder, project] = [realPath(given), projectOf(given)];
    if ([given, folder, project].some((path) => this.names(path))) {
      this.#note(this.#describe(this.names(project) ? project : folder));
      return true;
    }
    const noted = this.#noted();
    const top = foldersUp(folder).at(-1) ?? folder;
    const inProject = join(project, relative(top, folder));
    for (const place of new Set([folder, inProject].flatMap(upFrom))) {
      const inside = relative(place, upFrom(folder).includes(place) ? folder : inProject);
      const parts = new Set(upFrom(`/${inside}`).map((part) => keyOf(part.slice(1))));
      const same = this.#sameAs(
        place,
        noted.filter(({ part }) => parts.has(part)),
      );
      if (!same) continue;
      // No survey finds it here, so by its history it would always count as gone.
      this.#note(identify(place, same.part).map((row) => ({ ...row, firstCommit: null })));
      return true;
    }
    return false;
  }

  #sameAs(place: string, noted: readonly Noted[]): Noted | undefined {
    if (noted.length === 0) return undefined;
    const own = identityOf(place);
    if (!own) return noted.find(({ path }) => path === keyOf(place));
    const same = noted.find(
      ({ path, folder, remote }) =>
        (folder !== '' && folder === own.folder) ||
        (own.remote !== null && (own.remote === remote || own.remote === path)),
    );
    if (same || !gitDirAt(place)) return same;
    // Two that began from one template are two projects, if their remotes differ or both are here.
    const present = new Set(this.present.filter(existsSync).map((path) => keyOf(projectOf(path))));
    const gone = noted.filter(
      ({ path, remote, firstCommit }) =>
        firstCommit && !present.has(path) && (remote === null || own.remote === null),
    );
    if (gone.length === 0) return undefined;
    const ids = gone.map(({ firstCommit }) => firstCommit ?? '');
    const asked = `${own.folder} ${place} ${ids}`;
    const shared = this.#sharedCommits.get(asked) ?? commitsAmong(place, ids);
    this.#sharedCommits.set(asked, shared);
    return gone.find(({ firstCommit }) => shared.includes(firstCommit ?? ''));
  }

  /** The folder, and the outermost one around it that is named, also as part of its repository. */
  #describe(folder: string): Noted[] {
    const named = upFrom(folder).findLast((path) => this.names(path)) ?? folder;
    const top = foldersUp(named).at(-1) ?? named;
    return [
      ...(gitDirAt(folder) && folder !== named ? identify(folder, WHOLE) : []),
      ...identify(named, WHOLE),
      ...(top === named ? [] : identify(top, keyOf(relative(top, named)))),
    ];
  }

  #noted(): Noted[] {
    const sql = 'SELECT path, part, folder, remote, firstCommit FROM folders WHERE entry = ?';
    return openStoreIfPresent(excludedSchema)?.all<Noted>(sql, this.#key) ?? [];
  }

  /** Its path still keeps a folder out where nothing can be written. */
  #note(folders: readonly Noted[]): void {
    unlessFailing(() => {
      const known = new Set(this.#noted().map((row) => JSON.stringify(row)));
      const news = folders.filter((row) => !known.has(JSON.stringify(row)));
      if (news.length === 0) return;
      const store = openStore(excludedSchema);
      const sql = 'INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?, ?, ?)';
      store.transaction(() => {
        for (const row of news) store.run(sql, this.#key, ...Object.values(row));
      });
    });
  }
}

/** `app/*` means all of a repository, whose sessions start at its top. */
function meantBy(setting: string): string {
  const folder = setting.replace(/(?:\/\*+)+\/?$/, '');
  return folder !== setting && isAbsolute(expandTilde(folder)) && gitDirAt(expandTilde(folder))
    ? folder
    : setting;
}

function identify(place: string, part: number): Noted[] {
  const own = identityOf(place);
  if (!own) return [];
  const { folder, remote } = own;
  return [{ path: keyOf(place), part, folder, remote, firstCommit: firstCommitOf(place) }];
}

/** A folder and all those above it. */
function upFrom(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...upFrom(dirname(folder))];
}

/** The folders that an entry's path may mean, and the repositories a little below them. */
function survey(path: string): string[] {
  if (!isAbsolute(path)) return [];
  const within = (folder: string): string[] =>
    (unlessFailing(() => listEntries(folder)) ?? []).flatMap((entry) =>
      entry.isDirectory() && !entry.name.startsWith('.') ? join(folder, entry.name) : [],
    );
  let level = ['/'];
  for (const name of path.replace(/(?:\/\*\*)?\/*$/, '').split('/')) {
    level = level
      .flatMap((folder) => (name.includes('*') ? within(folder) : join(folder, name)))
      .slice(0, SURVEY.folders);
  }
  const found = level.filter((folder) => existsSync(folder));
  for (let depth = 0; depth < SURVEY.depth; depth++) {
    level = level.flatMap((folder) => (gitDirAt(folder) ? [] : within(folder)));
    level = level.slice(0, SURVEY.folders);
    found.push(...level.filter((folder) => gitDirAt(folder)));
  }
  return found;
}

function folderPatterns(setting: string): RegExp[] {
  // A path starts at the root, so a name that is to be found anywhere must pass over folders.
  const path = expandTilde(setting)
    .replace(/(?:\/\*\*)?\/*$/, '')
    .replace(/^\*+/, '**');
  const [, fixed = '', rest = ''] = /^([^*]*)((?:\/[^/]*\*.*)?)$/s.exec(path) ?? [];
  const paths = [path, ...(isAbsolute(fixed) ? [realPath(fixed) + rest] : [])];
  const spellings = paths.flatMap((one) => [one, one.normalize('NFC'), one.normalize('NFD')]);
  // A path that is not there may differ from the real one only in its capitals.
  const flags = isAbsolute(fixed) && !existsSync(fixed) ? 'i' : '';
  return [...new Set(spellings)].map((spelling) => {
    const source = spelling
      .replace(/[.+?^${}()|[\]\\]/g, '\\$&')
      .replace(/\*+/g, (stars) => (stars.length > 1 ? '.*' : '[^/]*'))
      .replaceAll('/.*/', '/(?:.*/)?');
    return new RegExp(`^${source}(?:/|$)`, flags);
  });
}
