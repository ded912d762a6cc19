// Finds a forgotten text, which is known only by its hashes. Memory's store has those, and two
// files repeat them, so that a hook or a driver learns of a new one before its next write, even if
// one of the files is damaged.
import { statSync } from 'node:fs';
import { unlessFailing } from '../domain/errors.ts';
import { asObjects } from '../domain/json.ts';
import { UNSPACED } from '../domain/text.ts';
import { readObject, stampFrom, writeAtomic } from '../os/files.ts';
import { belayPath } from '../os/paths.ts';

export const FORGOTTEN_MASK = '[forgotten]';
const BASE = 31;
const HINT_BITS = 16;

export interface TextMark {
  length: number;
  /**
   * Too few bits of a rolling hash to tell the text, but enough to rule out nearly every place in
   * another.
   */
  hint: number;
  salt: string;
  digest: string;
  /** An earlier belay forgot a text inside longer words too. */
  wholeWords: boolean;
}

export interface StoredTextMark {
  kind: string;
  digest: string;
  value: number;
}

/** Columns and JSON keys whose values belay chose, and must be able to read again. */
const OUR_OWN = /^(?:kind|type|state|status|author|event|waiter|session|session_id|sessionId)$/;
const FILES = ['forgotten.json', 'forgotten.spare'];
const known = new Map<string, { stamp: string; marks: TextMark[] }>();

export function keepForgottenTexts(marks: readonly StoredTextMark[]): void {
  if (marks.length === 0) return;
  // The files may know more than the store, if that was deleted with its spare copy.
  const others = missingFrom(marks.map(readTextMark), forgottenTexts())
    .filter(({ length }) => length > 0)
    .map(({ wholeWords, salt, digest, length, hint }) => ({
      kind: wholeWords ? 'words' : 'text',
      digest: `${salt} ${digest}`,
      value: length * 2 ** HINT_BITS + hint,
    }));
  const text = JSON.stringify({ marks: [...marks, ...others] });
  for (const name of FILES) writeAtomic(belayPath(name), text);
  known.clear();
}

/** Writes the files again if one lacks any of these. A read-only folder is still searched. */
export function restoreForgottenTexts(marks: readonly StoredTextMark[]): void {
  if (marks.length === 0) return;
  unlessFailing(() => {
    const wanted = marks.map(readTextMark);
    if (FILES.some((name) => missingFrom(marksIn(name), wanted).length > 0))
      keepForgottenTexts(marks);
  });
}

/** The text with a mask in place of each forgotten part. */
export function withoutForgotten(text: string): string {
  return withoutMarked(text, forgottenTexts());
}

/** The same for every string of a JSON value. */
export function withoutForgottenIn<T>(value: T): T {
  const marks = forgottenTexts();
  if (marks.length === 0 || value === undefined) return value;
  return JSON.parse(JSON.stringify(value), (name, part) =>
    typeof part === 'string' && !isOurOwn(name, part) ? withoutMarked(part, marks) : part,
  );
}

export function isOurOwn(name: string, value: string): boolean {
  return OUR_OWN.test(name) && /^[\w-]*$/.test(value);
}

let held: TextMark[] | undefined;

/** Looks at the files once for all of `work`, which must neither await nor write any text. */
export function withForgottenTextsHeld<T>(work: () => T): T {
  const before = held;
  held = forgottenTexts();
  try {
    return work();
  } finally {
    held = before;
  }
}

export function forgottenTexts(): TextMark[] {
  if (held) return held;
  const [first = [], second = []] = FILES.map(marksIn);
  return [...first, ...missingFrom(first, second)];
}

/** The store's own marks, and any more that the files have. */
export function allForgottenTexts(stored: readonly StoredTextMark[]): TextMark[] {
  const own = stored.map(readTextMark);
  return [...own, ...missingFrom(own, unlessFailing(forgottenTexts) ?? [])];
}

function missingFrom(listed: readonly TextMark[], marks: readonly TextMark[]): TextMark[] {
  const spelled = new Set(listed.map((mark) => JSON.stringify(mark)));
  return marks.filter((mark) => !spelled.has(JSON.stringify(mark)));
}

function marksIn(name: string): TextMark[] {
  const path = belayPath(name);
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file) return [];
  const stamp = `${path} ${stampFrom(file)}`;
  const cached = known.get(name);
  if (cached?.stamp === stamp) return cached.marks;
  const marks = asObjects(readObject(path)?.marks).map(({ kind, digest, value }) =>
    readTextMark({ kind: String(kind), digest: String(digest), value: Number(value) }),
  );
  known.set(name, { stamp, marks });
  return marks;
}

export function markOfText(text: string): Omit<StoredTextMark, 'kind'> {
  const { folded } = plainly(text);
  let rolling = 0;
  for (let index = 0; index < folded.length; index++)
    rolling = (Math.imul(rolling, BASE) + folded.charCodeAt(index)) | 0;
  const salt = crypto.randomUUID();
  return {
    digest: `${salt} ${digestOf(salt, folded)}`,
    value: folded.length * 2 ** HINT_BITS + hintOf(rolling),
  };
}

function readTextMark(stored: StoredTextMark): TextMark {
  const [salt = '', digest = ''] = stored.digest.split(' ');
  return {
    salt,
    digest,
    wholeWords: stored.kind === 'words',
    length: Math.floor(stored.value / 2 ** HINT_BITS),
    hint: stored.value % 2 ** HINT_BITS,
  };
}

export function withoutMarked(text: string, marks: readonly TextMark[]): string {
  let result = text;
  for (const mark of marks) {
    const plain = mark.wholeWords ? plainly(result) : { folded: fold(result), shifts: [] };
    result = covered(result, plain, find(plain.folded, mark), mark.length, FORGOTTEN_MASK);
  }
  return result;
}

/** The text with a mask wherever it holds `wanted` as whole words, however those are spelled. */
export function withoutText(text: string, wanted: string, mask = FORGOTTEN_MASK): string {
  const [plain, { folded }] = [plainly(text), plainly(wanted)];
  return covered(text, plain, wholeIn(plain.folded, folded), folded.length, mask);
}

export function holdsText(text: string, wanted: string): boolean {
  return wholeIn(plainly(text).folded, plainly(wanted).folded).length > 0;
}

interface Folded {
  folded: string;
  /** From each of these places on, how much further along the original text is. */
  shifts: [at: number, by: number][];
}

const VARIANT = /\s{2,}|[^\S ]|[‘’“”]|.[\u0300-\u036f\u1161-\u11c2\u3099\u309a]+/g;

/**
 * One spelling of what reads the same, whatever its case, line breaks, quotes and accents' form.
 */
function plainly(text: string): Folded {
  const shifts: Folded['shifts'] = [];
  let by = 0;
  const folded = fold(text).replace(VARIANT, (found, at: number) => {
    const plain = found.trim()
      ? found.normalize('NFC').replace(/[‘’]/, "'").replace(/[“”]/, '"')
      : ' ';
    if (plain.length !== found.length) {
      by += found.length - plain.length;
      shifts.push([at + found.length - by, by]);
    }
    return plain;
  });
  return { folded, shifts };
}

/** `starts` are in order, and they and `length` count in the plain spelling. */
function covered(
  text: string,
  { shifts }: Folded,
  starts: readonly number[],
  length: number,
  mask: string,
): string {
  let [result, done, passed] = ['', 0, 0];
  const placeOf = (at: number): number => {
    while ((shifts[passed]?.[0] ?? Infinity) <= at) passed++;
    return at + (shifts[passed - 1]?.[1] ?? 0);
  };
  for (const start of starts) {
    result += text.slice(done, placeOf(start)) + mask;
    done = placeOf(start + length);
  }
  return result + text.slice(done);
}

let wordCharacter: RegExp | undefined;

/** Where words are written without spaces, each character can be one. */
function isWordCharacter(character: string): boolean {
  wordCharacter ??= new RegExp(`^(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}]`, 'u');
  return wordCharacter.test(character);
}

/** Whether this part of a text starts or ends inside a word. */
function cutsWord(text: string, start: number, end: number, inWord = isWordCharacter): boolean {
  const joins = (at: number): boolean => inWord(text.charAt(at - 1)) && inWord(text.charAt(at));
  // In a command or a log, the letter of `\n` or `%2F` is no part of the next word.
  const afterEscape = /(?:\\[nrt]|\\u[\da-f]{4}|%[\da-f]{2})$/.test(
    text.slice(Math.max(0, start - 6), start),
  );
  return (joins(start) && !afterEscape) || joins(end);
}

/** Lower case that keeps every character in its place. */
function fold(text: string): string {
  return text.replaceAll('İ', 'i').toLowerCase().replaceAll('ς', 'σ');
}

/** Where `wanted` occurs in `text` as whole words, whatever its case. */
export function occurrences(text: string, wanted: string, inWord = isWordCharacter): number[] {
  return wholeIn(fold(text), fold(wanted), inWord);
}

function wholeIn(haystack: string, needle: string, inWord = isWordCharacter): number[] {
  const found: number[] = [];
  for (let at = haystack.indexOf(needle); at >= 0; ) {
    const isWhole = !cutsWord(haystack, at, at + needle.length, inWord);
    if (isWhole) found.push(at);
    at = haystack.indexOf(needle, at + (isWhole ? needle.length : 1));
  }
  return found;
}

/** The first place that holds `wanted`, out to the ends of its words. */
export function wordsAround(text: string, wanted: string): string | undefined {
  let start = fold(text).indexOf(fold(wanted));
  if (start < 0) return undefined;
  let end = start + wanted.length;
  while (isWordCharacter(text.charAt(start - 1))) start--;
  while (isWordCharacter(text.charAt(end))) end++;
  return text.slice(start, end);
}

function hintOf(rolling: number): number {
  return Math.imul(rolling, 0x9e3779b1) >>> (32 - HINT_BITS);
}

function digestOf(salt: string, folded: string): string {
  // Loaded here because most stores have no forgotten text, and a hook's start-up is counted in
  // milliseconds.
  return process.getBuiltinModule('node:crypto').hash('sha256', salt + folded);
}

/** Rabin-Karp, for a text that we know only by its hashes. */
function find(folded: string, { length, hint, salt, digest, wholeWords }: TextMark): number[] {
  const found: number[] = [];
  let leaving = 1;
  let rolling = 0;
  for (let end = 0; end < folded.length; end++) {
    rolling = (Math.imul(rolling, BASE) + folded.charCodeAt(end)) | 0;
    if (end < length) leaving = Math.imul(leaving, BASE);
    else rolling = (rolling - Math.imul(leaving, folded.charCodeAt(end - length))) | 0;
    const start = end + 1 - length;
    if (start < 0 || hintOf(rolling) !== hint || start < (found.at(-1) ?? -length) + length)
      continue;
    if (wholeWords && cutsWord(folded, start, end + 1)) continue;
    if (digestOf(salt, folded.slice(start, end + 1)) === digest) found.push(start);
  }
  return found;
}
