// Secrets that are known by the format of the file that they were pasted from.
import { regex } from '../text.ts';
import { eachMatch, matchAt, type SecretSpan } from './span.ts';
import { isExpression, isLiteral, readValue } from './values.ts';

// host:port:database:user:password
const PGPASS = regex`/:(?:\d{4,5}|\*):(?:(?:\d{1,8}_)?[A-Za-z_][\w.-]{0,62}|\*):
  (?:[A-Za-z_][\w.@-]{0,62}|\*):((?:[^\s:\\"']|\\.){1,200})(?=["']|\s|$)/g`;
const NETRC = regex`/\b(?:login \S{1,200}|machine [\w-]{1,63}\.[\w.-]{1,200})\s{1,20}
  password (\S{1,500})/g`;
const DOCKER_LOGIN = /"auth\\?": ?\\?"([A-Za-z\d+/]{8,2000}={0,2})/g;
// An AWS key's secret half has no prefix, and often follows its id.
const AFTER_AWS_ID = /A[KS]IA[A-Z\d]{16}[\s"',:|]{1,12}([A-Za-z\d+/]{40})(?![\w+/])/g;
const JSON_WEB_KEY = /"(?:k|d|p|q|dp|dq|qi)": ?"([\w-]{20,2000})(?=")/g;
const KUBERNETES_SECRET = /\bkind\\?"?: ?\\?["']?Secret\b/;
// A line may begin with its number, and the sign of a diff or a quotation counts as an indent.
const DATA = regex`/(?<=^|[\n{,])(?: {0,8}\d{1,6}[\t→])?([ +>-]{0,40})\\?"?(?:data|stringData)\\?"?:
  [ ]{0,8}(?:#[^\n]{0,200})?(\{|\r?\n)/g`;
const YAML_LINE = regex`/((?: {0,8}\d{1,6}[\t→])?)((?:[+>]|-(?= {2}))? {0,200})
  ((?:["']?[\w.-]{1,253}["']?: +)?)([^\r\n]*)\r?\n?/y`;
const JSON_FIELD = /[\s,"'\\]{0,200}[\w.-]{1,253}\\?["']?: ?(?=[\w"'\\])/y;

export function findInFiles(text: string, spans: SecretSpan[]): void {
  const lastGroup = ({ index, 0: found, 1: secret = '' }: RegExpExecArray): void => {
    const end = index + found.length;
    if (isLiteral(secret)) spans.push([end - secret.length, end]);
  };
  eachMatch(PGPASS, text, lastGroup);
  if (/A[KS]IA/.test(text)) eachMatch(AFTER_AWS_ID, text, lastGroup);
  if (/machine |default login /.test(text)) eachMatch(NETRC, text, lastGroup);
  if (text.includes('"auths')) eachMatch(DOCKER_LOGIN, text, lastGroup);
  if (text.includes('"kty"')) eachMatch(JSON_WEB_KEY, text, lastGroup);
  if (!text.includes('Secret')) return;
  let offset = 0;
  for (const document of text.split(/(?=\n---)/)) {
    if (KUBERNETES_SECRET.test(document))
      for (const [start, end] of findData(document)) spans.push([offset + start, offset + end]);
    offset += document.length;
  }
}

/** Every value of a Secret is one, whatever its name. */
function findData(document: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  eachMatch(DATA, document, ({ index, 0: opening, 1: indent = '', 2: bracket }) =>
    bracket === '{'
      ? findInJson(document, index + opening.length, spans)
      : findInYaml(document, index + opening.length, indent.length, spans),
  );
  return spans;
}

function findInJson(text: string, from: number, spans: SecretSpan[]): number {
  let at = from;
  for (let name = matchAt(JSON_FIELD, text, at); name; name = matchAt(JSON_FIELD, text, at)) {
    const value = readValue(text, at + name.length);
    const isCode = !value.quoted && (isExpression(value.text) || !/[\d=]/.test(value.text));
    if (isLiteral(value.text) && !isCode) spans.push([value.start, value.end]);
    at = value.end;
  }
  return at;
}

function findInYaml(text: string, from: number, depth: number, spans: SecretSpan[]): number {
  for (let at = from; ; at = YAML_LINE.lastIndex) {
    YAML_LINE.lastIndex = at;
    const [line, number = '', indent = '', name = '', value = ''] = YAML_LINE.exec(text) ?? [];
    if (!line) return at;
    if (!(name || value) || value.startsWith('#')) continue;
    if (indent.length <= depth) return at;
    const start = at + number.length + indent.length + name.length;
    if (isLiteral(value.replace(/^["']|["']$/g, ''))) spans.push([start, start + value.length]);
  }
}
