// A pipeline is run without a type check, so what it passes is checked here. A misspelt limit must
// not be ignored.

import * as z from 'zod/mini';
import { millisecondsOf } from '../../domain/time.ts';
import type { Duration } from './api.ts';

function some<Shape extends z.core.$ZodShape>(shape: Shape): z.ZodMiniType {
  return z.partial(z.strictObject(shape));
}

const text = z.string('text').check(z.minLength(1, 'text that is not empty'));
const texts = z.array(z.string('text'), 'an array of strings');
const flag = z.boolean('true or false');
const amount = z.number('a number').check(z.positive('above zero'));
const until = z.union([text, z.literal(false)], 'a command, or false');
const object = z.custom((value) => typeof value === 'object' && value !== null, 'an object');
const duration = z.custom(
  (value) => !Number.isNaN(millisecondsOf(value as Duration)),
  "milliseconds, or a length of time such as '15m'",
);
const limits = { usd: amount, turns: amount, minutes: amount };

export const pipelineOptions = some({
  limits: some({ ...limits, steps: amount }),
  setup: text,
  protect: texts,
  agents: texts,
});

const optionalOfAgent = z.strictObject({
  result: object,
  until,
  attempts: amount,
  agent: text,
  resume: text,
  fork: text,
  limits: some(limits),
  pane: flag,
  model: text,
  permissionMode: text,
  allow: texts,
  disallow: texts,
  tools: texts,
  addDirs: texts,
  mcpServers: object,
  appendSystemPrompt: z.string('text'),
  args: texts,
});

export const agentOptions = z.extend(z.partial(optionalOfAgent), { prompt: text });

export const shellOptions = some({
  command: texts.check(z.minLength(1, 'an array that starts with a program')),
  cwd: text,
  env: z.record(z.string(), z.string('text'), 'an object of strings'),
  input: z.string('text'),
  sandbox: flag,
  exitCodes: z.union([z.array(z.int()), z.literal('any')], "an array of whole numbers, or 'any'"),
  timeout: duration,
  once: flag,
});

export const askOptions = z.strictObject({
  question: text,
  choices: texts,
  timeout: z.optional(duration),
  default: z.optional(z.string('text')),
});

export const sleepOptions = z.strictObject({ duration });

export const stepOptions = z.strictObject({
  effect: z.custom((value) => typeof value === 'function', 'a function'),
  input: z.optional(z.unknown()),
  result: z.optional(object),
  once: z.optional(flag),
});

export const mergeOptions = some({ into: text, until, message: text });

export function checkOptions(call: string, schema: z.ZodMiniType, given: unknown): void {
  const issues = schema.safeParse(given).error?.issues ?? [];
  // A misspelt key is the cause when the right one is missing too.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  if (!issue) return;
  const path = (...more: string[]): string => `"${[...issue.path, ...more].join('.')}"`;
  if (issue.code === 'unrecognized_keys')
    throw new TypeError(`${call} has no option ${path(issue.keys[0] ?? '')}.`);
  const wanted =
    issue.code === 'invalid_type' && issue.expected === 'object' ? 'an object' : issue.message;
  throw new TypeError(
    `In ${call}, ${issue.path.length > 0 ? path() : 'the options'} must be ${wanted}.`,
  );
}
