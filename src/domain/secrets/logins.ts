// Passwords that are known by standing beside an account, or in a call that takes one.

import { regex } from '../text.ts';
import { findSigned, standsOut } from './nearby.ts';
import { eachMatch, matchAt, type SecretSpan } from './span.ts';
import { isDigest, isLiteral, looksLikeKey, looksLikePassword } from './values.ts';

const AFTER_ADDRESS = regex`/@(?:[\w-]{1,63}(?:\.[a-z]{2,20}){1,4}|[\d.]{7,15})[\`*]{0,2}
  (?: \/\/ | ?[/|] ?|:|,? (?:with|and) )/g`;
// Anything may stand so beside an address, so only a word with a digit and a sign counts.
const BESIDE_ADDRESS = regex`/@[\w-]{1,63}(?:\.[a-z]{2,20}){1,4}(?: (?:[-–→]|[-=]>) |,? |\t|\r?\n)
  (?=\S{0,64}\d)([\w!#$%^&*+?~-]{7,64})(?=\s|$)/g`;
const AFTER_USER = regex`/(?:log ?in|sign ?in|account|credentials|creds|[/:]pass(?:word)?)
  (?: is| are| as| with|:){1,2} \`?[\w.-]{1,40}\`?(?: ?\/ ?|:| with | and | pass )/gi`;
// Many programs take an account and its password so. A lookbehind that opened an alternative would
// be tried at every character, and make this three times as slow.
const AFTER_OPTION = regex`/(?: -[uUA] | --(?:user|auth|(?:\w{1,9}-)?creds)[ =]|(?:LOGIN|
  USERS?|USERINFO)=|
  auth:? |\b(?:btoa|Buffer\.from)\(|echo -n |
  bundle config (?:\S{1,80} ){1,3})["']?[\w.@-]{1,60}(?:[:,%]|["']? -[pP] )|
  [ ]\/u:\S{1,60} \/p:| -pw |
  \bnet user \S{1,60} |;P:|<<< |\bp\/w:? |IDENTIFIED BY |\bAUTH |\bon >|snmp-server community |
  http-basic\.\S{1,80} \S{1,80} |\bcf auth \S{1,80} |
  (?:root|admin)(?<=(?:^|\n)(?:root|admin))[:/]|\buser \S{1,60} pass |\b(?:root|admin) \/ /g`;
// A network device says first how a secret is encoded, as in `secret 0`.
const AFTER_WORDS = regex`/\bLOGIN \S{1,60} |AUTH PLAIN |C: PASS |\bsecret \d |
  PRAGMA (?:re)?key ?= ?|sp_addlogin '\S{1,60}', ?|\blogin \S{1,60} \/ /g`;
// This is quicker to find, and to compile.
const RARE_LEADS = /LOGIN |PLAIN |PASS |secret |PRAGMA|login /;
// A proxy's address, port, user and password, or "u: … p: …".
const AFTER_PORT = /:(?:\d{2,5}:(?<=\.\d{1,3}:\d+:)\w{1,40}:|(?<=\bu:) ?\S{1,60} p: )/g;
// A connection string with no scheme, and "use … to log in".
const BEFORE_HOST = /@(?<=(?:^|[\s"'=])\w{1,40}:([^\s:@"'/]{7,64})@)[\w.-]{1,100}(?::\d|\/\w)/g;
const BEFORE_LOGIN = /(?<=\b(?:use|try|with) ["'`]?([^\s"'`]{7,64}))["'`]? to (?:log|sign) ?in/gi;
const ORACLE =
  /(?:\bCONNECT |sqlplus|expdp|impdp|jdbc:oracle:\w{1,9}:) ?\w{1,40}\/([^\s@"']{3,64})/g;
const WORD = /[`"']?([^\s`"']{1,64})/y;
const CALL = regex`/(?:jwt\.(?:sign|verify|encode|decode)|createHmac|hmac\.new|Fernet|getConnection|
  [lL]ogin|signIn\w{0,30}|authenticate|Credentials?|[a-z]Auth|[sS]etPassword|\.password|auth = |
  auth\.basic|basic_auth|OAuth\w{0,12}|mysqli|[._>]connect|PDO|Sequelize|WiFi\.begin|superuser|
  bcrypt\.\w{1,12}|Hash::make|password_hash|cookieParser|KeySpec|KeyFor|Wallet|
  AES\.new|[cC]ipheriv|Client|Bot|bot\.run|Twilio|algoliasearch)\(/g`;
const TAKES_KEY = /AES|ipheriv|Client|[Bb]ot|Twilio|algolia|Wallet/;
const TAKES_NAME_FIRST = /connect|mysqli|PDO|Sequelize|superuser|WiFi|auth = /;
const ENDS_IN_PASSWORD = /getConnection|[lL]ogin|signIn|Credential|Auth|auth[ ._]/;
const ARGUMENTS = /(?:[^\n()]|\([^\n()]{0,100}\)){0,300}/y;
const STRING = /(["'])([^"'\s]{7,200})\1/g;

export function findLogins(text: string, spans: SecretSpan[]): void {
  const passwordAfter = ({ index, 0: lead }: RegExpExecArray): void => {
    const from = index + lead.length;
    WORD.lastIndex = from;
    const [whole = '', word = ''] = WORD.exec(text) ?? [];
    const password = word.replace(/[.,;)]+$/, '');
    // After a colon or a bare slash, it may be a path on that host.
    const path = /\S[:/]$/.test(lead) && /^[a-z\d_@-]+$/.test(password) && isRemote(text, index);
    const start = from + whole.length - word.length;
    // After `account / `, an accent or the dot in `Summer.2024` is no sign of prose or code.
    const plain = lead.endsWith('/ ')
      ? password.replace(/[À-ÿ]/g, 'a').replace(/\.(?=\d+\W?$)/, '_')
      : password;
    if (!path && isLiteral(password) && looksLikePassword(plain))
      spans.push([start, start + password.length]);
  };
  if (text.includes('@')) {
    eachMatch(AFTER_ADDRESS, text, passwordAfter);
    eachMatch(BESIDE_ADDRESS, text, ({ index, 0: found, 1: word = '' }) => {
      const end = index + found.length;
      if (/[!#$%^&*]/.test(word) && standsOut(word, true)) spans.push([end - word.length, end]);
    });
  }
  const passwordBefore = ({ index, 0: after, 1: word = '' }: RegExpExecArray): void => {
    if (standsOut(word, after.startsWith('@'))) spans.push([index - word.length, index]);
  };
  if (text.includes('@')) eachMatch(BEFORE_HOST, text, passwordBefore);
  if (/(?:log|sign) ?in/i.test(text)) {
    eachMatch(BEFORE_LOGIN, text, passwordBefore);
    eachMatch(/log in\b/g, text, ({ index }) => findSigned(text, index, spans));
  }
  eachMatch(AFTER_USER, text, passwordAfter);
  eachMatch(AFTER_OPTION, text, passwordAfter);
  if (RARE_LEADS.test(text)) eachMatch(AFTER_WORDS, text, passwordAfter);
  if (text.includes(':')) eachMatch(AFTER_PORT, text, passwordAfter);
  if (/sqlplus|[xm]pdp|:oracle:|CONNECT /.test(text)) {
    eachMatch(ORACLE, text, ({ index, 0: found, 1: password = '' }) => {
      const end = index + found.length;
      if (isLiteral(password)) spans.push([end - password.length, end]);
    });
  }
  if (!text.includes('(')) return;
  eachMatch(CALL, text, ({ index, 0: name }) => {
    const from = index + name.length;
    const list = matchAt(ARGUMENTS, text, from);
    eachMatch(STRING, list, ({ index: at, 2: value = '' }) => {
      const isKey = looksLikeKey(value) && !isDigest(value);
      const mayBeChosen = !TAKES_KEY.test(name) && (at > 0 || !TAKES_NAME_FIRST.test(name));
      const followsAccount =
        ENDS_IN_PASSWORD.test(name) &&
        /["'], ?$/.test(list.slice(0, at)) &&
        at + value.length + 2 === list.length &&
        /\d/.test(value);
      const isChosen = followsAccount || (mayBeChosen && looksLikePassword(value));
      if (isLiteral(value) && (isKey || isChosen))
        spans.push([from + at + 1, from + at + 1 + value.length]);
    });
  });
}

function isRemote(text: string, at: number): boolean {
  return /\b(?:scp|rsync|sftp|git)\b[^\n]*$|:\/\/\S*$/.test(text.slice(Math.max(0, at - 200), at));
}
