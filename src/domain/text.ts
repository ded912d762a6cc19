// biome-ignore-all lint/suspicious/noControlCharactersInRegex: this file finds them

const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)|[@-~])/g;
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;
const INVISIBLES = /[\u00ad\u200b\u2028\u2029\u2060-\u2064\ufeff\u{e0000}-\u{e007f}]/gu;

/**
 * At most `limit` UTF-16 units, cut between code points: a lone surrogate makes the API reject a
 * whole session.
 */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  if (limit < 1) return '';
  return `${headOf(text, limit - 1)}…`;
}

/** The first `length` UTF-16 units, or one fewer if that would halve a character. */
export function headOf(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, '');
}

/** The last `length` UTF-16 units, or one fewer if that would halve a character. */
export function tailOf(text: string, length: number): string {
  return text.slice(Math.max(0, text.length - length)).replace(/^[\udc00-\udfff]/, '');
}

/** With U+FFFD for each lone surrogate. */
export function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\ufffd');
}

/**
 * Text that is safe to print: no escape sequences, control characters or bidi overrides. Lines and
 * tabs stay.
 */
export function plainText(text: string): string {
  return text.replace(ESCAPES, '').replace(CONTROLS, '');
}

/** Plain text on a single line of at most `limit` characters. */
export function oneLine(text: string, limit = Number.POSITIVE_INFINITY): string {
  return clip(plainText(text).replace(/\s+/g, ' ').trim(), limit);
}

/** Spells out every hidden character, for text that a person is about to approve. */
export function visibleText(text: string): string {
  const spell = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return text.replace(CONTROLS, spell).replace(INVISIBLES, spell);
}

/** One word for `sh`, whatever the text holds. */
export function shellQuote(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A short length of time: `8s`, `12m`, `3h`, `2d`. */
export function shortDuration(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

/** A path as a person would write it, with `~` for the home folder. */
export function homeRelative(path: string, home: string | undefined): string {
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

/** `1 shell`, `2 shells`. */
export function countOf(count: number, noun: string, plural = `${noun}s`): string {
  return `${withCommas(String(count))} ${count === 1 ? noun : plural}`;
}

/** Such as `a, b and 3 more`. */
export function someOf(names: readonly string[], limit = 10): string {
  const shown = names.slice(0, limit).map((name) => oneLine(name));
  return `${shown.join(', ')}${names.length > limit ? ` and ${names.length - limit} more` : ''}`;
}

/** `$1,234.50`. Under half a cent keeps its first digit, so only nothing reads as `$0.00`. */
export function dollars(usd: number): string {
  return `$${usd >= 1e-6 && usd < 0.005 ? usd.toPrecision(1) : withCommas(usd.toFixed(2))}`;
}

/** `~` marks an estimate. */
export function costOf({ usd, estimated }: { usd: number; estimated: boolean }): string {
  return `${estimated ? '~' : ''}${dollars(usd)}`;
}

export function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0)} MB`;
}

// Not toLocaleString: its first call takes 15 ms.
function withCommas(digits: string): string {
  return digits.replace(/(?<!\.\d*)\B(?=(?:\d{3})+(?!\d))/g, ',');
}

/** As much of a session's id as belay shows, and as a person needs to type. */
export function shortId(sessionId: string): string {
  // A UUID of version 7, or an id with a prefix, opens with its time: this reaches the millisecond.
  return sessionId.slice(0, /^(?:.{8}-.{4}-7|[a-z]+_)/.test(sessionId) ? 13 : 8);
}

/** A leading `/` would run a slash command, and a leading `!` a shell command. */
export function asPlainMessage(text: string): string {
  const whole = wellFormed(text).replaceAll('\0', '');
  return /^\s*[/!]/.test(whole) ? `Message:\n${whole}` : whole;
}

const QUESTION_AT_END = regex`/(?:[^\s?][?؟]|\w \?|？)[*_"'”’)\s]*(?:\(.*\)\.?|(?:Let me know|
  Tell me|Just|If|Otherwise|Or|I can|I'll|Once)\b.*)?$/`;

/** Whether a line of prose ends by asking something, perhaps with a closing remark after that. */
export function endsAsking(line: string): boolean {
  return QUESTION_AT_END.test(tailOf(line, 2000).replace(/`[^`]*`/g, 'code'));
}

/** A regular expression over several lines. Line ends and indentation are no part of it. */
// @__NO_SIDE_EFFECTS__
export function regex({ raw: [text = ''] }: TemplateStringsArray): RegExp {
  const literal = text.replace(/\n */g, '').replaceAll('\\`', '`');
  const end = literal.lastIndexOf('/');
  return new RegExp(literal.slice(1, end), literal.slice(end + 1));
}

/** Lines of shell that set these variables. */
export function exportsOf(variables: Record<string, string | undefined>): string[] {
  return Object.entries(variables).map(
    ([name, value = '']) => `export ${name}=${shellQuote(value)}`,
  );
}

export function capitalised(label: string): string {
  return label.charAt(0).toUpperCase() + label.slice(1);
}

/**
 * Scripts written without spaces between words: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
 */
export const UNSPACED =
  '\\u0e00-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff\\u3040-\\u30ff\\u3400-\\u9fff' +
  '\\uac00-\\ud7af\\uf900-\\ufaff\\u{20000}-\\u{3134f}';
