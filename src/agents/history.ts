// How an agent's transcripts are found and read.
import { existsSync, readSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Entry, RecordedCost, ResponseUsage } from '../domain/entry.ts';
import { codeOf } from '../domain/errors.ts';
import type { ToolOutcome } from '../domain/history.ts';
import { asString, type JsonObject, parseObject } from '../domain/json.ts';
import { encodingOf, listEntries, unlessMissing, withFile } from '../os/files.ts';
import type { LineFile } from '../os/json-lines.ts';

export interface HistorySource {
  /** Its transcripts: at least those of `place`, or all. */
  list(place?: StartingPlace, skip?: SkipFile): TranscriptFile[];
  /** For an agent whose `list` cannot tell places apart: the folder that a session started in. */
  startedIn?(path: string): string | undefined;
  /** For an agent whose sessions change folder: where one was at this record. */
  folderAt?(record: JsonObject): string | undefined;
  /** Whether a file is named like its transcripts, wherever it lies. It is asked often. */
  owns(path: string): boolean;
  /** Tells one of its transcripts that was renamed. */
  opensWith?: RegExp;
  open(path: string): RecordFile;
  /** `carry` is what an earlier reader of the same file handed over. */
  reader(carry: unknown, path: string): TranscriptReader;
  /** `recorded` is the id in the file's records, if any was read. */
  sessionIdOf(path: string, recorded: string | undefined): string;
  /** For an agent whose transcripts are not files: the session at `path`, and its subagents. */
  sessionAt?(path: string): TranscriptFile[];
  /** The transcript of the session that the one at `path` was forked from. */
  forkSource?(path: string, sessionId: string): TranscriptFile | undefined;
  /** For an agent whose subagents have files of their own. */
  subagents?: {
    isFile(path: string): boolean;
    filesOf(path: string): TranscriptFile[];
    parentOf(path: string, sessionId: string): TranscriptFile | undefined;
  };
  /** What a reader of the conversation needs, and memory does not keep. */
  details?(path: string): Details;
  /** What hooks gave a session that a resume brings back. Undefined when that cannot be told. */
  heldContext?(path: string): string | undefined;
  /** Whether the transcript has yet to get the reply that a hook has told of. */
  awaitsReply?(path: string): boolean;
}

/** Its text is not yet redacted. Each map is by an entry's key. */
export interface Details {
  /** Texts that are long enough for memory to have cut them. */
  whole: Map<number, string>;
  /** What a call asked the person, as Markdown. */
  questions: Map<number, string>;
  /** Why a call failed or was denied. */
  errors: Map<number, string>;
  /** Turns that the API ended. */
  failures: { at: number; text: string }[];
  /** The person's messages that the model has not been shown yet. */
  queued: { at: number; texts: string[] }[];
}

/**
 * Says that a file is left to its session's hooks, which saves asking the disk about it. An agent
 * that has no hooks must ignore it.
 */
export type SkipFile = (path: string) => boolean;

/** Where sessions started. */
export interface StartingPlace {
  folders: string[];
  /** Also in the folders inside those. */
  nested: boolean;
  /** Transcripts of sessions that are known to have started there. */
  known: string[];
}

/** A history that is not JSON Lines gives its records through the same members. */
export type RecordFile = Omit<Pick<LineFile, keyof LineFile>, 'opening'>;

/** Turns the records of one transcript, in order, into findings. */
export interface TranscriptReader {
  add(record: JsonObject): void;
  /** Whether the findings so far include any conversation, and not only bookkeeping. */
  readonly hasBegun: boolean;
  /** Hands over what was found since the last call. `carry` is JSON, free of anybody's words. */
  take(): { findings: Findings; carry: unknown };
}

/** What a transcript says about its session. A field is missing until a record has given it. */
export interface SessionFacts {
  sessionId?: string;
  /** Where the session started. */
  cwd?: string;
  branch?: string;
  /** Starts with `sdk-` when a program drives the session. */
  entrypoint?: string;
  title?: string;
  /** True when the person chose the title. */
  named?: boolean;
  forkedFrom?: string;
  /** The path of the file that holds the earlier part of this same session. */
  follows?: string;
  startedAt?: number;
  lastAt?: number;
}

/** What some consecutive records hold. The text is not yet redacted. */
export interface Findings {
  facts: SessionFacts;
  entries: Entry[];
  /** Results of calls in earlier findings. */
  outcomes: { at: number; key: number; outcome: ToolOutcome }[];
  usage: ResponseUsage[];
  costs: RecordedCost[];
  /** How many records of each kind the reader did not know. */
  unknown?: Map<string, number>;
}

export interface TranscriptFile {
  path: string;
  size: number;
  modifiedAt: number;
  createdAt: number;
}

export function describeFile(path: string): TranscriptFile | undefined {
  const found = unlessMissing(() => statSync(path, { throwIfNoEntry: false }));
  if (!found?.isFile()) return undefined;
  return {
    path,
    size: found.size,
    modifiedAt: found.mtimeMs,
    createdAt: found.birthtimeMs || found.mtimeMs,
  };
}

/** Tested on whole paths. */
interface Layout {
  named?: RegExp;
  enters?(folder: string): boolean;
}

/**
 * Every transcript in a folder, at any depth. Links to folders are followed only at the top, so
 * none can loop. A folder that cannot be read is listed itself, so that reading reports it.
 */
export function transcriptsUnder(
  folder: string,
  skip?: SkipFile,
  { named = /\.jsonl$/i, enters = (path) => !path.endsWith('/tool-results') }: Layout = {},
): TranscriptFile[] {
  const files: TranscriptFile[] = [];
  const walk = (parent: string): void => {
    try {
      for (const child of listEntries(parent)) {
        const path = `${parent}/${child.name}`;
        if (!child.isDirectory() && named.test(path)) {
          const file = !skip?.(path) && describeFile(path);
          if (file) files.push(file);
        } else if (child.isDirectory() || (parent === folder && child.isSymbolicLink())) {
          if (enters(path)) walk(path);
        }
      }
    } catch (error) {
      if (codeOf(error) !== 'EACCES') throw error;
      files.push({ path: parent, size: 1, modifiedAt: 0, createdAt: 0 });
    }
  };
  // Most people have only one of the agents, and an error takes longer than this.
  if (existsSync(dirname(folder))) walk(folder);
  return files;
}

const OPENING_BYTES = 4096;
const openings = new Map<string, string>();

/** The start of a file; empty if it cannot be read, which whoever reads the rest reports. */
export function openingOf(path: string): string {
  const known = openings.get(path);
  if (known) return known;
  const bytes = Buffer.allocUnsafe(OPENING_BYTES);
  try {
    const read = withFile(path, 'r', (file) => bytes.subarray(0, readSync(file, bytes)));
    const text = new TextDecoder(encodingOf(read)).decode(read).trimStart();
    if (openings.size > 1000) openings.clear();
    if (read.length === OPENING_BYTES) openings.set(path, text);
    return text;
  } catch {
    return '';
  }
}

/** A text near the start of a file's first record, which may be too long to parse for it. */
export function fieldOfOpening(path: string, name: string): string | undefined {
  const [line = ''] = openingOf(path).split('\n', 1);
  const quoted = new RegExp(`"${name}"\\s*:\\s*("(?:[^"\\\\]|\\\\.)*")`).exec(line)?.[1];
  return quoted && asString(parseObject(`{"text":${quoted}}`)?.text);
}
