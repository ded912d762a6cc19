// Decides which session a process takes up, and writes the files that it starts with.

import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { type SessionChoice, stepArguments, stepMcpConfig } from '../../claude/flags.ts';
import { claudeVersion } from '../../claude/program.ts';
import { stepHookSettings } from '../../claude/step-hooks.ts';
import { stepPermissions } from '../../claude/step-permissions.ts';
import { type History, readHistory } from '../../claude/step-transcript.ts';
import { findTranscript } from '../../claude/transcript/files.ts';
import { BelayError } from '../../system/errors.ts';
import type { Step } from './step.ts';
import { putFile } from './step-folder.ts';
import { systemNote } from './wording.ts';

export interface Beginning {
  session: SessionChoice;
  history: History;
}

export function findBeginning({ spec, sessionId: id }: Pick<Step, 'spec' | 'sessionId'>): Beginning {
  const own = findTranscript(id, spec.cwd);
  const history = readHistory(own, systemNote(spec));
  if (history.begun) return { session: { is: 'resume', id }, history };
  // A process that ended before its first message leaves a file that can be neither resumed nor started over.
  if (own) rmSync(own);
  const of = id === spec.session.id ? spec.session.forkOf : undefined;
  if (!of) return { session: { is: 'new', id }, history: readHistory(undefined, '') };
  const source = readHistory(findTranscript(of, spec.cwd), systemNote(spec));
  if (source.begun) return { session: { is: 'fork', id, of }, history: source };
  throw new BelayError(`Claude Code no longer has session ${of} to fork.`, 'Redo the step that made it, with --from.');
}

export async function prepareArguments(
  { spec }: Step,
  { session, history }: Beginning,
  { url, folder }: { url: string; folder: string },
): Promise<string[]> {
  const { root, checkout, options } = spec;
  const { allow = [], disallow = [] } = options;
  const addDirs = (options.addDirs ?? []).map((folder) => resolve(spec.cwd, folder));
  const interactive = spec.pane?.mode === 'live';
  // A program that gives no version fails when it is started, with a better cause.
  const version = interactive ? undefined : await claudeVersion().catch(() => undefined);
  const settings = {
    ...stepHookSettings({ url, folder, driverPid: process.pid, interactive, version }),
    permissions: stepPermissions({ root, checkout, allow, disallow, addDirs, checkCommand: spec.until?.command }),
  };
  return stepArguments({
    ...options,
    session,
    interactive,
    settingsFile: putFile(folder, 'settings.json', JSON.stringify(settings)),
    mcpFile: putFile(folder, 'mcp.json', JSON.stringify(stepMcpConfig(url, options.mcpServers))),
    systemPromptFile: putFile(folder, 'system.md', systemNote(spec)),
    replaceSystemPrompt: history.begun && !history.hasSystemText,
  });
}
