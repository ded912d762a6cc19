// Commits an item's work on its own branch.

import { BelayError } from '../../domain/errors.ts';
import { clip, oneLine } from '../../domain/text.ts';
import { askGit, commitTree, git, gitList, isAncestor } from '../../git/git.ts';
import { gitOnPaths, idOf, mergeBase, readLog } from '../../git/repository.ts';
import { tildePath } from '../../os/paths.ts';
import { redact } from '../../store/redact.ts';
import { baseOf } from './base.ts';
import { type CheckResult, type CommandOptions, describeEnding } from './command.ts';
import { findHooks, type Hooks, runHooks } from './git-hooks.ts';
import { installedAmong } from './installed.ts';
import { readLocalFiles } from './local-files.ts';
import { refsOf } from './names.ts';
import { signCommits } from './signing.ts';
import { snapshotTree, stageAll } from './snapshot.ts';
import type { OwnWorktree, Workspace } from './types.ts';

/** What a commit says. */
export interface CommitMessage {
  subject: string;
  /** The agent's own account of the work. */
  summary?: string;
  footer?: string;
  /** Work that has a commit already keeps that commit's message. */
  isFallback?: boolean;
}

const SUMMARY_LIMIT = 20_000;

/**
 * Saves everything in an item's own worktree, with no hook and no signature, and returns its
 * branch's tip. The next commit replaces a `draft`.
 */
export async function commitWork(
  workspace: OwnWorktree,
  message: string,
  { draft = false } = {},
): Promise<string> {
  const { root } = workspace;
  const { head, headTree, tree, isDraft } = await stage(workspace);
  if (tree === headTree) return head;
  const parent = isDraft && draft ? `${head}^` : head;
  const commit = await commitTree(root, tree, parent, commitMessage(message));
  await moveBranch(workspace, { from: head, to: commit, draft });
  return commit;
}

/**
 * Asks the repository's hooks about the files as they are, and commits nothing. They may reformat
 * some.
 */
export async function tryHooks(
  workspace: Workspace,
  message: CommitMessage,
  options: CommandOptions,
): Promise<CheckResult> {
  if (workspace.kind !== 'worktree') return { passed: true };
  const hooks = await findHooks(workspace.repo);
  return hooks.length > 0 ? vet(workspace, hooks, message, options) : { passed: true };
}

/**
 * Commits everything as the user's git would: the branch then holds only commits that passed the
 * hooks and are signed. If that cannot be, the work is saved as a draft.
 */
export async function finishWork(
  workspace: Workspace,
  message: CommitMessage,
  options: CommandOptions,
): Promise<CheckResult> {
  if (workspace.kind !== 'worktree') return { passed: true };
  const { repo, root } = workspace;
  const hooks = await findHooks(repo);
  const save = (): Promise<string> => commitWork(workspace, textOf(message), { draft: true });
  try {
    const { head, headTree, tree, isDraft } = await stage(workspace);
    let commit = head;
    if (hooks.length > 0) {
      const vetted = await vet(workspace, hooks, message, options);
      if (!vetted.passed) return save().then(() => vetted);
      const { parent, text } = vetted;
      const final = await stageAll(root);
      commit = text === undefined ? parent : await commitTree(root, final, parent, text);
    } else if (tree !== headTree || (isDraft && !message.isFallback)) {
      commit = await commitTree(root, tree, isDraft ? `${head}^` : head, textOf(message));
    }
    const to = await signCommits(repo, [await baseOf(workspace)], commit);
    await moveBranch(workspace, { from: head, to, passed: hooks.length > 0 });
    return { passed: true };
  } catch (error) {
    await save().catch(() => {}); // the first error says more
    throw error;
  }
}

/**
 * A commit that has `passed` the hooks is kept as it is. Later ones are folded into the next that
 * does.
 */
export async function moveBranch(
  { root, branch }: OwnWorktree,
  { from, to, passed, draft }: { from: string; to: string; passed?: boolean; draft?: boolean },
): Promise<void> {
  const marks = [...(passed ? ['passed'] : []), ...(draft ? ['draft'] : [])];
  if (from === to && marks.length === 0) return;
  const updates = [
    `refs/heads/${branch} ${to} ${from}`,
    ...marks.map((mark) => `${refsOf(branch)}/${mark} ${to}`),
  ];
  const input = updates.map((update) => `update ${update}\n`).join('');
  await git(root, ['update-ref', '-m', 'belay: commit', '--stdin'], { input });
}

async function stage(
  workspace: OwnWorktree,
): Promise<{ head: string; headTree: string; tree: string; isDraft: boolean }> {
  const { root, branch } = workspace;
  await rejoinBranch(workspace);
  await uncommitLocalFiles(workspace);
  const tree = await stageAll(root);
  const names = ['HEAD', 'HEAD^{tree}', `--glob=${refsOf(branch)}/draf[t]`];
  const [head = '', headTree = '', draft] = await gitList(root, ['rev-parse', ...names]);
  return { head, headTree, tree, isDraft: draft === head };
}

/**
 * `text`: the message as the hooks left it. Undefined if there is nothing to commit on `parent`.
 */
type Vetted =
  { passed: true; parent: string; text?: string } | Extract<CheckResult, { passed: false }>;

// The hooks have passed the same files just before a step ends, and may be slow.
const lastVetted = new WeakMap<Workspace, { key: string; vetted: Vetted }>();

async function vet(
  workspace: OwnWorktree,
  hooks: Hooks,
  message: CommitMessage,
  options: CommandOptions,
): Promise<Vetted> {
  const { root, branch } = workspace;
  const base = await baseOf(workspace);
  const shared = await mergeBase(root, 'HEAD', `${refsOf(branch)}/passed`);
  const parent = shared && (await isAncestor(root, base, shared)) ? shared : base;
  const tree = await snapshotTree(root);
  if (tree === (await idOf(root, `${parent}^{tree}`))) return { passed: true, parent };
  const last = lastVetted.get(workspace);
  const keyOf = (files: string): string => JSON.stringify([parent, files, message]);
  if (last?.key === keyOf(tree)) return last.vetted;

  // A hook may want a kind of subject that the task's title is not. The agent can write one, and
  // so can a person who commits in the worktree.
  const messagesSince = async (commit: string): Promise<string[]> =>
    (await readLog(root, '%B', `${commit}..HEAD`)).map((text) => text.trim());
  const earlier = message.summary ? [] : (await messagesSince(base)).slice(0, 3);
  const own = [textOf(message), ...(message.summary ? [textOf({ ...message, subject: '' })] : [])];
  const first = message.isFallback ? await messagesSince(parent) : [];
  const messages = [...new Set([...first.slice(-1), ...own, ...earlier])];
  const result = await runHooks(workspace, hooks, { tree, parent, messages }, options);
  if ('ending' in result) {
    const { event, ending } = result;
    const advice =
      event === 'pre-commit'
        ? ''
        : '\n\nSubmit again with a summary that it takes as the commit message: ' +
          'its first line is the subject.';
    const feedback = describeEnding(`The repository's ${event} hook`, ending) + advice;
    return { passed: false, feedback };
  }
  const vetted: Vetted = { passed: true, parent, text: redact(result.message) };
  lastVetted.set(workspace, { key: keyOf(await snapshotTree(root)), vetted });
  return vetted;
}

function textOf({ subject, summary = '', footer }: CommitMessage): string {
  const body = clip(redact(summary).trim(), SUMMARY_LIMIT);
  const parts = [subject, body === subject ? '' : body, footer];
  return commitMessage(parts.filter(Boolean).join('\n\n'));
}

function commitMessage(message: string): string {
  const [first = '', ...rest] = redact(message).replaceAll('\0', '').trim().split('\n');
  const subject = oneLine(first, 72) || 'Work by belay';
  const isCut = subject.endsWith('…') && subject !== first;
  return [subject, '', ...(isCut ? [first] : []), ...rest]
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

/** An agent may have switched to a branch of its own. Its work still belongs on the item's. */
async function rejoinBranch({ root, branch }: OwnWorktree): Promise<void> {
  const ref = `refs/heads/${branch}`;
  if ((await askGit(root, 'symbolic-ref', '--quiet', 'HEAD')) === ref) return;
  if (!(await isAncestor(root, ref, 'HEAD'))) {
    throw new BelayError(
      `${tildePath(root)} is no longer on the branch ${branch}.`,
      'Finish or abort what git is doing there, switch back to that branch, then resume.',
    );
  }
  await git(root, ['update-ref', ref, 'HEAD']);
  await git(root, ['symbolic-ref', 'HEAD', ref]);
}

/** Reopens the agent's commits from the first with a local file, so that no commit keeps one. */
async function uncommitLocalFiles(workspace: OwnWorktree): Promise<void> {
  const { root } = workspace;
  const paths = await readLocalFiles(root);
  if (paths.length > 0) await reopenCommits(root, [`${await baseOf(workspace)}..HEAD`], paths);
}

/**
 * Takes back the packages that an agent has staged or committed since `start`, which it can do
 * only outside the sandbox. Those that a person commits stay.
 */
export async function uncommitInstalled(workspace: OwnWorktree, start: string): Promise<void> {
  const { root } = workspace;
  const range = ['HEAD', `^${start}`, `^${await baseOf(workspace)}`];
  const committed = await readLog(root, '', '--name-only', '--no-renames', ...range);
  const staged = await gitList(root, ['diff-index', '-z', '--cached', '--name-only', 'HEAD']);
  const paths = [...(await installedAmong(root, [...committed, ...staged], start))];
  if (paths.length === 0) return;
  await rejoinBranch(workspace);
  await reopenCommits(root, range, paths);
  await gitOnPaths(root, ['reset', '--quiet'], paths);
}

async function reopenCommits(root: string, range: string[], paths: string[]): Promise<void> {
  const input = [...range, '--', ...paths.map((path) => `:(literal)${path}`), ''].join('\n');
  const [first] = await gitList(root, ['rev-list', '--reverse', '--stdin'], { input });
  if (first) await git(root, ['reset', '--quiet', '--soft', `${first}^`]);
}
