// A step's pane. It outlives each of the agent's processes, so that a person keeps their place
// across checks and retries.
import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { tmux } from '../../os/tmux.ts';
import { redact } from '../../store/redact.ts';
import type { AgentEvent, AgentOutcome, AgentSpec, PaneOptions } from './contract.ts';
import { launchInPane, type PaneCommand } from './pane-launch.ts';
import { addPane, labelPane, requireTmux } from './run-window.ts';
import type { StepView } from './step.ts';

export interface StepPane extends StepView {
  /** Undefined for a mirror, whose step runs headless. */
  start: ((command: PaneCommand) => Promise<{ pane: string; pid: number }>) | undefined;
  close(outcome: AgentOutcome): Promise<void>;
}

export async function openStepPane(
  spec: AgentSpec,
  { mode, keep }: PaneOptions,
): Promise<StepPane> {
  await requireTmux();
  let pane = await addPane(spec.runId);
  let mirror = mode === 'mirror' ? await openMirror(pane) : undefined;
  let shown = '';
  let titled = Promise.resolve();

  function setState(state: string, role: 'open' | 'ended' = 'open'): void {
    if (state === shown) return;
    shown = state;
    // The person may have closed the pane. The runner notices that.
    titled = titled
      .then(() => labelPane(pane, role, `${state}: ${redact(spec.name)}`))
      .catch(() => {});
  }

  function print(line: string): void {
    try {
      if (mirror !== undefined) writeSync(mirror, `${line}\n`);
    } catch {
      // A mirror that is closed, or cannot keep up, does not hold the step back.
    }
  }

  const start: StepPane['start'] = async (command) => {
    const exists = await tmux(['list-panes', '-t', pane]).then(Boolean, () => false);
    if (!exists) pane = await addPane(spec.runId);
    return { pane, pid: await launchInPane(pane, command) };
  };

  setState('starting');
  return {
    start: mode === 'live' ? start : undefined,
    setState,
    show: (event) => print(lineOf(event)),
    async close(outcome) {
      const needsPerson = outcome.status === 'parked' && outcome.reason.kind !== 'usage';
      const state = needsPerson ? `NEEDS YOU (${outcome.reason.kind})` : outcome.status;
      setState(state, 'ended');
      print(outcome.status === 'parked' ? `${state}: ${outcome.reason.message}` : state);
      if (mirror !== undefined) closeSync(mirror);
      mirror = undefined;
      await titled;
      if (!keep) await tmux(['kill-pane', '-t', pane]).catch(() => {});
    },
  };
}

async function openMirror(pane: string): Promise<number> {
  const tty = await tmux([
    'select-pane',
    '-d',
    '-t',
    pane,
    ';',
    'display-message',
    '-p',
    '-t',
    pane,
    '#{pane_tty}',
  ]);
  return openSync(tty.trim(), constants.O_WRONLY | constants.O_NOCTTY | constants.O_NONBLOCK);
}

function lineOf(event: AgentEvent): string {
  switch (event.kind) {
    case 'text':
      return event.text;
    case 'tool':
      return `> ${event.summary}`;
    case 'note':
      return `belay: ${event.text}`;
    case 'check':
      return event.passed ? 'belay: the check passed' : `belay: the check failed\n${event.output}`;
    case 'denied':
      return `belay: denied ${event.summary}`;
    default:
      return '';
  }
}
