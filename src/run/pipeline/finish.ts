// Leaves an item's branch fit to be merged by hand.

import { BelayError } from '../../domain/errors.ts';
import { asObject } from '../../domain/json.ts';
import { oneLine } from '../../domain/text.ts';
import { redact } from '../../store/redact.ts';
import { lastLines } from '../workspace/command.ts';
import { type CommitMessage, finishWork } from '../workspace/commit.ts';
import type { OwnWorktree } from '../workspace/types.ts';
import { dropUncommitted } from '../workspace/uncommitted.ts';
import { findOut, proveAtEnd } from './gate.ts';
import { commandOptions, note } from './prepare.ts';
import type { Scope } from './scope.ts';

/**
 * `result` is what an agent submitted: text, or an object that may have a `summary`. `suffix` ends
 * the subject, whose start a hook may have a rule for.
 */
export function commitMessageOf(
  scope: Scope,
  footer: string,
  result?: unknown,
  suffix = '',
): CommitMessage {
  const subject = oneLine(redact(scope.item.title), suffix ? 72 - suffix.length : 1000) + suffix;
  return { subject, summary: summaryOf(result), footer };
}

export function summaryOf(result: unknown): string | undefined {
  const summary = asObject(result)?.summary ?? result;
  return (typeof summary === 'string' && summary.trim()) || undefined;
}

export async function finishItem(scope: Scope): Promise<void> {
  const { workspace, runId } = scope;
  const message = { ...commitMessageOf(scope, `From belay run ${runId}.`), isFallback: true };
  const finished = await finishWork(workspace, message, commandOptions(scope, null));
  if (!finished.passed) {
    throw new BelayError(
      `The work as the pipeline left it cannot be committed.${lastLines(finished.feedback)}`,
      `Fix it or commit it in ${workspace.root}, then run \`belay resume ${runId} --failed\`.`,
    );
  }
  await proveAtEnd(scope);
  if (workspace.kind === 'worktree') await leaveOwnWork(scope, workspace);
}

/** With --dirty the work was proved on the user's uncommitted changes, which it may well need. */
async function leaveOwnWork(scope: Scope, workspace: OwnWorktree): Promise<void> {
  workspace.buildsOn = await dropUncommitted(workspace);
  const last = scope.ledger.all().findLast(({ state, proof }) => state.status === 'done' && proof);
  if (!workspace.buildsOn || !last?.proof) return;
  const how = { protects: false, mayRepeat: true };
  const { proof, key } = await findOut(scope, null, last.proof.command, how);
  if (proof?.passed) return scope.ledger.write({ ...last, proof, proved: key });
  note(scope, 'The check passes only together with your uncommitted changes.');
}
