import type { TranscriptFile } from '../../agents/history.ts';
import { isSubagentFile } from '../../agents/index.ts';
import type { Store } from '../../store/database.ts';
import { makeRoomAt, noteProject, passOnSessions } from '../projects.ts';
import { type Cursor, writeCursor } from '../store/cursors.ts';
import { openMemory } from '../store/schema.ts';
import { type Batch, nothingWritten, type Written, writeBatches } from '../store/write.ts';
import { Scan, type Scanned, type ScannedPart } from './scan.ts';

export interface Tally extends Written, Scanned {}

export interface IngestOptions {
  /** On the clock of `performance.now()`. What was read by then is stored. */
  deadline?: number;
  onProgress?: (tally: Tally) => void;
}

const MEGABYTE = 1024 * 1024;
// A transaction is large enough to be cheap, and small enough that a hook never waits long for the
// lock.
const COMMIT_CHARACTERS = MEGABYTE;
const COMMIT_BYTES = 64 * MEGABYTE;

/**
 * Streams transcripts into the store, each from where it was left. Any number may run at once, or
 * be killed.
 */
export class Ingest {
  readonly tally: Tally = {
    ...nothingWritten(),
    bytes: 0,
    oversizedLines: 0,
    malformedLines: 0,
    unknownRecords: 0,
    excludedFiles: 0,
    unreadable: [],
  };
  /** True once the deadline has cut reading short. */
  partial = false;
  readonly #store: Store = openMemory();
  readonly #options: IngestOptions;
  /** The ids of the sessions that were read, by project. */
  readonly #projects = new Map<string, Set<string>>();
  #pending = { batches: [] as Batch[], cursors: new Map<string, Cursor>(), characters: 0, from: 0 };

  constructor(options: IngestOptions = {}) {
    this.#options = options;
  }

  /** Reads the files in the order given. One that cannot be read is noted in the tally. */
  read(files: readonly TranscriptFile[]): void {
    const scan = new Scan(this.tally, (part) => this.add(part), this.#options.deadline);
    scan.read(files);
    this.partial = scan.partial;
    this.finish();
  }

  /** Stores it now, or with later ones. */
  add({ path, cursor, batch }: ScannedPart): void {
    const pending = this.#pending;
    pending.cursors.set(path, cursor);
    if (batch) {
      pending.batches.push(batch);
      const { id, project } = batch.session;
      if (!this.#projects.has(project)) makeRoomAt(project);
      this.#projects.set(project, (this.#projects.get(project) ?? new Set<string>()).add(id));
      for (const { entry } of batch.entries) pending.characters += entry.text.length + 100;
    }
    if (pending.characters > COMMIT_CHARACTERS || this.tally.bytes - pending.from > COMMIT_BYTES)
      this.#commit();
    this.#options.onProgress?.(this.tally);
  }

  finish(): void {
    this.#commit();
    for (const [project, ids] of this.#projects) {
      const filed = [...ids].filter((id) => this.tally.sessions.has(id));
      if (filed.length === 0) continue;
      noteProject(project);
      passOnSessions(project, filed);
    }
  }

  #commit(): void {
    const { batches, cursors } = this.#pending;
    if (cursors.size === 0) return;
    this.#store.transaction(() => {
      for (const [path, cursor] of cursors) writeCursor(this.#store, path, cursor);
      writeBatches(this.#store, batches, this.tally);
    });
    this.#pending = { batches: [], cursors: new Map(), characters: 0, from: this.tally.bytes };
  }
}

/** Parents before their forks and their subagents. */
export function oldestFirst(files: readonly TranscriptFile[]): TranscriptFile[] {
  const age = (file: TranscriptFile): number => Math.min(file.createdAt, file.modifiedAt);
  return files.toSorted(
    (a, b) => Number(isSubagentFile(a.path)) - Number(isSubagentFile(b.path)) || age(a) - age(b),
  );
}
