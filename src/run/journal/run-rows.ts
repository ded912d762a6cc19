// Runs and their items, as they are stored on this machine.

import { randomBytes } from 'node:crypto';
import { BelayError, unlessFailing } from '../../domain/errors.ts';
import { CLOSED } from '../../domain/openings.ts';
import type { ItemStatus, RunStatus } from '../../domain/report.ts';
import { noteProject } from '../../memory/projects.ts';
import { FORGOTTEN_MASK } from '../../store/forgotten-text.ts';
import { redact } from '../../store/redact.ts';
import type { Columns } from '../../store/table.ts';
import type { ItemSpec, RunSpec } from '../spec.ts';
import { APART_MARK } from '../workspace/names.ts';
import type { Origin } from '../workspace/origin.ts';
import { hasWorkLeft, livingDriver, ownDriver } from './driver-id.ts';
import { visibleRuns } from './engine.ts';
import { sealEnvironment } from './environment.ts';
import { type ItemState, StaleEpochError } from './journal.ts';
import { type Sealed, toStore, withHidden } from './keys.ts';
import { maskItem, maskSpec, maskState } from './masks.ts';
import { durably, runStore, runStoreIfPresent, runTable } from './schema.ts';
import {
  exactStep,
  isExcludedRun,
  isInExcluded,
  openedText,
  reasonToStore,
  shown,
  storedStepName,
  withholding,
} from './withheld.ts';

export interface RunRow {
  id: string;
  /** Masked, to be shown. A command or a task in it is worked with only through `exactSpec`. */
  spec: RunSpec;
  /** `running` only while its driver is alive. */
  status: RunStatus;
  reason: string | null;
  epoch: number;
  pid: number | null;
  dismissed: boolean;
  /** It was interrupted because a person took over a session of it. */
  attached: boolean;
  startedAt: number;
  endedAt: number | null;
}

export interface ItemRow {
  /** Masked when it is read, as is `state`. See `exactItem`. */
  spec: ItemSpec;
  status: ItemStatus;
  reason: string | null;
  /** The step that `--failed` tries again. */
  failedStep: string | null;
  state: ItemState;
}

/** The right to write to a run. It ends when the run is claimed again. */
export interface Claim {
  runId: string;
  epoch: number;
}

type StoredRecord = { spec: string; sealed: Sealed; sealedReason: Sealed };
type StoredRun = StoredRecord &
  Omit<RunRow, 'spec' | 'pid' | 'dismissed' | 'attached'> & {
    driver: string | null;
    dismissed: number;
    attached: number;
  };
type StoredItem = StoredRecord &
  Omit<ItemRow, 'spec' | 'state'> & { state: string; sealedState: Sealed };

/** A leading letter keeps an id from being read as a number. */
export function newRunId(origin?: Origin): string {
  return `r${randomBytes(4).toString('hex').slice(1)}${origin?.nameTaken ? APART_MARK : ''}`;
}

/**
 * Until a driver claims it, the run counts as this process's. It keeps this process's environment.
 */
export function insertRun(spec: RunSpec, items: readonly Omit<ItemRow, 'failedStep'>[]): string {
  const id = newRunId(spec.origin);
  const excluded = isInExcluded(spec);
  durably(() => {
    const [masked, sealed] = toStore(id, spec, withholding(excluded, maskSpec));
    const start = { status: 'running', driver: ownDriver(), started_at: Date.now() };
    const row = { id, project: spec.project, spec: masked, sealed, ...start };
    runTable('runs').insert({ ...row, environment: sealEnvironment(id) });
    for (const [position, { spec: item, status, reason, state }] of items.entries()) {
      const [spec, sealed] = toStore(id, item, withholding(excluded, maskItem));
      const row = { run: id, id: item.id, position, spec, sealed, status, reason };
      runTable('items').insert({ ...row, ...stateToStore(id, state) });
    }
  });
  noteProject(spec.project);
  return id;
}

/** An item's two columns for its state. */
export function stateToStore(runId: string, exact: ItemState): Columns {
  const [state, sealed] = toStore(runId, exact, withholding(isExcludedRun(runId), maskState));
  return { state, sealed_state: sealed };
}

/** The spec to work with: nothing in it is masked. Never show or store it. */
export function exactSpec(runId: string): RunSpec {
  const { id, spec } = readRun(runId);
  return withHidden(id, spec, runTable('runs').value('sealed', { id }));
}

/** The item to work with: nothing in it is masked. Never show or store it. */
export function exactItem(runId: string, masked: ItemSpec): ItemSpec {
  const key = { run: runId, id: masked.id };
  return withHidden(runId, masked, runTable('items').value('sealed', key));
}

/** Newest first. `open` leaves out those that can want nothing more from a person. */
export function readRuns(
  filter: { limit?: number; project?: string; open?: boolean } = {},
): RunRow[] {
  const { limit = -1, project = null, open = false } = filter;
  const unended = `status NOT IN ('done', 'cancelled') AND NOT (status = 'failed' AND dismissed)`;
  return selectRuns(`project = coalesce(?, project) AND ${open ? unended : 1}`, project, limit);
}

export function runsWithPrefix(prefix: string): RunRow[] {
  return prefix ? selectRuns(`id >= ?1 AND id < ?1 || '~'`, prefix) : [];
}

function selectRuns(condition: string, value: string | null, limit = -1): RunRow[] {
  const [visible, engine] = visibleRuns();
  const query = `SELECT id, spec, sealed, status, reason, sealed_reason AS sealedReason, epoch,
    driver, dismissed, attached, started_at AS startedAt, ended_at AS endedAt
    FROM runs WHERE ${condition} AND ${visible} ORDER BY rowid DESC LIMIT ?`;
  return runStoreIfPresent()?.all<StoredRun>(query, value, engine, limit).map(parseRun) ?? [];
}

export function readRun(idOrPrefix: string): RunRow {
  const found = runsWithPrefix(idOrPrefix);
  if (found[0] && found.length === 1) return found[0];
  if (found.length === 0)
    throw new BelayError(
      `There is no run "${idOrPrefix}".`,
      '`belay runs` lists them. A run on other machines needs the flag that sent it there.',
    );
  const some = found.slice(0, 5).map((run) => run.id);
  throw new BelayError(
    `"${idOrPrefix}" fits several runs: ${some.join(', ')}.`,
    'Give more of the id.',
  );
}

export function readItems(runId: string): ItemRow[] {
  return runTable('items')
    .select<StoredItem>(
      'spec, sealed, status, reason, sealed_reason AS sealedReason, ' +
        'failed_step AS failedStep, state, sealed_state AS sealedState',
      { run: runId },
      'position',
    )
    .map(({ sealed, sealedReason, sealedState, ...row }) => ({
      ...row,
      failedStep: exactStep(runId, row.failedStep, sealedReason),
      reason: openedText(runId, row.reason, sealedReason),
      spec: shown(runId, JSON.parse(row.spec), sealed, maskItem),
      state: shownState(runId, row.state, sealedState),
    }));
}

/** A branch and a worktree keep their names when a word in those is forgotten. */
function shownState(runId: string, json: string, sealed: Sealed): ItemState {
  const state = shown<ItemState>(runId, JSON.parse(json), sealed, maskState);
  if (!sealed || !json.includes(FORGOTTEN_MASK)) return state;
  const { workspace } = unlessFailing(() => withHidden(runId, state, sealed)) ?? state;
  return { ...state, workspace };
}

/** Call it with the run's lock held. */
export function claimRun(runId: string): Claim {
  return durably(() => {
    const epoch = readRun(runId).epoch + 1;
    const afresh = { status: 'running', reason: null, dismissed: 0, attached: 0, ended_at: null };
    runTable('runs').update({ id: runId }, { ...afresh, epoch, driver: ownDriver() });
    return { runId, epoch };
  });
}

/** Call it inside the transaction that it guards. */
export function checkClaim({ runId, epoch }: Claim): void {
  if (runTable('runs').value('epoch', { id: runId }) !== epoch) throw new StaleEpochError();
}

export function releaseRun(
  claim: Claim,
  status: RunStatus,
  reason: string | null,
  attached = false,
): void {
  const why = reasonToStore(claim.runId, reason && redact(reason));
  const ended = { ended_at: Date.now(), driver: null, cancelling: 0 };
  update(claim, { status, ...why, attached: Number(attached), ...ended });
}

/** Give it a spec that came from `exactSpec`. */
export function writeSpec(claim: Claim, spec: RunSpec): void {
  const mask = withholding(isExcludedRun(claim.runId), maskSpec);
  const [masked, sealed] = toStore(claim.runId, spec, mask);
  update(claim, { spec: masked, sealed });
}

export function writeItemStatus(
  claim: Claim,
  itemId: string,
  { status, reason, failedStep }: Pick<ItemRow, 'status' | 'reason' | 'failedStep'>,
): void {
  const why = reasonToStore(claim.runId, reason && redact(reason), failedStep);
  const step = failedStep && storedStepName(failedStep, isExcludedRun(claim.runId));
  update(claim, { status, ...why, failed_step: step }, itemId);
}

export function setFlag(runId: string, flag: 'cancelling' | 'dismissed'): void {
  runTable('runs').update({ id: runId }, { [flag]: 1 });
}

export function isCancelling(runId: string): boolean {
  return runTable('runs').value('cancelling', { id: runId }) === 1;
}

/** Changes the run's row, or that of one of its items. */
function update(claim: Claim, change: Columns, itemId?: string): void {
  runStore().transaction(() => {
    checkClaim(claim);
    if (itemId === undefined) runTable('runs').update({ id: claim.runId }, change);
    else runTable('items').update({ run: claim.runId, id: itemId }, change);
  });
}

function parseRun({ driver, sealed, sealedReason, ...row }: StoredRun): RunRow {
  const pid = livingDriver(row.id, driver);
  // A run that the first release stored has neither field.
  const stored: RunSpec = { confined: true, openings: CLOSED, ...JSON.parse(row.spec) };
  const spec = shown(row.id, stored, sealed, maskSpec);
  const died = row.status === 'running' && pid === null && spec.engine === undefined;
  return {
    ...row,
    spec,
    ...(died ? withoutDriver(row.id) : { reason: openedText(row.id, row.reason, sealedReason) }),
    pid,
    dismissed: row.dismissed === 1,
    attached: row.attached === 1,
  };
}

function withoutDriver(runId: string): Pick<RunRow, 'status' | 'reason'> & Partial<RunRow> {
  if (hasWorkLeft(runId)) return { status: 'interrupted', reason: 'Its driver died.' };
  const query = 'SELECT max(at) AS endedAt FROM log WHERE run = ?';
  return { status: 'done', reason: null, ...runStore().get<Pick<RunRow, 'endedAt'>>(query, runId) };
}
