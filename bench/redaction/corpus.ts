// The corpus holds only templates, so that no scanner takes this repository for a leak.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export type Half = 'tuning' | 'held-out';

export interface Sample {
  template: string;
  text: string;
  /** The drawn parts of its secrets. None for a harmless text. */
  secrets: string[];
}

const LOWER = 'abcdefghijklmnopqrstuvwxyz';
const DIGITS = '0123456789';
const ALPHANUMERIC = LOWER + LOWER.toUpperCase() + DIGITS;
const ALPHABETS: Record<string, string> = {
  a: ALPHANUMERIC,
  b: `${ALPHANUMERIC}+/`,
  u: `${ALPHANUMERIC}_-`,
  h: `${DIGITS}abcdef`,
  l: LOWER + DIGITS,
  U: `${LOWER.toUpperCase()}234567`,
  d: DIGITS,
};
const WORDS = 'marmalade tugboat saffron glacier walnut lantern pelican orchard thimble'.split(' ');
const DRAWS = 5;
const LEAK = 8;

const digest = (text: string): Buffer =>
  createHash('shake256', { outputLength: 256 }).update(text).digest();

/** Several draws of each template. A template's hash decides its half. */
export function samplesOf(file: 'secrets' | 'harmless', half: Half): Sample[] {
  return drawn(file, (line) => (digest(line).readUInt8() % 2 === 0) === (half === 'tuning'));
}

/** `awkward` was tuned on. The others were written afresh, and scored once before any change. */
export const FURTHER_SETS = ['awkward', 'first', 'second', 'third'] as const;

export function furtherSamples(
  set: (typeof FURTHER_SETS)[number],
  file: 'secrets' | 'harmless',
): Sample[] {
  return drawn(`${set}-${file}`, () => true);
}

function drawn(file: string, isWanted: (template: string) => boolean): Sample[] {
  return readFileSync(join(import.meta.dirname, `${file}.txt`), 'utf8')
    .split('\n')
    .filter((line) => line && !line.startsWith('# ') && isWanted(line))
    .flatMap((template) => Array.from({ length: DRAWS }, (_, seed) => fill(template, seed)));
}

/** A secret leaks if any eight characters of it are left. A harmless text must not change at all. */
export function isWrong({ text, secrets }: Sample, masked: string): boolean {
  if (secrets.length === 0) return masked !== text;
  return secrets.some((secret) =>
    Array.from({ length: Math.max(1, secret.length - LEAK + 1) }, (_, at) =>
      secret.slice(at, at + LEAK),
    ).some((piece) => masked.includes(piece)),
  );
}

function fill(template: string, seed: number): Sample {
  const secrets: string[] = [];
  const text = template.replace(/\{(pw|word|uuid|[abuhlUd]\d+)\}/g, (_, kind, at) => {
    const value = draw(kind, digest(`${template} ${seed} ${at}`));
    if (template.lastIndexOf('«', at) > template.lastIndexOf('»', at)) secrets.push(value);
    return value;
  });
  return {
    template,
    secrets,
    text: text.replace(/[«»]/g, '').replaceAll('⏎', '\n').replaceAll('⇥', '\t'),
  };
}

function draw(kind: string, bytes: Buffer): string {
  const run = (alphabet = '', length = 0): string =>
    Array.from(bytes.subarray(2, 2 + length), (byte) => alphabet[byte % alphabet.length]).join('');
  const word = WORDS[bytes.readUInt8(0) % WORDS.length] ?? '';
  if (kind === 'word') return word;
  if (kind === 'uuid')
    return run(ALPHABETS.h, 32).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  if (kind !== 'pw') return run(ALPHABETS[kind.charAt(0)], Number(kind.slice(1)));
  const capital = word.charAt(0).toUpperCase() + word.slice(1);
  const styles = [
    `${capital}${run(DIGITS, 4)}!`,
    `${word}${run(DIGITS, 2)}`,
    `${capital}#${run(DIGITS, 2)}`,
    `${capital.replace(/[aeo]/, '3')}_${run(LOWER, 3)}`,
    run(ALPHANUMERIC, 16),
    `${run(ALPHANUMERIC, 12).replace(/^.{5}/, '$&!')}7`,
  ];
  return styles[bytes.readUInt8(1) % styles.length] ?? '';
}
