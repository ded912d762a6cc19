import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { BelayError } from '../../system/errors.ts';
import { commitTree, git, gitList, isAncestor, resolveCommit, tryGit } from '../../system/git.ts';
import { tildePath } from '../../system/paths.ts';
import { redact } from '../../system/redact.ts';
import { oneLine } from '../../system/text.ts';
import { currentBase } from './base.ts';
import { readLocalFiles } from './local-files.ts';
import { integrationBranch, itemBranch, refsOf } from './names.ts';
import type { Origin } from './origin.ts';
import { protectedGlobs, takeFingerprints } from './protect.ts';
import { restoreFiles, SNAPSHOT_SUBJECT, type Snapshot, snapshotCommit, stageAll, takeSnapshot } from './snapshot.ts';
import type { OwnWorktree, Workspace } from './types.ts';
import { type Dependency, ensureWorktree, settleWorktree, worktreePath } from './worktree.ts';

export type { Workspace } from './types.ts';

interface Request {
  runId: string;
  itemId: string;
  /** Globs as the user typed them, and absolute paths of single files. */
  protect?: readonly string[];
  /** The workspaces of the finished items that this one depends on. */
  after?: readonly Workspace[];
  /** The branch that the user named for merges. */
  into?: string | null;
}

/** The place for an item's work. Calling it again, also after a crash half-way, gives the same place. */
export async function openWorkspace(origin: Origin, request: Request): Promise<Workspace> {
  const { cwd, repo, start } = origin;
  const { runId, itemId, after = [] } = request;
  const protect = protectedGlobs(request.protect ?? [], repo ?? cwd, cwd);
  const common = { protect, fingerprints: {} };
  let workspace: Workspace;
  if (!repo || !start) {
    workspace = { ...common, kind: 'folder', cwd, root: cwd, branch: null, base: null };
  } else if (origin.inPlace) {
    // Earlier items have changed the same files, so each one's base is the folder as it finds it.
    workspace = { ...common, kind: 'here', runId, cwd, root: repo, branch: null, base: await snapshotCommit(repo) };
  } else {
    const branch = itemBranch(runId, itemId);
    await ensureWorktree(repo, branch, start, await dependenciesOf(repo, after, request.into));
    const base = (await currentBase(repo, branch)) ?? start;
    const root = worktreePath(repo, branch);
    const inside = join(root, relative(repo, cwd));
    mkdirSync(inside, { recursive: true });
    workspace = { ...common, kind: 'worktree', runId, cwd: inside, root, repo, branch, base, runStart: start };
  }
  return { ...workspace, fingerprints: await takeFingerprints(workspace) };
}

async function dependenciesOf(
  repo: string,
  workspaces: readonly Workspace[],
  into?: string | null,
): Promise<Dependency[]> {
  const found: Dependency[] = [];
  for (const workspace of workspaces) {
    if (workspace.kind !== 'worktree') continue;
    // `belay clean` removes a branch once its work has landed, in its run's branch or in the user's.
    for (const name of [workspace.branch, integrationBranch(workspace.runId), ...(into ? [into] : [])]) {
      const commit = await resolveCommit(repo, `refs/heads/${name}`);
      if (!commit) continue;
      found.push({ name, commit });
      break;
    }
  }
  return found;
}

/** Makes a workspace fit for use after a crash. A worktree that was deleted is checked out again from its branch. */
export async function repairWorkspace(workspace: Workspace): Promise<void> {
  if (workspace.kind !== 'worktree') return;
  await ensureWorktree(workspace.repo, workspace.branch, workspace.base);
  await settleWorktree(workspace.root, workspace.branch);
  mkdirSync(workspace.cwd, { recursive: true });
}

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

// The same files give the same commit, so that a fleet pushes nothing for a step that changed nothing.
const lastCheckpoints = new WeakMap<Workspace, Snapshot>();

/** A commit of the work tree as it is now, with what is uncommitted. No branch or file changes. */
export async function checkpoint(workspace: Workspace): Promise<string | null> {
  if (workspace.kind === 'folder') return null;
  if (workspace.kind === 'here') return snapshotCommit(workspace.root);
  const { root, branch, base } = workspace;
  const last = lastCheckpoints.get(workspace);
  const snapshot = await takeSnapshot(root, await readLocalFiles(root), last);
  const { commit } = snapshot;
  // A run may wait for weeks, and git collects commits that no ref holds.
  if (snapshot !== last && commit !== base)
    await git(root, ['update-ref', `${refsOf(branch)}/checkpoint/${commit}`, commit]);
  lastCheckpoints.set(workspace, snapshot);
  return commit;
}

/** Puts the work tree back as it was at a checkpoint. Returns the ref that keeps what was there. */
export async function restoreCheckpoint(workspace: Workspace, commit: string): Promise<string> {
  if (workspace.kind === 'folder') throw new BelayError('Outside git there is no starting commit to restore.');
  const { root } = workspace;
  await repairWorkspace(workspace);
  const localOnly = workspace.kind === 'worktree' ? await readLocalFiles(root) : [];
  const current = await snapshotCommit(root, localOnly);
  const backup = await backUp(root, workspace.branch ?? `belay/${workspace.runId}/here`, current);
  if (workspace.kind === 'here') {
    // The user's branch and index are theirs: only the files go back.
    await restoreFiles(root, commit);
    return backup;
  }
  await resetTo(workspace, commit);
  mkdirSync(workspace.cwd, { recursive: true });
  return backup;
}

/** Makes the branch and its files those of a checkpoint, and drops what was there. */
export async function resetTo(workspace: OwnWorktree, commit: string): Promise<void> {
  const { root } = workspace;
  const subject = await git(root, ['log', '-1', '--format=%s', '--no-show-signature', commit]);
  const wasUncommitted = subject === SNAPSHOT_SUBJECT && !(await isAncestor(root, commit, workspace.base));
  await git(root, ['symbolic-ref', 'HEAD', `refs/heads/${workspace.branch}`]);
  await stageAll(root, await readLocalFiles(root)); // so that the reset removes new files too
  await git(root, ['reset', '--quiet', '--hard', commit]);
  if (wasUncommitted) await git(root, ['reset', '--quiet', 'HEAD^']);
}

export async function backUp(folder: string, branch: string, commit: string): Promise<string> {
  const ref = `${refsOf(branch)}/backup/${commit.slice(0, 12)}`;
  await git(folder, ['update-ref', ref, commit]);
  return ref;
}
