// What can only be shown with the step in a driver of its own.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bash, gate, installHooks, needs, openRig } from '../support/live.ts';
import { RUNNERS, submit } from './harness.ts';

needs('tmux');

describe.each(RUNNERS)('a step $title', ({ version, pane }) => {
  test('can use no tool once its driver is killed, and goes on in the same session', async () => {
    const killed = gate();
    const rig = await openRig({ version, model: [bash('touch before'), bash('touch after', { after: killed })] });
    await installHooks(rig);
    const driver = rig.belay(['run', 'Do the task.', '--here', '--allow', 'Bash', ...(pane ? ['--pane'] : [])]);
    await expect.poll(() => rig.model.requests).toHaveLength(2);
    const { sessionId } = rig.model.requests[0];
    const [run] = (await rig.json(['runs'])).runs;
    if (pane) {
      const control = async () => (await rig.exec(['tmux', 'capture-pane', '-p', '-t', `=belay-${run.id}:.0`])).stdout;
      await expect.poll(control).toContain('build');
    }
    driver.kill('SIGKILL');
    await driver;
    killed.open();
    const transcript = async () => (await rig.exec(['cat', rig.transcript(sessionId)])).stdout;
    await expect.poll(transcript).toContain('belay is no longer running this step');
    expect(['before', 'after'].map((name) => existsSync(join(rig.project, name)))).toEqual([true, false]);
    expect(rig.model.requests).toHaveLength(2);

    rig.model.play([submit()]);
    expect(await rig.json(['resume', run.id])).toMatchObject({ status: 'done' });
    expect(rig.model.requests.at(-1).sessionId).toBe(sessionId);
    await expect.poll(() => rig.processes()).toEqual([]);
  });
});
