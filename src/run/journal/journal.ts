// What one item's pipeline remembers. Every value here is plain JSON, and comes back as it was
// written. Only a masked copy is stored in the clear: see masks.ts.

import { randomBytes } from 'node:crypto';
import { BelayError } from '../../domain/errors.ts';
import type {
  Blocked,
  ChangeSummary,
  Denial,
  Proof,
  RunLogLine,
  StepKind,
} from '../../domain/report.ts';
import type { ProcessId } from '../../os/process.ts';
import type { AgentOptions, AgentProcess, Limits, Spend } from '../agent/contract.ts';
import type { AgentStepOptions } from '../pipeline/api.ts';
import type { Workspace } from '../workspace/types.ts';

export type ParkKind =
  | 'question'
  | 'once'
  | 'sleep'
  | 'limit'
  | 'usage'
  | 'stop-at'
  | 'no-result'
  | 'check'
  | 'held'
  | 'dialog'
  | 'pane-closed'
  | 'conflict'
  | 'refused';

/** Why a step waits. */
export interface Park {
  /** New for each wait, so that an answer to one can never be taken for the next. */
  id: string;
  kind: ParkKind;
  /** The whole question, or the reason. */
  text: string;
  choices: string[];
  since: number;
  /** When it goes on by itself, in epoch milliseconds. */
  wakeAt?: number;
  /** The flag of `belay resume` that lifts a limit, such as `--usd`. */
  flag?: string;
}

export type StepState =
  | { status: 'started' }
  | { status: 'parked'; park: Park }
  /**
   * `order` is its place among the item's endings. A replay keeps it, so a race has the same
   * winner.
   */
  | { status: 'done'; order: number }
  | { status: 'failed'; order: number; error: string; fix?: string }
  /** Set aside to be done again. It stays for what it spent. */
  | { status: 'discarded' };

export interface JournalEntry {
  /**
   * The order of starting, and the entry's key: a later write with the same number replaces this
   * one.
   */
  seq: number;
  name: string;
  kind: StepKind;
  inputHash: string;
  startCommit: string | null;
  startedAt: number;
  endedAt?: number;
  /** How long it was parked, before it last went on. */
  parkedMs?: number;
  state: StepState;
  result?: unknown;
  /** An earlier belay stored the result only masked, so a pipeline gets it so. */
  redacted?: boolean;
  /** `belay forget` has erased the result, which a pipeline must then not be given. */
  forgotten?: boolean;
  spend?: Spend;
  sessionId?: string;
  /** Whose session that is. Absent where an earlier belay wrote it. */
  agent?: string;
  /** What the agent has yet to be told. */
  message?: string;
  /** What a person sent to its live agent, until that has read it. */
  unread?: string;
  /** What it has running, to be ended after a crash: an agent, and a command. */
  process?: AgentProcess;
  command?: ProcessId;
  /** Given by `belay resume`, in place of the step's own limits. */
  limits?: Partial<Limits>;
  denied?: Denial[];
  blocked?: Blocked[];
  /** The pipeline has it run as the user. */
  unconfined?: boolean;
  /** A merge's commit, journaled before the target moves. */
  candidate?: string;
  /** The one conflict that a merge hands to the agent. */
  repair?: { prompt: string; done: boolean };
  /** The branch that a merge landed on. */
  into?: string;
  /** The last time that it ran the check. */
  proof?: Proof;
  /** The key of the files and the check that it has let through. */
  proved?: string;
  /** Keys of what it is held for, and of what a person has accepted. */
  held?: string[];
  accepted?: string[];
  /** What a person added to the choice that they answered it with. */
  comment?: string;
}

export interface ItemState {
  workspace?: Workspace;
  /** Its setup command has run. */
  prepared?: boolean;
  changes?: ChangeSummary;
  leftOut?: string[];
  /** Ignored files and folders that are taken for output by their names alone. */
  output?: string[];
  /** `belay clean --discard` has thrown its work away. */
  discarded?: boolean;
  /** It has failed for want of something that its run's starting commit lacks. */
  needsNewRun?: boolean;
  writer?: Writer;
}

/** The last agent step that could write. A merge takes its check, and hands it a conflict. */
export interface Writer {
  name: string;
  options: AgentOptions;
  until: string | undefined;
  /** What the pipeline asked of it, which holds for a revision too. */
  given?: Omit<AgentStepOptions, 'prompt'>;
}

export interface StepAnswer {
  id: number;
  step: string;
  /** The wait that it answers; null when it was given before the step asked. */
  parkId: string | null;
  /** Null says only "try again", as `belay resume` does. */
  text: string | null;
  /** What the person added to the choice in `text`. */
  comment?: string;
}

/** `state` says that a step or an item started, ended or parked. The rest happens inside a step. */
export type LogLine = Pick<RunLogLine, 'step' | 'kind' | 'text'> & { at: number };

/**
 * One item's record, held by one owner. A write is durable once it resolves, and writes apply in
 * the order made.
 */
export interface Journal {
  /** Entries come in the order of `seq`. */
  read(): Promise<{ state: ItemState; entries: JournalEntry[] }>;
  /**
   * Rejects with `StaleEpochError` once a later owner has claimed the item, as does `writeState`.
   * A `soft` write only brings `spend` up to date: it is frequent, and need not survive a power
   * cut.
   */
  write(entry: JournalEntry, options?: { soft?: boolean }): Promise<void>;
  writeState(state: ItemState): Promise<void>;
  /**
   * Every answer given to this item, oldest first. It is polled while a step is parked and another
   * is active.
   */
  answers(): Promise<StepAnswer[]>;
  /** What all the run's items have spent, counting every `write` that has been called. */
  runUsd(): number;
  log(line: LogLine): void;
}

export class StaleEpochError extends BelayError {
  constructor() {
    super(
      'Another driver has taken over this run, so this one stopped.',
      '`belay runs` shows where the run stands.',
    );
  }
}

// What can end each kind of wait.

const TAKES_TEXT: readonly ParkKind[] = [
  'question',
  'once',
  'no-result',
  'check',
  'held',
  'pane-closed',
  'conflict',
];
const OUTLASTS_RESUME: readonly ParkKind[] = ['question', 'once', 'sleep', 'held'];

export function newWaitId(): string {
  return `w${randomBytes(4).toString('hex').slice(1)}`;
}

export function parkIn(entry: JournalEntry | undefined): Park | undefined {
  return entry?.state.status === 'parked' ? entry.state.park : undefined;
}

export function hasSessionToContinue({ kind, sessionId, state }: JournalEntry): boolean {
  return kind === 'agent' && !!sessionId && 'order' in state;
}

/** The last answer that a step was given before it asked. Empty if there is none. */
export async function givenAhead(journal: Journal, name: string): Promise<string> {
  const answers = await journal.answers();
  return answers.findLast(({ step, parkId }) => step === name && parkId === null)?.text ?? '';
}

export function takesAnswer(park: Park): boolean {
  return TAKES_TEXT.includes(park.kind);
}

export function endsOnResume(park: Park): boolean {
  return !OUTLASTS_RESUME.includes(park.kind);
}

export function waitsForPerson(park: Park): boolean {
  return park.kind !== 'sleep' && park.kind !== 'usage';
}

/** The choice that a person means, whatever their capitals. */
export function matchChoice(choices: readonly string[], text: string): string | undefined {
  const wanted = text.trim().toLowerCase();
  return (
    choices.find((choice) => choice === text) ??
    choices.find((choice) => choice.toLowerCase() === wanted)
  );
}
