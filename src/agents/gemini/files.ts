// Where Gemini CLI keeps transcripts: tmp/<project>/chats/session-<time>-<start of id>.jsonl, and
// subagents' in chats/<session>/. Older versions wrote each as one JSON document, and named
// <project> by a hash of its path. Newer ones copy such a folder, and leave the old one.
import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, resolve } from 'node:path';
import { parseObject } from '../../domain/json.ts';
import { decodeExactly, listFolder } from '../../os/files.ts';
import { exclusions } from '../../store/excluded.ts';
import { openingOf, type RecordFile, type TranscriptFile, transcriptsUnder } from '../history.ts';

const PLACE = /^(.+)\/chats\/(?:session-[^/]+|([\da-f-]{36})\/[^/]+)\.jsonl?$/;
const DOCUMENT_LIMIT = 256 * 1024 * 1024;

export function geminiPath(...parts: string[]): string {
  return resolve(process.env.GEMINI_CLI_HOME || homedir(), '.gemini', ...parts);
}

export function placeOf(path: string): { folder: string; parent: string | undefined } | undefined {
  const [, folder, parent] = PLACE.exec(path) ?? [];
  return folder === undefined ? undefined : { folder, parent };
}

export function listChats(): TranscriptFile[] {
  // The other folders hold checkpoints, logs and what tools printed.
  const enters = (folder: string): boolean => /\/\.gemini\/tmp\/[^/]+(?:$|\/chats\b)/.test(folder);
  return transcriptsUnder(geminiPath('tmp'), undefined, { named: PLACE, enters });
}

export function projectOf(path: string): string | undefined {
  const place = placeOf(path);
  return (place && rootOf(place.folder)) || undefined;
}

/** For a transcript whose folder has only a hash. Its tools may have worked on `touched`. */
export function hashedProjectOf(path: string, touched: readonly string[]): string | undefined {
  const folder = placeOf(path)?.folder;
  if (!folder || !/^[\da-f]{64}$/.test(basename(folder))) return undefined;
  const copied = listFolder(dirname(folder)).map((name) => rootOf(`${dirname(folder)}/${name}`));
  const excluded = exclusions().flatMap(({ present }) => present);
  const around = touched.flatMap((file) =>
    file.split('/').map((_, depth, parts) => parts.slice(0, depth + 1).join('/')),
  );
  const { hash } = process.getBuiltinModule('node:crypto');
  return [...new Set([...copied, ...excluded, ...around])].find(
    (project) => hash('sha256', project) === basename(folder),
  );
}

function rootOf(folder: string): string {
  return openingOf(`${folder}/.project_root`).trim();
}

export function recordedId(path: string): string | undefined {
  return /"sessionId"\s*:\s*"([\w.-]+)"/.exec(openingOf(path))?.[1];
}

export function subagentFiles(path: string): TranscriptFile[] {
  const id = recordedId(path);
  return id ? transcriptsUnder(`${dirname(path)}/${id}`) : [];
}

/** It is one record, and is rewritten whole at each change. */
export function openDocument(path: string): RecordFile {
  const { size, mtimeMs } = statSync(path);
  return {
    size,
    modifiedAt: Math.floor(mtimeMs),
    offset: 0,
    skipped: { oversized: 0, malformed: 0 },
    markAt: () => Math.floor(mtimeMs) + size,
    read(onRecord) {
      if (size > DOCUMENT_LIMIT) this.skipped.oversized++;
      else if (this.offset === 0) {
        const record = parseObject(decodeExactly(readFileSync(path))?.trim() ?? '');
        if (record) onRecord(record);
        else this.skipped.malformed++;
      }
      this.offset = size;
      return false;
    },
    [Symbol.dispose]() {},
  };
}
