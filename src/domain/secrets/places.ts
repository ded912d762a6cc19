// Credentials that are known by where they stand: in a URL, a header, or a well-known program's
// short option.
import { regex } from '../text.ts';
import { eachMatch, matchAt, type SecretSpan } from './span.ts';
import {
  isExpression,
  isLiteral,
  looksLikePassword,
  looksRandom,
  looksScrambled,
  readValue,
} from './values.ts';

// The last `@` ends the user's part, since people leave an `@` in a password unescaped.
const USER_INFO = /:\/\/([^\s/:"'<>]{0,256})(?::([^\s"'<>]{1,512}))?@(?=[\w[$])/g;
// Angle brackets mostly mark a placeholder, or end the URL.
const ANGLED_PASSWORD = /:\/\/[^\s/:"'<>]{1,256}:([^\s"']{12,64})@(?=\w)/g;
// After a user's name, as in an htpasswd or shadow file. Compose files double each `$`.
const PASSWORD_HASH = regex`/[: ](?:\$\$?(?:apr1|2[abxy]|[156y])\$[\w./$=]{20,200}|
  (?:\$argon2id?|pbkdf2_sha256)\$[\w+/$=,]{40,200}|\{S?SHA\}[A-Za-z\d+/]{26,100}={0,2})/g`;
const CLUE = regex`/authorization|bearer |cookie|curl |mysql|mariadb|sshpass|login |redis-cli|mongo|
  identified (?:with \w{1,40} )?by|sqlcmd|openssl enc|smbclient|net use |7z |rabbitmqctl |
  mc alias set |snmp(?:walk|get)|https? -a|--from-literal|\bauth (?=[\w-]{16})|zip |
  ldap[a-z]{3,6} |
  secret set |secret-string|put-parameter|securestring |-pass(?:in|out|word)? |auth=?\(|
  echo |@tcp\(|
  htpasswd |vault login |bundle_(?=\w{1,60}__)|[?&](?:appid|code)=|hooks?\/|
  operator unseal |nuget push |-keychain|-generic-password|ssh-keygen |signtool |unrar |
  -encrypt[= ]|service install |secrets set |security import /gi`;
// Apart from the others, since a pattern that heeds case steps over most of a text.
const RARE_CLUES = /printf |yes |@unix\(|useradd |::add-mask::|wpa_passphrase |sonar\.login/g;
const SCHEME = regex`/\\{0,3}["']?\]?(?:[ \t]?[:=,](?: ?"value":)?| (?=["']))[ \t]{0,8}\[?
  (?:f?\\{0,3}["'\`])?(?:[A-Za-z][\w-]{2,19}(?: |%20)(?:["'] ?\+ ?["'])?(?=\S))?/y`;
const CREDENTIAL = /[\w.~+/=:|-]*/y;
const COOKIES = /\\{0,3}["']?:[ \t]?(?:\\{0,3}["'])?(?=[\w.-]{1,80}=)/y;
const COOKIE_VALUES = /[^\s"'`\\]*(?:(?<=[;,]) [^\s"'`\\]+){0,100}/y;
const SAME_COMMAND = String.raw`(?:[^\n|;&]|(?<=\\)\n){0,400}?`;
const option = (flag: string): RegExp => new RegExp(`${SAME_COMMAND}(?<=\\s)${flag}`, 'y');
const DIGEST_RESPONSE = option('response=');
const USER_OPTION = option('(?:-[sSkLfv]{0,4}u ?|-E |--(?:proxy-)?user[ =])');
const COOKIE_OPTION = option(`(?:-b|--cookie) (?=["']?[\\w.-]{1,80}=)`);
const INTO_LOGIN = regex`/["']? ?\| ?(?:sudo -\w{0,3}S|(?:sudo )?(?:chpasswd|passwd)|[^\n|
  ;&]{0,200}?(?:--password-stdin|--with-token| secret (?:put|set|create) | env add ))/y`;
const GLUED_PASSWORD = option('-p(?=\\S)');
const PASSWORD_OPTION = option('-p ');
const LOGIN_OPTION = new RegExp(`(?=(?:\\S{1,200} )?(?:-|\\\\\\n))${PASSWORD_OPTION.source}`, 'y');
const HTPASSWD_FLAGS = /(?:-[A-Za-z\d]{1,12} (?:(?<=[Cr] )\d{1,9} )?){1,6}/y;
const ARGUMENT = /[^\s|;&<>]{1,200} (?=[^\s|;&<>])/y;
const VAULT_TOKEN = /(?:-[\w-]{1,30}(?:=\S{1,200})? ){0,6}(?=[^\s=]{1,500}(?:\s|$))/y;
const OPTIONS: Record<string, RegExp> = {
  mysql: GLUED_PASSWORD,
  mariadb: GLUED_PASSWORD,
  sshpass: / -p ?/y,
  mongo: PASSWORD_OPTION,
  'redis-cli': option('-a '),
  sqlcmd: option('-P ?'),
  'zip ': option('-P '),
  ldap: option('-w '),
  'secret set ': option('(?:--body[ =]|--value[ =]|-b ?)'),
  'nuget push ': option('-k '),
  '-generic-password': option('-w '),
  'ssh-keygen ': option('-[NP] '),
  'signtool ': option('/p '),
  'security import ': option('-P '),
  'unrar ': GLUED_PASSWORD,
  'useradd ': PASSWORD_OPTION,
  'sonar.login': /=/y,
  '-keychain': PASSWORD_OPTION,
  '::add-mask::': /(?=\S)/y,
  'wpa_passphrase ': /(?:"[^"\n]{1,40}"|\S{1,40}) (?=\S{8,64}(?:\n|$| [|>]))/y,
  'secret-string': /[ =]/y,
  'put-parameter': option('--value[ =]'),
  'securestring ': /(?:-String )?(?=["'])|-String /y,
  '-pass ': /["']?pass:/y,
  'auth(': /["'][^\n"']{0,80}["'], ?(?=["'])/y,
  'identified by': / (?=["'])/y,
  'openssl enc': option('-[kK] '),
  smbclient: option(`-U ?["']?[\\w.\\\\/-]{1,60}%`),
  'net use ': option('/user:\\S{1,80} (?!/)'),
  '7z ': GLUED_PASSWORD,
  'rabbitmqctl ': /(?:add_user|change_password) \S{1,80} /y,
  'mc alias set ': /(?:\S{1,200} ){3}/y,
  snmp: option('(?:-c ?|-[AX] )'),
  'http -a': / [\w.@-]{1,80}:/y,
};
const TAKES_TWO = /^(?:snmp|ssh-keygen )$/;

export function findPlaces(text: string, spans: SecretSpan[]): void {
  if (text.includes('@')) {
    eachMatch(USER_INFO, text, (match) => findInUrl(match, spans));
    eachMatch(ANGLED_PASSWORD, text, ({ index, 0: found, 1: password = '' }) => {
      const end = index + found.length - 1;
      if (/[<>]/.test(password) && looksScrambled(password))
        spans.push([end - password.length, end]);
    });
  }
  eachMatch(
    PASSWORD_HASH,
    text,
    ({ index, 0: found }) => void spans.push([index + 1, index + found.length]),
  );
  const visit = (found: string, index: number): number | undefined => {
    const clue = plainClue(found);
    const span = findAfter(clue, text, index + found.length);
    if (span) spans.push(span);
    const second = span && TAKES_TWO.test(clue) && findAfter(clue, text, span[1]);
    if (second) spans.push(second);
    const jar = found === 'curl ' && optionValue(COOKIE_OPTION, text, index + found.length);
    if (jar) spans.push(jar);
    return span?.[1];
  };
  eachMatch(CLUE, text, ({ index, 0: found }) => visit(found, index));
  eachMatch(RARE_CLUES, text, ({ index, 0: found }) => visit(found, index));
}

/** One spelling for the clues that have several. */
function plainClue(found: string): string {
  const varying =
    /(?<=^ldap|^snmp).*|(?<=^-pass)(?:in|out|word)|(?<=^identified )with \w+ |(?<=^http)s|=/;
  return found.toLowerCase().replace(varying, '');
}

function findInUrl(
  { index, 1: user = '', 2: password }: RegExpExecArray,
  spans: SecretSpan[],
): void {
  const start = index + '://'.length;
  if (user.length >= 20 && looksRandom(user)) spans.push([start, start + user.length]);
  // `host:8080/@scope/name` is a port and a path.
  if (!password || /^\d{1,5}[/?#]/.test(password)) return;
  if (password.length < 3 || (isLiteral(password) && !/^pass(?:word)?$/i.test(password))) {
    spans.push([start + user.length + 1, start + user.length + 1 + password.length]);
  }
}

function findAfter(clue: string, text: string, from: number): SecretSpan | undefined {
  switch (clue) {
    case 'authorization': {
      const scheme = matchAt(SCHEME, text, from);
      const known = /(?:bearer|basic|token|bot|key) $/i.test(scheme);
      if (/digest $/i.test(scheme)) return optionValue(DIGEST_RESPONSE, text, from);
      return scheme ? credentialAt(text, from + scheme.length, known) : undefined;
    }
    case 'bearer ':
      return credentialAt(text, from, false);
    case 'cookie': {
      const start = from + matchAt(COOKIES, text, from).length;
      return start > from ? [start, start + matchAt(COOKIE_VALUES, text, start).length] : undefined;
    }
    case 'curl ': {
      const flag = matchAt(USER_OPTION, text, from);
      const value = flag ? readValue(text, from + flag.length) : undefined;
      const colon = value?.text.indexOf(':') ?? -1;
      // Many APIs take the key as the user's name, with no password.
      if (value && colon >= 16 && looksRandom(value.text.slice(0, colon)))
        return [value.start, value.end];
      return value && colon >= 0 && isLiteral(value.text.slice(colon + 1))
        ? [value.start + colon + 1, value.end]
        : undefined;
    }
    case 'yes ':
    case 'printf ':
    case 'echo ': {
      const start = from + matchAt(/-[ne]{1,2} |["']?%s(?:\\n)?["']? /y, text, from).length;
      // Only a short value is looked for, so that a run of these is not read again and again.
      const value = readValue(text.slice(start, start + 300), 0);
      const piped = isLiteral(value.text) && matchAt(INTO_LOGIN, text, start + value.end);
      return piped ? [start + value.start, start + value.end] : undefined;
    }
    case 'bundle_': {
      // Bundler keeps a host's `user:password` in a variable named after the host.
      const start = from + matchAt(/\w{1,120}(?:=|: )["']?/y, text, from).length;
      const login = start > from ? matchAt(/[\w.@-]{1,80}:(?!\/)[^\s"']{1,200}/y, text, start) : '';
      return login && isLiteral(login.slice(login.indexOf(':') + 1))
        ? [start, start + login.length]
        : undefined;
    }
    case 'htpasswd ':
      return htpasswdPassword(text, from);
    case 'vault login ': {
      const {
        start,
        end,
        text: token,
      } = readValue(text, from + matchAt(VAULT_TOKEN, text, from).length);
      const unlikeWord =
        /^[\w.][\w.-]{7,}$/.test(token.slice(0, 500)) && /\d/.test(token.slice(0, 500));
      return unlikeWord && isLiteral(token) ? [start, end] : undefined;
    }
    case '?appid':
    case '&appid': {
      // Elsewhere an app's id is public, and is a number, a name or a UUID.
      const key = matchAt(/[a-f\d]{32}\b|[A-Z\d]{6}-[A-Z\d]{10}\b/y, text, from);
      return key ? [from, from + key.length] : undefined;
    }
    case '?code':
    case '&code':
    case '-encrypt':
    case '-encrypt ':
    case 'service install ':
    case 'hook/':
    case 'hooks/':
    case 'operator unseal ':
    case 'auth ':
      return randomAt(text, from);
    case 'secrets set ':
    case '--from-literal': {
      const start =
        from + matchAt(/[ =]?["']?[\w.][\w.:-]{0,79}(?:=|["']? )["']?/y, text, from).length;
      const word = matchAt(/[^\s"']{1,65}/y, text, start);
      const isChosen =
        start > from &&
        /create secret |secrets set $/.test(text.slice(Math.max(0, from - 300), from)) &&
        isLiteral(word) &&
        looksLikePassword(word);
      return isChosen ? [start, start + word.length] : randomAt(text, start);
    }
    case 'login ':
      return optionValue(LOGIN_OPTION, text, from) ?? randomAt(text, from);
    case '@unix(':
    case '@tcp(': {
      const end = from - clue.length;
      const password = /\w:([^\s"'`:]+)$/.exec(text.slice(Math.max(0, end - 100), end))?.[1];
      return password && isLiteral(password) ? [end - password.length, end] : undefined;
    }
    default:
      return OPTIONS[clue] && optionValue(OPTIONS[clue], text, from);
  }
}

/** `htpasswd -b FILE USER PASSWORD`, with no file after `-n`. */
function htpasswdPassword(text: string, from: number): SecretSpan | undefined {
  const flags = matchAt(HTPASSWD_FLAGS, text, from);
  if (!flags.includes('b')) return undefined;
  let start = from + flags.length;
  for (let before = flags.includes('n') ? 1 : 2; before > 0; before--) {
    const argument = matchAt(ARGUMENT, text, start);
    if (!argument || /^(?:to|with|and|is|for|flag|option) $/.test(argument)) return undefined;
    start += argument.length;
  }
  const value = readValue(text, start);
  return isLiteral(value.text) ? [value.start, value.end] : undefined;
}

function optionValue(flag: RegExp, text: string, from: number): SecretSpan | undefined {
  flag.lastIndex = from;
  if (!flag.test(text)) return undefined;
  const value = readValue(text, flag.lastIndex);
  // `docker run --name mysql -p3306:3306` maps a port.
  const isOther = /^-|^[\d.]+:[\d:]+$/.test(value.text) && !looksScrambled(value.text);
  return isLiteral(value.text) && !isOther ? [value.start, value.end] : undefined;
}

function randomAt(text: string, start: number): SecretSpan | undefined {
  const word = matchAt(/\w[\w+/=-]{15,500}/y, text, start);
  return /[A-Za-z\d]{12}/.test(word) && looksRandom(word)
    ? [start, start + word.length]
    : undefined;
}

function credentialAt(text: string, start: number, certain: boolean): SecretSpan | undefined {
  const value = matchAt(CREDENTIAL, text, start);
  if (
    !isLiteral(value) ||
    isExpression(value) ||
    /^[A-Z_]+$|^tokens?\.?$|^(?:realm|error|scope)=/.test(value)
  )
    return undefined;
  const unlikeWord = value.length >= 20 || (value.length >= 6 && /\d|=$/.test(value));
  return certain || unlikeWord ? [start, start + value.length] : undefined;
}
