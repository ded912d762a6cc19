// Values that are secret because of their name: in env files, options, headers, queries, code,
// JSON, YAML and XML.

import { regex } from '../text.ts';
import { findAround, findInBlock, findReplacement } from './around.ts';
import { findMention } from './mentions.ts';
import { findNearby, findSigned } from './nearby.ts';
import { isSecret, namesDataKey, type Secrecy, secrecyOf } from './secrecy.ts';
import { eachMatch, matchAt, type SecretSpan } from './span.ts';
import {
  isDigest,
  isExpression,
  isLiteral,
  looksGenerated,
  looksRandom,
  looksScrambled,
  namesAlgorithm,
  readValue,
  type Value,
} from './values.ts';

const CLUE = regex`/pass|pwd|secret|token|key|credential|auth|sig|salt|pepper|_cookie|pat\b|pw\b|
  psk\b|creds\b|mnemonic|seed phrase|recovery code|_pin\b|sess(?:ion)?id(?==)|senha|contraseña|
  jwt(?=[=:])|hmac(?=[=:])|_seed\b|dockerconfigjson|kennwort|wachtwoord|lösenord|hasło|пароль|
  şifre|salasana|heslo|mật khẩu|clave(?= es )|токен|密码|密碼|密钥|令牌|パスワード|비밀번호/gi`;
const NAMES_NO_VALUE = /(?:[Uu]nexpected |arn:aws[\w:-]*:)$/;
const KEY_OF_SERVICE = regex`/(?:api|access|secret|private|jwt)[ _-]?keys?$|secret_?string$|
  ^(?:secrets|passwords|keyMaterial)$/i`;
const OF_A_LOGIN = /pass(?:word|wd|phrase)?s?$|secret$|auth$|cred|key(?:chain|store)/i;
const NAME_LIMIT = 80;
const NAME_END = /[\w-]{0,80}/y;
const FETCHES =
  /^(?:os|process|import|config|settings|self|this|env|args)\b|^[\w.]{1,80}[([]$|[(]$/i;

// After the name: its closing quote, a type, then `=`, `:`, `=>`, `:=`, `?=` or the like.
const ASSIGNS = regex`/(?:\\{0,3}["'\`]\]?|
  \*\*)?(?:[ \t]{0,40}:[ \t]?&?[A-Za-z]{3,12}(?:\?| \| [a-zN]{4,9})?(?= ?= ?["'\`]))?
  [ \t]{0,40}(?:=>|<-(?= ["'])|[:?]=|:-|
  ={2,3}(?= ?["'])|=(?!=)|:(?!:)|：)
  (?:\*\*(?= ))?[ \t]{0,40}(?:\r?\n[ \t]{1,40}(?=["'][^\n"']{1,200}["'](?!:))|
  \\\r?\n[ \t]{0,40})?/y`;
const NEXT_ARGUMENT = /["'],[ \t]?(?=["'])/y;
const VALUE_FIELD = regex`/["']?,?\s{1,40}["']?value(?:["']?: ?|=(?=["']))| (?:\|\||\?\?) (?=["'])|
  ["'\]]{1,3}\)\.(?:fill|type|send_?keys)\((?=["'])|" \{[^{}]{0,200}?\bdefault += (?=")|
  ",\s{0,40}"ParameterValue": ?/iy`;
const SPACE = /[ \t]{1,40}(?:(?:is|was|to):? |\\\r?\n[ \t]{0,40})?/y;
// `<password>…`, `<string name="password">…`, or a property list's `<key>password</key><string>…`
const ELEMENT =
  /(?:"?(?: \w{1,20}="[^"<>]{0,80}"){0,3}>|<\/key>\s{0,40}<string>)(?=[^<\n]{1,4096}<\/)/y;
const BLOCK_LINE = /[|>][+-]?\r?\n([ \t]{1,80})(?=\S)/y;
const PHRASE =
  /(?![Tt]he |[Aa]n? |must |should )[^\s,;(|=]{1,40}(?: [^\s,;(|=#]{1,40}){1,11}(?=\r?\n|$)/y;
const DECLARES = /(?:ENV|#define|[Ss]et[Ee]nv|setx|set -[gxU]{1,3}|fastcgi_param) $/;
const SQL_ROLE = /\b(?:create|alter) (?:user|role) [^\n;]*$/i;
const BEFORE_UUID = /[ "':=]{1,30}(?=[a-f\d]{8}-[a-f\d-]{27})/y;
const SEGMENT = /\/[\w-]{20,200}(?![\w.-])/y;
const REST_OF_LINE = /[^\n]*/y;
const LINE_END = /[ \t]{0,40}(?:\r?\n|$|#|["'`])/y;

export function findNamedValues(text: string, spans: SecretSpan[]): void {
  eachMatch(CLUE, text, ({ index, 0: clue }) => {
    let start = index;
    while (start > 0 && index - start < NAME_LIMIT && /[\w-]/.test(text.charAt(start - 1))) start--;
    const end = /^\w+$/.test(clue)
      ? index + matchAt(NAME_END, text, index).length
      : index + clue.length;
    const name = text.slice(start, end);
    const secrecy = secrecyOf(name);
    if (secrecy === 'public' || namesDataKey(text, start, name)) return end;
    if (OF_A_LOGIN.test(name)) findSigned(text, start, spans);
    const known = spans.length;
    const mention = findMention(text, start, end);
    if (mention) spans.push(mention);
    const lead = text.slice(Math.max(0, start - 60), start);
    // Vault and Consul call the secret half of a login so. Elsewhere it is a secret's name.
    const gap = /^secret[_-]?id$/i.test(name) && matchAt(BEFORE_UUID, text, end);
    if (gap) spans.push([end + gap.length, end + gap.length + 36]);
    const inPath = text[start - 1] === '/' && secrecy !== 'none' && matchAt(SEGMENT, text, end);
    if (inPath && looksGenerated(inPath)) spans.push([end + 1, end + inPath.length]);
    if (secrecy === 'none' || NAMES_NO_VALUE.test(lead)) return end;
    const next = findValue({ text, name, start, end, secrecy }, spans);
    const password = /pass(?:word|wd|phrase|code)|^(?:pwd?|psk)$/i.test(name);
    const isPlain = secrecy === 'certain' || password || KEY_OF_SERVICE.test(lead.slice(-8) + name);
    const nearby = isPlain && spans.length === known && findNearby(text, end, password);
    if (nearby) spans.push(nearby);
    const placed = { text, start, end, lead, password };
    if (!isPlain) {
      if (/^(?:secrets|tokens)$/i.test(name)) findInBlock(placed, spans);
    } else if (spans.length === known) {
      findAround(placed, spans);
      findReplacement(placed, end, spans);
    } else {
      findReplacement(placed, spans.at(-1)?.[1] ?? end, spans);
      findInBlock(placed, spans);
    }
    return next;
  });
}

/** Whether a string is secret, given only the name of the field that holds it. */
export function isSecretField(name: string, value: string): boolean {
  if (/^(?:(?:proxy-)?authorization|(?:set-)?cookie)$/i.test(name)) return isLiteral(value);
  return isSecret(name, secrecyOf(name), value);
}

interface Named {
  text: string;
  name: string;
  start: number;
  end: number;
  secrecy: Secrecy;
}

/** Returns where to look on from. */
function findValue(named: Named, spans: SecretSpan[]): number {
  const { text, name, start, end, secrecy } = named;
  const before = text.charAt(start - 1);
  const settle = (value: Value, secret: boolean): number => {
    if (secret) spans.push([value.start, value.end]);
    // A short value is read again, since it may hold a name of its own, as in
    // `auth=user;password=…`.
    return secret ? value.end : Math.max(end, value.end - 256);
  };

  const assigns = matchAt(ASSIGNS, text, end);
  if (assigns) {
    const block = secrecy === 'certain' && findBlock(text, end + assigns.length);
    if (block) return settle(block, true);
    const value = readValue(
      text,
      end + assigns.length,
      before === '?' || before === '&' || before === ';',
    );
    // A connection string quotes with braces, and a template names a variable so.
    const braced = before === ';' && /^\{[^{]*[\d!@#]/.test(value.text.slice(0, 80));
    const secret = isSecret(name, secrecy, braced ? value.text.slice(1) : value.text);
    const phrase = secret && !value.quoted && findPhrase(named, assigns, value);
    return phrase
      ? settle(phrase, true)
      : settle(value, secret && isAssigned(named, assigns, value));
  }
  const tagged = before === '<' || text.endsWith('name="', start) || text.endsWith('<key>', start);
  const tagEnd = tagged && matchAt(ELEMENT, text, end);
  if (tagEnd) {
    const from = end + tagEnd.length;
    const content = text.slice(from, text.indexOf('<', from));
    const value = { start: from, end: from + content.length, text: content, quoted: true };
    // A property list's `<key>` holds a name.
    // One with attributes is as often a parser's token.
    return (name === 'key' || tagEnd.includes('=')) && !looksRandom(content)
      ? end
      : settle(value, isSecret(name, secrecy, content));
  }
  const field = matchAt(VALUE_FIELD, text, end);
  const gap = field || matchAt(NEXT_ARGUMENT, text, end) || matchAt(SPACE, text, end);
  if (!gap || (secrecy !== 'certain' && !/(?:key|salt|pepper)$/i.test(name))) return end;
  const value = readValue(text, end + gap.length);
  return settle(
    value,
    isSecret(name, secrecy, value.text) && (Boolean(field) || isArgument(named, gap, value)),
  );
}

/** `NAME=word` is data. `name: word` and `name = word` are as often code or prose. */
function isAssigned({ text, name, secrecy }: Named, assigns: string, value: Value): boolean {
  if (looksScrambled(value.text)) return true;
  if (!value.quoted && /^<<[-~]?[A-Z]+$/.test(value.text)) return false;
  // In `echo "Password: " && read x`, the quote closes a string.
  if (value.quoted) return !/^\s|^[,;)]/.test(value.text) || value.text.startsWith('\n');
  const variable = name === name.toUpperCase();
  const tight = assigns === '=' || assigns === ':-';
  if (isExpression(value.text) && !(variable && tight && !FETCHES.test(value.text))) return false;
  if (
    secrecy === 'possible' ||
    looksRandom(value.text) ||
    (tight && (variable || name.startsWith('-')))
  )
    return true;
  if (/^[A-Za-z_]+$/.test(value.text) && /pass|pwd|secret|token|key|cred/i.test(value.text)) {
    return /^(?:secret|[a-z]+(?:secret|pass|password))$/.test(value.text) && endsLine(text, value);
  }
  const password = /pass|pw|secret/i.test(name);
  if (/^[\d_.,]+$/.test(value.text)) return password || value.text.length >= 8;
  if (tight || /[A-Za-z].*\d|\d.*[A-Za-z]|\w[!@#$%^&*]/.test(value.text.slice(0, 200))) return true;
  return endsLine(text, value) && (password || variable || value.text.length >= 8);
}

/** `--password word`, `define('DB_PASSWORD', 'word')` and `the password is hunter2`. */
function isArgument({ text, name, start }: Named, gap: string, value: Value): boolean {
  if (looksScrambled(value.text)) return true;
  if (value.text.startsWith('-') || (!value.quoted && isExpression(value.text))) return false;
  if (/^(?:id|type)=/.test(value.text)) return false;
  if (looksRandom(value.text)) return !isDigest(value.text) || /^[-_]/.test(name);
  if (gap.includes(','))
    return (
      name.startsWith('--') ||
      text.endsWith("fill('#", start) ||
      (name === name.toUpperCase() &&
        /\( ?.$/.test(text.slice(start - 3, start)) &&
        /[a-z\d]/.test(value.text))
    );
  const prose = /^(?:and|the|for|flag|option|argument|with|was|instead|when|that)$/.test(
    value.text,
  );
  const declared = DECLARES.test(text.slice(Math.max(0, start - 16), start));
  if (
    name.startsWith('--') ||
    declared ||
    /^-?(?:(?:store|key|require)pass|masterauth|bindpw|rootpw|auth_pass)$/.test(name)
  )
    return !prose && !/^[A-Z_]+$/.test(value.text);
  if (!/pass(?:word|phrase)$/i.test(name)) return false;
  if (/\s/.test(value.text)) return /\bis\b/.test(gap) && /^\w/.test(value.text);
  if (
    value.quoted &&
    (/^PASSWORD$|[a-z]Password$/.test(name) ||
      gap.trim() ||
      SQL_ROLE.test(text.slice(Math.max(0, start - 80), start)))
  )
    return true;
  return (
    !namesAlgorithm(value.text) &&
    value.text.length >= 6 &&
    /[A-Za-z]/.test(value.text) &&
    /\d/.test(value.text)
  );
}

/** A password of several words, on a YAML line of its own. */
function findPhrase(
  { text, name, start }: Named,
  assigns: string,
  first: Value,
): Value | undefined {
  const ownLine = /(?:^|\n)[ -]*$/.test(text.slice(Math.max(0, start - 40), start));
  const words =
    assigns === ': ' &&
    ownLine &&
    /pass(?:word|phrase)$/.test(name) &&
    matchAt(PHRASE, text, first.start);
  return words ? { ...first, end: first.start + words.length, text: words } : undefined;
}

function endsLine(text: string, value: Value): boolean {
  return value.end === text.length || matchAt(LINE_END, text, value.end) !== '';
}

/** The indented lines of a YAML block scalar. */
function findBlock(text: string, from: number): Value | undefined {
  BLOCK_LINE.lastIndex = from;
  const [opening, indent] = BLOCK_LINE.exec(text) ?? [];
  if (!opening || !indent) return undefined;
  const start = from + opening.length;
  let end = start + matchAt(REST_OF_LINE, text, start).length;
  while (text.startsWith(indent, end + 1)) end += 1 + matchAt(REST_OF_LINE, text, end + 1).length;
  return { start, end, text: text.slice(start, end), quoted: true };
}
