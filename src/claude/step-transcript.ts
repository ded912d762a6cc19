import { closeSync, existsSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseObject } from '../system/json.ts';
import { readStepRecord, type StepRecord } from './step-records.ts';

const CHUNK = Buffer.allocUnsafe(64 * 1024);
// Only a tool's output is longer, and a step needs none of that.
const LONGEST_LINE = 16 * 1024 * 1024;
const WANTED = [
  '"type":"assistant"',
  '"type":"cost-state"',
  '"queued_command"',
  '"role":"user","content":"',
  '"human"',
];
const ECHO = Buffer.from('{"type":"api-request');

/** Calls `onLine` for each whole line after `offset`, and returns the offset after the last. */
function readLines(path: string, offset: number, onLine: (line: Buffer) => void): number {
  if (sizeOf(path) <= offset) return offset;
  const descriptor = openSync(path, 'r');
  try {
    let parts: Buffer[] = [];
    let lineStart = offset;
    for (let position = offset; ; ) {
      const chunk = CHUNK.subarray(0, readSync(descriptor, CHUNK, 0, CHUNK.length, position));
      if (chunk.length === 0) return lineStart;
      let from = 0;
      for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, from)) {
        const last = chunk.subarray(from, end);
        if (position + end - lineStart <= LONGEST_LINE) onLine(parts.length ? Buffer.concat([...parts, last]) : last);
        parts = [];
        from = end + 1;
        lineStart = position + from;
      }
      position += chunk.length;
      if (position - lineStart <= LONGEST_LINE) parts.push(Buffer.from(chunk.subarray(from)));
    }
  } finally {
    closeSync(descriptor);
  }
}

function recordIn(line: Buffer): StepRecord | undefined {
  if (line.subarray(0, ECHO.length).equals(ECHO) || !WANTED.some((mark) => line.includes(mark))) return undefined;
  const record = parseObject(line.toString());
  return record && readStepRecord(record);
}

/** What a session did before this process took it up. */
export interface History {
  /** It has a message, without which Claude Code cannot resume it. */
  begun: boolean;
  responseIds: Set<string>;
  /** Where Claude Code's own total will start. */
  carriedUsd: number;
  /** The system prompt that it recorded holds the text that was asked about. */
  hasSystemText: boolean;
  /** The length of each of its files. */
  sizes: Map<string, number>;
}

export function readHistory(path: string | undefined, systemText: string): History {
  const sizes = new Map((path ? filesOf(path) : []).map((file) => [file, sizeOf(file)]));
  const history: History = { begun: false, responseIds: new Set(), carriedUsd: 0, hasSystemText: false, sizes };
  if (!path) return history;
  const spelled = Buffer.from(JSON.stringify(systemText).slice(1, -1));
  readLines(path, 0, (line) => {
    history.begun ||= line.includes('"type":"user"');
    history.hasSystemText ||= line.includes(spelled);
    const record = recordIn(line);
    if (record?.is === 'response') history.responseIds.add(record.id);
    if (record?.is === 'cost') history.carriedUsd = record.usd;
  });
  return history;
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

/** A session's transcript, and its subagents'. */
function filesOf(path: string): string[] {
  const folder = join(path.replace(/\.jsonl$/, ''), 'subagents');
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return [path, ...names.filter((name) => name.endsWith('.jsonl')).map((name) => join(folder, name))];
}

/** Returns a reader of what a session's files have gained since its last call, or since they had `sizes`. */
export function followTranscript(path: string, sizes: ReadonlyMap<string, number> = new Map()): () => StepRecord[] {
  const offsets = new Map(sizes);
  return () => {
    const records: StepRecord[] = [];
    const keep = (line: Buffer): void => {
      const record = recordIn(line);
      if (record) records.push(record);
    };
    for (const file of filesOf(path)) offsets.set(file, readLines(file, offsets.get(file) ?? 0, keep));
    return records;
  };
}
