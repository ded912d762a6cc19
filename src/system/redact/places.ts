// Credentials that are known by where they stand: in a URL, a header, or a well-known program's short option.
import { eachMatch, matchAt, type Span } from './span.ts';
import { isExpression, isLiteral, looksRandom, readValue } from './values.ts';

// The last `@` ends the user's part, since people leave an `@` in a password unescaped.
const USER_INFO = /:\/\/([^\s/:"'<>]{0,256})(?::([^\s"'<>]{1,512}))?@(?=[\w[$])/g;
const CLUE = /authorization|bearer |cookie|curl |mysql|mariadb|sshpass|login |redis-cli|mongo|identified by/gi;
const SCHEME = /\\{0,3}["']?\]?[ \t]?[:=,][ \t]{0,8}(?:f?\\{0,3}["'`])?(?:[A-Za-z][\w-]{2,19} (?=\S))?/y;
const CREDENTIAL = /[\w.~+/=:|-]*/y;
const COOKIES = /\\{0,3}["']?:[ \t]?(?:\\{0,3}["'])?(?=[\w.-]{1,80}=)/y;
const COOKIE_VALUES = /[^\n"'`\\]*/y;
const SAME_COMMAND = String.raw`(?:[^\n|;&]|(?<=\\)\n){0,400}?`;
const option = (flag: string): RegExp => new RegExp(`${SAME_COMMAND}(?<=\\s)${flag}`, 'y');
const USER_OPTION = option('(?:-u ?|--(?:proxy-)?user[ =])');
const GLUED_PASSWORD = option('-p(?=\\S)');
const PASSWORD_OPTION = option('-p ');
const OPTIONS: Record<string, RegExp> = {
  mysql: GLUED_PASSWORD,
  mariadb: GLUED_PASSWORD,
  sshpass: / -p ?/y,
  'login ': PASSWORD_OPTION,
  mongo: PASSWORD_OPTION,
  'redis-cli': option('-a '),
  'identified by': / (?=["'])/y,
};

export function findPlaces(text: string, spans: Span[]): void {
  if (text.includes('@')) eachMatch(USER_INFO, text, (match) => findInUrl(match, spans));
  eachMatch(CLUE, text, ({ index, 0: found }) => {
    const span = findAfter(found.toLowerCase(), text, index + found.length);
    if (span) spans.push(span);
    return span?.[1];
  });
}

function findInUrl({ index, 1: user = '', 2: password }: RegExpExecArray, spans: Span[]): void {
  const start = index + '://'.length;
  if (user.length >= 20 && looksRandom(user)) spans.push([start, start + user.length]);
  // `host:8080/@scope/name` is a port and a path.
  if (!password || /^\d{1,5}[/?#]/.test(password)) return;
  if (password.length < 3 || isLiteral(password)) {
    spans.push([start + user.length + 1, start + user.length + 1 + password.length]);
  }
}

function findAfter(clue: string, text: string, from: number): Span | undefined {
  switch (clue) {
    case 'authorization': {
      const scheme = matchAt(SCHEME, text, from);
      const known = /(?:bearer|basic|token|bot|key) $/i.test(scheme);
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
      return value && colon >= 0 && isLiteral(value.text.slice(colon + 1))
        ? [value.start + colon + 1, value.end]
        : undefined;
    }
    default: {
      const flag = OPTIONS[clue] && matchAt(OPTIONS[clue], text, from);
      const value = flag ? readValue(text, from + flag.length) : undefined;
      // `docker run --name mysql -p3306:3306` maps a port.
      return value && isLiteral(value.text) && !/^-|^[\d.]+:[\d:]+$/.test(value.text)
        ? [value.start, value.end]
        : undefined;
    }
  }
}

function credentialAt(text: string, start: number, certain: boolean): Span | undefined {
  const value = matchAt(CREDENTIAL, text, start);
  if (!isLiteral(value) || isExpression(value) || /^[A-Z_]+$|^tokens?\.?$/.test(value)) return undefined;
  const unlikeWord = value.length >= 20 || (value.length >= 6 && /\d|=$/.test(value));
  return certain || unlikeWord ? [start, start + value.length] : undefined;
}
