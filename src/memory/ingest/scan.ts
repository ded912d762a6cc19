import type { RecordFile, SessionFacts, TranscriptFile } from '../../agents/history.ts';
import { agentOfTranscript, isSubagentFile } from '../../agents/index.ts';
import { codeOf, messageOf } from '../../domain/errors.ts';
import type { Store } from '../../store/database.ts';
import { exclusions } from '../../store/excluded.ts';
import { isStep } from '../../watch/steps.ts';
import { type Cursor, readCursor } from '../store/cursors.ts';
import { openMemory } from '../store/schema.ts';
import type { StoredSession } from '../store/sessions.ts';
import type { Batch } from '../store/write.ts';
import { type Source, toBatch } from './batch.ts';
import { cleanLabel } from './clean.ts';
import { placeFinder } from './place.ts';

export interface Scanned {
  /** Bytes of transcript got through so far. */
  bytes: number;
  oversizedLines: number;
  malformedLines: number;
  unknownRecords: number;
  excludedFiles: number;
  unreadable: { path: string; reason: string }[];
}

/** A stretch of one transcript, redacted, and where the next starts. It is JSON. */
export interface ScannedPart {
  path: string;
  cursor: Cursor;
  batch: Batch | undefined;
}

const BATCH_BYTES = 1024 * 1024;

/** Reads and redacts transcripts, each from where it was left. It stores none of their text. */
export class Scan {
  /** True once the deadline has cut reading short. */
  partial = false;
  readonly #tally: Scanned;
  readonly #onPart: (part: ScannedPart) => void;
  readonly #deadline: number;
  readonly #store: Store = openMemory();
  readonly #placeOf = placeFinder();
  readonly #started = new Set<string>();

  /** `deadline` is on the clock of `performance.now()`. */
  constructor(
    tally: Scanned,
    onPart: (part: ScannedPart) => void,
    deadline = Number.POSITIVE_INFINITY,
  ) {
    this.#tally = tally;
    this.#onPart = onPart;
    this.#deadline = deadline;
  }

  /** Reads the files in the order given. One that cannot be read is noted in the tally. */
  read(files: readonly TranscriptFile[]): void {
    for (const file of files) this.#readFile(file.path);
  }

  #readFile(path: string): void {
    if (this.#started.has(path) || this.#outOfTime()) return;
    this.#started.add(path);
    try {
      using file = agentOfTranscript(path).history.open(path);
      this.#stream(path, file);
    } catch (error) {
      if (!(error instanceof Error && 'syscall' in error)) throw error;
      if (codeOf(error) !== 'ENOENT')
        this.#tally.unreadable.push({ path, reason: messageOf(error) });
    }
  }

  #stream(path: string, file: RecordFile): void {
    const saved = readCursor(this.#store, path);
    // A file that was truncated or replaced is read from its start: what is stored already is not
    // stored again.
    const resumed =
      saved?.session && saved.offset <= file.size && saved.mark === file.markAt(saved.offset);
    let source = resumed ? this.#storedSource(path, saved.session) : undefined;
    const { history } = agentOfTranscript(path);
    const classifier = history.reader(source ? saved?.carry : undefined, path);
    const folderAt = exclusions().length > 0 ? history.folderAt : undefined;
    file.offset = source ? (saved?.offset ?? 0) : 0;
    this.#tally.bytes += file.offset;
    let records = 0;
    for (let more = true; more && !this.#outOfTime(); ) {
      const from = file.offset;
      do {
        more = file.read((record) => {
          records++;
          // Where a session starts decides on all of it, but it may enter an excluded folder later.
          const hasPlace = folderAt && (source || classifier.hasBegun || isSubagentFile(path));
          const folder = hasPlace && folderAt(record);
          if (!folder || !this.#placeOf(folder).excluded) classifier.add(record);
        });
      } while (
        more &&
        (file.offset - from < BATCH_BYTES || !(source || classifier.hasBegun)) &&
        !this.#outOfTime()
      );
      const { findings, carry } = classifier.take();
      for (const count of findings.unknown?.values() ?? []) this.#tally.unknownRecords += count;
      this.#tally.bytes += (more ? file.offset : file.size) - from;
      if (!source && findings.facts.lastAt !== undefined) {
        source = this.#newSource(path, findings.facts);
        if (!source) {
          this.#tally.excludedFiles++;
          if (more) this.#tally.bytes += file.size - file.offset;
          more = false;
        }
      }
      if (source) {
        findings.facts.branch ??= source.branch ?? undefined;
        source.branch = findings.facts.branch;
      }
      const cursor = {
        session: source?.sessionId ?? '',
        size: more ? -1 : file.size,
        modifiedAt: file.modifiedAt,
        offset: file.offset,
        mark: file.markAt(file.offset),
        carry: source ? carry : null,
      };
      this.#onPart({ path, cursor, batch: source && toBatch(source, findings) });
    }
    this.#tally.oversizedLines += file.skipped.oversized;
    this.#tally.malformedLines += file.skipped.malformed;
    if (!source && file.skipped.malformed > records) {
      this.#tally.unreadable.push({
        path,
        reason: 'it is not JSON Lines: a transcript has one JSON object on each line',
      });
    }
  }

  #storedSource(path: string, sessionId: string): Source | undefined {
    const sql = 'SELECT project, cwd, step, branch FROM sessions WHERE id = ?';
    const row = this.#store.get<Pick<StoredSession, 'project' | 'cwd' | 'step' | 'branch'>>(
      sql,
      sessionId,
    );
    if (!row || this.#placeOf(row.cwd, sessionId).excluded) return undefined;
    const transcriptPath =
      isSubagentFile(path) || /\[(?:redacted|forgotten)\]/.test(row.cwd) ? null : path;
    return {
      agent: agentOfTranscript(path).name,
      sessionId,
      project: row.project,
      cwd: row.cwd,
      step: Boolean(row.step),
      branch: row.branch,
      transcriptPath,
    };
  }

  /** Undefined for an excluded project. */
  #newSource(path: string, facts: SessionFacts): Source | undefined {
    const { name: agent, history } = agentOfTranscript(path);
    const sessionId = cleanLabel(history.sessionIdOf(path, facts.sessionId));
    // A subagent may work anywhere, and still belongs to the project that its session started in.
    const main = isSubagentFile(path) ? history.subagents?.parentOf(path, sessionId) : undefined;
    const cwd = (main && startingFolder(main.path)) ?? facts.cwd ?? '';
    const { project, excluded } = this.#placeOf(cwd, sessionId);
    if (excluded) return undefined;
    // Shared history belongs to whichever session is read first, and that should be the parent.
    const parent = facts.forkedFrom && history.forkSource?.(path, facts.forkedFrom);
    if (parent) this.#readFile(parent.path);
    if (facts.follows) this.#readFile(facts.follows);
    return {
      agent,
      sessionId,
      project,
      cwd,
      step: isStep(sessionId),
      transcriptPath: isSubagentFile(path) ? null : path,
    };
  }

  #outOfTime(): boolean {
    this.partial ||= performance.now() > this.#deadline;
    return this.partial;
  }
}

function startingFolder(path: string): string | undefined {
  const { history } = agentOfTranscript(path);
  using file = history.open(path);
  const classifier = history.reader(undefined, path);
  while (
    !classifier.hasBegun &&
    file.read((record) => classifier.hasBegun || classifier.add(record))
  );
  return classifier.take().findings.facts.cwd;
}
