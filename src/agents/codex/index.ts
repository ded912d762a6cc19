import { regex } from '../../domain/text.ts';
import { expandTilde } from '../../os/paths.ts';
import type { Agent } from '../agent.ts';
import { profileOf } from './history/files.ts';
import { history } from './history/index.ts';
import { hooks, isDaemon } from './hook-format.ts';
import { evidence } from './live/evidence.ts';
import { codexPath, codexProgram, NAME_VARIABLE } from './paths.ts';
import { prices } from './prices.ts';

const SETTINGS =
  /(?:^|\/)\.codex\/(?:config\.toml|hooks\.json|(?:agents|hooks|rules|skills)(?:\/.*)?)$/s;
const BY_PRODUCT = /(?:^|\/)\.codex\/.*(?:\.log|\.jsonl|\.lock|__pycache__\/.*)$/s;
const INSTRUCTIONS = /(?:^|\/)(?:AGENTS(?:\.override)?\.md|\.codex)$/;

export const codex: Agent = {
  name: 'codex',
  title: 'Codex',
  program: codexProgram,
  startArguments: ({ prompt }) => (prompt ? ['--', prompt] : []),
  nameVariable: NAME_VARIABLE,
  resumeArguments: (sessionId) => ['resume', sessionId],
  profileOf,
  privatePaths: () => [codexPath(), expandTilde('~/.codex')],
  variables: {
    inside: 'CODEX_THREAD_ID',
    markers: regex`/^(?:CODEX_(?:(?:THREAD|SESSION)_ID|SANDBOX\w*|CI|VERSION|PERMISSION_PROFILE)|
      BELAY_SESSION_NAME)$/`,
    login: /^(?:PATH|BELAY_CODEX|OPENAI_\w+|CODEX_(?:API_KEY|ACCESS_TOKEN))$/,
    folders: () => ({ CODEX_HOME: process.env.CODEX_HOME && codexPath() }),
  },
  projectFiles: {
    configures: (path) => SETTINGS.test(path) && !BY_PRODUCT.test(path),
    isRead: (path) => (INSTRUCTIONS.test(path) || SETTINGS.test(path)) && !BY_PRODUCT.test(path),
    isByProduct: (path) => BY_PRODUCT.test(path),
  },
  isDaemon,
  editors: /^editor$/,
  prices,
  history,
  evidence,
  hooks,
  setup: async () => (await import('./setup/index.ts')).setup,
  inbox: async () => (await import('./live/inbox.ts')).inbox,
  dialogs: async () => (await import('./live/dialogs.ts')).dialogs,
  background: async () => (await import('./live/background.ts')).background,
  steps: async () => (await import('./step/index.ts')).steps,
};
