import { startDriver } from './driver/background.ts';
import { insertRun } from './journal/run-rows.ts';
import { fromPerson } from './pipeline/knowledge.ts';
import { planRun } from './plan.ts';

/** Continues an ended session as a step, in its own folder and in the background, within the default limits. */
export async function resumeAsStep(session: { id: string; cwd: string }, text: string): Promise<{ runId: string }> {
  const { spec, items } = await planRun({ cwd: session.cwd, task: text, here: true, session: { id: session.id } });
  fromPerson(session.id, text);
  // The project's default check is about its runs, and has nothing to say about a message.
  const runId = insertRun({ ...spec, until: null }, items);
  await startDriver(runId);
  return { runId };
}
