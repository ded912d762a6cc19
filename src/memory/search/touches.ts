// Which sessions touched a file, in whichever checkout of its project.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { actionOf } from '../../agents/tools.ts';
import { UsageError } from '../../domain/errors.ts';
import { regex } from '../../domain/text.ts';
import { gitDirAt, projectOf, realPath, worktreesOf } from '../../git/project.ts';
import { expandTilde } from '../../os/paths.ts';
import type { Store } from '../../store/database.ts';
import { formerPaths } from '../projects.ts';
import { SESSION_SPAN, sessionOfEntry } from '../store/schema.ts';
import { wordsOf } from './query.ts';

/** A file or a folder. */
export interface NamedFile {
  project: string;
  /** From the top of its checkout. */
  path: string;
  /** Only a name was given, and nothing here has it: it may be in any folder. */
  loose: boolean;
}

export interface Touch {
  changed: boolean;
  /** The calls that named it, those that changed it first. */
  ids: number[];
}

interface Mention {
  id: number;
  tool: string;
  outcome: string;
  text: string;
  cwd: string;
}

const PATH_LIMIT = 4096;
const WRITER = regex`/^(?:sudo )?(?:(?:git )?(?:mv|rm)|git (?:checkout|restore(?! --staged))|tee|
  touch|patch|truncate|(?:sed|perl|clang-format) (?:.* )?-\w*i\S*) |
  \s--(?:write|fix|in-place)(?!\S)|\b(?:gofmt|goimports|shfmt|prettier) (?:.* )?-w |
  (?:^|(?:run|uvx|-m) )(?:black|isort|rustfmt|ruff format) (?!.*--(?:check|diff))/`;
// A line's number, as compilers, editors and code hosts add it.
const POSITION = /(?::\d+(?:[:-]\d+)?:?|\(\d+,\d+\):?|#L\d+(?:-L?\d+)?)$/;
const NESTED_WORKTREE = /\/\.?worktrees\/[^/]+$/;

export function nameFile(typed: string, cwd: string): NamedFile {
  const at = (path: string): string => resolve(realPath(cwd), expandTilde(path));
  const given = existsSync(at(typed)) ? typed : pathIn(typed, at);
  const whole = at(given);
  const isPattern = given.includes('*') && !existsSync(whole);
  const isUnfit = given.length > PATH_LIMIT || given.includes('\0');
  if (isPattern || wordsOf(basename(given)).length === 0 || isUnfit) {
    throw new UsageError(
      `--file needs the path of a file or a folder${isPattern ? ', and takes no pattern' : ''}.`,
      'Give one like src/db.ts.',
    );
  }
  const file = join(realPath(dirname(whole)), basename(whole));
  let top = dirname(file);
  while (!gitDirAt(top) && top !== dirname(top)) top = dirname(top);
  // Outside git, a project is the folder that its sessions start in.
  if (!gitDirAt(top)) top = file.startsWith(`${realPath(cwd)}/`) ? realPath(cwd) : dirname(file);
  const loose = !given.includes('/') && !existsSync(file);
  return { project: projectOf(top), path: file.slice(join(top, '/').length), loose };
}

/** A path as it was pasted from an error, a link, a diff or a prompt's `@` mention. */
function pathIn(pasted: string, at: (path: string) => string): string {
  const path = pasted.replace(/^file:\/\//, '').replace(POSITION, '');
  const [, mark = '', rest = ''] = /^(@|[ab]\/)(.+)/.exec(path) ?? [];
  if (!mark || existsSync(at(path.split('/')[0] ?? ''))) return path;
  return mark === '@' || existsSync(at(rest)) ? rest : path;
}

/** By session number. With `anywhere`, the same path in another project counts too. */
export function findTouches(
  store: Store,
  file: NamedFile,
  sessions: readonly number[],
  anywhere: boolean,
): Map<number, Touch> {
  // A command may name it from any folder, so the index is asked only for its name.
  const name = basename(file.path);
  // An ending such as `ts` is in so many entries that stepping over them is half of the time.
  const words = wordsOf(name);
  const telling = words.length > 2 ? words.slice(0, -1) : words;
  const mentions = store.all<Mention>(
    `SELECT entries.id, label AS tool, detail AS outcome, text, cwd
     FROM search CROSS JOIN entries ON entries.id = search.rowid
       CROSS JOIN sessions ON number = entries.id / ${SESSION_SPAN}
     WHERE search MATCH ?1
       AND search.rowid / ${SESSION_SPAN} IN (SELECT value FROM json_each(?2))
       AND kind = 'tool' AND detail <> 'refused' AND instr(text, ?3)`,
    ...[`"${telling.join(' ')}"`, JSON.stringify(sessions), name],
  );
  const isCheckout = checkoutTest(file.project);
  const exact = touchesAmong(mentions, (path, mention) => {
    const at = `${path}/`.lastIndexOf(`/${file.path}/`);
    return at >= 0 && (anywhere || isCheckout(path.slice(0, at), mention.cwd));
  });
  if (exact.size > 0 || !file.loose) return exact;
  return touchesAmong(mentions, (path) => basename(path) === name);
}

function touchesAmong(
  mentions: readonly Mention[],
  isFile: (path: string, mention: Mention) => boolean,
): Map<number, Touch> {
  const touches = new Map<number, Touch>();
  for (const mention of mentions) {
    const named = pathsIn(mention).filter(({ path }) => isFile(path, mention));
    if (named.length === 0) continue;
    const touch = touches.get(sessionOfEntry(mention.id)) ?? { changed: false, ids: [] };
    touches.set(sessionOfEntry(mention.id), touch);
    const changed = mention.outcome !== 'failed' && named.some(({ writes }) => writes);
    touch.changed ||= changed;
    if (changed) touch.ids.unshift(mention.id);
    else touch.ids.push(mention.id);
  }
  return touches;
}

function pathsIn({ tool, text, cwd }: Mention): { path: string; writes: boolean }[] {
  const action = actionOf(tool);
  let folder = cwd || '/';
  if (action !== 'command') return [{ path: resolve(folder, text), writes: action === 'edit' }];
  return text.split(/\s*(?:&&|\|\|?|;|\n)\s*/).flatMap((command) => {
    const words = [...command.matchAll(/(>\s*)?(?:"([^"]+)"|'([^']+)'|([^\s"'<>()=:]+))/g)];
    const writer = WRITER.test(command);
    const paths = words.map(([, into, ...spellings], index) => ({
      path: resolve(folder, spellings.find(Boolean) ?? ''),
      writes: writer || Boolean(into) || (command.startsWith('cp ') && index === words.length - 1),
    }));
    if (/^\(?cd /.test(command)) folder = paths[1]?.path ?? folder;
    return paths;
  });
}

/**
 * Whether a folder is, or was, the top of one of the project's checkouts. `cwd` is where the
 * session started. Its worktree may be gone, or the project may have moved since.
 */
function checkoutTest(project: string): (folder: string, cwd: string) => boolean {
  const tops = [project, ...formerPaths(project), ...worktreesOf(project)];
  const known = new Map<string, boolean>();
  const judge = (folder: string, cwd: string): boolean => {
    if (tops.includes(realPath(folder))) return true;
    if (NESTED_WORKTREE.test(folder)) return true;
    if (tops.some((top) => folder.startsWith(`${top}/`))) return false;
    const within = (top: string): boolean => `${cwd}/`.startsWith(`${top}/`);
    if (within(folder)) return !tops.some(within);
    return !existsSync(folder) && existsSync(dirname(folder));
  };
  return (folder, cwd) => {
    const key = `${folder}\0${cwd}`;
    const found = known.get(key) ?? judge(folder, cwd);
    known.set(key, found);
    return found;
  };
}
