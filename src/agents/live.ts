// What can be learned of an agent's live sessions, and how they can be reached.
import type { JsonObject } from '../domain/json.ts';
import type { Answer } from '../domain/wait.ts';
import type { BackgroundTask, HookCaller, HookEvent } from './hooks.ts';

export interface EvidenceSource {
  statuses(): StatusFile[];
  statusOf?(pid: number): StatusFile | undefined;
  /** The paths that change when one of its sessions starts, or one of these changes its state. */
  pathsToWatch(sessions: { id: string; cwd: string; transcriptPath: string | null }[]): string[];
  findTranscript(sessionId: string, cwd: string): string | undefined;
  /** Undefined when there is no such file, as before a session's first prompt. */
  readTail(path: string, options?: TailOptions): TranscriptTail | undefined;
  /** Changes whenever the tail may have. Absent if that depends on more than the one file. */
  stampOf?(path: string): string | undefined;
  /** Undefined if that is further in than is worth reading. */
  firstMessageAt?(path: string): number | undefined;
  /** When the person last prompted it. Undefined if that is further back than is worth reading. */
  lastPromptAt?(path: string): number | undefined;
  /** Whether a session in another container, with this transcript, writes to the same folder. */
  sharesFolder?(transcriptPath: string): boolean;
  /** The command that opens a session that runs in the background. */
  attachCommand?(sessionId: string): string;
}

export interface Pane {
  pane: string;
  socket?: string | null;
  /** The agent's process in it. */
  pid: number;
}

/** The ways to give a live session a message. */
export interface Inbox {
  /** False if nobody listens. */
  post(session: { id: string; pid: number }, text: string): Promise<boolean>;
  /** Types it into a tmux pane, as the user. False, with nothing typed, if that is not safe now. */
  type?(place: Pane, text: string): Promise<boolean>;
  /** Returns a function that passes on the receipts that a transcript has gained. */
  followReceipts(
    path: string,
    offset: number,
    onReceipt: (receipt: InboxReceipt, texts: string[]) => void,
  ): () => void;
}

/** For an agent whose dialogs a second client can see and answer. */
export interface Dialogs {
  /** Undefined when this session's cannot be reached. */
  join(request: HookEvent & { name: 'PermissionRequest' }): Promise<Dialog | undefined>;
}

export interface Dialog extends AsyncDisposable {
  tool: string;
  /** All that an approval would allow. */
  input: JsonObject;
  /** Aborts once it has been answered, wherever that was. */
  closed: AbortSignal;
  /** `texts` has the reply to each question. Undefined if only its terminal can answer. */
  answer: ((answer: Answer, texts: string[]) => Promise<void>) | undefined;
}

/** For the stop guard: an agent that would end its background work with a headless turn. */
export interface BackgroundWork {
  waitsForShells(caller: HookCaller): boolean;
  /** How many blocks in a row are honoured. A tool call starts the count again. */
  blockCap(): number;
  /** Its model expects no wait, so what it leaves running is often a server that it forgot. */
  asksFirst?: boolean;
  /** What the model should do with a shell that will not end. */
  stopAdvice: string;
  openLog(transcriptPath: string): TaskLog;
  subagentTranscript?(transcriptPath: string, subagentId: string): string;
  /** These two are absent where only the log tells of a shell's end. */
  findOutput?(taskId: string, session: { sessionId: string; cwd: string }): string | undefined;
  /** Undefined if the file is gone. */
  readOutput?(path: string): ShellOutput | undefined;
}

/** What a transcript says of background tasks, and of the input that waits for the model. */
export interface TaskLog {
  /** For an agent whose Stop hook is not told what is running. */
  readonly running?: BackgroundTask[];
  launches: Map<string, TaskLaunch>;
  ends: Map<string, { at: number; end: ShellEnd }>;
  queued: Queued[];
  blocksInARow: number;
  update(): void;
}

export type Status =
  | { is: 'busy' | 'idle' }
  /** The turn is over, and a background shell is alive. */
  | { is: 'shell' }
  /** The person opened a picker, such as /model. */
  | { is: 'picker' }
  | { is: 'waiting'; on: 'permission' | 'question' }
  | { is: 'waiting-for-other' | 'other'; value: string }
  /** For a moment at the start, and throughout a headless run of an older version. */
  | { is: 'absent' };

/**
 * What an agent's process says of itself. There is no heartbeat, and a killed process leaves its
 * file behind.
 */
export interface StatusFile {
  agent: string;
  pid: number;
  procStart: string | undefined;
  /** As `pidNamespace()` names it. */
  namespace: string | undefined;
  /** As `machineId()` names it. Machines that share a home folder see each other's files. */
  machine?: string | undefined;
  sessionId: string;
  cwd: string;
  name: string | undefined;
  version: string | undefined;
  entrypoint: string;
  background: boolean;
  status: Status;
  startedAt: number;
  statusAt: number;
  promptedAt: number | undefined;
  tmux: { session: string; pane: string } | undefined;
  inboxSocket: string | undefined;
  /** Where a session can move on to another file. */
  transcriptPath?: string | undefined;
  /** The process that shows it, if that is another. Null when none is known to. */
  screenPid?: number | null;
  /** Its terminal has gone on to another session, though its process still has it open. */
  left?: boolean;
  /** Those that are running, where the agent says so itself. */
  subagents?: string[];
}

/** What a transcript record says of a session's progress. Its text is not yet redacted. */
export type Activity = { at: number } & (
  | { is: 'prompt'; text: string; typed: boolean }
  /** The turn goes on: a queued prompt is taken up, or a Stop hook turned the model back. */
  | { is: 'continued' }
  | { is: 'reply'; text: string; final: boolean }
  | { is: 'call'; id: string; tool: string; summary: string }
  | { is: 'started' | 'result'; id: string }
  | { is: 'failure'; message: string }
  | { is: 'interrupted' | 'turn-ended' }
  | { is: 'task-launched'; id: string; type: 'shell' | 'subagent' }
  | { is: 'task-finished'; id: string }
);

export interface TailOptions {
  subagentId?: string;
  /** Nothing is needed from before the model's last reply, call or failure. */
  lastResponse?: boolean;
}

export interface TranscriptTail {
  /** The latest activity, in the order that it happened. */
  activity: Activity[];
  /** The session's title, or else its first request. */
  title: string | undefined;
  /** What `stampOf` gave just before the file was read. */
  stamp?: string;
}

export type ShellEnd = { is: 'exited'; code: number } | { is: 'killed' } | { is: 'unclear' };

export interface ShellOutput {
  size: number;
  modifiedAt: number;
  /** What its last line says, if that is the line that the agent adds at the end. */
  end: ShellEnd | undefined;
}

export interface TaskLaunch {
  /** Older versions list a Monitor as a shell. */
  monitor: boolean;
  outputPath: string | undefined;
}

/** Input that waits for the model: news of a task, or else a message. */
export interface Queued {
  content: string;
  taskId: string | undefined;
}

/**
 * `arrived`: it is in the conversation. `queued`: The agent has it, for the model's next chance
 * to read.
 */
export type InboxReceipt = 'arrived' | 'queued';
