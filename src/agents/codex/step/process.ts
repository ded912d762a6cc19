// One Codex process of a step: a private app-server with one thread, and its executor.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { BelayError, CannotStart, messageOf, unlessFailing } from '../../../domain/errors.ts';
import { asNumber, asObject, asObjects, asString, type JsonObject } from '../../../domain/json.ts';
import { shortDuration } from '../../../domain/text.ts';
import { version } from '../../../domain/version.ts';
import { Pause, waitUntil } from '../../../os/wait.ts';
import type { HookEvent } from '../../hooks.ts';
import { howItExits } from '../../stdio.ts';
import type {
  ApiFailure,
  Launch,
  Runner,
  StepActivity,
  Supervisor,
  UsageWindow,
} from '../../step.ts';
import { reasonIn } from '../live/tail.ts';
import { decideCalls } from './calls.ts';
import { openRelay } from './executor.ts';
import { ENVIRONMENT, refuseUnconfinable, threadConfig } from './options.ts';
import { startPrograms } from './programs.ts';
import { Rollouts } from './rollouts.ts';
import { talkTo } from './server.ts';

export const LOGIN_FIX = 'Log in with `codex login`.';
const SLOW_START_FACTOR = 5;
const STOP_WAIT_MS = 3000;
// The daemon keeps a session for a minute after its terminal has closed.
const RELEASE_MS = 80_000;
const UNHEARD = `item/agentMessage/delta item/commandExecution/outputDelta turn/diff/updated
  item/reasoning/summaryTextDelta item/reasoning/textDelta thread/tokenUsage/updated`.split(/\s+/);

export async function startCodex(launch: Launch, supervisor: Supervisor): Promise<Runner> {
  const { cwd, options, session } = launch;
  const { tell } = supervisor;
  const environments = [{ environmentId: ENVIRONMENT, cwd }];
  const rollouts = new Rollouts(tell);
  const unread = new Set<unknown>();
  const subagents = new Set<unknown>();
  const closing = new AbortController();
  const turnEnded = new Pause();
  let activity: StepActivity = { is: 'starting' };
  let thread = { id: '', path: '' };
  let turnId: unknown;
  let subscription = false;
  let isHeldElsewhere = false;

  const fail = (error: unknown): void => void (closing.signal.aborted || supervisor.fail(error));
  const calls = decideCalls(launch, supervisor, rollouts, {
    threadId: () => thread.id,
    endTurn,
    ask(tool, input) {
      forward({ name: 'PermissionRequest', tool, input });
      return supervisor.permission(tool, input, closing.signal);
    },
  });
  const endpoint = await launch.serve({ aroundTool: calls.aroundTool });
  const programs = await startPrograms(launch);
  const { executor, codex, hiddenVariables } = programs;
  const relay = await openRelay(executor, programs.startExecutor, {
    refuse: calls.refuse,
    explain: supervisor.explain,
    hiddenVariables,
    failed: fail,
  });
  const server = talkTo(codex, { notified, asked: calls.answer, failed: fail });
  void Promise.race([server.gone, howItExits(executor)]).then((detail) =>
    become({ is: 'crashed', detail }),
  );

  function become(next: StepActivity): void {
    if (activity.is !== 'crashed') activity = next;
    tell({ is: 'changed' });
  }

  function forward(event: { name: HookEvent['name'] } & JsonObject): void {
    const where = { sessionId: thread.id, cwd, transcriptPath: thread.path, agentId: undefined };
    const caller = {
      agent: 'codex',
      pid: codex.process.pid,
      entrypoint: 'sdk-cli',
      attended: false,
    };
    supervisor.forward({ ...where, ...event } as HookEvent, caller);
  }

  async function endTurn(): Promise<void> {
    if (!turnId) return;
    // It may have ended meanwhile.
    server.call('turn/interrupt', { threadId: thread.id, turnId }).catch(() => {});
    await waitUntil(() => !turnId, { timeoutMs: STOP_WAIT_MS, pause: turnEnded });
  }

  /** During a turn, the message joins it. */
  async function send(text: string): Promise<void> {
    const clientUserMessageId = randomUUID();
    unread.add(clientUserMessageId);
    await server.call('turn/start', {
      threadId: thread.id,
      input: [{ type: 'text', text }],
      clientUserMessageId,
      environments,
      sandboxPolicy: { type: 'externalSandbox', networkAccess: 'enabled' },
    });
  }

  function onTurnEnd({ status, error }: JsonObject): void {
    turnId = undefined;
    turnEnded.end();
    rollouts.catchUp();
    if (status === 'failed') {
      const failure = failureOf(asObject(error) ?? {}, subscription);
      tell({ is: 'failure', failure, ends: true });
      forward({ name: 'StopFailure', error: failure.code, message: failure.message });
    } else {
      const reason = supervisor.beforeStop([]);
      if (reason) return void send(reason).catch(fail);
      forward({ name: 'Stop', lastMessage: '', running: [], continued: false });
    }
    become({ is: 'idle' });
  }

  async function followSubagent(threadId: string): Promise<void> {
    subagents.add(threadId);
    const found = asObject((await server.call('thread/read', { threadId })).thread) ?? {};
    const [path, model] = [asString(found.path) ?? '', asString(found.model) ?? ''];
    rollouts.follow({ id: threadId, path, model, subagent: true });
  }

  function notified(method: string, params: JsonObject): void {
    const item = asObject(params.item) ?? {};
    const from = asString(params.threadId) ?? thread.id;
    const own = from === thread.id;
    if (method === 'item/started') calls.started(item);
    if (method === 'item/completed' && item.type === 'userMessage') unread.delete(item.clientId);
    if (method === 'item/completed' && item.type === 'agentMessage')
      tell({ is: 'text', text: asString(item.text) ?? '' });
    if (method === 'error' && params.willRetry)
      tell({ is: 'note', text: `Codex retries: ${asObject(params.error)?.message}` });
    if (method === 'account/rateLimits/updated') {
      const windows = windowsOf(asObject(params.rateLimits) ?? {});
      subscription ||= windows.length > 0;
      if (subscription) tell({ is: 'windows', windows });
    }
    if (method !== 'turn/started' && method !== 'turn/completed') return;
    const [running, turn] = [method === 'turn/started', asObject(params.turn) ?? {}];
    if (!own) {
      if (!subagents.has(from)) followSubagent(from).catch(fail);
      tell({ is: 'subagent', id: from, running });
    } else if (running) {
      turnId = turn.id;
      become({ is: 'busy' });
    } else onTurnEnd(turn);
  }

  async function begin(): Promise<void> {
    await server.call('initialize', {
      clientInfo: { name: 'belay', version },
      capabilities: { experimentalApi: true, optOutNotificationMethods: UNHEARD },
    });
    server.notify('initialized');
    const [settings, { account, requiresOpenaiAuth }] = await Promise.all([
      server.call('config/read', { cwd, includeLayers: true }),
      server.call('account/read'),
      server.call('environment/add', {
        environmentId: ENVIRONMENT,
        execServerUrl: relay.url,
        authBearerToken: relay.token,
      }),
    ]);
    if (requiresOpenaiAuth && !account) throw new CannotStart('Codex is not logged in.', LOGIN_FIX);
    subscription = asObject(account)?.type === 'chatgpt';
    if (subscription) tell({ is: 'windows', windows: [] });
    if (launch.confine) {
      refuseUnconfinable(settings.layers);
      void noteHooks().catch(fail);
    }
    const config = asObject(settings.config) ?? {};
    const ownText = [launch.systemText, launch.context].filter(Boolean).join('\n\n');
    const opened = await openThread({
      ...(session.is === 'new'
        ? { environments }
        : { threadId: session.is === 'fork' ? session.of : session.id, excludeTurns: true }),
      cwd,
      model: options.model,
      approvalPolicy: 'untrusted',
      approvalsReviewer: 'user',
      // Each turn sets its own. With any other here, Codex would mark the project as trusted.
      sandbox: 'read-only',
      developerInstructions: [config.developer_instructions, ownText].filter(Boolean).join('\n\n'),
      config: threadConfig(launch, config, endpoint),
    });
    const { id, path } = asObject(opened.thread) ?? {};
    thread = { id: String(id), path: String(path) };
    if (thread.id !== session.id) tell({ is: 'session', id: thread.id });
    await supervisor.recorded();
    // A session keeps the instructions that it started with.
    if (session.is !== 'new' && !holds(thread.path, ownText)) {
      const content = [{ type: 'input_text', text: ownText }];
      const items = [{ type: 'message', role: 'developer', content }];
      await server.call('thread/inject_items', { threadId: thread.id, items });
    }
    rollouts.fast = !['default', 'flex', undefined].includes(asString(opened.serviceTier));
    rollouts.follow({ ...thread, model: String(opened.model), subagent: false });
    forward({ name: 'SessionStart', source: session.is === 'new' ? 'startup' : 'resume' });
    if (!supervisor.isOver()) await send(launch.message);
  }

  async function openThread(params: JsonObject): Promise<JsonObject> {
    const unlessHeld = (error: unknown): undefined => {
      if (!messageOf(error).includes('already has an active writer')) throw error;
      const text =
        'Waiting for Codex to let go of the session, a minute after its terminal closes.';
      if (!isHeldElsewhere) tell({ is: 'note', text });
      isHeldElsewhere = true;
    };
    const method = `thread/${session.is === 'new' ? 'start' : session.is}`;
    const opened = await waitUntil(() => server.call(method, params).catch(unlessHeld), {
      timeoutMs: RELEASE_MS,
      everyMs: 1000,
      signal: closing.signal,
    });
    if (opened) return opened;
    throw new BelayError('Its session is open in Codex.', 'Close it there, and try again.');
  }

  async function noteHooks(): Promise<void> {
    const { data } = await server.call('hooks/list', { cwds: [cwd] });
    const off = asObjects(asObjects(data)[0]?.hooks).filter(
      ({ enabled, trustStatus, command }) =>
        enabled && trustStatus === 'trusted' && !String(command).includes('belay-hook'),
    );
    const text = "Codex's hooks are off in this step, since they would run outside the sandbox.";
    if (off.length > 0) tell({ is: 'note', text });
  }

  begin().catch(fail);
  return {
    process: codex.process,
    via: 'stdin',
    isReady: () => activity.is !== 'starting',
    async activity() {
      rollouts.catchUp();
      return activity;
    },
    async startProblem(ageMs) {
      if (ageMs < launch.startMs * SLOW_START_FACTOR + (isHeldElsewhere ? RELEASE_MS : 0))
        return undefined;
      throw new BelayError(
        `Codex did not start within ${shortDuration(ageMs)}.`,
        'Run `codex` by hand to see why.',
      );
    },
    send,
    hasUnread: () => unread.size > 0,
    async close() {
      closing.abort();
      if (activity.is !== 'crashed') await endTurn();
      // At the end of its input, it finishes writing its files and exits.
      codex.child.stdin?.end();
      await codex.stop(null);
      relay[Symbol.dispose]();
      await programs.close();
      rollouts.catchUp();
      if (thread.id) forward({ name: 'SessionEnd', reason: 'other' });
      return undefined;
    },
  };
}

function holds(path: string, text: string): boolean {
  return (
    unlessFailing(() => readFileSync(path).includes(JSON.stringify(text).slice(1, -1))) ?? false
  );
}

function failureOf(error: JsonObject, subscription: boolean): ApiFailure {
  const info = error.codexErrorInfo;
  const [code = '', detail] = Object.entries(asObject(info) ?? { [String(info)]: {} })[0] ?? [];
  // Without a subscription, it is the account's credit that has run out.
  const unpaid = code === 'usageLimitExceeded' && !subscription;
  const status = unpaid ? 402 : asNumber(asObject(detail)?.httpStatusCode);
  return { code, status, message: reasonIn(error) };
}

function windowsOf({ primary, secondary }: JsonObject): UsageWindow[] {
  return asObjects([primary, secondary]).map(({ usedPercent, windowDurationMins, resetsAt }) => ({
    name: Number(windowDurationMins) > 1440 ? 'weekly' : `${Number(windowDurationMins) / 60}_hour`,
    percent: asNumber(usedPercent) ?? 0,
    resetsAt: (asNumber(resetsAt) ?? 0) * 1000,
  }));
}
