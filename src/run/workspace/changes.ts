import { existsSync } from 'node:fs';
import { BelayError } from '../../domain/errors.ts';
import type { ChangeSummary } from '../../domain/report.ts';
import { regex } from '../../domain/text.ts';
import { branchTip, gitList, gitResult, isAncestor, LIST_INDEX } from '../../git/git.ts';
import { baseOf } from './base.ts';
import { snapshotTree } from './snapshot.ts';
import type { Workspace } from './types.ts';

const TEST = regex`/(^|\/)(([^/]+[._-])?tests|[^/]*Tests|[Tt]est|specs?|
  (android|common|functional|integration|ios|js|jvm|native|unit)Test|
  (unit|integration)[_-]?tests?|test[_-]?(data|suite|cases)|cypress|step_definitions|
  features\/(steps|support)|__(tests|snapshots|mocks|fixtures)__|fixtures|e2e|golden)\/|
  \.(snap|golden|expected|bats|feature|t|phpt|robot|hurl)$|(^|\/)(expected[^/]*|test-[^/]+)$|
  (^|[/._-])(tests?|spec)\.[^/]+$|(^|\/)(test_[^/]+|conftest\.py)$|[a-z](Tests?|Spec)\.\w+$|
  [._](e2e|test-d|tftest|unittest|SUITE)\.\w+$|\.cy\.[jt]sx?$|\.(approved|verified)\.(txt|json)$/`;
const MANIFEST = regex`/(^|\/)(package(-lock)?\.json|pnpm-(lock|workspace)\.yaml|[^/]+\.lockb?|(ts|
  js)config[^/]*\.json|(jest|vitest|vite|playwright|eslint)\.config\.\w+|\.mocharc[^/]*|\.npmrc|
  pyproject\.toml|setup\.(py|cfg)|(tox|pytest)\.ini|requirements[^/]*\.txt|Pipfile|Cargo\.toml|
  go\.(mod|sum)|Gemfile|Rakefile|composer\.json|pom\.xml|build\.gradle(\.kts)?|[^/]+\.csproj|
  mix\.exs|Makefile|CMakeLists\.txt|[Jj]ustfile|\.gitlab-ci\.yml|\.github\/workflows\/[^/]+)$/`;

/** A test, or what tests compare with. */
export const isTest = (path: string): boolean => TEST.test(path);
export const isManifest = (path: string): boolean => MANIFEST.test(path);

export async function summariseChanges(workspace: Workspace): Promise<ChangeSummary> {
  return summariseRange(await rangeOf(workspace));
}

export async function summariseRange(range: Range | undefined): Promise<ChangeSummary> {
  const listed = range ? (await diffTree(range, '-z', '--numstat')).toString() : '';
  const rows = [...listed.matchAll(/([\d-]+)\t([\d-]+)\t([^\0]*)\0/g)];
  const paths = rows.map(([, , , path = '']) => path);
  // A binary file has a dash for each count.
  const total = (column: number): number =>
    rows.reduce((sum, row) => sum + (Number(row[column]) || 0), 0);
  const [tests, manifests] = [paths.filter(isTest), paths.filter(isManifest)];
  return { files: paths.length, insertions: total(1), deletions: total(2), tests, manifests };
}

export interface DiffForm {
  stat?: boolean;
  /** With the content of binary files, which `git apply` needs and a reader does not. */
  binary?: boolean;
}

/** The item's work as a patch, with what is not committed yet. Files may be in any encoding. */
export async function readDiff(workspace: Workspace, options: DiffForm = {}): Promise<Buffer> {
  const range = await rangeToShow(workspace);
  if (!range) {
    throw new BelayError(
      workspace.branch
        ? `The branch ${workspace.branch} is gone.`
        : 'This run worked outside git, so it has no diff.',
    );
  }
  const form = options.stat ? ['--stat'] : ['--patch', ...(options.binary ? ['--binary'] : [])];
  return diffTree(range, '--find-renames', ...form);
}

export type Range = { folder: string; from: string; to: string };

/** Not `git diff`, which follows the user's config: text conversions, prefixes, no context. */
export async function diffTree({ folder, from, to }: Range, ...form: string[]): Promise<Buffer> {
  return (await gitResult(folder, ['diff-tree', '-r', from, to, ...form])).bytes;
}

/** As `rangeOf`. While the worktree is on some other commit, its files are not the item's work. */
export async function rangeToShow(workspace: Workspace): Promise<Range | undefined> {
  const range = await rangeOf(workspace);
  if (!range || workspace.kind !== 'worktree' || !existsSync(workspace.root)) return range;
  const ref = `refs/heads/${workspace.branch}`;
  if (await isAncestor(workspace.root, ref, 'HEAD')) return range;
  return { ...range, to: (await branchTip(workspace.repo, workspace.branch)) ?? range.to };
}

/** Whether the worktree is on `tip` and holds nothing else. It costs far less than a snapshot. */
export async function isPlainlyAt(root: string, tip: string): Promise<boolean> {
  const flags = ['--porcelain=v2', '-z', '--branch', '--untracked-files=normal'];
  const [rows, entries] = await Promise.all([
    gitList(root, ['status', ...flags]),
    gitList(root, LIST_INDEX),
  ]);
  // That listing overlooks an edit to a file with any other mark.
  const isPlain = entries.every((row) => row.startsWith('H'));
  return isPlain && rows[0] === `# branch.oid ${tip}` && rows.every((row) => row.startsWith('#'));
}

/** From its base to its files as they are. Undefined outside git, or if its branch is gone. */
export async function rangeOf(workspace: Workspace): Promise<Range | undefined> {
  if (workspace.kind === 'folder') return undefined;
  const { root, base } = workspace;
  if (workspace.kind === 'here') return { folder: root, from: base, to: await snapshotTree(root) };
  const { repo, branch } = workspace;
  const tip = await branchTip(repo, branch);
  if (!tip) return undefined;
  const to = existsSync(root) ? await snapshotTree(root) : tip;
  return { folder: repo, from: await baseOf(workspace), to };
}
