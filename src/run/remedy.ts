// Fixes what a run's trial check lacked, for this run and the project's later ones.

import { oneLine, someOf } from '../domain/text.ts';
import { rememberForProject } from './defaults.ts';
import type { OwnedRun } from './driver/take.ts';
import { readRun } from './journal/run-rows.ts';
import { reopenRun } from './reopen.ts';
import { INCLUDE_LIST, includeAlways } from './workspace/local-files.ts';
import type { Remedy } from './workspace/preflight.ts';

export function offerOf(remedy: Remedy): string {
  return 'setup' in remedy
    ? `Set up this project's worktrees with \`${oneLine(remedy.setup)}\` from now on, and go on?`
    : `List ${someOf(remedy.include)} in ${INCLUDE_LIST}, which lets agents read it, and go on?`;
}

/** Returns the run, ready to be driven again. */
export async function takeRemedy(runId: string, remedy: Remedy): Promise<OwnedRun> {
  const { project, origin } = readRun(runId).spec;
  if ('setup' in remedy) rememberForProject(project, remedy);
  else includeAlways(origin.repo ?? origin.cwd, remedy.include);
  return (await reopenRun(runId, 'setup' in remedy ? remedy : {})).owned;
}
