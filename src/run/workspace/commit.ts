// Commits an item's work on its own branch.

import { BelayError } from '../../system/errors.ts';
import { commitTree, git, gitList, isAncestor, tryGit } from '../../system/git.ts';
import { tildePath } from '../../system/paths.ts';
import { redact } from '../../system/redact.ts';
import { oneLine } from '../../system/text.ts';
import { currentBase } from './base.ts';
import { readLocalFiles } from './local-files.ts';
import { stageAll } from './snapshot.ts';
import type { OwnWorktree, Workspace } from './types.ts';

/** Commits everything in an item's own worktree, and returns its branch's tip. Work in place is never committed. */
export async function commitWork(workspace: Workspace, message: string): Promise<string | null> {
  return workspace.kind === 'worktree' ? commitWorktree(workspace, message) : null;
}

export async function commitWorktree(workspace: OwnWorktree, message: string): Promise<string> {
  const { root, branch } = workspace;
  await rejoinBranch(workspace);
  const localOnly = await readLocalFiles(root);
  if (localOnly.length > 0) await uncommit(workspace, localOnly);
  const tree = await stageAll(root, localOnly);
  const [head = '', headTree] = (await git(root, ['rev-parse', 'HEAD', 'HEAD^{tree}'])).split('\n');
  if (tree === headTree) return head;
  const commit = await commitTree(root, tree, head, commitMessage(message));
  await git(root, ['update-ref', '-m', 'belay: commit', `refs/heads/${branch}`, commit, head]);
  return commit;
}

function commitMessage(message: string): string {
  const [first = '', ...rest] = redact(message).trim().split('\n');
  const subject = oneLine(first, 72) || 'Work by belay';
  return [subject, '', ...(subject.endsWith('…') ? [first] : []), ...rest].join('\n').replace(/\n{3,}/g, '\n\n');
}

/** An agent may have switched to a branch of its own. Its work still belongs on the item's. */
async function rejoinBranch({ root, branch }: OwnWorktree): Promise<void> {
  const ref = `refs/heads/${branch}`;
  if ((await tryGit(root, ['symbolic-ref', '--quiet', 'HEAD'])).stdout.trim() === ref) return;
  if (!(await isAncestor(root, ref, 'HEAD'))) {
    throw new BelayError(
      `${tildePath(root)} is no longer on the branch ${branch}.`,
      'Finish or abort what git is doing there, switch back to that branch, then resume.',
    );
  }
  await git(root, ['update-ref', ref, 'HEAD']);
  await git(root, ['symbolic-ref', 'HEAD', ref]);
}

/** Reopens the agent's own commits from the first that holds a local file, so that none stays in the history. */
async function uncommit({ root, branch, base }: OwnWorktree, localOnly: readonly string[]): Promise<void> {
  const range = `${(await currentBase(root, branch)) ?? base}..HEAD`;
  const input = [range, '--', ...localOnly.map((path) => `:(literal)${path}`), ''].join('\n');
  const [first] = await gitList(root, ['rev-list', '--reverse', '--stdin'], { input });
  if (first) await git(root, ['reset', '--quiet', '--soft', `${first}^`]);
}
