// What the two ends of a session's file say: whose it is, and how far its turn has come.
import { statSync } from 'node:fs';
import { unlessFailing } from '../../../domain/errors.ts';
import type { JsonObject } from '../../../domain/json.ts';
import { asObject, asString, parseObject } from '../../../domain/json.ts';
import { readRange, withFile } from '../../../os/files.ts';
import { textOfParts } from '../../collector.ts';
import type { Activity } from '../../live.ts';
import { summariseRequest } from '../../tool-request.ts';
import { asCall } from '../hook-format.ts';

// Each is tried in turn, since a single record can be megabytes long.
const WINDOWS = [32 * 1024, 256 * 1024, 8 * 1024 * 1024];
const CACHE_LIMIT = 500;
const WANTED = /^.{0,80}"type":"(?:event_msg|response_item","payload":\{"type":"\w+_call)/;

export interface Head {
  cwd: string;
  version: string | undefined;
  /** The program that began the session, such as `codex-tui`. */
  originator: string;
  isSubagent: boolean;
  /** The session that a subagent works for. */
  rootId: string | undefined;
}

const heads = new Map<string, Head>();
const requests = new Map<string, string>();
const tails = new Map<string, { size: number; activity: Activity[] }>();

export function readHead(path: string): Head | undefined {
  return remembered(heads, path, (lines) => {
    const meta = asObject(parseObject(lines[0] ?? '')?.payload);
    return (
      meta && {
        cwd: asString(meta.cwd) ?? '',
        version: asString(meta.cli_version),
        originator: asString(meta.originator) ?? '',
        isSubagent: asObject(meta.source)?.subagent !== undefined,
        rootId: asString(meta.session_id),
      }
    );
  });
}

export function readFirstRequest(path: string): string | undefined {
  return remembered(requests, path, (lines) => {
    const first = activityOn(lines).find((entry) => entry.is === 'prompt' && entry.text);
    return first?.is === 'prompt' ? first.text : undefined;
  });
}

/** Undefined when there is no such file. */
export function readActivity(path: string): Activity[] | undefined {
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (size === undefined) return undefined;
  const known = tails.get(path);
  if (known?.size === size) return known.activity;
  let activity: Activity[] = [];
  for (const window of WINDOWS) {
    activity = activityOn(linesIn(path, Math.max(0, size - window), size));
    if (window >= size || activity.some(({ is }) => is === 'prompt')) break;
    if (window > (WINDOWS[0] ?? 0) && activity.some(({ is }) => is === 'call')) break;
  }
  if (tails.size >= CACHE_LIMIT) tails.clear();
  tails.set(path, { size, activity });
  return activity;
}

function remembered<T>(
  cache: Map<string, T>,
  path: string,
  find: (lines: string[]) => T | undefined,
): T | undefined {
  if (cache.size >= CACHE_LIMIT) cache.clear();
  for (const window of WINDOWS) {
    if (cache.has(path)) break;
    const found = find(linesIn(path, 0, window));
    if (found !== undefined) cache.set(path, found);
  }
  return cache.get(path);
}

/** A line that the range cuts through is no JSON object, and so drops out later. */
function linesIn(path: string, start: number, end: number): string[] {
  const read = (file: number): Buffer => readRange(file, start, Math.min(end, statSync(path).size));
  return unlessFailing(() => withFile(path, 'r', read).toString().split('\n')) ?? [];
}

function activityOn(lines: string[]): Activity[] {
  return lines.flatMap((line) => (WANTED.test(line) ? activitiesOf(parseObject(line) ?? {}) : []));
}

export function activitiesOf({ timestamp, payload }: JsonObject): Activity[] {
  const at = Date.parse(String(timestamp));
  const record = asObject(payload);
  if (!record || Number.isNaN(at)) return [];
  const id = asString(record.call_id) ?? '';
  switch (record.type) {
    case 'task_started':
      return [{ at, is: 'continued' }];
    case 'task_complete': {
      const error = asObject(record.error);
      return [error ? { at, is: 'failure', message: reasonIn(error) } : { at, is: 'turn-ended' }];
    }
    case 'turn_aborted':
      return [{ at, is: 'interrupted' }];
    case 'function_call':
    case 'custom_tool_call': {
      const given = parseObject(asString(record.arguments) ?? '') ?? { command: record.input };
      const { tool, input } = asCall(asString(record.name) ?? '', given);
      return [{ at, is: 'call', id, tool, summary: summariseRequest(tool, input) }];
    }
    case 'function_call_output':
    case 'custom_tool_call_output':
      return [{ at, is: 'result', id }];
    case 'item_completed': {
      const item = asObject(record.item) ?? {};
      const text = textOfParts(item.content);
      if (item.type === 'UserMessage') return [{ at, is: 'prompt', text, typed: true }];
      if (item.type === 'Plan') return [{ at, is: 'reply', text: `${item.text}`, final: false }];
      return item.type === 'AgentMessage' ? [{ at, is: 'reply', text, final: false }] : [];
    }
    default:
      return [];
  }
}

/** The message of a refused request is the provider's whole body. */
export function reasonIn({ message }: JsonObject): string {
  const text = asString(message) ?? 'Its turn failed.';
  return asString(asObject(parseObject(text)?.error)?.message) ?? text;
}
