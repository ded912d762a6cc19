import { statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { describeFile, type TranscriptFile, transcriptsUnder } from '../agents/history.ts';
import { allTranscripts, sessionTranscripts } from '../agents/index.ts';
import { BelayError } from '../domain/errors.ts';
import { regex } from '../domain/text.ts';
import { unlessMissing } from '../os/files.ts';
import { LineFile } from '../os/json-lines.ts';
import { tildePath } from '../os/paths.ts';
import { allowLongUpkeep } from '../store/database.ts';
import { clearFault } from '../store/faults.ts';
import { Ingest, oldestFirst, type Tally } from './ingest/ingest.ts';
import { notesSchema } from './notes/schema.ts';
import { changedTranscripts } from './store/cursors.ts';
import { memorySchema, openMemory } from './store/schema.ts';

export interface ImportReport {
  /** Files found, empty and unchanged ones included. */
  files: number;
  bytes: number;
  stored: { sessions: number; messages: number; toolCalls: number; notes: number };
  /** Secrets masked in what was stored. */
  redacted: number;
  skipped: {
    duplicates: number;
    forgotten: number;
    excludedFiles: number;
    oversizedLines: number;
    malformedLines: number;
    /** Records of a kind that belay does not know. */
    unknownRecords: number;
  };
  unreadable: { path: string; reason: string }[];
}

interface ImportOptions {
  onProgress?: ((bytes: number, total: number) => void) | undefined;
  /** Called before anything is stored, if there is an export among the files. It may throw. */
  beforeArchives?: () => void;
}

/**
 * Takes in transcripts and exports: files, or folders at any depth. With no path, the agents' own
 * folders.
 */
export async function importHistory(
  paths: readonly string[],
  { onProgress, beforeArchives }: ImportOptions = {},
): Promise<ImportReport> {
  allowLongUpkeep();
  const found = paths.length > 0 ? paths.flatMap(filesAt) : allTranscripts();
  const files = [...new Map(found.map((file) => [file.path, file])).values()];
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  const progress = (tally: Tally): void => onProgress?.(Math.min(tally.bytes, bytes), bytes);
  const ingest = new Ingest({ onProgress: progress });
  const { tally } = ingest;
  // With the usual 2 MB, a transaction spills pages that it then changes again. With the usual
  // 4 MB of log, each would wait for the disk twice.
  openMemory().exec('PRAGMA cache_size = -6000; PRAGMA wal_autocheckpoint = 4000');
  const archives = new Set(files.filter(isArchive));
  if (archives.size > 0) beforeArchives?.();
  let [notes, hasNewMarks] = [0, false];
  for (const { path } of archives) {
    const { restoreArchive } = await import('./archive/restore.ts');
    const restored = restoreArchive(path, tally, progress);
    notes += restored.notes;
    hasNewMarks ||= restored.hasNewMarks;
  }
  if (hasNewMarks) tally.forgotten += await eraseMarked();
  // It is what a failed `belay export > FILE` leaves.
  for (const { path, size } of files) {
    if (size === 0 && paths.some((given) => resolve(given) === path))
      tally.unreadable.push({ path, reason: 'it is empty' });
  }
  const transcripts = oldestFirst(files.filter((file) => file.size > 0 && !archives.has(file)));
  if (!isWorthAThread(transcripts)) ingest.read(transcripts);
  else await (await import('./ingest/in-thread.ts')).readInThread(ingest, transcripts);
  if (paths.length === 0 && tally.unreadable.length === 0) clearFault('transcripts');
  const {
    messages,
    toolCalls,
    duplicates,
    forgotten,
    excludedFiles,
    oversizedLines,
    malformedLines,
    unknownRecords,
  } = tally;
  return {
    files: files.filter((file) => file.size > 0).length,
    bytes,
    stored: { sessions: tally.sessions.size, messages, toolCalls, notes },
    redacted: tally.redacted,
    skipped: {
      duplicates,
      forgotten,
      excludedFiles,
      oversizedLines,
      malformedLines,
      unknownRecords,
    },
    unreadable: tally.unreadable,
  };
}

/** Files count too, since not every agent's sizes are in bytes. */
function isWorthAThread(files: readonly TranscriptFile[]): boolean {
  const changed = changedTranscripts(openMemory(), files);
  const bytes = changed.reduce((sum, file) => sum + file.size, 0);
  return availableParallelism() > 1 && (changed.length >= 100 || bytes >= 50e6);
}

/** This machine may have read the transcripts, or an older export, before it learnt of a forget. */
async function eraseMarked(): Promise<number> {
  const { forgetMarked } = await import('./forget/forget.ts');
  const { scrub } = await import('./forget/scrub.ts');
  const { sessions, entryIds, notes } = forgetMarked();
  const sessionIds = sessions.map(({ id }) => id);
  if (sessions.length + entryIds.length + notes.length > 0)
    scrub([memorySchema, notesSchema], { sessionIds, folders: [] });
  // A title may have gone.
  else openMemory().purge();
  return entryIds.length + notes.length;
}

function filesAt(given: string): TranscriptFile[] {
  const path = resolve(given);
  const found = unlessMissing(() => statSync(path));
  if (found?.isDirectory()) return transcriptsUnder(path);
  if (describeFile(path)) return sessionTranscripts(path);
  throw new BelayError(
    `${tildePath(path)} ${found ? 'is not a regular file' : 'does not exist'}. ` +
      'Nothing was imported.',
    'Give transcripts, folders of them, or files that `belay export` wrote.',
  );
}

// How an export starts once it has lost its first lines, as to `split` or `tail`.
const LATER_LINE = regex`/^\{"type":"(?:(?:entry|usage|cost|inherits)","sessionId"|forgotten","kind"|
  session","agent":"[\w-]+","sessionId"|(?:rule|learning)",|end"(?:\}|,"lines"))/`;

function isArchive({ path }: TranscriptFile): boolean {
  try {
    using file = new LineFile(path);
    const opening = file.opening();
    const isCutEarly = opening !== '' && '{"type":"belay-export"'.startsWith(opening);
    return isCutEarly || /"type"\s*:\s*"belay-export"/.test(opening) || LATER_LINE.test(opening);
  } catch {
    return false; // reading it as a transcript reports why
  }
}
