// Where Codex keeps transcripts: sessions/YYYY/MM/DD/rollout-<time>-<thread>.jsonl, or the same
// name in archived_sessions. After a rewind a thread goes on in rollout-<time>-<thread>_<id>.jsonl.
// Where its compression is on, an old one has .zst added.
import { dirname } from 'node:path';
import { unlessFailing } from '../../../domain/errors.ts';
import { asObject, asObjects, type JsonObject, parseObject } from '../../../domain/json.ts';
import { DAY_MS } from '../../../domain/time.ts';
import { isFile, listEntries, readText } from '../../../os/files.ts';
import { LineFile } from '../../../os/json-lines.ts';
import { expandTilde } from '../../../os/paths.ts';
import {
  describeFile,
  fieldOfOpening,
  type RecordFile,
  type SkipFile,
  type TranscriptFile,
  transcriptsUnder,
} from '../../history.ts';
import { codexPath } from '../paths.ts';
import { CompressedLines, isCompressed } from './compressed.ts';

const FOLDERS = ['sessions', 'archived_sessions'];
const NAME = /(?:^|\/)rollout-[\dT-]{19}-([\da-f-]{36})(?:_([\da-f-]{36}))?[^/]*$/;

/** `start` is a place in its text. */
export function openRollout(path: string, start = 0): RecordFile {
  if (isCompressed(path)) return new CompressedLines(path, start);
  return Object.assign(new LineFile(path, '{"timestamp":'), { offset: start });
}

export function* recordsOf(path: string, offset = 0): Generator<JsonObject> {
  using file = openRollout(path, offset);
  for (let more = true; more; ) {
    const records: JsonObject[] = [];
    more = file.read((record) => records.push(record));
    yield* records;
  }
}

const heads = new Map<string, Map<string, string>>();

/** A short text in its first record, at any depth. */
export function fieldOfHead(path: string, name: string): string | undefined {
  if (!isCompressed(path)) return fieldOfOpening(path, name);
  if (heads.has(path)) return heads.get(path)?.get(name);
  const fields = new Map<string, string>();
  const first = unlessFailing(() => {
    const [record] = recordsOf(path);
    return record;
  });
  JSON.stringify(first, (key, value) => {
    if (typeof value === 'string' && value.length < 4096 && !fields.has(key))
      fields.set(key, value);
    return value;
  });
  if (heads.size > 1000) heads.clear();
  if (first) heads.set(path, fields);
  return fields.get(name);
}

export function listRollouts(skip?: SkipFile): TranscriptFile[] {
  const layout = { named: /\.jsonl(?:\.zst)?$/i };
  const left = skip && isStoredByHooks() ? skip : undefined;
  return FOLDERS.flatMap((folder) => transcriptsUnder(codexPath(folder), left, layout));
}

/** Whether belay has a Stop hook that the user has trusted. Codex names a hook by its place. */
function isStoredByHooks(): boolean {
  const textOf = (name: string): string =>
    (isFile(codexPath(name)) && unlessFailing(() => readText(codexPath(name)))) || '';
  const groups = asObjects(asObject(parseObject(textOf('hooks.json'))?.hooks)?.Stop);
  const index = groups.findIndex((group) => JSON.stringify(group).includes('belay-hook.sh'));
  return index >= 0 && textOf('config.toml').includes(`${codexPath('hooks.json')}:stop:${index}:0`);
}

export function threadOf(path: string): string | undefined {
  return NAME.exec(path)?.[1];
}

export function followsRewind(path: string): boolean {
  return NAME.exec(path)?.[2] !== undefined;
}

/** The folder of the Codex that wrote it. */
function homeOf(path: string): string | undefined {
  return /^(.+)\/(?:sessions\/\d{4}\/\d\d\/\d\d|archived_sessions)\/[^/]+$/.exec(path)?.[1];
}

export function profileOf(path: string): NodeJS.ProcessEnv {
  const home = homeOf(path);
  if (!home || (home === codexPath() && home === expandTilde('~/.codex'))) return {};
  return { CODEX_HOME: home };
}

/** The session that a subagent's file belongs to. */
export function parentIdOf(path: string): string | undefined {
  const parent = fieldOfHead(path, 'parent_thread_id');
  const session = parent && fieldOfHead(path, 'session_id');
  return session && session !== threadOf(path) ? session : parent;
}

/** The file with this id, among those of the Codex that wrote `beside`. */
export function findBeside(beside: string, id: string): TranscriptFile | undefined {
  for (const path of pathsBeside(beside))
    if (path.endsWith(`${id}.jsonl`) || path.endsWith(`${id}.jsonl.zst`)) return describeFile(path);
  return undefined;
}

/** Where its session went on after a rewind, and its subagents' files. */
export function laterFiles(path: string): TranscriptFile[] {
  const thread = threadOf(path);
  if (!thread || parentIdOf(path)) return [];
  return [...pathsBeside(path, firstDayOf(thread))].reverse().flatMap((other) => {
    const id = threadOf(other) ?? '';
    const isOurs = id === thread || (id > thread && parentIdOf(other) === thread);
    return (other !== path && isOurs && describeFile(other)) || [];
  });
}

/**
 * The file that an open session writes now: none before its first prompt, and a new one after a
 * rewind.
 */
export function findSessionFile(id: string): string | undefined {
  for (const path of pathsIn(codexPath('sessions'), firstDayOf(id)))
    if (threadOf(path) === id && path.endsWith('.jsonl')) return path;
  return undefined;
}

/** Whether Codex has the session, also archived or compressed. */
export function hasRollout(id: string): boolean {
  for (const folder of FOLDERS)
    for (const path of pathsIn(codexPath(folder))) if (threadOf(path) === id) return true;
  return false;
}

/** An id of version 7 opens with its time. */
export function madeAt(id: string): number {
  return (id[14] === '7' && Number.parseInt(id.replace('-', '').slice(0, 12), 16)) || 0;
}

/** Such as 2026/01/31. The folders go by the local date, which may be a day behind. */
function firstDayOf(id: string): string {
  return new Date(madeAt(id) - DAY_MS).toISOString().slice(0, 10).replaceAll('-', '/');
}

/** Newest first. No folder of a day before `day` is read. */
function* pathsIn(folder: string, day = '', date = ''): Generator<string> {
  for (const entry of listEntries(folder).reverse()) {
    const [path, inner] = [`${folder}/${entry.name}`, `${date}${entry.name}/`];
    if (!entry.isDirectory() && !/^\d+$/.test(entry.name)) yield path;
    else if (inner >= day.slice(0, inner.length)) yield* pathsIn(path, day, inner);
  }
}

function* pathsBeside(path: string, day = ''): Generator<string> {
  const home = homeOf(path);
  if (home) for (const folder of FOLDERS) yield* pathsIn(`${home}/${folder}`, day);
  else yield* pathsIn(dirname(path), day);
}

let names = { version: '', byThread: new Map<unknown, unknown>() };

/** A session's title is in a file of its own, where the last line about it counts. */
export function titleOf(path: string): unknown {
  const home = homeOf(path);
  const index = home && describeFile(`${home}/session_index.jsonl`);
  if (!index) return undefined;
  const version = `${index.path} ${index.size} ${index.modifiedAt}`;
  if (names.version !== version) {
    const byThread = new Map<unknown, unknown>();
    using file = new LineFile(index.path);
    while (file.read(({ id, thread_name }) => byThread.set(id, thread_name)));
    names = { version, byThread };
  }
  return names.byThread.get(threadOf(path));
}
