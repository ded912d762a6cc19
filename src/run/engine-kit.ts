// All of belay that an engine's package may call. It is handed this module, and bundles no copy,
// since the open stores, the classes of errors and a pipeline's imports must be this belay's.
export { BelayError, fixOf, messageOf, UsageError } from '../domain/errors.ts';
export {
  commitTree,
  git,
  gitList,
  isAncestor,
  resolveCommit,
  runGitThrough,
  tryGit,
} from '../git/git.ts';
export { projectOf } from '../git/project.ts';
export { commonDir } from '../git/repository.ts';
export { writeBrief } from '../memory/brief/brief.ts';
export { historyOf } from '../memory/handoff/history.ts';
export { catchUp } from '../memory/ingest/catch-up.ts';
export { getStoredSession } from '../memory/store/sessions.ts';
export { endDescendants } from '../os/descendants.ts';
export { exec } from '../os/exec.ts';
export { startSync } from '../os/exec-sync.ts';
export { readText, unlessMissing, writeAtomic } from '../os/files.ts';
export { ensureFolder, tildePath } from '../os/paths.ts';
export { newKey, seal, unseal } from '../os/seal.ts';
export { readConfig } from '../store/config.ts';
export { clearFault, recordFault } from '../store/faults.ts';
export { withoutForgottenIn } from '../store/forgotten-text.ts';
export { alsoRedacting, cutBetweenSecrets, redact } from '../store/redact.ts';
export { markDriver } from '../watch/announced.ts';
export { endLeftovers } from './agent/run.ts';
export { hideFromSteps } from './boundary/secrets.ts';
export { servicesWith } from './driver/drive.ts';
export { CARRY_ON } from './driver/permissions.ts';
export { dropCopies, showRunsOf } from './journal/engine.ts';
export { StaleEpochError } from './journal/journal.ts';
export { hiddenBy, toStore } from './journal/keys.ts';
export { maskAnswer, maskEntry, maskItem, maskPark, maskSpec, maskState } from './journal/masks.ts';
export { newRunId, readItems, readRun, readRuns } from './journal/run-rows.ts';
export { runStore } from './journal/schema.ts';
export { appendLog, insertAnswerRow } from './journal/sqlite-journal.ts';
export { isExcludedRun, isInExcluded, reasonToStore, withholding } from './journal/withheld.ts';
export { explainError } from './pipeline/errors.ts';
export { rewindTo } from './pipeline/ledger.ts';
export { pipelineOf } from './pipeline/load.ts';
export { runItem } from './pipeline/run-item.ts';
export { findLeftOut } from './proof/left-out.ts';
export { leftOutOf } from './proof/prover.ts';
export { findUnexplained } from './proof/unexplained.ts';
export { amendSpec, itemWithStep } from './reopen.ts';
export { findItem } from './runs.ts';
export { currentBase, recordBase } from './workspace/base.ts';
export { checkpoint, resetTo } from './workspace/checkpoint.ts';
export { removeLeftovers } from './workspace/clean.ts';
export { lockRepository } from './workspace/locks.ts';
export { mergeWork } from './workspace/merge.ts';
export { itemBranch, processTag, refsOf, safeName, shortHash } from './workspace/names.ts';
export { findCheckout } from './workspace/origin.ts';
export { openWorkspace } from './workspace/workspace.ts';
export { ensureWorktree, isWorktreeMade, worktreePath } from './workspace/worktree.ts';
