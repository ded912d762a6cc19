// Turns a policy into a command line: bubblewrap on Linux, Seatbelt on macOS. The library's own
// manager keeps one policy for a whole process, so the parts below it are used instead.

import { readFileSync, writeFileSync } from 'node:fs';
import {
  cleanupBwrapMountPoints,
  wrapCommandWithSandboxLinux,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js';
import { wrapCommandWithSandboxMacOS } from '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js';
import { GIT_LOGIN } from '../../domain/openings.ts';
import { exportsOf, shellQuote } from '../../domain/text.ts';
import type { Command } from '../../os/exec.ts';
import { distPath } from '../../os/self.ts';
import { confinedPath, type Policy } from './policy.ts';
import { programOf } from './programs.ts';
import type { SandboxProxy } from './proxy.ts';

export { openProxy } from './proxy.ts';

// Where both sandboxes put the proxy on Linux.
const PROXY_PORT = 3128;
// With these, code in the work tree would be loaded into the programs that build the sandbox.
const LOADS_CODE = /^(?:LD_\w+|DYLD_\w+|BASH_ENV|PATH)$/;

/** Lines of bash that go first in any sandbox: the variables, and a relay for each local port. */
export function preamble({ variables, ports, writable }: Policy): string[] {
  // The sandbox would send private addresses past the proxy, where there is no network.
  const direct = 'localhost,127.0.0.1,::1';
  const lines = exportsOf({ ...variables, NO_PROXY: direct, no_proxy: direct });
  if (process.platform !== 'linux' || ports.length === 0) return lines;
  const socat = shellQuote(programOf('socat', writable));
  const relays = ports.flatMap((port) => {
    const to = `PROXY:127.0.0.1:localhost:${port},proxyport=${PROXY_PORT},nodelay`;
    const from = (kind: string): string =>
      `${socat} ${kind},fork,reuseaddr,nodelay,backlog=1024 ${to}`;
    const listens = `*:${port.toString(16).toUpperCase().padStart(4, '0')}\\ *`;
    return [
      `({ ${from(`TCP6-LISTEN:${port},ipv6only=0`)} || ${from(`TCP4-LISTEN:${port}`)}; ` +
        '} <&- >/dev/null 2>&1 &)',
      `for _ in {1..500}; do [[ $(/bin/cat /proc/net/tcp* 2>&-) == ${listens} ]] && break; ` +
        '/bin/sleep 0.005; done',
    ];
  });
  return [...lines, ...relays];
}

/** A command line that runs `script` with bash, confined. Dispose of it when nothing of it runs. */
export async function sandboxed(
  policy: Policy,
  proxy: SandboxProxy,
  script: string,
): Promise<{ line: string } & Disposable> {
  const { writable } = policy;
  const common = {
    command: [...preamble(policy), ...exportsOf({ TMPDIR: policy.tmp }), script].join('\n'),
    commandId: 'belay',
    binShell: programOf('bash', writable),
    needsNetworkRestriction: true,
    httpProxyPort: proxy.port,
    allowAllUnixSockets: policy.sockets,
    readConfig: {
      denyOnly: [],
      literalDenyOnly: policy.hidden.filter(
        (path) => process.platform === 'darwin' || !policy.blanked.includes(path),
      ),
      literalAllowWithinDeny: [...policy.readable, proxy.socket],
    },
    writeConfig: {
      allowOnly: ['/dev/null', '/dev/stdout', '/dev/stderr', '/dev/tty'],
      literalAllowOnly: writable,
      denyWithinAllow: [],
      literalDenyWithinAllow: policy.readOnly,
    },
  };
  if (process.platform === 'darwin') {
    const options = { ...common, allowLocalBinding: true, allowPty: true };
    return { line: wrapCommandWithSandboxMacOS(options), [Symbol.dispose]() {} };
  }
  const line = await wrapCommandWithSandboxLinux({
    ...common,
    maskedFileBinds: policy.blanked.map((realPath) => ({
      realPath,
      fakePath: standIn(realPath, policy.tmp),
    })),
    httpSocketPath: proxy.socket,
    socksSocketPath: proxy.socket,
    bwrapPath: programOf('bwrap', writable),
    socatPath: programOf('socat', writable),
    seccompConfig: { applyPath: distPath('sandbox', process.arch, 'apply-seccomp') },
    // It would search the driver's folder for files to protect, and that is not the work tree.
    ripgrepConfig: { command: '/bin/true' },
  });
  const pruner = [common.binShell, '-p', distPath('sandbox', 'prune-masks.sh')];
  return {
    line: [...(policy.sockets ? pruner.map(shellQuote) : []), line].join(' '),
    [Symbol.dispose]: () => cleanupBwrapMountPoints(),
  };
}

/** Git needs the rest of its config. That copy lies beside `tmp`, where no command can write. */
function standIn(path: string, tmp: string): string {
  if (!path.endsWith('/config')) return distPath('sandbox', 'empty');
  const withoutLogin = readFileSync(path, 'utf8').replace(
    new RegExp(GIT_LOGIN, 'g'),
    (all, login) => all.slice(0, -login.length).concat('hidden'),
  );
  writeFileSync(`${tmp}.git-config`, withoutLogin);
  return `${tmp}.git-config`;
}

/** The arguments travel as variables, since the sandbox's whole line must fit in one argument. */
export async function confine(
  policy: Policy,
  proxy: SandboxProxy,
  command: Command,
): Promise<Command & Disposable> {
  const given = Object.entries(command.env).filter(
    ([name]) => !policy.hiddenVariables.includes(name),
  );
  const late = Object.fromEntries(given.filter(([name]) => LOADS_CODE.test(name)));
  const words = command.argv.map((word, index) => [`BELAY_WORD_${index}`, word]);
  const script = [
    ...exportsOf({ ...late, PATH: confinedPath(late.PATH) }),
    `for ((i = 0; i < ${words.length}; i++)); do word=BELAY_WORD_$i; ` +
      `set -- "$@" "\${!word}"; unset $word; done`,
    'exec -- "$@"',
  ];
  const wrapped = await sandboxed(policy, proxy, script.join('\n'));
  const early = given.filter(([name]) => !LOADS_CODE.test(name));
  // At level 0, a bash whose input is a socket takes itself for a remote login and reads ~/.bashrc.
  const env = {
    ...policy.registries,
    ...Object.fromEntries([...early, ...words]),
    PATH: '/usr/bin:/bin',
    SHLVL: '1',
  };
  const argv = [programOf('bash', policy.writable), '-pc', `exec ${wrapped.line}`];
  return { ...wrapped, argv, cwd: command.cwd, env };
}
