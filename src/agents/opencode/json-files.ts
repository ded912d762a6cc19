// Before version 1.2, opencode wrote session/PROJECT/SESSION.json, message/SESSION/MESSAGE.json and
// part/MESSAGE/PART.json. The ids of messages and parts sort by time.
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { asObject, asString, parseObject } from '../../domain/json.ts';
import { decodeExactly, listFolder, unlessMissing } from '../../os/files.ts';
import { timeOf } from '../collector.ts';
import { describeFile } from '../history.ts';
import { type SessionContents, type SessionHeading, type Storage, unreadable } from './storage.ts';

/** Sessions that are `leftOut` are not listed. */
export function openJsonFiles(root: string, leftOut?: ReadonlySet<string>): Storage {
  const projects = existsSync(root) ? listFolder(`${root}/session`) : [];
  const folders = projects.map((project) => `${root}/session/${project}`);
  return {
    list: () =>
      folders
        .flatMap(filesIn)
        .filter((path) => idOf(path).startsWith('ses_') && !leftOut?.has(idOf(path)))
        .map(headingOf),
    find(id) {
      const path = folders.map((folder) => `${folder}/${id}.json`).find((one) => existsSync(one));
      return path === undefined ? undefined : contentsOf(path);
    },
  };
}

function headingOf(path: string): SessionHeading & { title: unknown } {
  const { parentID, directory, time, title } = parseObject(textOf(path)) ?? {};
  return {
    id: idOf(path),
    parent: asString(parentID) ?? null,
    directory: asString(directory) ?? '',
    createdAt: timeOf(asObject(time)?.created),
    title,
  };
}

function contentsOf(path: string): SessionContents {
  const root = dirname(dirname(dirname(path)));
  const messages = filesIn(`${root}/message/${idOf(path)}`);
  const times = [path, ...messages.slice(-1)].map((one) => describeFile(one)?.modifiedAt ?? 0);
  return {
    size: messages.length,
    modifiedAt: Math.floor(Math.max(...times)),
    record() {
      const { createdAt, ...heading } = headingOf(path);
      // Without its folder, a session of an excluded project would be stored.
      if (!heading.directory) throw unreadable(`${basename(path)} does not name its folder`);
      return { ...heading, time_created: createdAt };
    },
    messages: (from, limit) =>
      messages.slice(from, from + limit).map((one) => ({ id: idOf(one), data: textOf(one) })),
    parts: (messageId) => filesIn(`${root}/part/${messageId}`).map(textOf),
  };
}

function filesIn(folder: string): string[] {
  const names = listFolder(folder).filter((name) => name.endsWith('.json'));
  return names.sort().map((name) => `${folder}/${name}`);
}

function idOf(path: string): string {
  return basename(path, '.json');
}

/** Empty for a file that is gone, or is not text. */
function textOf(path: string): string {
  return unlessMissing(() => decodeExactly(readFileSync(path)))?.trim() ?? '';
}
