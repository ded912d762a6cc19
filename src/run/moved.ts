// Runs follow a project that has moved, as its sessions and rules do.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { unlessFailing } from '../domain/errors.ts';
import type { JsonObject } from '../domain/json.ts';
import { repinWorktree } from '../git/guard.ts';
import { projectOf } from '../git/project.ts';
import { followProject, listMoves, type Move } from '../memory/projects.ts';
import { afterMove } from '../os/paths.ts';
import { seal, unseal } from '../os/seal.ts';
import { runKey, type Sealed } from './journal/keys.ts';
import { type RunRow, readItems, readRun, readRuns } from './journal/run-rows.ts';
import { runStore, runStoreIfPresent, runTable } from './journal/schema.ts';

// The fields of a run's spec and of an item's state that hold paths.
const PLACES = [
  ...['project', 'origin', 'pipeline', 'protect', 'openings', 'mcpConfigs', 'agent'],
  'workspace',
];

/** A move is noticed when belay is first used in the new place. */
export function followMovedRuns(): void {
  unlessFailing(() => followProject(projectOf(process.cwd())));
  if (!runStoreIfPresent()) return;
  for (const move of listMoves()) {
    for (const run of runsLeftBy(move))
      if (run.status !== 'running' && !run.spec.engine) unlessFailing(() => follow(run, move));
  }
}

/** Without those that an earlier project at its path has left behind. */
export function ownRuns(project: string): RunRow[] {
  const moves = listMoves().filter(({ from }) => from === project);
  return readRuns({ project }).filter((run) => moves.every(({ until }) => run.startedAt > until));
}

export function runsLeftBy({ from, until }: Move): RunRow[] {
  return readRuns({ project: from }).filter(({ startedAt }) => startedAt <= until);
}

/**
 * A run that started in a linked worktree keeps its branches when that is removed. It is then
 * reviewed and landed from the main checkout.
 */
export function followRemovedCheckout(run: RunRow): RunRow {
  const { origin, project, engine } = run.spec;
  if (!origin.repo || origin.inPlace || engine || run.status === 'running') return run;
  if (existsSync(origin.repo) || !existsSync(join(project, '.git'))) return run;
  const move = { from: origin.repo, to: project };
  unlessFailing(() => follow(run, move, project));
  return readRun(run.id);
}

function follow({ id }: RunRow, { from, to }: Omit<Move, 'until'>, project = from): void {
  const moved = (path: string): string => afterMove(from, to, path);
  const items = readItems(id);
  for (const { state } of items) {
    const { workspace } = state;
    if (workspace?.kind !== 'worktree' || !existsSync(workspace.root)) continue;
    // A fresh clone lacks the run's branches, so there its items have yet to be done.
    if (!repinWorktree(workspace.repo, workspace.root, moved)) return;
  }
  const relocated = (record: JsonObject): JsonObject => {
    for (const field of PLACES.filter((place) => record[place])) {
      record[field] = JSON.parse(JSON.stringify(record[field]), (_, value) =>
        typeof value === 'string' ? moved(value) : value,
      );
    }
    return record;
  };
  const rewritten = (json = '{}'): string => JSON.stringify(relocated(JSON.parse(json)));
  // Without its key a run can only be read.
  const resealed = (sealed: Sealed = null): Sealed =>
    sealed &&
    (unlessFailing(() => seal(runKey(id), relocated(unseal(runKey(id), sealed)))) ?? sealed);
  runStore().transaction(() => {
    // Another process may have been quicker.
    const spec = runTable('runs').value<string>('spec', { id, project });
    if (spec === undefined) return;
    const sealed = resealed(runTable('runs').value('sealed', { id }));
    runTable('runs').update({ id }, { project: moved(project), spec: rewritten(spec), sealed });
    for (const item of items) {
      const key = { run: id, id: item.spec.id };
      runTable('items').update(key, {
        state: rewritten(runTable('items').value('state', key)),
        sealed_state: resealed(runTable('items').value('sealed_state', key)),
      });
    }
  });
}
