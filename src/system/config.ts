import { statSync } from 'node:fs';
import * as z from 'zod/mini';
import { BelayError } from './errors.ts';
import { readText } from './files.ts';
import { parseJsonc } from './jsonc.ts';
import { belayPath, tildePath } from './paths.ts';
import { contextSettings } from './settings/context.ts';
import { guardSettings } from './settings/guard.ts';
import { memorySettings } from './settings/memory.ts';
import { notifySettings } from './settings/notify.ts';
import { runSettings } from './settings/run.ts';
import { watchSettings } from './settings/watch.ts';

/** Each key's schema, built on demand: a hook reads two or three, and building all takes a twentieth of its time. */
export const SECTIONS = {
  ...watchSettings,
  ...memorySettings,
  ...contextSettings,
  ...guardSettings,
  ...notifySettings,
  ...runSettings,
};

type SectionName = keyof typeof SECTIONS;
export type Config = { [Name in SectionName]: z.infer<ReturnType<(typeof SECTIONS)[Name]>> };

const SIZE_LIMIT = 1024 * 1024;
const RECHECK_MS = 1000;
const filled = new WeakMap<object, Config>();
let cached: { path: string; stamp: string; checkedAt: number; given: Partial<Config> } | undefined;

export function configPath(): string {
  return belayPath('config.json');
}

/** The user's settings, with every default filled in. Cheap to call often; an edit shows within a second. */
export function readConfig(): Config {
  const given = readGivenSettings();
  let config = filled.get(given);
  if (!config) {
    config = withDefaults({ ...given });
    filled.set(given, config);
  }
  return config;
}

/** Only the sections that the file has. Without a file this builds no schema at all. */
export function readGivenSettings(): Partial<Config> {
  const path = configPath();
  const now = performance.now();
  if (cached?.path === path && now - cached.checkedAt < RECHECK_MS) return cached.given;
  const file = statSync(path, { throwIfNoEntry: false });
  if (file && file.size > SIZE_LIMIT) throw invalid(path, 'is larger than 1 MB');
  const stamp = `${file?.mtimeMs} ${file?.size}`;
  const unchanged = cached?.path === path && cached.stamp === stamp ? cached.given : undefined;
  cached = { path, stamp, checkedAt: now, given: unchanged ?? (file ? parseConfig(readText(path), path) : {}) };
  return cached.given;
}

function parseConfig(text: string, path: string): Partial<Config> {
  const parsed = parseJsonc(text);
  if ('mistake' in parsed) throw invalid(path, `is not valid JSON (${parsed.mistake})`);
  const value = parsed.value ?? {};
  const given = Object.entries(SECTIONS).filter(([name]) => Object.hasOwn(value, name));
  const result = z.strictObject(Object.fromEntries(given.map(([name, build]) => [name, build()]))).safeParse(value);
  if (result.success) return result.data;
  throw invalid(path, `has a mistake: ${result.error.issues.map(describeIssue).join('; ')}`);
}

function withDefaults(given: Record<string, unknown>): Config {
  const config = {} as Config;
  for (const [name, build] of Object.entries(SECTIONS)) {
    Object.defineProperty(config, name, { enumerable: true, get: () => (given[name] ??= build().parse(undefined)) });
  }
  return config;
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const key = (...more: string[]): string => `"${[...issue.path, ...more].join('.')}"`;
  const subject = issue.path.length > 0 ? key() : 'the file';
  switch (issue.code) {
    case 'unrecognized_keys':
      return `there is no setting ${issue.keys.map((name) => key(name)).join(' or ')}`;
    case 'invalid_type':
      return `${subject} must be of type ${issue.expected}`;
    case 'invalid_value':
      return `${subject} must be one of ${issue.values.map((value) => JSON.stringify(value)).join(', ')}`;
    case 'too_small':
      return `${subject} must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
    case 'too_big':
      return `${subject} must be ${issue.inclusive ? 'at most' : 'less than'} ${issue.maximum}`;
    default:
      return `${subject}: ${issue.message}`;
  }
}

function invalid(path: string, cause: string): BelayError {
  return new BelayError(`${tildePath(path)} ${cause}.`, 'Fix that file, or remove it to use the defaults.');
}
