import { randomUUID } from 'node:crypto';
import { agentNamed, standInFor } from '../../agents/index.ts';
import { areReadOnly } from '../../agents/tools.ts';
import { stepsFor, withDefaults } from '../agent/choose.ts';
import type { AgentSpec } from '../agent/contract.ts';
import { noteWritten } from '../proof/origins.ts';
import {
  type CommitMessage,
  commitWork,
  finishWork,
  tryHooks,
  uncommitInstalled,
} from '../workspace/commit.ts';
import { foldResolvedConflict } from '../workspace/conflict.ts';
import type { AgentStepOptions } from './api.ts';
import { converse, paneOf } from './converse.ts';
import { commitMessageOf } from './finish.ts';
import { checkFor, parkAsHeld, prove, takeAcceptance } from './gate.ts';
import { briefOfSession } from './knowledge.ts';
import { agentOptions, checkOptions } from './options.ts';
import { commandOptions, preflight } from './prepare.ts';
import type { LiveStep, Scope, StepDefinition, StepOutcome } from './scope.ts';
import { parked } from './scope.ts';
import { type GivenSchema, parseResult } from './small-steps.ts';

const ROLLED_BACK =
  'An earlier attempt at the task below was set aside. Look at the files as they are now.';
const TAKEN_OVER =
  'Another agent began this task, and was stopped. Check what is already done, then finish it.';

export function agentStep(
  scope: Scope,
  name: string,
  given: AgentStepOptions & { result?: GivenSchema },
): StepDefinition<unknown> {
  checkOptions(`agent('${name}')`, agentOptions, given);
  const { prompt, result, until: ownUntil, attempts, resume, fork, limits, pane, ...own } = given;
  if (resume && fork) throw new TypeError(`agent('${name}') takes "resume" or "fork", not both.`);
  const parent = resume ?? fork;
  if (parent && (!scope.names.has(parent) || parent === name)) {
    throw new TypeError(
      `agent('${name}') continues "${parent}", but no earlier step has that name.`,
    );
  }
  const { spec, workspace } = scope;
  const earlier = scope.ledger.get(parent ?? '');
  const before = earlier?.sessionId ? agentNamed(earlier.agent).name : undefined;
  // The run may have changed its agent since, and a merge goes on with this step's session.
  const recorded = scope.ledger.get(name);
  const doneBy = recorded?.state.status === 'done' ? recorded.agent : undefined;
  const agent = agentNamed(own.agent ?? before ?? doneBy ?? spec.agent.agent).name;
  if (before && agent !== before) {
    throw new TypeError(
      `agent('${name}') is ${agent}, and cannot continue "${parent}", a session of ${before}.`,
    );
  }
  const options = withDefaults(spec.agent, { ...own, agent });
  const writes = !areReadOnly(options.tools);
  const builds = writes && options.permissionMode !== 'plan';
  const until = (ownUntil ?? (builds ? spec.until : undefined)) || undefined;
  const kept = { ...own, until: ownUntil, attempts, limits, pane, resume };
  if (builds) scope.writer = { name, options, until, given: kept };
  const protects = until !== undefined || spec.protect.length > 0;

  async function work(step: LiveStep): Promise<StepOutcome> {
    await takeOver(step, agent);
    const redone = resume && scope.ledger.isRedone(step.entry);
    const check = checkFor(scope, step, until, { protects, tells: builds });
    const isChecked = until || (writes && (protects || workspace.kind === 'worktree'));
    if (until) void scope.prover.prepare();
    return converse(scope, step, {
      prompt: redone ? `${ROLLED_BACK}\n\n${prompt}` : prompt,
      session: sessionOf(scope, step, given),
      options,
      schema: result,
      until: isChecked ? { command: until, attempts: attempts ?? spec.attempts } : undefined,
      limits,
      pane,
      async check(signal, submitted) {
        // First, for a hook may reformat what is then proved.
        const message = writes && submitted && messageOf(submitted.value);
        const commands = commandOptions(scope, name, signal);
        const hooked = message && (await tryHooks(workspace, message, commands));
        return hooked && !hooked.passed
          ? { passed: false, output: hooked.feedback }
          : check(signal);
      },
    });
  }

  const footer = `Step "${name}" of belay run ${scope.runId}`;
  const isRevision = name === scope.followUp?.revision;
  const messageOf = (value?: unknown): CommitMessage =>
    commitMessageOf(scope, `${footer}.`, value, isRevision ? ` (${name})` : '');

  async function sendBack(step: LiveStep, why: string, text: string): Promise<StepOutcome> {
    await step.save({ held: undefined, message: why });
    step.log('output', why);
    return parked({ kind: 'check', text });
  }

  /**
   * A result stands once its commit is proved. A later step may yet fix what one with no check
   * leaves out.
   */
  async function settle(step: LiveStep, value: unknown): Promise<StepOutcome> {
    const message = messageOf(value);
    if (isRevision && workspace.kind === 'worktree')
      message.isFallback = await foldResolvedConflict(workspace, message.subject);
    const finished = await finishWork(workspace, message, commandOptions(scope, name));
    if (!finished.passed) return sendBack(step, finished.feedback, 'A git hook refuses the work.');
    if (until === undefined && spec.pipeline) return { status: 'done', value };
    const finding = await prove(scope, step, until, { protects, mayRepeat: true });
    if (finding.failure !== undefined)
      return sendBack(step, finding.failure, 'The check fails on the committed work.');
    await step.save({ result: value }, { soft: true });
    return (await parkAsHeld(scope, step, finding)) ?? { status: 'done', value };
  }

  return {
    kind: 'agent',
    name,
    // Models, permissions and limits are left out, so that they can be changed before a resume.
    input: [prompt.replaceAll(workspace.root, '\0'), resume, fork, ownUntil],
    alone: writes || resume !== undefined,
    accept: (stored) => parseResult(result, stored),
    async perform(step) {
      await stepsFor(options, { interactive: paneOf(spec.pane, pane)?.mode === 'live' });
      if (until && scope.ledger.used.usd === 0) {
        const halt = await preflight(scope, workspace, until);
        if (halt) return halt;
      }
      if (writes && workspace.kind === 'worktree') await noteWritten(workspace.root, []);
      const wasHeld = await takeAcceptance(step);
      const outcome: StepOutcome = wasHeld
        ? { status: 'done', value: step.entry.result }
        : await work(step);
      const isLimited = outcome.status === 'parked' && outcome.park.kind === 'usage';
      const other = isLimited && !own.agent && !before && !spec.engine && standInFor(agent);
      if (other)
        step.log('note', `To go on now: belay resume ${scope.runId} --agent ${other.name}`);
      const { startCommit } = step.entry;
      const mayCommit = !spec.confined && !wasHeld && ['done', 'parked'].includes(outcome.status);
      if (writes && workspace.kind === 'worktree' && mayCommit && startCommit)
        await uncommitInstalled(workspace, startCommit);
      if (writes && workspace.kind === 'worktree' && outcome.status === 'parked') {
        const message = `${messageOf().subject}\n\n${footer}, unfinished.`;
        await commitWork(workspace, message, { draft: true });
      }
      return writes && outcome.status === 'done' ? settle(step, outcome.value) : outcome;
    },
  };
}

/** No agent can resume another's session, so it starts its own with the brief of that one. */
async function takeOver(step: LiveStep, agent: string): Promise<void> {
  const { sessionId, message, spend } = step.entry;
  if (!sessionId || agentNamed(step.entry.agent).name === agent) return;
  const told = spend?.turns ? [TAKEN_OVER, await briefOfSession(sessionId)] : [];
  const all = [...told, message].filter(Boolean).join('\n\n');
  await step.save({ agent, sessionId: randomUUID(), message: all || undefined });
  step.log('note', `${agentNamed(agent).title} takes over.`);
}

function sessionOf(scope: Scope, step: LiveStep, given: AgentStepOptions): AgentSpec['session'] {
  const parent = given.resume ?? given.fork;
  const { sessionId } = step.entry;
  if (!parent)
    return { ...scope.spec.session, id: sessionId ?? scope.spec.session?.id ?? randomUUID() };
  const earlier = scope.ledger.get(parent);
  if (!earlier?.sessionId || !('order' in earlier.state)) {
    throw new Error(
      `It continues "${parent}", which is not an agent step that has ended. Await that step first.`,
    );
  }
  if (given.resume) return { id: sessionId ?? earlier.sessionId };
  return { id: sessionId ?? randomUUID(), forkOf: earlier.sessionId };
}
