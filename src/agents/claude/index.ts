import { existsSync } from 'node:fs';
import { regex, shortId } from '../../domain/text.ts';
import type { AgentWith } from '../agent.ts';
import { lastingFlags } from './flags.ts';
import { readHeldContext } from './held-context.ts';
import { parseHookPayload, readHookCaller } from './hook-payload.ts';
import { approvedInput, formatHookReply } from './hook-reply.ts';
import {
  claudePath,
  claudeProgram,
  privateClaudePaths,
  profileFolderOf,
  profileOf,
} from './paths.ts';
import { prices } from './prices.ts';
import { projectFiles } from './project-files.ts';
import { readStatusFile, readStatusFiles, statusFolder } from './status-file.ts';
import { type Carry, Classifier } from './transcript/classify.ts';
import { readDetails } from './transcript/details.ts';
import * as files from './transcript/files.ts';
import { openTranscript } from './transcript/lines.ts';
import { awaitsReply, firstMessageAt, readTranscriptTail, stampOf } from './transcript/tail.ts';
import { lastPromptAt } from './turn-log.ts';

export const claude: AgentWith<'history' | 'prices'> = {
  name: 'claude',
  title: 'Claude Code',
  program: claudeProgram,
  startArguments: ({ name, prompt }) => [
    ...(name ? ['--name', name] : []),
    // Even after `--`, a lone word such as `update` would run as one of its commands.
    ...(prompt ? ['--', /\s/.test(prompt) ? prompt : `${prompt} `] : []),
  ],
  // It finds a session by its id only in a profile's own folders.
  resumeArguments: (id, path) => ['--resume', path && !profileFolderOf(path) ? path : id],
  lastingFlags,
  profileOf,
  privatePaths: privateClaudePaths,
  variables: {
    inside: 'CLAUDECODE',
    markers: regex`/^(?:CLAUDECODE|CLAUDE_(?:PID|PROJECT_DIR|ENV_FILE|EFFORT|JOB_DIR|
      PLUGIN_(?:ROOT|DATA))|CLAUDE_CODE_(?:ENTRYPOINT|EXECPATH|SSE_PORT|SIMPLE|SKIP_PROMPT_HISTORY|
      CHILD_SESSION|(?:SESSION|MESSAGING)_\w+))$/`,
    login: regex`/^(?:PATH|BELAY_CLAUDE|ANTHROPIC_\w+|CLAUDE_CODE_(?:OAUTH_\w+|USE_\w+)|AWS_\w+|
      GOOGLE_APPLICATION_CREDENTIALS|CLOUD_ML_REGION)$/`,
    folders: () => ({ CLAUDE_CONFIG_DIR: process.env.CLAUDE_CONFIG_DIR && claudePath() }),
  },
  editors: /^claude-/,
  projectFiles,
  prices,
  history: {
    list: files.listTranscripts,
    owns: (path) => /\/(?:[\da-f-]{36}|agent-[^/]+)\.jsonl$/.test(path),
    open: openTranscript,
    folderAt: ({ cwd }) => (typeof cwd === 'string' ? cwd : undefined),
    reader: (carry) => new Classifier(carry as Carry | undefined),
    sessionIdOf: files.sessionIdOf,
    forkSource: files.siblingTranscript,
    subagents: {
      isFile: files.isSubagentFile,
      filesOf: files.subagentFiles,
      parentOf: files.parentTranscript,
    },
    details: readDetails,
    heldContext: readHeldContext,
    awaitsReply,
  },
  evidence: {
    statuses: readStatusFiles,
    statusOf: readStatusFile,
    pathsToWatch: (sessions) => [
      statusFolder(),
      ...sessions.map(
        ({ id, cwd, transcriptPath }) => transcriptPath ?? files.usualTranscript(id, cwd),
      ),
    ],
    findTranscript: files.findTranscript,
    readTail: readTranscriptTail,
    stampOf,
    firstMessageAt,
    lastPromptAt,
    sharesFolder: (path) => existsSync(claudePath('projects', ...path.split('/').slice(-2))),
    attachCommand: (sessionId) => `claude attach ${shortId(sessionId)}`,
  },
  hooks: {
    caller: readHookCaller,
    parse: parseHookPayload,
    format: formatHookReply,
    approvedInput,
  },
  setup: async () => (await import('./setup/index.ts')).setup,
  steps: async () => (await import('./step/index.ts')).steps,
  inbox: async () => (await import('./inbox.ts')).inbox,
  background: async () => (await import('./background.ts')).background,
};
