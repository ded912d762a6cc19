// Finds out whether an item's files, as a commit, pass the check as the user wrote it.

import { readlinkSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import pLimit from 'p-limit';
import { messageOf } from '../../domain/errors.ts';
import type { Proof } from '../../domain/report.ts';
import { changedPaths, idOf } from '../../git/repository.ts';
import { entryAt } from '../../os/files.ts';
import { isInside } from '../../os/paths.ts';
import { currentBase } from '../workspace/base.ts';
import type { CommandOptions } from '../workspace/command.ts';
import { type CheckResult, runCheck } from '../workspace/command.ts';
import { shortHash } from '../workspace/names.ts';
import { checkProtected } from '../workspace/protect.ts';
import { snapshotCommit } from '../workspace/snapshot.ts';
import type { Workspace } from '../workspace/types.ts';
import { CleanCheckout, type InGit, type SetUp } from './checkout.ts';
import { findLeftOut } from './left-out.ts';
import { type Original, originalOf } from './original.ts';
import { noteRemade } from './origins.ts';
import { listOutside, type Outside } from './outside.ts';
import { doubtedAmong } from './unexplained.ts';

export interface Proving {
  /** The same for the same files and check. Undefined outside git. */
  key: string | undefined;
  proof: Proof | null;
  /** Why it fails, for the agent. */
  failure?: string;
  /** Set when only the changed tests pass. */
  changedTests?: Pick<Original, 'files' | 'key'>;
  leftOut: string[];
}

interface ProofRequest {
  command: string | undefined;
  options: CommandOptions;
  setUp: SetUp;
  /** Whether a change in a protected file fails it. */
  protects: boolean;
  /** The last finding may stand for it, if that was of the same files. */
  mayRepeat?: boolean;
}

/** One item's proofs, one at a time. None changes its worktree. */
export class Prover {
  /** What was left out at the latest look. */
  leftOut: string[] | undefined;
  /** What no commit held then. */
  outside: Outside | undefined;
  readonly #workspace: Workspace;
  #checkout: CleanCheckout | undefined;
  #last: Proving | undefined;
  readonly #inTurn = pLimit(1);

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** Makes the clean checkout ahead of a check. If that fails, the check tries again. */
  prepare(): Promise<void> {
    const workspace = this.#workspace;
    return this.#inTurn(async () => {
      if (workspace.kind === 'worktree') await this.#checkoutOf(workspace).prepare();
    }).catch(() => {});
  }

  /** The files as they are now. */
  async look(workspace: InGit, command: string | undefined): Promise<State> {
    const state = await stateOf(workspace, command);
    this.leftOut = state.leftOut;
    this.outside = state.outside;
    return state;
  }

  prove(request: ProofRequest): Promise<Proving> {
    return this.#inTurn(async () => {
      const last = this.#last;
      this.#last = undefined;
      this.#last = await this.#prove(request, request.mayRepeat ? last : undefined);
      return this.#last;
    });
  }

  async close(): Promise<void> {
    await this.#inTurn(() => {});
    const workspace = this.#workspace;
    await (workspace.kind === 'worktree' ? this.#checkoutOf(workspace) : this.#checkout)?.remove();
  }

  #checkoutOf(workspace: InGit): CleanCheckout {
    this.#checkout ??= new CleanCheckout(workspace);
    return this.#checkout;
  }

  async #prove(request: ProofRequest, last: Proving | undefined): Promise<Proving> {
    const workspace = this.#workspace;
    const { command, options } = request;
    if (workspace.kind !== 'worktree' && command === undefined && !request.protects)
      return { key: undefined, proof: null, leftOut: [] };
    const now = workspace.kind === 'folder' ? undefined : await this.look(workspace, command);
    const commit = now?.commit ?? null;
    let leftOut = now?.leftOut ?? [];
    if (last && last.key === now?.key)
      return { ...last, proof: last.proof && { ...last.proof, commit }, leftOut };

    const finding = (checked: CheckResult, changedTests?: Proving['changedTests']): Proving => {
      const passedWithOriginalTests = now ? checked.passed && !changedTests : null;
      const proof =
        command === undefined
          ? null
          : { commit, command, passed: checked.passed, passedWithOriginalTests };
      return {
        key: now?.key,
        proof,
        failure: checked.passed ? undefined : checked.feedback,
        changedTests,
        leftOut,
      };
    };
    const changed = now ? await changedPaths(workspace.root, now.base, now.commit) : [];
    const guarded = request.protects
      ? await checkProtected(workspace, changed)
      : ({ passed: true } as const);
    if (!guarded.passed || command === undefined) return finding(guarded);
    if (workspace.kind === 'folder' || !now)
      return finding(await runCheck(workspace, command, options));

    const checkClean = async (
      one: string,
      afterwards?: (root: string, since: number) => Promise<void>,
    ): Promise<CheckResult> => {
      const checkout = this.#checkoutOf(workspace);
      const { place } = checkout;
      // Code that names the worktree by its path would find what is not committed.
      const hidden = workspace.kind === 'worktree' ? [workspace.root] : [];
      const { setUp } = request;
      let checked: CheckResult;
      try {
        await checkout.show(now.base, one, { ...setUp, options: { ...setUp.options, hidden } });
        const since = Date.now();
        checked = await runCheck(place, command, { ...options, hidden });
        await afterwards?.(place.root, since);
      } catch (error) {
        options.signal?.throwIfAborted();
        checked = {
          passed: false,
          feedback: `A clean checkout of the work could not be checked. ${messageOf(error)}`,
        };
      }
      // The agent fixes the files of its own worktree.
      return checked.passed
        ? checked
        : { passed: false, feedback: checked.feedback.replaceAll(place.root, workspace.root) };
    };
    let checked: CheckResult;
    if (workspace.kind === 'here') checked = await runCheck(workspace, command, options);
    else {
      checked = checkLinks(workspace.root, changed);
      if (checked.passed)
        checked = await checkClean(now.commit, async (root, since) => {
          const doubted = await doubtedAmong(workspace.root, now.outside?.ignored ?? []);
          const paths = [...new Set([...leftOut, ...doubted])];
          if (paths.length > 0) await noteRemade(workspace.root, paths, root, since);
          if (leftOut.length === 0) return;
          leftOut = await leftOutOf(workspace, { base: now.base, commit: now.commit });
          this.leftOut = leftOut;
        });
    }
    const folder = relative(workspace.root, workspace.cwd);
    const original = checked.passed && (await originalOf(workspace.root, now, { command, folder }));
    if (!original) return finding(checked);
    for (const one of original.commits) if ((await checkClean(one)).passed) return finding(checked);
    return finding(checked, { files: original.files, key: original.key });
  }
}

interface State {
  base: string;
  /** Of the files as they are, committed or not. */
  commit: string;
  key: string;
  leftOut: string[];
  outside: Outside | undefined;
}

async function stateOf(workspace: InGit, command?: string): Promise<State> {
  const { kind, root, branch } = workspace;
  const [commit, base = workspace.base, outside] = await Promise.all([
    snapshotCommit(root),
    branch ? currentBase(root, branch) : undefined,
    kind === 'worktree' ? listOutside(root) : undefined,
  ]);
  const [tree, leftOut] = await Promise.all([
    idOf(root, `${commit}^{tree}`),
    leftOutOf(workspace, { base, commit, outside }),
  ]);
  const key = shortHash(`${tree} ${command ?? ''}`, 16);
  return { base, commit, key, leftOut, outside };
}

/** Work in place is not committed, so none of it is left out. */
export async function leftOutOf(
  workspace: Workspace,
  known?: { base: string; commit: string; outside?: Outside | undefined },
): Promise<string[]> {
  if (workspace.kind !== 'worktree') return [];
  if (!known) return (await stateOf(workspace)).leftOut;
  const { root, leftBehind = [] } = workspace;
  const missing = leftBehind.filter((path) => !entryAt(join(root, path)));
  const found = await findLeftOut(root, known.base, known.commit, known.outside);
  return [...new Set([...found, ...missing])];
}

/** A link that names the worktree would lead the check back to what is not committed. */
function checkLinks(root: string, changed: readonly string[]): CheckResult {
  const links = changed.filter((path) => {
    const link = join(root, path);
    if (!entryAt(link)?.isSymbolicLink()) return false;
    const target = resolve(dirname(join(`${root}.elsewhere`, path)), readlinkSync(link));
    return isInside(root, target);
  });
  if (links.length === 0) return { passed: true };
  const names = links.map((path) => `- ${path}`).join('\n');
  return {
    passed: false,
    feedback:
      'These links name this worktree, ' +
      `so they break in any other checkout:\n${names}\nMake them relative.`,
  };
}
