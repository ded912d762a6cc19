// What `belay resume` checks and changes before the run is driven again.

import { agentNamed, reachesAgent } from '../agents/index.ts';
import { effectiveRule } from '../agents/rules.ts';
import { BelayError, UsageError } from '../domain/errors.ts';
import { shellQuote, someOf } from '../domain/text.ts';
import type { Limits } from './agent/contract.ts';
import { type AskedOpenings, widen } from './boundary/openings.ts';
import { requireBoundary } from './boundary/programs.ts';
import { tellDriver } from './driver/control.ts';
import { alreadyDriven, type OwnedRun, takeRun } from './driver/take.ts';
import {
  enterEnvironment,
  environmentOf,
  keepEnvironment,
  setOtherwise,
} from './journal/environment.ts';
import { endsOnResume, type Journal, parkIn } from './journal/journal.ts';
import { requireKey } from './journal/keys.ts';
import { writeMark } from './journal/reviews.ts';
import type { ItemRow, RunRow } from './journal/run-rows.ts';
import { exactSpec, readItems, readRun, writeItemStatus, writeSpec } from './journal/run-rows.ts';
import { insertAnswer, openJournals, readRunEntries } from './journal/sqlite-journal.ts';
import { discarded, rewindTo } from './pipeline/ledger.ts';
import { pipelineOf } from './pipeline/load.ts';
import { findItem } from './runs.ts';
import type { RunSpec } from './spec.ts';
import { refuseUnfitAgents } from './unfit-agents.ts';

export interface Amendments extends Partial<Limits>, AskedOpenings {
  /** It takes over each unfinished step that names no agent and continues no other step. */
  agent?: string;
  sandbox?: boolean;
  maxSteps?: number;
  totalUsd?: number;
  parallel?: number;
  maxUsage?: number;
  stopAt?: number;
  until?: string;
  setup?: string | false;
  allow?: string[];
  /** These variables also take their values anew. */
  allowEnv?: string[];
  from?: string;
  item?: string;
  failed?: boolean;
}

export async function reopenRun(
  id: string,
  changes: Amendments,
): Promise<{ owned: OwnedRun; notes: string[] }> {
  const run = readRun(id);
  const switches = isOtherAgent(run.spec, changes);
  // A driver stays while it waits for a usage limit to lift.
  if (run.status === 'running' && !switches) throw alreadyDriven(run);
  if (run.status === 'cancelled' && !changes.failed && !changes.from) {
    throw new BelayError(
      `Run ${run.id} was cancelled.`,
      `To take it up again: belay resume ${run.id} --failed`,
    );
  }
  if (changes.item !== undefined && !changes.from && !changes.failed) {
    throw new UsageError('--item goes with --from or --failed.');
  }
  requireKey(run.id);
  const spec = amendSpec(exactSpec(run.id), changes);
  const { variables, notes } = resumedEnvironment(run, changes.allowEnv ?? [], switches);
  using _environment = enterEnvironment(variables);
  const chosen =
    changes.item === undefined ? undefined : findItem(readItems(run.id), changes.item).spec.id;
  const rewound = changes.from === undefined ? undefined : itemWithStep(run, changes.from, chosen);
  await pipelineOf(spec);
  if (spec.confined) await requireBoundary(spec.agent.agent);
  if (switches) {
    await refuseUnfitAgents(spec, [agentNamed(changes.agent).name], {});
    await tellDriver(run.id, { do: 'leave' });
  }

  const owned = await takeRun(run.id);
  writeSpec(owned, spec);
  keepEnvironment(run.id, variables);
  const journalOf = openJournals(owned);
  const { usd, turns, minutes } = changes;
  const raised: Partial<Limits> = JSON.parse(JSON.stringify({ usd, turns, minutes }));
  for (const item of readItems(run.id)) {
    const { id: itemId } = item.spec;
    const retried = (changes.failed ?? false) && (chosen ?? itemId) === itemId;
    const journal = journalOf(itemId);
    if (changes.setup && item.state.workspace && (item.status !== 'done' || itemId === rewound))
      await journal.writeState({ ...(await journal.read()).state, prepared: false });
    if (itemId !== rewound && !goesOn(item, retried)) continue;
    for (const entry of (await journal.read()).entries) {
      // The step that failed is tried again on the files as they are.
      if (retried && entry.name === item.failedStep && 'order' in entry.state)
        await journal.write(discarded(entry));
      // New limits also replace those of a step that is parked on one of its own.
      if (Object.keys(raised).length > 0 && parkIn(entry)?.kind === 'limit')
        await journal.write({ ...entry, limits: { ...entry.limits, ...raised } });
    }
    const status = item.state.workspace ? 'interrupted' : 'pending';
    writeItemStatus(owned, itemId, { status, reason: null, failedStep: null });
    if (itemId !== rewound) continue;
    writeMark(run.id, itemId, { followUp: null, verdict: null, since: null, refusal: null });
    notes.push(...(await rewind(journal, changes.from ?? '', spec)));
  }
  for (const { item, entry } of readRunEntries(run.id, { open: true })) {
    const park = parkIn(entry);
    if (!park || !endsOnResume(park)) continue;
    insertAnswer(run.id, item, { step: entry.name, parkId: park.id, text: null });
  }
  return { owned, notes };
}

/** The run's own environment, but for what the person may have fixed since. */
function resumedEnvironment(
  run: RunRow,
  named: readonly string[],
  switchesAgent: boolean,
): { variables: NodeJS.ProcessEnv; notes: string[] } {
  const anew = switchesAgent || agentCouldNotWork(run);
  const isRenewed = (name: string): boolean => named.includes(name) || (anew && reachesAgent(name));
  const [before, variables] = [environmentOf(run.id), environmentOf(run.id, isRenewed)];
  const taken = Object.keys({ ...before, ...variables }).filter(
    (name) => before[name] !== variables[name],
  );
  const notes = taken.length > 0 ? [`From now on the run has this shell's ${someOf(taken)}.`] : [];
  const others = run.status === 'failed' ? setOtherwise(variables) : [];
  if (others.length > 0) {
    const cause = `The run keeps the environment that it started with, not this shell's`;
    notes.push(`${cause} ${someOf(others)}. To pass one on, add --allow-env NAME.`);
  }
  return { variables, notes };
}

/** Such a failure, as of a login, stops the item and leaves its step open. */
function agentCouldNotWork({ id }: RunRow): boolean {
  const stopped = readItems(id).filter((item) => item.status === 'failed' && !item.failedStep);
  return readRunEntries(id, { open: true })
    .filter(({ entry }) => entry.sessionId && entry.state.status === 'started')
    .some(({ item }) => stopped.some(({ spec }) => spec.id === item));
}

/** Returns what the person should know of it. */
async function rewind(journal: Journal, from: string, { pipeline }: RunSpec): Promise<string[]> {
  const { backup, reverted = [], beside } = await rewindTo(journal, from, pipeline ?? undefined);
  if (!backup) return [];
  const notes = [`The work that is set aside is kept at ${backup}.`];
  if (reverted.length > 0) {
    const undo = `To get one back: git restore --source ${backup} -- FILE`;
    notes.push(
      `These files of your checkout are as the step found them again: ${someOf(reverted)}. ${undo}`,
    );
  }
  if (beside) {
    const cause =
      `"${beside}" was still at work when "${from}" started, ` +
      'so any file that it wrote since is set aside too.';
    notes.push(`${cause} To redo both, use --from ${shellQuote(beside)}`);
  }
  return notes;
}

/**
 * Replaying costs nothing, and takes in edits to the pipeline. Only a failed step needs `--failed`.
 */
function goesOn({ status, failedStep }: ItemRow, retried: boolean): boolean {
  if (status === 'failed') return retried || failedStep === null;
  return status === 'parked' || (status === 'cancelled' && retried);
}

function isOtherAgent(spec: RunSpec, { agent }: Amendments): boolean {
  return agent !== undefined && agentNamed(agent) !== agentNamed(spec.agent.agent);
}

export function amendSpec(spec: RunSpec, changes: Amendments): RunSpec {
  const { limits } = spec;
  // A model, arguments and a session mean something only to the agent that they were given for.
  const switches = isOtherAgent(spec, changes);
  if (spec.origin.inPlace && (changes.parallel ?? 1) > 1) {
    throw new UsageError('--parallel needs a worktree for each item, and this run works in place.');
  }
  return {
    ...spec,
    limits: {
      usd: changes.usd ?? limits.usd,
      turns: changes.turns ?? limits.turns,
      minutes: changes.minutes ?? limits.minutes,
      steps: changes.maxSteps ?? limits.steps,
    },
    totalUsd: changes.totalUsd ?? spec.totalUsd,
    parallel: changes.parallel ?? spec.parallel,
    maxUsagePercent: changes.maxUsage ?? spec.maxUsagePercent,
    stopAt: changes.stopAt ?? ((spec.stopAt ?? 0) > Date.now() ? spec.stopAt : null),
    until: changes.until ?? spec.until,
    setup: (changes.setup ?? spec.setup) || null,
    confined: changes.sandbox ?? spec.confined,
    openings: widen(spec.openings, changes, process.cwd()),
    ...(switches && { session: null }),
    agent: {
      ...spec.agent,
      ...(switches && { agent: changes.agent, model: undefined, args: undefined }),
      allow: [...(spec.agent.allow ?? []), ...(changes.allow ?? []).map(effectiveRule)],
    },
  };
}

export function itemWithStep(run: RunRow, step: string, chosen: string | undefined): string {
  const entries = readRunEntries(run.id).filter(
    ({ item, entry }) => entry.state.status !== 'discarded' && (chosen ?? item) === item,
  );
  const items = entries.filter(({ entry }) => entry.name === step).map(({ item }) => item);
  if (items[0] !== undefined && items.length === 1) return items[0];
  if (items.length > 1) {
    const some = items.slice(0, 10).map(shellQuote).join(', ');
    throw new UsageError(
      `${items.length} items have a step "${step}".`,
      `Add --item with one of: ${some}.`,
    );
  }
  const names = [...new Set(entries.map(({ entry }) => entry.name))].slice(0, 20);
  throw new UsageError(
    `Run ${run.id} has no step "${step}".`,
    `Its steps are: ${names.join(', ') || 'none yet'}.`,
  );
}
