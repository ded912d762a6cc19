// What the steps of one item share while its pipeline function runs.

import type { StepKind } from '../../domain/report.ts';
import type {
  AgentHost,
  AgentOutcome,
  AgentSpec,
  PermissionAnswer,
  PermissionRequest,
  Send,
} from '../agent/contract.ts';
import type { StepBoundary } from '../boundary/boundary.ts';
import type { Journal, JournalEntry, LogLine, Park, Writer } from '../journal/journal.ts';
import type { FollowUp } from '../journal/reviews.ts';
import type { Prover } from '../proof/prover.ts';
import type { ItemSpec, RunSpec } from '../spec.ts';
import type { MergeOutcome, MergeRequest } from '../workspace/merge.ts';
import type { Workspace } from '../workspace/types.ts';
import type { ItemActivity } from './activity.ts';
import type { Pipeline } from './api.ts';
import type { Ledger, WriteOptions } from './ledger.ts';
import type { UsagePauses } from './usage-pauses.ts';

export type StepAddress = { item: string; step: string; sessionId: string };

export interface Desk {
  ask(
    from: StepAddress,
    request: PermissionRequest,
    signal: AbortSignal,
  ): Promise<PermissionAnswer>;
  /** A person is about, so permission requests are worth waiting for again. */
  personResponded(): void;
}

/** What the items of a run share, on the machine that runs them. */
export interface RunServices {
  runAgent(spec: AgentSpec, host: AgentHost): Promise<AgentOutcome>;
  mergeWork(workspace: Workspace, request: MergeRequest): Promise<MergeOutcome>;
  desk: Desk;
  /** How to reach each live agent, by session id. */
  senders: Map<string, Send>;
  /** The first run of each check command. */
  preflights: Map<string, Promise<void>>;
  pauses: UsagePauses;
}

export interface Boundaries extends Disposable {
  /** Undefined under --no-sandbox. `step` is null for what is done before the first one. */
  of(step: string | null): StepBoundary | undefined;
}

export interface ItemContext {
  boundaries: Boundaries;
  runId: string;
  spec: RunSpec;
  item: ItemSpec;
  pipeline: Pipeline;
  journal: Journal;
  /** The workspaces of the items that it depends on. */
  after: Workspace[];
  /** What its review has asked for. */
  followUp?: FollowUp | null;
  services: RunServices;
  /** Aborting ends all that the item has running. */
  signal: AbortSignal;
}

export type ItemOutcome =
  | { status: 'done' }
  /** Run it again when one of these is answered, or its wake time has come. */
  | { status: 'parked'; parks: Park[] }
  | Halt;

/** Stops an item before its function has ended. The pipeline cannot catch it. */
export type Halt =
  /**
   * `step` is the one to try again, with its `cause`. `fatal`: the other items would fail the same
   * way.
   */
  | {
      status: 'failed';
      reason: string;
      step?: string;
      cause?: string;
      fatal?: boolean;
      needsNewRun?: boolean;
    }
  | { status: 'interrupted' };

export interface Scope extends ItemContext {
  workspace: Workspace;
  prover: Prover;
  ledger: Ledger;
  activity: ItemActivity;
  /** The names used since the function was called. */
  names: Set<string>;
  unawaited: Set<Promise<unknown>>;
  writer?: Writer;
  /** The item has stopped: no step starts, and none settles. */
  stopped: boolean;
  /** The promise never settles. */
  halt(outcome: ItemOutcome): Promise<never>;
  /** Stops the item because its records cannot be written. */
  breakDown(error: unknown): void;
}

/** A step at work. */
export interface LiveStep {
  readonly entry: JournalEntry;
  /** What it was parked on, if it has just woken. */
  park: Park | undefined;
  /** A person's words. Undefined after a plain resume, or when the wake time came. */
  answer: string | undefined;
  /** An earlier driver stopped in the middle of it. */
  interrupted: boolean;
  save(change: Partial<JournalEntry>, options?: WriteOptions): Promise<void>;
  log(kind: LogLine['kind'], text: string): void;
}

type NewPark = Pick<Park, 'kind' | 'text' | 'wakeAt' | 'flag'> & { choices?: string[] };

export type StepOutcome =
  { status: 'done'; value: unknown } | { status: 'parked'; park: NewPark } | Halt;

export interface StepDefinition<Result> {
  kind: StepKind;
  name: string;
  /** If this changes, a recorded result no longer holds. */
  input: unknown;
  /** It writes to the workspace, so no other such step runs meanwhile. */
  alone?: boolean;
  /**
   * Its value if a person says to skip it, after an interruption. Without this it simply runs
   * again.
   */
  once?: { skipped: unknown };
  /** Turns the recorded JSON into what the pipeline gets, or throws why it does not fit. */
  accept?(stored: unknown): Result | Promise<Result>;
  /** What it throws fails the step. */
  perform(step: LiveStep): Promise<StepOutcome>;
}

export const INTERRUPTED: Halt = { status: 'interrupted' };

export function parked(park: NewPark): StepOutcome {
  return { status: 'parked', park };
}
