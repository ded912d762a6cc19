// Pushes an item's branch and opens a pull request. `gh` and the push run as the user, in the
// user's checkout, and with no git hook: nothing that an agent wrote runs.
import { BelayError } from '../../domain/errors.ts';
import type { PullRequest, ReviewItem } from '../../domain/review.ts';
import { clip, oneLine, shellQuote, someOf } from '../../domain/text.ts';
import { askGit, git, gitList, isAncestor, withoutGitLocation } from '../../git/git.ts';
import { changedPaths, listRefs } from '../../git/repository.ts';
import { exec } from '../../os/exec.ts';
import { findProgram } from '../../os/files.ts';
import { tildePath } from '../../os/paths.ts';
import { writeMark } from '../journal/reviews.ts';
import { rangeToShow } from '../workspace/changes.ts';
import { keptBranches } from '../workspace/landed.ts';
import { lockRepository } from '../workspace/locks.ts';
import { committedStart } from '../workspace/snapshot.ts';
import type { OwnWorktree } from '../workspace/types.ts';
import { obstacleTo } from './decide.ts';
import { conflictsOf, reviewOf } from './describe.ts';
import { findSubject } from './items.ts';

const NETWORK_MS = 5 * 60_000;
// GitHub takes 65,536 characters.
const SUMMARY_LIMIT = 40_000;

export async function openThroughGh(address: string): Promise<PullRequest> {
  const subject = findSubject(address);
  const item = await reviewOf(subject);
  const refuse = (why: string, fix?: string): BelayError =>
    new BelayError(`No pull request was opened for ${item.address}. ${why}`, fix);
  const obstacle = obstacleTo('pr', subject, item.commit !== null);
  const { workspace } = subject.row.state;
  if (obstacle || workspace?.kind !== 'worktree' || !item.commit)
    throw refuse(obstacle?.message ?? 'It has no branch.', obstacle?.fix);
  const conflicts = await conflictsOf(subject, item.commit);
  if (conflicts.length > 0) {
    const fix = `Have it resolved: belay revise ${shellQuote(item.address)} TEXT`;
    throw refuse(`A conflict is still open in ${someOf(conflicts)}.`, fix);
  }
  if (await holdsUncommitted(workspace, item.commit)) {
    throw refuse(
      'Its branch holds changes that you had not committed, and may want to keep private.',
      `Commit those, then land it: belay land ${shellQuote(item.address)}`,
    );
  }

  const { repo, root, branch } = workspace;
  if (await hasEdits(workspace, item.commit)) {
    throw refuse(
      `${tildePath(root)} has changes that are not committed, so it would lack them.`,
      'Commit or undo them there.',
    );
  }
  const dropped = item.into && (await droppedStart(workspace, item.commit));
  if (dropped) {
    const onto = shellQuote(item.into ?? '');
    throw refuse(
      'Its branch holds commits that you have since amended, rebased or dropped.',
      `Leave them out: git -C ${shellQuote(root)} rebase --onto ${onto} ${dropped}`,
    );
  }
  using _lock = await lockRepository(repo, `pull request ${branch}`);
  const remotes = await gitList(repo, ['remote']);
  const remote = await pushRemote(repo, remotes, item.into);
  // First, so that nothing is pushed for a `gh` that is missing or has no login.
  const listed = await gh(repo, ['list', '--head', branch, '--state', 'open', '--json', 'url']);
  const open: string | undefined = JSON.parse(listed)[0]?.url;
  // A rebase may have rewritten the branch. What somebody else has pushed to it is never replaced.
  const ref = `refs/heads/${branch}`;
  const careful = ['--force-with-lease', '--force-if-includes', '--no-follow-tags'];
  const push = ['push', '--quiet', ...careful, '--', remote, `${ref}:${ref}`];
  await git(repo, push, { timeoutMs: NETWORK_MS });

  let url = open;
  if (!url) {
    const owner = remotes.length > 1 && (await ownerOf(repo, remote));
    const flags = [
      `--head=${owner ? `${owner}:` : ''}${branch}`,
      ...(item.into ? [`--base=${item.into}`] : []),
      `--title=${oneLine(item.title, 200)}`,
      '--body-file=-',
    ];
    url = (await gh(repo, ['create', ...flags], bodyOf(item))).trim().split('\n').at(-1) ?? '';
  }
  writeMark(item.runId, item.id, { pullRequest: url });
  return { address: item.address, url, created: !open };
}

async function holdsUncommitted(workspace: OwnWorktree, tip: string): Promise<boolean> {
  const { repo, runStart, buildsOn } = workspace;
  if (buildsOn?.length) return true;
  return (await committedStart(repo, runStart)) !== runStart && isAncestor(repo, runStart, tip);
}

/** The review shows the worktree's files, and a push takes only what is committed. */
async function hasEdits(workspace: OwnWorktree, tip: string): Promise<boolean> {
  const range = await rangeToShow(workspace);
  return !!range && (await changedPaths(workspace.repo, tip, range.to)).length > 0;
}

/**
 * The commit that the run started from, if only belay's branches still hold it. A commit is often
 * amended to take a secret out.
 */
async function droppedStart(workspace: OwnWorktree, tip: string): Promise<string | undefined> {
  const { repo, runStart } = workspace;
  const start = await committedStart(repo, runStart);
  if (!(await isAncestor(repo, start, tip))) return undefined;
  const kept = new Set(await keptBranches(repo));
  const holders = await listRefs(repo, 'refname', `--contains=${start}`);
  // What a remote has is no secret any more.
  const isHeld = holders.some((ref) => kept.has(ref) || ref.startsWith('refs/remotes/'));
  return isHeld ? undefined : start.slice(0, 12);
}

/** Where git would push the target branch. */
async function pushRemote(repo: string, remotes: string[], into: string | null): Promise<string> {
  const keys = [`branch.${into}.pushRemote`, 'remote.pushDefault', `branch.${into}.remote`];
  const set = await Promise.all(keys.map((key) => askGit(repo, 'config', key)));
  const remote = [...set, 'origin'].find((name) => name && remotes.includes(name)) ?? remotes[0];
  if (remote) return remote;
  throw new BelayError('The repository has no remote.', 'Add one: git remote add origin URL');
}

/** In a fork, the branch lies in another repository than the pull request. */
async function ownerOf(repo: string, remote: string): Promise<string | undefined> {
  const url = await git(repo, ['config', `remote.${remote}.url`]);
  return /[:/]([\w.-]+)\/[\w.-]+\/?$/.exec(url)?.[1];
}

async function gh(cwd: string, args: string[], input?: string): Promise<string> {
  const env = { ...withoutGitLocation(process.env), GH_PROMPT_DISABLED: '1', NO_COLOR: '1' };
  const argv = ['gh', 'pr', ...args];
  if (!findProgram('gh', process.env.PATH))
    throw new BelayError('gh is not on PATH.', "Install GitHub's CLI, and run `gh auth login`.");
  const { ok, stdout, stderr } = await exec({ argv, cwd, env, input, timeoutMs: NETWORK_MS });
  if (ok) return stdout;
  throw new BelayError(`gh pr ${args[0]} failed: ${oneLine(stderr, 600) || 'it took too long'}`);
}

function bodyOf({ summary, proof, care, dependsOn, runId }: ReviewItem): string {
  const fenced = (text: string): string => {
    const longest = Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length));
    const fence = '`'.repeat(longest + 1);
    return `${fence}\n${text}\n${fence}`;
  };
  // The rest is about the user's machine.
  const notes = care
    .filter(({ kind }) => ['proof', 'tests', 'manifests', 'left-out'].includes(kind))
    .map(({ text }) => `- ${text}`);
  if (dependsOn.length > 0) notes.push(`- It builds on the work of ${someOf(dependsOn)}.`);
  return [
    clip(summary ?? '', SUMMARY_LIMIT),
    '## Proof',
    proof
      ? `This check ${proof.passed ? 'passed' : 'failed'} on a clean checkout of ` +
        `${proof.commit}:\n\n${fenced(proof.command)}`
      : 'It was given no check.',
    notes.length > 0 && `## Needs care\n\n${notes.join('\n')}`,
    `From belay run ${runId}.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
