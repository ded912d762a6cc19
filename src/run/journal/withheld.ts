// A run in an excluded project must resume like any other, and leave no words to be read. So they
// are only in the sealed part of its records, and views open that for as long as it has its key.

import { keyOf } from '../../domain/entry.ts';
import { unlessFailing } from '../../domain/errors.ts';
import { asObject } from '../../domain/json.ts';
import { CLOSED } from '../../domain/openings.ts';
import { isExcluded } from '../../store/excluded.ts';
import { withoutForgotten, withoutForgottenIn } from '../../store/forgotten-text.ts';
import type { RunSpec } from '../spec.ts';
import type { StepState } from './journal.ts';
import { type Sealed, sealHidden, withHidden } from './keys.ts';
import { runTable } from './schema.ts';

type WithheldFields = Record<string, unknown>;

const NOTHING = '[excluded]';
const IN_PLACE_OF = {
  ...{ result: NOTHING, message: NOTHING, unread: NOTHING, comment: NOTHING, text: NOTHING },
  ...{ until: NOTHING, setup: NOTHING, protect: [], mcpConfigs: [], openings: CLOSED },
  ...{ data: {}, repair: undefined, denied: undefined, blocked: undefined, writer: undefined },
  ...{ held: undefined, accepted: undefined, output: undefined },
  ...{ tests: [], manifests: [], fingerprints: {} },
};
// That there are any keeps work from being landed or cleaned away.
const COUNTED = ['leftOut', 'buildsOn', 'leftBehind'];
const NESTED = ['origin', 'workspace', 'changes'];
// A later run tells by these whether it has the same work, so each leaves a hash.
const COMPARED = ['title', 'task', 'body', 'pipeline'];
const OWN_STEP = /^(?:build|(?:final )?(?:proof|merge)|(?:revision|landing) \d+)$/;

export function isInExcluded({ project, origin }: RunSpec): boolean {
  return isExcluded(project) || isExcluded(origin.cwd);
}

/** One that started so stays so. */
export function isExcludedRun(id: string): boolean {
  return runTable('runs').value("spec ->> 'withheld'", { id }) === 1;
}

/** `mask`, and then with none of the conversation if `excluded`. */
export function withholding<T extends object>(
  excluded: boolean,
  mask: (exact: T) => T,
): (exact: T) => T {
  return (exact) => {
    const record = { ...mask(exact) } as WithheldFields;
    for (const field of ['name', 'step'])
      if (record[field]) record[field] = storedStepName(record[field] as string, excluded);
    if (record.workspace) record.workspace = withoutForgottenIn(record.workspace);
    return (excluded ? { ...blanked(record), withheld: true } : record) as T;
  };
}

/** A pipeline names its own steps, and may make a name of anything. */
export function storedStepName(name: string, excluded: boolean): string {
  return excluded && !OWN_STEP.test(name) ? hashed(name) : withoutForgotten(name);
}

function blanked(fields: WithheldFields): WithheldFields {
  const record = { ...fields };
  const change = <Value>(field: string, blank: (value: Value) => unknown): void => {
    if (record[field]) record[field] = blank(record[field] as Value);
  };
  for (const [field, blank] of Object.entries(IN_PLACE_OF)) change(field, () => blank);
  for (const field of COUNTED) change<string[]>(field, (paths) => paths.map(() => NOTHING));
  for (const field of NESTED) change(field, blanked);
  for (const field of COMPARED) change(field, hashed);
  change('state', withoutWords);
  change<WithheldFields>('proof', (proof) => ({ ...proof, command: NOTHING }));
  change('agent', (agent) => (asObject(agent) ? { agent: asObject(agent)?.agent } : agent));
  return record;
}

/** A record that `shown` gave, as it may be stored again. */
export function asStored<T extends object>(record: T): T {
  return withholding<T>('withheld' in record, (same) => same)(record);
}

/** The record as views show it. */
export function shown<T extends object>(
  runId: string,
  stored: T,
  sealed: Sealed | undefined,
  mask: (exact: T) => T,
): T {
  if (!('withheld' in stored)) return stored;
  const opened = unlessFailing(() => mask(withHidden(runId, stored, sealed)));
  return { ...(opened ?? stored), withheld: true };
}

/** The columns for why something stopped, which often quotes an agent or a check. */
export function reasonToStore(
  runId: string,
  text: string | null,
  step: string | null = null,
): { reason: string | null; sealed_reason: Sealed } {
  const exact = { text: text && withoutForgotten(text), step };
  const mask = withholding<typeof exact>(isExcludedRun(runId), (same) => same);
  const stored = mask(exact);
  // A run that has lost its key can still be stopped.
  const sealed = unlessFailing(() => sealHidden(runId, stored, exact));
  return { reason: stored.text, sealed_reason: sealed ?? null };
}

/** The name of the step that `reasonToStore` was given. */
export function exactStep(runId: string, step: string | null, sealed: Sealed): string | null {
  return step && (unlessFailing(() => withHidden(runId, { step }, sealed))?.step ?? step);
}

export function openedText(runId: string, text: string | null, sealed: Sealed): string | null {
  if (text !== NOTHING) return text;
  return withoutForgotten(unlessFailing(() => withHidden(runId, { text }, sealed))?.text ?? text);
}

function hashed(text: string): string {
  return /^\[excluded \w+\]$/.test(text) ? text : `[excluded ${keyOf(text).toString(36)}]`;
}

function withoutWords(state: StepState): StepState {
  if (state.status === 'failed') return { ...state, error: NOTHING, fix: undefined };
  if (state.status !== 'parked') return state;
  return { ...state, park: { ...state.park, text: NOTHING, choices: [] } };
}
