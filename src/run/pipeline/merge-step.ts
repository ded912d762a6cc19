import { oneLine } from '../../domain/text.ts';
import { redact } from '../../store/redact.ts';
import { lastLines } from '../workspace/command.ts';
import type { MergeOptions, MergeResult } from './api.ts';
import { converse } from './converse.ts';
import { summaryOf } from './finish.ts';
import { parkAsHeld, prove, takeAcceptance } from './gate.ts';
import { checkOptions, mergeOptions } from './options.ts';
import { commandOptions } from './prepare.ts';
import type { LiveStep, Scope, StepDefinition, StepOutcome } from './scope.ts';
import { parked } from './scope.ts';

const HELD = 'Your work was held when it was to be merged.';

export function mergeStep(
  scope: Scope,
  name: string,
  options: MergeOptions,
): StepDefinition<MergeResult> {
  checkOptions(`merge('${name}')`, mergeOptions, options);
  const perform = (step: LiveStep): Promise<StepOutcome> => merge(scope, step, options);
  return { kind: 'merge', name, input: options.into, alone: true, perform };
}

async function merge(scope: Scope, step: LiveStep, options: MergeOptions): Promise<StepOutcome> {
  const { spec, workspace, writer } = scope;
  const until = (options.until ?? writer?.until ?? spec.until) || undefined;
  const sessionId = step.entry.sessionId ?? (writer && scope.ledger.get(writer.name)?.sessionId);
  const wasHeld = step.entry.held !== undefined;
  // Any other answer to a merge that is held goes to the agent.
  if (!(await takeAcceptance(step)) && wasHeld)
    await step.save({ repair: { prompt: HELD, done: false } });
  let [wasRefused, summary]: [boolean, string?] = [false];
  for (;;) {
    const { repair, message } = step.entry;
    if (repair && writer && sessionId && (!repair.done || message !== undefined)) {
      const allow = [...(writer.options.allow ?? []), ...(until ? [`Bash(${until})`] : [])];
      const outcome = await converse(scope, step, {
        prompt: repair.prompt,
        session: { id: sessionId },
        options: { ...writer.options, allow },
        check: async () => ({ passed: true, output: '' }), // the merge runs it next
      });
      if (outcome.status !== 'done') return outcome;
      if (wasRefused) summary = summaryOf(outcome.value);
      await step.save({ repair: { ...repair, done: true }, message: undefined });
    }

    let held: StepOutcome | undefined;
    const result = await scope.services.mergeWork(workspace, {
      into: options.into ?? spec.into ?? undefined,
      message: options.message ?? oneLine(redact(scope.item.title), 72),
      summary,
      commands: commandOptions(scope, step.entry.name),
      async check() {
        const finding = await prove(scope, step, until);
        if (finding.failure !== undefined) return { passed: false, feedback: finding.failure };
        held = await parkAsHeld(scope, step, finding);
        return held ? { passed: false, feedback: HELD } : { passed: true };
      },
      candidate: step.entry.candidate,
      onCandidate: (candidate) => step.save({ candidate }),
      signal: scope.signal,
    });
    if (held) {
      await step.save({ sessionId }, { soft: true });
      return held;
    }
    if (result.status === 'merged') {
      await step.save({ into: result.into }, { soft: true });
      return { status: 'done', value: { commit: result.commit, into: result.into } };
    }
    if (result.status === 'refused') return parked({ kind: 'refused', text: result.reason });

    wasRefused = result.status === 'hookFailed';
    const trouble =
      result.status === 'conflict'
        ? `The merge has a conflict in ${result.files.join(', ')}.`
        : wasRefused
          ? `A git hook refuses the work.${lastLines(result.prompt)}\n`
          : 'The check fails on the merged work.';
    if (repair || !sessionId) {
      return parked({ kind: 'conflict', text: `${trouble} Fix it in ${workspace.root}.` });
    }
    step.log('note', `${trouble} It goes back to the agent.`);
    await step.save({ repair: { prompt: result.prompt, done: false } });
  }
}
