import { expect, test } from 'vitest';
import { git, makeRepo } from '../../../test/support/repo.ts';
import { findLeftovers, judge } from './clean.ts';
import { lockRepository } from './locks.ts';
import { inspectOrigin } from './origin.ts';
import { openWorkspace } from './workspace.ts';

test('a worktree with no changes is still kept while a worker or git holds it', async () => {
  const repo = makeRepo();
  const { branch, root } = await openWorkspace(await inspectOrigin(repo, {}), { runId: 'r1', itemId: 'a' });
  const [leftover] = await findLeftovers(repo);
  const lock = await lockRepository(repo, branch);
  expect(await judge(leftover)).toEqual({ removable: false, reason: "a fleet's worker is using it" });
  lock.release();
  expect(await judge(leftover)).toMatchObject({ removable: true });
  git(repo, 'worktree', 'lock', root);
  expect(await judge(leftover)).toEqual({ removable: false, reason: 'its worktree is locked' });
});
