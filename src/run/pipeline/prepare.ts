// Makes an item's workspace ready, before anything is spent.

import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { withoutSessionMarkers } from '../../agents/index.ts';
import { realPath } from '../../git/project.ts';
import { isInside, worktreesHome } from '../../os/paths.ts';
import type { ItemState } from '../journal/journal.ts';
import { sparingPackages } from '../proof/checkout.ts';
import { asMadeBy } from '../proof/origins.ts';
import type { RunSpec } from '../spec.ts';
import type { CommandOptions } from '../workspace/command.ts';
import { copyIncluded } from '../workspace/local-files.ts';
import { processTag } from '../workspace/names.ts';
import { preflightCheck, UnfitCheck } from '../workspace/preflight.ts';
import { keepingProtected } from '../workspace/protect.ts';
import { runSetup } from '../workspace/setup.ts';
import { requireSigning } from '../workspace/signing.ts';
import type { Workspace } from '../workspace/types.ts';
import { openWorkspace, repairWorkspace } from '../workspace/workspace.ts';
import { explainError } from './errors.ts';
import { type Halt, INTERRUPTED, type ItemContext } from './scope.ts';

export const SETUP_MS = 30 * 60_000;

/** For the commands that belay starts in a checkout: the check, set-up and git's hooks. */
export function commandOptions(
  context: ItemContext,
  step: string | null,
  signal = context.signal,
): CommandOptions {
  const { runId, item, spec, boundaries } = context;
  const env = withoutSessionMarkers(process.env);
  const tag = processTag(runId, item.id, step);
  const boundary = boundaries.of(step);
  const confine: CommandOptions['confine'] = (cwd, { writable, hidden }) =>
    boundary?.around({ root: treeOf(spec, cwd), side: 'check', writable, hidden });
  return { timeoutMs: spec.checkMinutes * 60_000, signal, env, tag, confine: boundary && confine };
}

export async function prepareWorkspace(context: ItemContext, state: ItemState): Promise<Workspace> {
  const { runId, spec, item, journal, after } = context;
  let { workspace } = state;
  const wasThere = workspace !== undefined && existsSync(workspace.root);
  if (workspace) await repairWorkspace(workspace);
  else {
    const protect = spec.pipeline ? [...spec.protect, spec.pipeline] : spec.protect;
    const request = { runId, itemId: item.id, protect, after, into: spec.into };
    workspace = await openWorkspace(spec.origin, request);
  }
  if (workspace.kind === 'worktree') await requireSigning(workspace.repo);
  // The user may have listed a file since, which the check missed.
  if (wasThere && workspace.kind === 'worktree')
    workspace = await keepingProtected(workspace, ({ repo, root }) => copyIncluded(repo, root));
  if (state.prepared && wasThere) return workspace;
  await journal.writeState({ ...state, workspace, prepared: !spec.setup });
  if (!spec.setup) return workspace;
  note(context, `Setting up: ${spec.setup}`);
  const { setup } = spec;
  // Until an agent has touched the tree, set-up is the user's own code, and may need their logins.
  const others =
    item.dependsOn.length > 0 || spec.session !== null || (spec.origin.inPlace && spec.backlog);
  const hasSteps = (await journal.read()).entries.length > 0;
  const isNew = !wasThere && !hasSteps && !spec.session;
  const options = { ...commandOptions(context, null), timeoutMs: SETUP_MS };
  if (!others && !hasSteps) options.confine = undefined;
  workspace = await keepingProtected(workspace, (place) => {
    const run = (): Promise<void> => runSetup(place, setup, options);
    if (place.kind !== 'worktree') return run();
    const spares = isNew && (spec.until || spec.pipeline);
    return asMadeBy('setup', place, spares ? () => sparingPackages(place, setup, run) : run, isNew);
  });
  await journal.writeState({ ...state, workspace, prepared: true });
  return workspace;
}

/** Tries a check once for the whole run. One that cannot run stops every item. */
export async function preflight(
  context: ItemContext,
  workspace: Workspace,
  until: string,
): Promise<Halt | undefined> {
  const { preflights } = context.services;
  const tryOnce = async (): Promise<void> => {
    note(context, `Trying the check: ${until}`);
    const options = { ...commandOptions(context, null), setup: context.spec.setup };
    const run = () => preflightCheck(workspace, until, options);
    const { passed } = await asMadeBy('check', workspace, run);
    note(context, passed ? 'The check passes already.' : 'The check runs, and fails for now.');
  };
  if (!preflights.has(until)) preflights.set(until, tryOnce());
  try {
    return void (await preflights.get(until));
  } catch (error) {
    if ((error as Error).name !== 'AbortError') {
      const unfit = error instanceof UnfitCheck && error.needsNewRun && { needsNewRun: true };
      return { status: 'failed', reason: explainError(error), fatal: true, ...unfit };
    }
    preflights.delete(until); // the item that was trying it has been stopped
    return INTERRUPTED;
  }
}

export function note({ journal }: ItemContext, text: string): void {
  journal.log({ at: Date.now(), step: null, kind: 'note', text });
}

/**
 * The outermost checkout of belay's that holds `cwd`. One further in may be a link that an agent
 * made.
 */
function treeOf({ origin }: RunSpec, cwd: string): string {
  const home = realPath(worktreesHome());
  let tree = origin.inPlace ? (origin.repo ?? origin.cwd) : undefined;
  for (let folder = cwd; folder !== home && isInside(home, folder); folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) tree = folder;
  }
  if (!tree) throw new Error(`${cwd} is not in a checkout of this run.`);
  return tree;
}
