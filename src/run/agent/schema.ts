import { z } from 'zod';
import { BelayError, messageOf, unlessFailing } from '../../domain/errors.ts';
import type { JsonObject } from '../../domain/json.ts';
import { onDemand } from '../../os/on-demand.ts';
import type { AgentSpec } from './contract.ts';

const loadAjv = onDemand(() => import('ajv'));
const loadAjv2020 = onDemand(() => import('ajv/dist/2020.js'));

const LARGEST_RESULT_BYTES = 256 * 1024;
const MOST_PROBLEMS = 20;

export interface ResultSchema {
  /** The `submit` tool's input schema. */
  inputSchema: JsonObject;
  /** Each place where a value does not fit. */
  validate: Validate;
  /** The value to keep, or what the model must change. */
  accept(result: unknown): Promise<{ value: unknown } | { problem: string }>;
}

type Validate = (value: unknown) => string[] | Promise<string[]>;

/** Rejects with a `BelayError` if the schema cannot be used. */
export async function checkSchema(schema: AgentSpec['schema']): Promise<ResultSchema> {
  const chosen = schema ?? z.string().describe('A short summary of what was done.');
  try {
    const { json, validate } = isZod(chosen) ? fromZod(chosen) : await fromJson(chosen);
    return {
      inputSchema: asToolInput(json),
      validate,
      accept: (result) => accept(result, validate),
    };
  } catch (cause) {
    const fix = 'Give a zod 4 schema of JSON values, or a valid JSON Schema.';
    throw new BelayError(`The step's result schema cannot be used: ${messageOf(cause)}`, fix, {
      cause,
    });
  }
}

async function accept(result: unknown, validate: Validate): ReturnType<ResultSchema['accept']> {
  if (result === undefined) return { problem: 'Pass the result in the `result` argument.' };
  const bytes = Buffer.byteLength(JSON.stringify(result));
  if (bytes > LARGEST_RESULT_BYTES) {
    return {
      problem:
        `The result is too large: ${bytes} bytes, and the limit is ${LARGEST_RESULT_BYTES}. ` +
        'Write the bulk to a file and submit a summary.',
    };
  }
  const problems = await validate(result);
  if (problems.length === 0) return { value: result };
  // Models sometimes send an object as a string of JSON.
  const decoded = decode(result);
  if (decoded !== undefined && (await validate(decoded)).length === 0) return { value: decoded };
  const listed = problems.slice(0, MOST_PROBLEMS).map((problem) => `- ${problem}`);
  return {
    problem: `The result does not fit its schema. Fix this and submit again:\n${listed.join('\n')}`,
  };
}

function decode(result: unknown): unknown {
  return unlessFailing(() => (typeof result === 'string' ? JSON.parse(result) : undefined));
}

// Not `instanceof`: a pipeline may bring its own copy of zod.
function isZod(schema: z.ZodType | JsonObject): schema is z.ZodType {
  return typeof schema.safeParseAsync === 'function';
}

function fromZod(schema: z.ZodType): { json: JsonObject; validate: Validate } {
  return {
    json: z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }),
    async validate(value) {
      const issues = (await schema.safeParseAsync(value)).error?.issues ?? [];
      return issues.map(
        ({ path, message }) => `${['result', ...path.map(String)].join('.')}: ${message}`,
      );
    },
  };
}

async function fromJson(json: JsonObject): Promise<{ json: JsonObject; validate: Validate }> {
  const { $schema, ...rest } = json;
  const Ajv = /draft-0\d/.test(String($schema))
    ? (await loadAjv()).default
    : (await loadAjv2020()).default;
  const check = new Ajv({ allErrors: true, strict: false, logger: false }).compile(rest);
  const validate: Validate = (value) =>
    (check(value) ? [] : (check.errors ?? [])).map(({ instancePath, message, params }) => {
      const detail = params.allowedValues ?? params.additionalProperty;
      return (
        `result${instancePath.replaceAll('/', '.')}: ` +
        `${message}${detail ? ` (${JSON.stringify(detail)})` : ''}`
      );
    });
  return { json, validate };
}

/** The schema moves under `result`, and its references to itself move with it. */
function asToolInput({ $schema, $id, ...json }: JsonObject): JsonObject {
  const result = JSON.parse(JSON.stringify(json), (key, value) =>
    key === '$ref' && typeof value === 'string'
      ? value.replace(/^#(?=\/|$)/, '#/properties/result')
      : value,
  );
  return { type: 'object', properties: { result }, required: ['result'] };
}
