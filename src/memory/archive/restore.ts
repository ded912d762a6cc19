import { BelayError } from '../../domain/errors.ts';
import type { JsonObject } from '../../domain/json.ts';
import { countOf } from '../../domain/text.ts';
import { LineFile } from '../../os/json-lines.ts';
import { tildePath } from '../../os/paths.ts';
import { toBatch } from '../ingest/batch.ts';
import { cleanLabel } from '../ingest/clean.ts';
import type { Tally } from '../ingest/ingest.ts';
import { placeFinder } from '../ingest/place.ts';
import { saveNote } from '../notes/notes.ts';
import { addMarks, Forgotten, type Mark } from '../store/forgotten.ts';
import { openMemory } from '../store/schema.ts';
import { getStoredSession } from '../store/sessions.ts';
import { type Batch, writeBatches, writeInheritance } from '../store/write.ts';
import { ARCHIVE_FORMAT, type ArchiveLine, archiveLine, Totals } from './format.ts';

type LineOf<Type> = ArchiveLine & { type: Type };
type SessionPart = LineOf<'entry' | 'usage' | 'cost'>;

const PARTS_AT_ONCE = 4000;

/**
 * Reads a file that `belay export` wrote. It is redacted, excluded and forgotten like a transcript.
 */
export function restoreArchive(
  path: string,
  tally: Tally,
  onProgress?: (tally: Tally) => void,
): { notes: number; hasNewMarks: boolean } {
  using file = new LineFile(path);
  const placeOf = placeFinder();
  const sessions = new Map<string, LineOf<'session'>>();
  let parts: SessionPart[] = [];
  let marks: Mark[] = [];
  let [notes, hasNewMarks, awaitsEnd, isCut] = [0, false, false, false];
  let hasBegun = false;
  let totals = new Totals();
  let fault: string | undefined;
  const lines = { valid: 0, invalid: 0 };
  const flush = (): void => {
    const bySession = new Map<string, SessionPart[]>(
      [...sessions.keys()].slice(-1).map((id) => [id, []]),
    );
    for (const part of parts)
      bySession.get(part.sessionId)?.push(part) ?? bySession.set(part.sessionId, [part]);
    const batches = [...bySession].flatMap(([id, own]) => {
      const session = sessions.get(id);
      if (!session) {
        tally.malformedLines += own.length;
        fault ??= 'the export lacks the first line of a session';
      }
      return session && ![session.cwd, session.project].some((folder) => placeOf(folder).excluded)
        ? batchOf(session, own)
        : [];
    });
    writeBatches(openMemory(), batches, tally);
    parts = [];
  };
  const takeMarks = (): void => {
    if (marks.length > 0 && addMarks(openMemory(), marks)) hasNewMarks = true;
    marks = [];
  };
  const take = (record: JsonObject): void => {
    const line = archiveLine.safeParse(record).data;
    isCut ||= !hasBegun && line?.type !== 'belay-export';
    hasBegun = true;
    lines[line ? 'valid' : 'invalid']++;
    if (line && line.type !== 'end') totals.add(line);
    if (line?.type === 'forgotten') return void marks.push(line);
    takeMarks();
    if (!line) tally.malformedLines++;
    else if (line.type === 'belay-export') {
      refuseNewer(path, line.format);
      // Exports may have been joined into one file.
      isCut ||= awaitsEnd;
      awaitsEnd = line.ends ?? false;
      totals = new Totals();
    } else if (line.type === 'end') {
      fault = shortfall(totals, line) ?? fault;
      awaitsEnd = false;
    } else if (line.type === 'entry' || line.type === 'usage' || line.type === 'cost')
      parts.push(line);
    else if (line.type === 'session' || line.type === 'inherits') {
      flush();
      if (line.type === 'session') sessions.set(line.sessionId, line);
      else restoreInheritance(line);
    } else if (!(line.project && placeOf(line.project).excluded) && restoreNote(line, tally))
      notes++;
  };
  const before = tally.bytes;
  while (file.read(take)) {
    if (parts.length >= PARTS_AT_ONCE) flush();
    tally.bytes = before + file.offset;
    onProgress?.(tally);
  }
  takeMarks();
  flush();
  const endsInMidLine = file.offset < file.size;
  if (lines.invalid + file.skipped.malformed > Math.max(lines.valid, 1)) {
    const reason = 'most of its lines are not as `belay export` wrote them, one record to a line';
    tally.unreadable.push({ path, reason });
  } else {
    if (isCut || awaitsEnd || endsInMidLine) fault = 'the export was cut short';
    if (fault) tally.unreadable.push({ path, reason: `${fault}; what it has was imported` });
  }
  tally.malformedLines += file.skipped.malformed + Number(endsInMidLine);
  tally.oversizedLines += file.skipped.oversized;
  return { notes, hasNewMarks };
}

function shortfall(found: Totals, { lines, sum }: LineOf<'end'>): string | undefined {
  if (lines === undefined || (lines === found.lines && sum === found.sum)) return undefined;
  if (lines === found.lines) return 'some lines of the export have been replaced by others';
  const count = countOf(Math.abs(lines - found.lines), 'line');
  const way = lines > found.lines ? 'fewer' : 'more';
  return `the export has ${count} ${way} than it was written with`;
}

function refuseNewer(path: string, format: number): void {
  if (format <= ARCHIVE_FORMAT) return;
  throw new BelayError(
    `${tildePath(path)} was exported by a newer belay (format ${format}; ` +
      `this one knows ${ARCHIVE_FORMAT}).`,
    'Upgrade belay.',
  );
}

function batchOf(session: LineOf<'session'>, parts: readonly SessionPart[]): Batch {
  const at = (part: SessionPart): number => Date.parse(part.timestamp);
  return toBatch(
    { ...session, sessionId: cleanLabel(session.sessionId) },
    {
      facts: {
        branch: session.branch ?? undefined,
        entrypoint: session.entrypoint ?? undefined,
        title: session.title ?? undefined,
        named: session.named,
        forkedFrom: session.forkedFrom ?? undefined,
        startedAt: Date.parse(session.startedAt),
        lastAt: Date.parse(session.lastAt),
      },
      entries: parts.flatMap((part) => (part.type === 'entry' ? { ...part, at: at(part) } : [])),
      outcomes: [],
      usage: parts.flatMap((part) => (part.type === 'usage' ? { ...part, at: at(part) } : [])),
      costs: parts.flatMap((part) =>
        part.type === 'cost'
          ? { ...part, at: at(part), countedSince: Date.parse(part.countedSince) }
          : [],
      ),
    },
  );
}

function restoreInheritance({ sessionId, timestamp, key }: LineOf<'inherits'>): void {
  const store = openMemory();
  const session = getStoredSession(sessionId);
  const last = store.get<{ id: number }>(
    'SELECT id FROM entries WHERE at = ? AND key = ?',
    Date.parse(timestamp),
    key,
  );
  if (session && last) writeInheritance(store, session.number, last.id);
}

function restoreNote({ type, ...note }: LineOf<'rule' | 'learning'>, tally: Tally): boolean {
  const forgotten = new Forgotten(openMemory());
  const gone =
    forgotten.hasNote(note) ||
    [note.text, note.project, note.cwd, note.step].some((text) => forgotten.isIn(text)) ||
    (note.sessionId !== null && forgotten.hasSession(note.sessionId)) ||
    (note.project !== null && Date.parse(note.createdAt) <= forgotten.projectUntil(note.project));
  if (gone) tally.forgotten++;
  return !gone && saveNote({ ...note, kind: type }).added;
}
