import { existsSync } from 'node:fs';
import { asString } from '../../../domain/json.ts';
import { realPath } from '../../../git/project.ts';
import { isInside } from '../../../os/paths.ts';
import type { EvidenceSource } from '../../live.ts';
import { findSessionFile, titleOf } from '../history/files.ts';
import { codexPath } from '../paths.ts';
import { lockFolder, lookAtMachine, shownFolder } from './machine.ts';
import { statusesOn } from './statuses.ts';
import { readActivity, readFirstRequest } from './tail.ts';

export const evidence: EvidenceSource = {
  statuses: () => statusesOn(lookAtMachine()),
  pathsToWatch(sessions) {
    if (!existsSync(codexPath())) return [];
    const paths = sessions.map(({ transcriptPath }) => transcriptPath);
    // A session's file appears with its first prompt, which is also added to this list.
    const prompts = paths.includes(null) ? [codexPath('history.jsonl')] : [];
    return [lockFolder(), shownFolder(), ...prompts, ...paths.flatMap((path) => path ?? [])];
  },
  findTranscript: findSessionFile,
  readTail(path, { subagentId } = {}) {
    const own = subagentId ? findSessionFile(subagentId) : path;
    const activity = own && readActivity(own);
    if (!own || !activity) return undefined;
    return { activity, title: asString(titleOf(own)) ?? readFirstRequest(own) };
  },
  lastPromptAt: (path) => readActivity(path)?.findLast(({ is }) => is === 'prompt')?.at,
  sharesFolder: (path) => isInside(realPath(codexPath()), realPath(path)),
  attachCommand: (sessionId) => `codex resume ${sessionId}`,
};
