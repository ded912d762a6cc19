// Reads the value that stands in a secret's place, and tells a literal from the code that refers to
// one.
import { regex } from '../text.ts';
import { MASK, matchAt } from './span.ts';

export interface Value {
  start: number;
  end: number;
  text: string;
  quoted: boolean;
}

const OPENING = /(?:[bfru$](?=["']))?(?:\\{0,3}"(?:"")?|\\?'(?:'')?|[`“‘])/y;
const CLOSING: Record<string, string> = { '“': '”', '‘': '’' };
const BARE = /[^\s"'`]*/y;
const BARE_IN_QUERY = /[^\s"'`&#<>]*/y;
const LINE_LIMIT = 8192;

const REFERENCE = regex`/^(?:\$(?:[{(]|[A-Z_][A-Z0-9_]*$|[A-Z_]{2}[A-Z0-9_]*\b|[a-z_]+$|\d$|env:|
  [a-z]+(?:[A-Z][a-z]+)+$)|@[\w.]+@$|
  \{\{|[#%]?\{[\w.[\]'"()]*\}?$|%[sv]$|%\(?\w+[%)]|<[\w |/｜▁-]*>?$|<\/\w+>|\[[A-Z_]+\]$|<%|
  op:\/\/|!(?:Ref|Sub|vault|secret)\b)/`;
const PLACEHOLDER = regex`/^(?:[*.…•xX_-]+|(?:your|my)[-_ ][a-z_ -]*(?:key|token|secret|password|
  here)|[\w-]{0,14}(?:\.\.\.|…|[-_]x{4,})|[a-z]{2,6}-(?:your-[a-z-]+)?|[a-z_-]{2,12}[_-]|
  [a-z_-]+[-_]here|redacted|
  todo|tbd)$/i`;
const FILE = /^[\w./-]{1,150}\.(?:json|ya?ml|pem|key|crt|p12|pfx|jks|txt|csv|env)$|^\/[a-z-]+$/;
const ALGORITHM = regex`/^(?:(?:sha|aes|[hre]s)-?(?:1|128|256|384|512)|base64|argon2(?:id|i|d)?|
  pbkdf2|oauth2)(?:-[a-z]{3,12})?$/i`;
const KEYWORD = regex`/^(?:true|false|null|nil|none|undefined|yes|no|on|off|string|str|text|number|
  int|integer|bool|boolean|any|unknown|object|bytes|varchar|required|optional|(?:string|id)!|
  (?:required|nullable)\|.*|await|new|function|
  async|include|omit|same-origin|inherit|read|write|bearer|basic)$/i`;
const VERSION = /^(?:[~^]|[<>]=? ?|v)?\d{1,3}\.\d{1,3}\.(?:\d{1,3}|x)(?:-[a-z]+\.?\d*)?$/;
const PATH = /^(?:~|\.{1,2})\/|^\/(?:[a-z.][a-z0-9_.-]*|Users)\/|^[A-Z]:\\|^https?:\/\/[^@]*$/;
const CODE = regex`/^[(!&*@[{]*[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*(?:[(<[]|!\()|
  ^[[{(]+$|^[[{(][a-z_ ,]*[\]})]/`;
const DIGEST = /^(?:[a-f0-9]{40}|[a-f0-9]{8}(?:-[a-f0-9]{4}){3}-[a-f0-9]{12})$/;
const MEMBER = /^[A-Za-z_$][A-Za-z_$]*\d{0,2}(?:(?:\??\.|::|->)[A-Za-z_$]+\d{0,2})+!?$/;
const STAND_INS = [REFERENCE, PLACEHOLDER, KEYWORD, PATH, FILE, VERSION];

export function readValue(text: string, from: number, inQuery = false): Value {
  const opening = matchAt(OPENING, text, from);
  const start = from + opening.length;
  const quote = opening.replace(/^[bfru$]/, '');
  const end = opening ? closingQuote(text, start, CLOSING[quote] ?? quote) : -1;
  if (end >= 0) return { start, end, text: text.slice(start, end), quoted: true };
  const word = matchAt(inQuery ? BARE_IN_QUERY : BARE, text, start);
  let length = word.length;
  while (length > 0 && ',;)}\\.'.includes(word.charAt(length - 1))) length--;
  // A mask is a whole value, whatever the punctuation after it.
  if (word.startsWith(MASK)) length = MASK.length;
  return { start, end: start + length, text: word.slice(0, length), quoted: false };
}

function closingQuote(text: string, start: number, quote: string): number {
  const limit = Math.min(text.length, start + LINE_LIMIT);
  for (let index = start; index < limit; index++) {
    if (text.startsWith(quote, index)) return index;
    if (text[index] === '\n' && quote.length < 3) break;
    if (text[index] === '\\') index++;
  }
  return -1;
}

/**
 * False for what only stands for a secret: a variable, a template, a placeholder, a type or a path.
 */
export function isLiteral(value: string): boolean {
  if (value.length < 3 || value === MASK) return false;
  const head = value.slice(0, 200);
  return !STAND_INS.some((pattern) => pattern.test(head)) || looksScrambled(head);
}

/** A call, an index or a member, such as `os.environ[` or `config.token`. */
export function isExpression(value: string): boolean {
  const head = value.slice(0, 200);
  return (CODE.test(head) && !looksScrambled(head)) || MEMBER.test(head);
}

/** A commit hash or a UUID. */
export function isDigest(value: string): boolean {
  return DIGEST.test(value);
}

/** Letters and digits mixed as no word or identifier mixes them. */
export function looksRandom(value: string): boolean {
  const head = value.slice(0, 200);
  if (head.length < 12 || /\s/.test(head)) return false;
  if (/^(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9+/=]{32,}$/.test(head)) return true;
  const count = (pattern: RegExp): number => head.match(pattern)?.length ?? 0;
  // In camel case a capital starts a word of several letters.
  return count(/[A-Za-z]\d|\d[A-Za-z]/g) >= 3 || count(/[a-z](?=[A-Z][a-z]?[A-Z\d])/g) >= 3;
}

const UNLIKE_A_WORD = /[a-z](?=[A-Z](?![a-z]{2}))|[A-Za-z](?=\d)|\d(?=[A-Za-z])|[A-Z]{2}[a-z]/g;

/**
 * What a password generator makes with its signs turned on. By chance it may start like a call, a
 * variable or an option, but code is made of words and lone letters, and this of neither.
 */
export function looksScrambled(word: string): boolean {
  if (!/^[!#-&(-[\]-_a-~]{12,64}$/.test(word) || !/[^\w./:@-]/.test(word)) return false;
  if (!/[A-Z]/.test(word) || !/[a-z]/.test(word) || word.includes('://') || word.includes(MASK))
    return false;
  // A range, as in `[A-Za-z0-9]`, is no less a word than `Token`, `TOKEN` or `sha256` is.
  const rest = word.replace(
    /[A-Z]?[a-z]{4,}\d*|[A-Z]{5,}|[A-Za-z][a-z]{2}\d{2,}|a-[fz]|A-[FZ]|0-9/g,
    ' ',
  );
  const odd = rest.match(UNLIKE_A_WORD)?.length ?? 0;
  const signs = new Set(rest.match(/[!#$%&*?@^~]/g)).size;
  return rest.length > word.length * 0.6 && odd > 0 && odd + Math.max(0, signs - 1) >= 3;
}

/** Such as `sha256`, which says how a password is kept. */
export function namesAlgorithm(word: string): boolean {
  return ALGORITHM.test(word);
}

const CHOSEN = regex`/^[A-Za-z]{4,}\d{2,}$|[A-Za-z\d][!@#$%^&*][A-Za-z\d]|[A-Za-z]\d+[!@#$%^&*]|
  ^[A-Z][a-z]*\d[a-z]|^[A-Z][a-z]{4,}\d_|^[A-Z][a-z]+\d?[_-]\w*\d/`;

/** A word with digits or signs in it, as people choose and generators make. */
export function looksLikePassword(word: string): boolean {
  if (looksScrambled(word)) return true;
  if (!/^[\w!@#$%^&*+?=~-]{7,64}$/.test(word) || isExpression(word) || namesAlgorithm(word))
    return false;

  // The words of an identifier are longer than the runs of one case in a generated password.
  const runs = word.match(/[A-Z]?[a-z]+|[A-Z]|\d/g)?.length ?? 0;
  const generated = word.length >= 12 && /[a-z]/.test(word) && runs > word.length * 0.35;
  return CHOSEN.test(word) || looksRandom(word) || (generated && /[A-Z]/.test(word));
}

/**
 * For a word with little else to go by. Random letters change case, or to and from digits, at 45% of
 * places, and a name, a branch or a path at 20% or fewer.
 */
export function looksGenerated(word: string): boolean {
  const count = (pattern: RegExp): number => word.match(pattern)?.length ?? 0;
  return (
    count(/[a-z][A-Z]/g) >= 2 &&
    count(/\//g) <= 3 &&
    word.replace(/[A-Z][a-z]{3,}/g, '').length > word.length / 2 &&
    count(/[a-z](?=[A-Z\d])|\d(?=[A-Za-z])|[A-Z](?=\d)/g) > word.length * 0.26
  );
}

export function looksLikeKey(word: string): boolean {
  return (
    /^[\w+/=-]{16,}$/.test(word) &&
    /[A-Za-z\d]{12}/.test(word) &&
    looksRandom(word) &&
    !word.startsWith('/')
  );
}
