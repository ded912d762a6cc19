import type { HistorySource } from './history.ts';
import type { HookFormat } from './hooks.ts';
import type { BackgroundWork, Dialogs, EvidenceSource, Inbox } from './live.ts';
import type { Setup } from './setup/setup.ts';
import type { Steps } from './step.ts';
import type { PriceList } from './tokens.ts';

/**
 * All that belay knows of one coding agent. A capability that it lacks is absent. Those that no
 * quick command needs are loaded on demand.
 */
export interface Agent {
  /** In flags, JSON and stores, and as a command. */
  name: string;
  /** As people write it. */
  title: string;
  /** The program to start. */
  program(): string;
  /** The arguments with which a person starts a session. A prompt among them comes last. */
  startArguments?(session: { name: string | undefined; prompt: string | undefined }): string[];
  /** For an agent whose arguments take no name: the variable that carries it. */
  nameVariable?: string;
  /** The arguments with which a person goes on with a session. */
  resumeArguments?(sessionId: string, transcriptPath?: string): string[];
  /** Those of a session's arguments to give it again, with absolute paths. None is a prompt. */
  lastingFlags?(args: readonly string[], cwd: string): string[];
  /** The variables to set, or to unset, so that it finds a session of another profile. */
  profileOf?(transcriptPath: string): NodeJS.ProcessEnv;
  /** Its login, its settings, and what its sessions said. A run's commands cannot read these. */
  privatePaths(): string[];
  variables?: {
    /** One that is set in each command that a session runs. */
    inside: string;
    /** All that a session sets for its children. Passed on, they would mislead another session. */
    markers: RegExp;
    /** Those by which it is found, or logs in. */
    login: RegExp;
    /** Those that say where its folder is, as they are set now. */
    folders(): Record<string, string | undefined>;
  };
  /** Whether a process with these arguments serves all its sessions, whichever one started it. */
  isDaemon?(args: readonly string[]): boolean;
  /** Matches the entrypoints of sessions that are inside an editor. */
  editors?: RegExp;
  projectFiles?: ProjectFiles;
  prices?: PriceList;
  history?: HistorySource;
  evidence?: EvidenceSource;
  hooks?: HookFormat;
  setup?(): Promise<Setup>;
  steps?(): Promise<Steps>;
  inbox?(): Promise<Inbox>;
  dialogs?(): Promise<Dialogs>;
  background?(): Promise<BackgroundWork>;
}

export type AgentWith<Capability extends keyof Agent> = Agent & Required<Pick<Agent, Capability>>;

/** The files of a project that an agent reads. Each path starts at the project's top. */
export interface ProjectFiles {
  /** It sets what the agent may do, or runs beside it. */
  configures(path: string): boolean;
  /** A session may read this file, or files in this folder, to learn how to behave. */
  isRead(path: string): boolean;
  /** A log, a lock or the like: never a part of the work. */
  isByProduct(path: string): boolean;
  /** The files that an instruction file takes in. */
  importsOf?(path: string, text: string): string[];
  /** The instructions that a session takes from each folder above its own, the usual one first. */
  inherited?: string[];
}
