import { readFileSync } from 'node:fs';
import { asNumber, asString, type JsonObject, parseObject } from '../../domain/json.ts';
import { listFolder } from '../../os/files.ts';
import { sleepSync } from '../../os/wait.ts';
import type { Status, StatusFile } from '../live.ts';
import { asSessionId } from '../session-id.ts';
import { claudePath } from './paths.ts';

const LAST_DATE_MS = 8.64e15;

export function statusFolder(): string {
  return claudePath('sessions');
}

export function readStatusFiles(): StatusFile[] {
  const folder = statusFolder();
  // The folder also holds key files, which are none of our business.
  const names = listFolder(folder).filter((name) => /^\d+\.json$/.test(name));
  return names.flatMap((name) => readStatusFile(Number.parseInt(name, 10), folder) ?? []);
}

export function readStatusFile(pid: number, folder = statusFolder()): StatusFile | undefined {
  // It is rewritten in place, so a read may catch it half-written.
  for (let attempt = 0; attempt < 3; attempt++) {
    if (attempt > 0) sleepSync(2);
    let text: string;
    try {
      text = readFileSync(`${folder}/${pid}.json`, 'utf8');
    } catch {
      return undefined;
    }
    const file = parseObject(text.trim());
    if (file) return parseStatusFile(file);
  }
  return undefined;
}

function parseStatusFile(file: JsonObject): StatusFile | undefined {
  const pid = asNumber(file.pid);
  const sessionId = asSessionId(file.sessionId);
  if (!pid || !sessionId) return undefined;
  const startedAt = asTime(file.startedAt) ?? 0;
  const [, session, pane] = asString(file.tmux)?.match(/^(.*):@\d+\.(%\d+)$/) ?? [];
  return {
    agent: 'claude',
    pid,
    procStart: asString(file.procStart)?.trim(),
    namespace: asString(file.pidDomain)?.match(/pid:\[\d+\]/)?.[0],
    machine: asString(file.pidDomain)?.match(/^linux:([\da-f]{32}):/)?.[1],
    sessionId,
    cwd: asString(file.cwd) ?? '',
    name: asString(file.name),
    version: asString(file.version),
    entrypoint: asString(file.entrypoint) ?? '',
    background: file.kind === 'bg',
    status: parseStatus(asString(file.status), asString(file.waitingFor)),
    startedAt,
    statusAt: asTime(file.statusUpdatedAt) ?? asTime(file.updatedAt) ?? startedAt,
    promptedAt: asTime(file.promptedAt),
    tmux: session !== undefined && pane ? { session, pane } : undefined,
    inboxSocket: asString(file.messagingSocketPath),
  };
}

function asTime(value: unknown): number | undefined {
  const time = asNumber(value);
  return time !== undefined && Math.abs(time) <= LAST_DATE_MS ? time : undefined;
}

function parseStatus(status: string | undefined, waitingFor: string | undefined): Status {
  if (status === undefined) return { is: 'absent' };
  if (status === 'busy' || status === 'idle' || status === 'shell') return { is: status };
  if (status !== 'waiting') return { is: 'other', value: status };
  if (waitingFor === 'permission prompt') return { is: 'waiting', on: 'permission' };
  if (waitingFor === 'input needed') return { is: 'waiting', on: 'question' };
  return waitingFor === 'dialog open'
    ? { is: 'picker' }
    : { is: 'waiting-for-other', value: waitingFor ?? 'something' };
}
