// What a proof means for a step: it goes on, its agent is told, or it is held for a person.

import { oneLine, someOf } from '../../domain/text.ts';
import { ACCEPT } from '../../domain/wait.ts';
import type { AgentHost } from '../agent/contract.ts';
import type { Proving } from '../proof/prover.ts';
import { shortHash } from '../workspace/names.ts';
import { discarded, onlyWaits } from './ledger.ts';
import { commandOptions, SETUP_MS } from './prepare.ts';
import { runStep } from './run-step.ts';
import { type LiveStep, parked, type Scope, type StepOutcome } from './scope.ts';

const NAMES_SHOWN = 50;

/** Proves the item's files as they are now, and journals the proof with the step. */
export async function prove(
  scope: Scope,
  step: LiveStep,
  command: string | undefined,
  how?: Parameters<typeof findOut>[3],
): Promise<Proving> {
  const finding = await findOut(scope, step.entry.name, command, how);
  if (finding.proof) await step.save({ proof: finding.proof }, { soft: true });
  return finding;
}

export function findOut(
  scope: Scope,
  name: string | null,
  command: string | undefined,
  { signal = scope.signal, mayRepeat = false, protects = true } = {},
): Promise<Proving> {
  const options = commandOptions(scope, name, signal);
  const setUp = {
    command: scope.spec.setup ?? (scope.spec.infersSetup ? undefined : null),
    options: { ...options, timeoutMs: SETUP_MS },
  };
  return scope.prover.prove({ command, options, setUp, protects, mayRepeat });
}

/** The check of an agent's step. It tells the agent once of each file that is left out. */
export function checkFor(
  scope: Scope,
  step: LiveStep,
  command: string | undefined,
  { protects, tells }: { protects: boolean; tells: boolean },
): AgentHost['check'] {
  const told = new Set<string>();
  return async (signal) => {
    const { failure, leftOut } = await prove(scope, step, command, { signal, protects });
    const open = tells ? unaccepted(scope, leftOut) : [];
    if (failure !== undefined) {
      const where = command && scope.workspace.kind === 'worktree' && CLEAN_CHECKOUT;
      const parts = [failure, where, open.length > 0 && describeLeftOut(open)];
      return { passed: false, output: parts.filter(Boolean).join('\n\n') };
    }
    if (open.every((path) => told.has(path))) return { passed: true, output: '' };
    for (const path of open) told.add(path);
    return { passed: true, output: '', notice: `${describeLeftOut(open)} ${THEN_SUBMIT}` };
  };
}

const CLEAN_CHECKOUT =
  'The check runs on a clean checkout of your work. Files that git ignores are not there, ' +
  'and nor are edits to installed packages, or packages that set-up does not install.';
const THEN_SUBMIT =
  'Then call mcp__belay__submit again. If you leave any, ' +
  'a person must accept that before the work lands.';

function describeLeftOut(paths: readonly string[]): string {
  const names = paths.slice(0, NAMES_SHOWN).map((path) => `- ${oneLine(path)}`);
  if (paths.length > NAMES_SHOWN) names.push(`and ${paths.length - NAMES_SHOWN} more`);
  return (
    'These are not in the commit, because git ignores them or they belong to another ' +
    `repository:\n${names.join('\n')}\nIf they are part of the work, move them, ` +
    'change .gitignore, or remove the nested .git. Delete those that are scratch files.'
  );
}

/**
 * Parks the step if a person must accept something first. Otherwise notes that these files are
 * proved. `finding` has passed.
 */
export async function parkAsHeld(
  scope: Scope,
  step: LiveStep,
  finding: Proving,
): Promise<StepOutcome | undefined> {
  const { changedTests, proof } = finding;
  const isAllowed = scope.spec.allowTestChanges || acceptedIn(scope).has(changedTests?.key ?? '');
  const tests = isAllowed ? undefined : changedTests;
  const leftOut = unaccepted(scope, finding.leftOut);
  if (!tests && leftOut.length === 0)
    return void (await step.save({ held: undefined, proved: finding.key }, { soft: true }));
  await step.save({ held: [...(tests ? [tests.key] : []), ...leftOut.map(keyOfPath)] });
  const listed = (paths: readonly string[]): string => someOf(paths, NAMES_SHOWN);
  const reasons = [
    tests &&
      `\`${oneLine(proof?.command ?? '')}\` passes only with the changes to ` +
        `${listed(tests.files)}.`,
    leftOut.length > 0 &&
      `The commit leaves out ${listed(leftOut)}, which the work made in ${scope.workspace.root}.`,
  ];
  const text = `Held: ${reasons.filter(Boolean).join(' ')}`;
  return parked({ kind: 'held', text, choices: [ACCEPT] });
}

/**
 * Takes in the answer to a step that was held. False if it was not held, or if the answer is for
 * the agent.
 */
export async function takeAcceptance(step: LiveStep): Promise<boolean> {
  const { held, accepted = [], message } = step.entry;
  if (!held) return false;
  const answer = step.answer ?? message;
  if (answer === ACCEPT) await step.save({ accepted: [...accepted, ...held], message: undefined });
  else if (answer !== undefined) await step.save({ held: undefined });
  return answer === undefined || answer === ACCEPT;
}

/**
 * The last word on an item: a step of its own, if no step has proved the files as they are at the
 * end.
 */
export async function proveAtEnd(scope: Scope): Promise<void> {
  const { workspace, ledger, spec } = scope;
  const entries = ledger.live().filter(({ name }) => scope.names.has(name));
  const acts = entries.filter((entry) => !onlyWaits(entry));
  const onlyLooked = !scope.writer && acts.length > 0 && acts.every(({ kind }) => kind === 'agent');
  const command = onlyLooked ? undefined : (scope.writer?.until ?? spec.until ?? undefined);
  const name =
    ['proof', 'final proof'].find((one) => !scope.names.has(one)) ?? `proof ${scope.runId}`;
  const earlier = ledger.get(name);
  const last = [...entries, ...(earlier ? [earlier] : [])].findLast(
    ({ state, proved }) => state.status === 'done' && proved,
  );
  if (workspace.kind === 'folder') {
    // With no commit to go by, it is checked again if any step has run since.
    const latest = acts.at(-1);
    if (command === undefined || (latest?.state.status === 'done' && latest.proof?.passed)) return;
  } else if (workspace.kind === 'here' && command === undefined) return;
  else if (earlier?.state.status !== 'parked') {
    // A merge may have been given a check of its own, or none.
    const state = await scope.prover.look(
      workspace,
      last?.kind === 'merge' ? last.proof?.command : command,
    );
    const isProved = command === undefined || last?.proved === state.key;
    if (isProved && unaccepted(scope, state.leftOut).length === 0) {
      if (last?.proof && last.proved === state.key && last.proof.commit !== state.commit)
        await ledger.write({ ...last, proof: { ...last.proof, commit: state.commit } });
      return;
    }
  }
  if (earlier && 'order' in earlier.state) await ledger.write(discarded(earlier));
  scope.names.add(name);
  await runStep(scope, {
    kind: 'proof',
    name,
    input: null,
    alone: true,
    async perform(step) {
      await takeAcceptance(step);
      const mayRepeat = workspace.kind === 'worktree';
      const finding = await prove(scope, step, command, { protects: false, mayRepeat });
      if (finding.failure === undefined)
        return (await parkAsHeld(scope, step, finding)) ?? { status: 'done', value: undefined };
      step.log('output', finding.failure);
      const [why] = finding.failure.split('\n', 1);
      throw new Error(`The work as the pipeline left it does not pass. ${why}`);
    },
  });
}

function acceptedIn(scope: Scope): Set<string> {
  return new Set(scope.ledger.live().flatMap(({ accepted }) => accepted ?? []));
}

function unaccepted(scope: Scope, paths: readonly string[]): string[] {
  const accepted = acceptedIn(scope);
  return paths.filter((path) => !accepted.has(keyOfPath(path)));
}

function keyOfPath(path: string): string {
  return shortHash(path, 16);
}
