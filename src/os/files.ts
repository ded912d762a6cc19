import {
  accessSync,
  closeSync,
  constants,
  createReadStream,
  type Dirent,
  fchmodSync,
  fstatSync,
  fsyncSync,
  linkSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { BelayError, codeOf, UsageError, unlessFailing } from '../domain/errors.ts';
import { type JsonObject, parseObject } from '../domain/json.ts';

const TEXT_LIMIT = 4 * 2 ** 20;

/** Keeps a file open while `use` runs. One that this makes is the user's alone. */
export function withFile<T>(path: string, flags: string, use: (descriptor: number) => T): T {
  const descriptor = openSync(path, flags, 0o600);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Readers see the old file or the new one, never a part. A failure leaves no temporary file. */
export function writeAtomic(path: string, data: string | Uint8Array, mode = 0o600): void {
  replaceFile(path, `${path}.${process.pid}.tmp`, (file) => writeFileSync(file, data), mode);
}

/** The same, for a file that is written a part at a time. */
export function replaceFile(
  path: string,
  temporary: string,
  write: (descriptor: number) => void,
  mode = 0o600,
): void {
  try {
    withFile(temporary, 'w', (descriptor) => {
      fchmodSync(descriptor, mode);
      write(descriptor);
      fsyncSync(descriptor);
    });
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** Writes a whole file, unless another process is quicker. Unlike a rename, a link leaves that. */
export function createOnce(path: string, data: string | Uint8Array, draft: string): void {
  writeAtomic(draft, data);
  try {
    linkSync(draft, path);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft);
  }
}

/** What `read` returns, or undefined when the file or folder that it reads is not there. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** The names in a folder; none if it is not there. */
export function listFolder(path: string): string[] {
  return (isThere(path) && unlessMissing(() => readdirSync(path))) || [];
}

/** The same, each joined to the folder's path. */
export function listPaths(folder: string): string[] {
  return listFolder(folder).map((name) => join(folder, name));
}

export function listEntries(path: string): Dirent[] {
  return (isThere(path) && unlessMissing(() => readdirSync(path, { withFileTypes: true }))) || [];
}

// An error costs far more than a look, and most agents' folders are missing on most machines.
function isThere(path: string): boolean {
  return unlessMissing(() => statSync(path, { throwIfNoEntry: false })) !== undefined;
}

/** The text of a UTF-8 file, such as belay's own. `readText` is for those that people save. */
export function readIfPresent(path: string): string | undefined {
  return unlessMissing(() => readFileSync(path, 'utf8'));
}

/** A JSON file that belay wrote, or `otherwise` if there is none yet. */
export function readRecord<T>(path: string, otherwise: T): T {
  return JSON.parse(readIfPresent(path) ?? 'null') ?? otherwise;
}

/** The object in a file; undefined if it is missing or holds anything else. */
export function readObject(path: string): JsonObject | undefined {
  return parseObject(readIfPresent(path) ?? '');
}

/** What is at `path` itself: a link is not followed. */
export function entryAt(path: string): Stats | undefined {
  return unlessMissing(() => lstatSync(path));
}

/** A file, or a link to one. */
export function isFile(path: string): boolean {
  return unlessFailing(() => statSync(path, { throwIfNoEntry: false }))?.isFile() ?? false;
}

export function removeTree(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}

/** The first program of this name in a list of folders such as PATH. */
export function findProgram(name: string, path = ''): string | undefined {
  const places = path.split(delimiter).flatMap((folder) => (folder ? resolve(folder, name) : []));
  return places.find((place) => unlessFailing(() => accessSync(place, constants.X_OK) ?? true));
}

/** 0 for a file that is not there. */
export function sizeOf(path: string): number {
  return unlessMissing(() => statSync(path, { throwIfNoEntry: false }))?.size ?? 0;
}

/**
 * The bytes of an open file from `start` to `end`, or to its own end if that comes first; in
 * `spare` if they fit.
 */
export function readRange(descriptor: number, start: number, end: number, spare?: Buffer): Buffer {
  const buffer = spare && spare.length >= end - start ? spare : Buffer.allocUnsafe(end - start);
  return buffer.subarray(0, readSync(descriptor, buffer, 0, end - start, start));
}

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** What the byte order mark says, or else UTF-8. Nothing is guessed. */
export function encodingOf(bytes: Uint8Array): Encoding {
  return getBOMEncoding(bytes) ?? 'utf-8';
}

/** Every character, the byte order mark too. Undefined for bytes that are not text. */
export function decodeExactly(bytes: Uint8Array, encoding = encodingOf(bytes)): string | undefined {
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
  return unlessFailing(() => decoder.decode(bytes));
}

/** Text as people save it, with no byte order mark and with `\n` line ends. */
function decodeText(bytes: Uint8Array, name: string): string {
  const text = decodeExactly(bytes);
  if (text === undefined || text.includes('\0')) {
    throw new BelayError(
      `${name} is not text in UTF-8.`,
      'Save it as UTF-8 (from a spreadsheet, as "CSV UTF-8").',
    );
  }
  return text.replace(/^\uFEFF+/, '').replace(/\r\n?/g, '\n');
}

/**
 * Another program's file, to search for a few words. It may be in any encoding, which is that
 * program's affair. Empty if it cannot be read.
 */
export function readLoosely(path: string): string {
  const bytes = isFile(path) && sizeOf(path) <= 2 ** 28 && unlessFailing(() => readFileSync(path));
  return bytes ? new TextDecoder(encodingOf(bytes)).decode(bytes).replace(/\r\n?/g, '\n') : '';
}

/** Reading stops at the limit, also for a pipe or a device, which has no size to ask for. */
export function readText(path: string, limitBytes = TEXT_LIMIT): string {
  return withFile(path, 'r', (descriptor) => {
    if (fstatSync(descriptor).isDirectory())
      throw new BelayError(`${path} is a folder.`, 'Put a file in its place.');
    const chunks: Buffer[] = [];
    for (let size = 0; size <= limitBytes; ) {
      const chunk = Buffer.allocUnsafe(65_536);
      const length = readSync(descriptor, chunk);
      if (length === 0) return decodeText(Buffer.concat(chunks), path);
      chunks.push(chunk.subarray(0, length));
      size += length;
    }
    const limit = limitBytes < 2 ** 20 ? `${limitBytes / 1024} KB` : `${limitBytes / 2 ** 20} MB`;
    throw new BelayError(
      `${path} is larger than ${limit}.`,
      'Check that it is the right file, and shorten it.',
    );
  });
}

/**
 * The text of a file or pipe that the user named, or of standard input for `-`. Reading stops at
 * the limit. `name` is what errors call it.
 */
export async function readInput(
  file: string,
  { name, limitMb, fixIfLarger }: { name: string; limitMb: number; fixIfLarger: string },
): Promise<string> {
  // Its pages cost no memory until they are written.
  const bytes = Buffer.allocUnsafeSlow(limitMb * 2 ** 20);
  let size = 0;
  try {
    for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
      if (size + chunk.length > bytes.length)
        throw new BelayError(`${name} is larger than ${limitMb} MB.`, fixIfLarger);
      size += chunk.copy(bytes, size);
    }
  } catch (error) {
    const cause = { ENOENT: 'does not exist', EISDIR: 'is a folder' }[codeOf(error) ?? ''];
    throw cause
      ? new UsageError(`${name} ${cause}.`, 'Give a file, or - for standard input.')
      : error;
  }
  return decodeText(bytes.subarray(0, size), name);
}

/** A private file that need not outlast a crash. A reader never sees a part. Returns its path. */
export function putFile(folder: string, name: string, text: string): string {
  const path = join(folder, name);
  writeFileSync(`${path}.new`, text, { mode: 0o600 });
  renameSync(`${path}.new`, path);
  return path;
}

/**
 * Differs once the file has changed. The inode tells a replacement within one tick of the clock,
 * and a program can set the time of a file's last write, but not that of its last change.
 */
export function stampFrom({ ino, size, ctimeMs }: Stats): string {
  return `${ino} ${size} ${ctimeMs}`;
}
