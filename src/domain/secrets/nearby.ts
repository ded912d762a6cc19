// Secrets that stand a few words from their name, in a syntax that no other rule knows. With so
// little to go by, the value itself must look like nothing else.
import { regex } from '../text.ts';
import { eachMatch, MASK, matchAt, type SecretSpan } from './span.ts';
import { isDigest, isLiteral, looksLikeKey, looksLikePassword, looksRandom } from './values.ts';

const REACH = 80;
const LONGEST = 200;
// The end of a sentence or a command, or the next field of a record.
const STOP = regex`/\n(?![ \t]{0,40}- \w{16})|[.?] [A-Z]|&&| \| |;\s|\[redacted\]|
  (?:, ?| |&)["']?(?![Vv]alue|default|android:value|encoding|[Tt]ype)[\w-]{1,40}(?:=|
  ["']?:(?<=,.{1,44}))/`;
const WORD = /(?<=^|[\s"'`>([:=/])[A-Za-z\d][\w!@#$%^&*+~-]{6,200}={0,2}(?![\w/(=-]|\.\w)/g;
// What stands before the name of an account, a place or a record.
const NAMES_OTHER = regex`/(?:(?<![.:])\b(?:for|of|in|on|at|by|from|uses?|using|see|user|role|
  account|
  host|table|column|branch|commit|request|trace|version|sha\d*|md5)|
  name|id|hash|fingerprint|digest|etag|checksum|address|public|ref|arn)[\s"'\`:=(#]{1,5}$|
  (?:\/\/|\/[\w.-]{1,60}\/|\.\/| \/)$/i`;
const MORE_KEYS = /(?:(?:["']?, ?["']?|\n[ \t]{0,40}- )(?=\D{0,20}\d)[A-Za-z\d]{16,200}\b){0,50}/y;
// A prompt shows its default first. A key in base64 would read as a path to `WORD`.
const PROMPTED = /^ ?[[(][^\n]{0,30}[\])]: ?([A-Za-z\d+/]{32,200}={0,2})(?!\S)/;
const SIGNED = regex`/(?<=^|[\s"'\`:=])[A-Z][a-z]{3,20}(?:\d{2,6}[!#$%^&*]{1,2}|[!#$%^&*@]\d{2,6}!?)
  (?<!(?:Issue|Ticket|Pull|Build|Error|Object|Session|Token)\W\d+)(?=$|[\s"'\`,;)]|\.(?!\w))/g`;
const INTRODUCES = /(?:^|\b(?:is|be|to|now|still|was|lautet|\d|-\w)|'s|[:=→—è│/>'"`])\s{0,4}$/;

/** The first such value after the name that ends at `end`, with any that are listed after it. */
export function findNearby(text: string, end: number, password: boolean): SecretSpan | undefined {
  const rest = text.slice(end, end + REACH + LONGEST);
  if (!/\d/.test(rest)) return undefined;
  const [prompted, key = ''] = PROMPTED.exec(rest) ?? [];
  if (prompted && looksRandom(key) && isLiteral(key))
    return [end + prompted.length - key.length, end + prompted.length];
  const stop = rest.search(STOP);
  const reach = stop < 0 ? REACH : Math.min(stop, REACH);
  for (const { index, 0: word } of rest.matchAll(WORD)) {
    if (index > reach) break;
    const gap = rest.slice(0, index);
    if (!/\d/.test(word) || gap.includes(MASK) || NAMES_OTHER.test(gap)) continue;
    const [start, after] = [end + index, end + index + word.length];
    if (isKey(word)) return [start, after + matchAt(MORE_KEYS, text, after).length];
    if (isChosen(word) && (password ? fitsAfter(gap, word) : hasSign(word))) return [start, after];
  }
  return undefined;
}

/** Words such as `Walnut42!`, on a line that speaks of logging in, on either side of `at`. */
export function findSigned(text: string, at: number, spans: SecretSpan[]): void {
  const from = Math.max(0, at - REACH);
  const around = text.slice(from, at + REACH);
  if (!/\d[!#$%^&*]|[a-z][!#$%^&*@]\d/.test(around)) return;
  const lineStart = around.lastIndexOf('\n', at - from) + 1;
  const line = matchAt(/[^\n]{0,400}/y, text, from + lineStart);
  eachMatch(SIGNED, line, ({ index, 0: word }) => {
    spans.push([from + lineStart + index, from + lineStart + index + word.length]);
  });
}

/** Whether a word that stands where a secret may could hardly be anything else. */
export function standsOut(word: string, password: boolean): boolean {
  return isKey(word) || (isChosen(word) && (password ? /[\d!@#]/.test(word) : hasSign(word)));
}

/** A record's id, such as `req_…`, has a prefix. */
function isKey(word: string): boolean {
  return looksLikeKey(word) && !isDigest(word) && !/^[a-z]{2,12}[_-]/.test(word);
}

/** Not a hash, a name in several parts, a package's version or an issue's number. */
function isChosen(word: string): boolean {
  const other =
    /^[a-f\d-]+$|^[A-Z\d_-]+$|[_-].*[_-]|^[a-z]+[_-]|^[a-z-]+[@#]v?\d+$|^\d+\*|^[A-Z]+\d+#/;
  return looksLikePassword(word) && isLiteral(word) && !other.test(word);
}

function hasSign(word: string): boolean {
  return /[!@#$%^&*]/.test(word);
}

/** A word with a number, such as `python312`, is a password only where one is announced. */
function fitsAfter(gap: string, word: string): boolean {
  return hasSign(word) || INTRODUCES.test(gap);
}
