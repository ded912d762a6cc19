// Says what the boundary blocked, and which flag opens it. A sandbox only makes a call fail, so
// all but hosts are recognised in what the command and its output mention.
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute } from 'node:path';
import { editRuleFor } from '../../agents/rules.ts';
import type { Blocked } from '../../domain/report.ts';
import { oneLine, shellQuote } from '../../domain/text.ts';
import { isInside, tildePath } from '../../os/paths.ts';
import { listeningPorts } from './hosts.ts';
import { isHidden, isWritable, type Policy } from './policy.ts';

const SCANNED = 100_000;
const PATHS = /(?<![\w./:-])(?:~|\$HOME|\$\{HOME\})?\/[^\s'"`‘’:;,()<>|&]+/g;
const NOT_READ = /No such file|Permission denied|not permitted|ENOENT|EACCES|EPERM/i;
const NOT_WRITTEN = /^.*(?:Read-only file system|EROFS).*$/gim;
const NOT_CONNECTED = /ECONNREFUSED|refused|Failed to connect|Couldn't connect/i;
const NO_SOCKET =
  /(?:listen|connect) EPERM|(?:socket|\.sock\b).*not permitted|AF_UNIX[\s\S]{0,400}not permitted/i;

export function blockedHost(entry: string): Blocked {
  return { what: `a connection to ${entry}`, flag: `--allow-host ${shellQuote(entry)}` };
}

export function blockedRead(path: string): Blocked {
  const what = `reading ${oneLine(tildePath(path), 200)}`;
  return { what, flag: `--allow-read ${shellQuote(path)}` };
}

export function blockedWrite(policy: Policy, path: string): Blocked {
  if (/\/\.git(?:\/|$)/.test(path))
    return { what: "a change to git's own files (belay commits the work)", flag: null };
  const what = `writing ${oneLine(tildePath(path), 200)}`;
  if (isInside(policy.root, path) || isHidden(policy, path)) return { what, flag: null };
  const wide = [homedir(), '/', '/tmp'].includes(dirname(path));
  // There, only a tool's own folder is worth opening.
  if (wide && !basename(path).startsWith('.')) return { what, flag: null };
  return { what, flag: `--allow ${shellQuote(editRuleFor(wide ? path : dirname(path)))}` };
}

export type FailedCommand = { command: string; output: string };

export function findBlocked(policy: Policy, { command, output }: FailedCommand): Blocked[] {
  const said = output.slice(-SCANNED);
  const all = `${command.slice(0, SCANNED)}\n${said}`;
  const pathsIn = (text: string): string[] =>
    (text.match(PATHS) ?? []).map((path) => path.replace(/^[^/]+/, homedir)).filter(isAbsolute);
  const mentions = (word: string | number): boolean => new RegExp(`\\b${word}\\b`).test(all);
  const unread = NOT_READ.test(said) ? pathsIn(all).filter((path) => isHidden(policy, path)) : [];
  const unwritten = pathsIn(said.match(NOT_WRITTEN)?.join('\n') ?? '').filter(
    (path) => !isWritable(policy, path),
  );
  const ports = NOT_CONNECTED.test(said)
    ? listeningPorts().filter((port) => !policy.ports.includes(port))
    : [];
  const variables = policy.hiddenVariables.filter((name) => /^\w+$/.test(name) && mentions(name));
  return [
    ...unread.map(blockedRead),
    // A shell names its own script before the path that failed.
    ...unwritten
      .filter((path) => !/^\/(?:usr\/)?bin\/\w+$/.test(path))
      .map((path) => blockedWrite(policy, path)),
    ...ports.filter(mentions).map((port) => blockedHost(`localhost:${port}`)),
    ...variables.map((name) => ({ what: `the variable ${name}`, flag: `--allow-env ${name}` })),
    ...(!policy.sockets && NO_SOCKET.test(said)
      ? [{ what: 'a unix socket', flag: '--allow-sockets' }]
      : []),
  ];
}

export function describeBlocked({ what, flag }: Blocked): string {
  return `belay's sandbox blocked ${what}.${flag ? ` The user can open that with ${flag}` : ''}`;
}
