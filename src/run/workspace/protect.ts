import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { isAbsolute, join, posix, relative } from 'node:path';
import picomatch from 'picomatch';
import { isKeptByClaude, PROJECT_CONFIG } from '../../claude/paths.ts';
import { unlessMissing } from '../../system/files.ts';
import { gitList } from '../../system/git.ts';
import { realPath } from '../../system/project.ts';
import { changedFiles } from './changes.ts';
import { digest } from './names.ts';
import type { Workspace } from './types.ts';

/**
 * Globs as the user typed them in `cwd`, as globs from `top`. As in .gitignore, one with no slash matches at any
 * depth. An absolute path names one file.
 */
export function protectedGlobs(patterns: readonly string[], top: string, cwd: string): string[] {
  const literal = (path: string): string => path.replace(/[\\*?[\]{}()!+@|]/g, '\\$&');
  const fromTop = (pattern: string): string[] => {
    if (isAbsolute(pattern)) {
      const path = relative(top, realPath(pattern));
      return path.startsWith('../') ? [] : [path, literal(path)];
    }
    const glob = pattern.replace(/\/+$/, '');
    return glob.includes('/') || glob === '.' ? [posix.join(literal(relative(top, cwd)), glob)] : [`**/${glob}`];
  };
  const globs = patterns.filter(Boolean).flatMap(fromTop);
  return [...new Set([...PROJECT_CONFIG, ...globs.map((glob) => (glob === '.' || glob === '' ? '**' : glob))])];
}

function matcherOf(globs: readonly string[]): (path: string) => boolean {
  const matches = picomatch([...globs, ...globs.map((glob) => `${glob}/**`)], { dot: true });
  return (path) => matches(path);
}

/** Digests of the protected files that no diff shows: the ignored ones, or all of them outside git. */
export async function takeFingerprints(
  place: Pick<Workspace, 'kind' | 'root' | 'protect'>,
): Promise<Record<string, string>> {
  const isProtected = matcherOf(place.protect);
  const ignored = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  // Build output is ignored a folder at a time, and changes with every check: only a protected folder is entered.
  const tops =
    place.kind === 'folder' ? [''] : (await gitList(place.root, ignored)).map(withoutSlash).filter(isProtected);
  const files = tops.flatMap((top) => [...filesUnder(place.root, top)]).filter(isProtected);
  return Object.fromEntries(files.map((path) => [path, fingerprint(join(place.root, path))]));
}

/** The protected files that were changed, added or removed since the base. */
export async function changedProtected(workspace: Workspace): Promise<string[]> {
  const before = workspace.fingerprints;
  const now = await takeFingerprints(workspace);
  const unseen = Object.keys({ ...before, ...now }).filter((path) => before[path] !== now[path]);
  const seen = (await changedFiles(workspace)).map(({ path }) => path).filter((path) => !changesByItself(path));
  return [...new Set([...seen.filter(matcherOf(workspace.protect)), ...unseen])].sort();
}

function changesByItself(path: string): boolean {
  return /(^|\/)(node_modules|\.git|\.venv|__pycache__)(\/|$)/.test(path) || isKeptByClaude(path);
}

function withoutSlash(path: string): string {
  return path.replace(/\/$/, '');
}

function* filesUnder(root: string, path: string): Generator<string> {
  if (changesByItself(path)) return;
  const entry = unlessMissing(() => lstatSync(join(root, path)));
  if (entry?.isFile() || entry?.isSymbolicLink()) yield path;
  if (!entry?.isDirectory()) return;
  for (const name of readableNames(join(root, path))) yield* filesUnder(root, posix.join(path, name));
}

function readableNames(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return []; // the agent runs as the same user, so it cannot enter either
  }
}

function fingerprint(path: string): string {
  return digest(lstatSync(path).isSymbolicLink() ? readlinkSync(path) : readFileSync(path), 16);
}
