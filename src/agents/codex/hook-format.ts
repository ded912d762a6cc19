// Codex's hooks are shaped like Claude Code's, but its tools have other names.
import { asObject, asObjects, asString, type JsonObject } from '../../domain/json.ts';
import { readArguments } from '../../os/process.ts';
import type { HookEvent, HookFormat } from '../hooks.ts';
import { asSessionId } from '../session-id.ts';
import { patchedFiles } from '../tools.ts';

export const QUESTION_TOOL = 'request_user_input';

export type Role = 'daemon' | 'server' | 'exec' | 'terminal';

/** What a Codex process is, by its arguments. */
export function roleOf(args: readonly string[]): Role {
  if (args.includes('app-server')) return args.includes('--managed-daemon') ? 'daemon' : 'server';
  return args.some((word) => ['exec', 'e', 'review'].includes(word)) ? 'exec' : 'terminal';
}

/** The daemon, or the process that keeps it up to date. */
export function isDaemon(args: readonly string[]): boolean {
  return roleOf(args) === 'daemon' || (args[1] === 'app-server' && args[2] === 'daemon');
}

export const ENTRYPOINTS: Record<Role, string> = {
  daemon: 'cli',
  terminal: 'cli',
  exec: 'sdk-exec',
  server: 'editor',
};

export const hooks: HookFormat = {
  caller(env) {
    const pid = Number(env.BELAY_HOOK_PARENT) || undefined;
    const role = roleOf(pid ? readArguments(pid) : []);
    return {
      agent: 'codex',
      pid,
      entrypoint: ENTRYPOINTS[role],
      attended: role !== 'exec',
      shared: role === 'daemon' || role === 'server',
    };
  },
  parse,
  format(reply) {
    if (reply.kind === 'block') return JSON.stringify({ decision: 'block', reason: reply.reason });
    if (reply.kind !== 'context') return '';
    const hookSpecificOutput = { hookEventName: 'SessionStart', additionalContext: reply.context };
    return JSON.stringify({ systemMessage: reply.notice, hookSpecificOutput });
  },
};

function parse(value: unknown): HookEvent | undefined {
  const payload = asObject(value);
  const sessionId = asSessionId(payload?.session_id);
  if (!payload || !sessionId) return undefined;
  const text = (key: string): string => asString(payload[key]) ?? '';
  const common = {
    sessionId,
    cwd: text('cwd'),
    transcriptPath: text('transcript_path') || undefined,
    agentId: text('agent_id') || undefined,
  };
  const name = payload.hook_event_name;
  switch (name) {
    case 'SessionStart':
      return { ...common, name, source: text('source') };
    case 'SessionEnd':
      return { ...common, name, reason: text('reason') };
    case 'Stop': {
      const lastMessage = text('last_assistant_message');
      const continued = payload.stop_hook_active === true;
      return { ...common, name, lastMessage, running: [], continued };
    }
    // The launcher passes on only a request that has failed.
    case 'PostModelRequest':
      return { ...common, name: 'StopFailure', error: '', message: text('error'), mayRetry: true };
    // The second is registered only for the tool that asks the person a question.
    case 'PermissionRequest':
    case 'PreToolUse': {
      const call = asCall(text('tool_name'), asObject(payload.tool_input) ?? {});
      return { ...common, name: 'PermissionRequest', ...call };
    }
    default:
      return undefined;
  }
}

/** A tool call under the names that belay uses. */
export function asCall(tool: string, input: JsonObject): { tool: string; input: JsonObject } {
  if (tool === QUESTION_TOOL)
    return { tool: 'AskUserQuestion', input: { questions: asObjects(input.questions) } };
  if (tool === 'exec_command') return { tool: 'Bash', input: { command: input.cmd } };
  if (tool !== 'apply_patch') return { tool, input };
  const patch = asString(input.command) ?? '';
  return { tool: 'Edit', input: { file_path: patchedFiles(patch).join(', '), patch } };
}
