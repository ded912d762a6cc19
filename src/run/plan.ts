// Turns what was asked into a run's spec and items. Nothing is stored or spent here.

import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { agentNamed, agentOfModel, isInstalled, usualAgent } from '../agents/index.ts';
import { effectiveRule } from '../agents/rules.ts';
import { describeError, UsageError } from '../domain/errors.ts';
import { CLOSED } from '../domain/openings.ts';
import { oneLine, someOf } from '../domain/text.ts';
import { branchTip } from '../git/git.ts';
import { projectOf, realPath } from '../git/project.ts';
import { redact, redactValue } from '../store/redact.ts';
import { agentOfSession, requireWorking } from './agent/choose.ts';
import type { Tuning } from './agent/contract.ts';
import { requireTmux } from './agent/run-window.ts';
import type { Skipped } from './backlog/draft.ts';
import type { TaskList } from './backlog/items.ts';
import { parseTasks, readTasks, taskOf } from './backlog/tasks.ts';
import { widen } from './boundary/openings.ts';
import { requireBoundary } from './boundary/programs.ts';
import { type RunSettings, settingsFor } from './defaults.ts';
import { itemsFor, type NewItem } from './earlier-work.ts';
import { loadPipeline } from './pipeline/load.ts';
import type { RunSpec } from './spec.ts';
import { refuseUnfitAgents } from './unfit-agents.ts';
import { validateTarget } from './workspace/merge.ts';
import { inspectOrigin, type Origin } from './workspace/origin.ts';
import { refuseIdlePatterns } from './workspace/protect.ts';
import { askRegistries } from './workspace/registries.ts';
import { inferSetup } from './workspace/setup.ts';
import { requireSigning } from './workspace/signing.ts';

export interface RunRequest extends RunSettings {
  cwd: string;
  task?: string;
  pipeline?: string;
  tasks?: string;
  /** The text of the list, which `tasks` then only names. */
  tasksText?: string;
  redo?: boolean;
  here?: boolean;
  dirty?: boolean;
  merge?: boolean;
  into?: string;
  pane?: boolean;
  mirror?: boolean;
  keepPanes?: boolean;
  stopAt?: number;
  tools?: string[];
  addDir?: string[];
  mcpConfig?: string[];
  appendSystemPrompt?: string;
  agentArg?: string[];
  session?: RunSpec['session'];
  /** The branch that holds the continued session's work. */
  sessionBranch?: string | null;
  /** An engine merges on the remote, so the branches here say nothing of its target. */
  elsewhere?: boolean;
  /** It will only be shown, so the sandbox need not be able to start. */
  dryRun?: boolean;
}

export interface Plan {
  spec: RunSpec;
  items: NewItem[];
  /** The lines of its list that are no part of an item, masked. */
  skipped: Skipped[];
  /** It was asked to start from work that only this checkout has. */
  dirty: boolean;
  /** What the person should know before it starts. */
  notes: string[];
}

export async function planRun(request: RunRequest): Promise<Plan> {
  const { spec, notes, namedAgents } = await specOf(request);
  await refuseUnfit(spec, request);
  await refuseUnfitAgents(spec, namedAgents, request);
  notes.push(...(await agentNotes(spec, namedAgents, request)));
  const list = await listOf(request);
  const tasks = list?.tasks ?? [taskOf(spec.task ?? spec.title)];
  const { items, notes: ofItems } = itemsFor(spec, tasks, list !== undefined && !request.redo);
  notes.push(...redactValue(list?.notes ?? []), ...ofItems, ...(await gitNotes(spec, request)));
  const skipped = redactValue(list?.skipped ?? []);
  return { spec, items, skipped, dirty: request.dirty ?? false, notes };
}

async function listOf({ tasks, tasksText }: RunRequest): Promise<TaskList | undefined> {
  if (tasks === undefined) return undefined;
  return tasksText === undefined ? readTasks(tasks) : parseTasks(tasksText, basename(tasks));
}

async function specOf(
  request: RunRequest,
): Promise<Pick<Plan, 'spec' | 'notes'> & { namedAgents: string[] }> {
  const { cwd } = request;
  const pipeline = request.pipeline === undefined ? null : realPath(resolve(cwd, request.pipeline));
  const options = pipeline ? (await loadPipeline(pipeline)).options : {};
  const { limits: { steps, ...limits } = {}, setup, protect = [], agents = [] } = options;
  const project = projectOf(cwd);
  const ofPipeline = { ...limits, maxSteps: steps, setup, protect: [...protect] };
  const settings = settingsFor(project, ofPipeline, request);
  const { usd, turns, minutes, maxSteps } = settings;
  const agent = await agentFor(request, settings);
  const modelsAgent = agentOfModel(settings.model ?? '')?.name ?? agent;
  const task = request.task ?? null;
  const source = pipeline ?? (request.tasks === '-' ? 'A piped task list' : (request.tasks ?? ''));
  const [firstLine = ''] = redact(task ?? basename(source))
    .trim()
    .split('\n', 1);
  const origin = await originOf(request);
  const mode = request.pane ? 'live' : 'mirror';
  // A default is for new worktrees: `npm ci` in the user's own folder has to be asked for.
  const given = origin.inPlace ? (request.setup ?? false) : settings.setup;
  const openings = widen(CLOSED, settings, cwd);
  const confinesHere = settings.sandbox && !request.elsewhere;
  const [inferred, registries] = await Promise.all([
    given === undefined ? inferSetup(origin, process.env, { elsewhere: request.elsewhere }) : null,
    confinesHere ? askRegistries(origin.cwd) : null,
    confinesHere && !request.dryRun && requireBoundary(agent),
  ]);
  const spec: RunSpec = {
    title: oneLine(firstLine, 200),
    project,
    origin,
    pipeline,
    task,
    backlog: request.tasks !== undefined,
    limits: { usd, turns, minutes, steps: maxSteps },
    totalUsd: settings.totalUsd ?? null,
    parallel: origin.inPlace ? 1 : settings.parallel,
    until: settings.until ?? null,
    attempts: settings.attempts,
    checkMinutes: settings.checkMinutes,
    protect: settings.protect,
    allowTestChanges: settings.allowTestChanges,
    infersSetup: given === undefined,
    setup: given || (inferred?.command ?? null),
    confined: settings.sandbox,
    openings: { ...openings, registries },
    merge: (request.merge ?? false) || (!pipeline && request.into !== undefined),
    into: request.into ?? null,
    agent: {
      agent,
      // The config's model may be meant for another agent.
      model: request.model ?? (modelsAgent === agent ? settings.model : undefined),
      permissionMode: settings.permissionMode,
      allow: settings.allow,
      disallow: settings.disallow,
      tools: request.tools,
      addDirs: request.addDir?.map((folder) => resolve(cwd, folder)),
      appendSystemPrompt: request.appendSystemPrompt,
      args: request.agentArg,
    },
    mcpConfigs: (request.mcpConfig ?? []).map((file) =>
      file.startsWith('{') ? file : resolve(cwd, file),
    ),
    session: request.session ?? null,
    sessionBranch: request.sessionBranch,
    pane: request.pane || request.mirror ? { mode, keep: request.keepPanes ?? false } : null,
    tuning: tuningOf(settings),
    permissionSeconds: settings.permissionSeconds,
    maxUsagePercent: settings.maxUsage,
    stopAt: request.stopAt ?? null,
  };
  const namedAgents = settings.agent || request.session ? [agent, ...agents] : [...agents];
  return { spec, notes: inferred?.notes ?? [], namedAgents };
}

async function agentFor(request: RunRequest, settings: RunSettings): Promise<string> {
  const { session, agent, cwd } = request;
  const owner = session && (await agentOfSession(session.forkOf ?? session.id, cwd));
  if (owner && agent && agentNamed(agent).name !== owner)
    throw new UsageError(`That session is one of ${owner}, not ${agent}.`, 'Leave out --agent.');
  return agentNamed(owner ?? settings.agent ?? usualAgent()).name;
}

async function originOf(request: RunRequest): Promise<Origin> {
  const origin = await inspectOrigin(request.cwd, request);
  if (!request.sessionBranch || origin.inPlace || !origin.repo) return origin;
  // Once that branch is merged and cleaned away, HEAD has its work.
  const start = await branchTip(origin.repo, request.sessionBranch);
  return start ? { ...origin, start } : origin;
}

function tuningOf(settings: RunSettings): Partial<Tuning> {
  const ms = (seconds: number | undefined): number | undefined => seconds && seconds * 1000;
  const tuning = {
    nudges: settings.nudges,
    graceMs: ms(settings.graceSeconds),
    startMs: ms(settings.startSeconds),
    steeringMs: ms(settings.steeringSeconds),
    reminderMs: ms(settings.reminderSeconds),
    retryMs: settings.retrySeconds?.map(ms),
  };
  return Object.fromEntries(Object.entries(tuning).filter(([, value]) => value !== undefined));
}

async function refuseUnfit(spec: RunSpec, request: RunRequest): Promise<void> {
  const { origin } = spec;
  if (origin.inPlace && (request.parallel ?? 1) > 1) {
    throw new UsageError(
      '--parallel needs a worktree for each item.',
      'Run it in a git repository, without --here.',
    );
  }
  if (spec.session && (spec.backlog || spec.pipeline)) {
    throw new UsageError(
      '--resume and --fork go with a single task.',
      'In a pipeline, use the options of agent().',
    );
  }
  if (request.keepPanes && !spec.pane)
    throw new UsageError('--keep-panes goes with --pane or --mirror.');
  const missing = spec.agent.addDirs?.find(
    (folder) => !statSync(folder, { throwIfNoEntry: false })?.isDirectory(),
  );
  if (missing) throw new UsageError(`${missing} is not a folder.`, 'Check --add-dir.');
  await refuseIdlePatterns(request.protect ?? [], origin);
  for (const rule of [...(spec.agent.allow ?? []), ...(spec.agent.disallow ?? [])])
    effectiveRule(rule);
  if (spec.merge || spec.into)
    await validateTarget(origin, spec.into ?? undefined, { onRemote: request.elsewhere });
  if (origin.repo && !origin.inPlace && !request.elsewhere) await requireSigning(origin.repo);
  if (spec.pane) await requireTmux();
}

/** A pipeline that names no agent may use none, so a broken one cannot refuse it. */
async function agentNotes(
  { agent, pipeline }: RunSpec,
  named: readonly string[],
  { elsewhere, dryRun }: RunRequest,
): Promise<string[]> {
  const usual = agentNamed(agent.agent);
  if (!pipeline || named.length > 0 || elsewhere || dryRun || !isInstalled(usual)) return [];
  return requireWorking(usual.name).then(
    () => [],
    (error) => [`Any step of ${usual.title} will fail. ${describeError(error)}`],
  );
}

async function gitNotes(spec: RunSpec, request: RunRequest): Promise<string[]> {
  const { origin, into, pipeline } = spec;
  const { repo } = origin;
  // The list and the pipeline are read where they lie.
  const read = [pipeline, request.tasks && realPath(resolve(request.tasks))];
  const leftOut = origin.leftOut.filter((path) => !read.includes(resolve(repo ?? '', path)));
  const notes: string[] = [];
  if (leftOut.length > 0)
    notes.push(`Uncommitted changes are left out: ${someOf(leftOut)}. --dirty copies them.`);
  if (request.elsewhere || !repo || !into || (await branchTip(repo, into))) return notes;
  const start = request.dirty
    ? 'your checkout, with its uncommitted and untracked files'
    : 'the commit that the run starts from';
  return [...notes, `There is no branch ${into} here. The first merge makes it from ${start}.`];
}
