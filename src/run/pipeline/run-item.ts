import { setMaxListeners } from 'node:events';
import { asObject } from '../../domain/json.ts';
import { type Park, parkIn, StaleEpochError } from '../journal/journal.ts';
import { notePrepared } from '../proof/package-edits.ts';
import { leftOutOf, Prover } from '../proof/prover.ts';
import { takenForOutput } from '../proof/unexplained.ts';
import { summariseChanges } from '../workspace/changes.ts';
import type { Workspace } from '../workspace/types.ts';
import { ItemActivity } from './activity.ts';
import { openBoundaries } from './boundaries.ts';
import { contextFor } from './context.ts';
import { explainError, StepError } from './errors.ts';
import { finishItem } from './finish.ts';
import { needsPipeline, runFollowUp } from './follow-up.ts';
import { discarded, Ledger } from './ledger.ts';
import { preflight, prepareWorkspace } from './prepare.ts';
import type { Boundaries, ItemContext, ItemOutcome, Scope } from './scope.ts';
import { INTERRUPTED } from './scope.ts';

/**
 * Runs one item's pipeline against its journal, from the top, until it ends or all that is left of
 * it is parked. Nothing of it is running when this settles. It rejects only when the journal cannot
 * be written.
 */
export async function runItem(item: Omit<ItemContext, 'boundaries'>): Promise<ItemOutcome> {
  let opened: Boundaries;
  try {
    opened = await openBoundaries(item);
  } catch (error) {
    return { status: 'failed', reason: explainError(error), fatal: true };
  }
  using boundaries = opened;
  return await runWithin({ ...item, boundaries });
}

async function runWithin(context: ItemContext): Promise<ItemOutcome> {
  const { journal, spec } = context;
  const { state, entries } = await journal.read();
  let workspace: Workspace;
  try {
    workspace = await prepareWorkspace(context, state);
  } catch (error) {
    return failure(context, error);
  }
  const stop = new AbortController();
  const signal = AbortSignal.any([context.signal, stop.signal]);
  setMaxListeners(0, signal); // each step at work listens
  let end!: (outcome: ItemOutcome) => void;
  const halted = new Promise<ItemOutcome>((resolve) => (end = resolve));
  let broken: { error: unknown } | undefined;
  const breakDown = (error: unknown): void => {
    broken ??= { error };
    void scope.halt(INTERRUPTED);
  };
  const park = (parks: Park[]): void => void scope.halt({ status: 'parked', parks });
  const scope: Scope = {
    ...context,
    signal,
    workspace,
    prover: new Prover(workspace),
    ledger: new Ledger(journal, entries),
    activity: new ItemActivity(journal, park, breakDown),
    names: new Set(),
    unawaited: new Set(),
    stopped: false,
    breakDown,
    halt(outcome) {
      scope.stopped = true;
      end(outcome);
      stop.abort();
      return new Promise(() => {});
    },
  };
  if (!needsPipeline(scope)) scope.writer = state.writer;
  const interrupt = (): void => void scope.halt(INTERRUPTED);
  context.signal.addEventListener('abort', interrupt);
  if (context.signal.aborted) interrupt();

  const unfit =
    spec.until && entries.length === 0 && (await preflight(scope, workspace, spec.until));
  if (unfit) void scope.halt(unfit);
  // Without the note, edits to packages are told by what the package manager has recorded.
  else if (workspace.kind === 'worktree') await notePrepared(workspace.root).catch(() => {});
  const ended = scope.stopped ? halted : Promise.race([halted, runFunction(scope)]);
  // What it threw is judged once nothing is at work.
  const returned = (await ended.catch(() => undefined))?.status === 'done';
  scope.stopped = true;
  stop.abort();
  await scope.activity.close();
  context.signal.removeEventListener('abort', interrupt);
  // A pipeline that returns ends with a look at its files. The figures only decorate the report.
  const seen = returned && !scope.followUp ? scope.prover.leftOut : undefined;
  const [changes, leftOut] = await Promise.all([
    summariseChanges(workspace).catch(() => undefined),
    seen ?? leftOutOf(workspace).catch(() => undefined),
    scope.prover.close().catch(() => {}), // `belay clean` removes what stays
  ]);
  const { outside } = scope.prover;
  const output = outside
    ? await takenForOutput(workspace.root, outside, leftOut).catch(() => undefined)
    : state.output;
  if (broken) throw broken.error;

  const outcome = await ended.catch((error) => failure(context, error, lastIfBad(scope.ledger)));
  if (outcome.status === 'parked') await withdrawQuestions(scope);
  const writer = scope.writer ?? state.writer;
  const needsNewRun = outcome.status === 'failed' ? outcome.needsNewRun : undefined;
  const files = { changes, leftOut, output };
  await journal.writeState({ workspace, prepared: true, ...files, writer, needsNewRun });
  return outcome;
}

async function runFunction(scope: Scope): Promise<ItemOutcome> {
  if (needsPipeline(scope)) await runPipeline(scope);
  if (scope.followUp) await runFollowUp(scope, scope.followUp);
  return { status: 'done' };
}

async function runPipeline(scope: Scope): Promise<void> {
  const context = contextFor(scope);
  await scope.pipeline.run(context);
  await Promise.all(scope.unawaited);
  await scope.activity.rest();
  scope.activity.abandonParked();
  const merged = [...scope.names].some((name) => scope.ledger.get(name)?.kind === 'merge');
  if (scope.spec.merge && !merged)
    await context.merge(scope.names.has('merge') ? 'final merge' : 'merge');
  await finishItem(scope);
}

/**
 * What a pipeline throws right after a failed step, or a command that exited with an error, is put
 * down to that step.
 */
function lastIfBad(ledger: Ledger): string | undefined {
  const last = ledger.all().findLast(({ state }) => 'order' in state);
  const exitCode = last?.kind === 'shell' && asObject(last.result)?.exitCode;
  return last?.state.status === 'failed' || exitCode ? last?.name : undefined;
}

/** A question that the pipeline no longer asks must not stay in the queue. */
async function withdrawQuestions({ ledger, names, journal }: Scope): Promise<void> {
  const answered = new Set((await journal.answers()).map(({ parkId }) => parkId));
  for (const entry of ledger.all()) {
    const park = entry.kind === 'ask' && !names.has(entry.name) && parkIn(entry);
    if (park && !answered.has(park.id)) await ledger.write(discarded(entry));
  }
}

function failure({ signal }: ItemContext, error: unknown, step?: string): ItemOutcome {
  if (error instanceof StaleEpochError) throw error;
  if (signal.aborted) return INTERRUPTED;
  if (!(error instanceof StepError)) return { status: 'failed', reason: explainError(error), step };
  const reason = `Step "${error.step}" failed: ${error.message}`;
  return { status: 'failed', reason, step: error.step, cause: error.message };
}
