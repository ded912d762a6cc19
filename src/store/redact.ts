import { asObject } from '../domain/json.ts';
import { findBlocks } from '../domain/secrets/blocks.ts';
import { findEscaped } from '../domain/secrets/escaped.ts';
import { findInFiles } from '../domain/secrets/files.ts';
import { findLogins } from '../domain/secrets/logins.ts';
import { findNamedValues, isSecretField } from '../domain/secrets/names.ts';
import { findPlaces } from '../domain/secrets/places.ts';
import { findShapes } from '../domain/secrets/shapes.ts';
import { eachMatch, MASK, type SecretSpan } from '../domain/secrets/span.ts';
import { findInTables } from '../domain/secrets/tables.ts';
import { headOf, tailOf } from '../domain/text.ts';
import { readGivenSettings } from './config.ts';

export interface Redacted {
  text: string;
  /** How many spans were masked. Masks that the text already had are not counted. */
  count: number;
}

// A mask can uncover the start of a credential that was glued to the one before it.
const MAX_PASSES = 4;
let isCompiled = false;
const compiled = new WeakMap<readonly string[], RegExp[]>();
const borrowed = new Set<readonly string[]>();

/**
 * Masks credentials, the user's own patterns and `<private>` spans. Call it on decoded text, before
 * any clipping.
 */
export function redact(text: string): string {
  return redactCounted(text).text;
}

export function redactCounted(text: string): Redacted {
  const sources = readGivenSettings().redact?.patterns;
  const own = sources ? compile(sources) : [];
  return mask(text, borrowed.size === 0 ? own : [...own, ...[...borrowed].flatMap(compile)]);
}

/** This process also masks another person's patterns, until the result is disposed of. */
export function alsoRedacting(sources: readonly string[] = []): Disposable {
  const copy = [...sources];
  borrowed.add(copy);
  return { [Symbol.dispose]: () => void borrowed.delete(copy) };
}

function compile(sources: readonly string[]): RegExp[] {
  let patterns = compiled.get(sources);
  if (!patterns) {
    patterns = sources.flatMap(spellings).map((source) => new RegExp(source, 'gm'));
    compiled.set(sources, patterns);
  }
  return patterns;
}

/** Masks by the built-in rules alone, for when the config cannot be read. */
export function redactBuiltIn(text: string): string {
  return mask(text, []).text;
}

/**
 * A copy of a JSON value with every string and key redacted, and the strings of secret-named fields
 * masked.
 */
export function redactValue<T>(value: T): T {
  return redactField('', value) as T;
}

/**
 * At most `limit` characters of a text's start or end, unmasked. The cut parts no secret, since
 * half of one would not be recognised when the rest is masked for a log.
 */
export function cutBetweenSecrets(text: string, keep: 'start' | 'end', limit: number): string {
  const whole = redact(text);
  for (let less = 0; less < limit; less = less * 2 + 16) {
    const part = (keep === 'start' ? headOf : tailOf)(text, limit - less);
    if (keep === 'start' ? whole.startsWith(redact(part)) : whole.endsWith(redact(part)))
      return part;
  }
  return '';
}

/**
 * An accent is one character or two, depending on the editor. In a `[…]` class two would mean
 * something else.
 */
function spellings(source: string): string[] {
  const composed = source.normalize('NFC');
  return [
    ...new Set([source, composed, source.includes('[') ? composed : source.normalize('NFD')]),
  ];
}

function redactField(name: string, value: unknown): unknown {
  if (typeof value === 'string') return isSecretField(name, value) ? MASK : redact(value);
  if (Array.isArray(value)) return value.map((item) => redactField(name, item));
  const object = asObject(value);
  if (!object) return value;
  if (typeof object.toJSON === 'function') return redactField(name, object.toJSON());
  return Object.fromEntries(
    Object.entries(object).map(([key, item]) => [redact(key), redactField(key, item)]),
  );
}

function mask(original: string, patterns: readonly RegExp[]): Redacted {
  if (!isCompiled) {
    isCompiled = true;
    // A first text this long makes V8 compile each pattern once, and not first to bytecode.
    mask(' '.repeat(1000), []);
  }
  let text = original;
  let count = 0;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    // Every rule reads the same text, so that one rule's mask cannot hide a clue from another.
    const spans: SecretSpan[] = [];
    // What is copied from a chat or a wiki often has no-break spaces.
    const spaced = text.replaceAll('\u00a0', ' ');
    findShapes(spaced, spans);
    findBlocks(spaced, spans);
    findByContext(spaced, spans);
    findEscaped(spaced, spans, findByContext);
    findLogins(spaced, spans);
    findInFiles(spaced, spans);
    findInTables(spaced, spans);
    for (const pattern of patterns) findPattern(text, pattern, spans);
    if (spans.length === 0) break;
    const next = cover(text, spans);
    if (next.count === 0) break;
    text = next.text;
    count += next.count;
  }
  return { text, count };
}

function findByContext(text: string, spans: SecretSpan[]): void {
  findPlaces(text, spans);
  findNamedValues(text, spans);
}

function findPattern(text: string, pattern: RegExp, spans: SecretSpan[]): void {
  eachMatch(pattern, text, ({ index, 0: found }) => {
    const around = text.slice(Math.max(0, index + found.length - MASK.length), index + MASK.length);
    if (found && !(found.length <= MASK.length && around.includes(MASK)))
      spans.push([index, index + found.length]);
  });
}

function cover(text: string, spans: SecretSpan[]): Redacted {
  const merged: SecretSpan[] = [];
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  let result = '';
  let position = 0;
  let count = 0;
  for (const [start, end] of merged) {
    if (end - start === MASK.length && text.startsWith(MASK, start)) continue;
    result += text.slice(position, start) + MASK;
    position = end;
    count++;
  }
  return { text: (result + text.slice(position)).replace(/\p{Surrogate}/gu, ''), count };
}
