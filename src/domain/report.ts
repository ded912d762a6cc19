// A run as `belay runs ID --json` prints it. Its text is redacted, but may hold terminal escapes.

export type RunStatus = 'running' | 'done' | 'failed' | 'parked' | 'cancelled' | 'interrupted';
export type ItemStatus = RunStatus | 'pending' | 'skipped';
export type StepStatus = RunStatus | 'discarded';

export interface StepReport {
  name: string;
  kind: StepKind;
  status: StepStatus;
  reason: string | null;
  usd: number;
  /** The part of `usd` that was spent while a person steered. */
  steeredUsd: number;
  estimated: boolean;
  turns: number;
  sessionId: string | null;
  /** Whose session that is. */
  agent: string | null;
  startedAt: string;
  endedAt: string | null;
  /** How long it has worked, without the time parked. Null while that is not known. */
  activeMs: number | null;
  /** When a parked step goes on by itself. */
  wakeAt: string | null;
  /** Redaction changed its result. */
  redacted: boolean;
  denied: Denial[];
  blocked: Blocked[];
  /** False under --no-sandbox, and for a command that its pipeline runs as the user. */
  confined: boolean;
}

export interface ItemReport {
  id: string;
  title: string;
  status: ItemStatus;
  reason: string | null;
  dependsOn: string[];
  branch: string | null;
  /** Where its steps run. */
  cwd: string | null;
  usd: number;
  changes: ChangeSummary | null;
  mergedInto: string | null;
  /** What its last agent submitted: text, or what fits the step's schema. */
  result: unknown;
  /** It is done, and changed no file. */
  unchanged: boolean;
  /** What the work made that is not in the commit. */
  leftOut: string[];
  /** Null with no check. */
  proof: Proof | null;
  /** Null while it is neither done, held nor discarded. */
  review: 'ready' | 'held' | 'landed' | 'discarded' | null;
  steps: StepReport[];
}

export interface RunReport {
  id: string;
  title: string;
  status: RunStatus;
  reason: string | null;
  /** The text that its last agent submitted, once a run of one item is done. */
  result: string | null;
  /** False under --no-sandbox. */
  confined: boolean;
  project: string;
  pipeline: string | null;
  usd: number;
  /** It is belay's own sum: a step's agent gives no figure, or was killed before it did. */
  estimated: boolean;
  /** The account is a subscription, so dollars are API-equivalent. */
  subscription: boolean;
  limits: { usd: number; turns: number; minutes: number; steps: number; totalUsd: number | null };
  /** The driver's, while it has one. */
  pid: number | null;
  startedAt: string;
  endedAt: string | null;
  items: ItemReport[];
}

export interface RunLogLine {
  /** Rises with each line: pass the last one seen to `readRunLog` to get the rest. */
  id: number;
  at: string;
  item: string | null;
  step: string | null;
  kind: 'state' | 'note' | 'text' | 'tool' | 'output';
  text: string;
}

/** Whether a run, an item or a step has begun and may yet go on. */
export function isUnfinished({ status }: { status: ItemStatus | StepStatus | undefined }): boolean {
  return status === 'running' || status === 'parked' || status === 'interrupted';
}

export function awaitsReview({ review }: Pick<ItemReport, 'review'>): boolean {
  return review === 'ready' || review === 'held';
}

/** Something that the sandbox did not let through. */
export interface Blocked {
  /** Such as `a connection to example.com`. */
  what: string;
  /** The flag of `run` and `resume` that opens it, if one does. */
  flag: string | null;
}

export type StepKind = 'agent' | 'shell' | 'ask' | 'sleep' | 'step' | 'merge' | 'proof';

export interface Denial {
  summary: string;
  rule: string;
}

/**
 * What a check showed about a commit. Outside git there is no commit, and there are no original
 * tests.
 */
export interface Proof {
  commit: string | null;
  command: string;
  passed: boolean;
  passedWithOriginalTests: boolean | null;
}

export interface ChangeSummary {
  files: number;
  insertions: number;
  deletions: number;
  /** Changed files that can make a check pass without the work being right. */
  tests: string[];
  manifests: string[];
}
