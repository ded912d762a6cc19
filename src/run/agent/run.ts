// An agent step: one session, taken up by as many processes as its checks and retries need.

import { setTimeout as sleep } from 'node:timers/promises';
import { agentNamed } from '../../agents/index.ts';
import type { SessionChoice } from '../../agents/step.ts';
import { BelayError } from '../../domain/errors.ts';
import { countOf, shortDuration } from '../../domain/text.ts';
import { endDescendants } from '../../os/descendants.ts';
import { waitUntil } from '../../os/wait.ts';
import { requireBoundary } from '../boundary/programs.ts';
import { Attempt } from './attempt.ts';
import { stopwatch } from './awake-clock.ts';
import { stepsFor } from './choose.ts';
import type { AgentHost, AgentOutcome, AgentProcess, AgentSpec, Send } from './contract.ts';
import { failed, failureOf, outcomeOfFailure } from './endings.ts';
import { Meter } from './meter.ts';
import { checkSchema } from './schema.ts';
import { DEFAULT_TUNING, emit, note, type RunningStep, safeText } from './step.ts';
import { removeStepFolder } from './step-folder.ts';
import { openStepPane, type StepPane } from './step-pane.ts';
import { AFTER_ERROR, checkFailed, nameCheck } from './wording.ts';

const SEND_WAIT_MS = 30_000;

/** Never rejects. When it settles, no process of the step is left. */
export async function runAgent(spec: AgentSpec, host: AgentHost): Promise<AgentOutcome> {
  const current: Current = { attempt: undefined, over: false };
  let pane: StepPane | undefined;
  let outcome: AgentOutcome;
  try {
    host.onSend(sender(current));
    const agent = agentNamed(spec.options.agent);
    const steps = await stepsFor(spec.options, { interactive: spec.pane?.mode === 'live' });
    if (host.boundary) await requireBoundary(agent.name);
    const schema = await checkSchema(spec.schema);
    const given = Object.entries(spec.tuning ?? {}).filter(([, value]) => value !== undefined);
    const tuning = { ...DEFAULT_TUNING, ...Object.fromEntries(given) };
    pane = spec.pane && (await openStepPane(spec, spec.pane));
    const step = {
      spec,
      host,
      agent,
      steps,
      tuning,
      schema,
      meter: new Meter(spec, host),
      view: pane,
      sessionId: spec.session.id,
      unread: spec.unread,
    };
    outcome = await drive(step, pane?.start, current);
  } catch (error) {
    outcome = host.signal.aborted ? { status: 'interrupted' } : failureOf(error);
  } finally {
    current.over = true;
  }
  await pane?.close(outcome);
  return outcome;
}

/** Ends what a step of a killed driver left running. */
export async function endLeftovers({ pid, start, mark, folder }: AgentProcess): Promise<void> {
  await endDescendants({ tag: mark, known: [{ pid, start }] });
  removeStepFolder(folder);
}

interface Current {
  attempt: Attempt | undefined;
  over: boolean;
}

async function drive(
  step: RunningStep,
  inPane: StepPane['start'],
  current: Current,
): Promise<AgentOutcome> {
  const { spec, host, meter, tuning } = step;
  let message = spec.message;
  let [checks, retries] = [0, 0];
  for (;;) {
    if (host.signal.aborted) return { status: 'interrupted' };
    const limit = meter.limit();
    if (limit) return { status: 'parked', reason: limit };
    const session = chooseSession(step);
    const untold =
      session.is !== 'resume' || (!current.attempt && spec.spent.usd + spec.spent.turns === 0);
    const text =
      message === undefined ? spec.prompt : untold ? `${spec.prompt}\n\n${message}` : message;
    const usdBefore = meter.spend.usd;
    current.attempt = new Attempt(step);
    const ending = await current.attempt.run(session, text, inPane);

    if (ending.status === 'api-error') {
      const failure = current.attempt.conduct.failure ?? {
        code: '',
        message: 'no cause was given',
      };
      const outcome = outcomeOfFailure(step, failure, meter.windows, Date.now());
      if (outcome) return outcome;
      if (meter.spend.usd > usdBefore) retries = 0;
      const waitMs = tuning.retryMs[retries];
      if (waitMs === undefined) {
        const error =
          `The API still failed after ${countOf(retries, 'retry', 'retries')}: ` +
          `${failure.message}`;
        return failed(error, 'Resume the run when the API is back.');
      }
      note(step, `Retry ${++retries} in ${shortDuration(waitMs)}, after: ${failure.message}`);
      step.view?.setState('retrying');
      await sleep(waitMs, undefined, { signal: host.signal });
      message = AFTER_ERROR;
      continue;
    }

    if (ending.status !== 'done' || !spec.until) return ending;
    const { command, attempts } = spec.until;
    const { passed, output, notice } = await runCheck(step, ending);
    if (host.signal.aborted) return { status: 'interrupted' };
    if (notice) {
      note(step, notice);
      message = notice;
      continue;
    }
    if (command || !passed)
      emit(step, { kind: 'check', attempt: ++checks, passed, output: safeText(output) });
    if (passed) return ending;
    if (checks >= attempts) {
      const summary = safeText(
        `The ${nameCheck(command)} still fails after ${countOf(checks, 'attempt')}.`,
      );
      return {
        status: 'parked',
        reason: { kind: 'check', message: summary, output: safeText(output) },
      };
    }
    message = checkFailed(command, checks, attempts, output);
  }
}

function chooseSession({ spec, agent, steps, sessionId: id }: RunningStep): SessionChoice {
  if (steps.hasSession(id, spec.cwd)) return { is: 'resume', id };
  const of = spec.session.forkOf;
  if (!of || (id !== spec.session.id && spec.pane?.mode === 'live')) return { is: 'new', id };
  if (steps.hasSession(of, spec.cwd)) return { is: 'fork', id, of };
  throw new BelayError(
    `${agent.title} no longer has session ${of} to fork.`,
    'Redo the step that made it, with --from.',
  );
}

async function runCheck(
  { host, meter, view }: RunningStep,
  submitted: { value: unknown },
): ReturnType<AgentHost['check']> {
  using clock = stopwatch();
  view?.setState('checking');
  try {
    return await host.check(host.signal, submitted);
  } finally {
    meter.addTime(clock.read());
    meter.report();
  }
}

/** Between two processes, a message waits a little for the next one. */
function sender(current: Current): Send {
  return async (text) => {
    const settled = () => current.over || current.attempt?.canTakeMessage;
    await waitUntil(settled, { timeoutMs: SEND_WAIT_MS });
    if (!current.over && current.attempt?.canTakeMessage) return current.attempt.send(text);
    throw current.over
      ? new BelayError(
          'The step ended before the message could be delivered.',
          'See `belay runs` for its state.',
        )
      : new BelayError(
          'The step has no live session just now: it is being checked or retried.',
          'Try again shortly.',
        );
  };
}
