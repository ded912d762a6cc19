// opencode keeps all sessions together, in a database or, before version 1.2, in a folder of JSON
// files. belay only reads them, and knows each as the transcript STORAGE#SESSION, or
// STORAGE#SESSION/SUBAGENT, whose size and offsets count messages.
import { join, resolve } from 'node:path';
import { keyOf } from '../../domain/entry.ts';
import { asObject, type JsonObject, parseObject } from '../../domain/json.ts';
import { dataHome, isInside } from '../../os/paths.ts';
import {
  describeFile,
  type RecordFile,
  type StartingPlace,
  type TranscriptFile,
  transcriptsUnder,
} from '../history.ts';
import { openDatabase } from './database.ts';
import { openJsonFiles } from './json-files.ts';
import { type Storage, unreadable } from './storage.ts';

const MESSAGES_AT_ONCE = 50;
const folders = new Map<string, string>();

export function opencodePath(): string {
  return join(dataHome(), 'opencode');
}

export function addressOf(path: string): { file: string; ids: string[] } {
  const at = path.lastIndexOf('#ses_');
  return at < 0
    ? { file: path, ids: [] }
    : { file: path.slice(0, at), ids: path.slice(at + 1).split('/') };
}

export function profileOf(path: string): NodeJS.ProcessEnv {
  const { file } = addressOf(path);
  const usual = file === join(opencodePath(), 'opencode.db') || isJsonFiles(file);
  return usual ? {} : { OPENCODE_DB: file };
}

/** Of a session that has been listed. */
export function folderOf(path: string): string | undefined {
  return folders.get(path);
}

export function listSessions(place?: StartingPlace): TranscriptFile[] {
  const { OPENCODE_DB } = process.env;
  const named = /\/opencode[\w.-]*\.db$/;
  const usual = transcriptsUnder(opencodePath(), undefined, { named, enters: () => false });
  const chosen = OPENCODE_DB && describeFile(resolve(opencodePath(), OPENCODE_DB));
  const databases = new Set([...usual, ...(chosen ? [chosen] : [])].map(({ path }) => path));
  const wanted = (path: string, cwd: string): boolean =>
    !place || place.known.includes(path) || place.folders.some((folder) => isInside(folder, cwd));
  // opencode copies its JSON files into its database, and leaves them.
  const copied = new Set<string>();
  return [...databases, join(opencodePath(), 'storage')].flatMap((file) =>
    sessionsIn(file, wanted, copied),
  );
}

/** A session and its subagents, or all that a database holds. */
export function sessionAt(path: string): TranscriptFile[] {
  const { file, ids } = addressOf(path);
  return sessionsIn(file, (one) => ids.length === 0 || `${one}/`.startsWith(`${path}/`));
}

export function sessionBeside(path: string, id: string): TranscriptFile {
  return { path: `${addressOf(path).file}#${id}`, size: 1, createdAt: 0, modifiedAt: 0 };
}

/**
 * Only the messages of the `wanted` are counted. A database that cannot be read is listed as
 * itself, and opening that gives the reason.
 */
function sessionsIn(
  file: string,
  wanted: (path: string, cwd: string) => boolean,
  copied = new Set<string>(),
): TranscriptFile[] {
  try {
    const storage = open(file, copied);
    const headings = new Map(storage.list().map((heading) => [heading.id, heading]));
    return [...headings.values()].flatMap((heading) => {
      const { id, createdAt } = heading;
      let root = heading;
      for (let depth = 0; root.parent && depth < 20; depth++)
        root = headings.get(root.parent) ?? root;
      const path = `${file}#${root === heading ? '' : `${root.id}/`}${id}`;
      copied.add(id);
      folders.set(path, root.directory);
      const session = wanted(path, root.directory) && storage.find(id);
      return session ? { path, size: session.size, createdAt, modifiedAt: session.modifiedAt } : [];
    });
  } catch {
    return [describeFile(file) ?? []].flat();
  }
}

/** Its records are its own, and then its messages, each with its `content`. */
export function openSession(path: string): RecordFile {
  const { file, ids } = addressOf(path);
  const session = open(file).find(ids.at(-1) ?? '');
  if (!session)
    throw Object.assign(unreadable('opencode has deleted the session'), { code: 'ENOENT' });
  const skipped = { oversized: 0, malformed: 0 };
  const parse = (text: string): JsonObject | undefined => {
    const parsed = parseObject(text);
    if (!parsed) skipped.malformed++;
    return parsed;
  };
  let next: number | undefined;
  return {
    size: session.size,
    modifiedAt: session.modifiedAt,
    offset: 0,
    skipped,
    markAt: (offset) => keyOf(`${session.messages(Math.max(offset - 1, 0), 1)[0]?.id}`),
    read(onRecord) {
      if (next === undefined)
        onRecord({ ...session.record(), type: 'session', subagent: ids.length > 1 });
      next ??= this.offset;
      const rows = session.messages(next, MESSAGES_AT_ONCE);
      for (const { id, type, data } of rows) {
        next++;
        const message = parse(data);
        if (!message) continue;
        if (!type) message.content = session.parts(id).map(parse);
        message.type = type ?? message.role;
        onRecord(message);
        // Those after the last finished reply may still change, so they are read again.
        if (message.type === 'assistant' && asObject(message.time)?.completed) this.offset = next;
      }
      return rows.length === MESSAGES_AT_ONCE;
    },
    [Symbol.dispose]() {},
  };
}

function isJsonFiles(file: string): boolean {
  return file.endsWith('/storage');
}

function open(file: string, copied?: ReadonlySet<string>): Storage {
  return isJsonFiles(file) ? openJsonFiles(file, copied) : openDatabase(file);
}
