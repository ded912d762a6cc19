// How much a name says that its value is a secret, and which values are harmless all the same.
import { regex } from '../text.ts';
import { isDigest, isLiteral, looksLikePassword, looksRandom } from './values.ts';

/**
 * What is masked. `certain`: any literal. `likely`: one that does not read as a name. `possible`:
 * one that looks random. `public`: nothing, even in a sentence. `none`: the name says nothing.
 */
export type Secrecy = 'certain' | 'likely' | 'possible' | 'public' | 'none';

const SECRET_WORD = regex`/(?:password|passwd|passphrase|storepass|keypass|requirepass|masterauth|
  bindpw|rootpw|mnemonic|secret|token|credentials?|(?:api|access|priv|private|secret|auth)key|
  (?:db|ssh|root|admin|user|smtp|ftp|sql)pass|passcode)$/`;
const SHORT_WORD = /^(?:pass|pwd|pw|pat|key|auth|psk)$/;
const LOOSE_WORD = /^(?:sig|signature|salt|pepper|cookie|(?:key|secret|password|token)s)$/;
const LAST_RESORT = /^(?:j?sessionid|phpsessid|jwt|hmac|seed|dockerconfigjson|pin)$/;
const KEY_KIND = regex`/^(?:api|access|secret|private|signing|encryption|master|license|auth|app|
  client|account|subscription|service|admin|consumer|shared)$/`;
const PUBLIC_BEFORE = /^(?:public|publishable|max|min|num|has|is|no)$/;
const CURSOR = /^(?:(?:next|prev|previous) )?(?:page|next|continuation|pagination|sync) token$/;
// Keys of maps, tables and keyboards, and tokens of models, parsers and themes.
const DATA_BEFORE = regex`/^(?:primary|foreign|sort|order|partition|cache|storage|object|routing|
  idempotency|project|query|state|locale|theme|translation|hot|escape|row|group|index|lookup|unique|
  eos|bos|pad|unk|sep|cls|mask|stop|start|end|special|image|color|design|cancellation)$/`;
const NOT_SECRET_AFTER = regex`/^(?:file|path|dir|name|ids?|ur[il]|type|count|length|len|size|limit|
  budget|header|field|label|prefix|env|var|ttl|arn|ref|endpoint|stdin|policy|timeout|expiry|
  expires?|lifetime|minutes|seconds|days|algorithm|usage|enabled|required|pattern|regex|mode|method|
  provider|backend|domain|host|port|user|username|issuer|audience|address|region|rounds|hasher|
  error|message|placeholder|format|version|scopes?)$/`;
// Kubernetes and Helm name a Secret so.
const REFERS_BEFORE = /^(?:existing|pull|tls)$/;
const NAME_OF_SECRET = /^[a-z_-]+(?:[pP]assword|[tT]oken|[kK]ey)[a-z_-]*$/;
const PIN_OF = /^(?:admin|user|card|sim|hsm)$/;
const LOGIN = regex`/^(?:db|database|mysql|redis|smtp|admin|user|root|become|ssh|sudo|wpa|
  auth|mail|ftp|proxy|ldap|pg|mongo|key|store|vault)$/`;
// The words of a form's labels and messages.
const WORDING = regex`/\b(?:password|passwort|passe|contraseña|token|key|your|you|must|please|enter|
  required|invalid|least|not|is)\b/i`;
const ABOUT_A_FORM =
  /forgot|confirm|reset|change|invalid|wrong|incorrect|missing|show|hide|enter|repeat|weak/i;
const TRANSLATED = /passwort|kennwort|contraseña|senha|пароль|密码|パスワード|비밀번호/i;
const FILE_OR_TICKET = /^(?:[\w=.-]{1,24}\/)+[\w=.-]{1,24}\.[a-z]{2,7}\d?$|^[A-Z]{2,8}-\d{1,5}$/;

// A few names, such as `token` and `key`, make up most of those in any text.
const judged = new Map<string, Secrecy>();
const JUDGED_KEPT = 2000;

export function secrecyOf(name: string): Secrecy {
  const secrecy = judged.get(name) ?? judge(name);
  // A longer slice would keep its whole text in memory.
  if (judged.size < JUDGED_KEPT && name.length < 13) judged.set(name, secrecy);
  return secrecy;
}

function judge(name: string): Secrecy {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter(Boolean);
  const named = words.findLastIndex(
    (word) => SECRET_WORD.test(word) || SHORT_WORD.test(word) || LOOSE_WORD.test(word),
  );
  const at = named < 0 ? words.findLastIndex((word) => LAST_RESORT.test(word)) : named;
  const [word, before = ''] = [words[at], words[at - 1]];
  const after = words.slice(at + 1);
  if (PUBLIC_BEFORE.test(before) || CURSOR.test(words.join(' '))) return 'public';
  if (!word || after.some((next) => NOT_SECRET_AFTER.test(next))) return 'none';
  const variable = name === name.toUpperCase();
  if (word === 'cookie' && /^(?:erlang|release)$/.test(before)) return 'certain';
  if (word === 'pin') return PIN_OF.test(before) ? 'certain' : 'none';
  if (named < 0 || LOOSE_WORD.test(word) || (after.length > 0 && !variable)) return 'possible';
  if (/^(?:key|token)$/.test(word) && DATA_BEFORE.test(before)) return 'possible';
  if (word === 'secret' && REFERS_BEFORE.test(before)) return 'likely';
  if (SECRET_WORD.test(word)) return after[0] && word === 'token' ? 'likely' : 'certain';
  if (word === 'key') {
    if (KEY_KIND.test(before)) return 'certain';
    return variable && at > 0 && !after[0] ? 'likely' : 'possible';
  }
  if (word === 'auth')
    return /^(?:_auth|(?:BASIC|NEO4J|HTTP|PROXY|REDIS|REDISCLI)_AUTH)$/.test(name)
      ? 'certain'
      : 'possible';
  return !after[0] &&
    (LOGIN.test(before) || (variable && before) || name === 'Pwd' || name === 'psk')
    ? 'certain'
    : 'possible';
}

/** "Cache key", in two words. */
export function namesDataKey(text: string, start: number, name: string): boolean {
  return (
    name === 'key' &&
    /\b(?:cache|primary|foreign|sort|partition|idempotency) $/i.test(
      text.slice(Math.max(0, start - 13), start),
    )
  );
}

/** Such as `secretName` or `file`, which tell of a secret and are none. */
export function namesOtherThing(field: string): boolean {
  const last =
    field
      .split(/[_-]|(?<=[a-z])(?=[A-Z])/)
      .at(-1)
      ?.toLowerCase() ?? '';
  return NOT_SECRET_AFTER.test(last) || /^(?:hash|digest|sha\d*|checksum|kid|model)$/.test(last);
}

export function isSecret(name: string, secrecy: Secrecy, value: string): boolean {
  if (secrecy === 'none' || secrecy === 'public' || !isLiteral(value)) return false;
  const head = value.slice(0, 200);
  if (name === '--secret' && NAME_OF_SECRET.test(head)) return false;
  if (secrecy === 'possible') {
    if (/(?:^|[_-])(?:pass|pwd?)$/.test(name) && looksLikePassword(head)) return true;
    return head.length >= 16 && looksRandom(head) && !isDigest(head) && !readsAsName(head);
  }
  return !(secrecy === 'likely' && readsAsName(head)) && !isLabel(name, head);
}

/** Such as `jobs:pending`, `ctrl+k`, `v1-deps-3fa9c2d1`, `Reports/Q3.pdf` or `PROJ-12`. */
function readsAsName(value: string): boolean {
  if (FILE_OR_TICKET.test(value)) return true;
  const parts = value.split(/[-_./:+]/);
  return (
    parts.length > 1 &&
    parts.some((part) => /^[a-z]{3,}$/.test(part) && !/^[a-f]+$/.test(part)) &&
    parts.every((part) => /^(?:[a-z]+\d{0,2}|[a-z]+(?:[A-Z][a-z]{2,})+|[a-f\d]{0,8})$/.test(part))
  );
}

/** What a form shows for the field, or a constant that spells its own name. */
function isLabel(name: string, value: string): boolean {
  const letters = (text: string): string => text.toLowerCase().replace(/[ _-]/g, '');
  if (letters(value.slice(value.lastIndexOf('/') + 1)) === letters(name)) return true;
  if (ABOUT_A_FORM.test(name) && !/\d/.test(value)) {
    if (TRANSLATED.test(value) || (/^[A-Z][a-z]+$/.test(value) && name.startsWith(letters(value))))
      return true;
  }
  if (value !== value.toLowerCase() && value.replace(TRANSLATED, '') === '') return true;
  const sentence = /^[A-ZÀ-Ý¿][a-zà-ÿ']*[,:]?(?: (?:[A-Za-zÀ-ÿ'’-]+|\d{1,2})[,.:?!…]{0,3})+$/;
  return sentence.test(value) && (WORDING.test(value) || ABOUT_A_FORM.test(name));
}
