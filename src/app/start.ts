import { resolve } from 'node:path';
import { agentNamed } from '../agents/index.ts';
import { type DriverVoice, driveHere } from '../attend/drive-here.ts';
import { UsageError } from '../domain/errors.ts';
import type { RunReport } from '../domain/report.ts';
import { parseStopTime } from '../domain/time.ts';
import { requireWorking } from '../run/agent/choose.ts';
import { summariseSkipped } from '../run/backlog/tasks.ts';
import { startDriver } from '../run/driver/control.ts';
import { type OwnedRun, takeRun } from '../run/driver/take.ts';
import { continueSession } from '../run/earlier-session.ts';
import { maskItem, maskSpec } from '../run/journal/masks.ts';
import { insertRun, type RunRow, readRun } from '../run/journal/run-rows.ts';
import { type Plan, planRun, type RunRequest } from '../run/plan.ts';
import { type Amendments, reopenRun } from '../run/reopen.ts';
import { findAddress } from '../run/review/address.ts';
import { findReport } from '../run/runs.ts';
import { action, authorize } from './action.ts';
import type { Engine } from './engine.ts';

export type { Plan };

interface WhenAndWhere {
  /** Such as `07:30`, `90m` or an ISO time. */
  stopAt?: string;
  /** Has other machines do the run. */
  engine?: Engine;
}

/**
 * The flags of `belay run`, with a `task` or a `pipeline`. `cwd` is by default the current folder.
 */
export type NewRun = Omit<
  RunRequest,
  'cwd' | 'stopAt' | 'session' | 'sessionBranch' | 'elsewhere' | 'dryRun'
> &
  WhenAndWhere & { cwd?: string; resume?: string; fork?: string };

/** The flags of `belay resume`. */
export type Resumption = Omit<Amendments, 'stopAt'> & WhenAndWhere;

/** A run that is this process's to drive. */
export interface TakenRun {
  runId: string;
  /**
   * Takes over this process's signals, and resolves to the one that stopped the run, if one did.
   */
  drive(voice: DriverVoice): Promise<NodeJS.Signals | undefined>;
}

export interface Starting {
  /** The run is stored, and nothing is spent yet. `notes` is what the person should know. */
  onStart?(runId: string, notes: readonly string[]): void;
  /**
   * Drives it in this process. By default it gets a driver in the background. An engine's run needs
   * neither.
   */
  here?: ((run: TakenRun) => Promise<void>) | undefined;
}

/** What a run would do, masked. Nothing is stored or spent. */
export const previewRun = action(
  'start a run',
  async (request: NewRun): Promise<Plan> => maskPlan(await planOf(request, true)),
);

/** As `belay run --dry-run --json` prints it, and the page shows it. */
export function describePlan({ spec, items, skipped, notes }: Plan) {
  const { title, pipeline, parallel, until, limits, totalUsd } = spec;
  const listed = items.map(({ spec: { id, title, body, dependsOn }, status, reason }) => {
    return { id, title, body, dependsOn, status, reason };
  });
  const settings = { title, pipeline, limits: { ...limits, totalUsd }, parallel, until };
  return { ...settings, items: listed, skipped, notes };
}

export const startRun = action(
  'start a run',
  async (request: NewRun, { onStart, here }: Starting = {}): Promise<RunReport> => {
    const plan = await planOf(request);
    const { engine } = request;
    if (!engine && !plan.spec.pipeline)
      await requireWorking(agentNamed(plan.spec.agent.agent).name);
    const runId = engine ? await engine.submit(plan) : insertRun(plan.spec, plan.items);
    onStart?.(runId, [...summariseSkipped(plan.skipped), ...plan.notes]);
    if (!engine) await (here ? here(taken(await takeRun(runId))) : startDriver(runId));
    return findReport(runId);
  },
);

/** A run that is done is left as it is, unless `from` names a step to do again. */
export const resumeRun = action(
  'resume a run',
  async (
    id: string,
    changes: Resumption = {},
    { onStart, here }: Starting = {},
  ): Promise<RunReport> => {
    checkLimits(changes);
    const { runId, item } = findAddress(id, changes.item);
    const run = readRun(runId);
    if (run.status === 'done' && changes.from === undefined) return findReport(run.id);
    const picks = changes.failed || changes.from !== undefined || changes.item !== undefined;
    const amendments = {
      ...changes,
      item: picks ? item : undefined,
      stopAt: stopTime(changes.stopAt),
    };
    if (changes.engine && run.spec.engine) {
      if (changes.agent) throw new UsageError(`A run of ${changes.engine.name} keeps its agent.`);
      await changes.engine.resume(run, amendments);
      onStart?.(run.id, []);
      return findReport(run.id);
    }
    const { owned, notes } = await reopenRun(run.id, amendments);
    onStart?.(run.id, notes);
    if (!here) owned.lock.release();
    await (here ? here(taken(owned)) : startDriver(run.id));
    return findReport(run.id);
  },
);

/** Two answers can start two drivers, and the later finds nothing to do. */
export const takeRunHere = action(
  'drive a run',
  async (runId: string, { decisionsOnly = false } = {}): Promise<TakenRun> => {
    let before: RunRow | undefined;
    const owned = await takeRun(runId, (run) => {
      if (decisionsOnly) before = run;
      return decisionsOnly || (run.status !== 'done' && run.status !== 'cancelled');
    });
    return taken({ ...owned, before });
  },
);

function taken(owned: OwnedRun): TakenRun {
  return { runId: owned.runId, drive: (voice) => driveHere(owned, voice) };
}

async function planOf(
  { resume, fork, engine, cwd = process.cwd(), ...request }: NewRun,
  dryRun = false,
): Promise<Plan> {
  if (resume) authorize('continue a session');
  checkLimits(request);
  if (!request.task?.trim() && request.pipeline === undefined && request.tasks === undefined)
    throw new UsageError('There is nothing to do.', 'Give a task, a pipeline or a list of tasks.');
  const earlier = resume ?? fork;
  const plan = await planRun({
    ...request,
    cwd,
    ...(cwd !== process.cwd() && request.tasks && { tasks: resolve(cwd, request.tasks) }),
    elsewhere: engine !== undefined,
    dryRun,
    stopAt: stopTime(request.stopAt),
    ...(earlier && continueSession(earlier, fork !== undefined)),
  });
  // An engine is as wide as its workers, unless --parallel holds it back.
  if (engine) plan.spec.parallel = request.parallel ?? Math.max(1, plan.items.length);
  return plan;
}

/** A script's values have been through no parser. NaN would be a limit that is never reached. */
function checkLimits(request: NewRun | Resumption): void {
  const [name] =
    Object.entries(request).find(([, value]) => typeof value === 'number' && !(value > 0)) ?? [];
  if (name) throw new UsageError(`"${name}" must be a number above zero.`);
  if (request.until?.trim() === '')
    throw new UsageError('"until" is empty, and would always pass.', 'Give a command.');
}

function stopTime(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const time = parseStopTime(text, new Date());
  if (time !== undefined && time > Date.now()) return time;
  throw new UsageError(
    `--stop-at ${text} is not a time to come.`,
    'Write it as 07:30, 6am, 90m or an ISO time.',
  );
}

function maskPlan(plan: Plan): Plan {
  const items = plan.items.map((item) => ({ ...item, spec: maskItem(item.spec) }));
  return { ...plan, spec: maskSpec(plan.spec), items };
}
