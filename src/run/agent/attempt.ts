// One process of a step's agent, from its start until nothing of it is left.
import pLimit from 'p-limit';
import { CONTEXT_LIMIT } from '../../agents/hooks.ts';
import { withoutSessionMarkers } from '../../agents/index.ts';
import type { Launch, Runner, SessionChoice, StepActivity } from '../../agents/step.ts';
import { asOwnContext } from '../../domain/context-mark.ts';
import { BelayError } from '../../domain/errors.ts';
import { asPlainMessage, clip, dollars } from '../../domain/text.ts';
import { newProcessTag } from '../../os/descendants.ts';
import { tildePath } from '../../os/paths.ts';
import { Pause } from '../../os/wait.ts';
import { RUN_VARIABLE } from '../../watch/steps.ts';
import { confinedPath } from '../boundary/policy.ts';
import { worktreeVariables } from '../workspace/variables.ts';
import { awakeClock } from './awake-clock.ts';
import { Conduct, type Ending } from './conduct.ts';
import { type Confinement, confineAgent } from './confine.ts';
import type { Send } from './contract.ts';
import { endingOfExit, failureOf, parkedAtDialog } from './endings.ts';
import { type Endpoint, openEndpoint } from './endpoint.ts';
import type { RunningStep } from './step.ts';
import { createStepFolder, removeStepFolder } from './step-folder.ts';
import type { StepPane } from './step-pane.ts';
import { markSession, supervise } from './supervisor.ts';
import { serveTools, stepTools } from './tools.ts';
import { systemNote } from './wording.ts';

const TICK_MS = 100;
const ORDERLY_END_MS = 3000;

export class Attempt {
  readonly conduct: Conduct;
  readonly #step: RunningStep;
  readonly #interactive: boolean;
  readonly #over = new AbortController();
  #runner: Runner | undefined;
  #endpoint: Endpoint | undefined;
  #confinement: Confinement | undefined;
  /** Checks run one at a time, and none outlives the process. */
  readonly #inTurn = pLimit(1);
  readonly #pause = new Pause();
  #dueMessage: string | undefined;
  #dialogMs = 0;
  #shownUsd = '';

  constructor(step: RunningStep) {
    this.#step = step;
    this.#interactive = step.spec.pane?.mode === 'live';
    this.conduct = new Conduct(step, this.#pause.end);
  }

  get canTakeMessage(): boolean {
    return Boolean(this.#runner?.isReady()) && !this.conduct.ending;
  }

  /** The agent's own queue ends with its process, so the text is kept until it has been read. */
  async send(text: string): ReturnType<Send> {
    const runner = this.#runner as Runner;
    await runner.send(asPlainMessage(text));
    this.#setUnread([this.#step.unread, text].filter(Boolean).join('\n\n'));
    return runner.via;
  }

  async run(session: SessionChoice, message: string, inPane: StepPane['start']): Promise<Ending> {
    const { host, meter, steps } = this.#step;
    const folder = createStepFolder();
    try {
      markSession(this.#step);
      const launch = await this.#launch(session, message, folder, inPane);
      const supervisor = supervise(this.#step, {
        conduct: this.conduct,
        confinement: () => this.#confinement,
        over: this.#over.signal,
        wake: this.#pause.end,
      });
      this.#runner = await steps.start(launch, supervisor);
      await host.onProcess({ ...this.#runner.process, mark: launch.mark, folder });
      return await this.#watch(this.#runner);
    } finally {
      this.conduct.end({ status: 'interrupted' });
      this.#over.abort();
      try {
        this.#noteRead();
        meter.close(await this.#runner?.close());
      } finally {
        meter.steered = false;
        await this.#inTurn(() => {});
        await this.#confinement?.close();
        this.#endpoint?.close();
        removeStepFolder(folder);
      }
    }
  }

  #noteRead(): void {
    if (this.#step.unread && this.#runner?.isReady() && !this.#runner.hasUnread())
      this.#setUnread(undefined);
  }

  #setUnread(text: string | undefined): void {
    this.#step.unread = text;
    this.#step.host.onUnread?.(text);
  }

  async #launch(
    session: SessionChoice,
    message: string,
    folder: string,
    inPane: StepPane['start'],
  ): Promise<Launch> {
    const step = this.#step;
    const { spec, host } = step;
    const { cwd, root, checkout, options } = spec;
    const { boundary } = host;
    const context = await host.context();
    return {
      ...{ cwd, root, checkout, options, session, folder },
      checkCommand: spec.until?.command,
      systemText: systemNote(step),
      context: context && asOwnContext(clip(context, CONTEXT_LIMIT)),
      message: asPlainMessage([message, step.unread].filter(Boolean).join('\n\n')),
      env: { ...withoutSessionMarkers(process.env), [RUN_VARIABLE]: spec.runId },
      mark: newProcessTag(),
      startMs: step.tuning.startMs,
      variablesInTree(env) {
        const moved = worktreeVariables({ repo: checkout ?? root, root, cwd }, env);
        return boundary ? { ...moved, PATH: confinedPath(moved.PATH ?? env.PATH) } : moved;
      },
      serve: async (routes) => {
        const tools = stepTools(step, this.conduct, {
          hasUnread: () => this.#runner?.hasUnread() ?? false,
          check: () => this.#inTurn(() => host.check(this.#over.signal)),
          listed: () => routes?.onListed?.(),
        });
        this.#endpoint = await openEndpoint({
          ...routes,
          mcp: serveTools(tools, step.schema.inputSchema, routes?.aroundTool),
        });
        return this.#endpoint;
      },
      confine:
        boundary &&
        (async (env, own) => {
          this.#confinement = await confineAgent(spec, boundary, env, own);
          return this.#confinement;
        }),
      inPane: inPane && ((command) => inPane({ ...command, cwd, folder })),
    };
  }

  async #watch(runner: Runner): Promise<Ending> {
    const { host, agent } = this.#step;
    const { conduct } = this;
    const elapsed = awakeClock();
    let [ageMs, endingMs] = [0, 0];
    for (;;) {
      if (host.signal.aborted) conduct.end({ status: 'interrupted' });
      const { ends } = this.#pause;
      const activity = await runner.activity();
      const tickMs = elapsed();
      ageMs += tickMs;
      this.#noteRead();
      if (activity.is === 'closed' || activity.is === 'crashed')
        conduct.end(endingOfExit(agent.title, activity));
      else if (runner.isReady()) await this.#pass(runner, activity, tickMs);
      else await this.#watchStart(runner, ageMs);
      if (conduct.ending) {
        endingMs += tickMs;
        if (!conduct.orderly || activity.is !== 'busy' || endingMs > ORDERLY_END_MS)
          return conduct.ending;
      }
      this.#showState(runner, activity.is === 'dialog');
      await this.#pause.wait(TICK_MS, ends);
    }
  }

  async #watchStart(runner: Runner, ageMs: number): Promise<void> {
    const { agent, spec } = this.#step;
    const fix = `Run \`${agent.name}\` once in ${tildePath(spec.cwd)} and answer it`;
    try {
      const dialog = await runner.startProblem(ageMs);
      if (dialog) this.conduct.end(parkedAtDialog(agent.title, dialog, fix));
    } catch (error) {
      this.conduct.end(failureOf(error));
    }
  }

  async #pass(runner: Runner, activity: StepActivity, tickMs: number): Promise<void> {
    const { conduct } = this;
    const idle = activity.is === 'idle';
    if (idle && conduct.failure) conduct.end({ status: 'api-error' });
    // A dialog that is no permission request has no deadline of its own.
    this.#dialogMs =
      activity.is === 'dialog' && conduct.waiting === 0 ? this.#dialogMs + tickMs : 0;
    if (this.#dialogMs > this.#step.tuning.steeringMs) {
      const dialog = (await runner.dialog?.()) ?? 'one that belay does not know';
      conduct.end(parkedAtDialog(this.#step.agent.title, dialog, 'Look at it with `belay attach`'));
    }
    const due = conduct.tick(this.#dialogMs > 0 ? 0 : tickMs, idle, this.#interactive);
    // A pane takes no message while a person has a draft in it, so one that is due is tried again.
    this.#dueMessage = due ?? (idle ? this.#dueMessage : undefined);
    if (!this.#dueMessage) return;
    try {
      await runner.send(this.#dueMessage);
      this.#dueMessage = undefined;
    } catch (error) {
      if (!(error instanceof BelayError)) throw error;
    }
  }

  #showState(runner: Runner, dialog: boolean): void {
    const { meter, view } = this.#step;
    const needsPerson = dialog || this.conduct.waiting > 0;
    view?.setState(needsPerson ? 'NEEDS YOU' : meter.steered ? 'steered' : 'working');
    const usd = dollars(meter.spend.usd);
    if (this.#interactive && usd !== this.#shownUsd) runner.show?.(`belay step · ${usd}`);
    this.#shownUsd = usd;
  }
}
