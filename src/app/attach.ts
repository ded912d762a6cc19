import { agentNamed, withoutSessionMarkers } from '../agents/index.ts';
import { BelayError, UsageError } from '../domain/errors.ts';
import { type ItemReport, isUnfinished, type RunReport } from '../domain/report.ts';
import { execSync } from '../os/exec-sync.ts';
import { tryLock } from '../os/lock.ts';
import { tildePath } from '../os/paths.ts';
import { tellDriver } from '../run/driver/control.ts';
import { ATTACHED, itemLock, takeRun } from '../run/driver/take.ts';
import { enterEnvironment, environmentOf } from '../run/journal/environment.ts';
import { readItems, readRun, releaseRun } from '../run/journal/run-rows.ts';
import { findAddress } from '../run/review/address.ts';
import { findItem, findReport } from '../run/runs.ts';
import { repairWorkspace } from '../run/workspace/workspace.ts';
import { jumpTo } from '../watch/jump.ts';
import { listSessions } from '../watch/sessions.ts';
import { action } from './action.ts';

/**
 * A live pane is gone to. Any other step is stopped first, so that its session never has two
 * processes.
 */
export const attachToStep = action(
  'attach',
  async (
    id: string,
    flags: { item?: string; step?: string },
    say: (line: string) => void,
  ): Promise<void> => {
    const named = findAddress(id, flags.item);
    const run = findReport(named.runId);
    const item = chooseItem(run, named.item);
    const step = item.steps.findLast(
      ({ name, sessionId }) => sessionId && (flags.step ?? name) === name,
    );
    if (!step?.sessionId || !item.cwd) {
      const which = flags.step === undefined ? '' : ` "${flags.step}"`;
      throw new BelayError(
        `There is no agent step${which} to attach to.`,
        `\`belay runs ${run.id}\` lists the steps.`,
      );
    }
    const pane = listSessions().find(
      (session) => session.id === step.sessionId && session.terminal.tmux,
    );
    if (pane && step.status === 'running' && readRun(run.id).spec.pane?.mode === 'live') {
      return say((await jumpTo(pane, { attach: process.stdin.isTTY })).message);
    }
    if (!process.stdin.isTTY || !process.stdout.isTTY) {
      throw new BelayError(
        '`belay attach` needs a terminal. The step was left as it is.',
        'Run it without a pipe.',
      );
    }

    // The session lies where the run's agent keeps it.
    using _environment = enterEnvironment(environmentOf(run.id));
    using lock = tryLock(itemLock(run.id, item.id), 500);
    if (!lock)
      throw new BelayError('Someone is attached to that item already.', 'End that session first.');
    await tellDriver(run.id, { do: 'yield', item: item.id });
    if (readRun(run.id).status === 'interrupted') {
      const owned = await takeRun(run.id);
      releaseRun(owned, 'interrupted', ATTACHED, true);
      owned.lock.release();
    }
    const { workspace } = findItem(readItems(run.id), item.id).state;
    if (workspace) await repairWorkspace(workspace);

    say(
      `Opening the session of "${step.name}" in ${tildePath(item.cwd)}. ` +
        'No limit applies until you leave it.',
    );
    const agent = agentNamed(step.agent ?? undefined);
    const { error } = execSync({
      argv: [agent.program(), ...(agent.resumeArguments?.(step.sessionId) ?? [])],
      cwd: item.cwd,
      env: withoutSessionMarkers(process.env),
      stdio: 'inherit',
    });
    if (error)
      throw new BelayError(
        `${agent.name} could not be started (${error.message}).`,
        `Put it on PATH, or set BELAY_${agent.name.toUpperCase()}.`,
      );
    const { status } = readRun(run.id);
    const next = status === 'running' ? 'logs -f' : status === 'done' ? 'diff' : 'resume';
    say(`Next: belay ${next} ${run.id}`);
  },
);

function chooseItem(run: RunReport, wanted: string | undefined): ItemReport {
  const id = wanted === undefined ? undefined : findItem(readItems(run.id), wanted).spec.id;
  const open = run.items.filter((item) => isUnfinished(item) || item.status === 'failed');
  const fitting = id
    ? run.items.filter((item) => item.id === id)
    : open.length > 0
      ? open
      : run.items;
  if (fitting[0] && fitting.length === 1) return fitting[0];
  const ids = fitting.slice(0, 10).map((item) => item.id);
  throw new UsageError(
    `Run ${run.id} has several items.`,
    `Add --item with one of: ${ids.join(', ')}.`,
  );
}
