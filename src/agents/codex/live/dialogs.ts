// A session's dialog, as a second client of the daemon sees it. The first answer closes it in both.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { asObject, asObjects, asString, type JsonObject } from '../../../domain/json.ts';
import { denialText } from '../../../domain/wait.ts';
import { waitUntil } from '../../../os/wait.ts';
import type { Dialog, Dialogs } from '../../live.ts';
import { hunksOf } from '../../spell-out.ts';
import { summariseRequest } from '../../tool-request.ts';
import { patchedFiles } from '../../tools.ts';
import { asCall, QUESTION_TOOL } from '../hook-format.ts';
import { type Daemon, joinDaemon, textInput } from './daemon.ts';

// It opens once every hook has returned. If none has by now, a hook or a reviewer has decided.
const OPENING_MS = 10_000;

type DialogCall = { tool: string; input: JsonObject };

interface PendingDialog extends DialogCall {
  id: unknown;
  params: JsonObject;
  /** Undefined for a dialog that only its terminal may answer. */
  result?(allowed: boolean, answers: string[]): JsonObject;
}

export const dialogs: Dialogs = {
  async join({ sessionId, agentId, tool, input, cwd }) {
    const threadId = agentId ?? sessionId;
    const requests: JsonObject[] = [];
    const items = new Map<unknown, JsonObject>();
    const resolved = new Set<unknown>();
    const closing = new AbortController();
    let asked: PendingDialog | undefined;
    let wasAnswered = false;
    let isUnknown = false;
    const daemon = await joinDaemon(threadId, (message) => {
      const params = asObject(message.params) ?? {};
      if (params.threadId !== threadId) return;
      if (message.id !== undefined) requests.push(message);
      if (message.method === 'item/started') noteItems([params.item]);
      if (message.method === 'serverRequest/resolved') resolved.add(params.requestId);
      const isResolved = isUnknown
        ? message.method === 'serverRequest/resolved'
        : resolved.has(asked?.id);
      if (message.method === 'turn/completed' || isResolved) closing.abort();
    });
    function noteItems(some: unknown): void {
      for (const item of asObjects(some)) items.set(item.id, item);
    }
    if (!daemon) return undefined;
    void daemon.closed.then(() => closing.abort());

    // Only the whole turn holds the change that a waiting request is about.
    const excludeTurns = tool !== 'Edit';
    const { thread } = await daemon.call('thread/resume', { threadId, excludeTurns });
    noteItems(asObjects(asObject(thread)?.turns).at(-1)?.items);
    if (asObject(asObject(thread)?.status)?.type !== 'active') closing.abort();
    const find = (): boolean => {
      const fitting = requests.flatMap(
        (one) => readRequest(one, { tool, input, cwd }, items) ?? [],
      );
      asked = fitting.find(({ id }) => !resolved.has(id));
      wasAnswered = !asked && fitting.length > 0;
      return fitting.length > 0 || closing.signal.aborted;
    };
    await waitUntil(find, { timeoutMs: OPENING_MS, everyMs: 20 });
    if (!asked && !wasAnswered && !closing.signal.aborted && (await isWaiting(daemon, threadId))) {
      // It shows a dialog of a kind that belay does not know.
      isUnknown = true;
    } else if (!asked) closing.abort();
    return {
      tool: asked?.tool ?? tool,
      input: asked?.input ?? input,
      closed: closing.signal,
      answer: asked && answerer(daemon, threadId, asked),
      [Symbol.asyncDispose]: daemon[Symbol.asyncDispose],
    };
  },
};

async function isWaiting(daemon: Daemon, threadId: string): Promise<boolean> {
  const { thread } = await daemon.call('thread/read', { threadId });
  return [asObject(asObject(thread)?.status)?.activeFlags ?? []].flat().length > 0;
}

function answerer(
  daemon: Daemon,
  threadId: string,
  { id, params, result }: PendingDialog,
): Dialog['answer'] {
  if (!result) return undefined;
  return async (answer, texts) => {
    try {
      // A refusal carries no words, so the reason goes ahead of it as a message.
      if (answer.kind !== 'deny' || !answer.reason?.trim()) return;
      const input = textInput(denialText(answer.reason));
      await daemon.call('turn/steer', { threadId, input, expectedTurnId: params.turnId });
    } finally {
      daemon.reply(id, result(answer.kind !== 'deny', texts));
    }
  };
}

/**
 * The request, if it is the one that the hook told of. Several can wait at once, and nobody may
 * approve one thing and allow another.
 */
function readRequest(
  { id, method, params: given }: JsonObject,
  hooked: DialogCall & { cwd: string },
  items: Map<unknown, JsonObject>,
): PendingDialog | undefined {
  const params = asObject(given) ?? {};
  const decide = (allowed: boolean): JsonObject => ({ decision: allowed ? 'accept' : 'decline' });

  if (method === 'item/commandExecution/requestApproval' && hooked.tool === 'Bash') {
    const { command, cwd, reason, networkApprovalContext, additionalPermissions } = params;
    if (scriptOf(asString(command) ?? '') !== hooked.input.command) return undefined;
    const input = { command, cwd, reason, network: networkApprovalContext, additionalPermissions };
    return { id, params, tool: 'Bash', input: filled(input), result: decide };
  }
  if (method === 'item/fileChange/requestApproval' && hooked.tool === 'Edit') {
    const changes = asObjects(items.get(params.itemId)?.changes);
    const named = patchedFiles(String(hooked.input.patch)).map((file) => resolve(hooked.cwd, file));
    if (changes.some(({ path }) => !named.includes(String(path)))) return undefined;
    const input = filled({ reason: params.reason, grantRoot: params.grantRoot });
    const result = changes.length > 0 ? decide : undefined;
    const call = callOfChanges(changes);
    return { id, params, tool: call.tool, input: { ...input, ...call.input }, result };
  }
  if (method === 'mcpServer/elicitation/request') {
    const meta = asObject(params._meta);
    if (
      meta?.codex_approval_kind !== 'mcp_tool_call' ||
      !isDeepStrictEqual(meta.tool_params ?? {}, hooked.input)
    )
      return undefined;
    const input = { request: params.message, ...asObject(meta.tool_params) };
    const result = (allowed: boolean): JsonObject => ({
      action: allowed ? 'accept' : 'decline',
      content: {},
    });
    return { id, params, tool: hooked.tool, input, result };
  }
  if (method !== 'item/tool/requestUserInput') return undefined;
  const call = asCall(QUESTION_TOOL, params);
  if (summariseRequest(call.tool, call.input) !== summariseRequest(hooked.tool, hooked.input))
    return undefined;
  const result = (_: boolean, texts: string[]): JsonObject => ({
    answers: Object.fromEntries(
      asObjects(params.questions).map((one, index) => [one.id, { answers: [texts[index]] }]),
    ),
  });
  return { id, params, ...call, result };
}

/** The request has a command as the quoted argument of a shell, and the hook has it bare. */
function scriptOf(command: string): string {
  return command
    .replace(/^\S+ -l?c /, '')
    .replace(
      /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs,
      (_, single, double, escaped) => single ?? escaped ?? double.replace(/\\([$`"\\])/g, '$1'),
    );
}

/** Each file's change is put as the call that reads as a diff. */
function callOfChanges(changes: JsonObject[]): DialogCall {
  const calls = changes.map(callOfChange);
  const [only] = calls.length === 1 ? calls : [];
  return only ?? { tool: 'Edit', input: { files: calls.map(({ input }) => input) } };
}

function callOfChange({ path: file_path, kind, diff }: JsonObject): DialogCall {
  const { type, move_path: to } = asObject(kind) ?? {};
  const edit = (fields: JsonObject): DialogCall => ({
    tool: 'Edit',
    input: filled({ file_path, ...fields }),
  });
  if (typeof diff !== 'string') return edit({ kind, diff });
  // For these two, `diff` is the whole file.
  if (type === 'add') return { tool: 'Write', input: { file_path, content: diff } };
  if (type === 'delete') return edit({ deletes: 'the whole file', hunks: hunksOf(diff, '') });
  if (type !== 'update') return edit({ kind, diff });
  const note = `\n\nMoved to: ${to}`;
  return edit({
    moves_to: to,
    replaces: to && to !== file_path && existsSync(String(to)) && 'the file that is there',
    hunks: to && diff.endsWith(note) ? diff.slice(0, -note.length) : diff,
  });
}

function filled(fields: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
}
