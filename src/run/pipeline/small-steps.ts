import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { BelayError } from '../../domain/errors.ts';
import type { JsonObject } from '../../domain/json.ts';
import { millisecondsOf } from '../../domain/time.ts';
import { onDemand } from '../../os/on-demand.ts';
import { givenAhead, matchChoice } from '../journal/journal.ts';
import { unmaskChoice } from '../journal/masks.ts';
import { hashValues } from '../workspace/names.ts';
import type { AskOptions, Duration, Effect, StepOptions } from './api.ts';
import { askOptions, checkOptions, sleepOptions, stepOptions } from './options.ts';
import { type LiveStep, parked, type Scope, type StepDefinition } from './scope.ts';

const RESULT_LIMIT = 1024 * 1024;
const GRACE_MS = 3000;

export function effectStep(
  scope: Scope,
  name: string,
  effect: Effect<unknown>,
  options: StepOptions & { result?: GivenSchema },
): StepDefinition<unknown> {
  checkOptions(`step('${name}')`, stepOptions, { ...options, effect });
  const { signal } = scope;
  return {
    kind: 'step',
    name,
    input: options.input,
    once: options.once ? { skipped: undefined } : undefined,
    accept: (stored) => parseResult(options.result, stored),
    async perform() {
      const key = hashValues(scope.runId, scope.item.id, name);
      const value = await unlessAbandoned(signal, async () => effect({ key, signal }));
      if (Buffer.byteLength(JSON.stringify(value) ?? '') > RESULT_LIMIT) {
        throw new BelayError(
          'Its result is over the limit of 1 MB.',
          'Write it to a file, and return the path.',
        );
      }
      return { status: 'done', value };
    },
  };
}

/**
 * A function cannot be killed. One that ignores its signal gets a moment to finish, and is then
 * left behind.
 */
function unlessAbandoned<T>(signal: AbortSignal, run: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => void sleep(GRACE_MS).then(() => reject(signal.reason));
    signal.addEventListener('abort', giveUp, { once: true });
    run()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', giveUp));
  });
}

// A longer sleep parks the item, so that another can have its place.
const SHORT_SLEEP_MS = 2000;

export function askStep(
  scope: Scope,
  name: string,
  question: string,
  choices: readonly string[],
  options: AskOptions,
): StepDefinition<string> {
  const call = `ask('${name}')`;
  checkOptions(call, askOptions, { ...options, question, choices });
  if (options.default !== undefined && choices.length > 0 && !choices.includes(options.default)) {
    throw new TypeError(`In ${call}, "default" must be one of the choices.`);
  }
  return {
    kind: 'ask',
    name,
    input: [question, choices],
    async perform(step) {
      const answer =
        step.answer ?? (step.park ? undefined : await answerGivenAhead(scope, step, choices));
      // Whoever took the answer saw the choices masked, and so could not always tell.
      const fits = choices.length === 0 || choices.includes(answer ?? '');
      if (answer !== undefined && fits) return { status: 'done', value: answer };
      if (answer !== undefined) step.log('note', `"${answer}" is not one of the choices.`);
      const { timeout } = options;
      const wakeAt =
        timeout === undefined ? timeout : step.entry.startedAt + millisecondsOf(timeout);
      if (wakeAt === undefined || wakeAt > Date.now()) {
        return parked({ kind: 'question', text: question, choices: [...choices], wakeAt });
      }
      if (options.default === undefined)
        throw new Error('Nobody answered in time, and the question has no default.');
      step.log('note', `Nobody answered in time, so the answer is "${options.default}".`);
      return { status: 'done', value: options.default };
    },
    accept: (stored) => unmaskChoice(choices, String(stored)),
  };
}

/** Such an answer is good for the first asking only. */
async function answerGivenAhead(
  scope: Scope,
  step: LiveStep,
  choices: readonly string[],
): Promise<string | undefined> {
  const given = await givenAhead(scope.journal, step.entry.name);
  if (!given || scope.ledger.isRedone(step.entry)) return undefined;
  const answer = choices.length > 0 ? matchChoice(choices, given) : given;
  if (answer === undefined)
    step.log('note', `"${given}" was answered ahead, but is not one of the choices.`);
  return answer;
}

export function sleepStep(scope: Scope, name: string, duration: Duration): StepDefinition<void> {
  checkOptions(`sleep('${name}')`, sleepOptions, { duration });
  return {
    kind: 'sleep',
    name,
    input: null,
    async perform(step) {
      const wakeAt = step.entry.startedAt + millisecondsOf(duration);
      const left = wakeAt - Date.now();
      if (left > SHORT_SLEEP_MS) return parked({ kind: 'sleep', text: 'It is asleep.', wakeAt });
      if (left > 0) {
        await step.save({ state: { status: 'started' } });
        await sleep(left, undefined, { signal: scope.signal });
      }
      return { status: 'done', value: undefined };
    },
  };
}

const loadSchemas = onDemand(() => import('../agent/schema.ts'));

/** A zod schema or a JSON Schema. */
export type GivenSchema = z.ZodType | JsonObject;

/**
 * A recorded value as its schema gives it, defaults and transforms applied. Throws why it does not
 * fit.
 */
export async function parseResult(
  schema: GivenSchema | undefined,
  stored: unknown,
): Promise<unknown> {
  if (!schema) return stored;
  if (typeof schema.safeParseAsync === 'function') {
    const { data, error } = await (schema as z.ZodType).safeParseAsync(stored);
    if (!error) return data;
    const problems = error.issues.map(
      ({ path, message }) => `${['result', ...path.map(String)].join('.')}: ${message}`,
    );
    throw new Error(problems.slice(0, 5).join('; '));
  }
  const { accept, validate } = await (await loadSchemas()).checkSchema(schema);
  const checked = await accept(stored);
  if ('value' in checked) return checked.value;
  throw new Error((await validate(stored)).slice(0, 20).join('; ') || checked.problem);
}
