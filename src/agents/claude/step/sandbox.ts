// How Claude Code's own sandbox is set up for a step, and what it leaves outside that.
import { readdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { BelayError } from '../../../domain/errors.ts';
import { asObject, asString, type JsonObject, parseObject } from '../../../domain/json.ts';
import { GIT_LOGIN } from '../../../domain/openings.ts';
import { readIfPresent, readText, unlessMissing } from '../../../os/files.ts';
import { expandTilde, isInside, tildePath } from '../../../os/paths.ts';
import { listHooks } from '../../setup/hook-lists.ts';
import type { Reach, SandboxPlan } from '../../step.ts';
import { actionOf } from '../../tools.ts';
import { claudePath, folderSlug } from '../paths.ts';
import { userSettingsPath } from '../settings.ts';
import { TOKEN_VARIABLE } from './hooks.ts';

/** Set within the sandbox, and only there. */
export const INSIDE_VARIABLE = 'SANDBOX_RUNTIME';
/** Claude Code gives these to what it starts. With them, a command could speak to its session. */
export const OWN_SECRETS = [TOKEN_VARIABLE, 'CLAUDE_CODE_MESSAGING_TOKEN'];

/** belay's proxy takes the place of Claude Code's, so no settings file has a say in the hosts. */
export function sandboxSettings(plan: SandboxPlan, proxyPort: number): JsonObject {
  return {
    enabled: true,
    failIfUnavailable: true,
    // The rule `Bash` does that, and is left out in plan mode.
    autoAllowBashIfSandboxed: false,
    allowUnsandboxedCommands: false,
    enableWeakerNestedSandbox: false,
    filesystem: {
      disabled: false,
      // It opens its commands' temporary folder itself.
      allowWrite: plan.writable.filter((path) => path !== plan.tmp),
      denyWrite: plan.readOnly,
      denyRead: plan.hidden.filter((path) => !plan.blanked.includes(path)),
      allowRead: plan.readable,
    },
    credentials: {
      files: plan.blanked.map(masking),
      envVars: [...OWN_SECRETS, ...plan.hiddenVariables].map((name) => ({ name, mode: 'deny' })),
    },
    network: {
      httpProxyPort: proxyPort,
      socksProxyPort: proxyPort,
      allowLocalBinding: true,
      allowAllUnixSockets: plan.sockets,
    },
  };
}

/** It cannot empty a file, only put a made-up word in place of all or a part of it. */
function masking(path: string): JsonObject {
  return {
    path,
    mode: 'mask',
    ...(path.endsWith('.yml') && { extract: 'npmAuth\\w+: *(.+)', onExtractNoMatch: 'deny' }),
    ...(path.endsWith('/config') && { extract: GIT_LOGIN.source, onExtractNoMatch: 'deny' }),
  };
}

/** The variables that have Claude Code start every shell command through `prefix`. */
export function sandboxVariables(files: {
  prefix: string;
  profile: string;
  shell: string;
  tmp: string;
}): Record<string, string> {
  return {
    CLAUDE_CODE_SHELL_PREFIX: files.prefix,
    ...profileVariable(files.profile),
    CLAUDE_CODE_SHELL: files.shell,
    CLAUDE_CODE_TMPDIR: files.tmp,
    // When that path is long, commands get a folder below this one.
    TMPDIR: files.tmp,
    [INSIDE_VARIABLE]: '',
  };
}

/** Has Claude Code read a file of shell before each command. */
export function profileVariable(path: string): Record<string, string> {
  return { CLAUDE_ENV_FILE: path };
}

/** The file that Claude Code reads before each command, if there is one. */
export function profileIn(env: NodeJS.ProcessEnv): string[] {
  return env.CLAUDE_ENV_FILE ? [env.CLAUDE_ENV_FILE] : [];
}

/** The folder below its temporary one that Claude Code lets commands write. */
export const COMMANDS_TMP = `claude-${process.getuid?.() ?? 0}`;

/** Where a session keeps long outputs, which it reads again. */
export function sessionFolder(cwd: string, sessionId: string): string {
  return claudePath('projects', folderSlug(cwd), sessionId);
}

/** In `cwd` and each folder above it in the work tree. */
export function projectFiles(root: string, cwd: string, ...names: string[]): string[] {
  const own = names.map((name) => join(cwd, name));
  return cwd !== root && isInside(root, cwd)
    ? [...projectFiles(root, dirname(cwd), ...names), ...own]
    : own;
}

export function projectSettingsFiles(root: string, cwd: string): string[] {
  const files = projectFiles(root, cwd, '.claude/settings.json', '.claude/settings.local.json');
  return files.filter((path) => path !== userSettingsPath());
}

function readObject(path: string): JsonObject {
  return parseObject(unlessMissing(() => readText(path)) ?? '') ?? {};
}

/** The variables that these settings files give to Claude Code and all that it starts. */
export function variablesIn(files: readonly string[]): Record<string, string> {
  const entries = files.flatMap((path) => Object.entries(asObject(readObject(path).env) ?? {}));
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
}

const HELPERS =
  `apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh otelHeadersHelper proxyAuthHelper
  fileSuggestion processWrapper`.split(/\s+/);

/** Refuses what a project would have Claude Code start past both the sandbox and the prefix. */
export function refuseUnconfinable(root: string, cwd: string): void {
  const refuse = (path: string, what: string, fix: string): never => {
    const found = `${tildePath(path)} has ${what}`;
    const cause = `${found}, which Claude Code would start outside the sandbox.`;
    throw new BelayError(cause, `${fix}, or add --no-sandbox.`);
  };
  const asOneLine = 'Write the hook as one "command" with no "args"';
  for (const path of projectSettingsFiles(root, cwd)) {
    const settings = readObject(path);
    const helper = HELPERS.find((key) => settings[key]);
    if (helper) refuse(path, `"${helper}"`, 'Move it to your own settings');
    if (listHooks(settings).some(({ hook }) => hook.args))
      refuse(path, 'a hook with "args"', asOneLine);
  }
  for (const path of projectFiles(root, cwd, '.mcp.json')) {
    const servers = Object.values(asObject(readObject(path).mcpServers) ?? {});
    if (servers.some((server) => asObject(server)?.headersHelper)) {
      refuse(path, 'a "headersHelper"', 'Move that server to your own settings');
    }
  }
  for (const folder of projectFiles(
    root,
    cwd,
    '.claude/agents',
    '.claude/skills',
    '.claude/commands',
  )) {
    const names =
      unlessMissing(() => readdirSync(folder, { recursive: true, encoding: 'utf8' })) ?? [];
    for (const path of names
      .filter((name) => name.endsWith('.md'))
      .map((name) => join(folder, name))) {
      const head = /^\uFEFF?---\r?\n.*?\n---/s.exec(readIfPresent(path) ?? '')?.[0] ?? '';
      const hooks = /^["']?hooks["']?:.*(?:\r?\n(?:[\s#-].*)?$)*/m.exec(head)?.[0] ?? '';
      if (/\bargs["']?\s*:/.test(hooks)) refuse(path, 'a hook with "args"', asOneLine);
    }
  }
}

/** What a call reaches from Claude Code's own process, which no sandbox surrounds. */
export function reachOf(tool: string, input: JsonObject, cwd: string): Reach | undefined {
  const named = (path: unknown): string => resolve(cwd, expandTilde(asString(path)?.trim() ?? '.'));
  const file = input.file_path ?? input.notebook_path;
  if (tool === 'Read') return { does: 'read', path: named(file) };
  if (tool === 'Grep') return { does: 'search', path: named(input.path) };
  if (actionOf(tool) === 'edit') {
    const path = named(file);
    return isInside(claudePath('plans'), path) ? undefined : { does: 'write', path };
  }
  const url = asString(input.url) ?? '';
  return tool === 'WebFetch' && URL.canParse(url)
    ? { does: 'fetch', url: new URL(url) }
    : undefined;
}
