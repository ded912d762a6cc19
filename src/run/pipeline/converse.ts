// Runs an agent for a step, and journals what it spends, starts and is refused.
import { resolve } from 'node:path';
import { agentNamed } from '../../agents/index.ts';
import { BelayError } from '../../domain/errors.ts';
import {
  type AgentEvent,
  type AgentHost,
  type AgentPark,
  type AgentSpec,
  NO_SPEND,
  type PaneOptions,
  type Spend,
} from '../agent/contract.ts';
import type { JournalEntry } from '../journal/journal.ts';
import { mcpServersIn } from '../mcp-config.ts';
import { noteWritten } from '../proof/origins.ts';
import { fromPerson, knowledgeOf } from './knowledge.ts';
import { type LiveStep, parked, type Scope, type StepOutcome } from './scope.ts';

export interface ConversationSpec
  extends Pick<AgentSpec, 'prompt' | 'session' | 'options' | 'schema' | 'until'> {
  limits?: AgentSpec['limits'];
  pane?: boolean;
  check: AgentHost['check'];
}

const DENIALS_KEPT = 50;
const BURST_MS = 200;
const GO_ON =
  'You were stopped part-way, and can now go on. Check what is already done, then finish the task.';

export async function converse(
  scope: Scope,
  step: LiveStep,
  conversation: ConversationSpec,
): Promise<StepOutcome> {
  const { spec, services, workspace } = scope;
  const { check, pane, limits, options, ...task } = conversation;
  const agent = agentNamed(options.agent).name;
  const wakeAt = services.pauses.until(agent);
  if (wakeAt > Date.now()) {
    await step.save({ agent });
    services.pauses.add(agent, wakeAt, scope.ledger.live());
    return parked({ kind: 'usage', text: 'The usage limit is reached.', wakeAt });
  }
  await step.save({ sessionId: task.session.id, agent });
  const spent = step.entry.spend ?? NO_SPEND;
  const mcpServers = { ...mcpServersIn(spec.mcpConfigs), ...options.mcpServers };
  const { host, hangUp } = hostFor(scope, step, check);
  const outcome = await services.runAgent(
    {
      ...task,
      runId: scope.runId,
      name: spec.backlog ? `${scope.item.id}/${step.entry.name}` : step.entry.name,
      cwd: workspace.cwd,
      root: workspace.root,
      checkout: spec.origin.repo ?? undefined,
      message: messageFor(step.entry),
      unread: step.entry.unread,
      options: { ...options, mcpServers },
      limits: { ...limits, ...step.entry.limits },
      spent,
      maxUsagePercent: spec.maxUsagePercent,
      stopAt: spec.stopAt ?? undefined,
      pane: paneOf(spec.pane, pane),
      tuning: spec.tuning,
    },
    host,
  );
  hangUp();
  await step.save({ process: undefined }, { soft: true });
  if (outcome.status === 'done' || outcome.status === 'interrupted') return outcome;
  if (outcome.status === 'failed') {
    if (!outcome.fatal) throw new BelayError(outcome.error, outcome.fix);
    const reason = [outcome.error, outcome.fix].join(' ').trim();
    return { status: 'failed', reason, fatal: true };
  }
  if (outcome.reason.kind === 'usage')
    services.pauses.add(agent, outcome.reason.wakeAt, scope.ledger.live());
  return parkedFor(outcome.reason);
}

function messageFor({ message, spend, sessionId = '' }: JournalEntry): string | undefined {
  if (message !== undefined) return fromPerson(sessionId, message);
  return spend?.turns ? GO_ON : undefined;
}

export function paneOf(
  ofRun: PaneOptions | null,
  wanted: boolean | undefined,
): PaneOptions | undefined {
  if (wanted) return { mode: 'live', keep: ofRun?.keep ?? false };
  return wanted === false && ofRun?.mode === 'live' ? undefined : (ofRun ?? undefined);
}

function parkedFor(reason: AgentPark): StepOutcome {
  const park = { kind: reason.kind, text: reason.message };
  if (reason.kind === 'usage') return parked({ ...park, wakeAt: reason.wakeAt });
  if (reason.kind === 'question')
    return parked({ ...park, text: reason.question, choices: reason.choices });
  if (reason.kind !== 'limit') return parked(park);
  return parked({ ...park, flag: reason.scope === 'run' ? '--total-usd' : `--${reason.limit}` });
}

function hostFor(
  scope: Scope,
  step: LiveStep,
  check: AgentHost['check'],
): { host: AgentHost; hangUp(): void } {
  const { spec, services, ledger } = scope;
  const session = (): string => step.entry.sessionId ?? '';
  // A write that fails halts the item, which aborts the agent.
  const note = (change: Partial<JournalEntry>, deferred = false): void =>
    void step.save(change, { soft: true, deferred }).catch(() => {});
  const turnsBefore = step.entry.spend?.turns ?? 0;

  let burst: NodeJS.Timeout | undefined;
  let deferred = false;

  function writeBurst(): void {
    burst = deferred ? setTimeout(writeBurst, BURST_MS) : undefined;
    if (deferred) note({});
    deferred = false;
  }

  // A tool call waits while this writes, so a burst is written only now and then. The run's total
  // is counted from what is written.
  function onSpend(spend: Spend): void {
    // A person's answer is kept until the model has responded to it.
    const answered = spend.turns > turnsBefore && step.entry.message !== undefined;
    deferred = burst !== undefined && !answered && spec.totalUsd === null;
    note({ spend, ...(answered && { message: undefined }) }, deferred);
    burst ??= setTimeout(writeBurst, BURST_MS);
  }

  const onEvent = (event: AgentEvent): void => {
    if (event.kind === 'session') {
      const send = services.senders.get(session());
      services.senders.delete(session());
      if (send) services.senders.set(event.sessionId, send);
      note({ sessionId: event.sessionId });
    }
    if (event.kind === 'steering' && event.steered) services.desk.personResponded();
    if (event.kind === 'denied') {
      const others = (step.entry.denied ?? []).filter(({ summary }) => summary !== event.summary);
      note({
        denied: [...others, { summary: event.summary, rule: event.rule }].slice(0, DENIALS_KEPT),
      });
    }
    if (event.kind === 'text') step.log('text', event.text);
    else if (event.kind === 'tool') step.log('tool', event.summary);
    else step.log('note', describe(event));
    if (event.kind === 'check' && !event.passed) step.log('output', event.output);
  };

  const host: AgentHost = {
    ...knowledgeOf(scope, step),
    signal: scope.signal,
    boundary: scope.boundaries.of(step.entry.name),
    check,
    onEvent,
    flush: () => step.save({}),
    onWrite(path) {
      const { kind, root, cwd } = scope.workspace;
      if (kind === 'worktree') noteWritten(root, [resolve(cwd, path)]).catch(scope.breakDown);
    },
    onSpend,
    onUnread: (unread) => note({ unread }),
    onProcess: (started) => step.save({ process: started }, { soft: true }),
    onSend: (send) =>
      void services.senders.set(session(), (text) => send(fromPerson(session(), text))),
    remaining: () => ({
      item: {
        usd: spec.limits.usd - ledger.used.usd,
        turns: spec.limits.turns - ledger.used.turns,
        minutes: spec.limits.minutes - ledger.used.minutes,
      },
      runUsd: (spec.totalUsd ?? Number.POSITIVE_INFINITY) - scope.journal.runUsd(),
    }),
    askPermission(request, signal) {
      const from = { item: scope.item.id, step: step.entry.name, sessionId: session() };
      return services.desk.ask(from, request, signal);
    },
  };
  const hangUp = (): void => {
    clearTimeout(burst);
    services.senders.delete(session());
  };
  return { host, hangUp };
}

function describe(event: Exclude<AgentEvent, { kind: 'text' | 'tool' }>): string {
  switch (event.kind) {
    case 'note':
      return event.text;
    case 'check':
      return `The check ${event.passed ? 'passed' : 'failed'} (attempt ${event.attempt}).`;
    case 'denied':
      return `Denied: ${event.summary}`;
    case 'steering':
      return event.steered
        ? 'A person is steering: its own limits are suspended.'
        : 'It is unattended again.';
    case 'session':
      return `Its session is now ${event.sessionId}.`;
  }
}
