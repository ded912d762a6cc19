// The work with its tests, and all else that defines the check, as they were at the base.

import { commitTree, git, tryGit } from '../../git/git.ts';
import { editTree, filesOf } from '../../git/repository.ts';
import { isTest } from '../workspace/changes.ts';
import { shortHash } from '../workspace/names.ts';
import { withProductChanges } from './build-files.ts';
import { definesCheck, followCheck, isBuildFile, partRestorer } from './definition.ts';

export interface Original {
  /** The files that were put back. */
  files: string[];
  /** The same for the same changes to those files, also after a rebase. */
  key: string;
  /**
   * The work with those put back; then, if it added tests, without these too, as they may need its
   * changes; then with its new dependencies and sources in the build files, which it may need.
   */
  commits: string[];
}

interface Change {
  path: string;
  status: string;
  /** At the base. All zeros for a file that was added. */
  mode: string;
  blob: string;
}

/** Undefined if the work left all that as it was. The check runs in `folder`, from the top. */
export async function originalOf(
  root: string,
  { base, commit }: { base: string; commit: string },
  { command, folder }: { command: string; folder: string },
): Promise<Original | undefined> {
  const changes = await changesBetween(root, base, commit);
  if (changes.length === 0) return undefined;
  const read = async (at: string, path: string): Promise<string | undefined> => {
    const { ok, stdout } = await tryGit(root, ['cat-file', 'blob', `${at}:${path}`]);
    return ok ? stdout : undefined;
  };
  const definition = await followCheck(command, folder, (path) => read(base, path));
  const mayNeedTests = changes.some(
    ({ path, status }) => status === 'A' && definesCheck(path, definition, true, true),
  );
  const hadTests = mayNeedTests && (await filesOf(root, base)).some(isTest);

  const having = (wanted: string, areTests = false): string[] =>
    changes.flatMap(({ path, status }) =>
      status === wanted && isTest(path) === areTests ? path : [],
    );
  const sources = { added: having('A'), deleted: having('D'), tests: having('A', true) };
  const store = (input: string): Promise<string> =>
    git(root, ['hash-object', '-w', '--stdin'], { input });

  const back: Change[] = [];
  const partlyBack: Change[] = [];
  for (const change of changes) {
    const { path, status } = change;
    const restore = partRestorer(path);
    if (status === 'M' && isBuildFile(path, definition)) {
      const [before = '', after = ''] = await Promise.all([read(base, path), read(commit, path)]);
      const partly = withProductChanges(before, after, sources);
      // They also read the same if they differ only in bytes that are not UTF-8.
      if (partly === after && before !== after) continue;
      back.push(change);
      if (partly !== before) partlyBack.push({ ...change, blob: await store(partly) });
    } else if (
      definesCheck(path, definition, status === 'A', hadTests) ||
      (status !== 'A' && isTest(path))
    )
      back.push(change);
    else if (restore && status !== 'A') {
      const [before = '', after] = await Promise.all([read(base, path), read(commit, path)]);
      const input = restore(before, after ?? '');
      if (input === (after ?? '')) continue;
      back.push({ ...change, blob: after === undefined ? change.blob : await store(input) });
    }
  }
  if (back.length === 0) return undefined;
  const added = changes.filter(
    (change) => change.status === 'A' && isTest(change.path) && !back.includes(change),
  );
  const commits = [await commitWith(root, commit, back)];
  if (added.length > 0) commits.push(await commitWith(root, commit, [...back, ...added]));
  if (partlyBack.length > 0)
    commits.push(await commitWith(root, commit, [...back, ...added, ...partlyBack]));
  const patch = await git(root, ['diff-tree', '-r', '-U0', '--binary', commits[0] ?? '', commit]);
  return {
    files: back.map(({ path }) => path),
    key: shortHash(patch.replace(/^(@@|index) .*\n/gm, ''), 16),
    commits,
  };
}

async function changesBetween(root: string, from: string, to: string): Promise<Change[]> {
  const raw = await git(root, ['diff-tree', '-r', '-z', '--no-renames', from, to]);
  return [...raw.matchAll(/:(\d+) \d+ (\w+) \w+ (\w)\0([^\0]+)\0/g)].map(
    ([, mode = '', blob = '', status = '', path = '']) => ({ path, status, mode, blob }),
  );
}

async function commitWith(root: string, commit: string, files: readonly Change[]): Promise<string> {
  const input = files.map(({ mode, blob, path }) => `${mode} ${blob}\t${path}\0`).join('');
  const tree = await editTree(root, commit, (options) =>
    git(root, ['update-index', '-z', '--index-info'], { ...options, input }),
  );
  return commitTree(root, tree, commit, 'The tests as they were');
}
