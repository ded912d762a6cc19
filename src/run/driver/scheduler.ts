import type { ItemStatus } from '../../domain/report.ts';
import { readiness } from '../backlog/schedule.ts';
import { type Journal, type Park, parkIn, waitsForPerson } from '../journal/journal.ts';
import { type ReviewMark, readMark, readMarks, writeMark } from '../journal/reviews.ts';
import { exactItem, type ItemRow, readItems, writeItemStatus } from '../journal/run-rows.ts';
import { runStore } from '../journal/schema.ts';
import {
  type ItemEntry,
  isAnswered,
  openJournals,
  readRunEntries,
} from '../journal/sqlite-journal.ts';
import type { Pipeline } from '../pipeline/api.ts';
import { runItem } from '../pipeline/run-item.ts';
import type { ItemOutcome, RunServices } from '../pipeline/scope.ts';
import type { RunSpec } from '../spec.ts';
import { ATTACHED, isAttached, type OwnedRun } from './take.ts';
import { afterFollowUp, markAfter, type RunVerdict, reasonToStop, verdictOf } from './verdict.ts';

export interface Job {
  claim: OwnedRun;
  spec: RunSpec;
  pipeline: Pipeline;
  services: RunServices;
  /** An item has stopped, and so left room for another. */
  onStopped(): void;
  onWaiting(): void;
  onError(error: unknown): void;
}

/** Decides which of a run's items are at work. */
export class Scheduler {
  readonly #job: Job;
  readonly #journalOf: (itemId: string) => Journal;
  readonly #items: Map<string, ItemRow>;
  readonly #parks = new Map<string, Park[]>();
  readonly #active = new Map<string, { stop: AbortController; stopped: Promise<void> }>();
  /** Of the items that a review has asked something of, or discarded. */
  #marks = new Map<string, ReviewMark>();
  /** While set, only these items may go on: a landing must not resume a run that was stopped. */
  #only: Set<string> | undefined;
  /** The items that stopped because a person took them over. */
  readonly #attached = new Set<string>();
  #failuresInARow = 0;
  #fatal: string | undefined;

  constructor(job: Job) {
    this.#job = job;
    this.#only = job.claim.before && new Set();
    this.#journalOf = openJournals(job.claim);
    this.#items = new Map(readItems(job.claim.runId).map((item) => [item.spec.id, item]));
    let all: ItemEntry[] | undefined;
    for (const { item, entry } of readRunEntries(job.claim.runId, { open: true })) {
      const park = parkIn(entry);
      if (!park) continue;
      this.#parks.set(item, [...(this.#parks.get(item) ?? []), park]);
      if (park.kind !== 'usage' || isAnswered(park.id)) continue;
      all ??= readRunEntries(job.claim.runId);
      const own = all.filter((one) => one.item === item).map((one) => one.entry);
      job.services.pauses.add(entry.agent, park.wakeAt ?? 0, own);
    }
    for (const item of this.#items.values()) {
      if (item.status === 'running') this.#set(item, 'interrupted');
      if (item.status === 'skipped') this.#set(item, 'pending');
    }
  }

  /** Starts what can start. Work that has begun goes before new items. */
  advance(): void {
    const items = [...this.#items.values()];
    const hasRoom = (): boolean => this.#active.size < this.#job.spec.parallel;
    this.#readMarks();
    for (const item of items) {
      const { id } = item.spec;
      const { cancelling } = this.#marks.get(id) ?? {};
      if (cancelling || this.#isDiscarded(id)) this.#active.get(id)?.stop.abort();
      if (cancelling) {
        if (!this.#active.has(id)) this.#cancel(item);
        continue;
      }
      // A person is waiting for a landing, and a sibling may work for hours.
      const isLanding = this.#marks.get(id)?.followUp?.landing !== undefined;
      if ((hasRoom() || isLanding) && this.#canGoOn(item)) this.#start(item);
    }
    const open =
      !this.#only && !this.#reasonToStop() && this.#job.services.pauses.newItemsAt <= Date.now();
    for (const item of items) {
      if (item.status !== 'pending' || this.#isDiscarded(item.spec.id)) continue;
      const next = readiness(item.spec, (id) => this.#statusOf(id));
      if (next.state !== 'ready')
        this.#set(item, next.state === 'skipped' ? 'skipped' : 'pending', next.reason);
      else if (open && hasRoom()) this.#start(item);
      else this.#set(item, 'pending');
    }
  }

  /** Nothing is at work, has an answer to act on, or will go on by itself. */
  isIdle(): boolean {
    if (this.#active.size > 0) return false;
    if (this.#fatal) return true;
    this.#readMarks();
    const items = this.#kept();
    if (items.some((item) => this.#canGoOn(item))) return false;
    if (Date.now() >= (this.#job.spec.stopAt ?? Number.POSITIVE_INFINITY)) return true;
    const wakes = (item: ItemRow): boolean =>
      this.#mayGoOn(item) && this.#parksOf(item).some((park) => park.wakeAt !== undefined);
    return !items.some(wakes) && (this.#reasonToStop() !== undefined || !this.#hasReady());
  }

  verdict(): RunVerdict {
    const items = this.#kept();
    const wasCancelled = this.#job.claim.before?.status === 'cancelled' && this.#only?.size === 0;
    if (wasCancelled || (items.length === 0 && this.#items.size > 0))
      return { status: 'cancelled', reason: null };
    const parks = items.flatMap((item) => this.#parksOf(item));
    const stop = this.#reasonToStop();
    // With only wake times left, a driver leaves for no other cause than its reason to stop.
    if (stop && parks.length > 0 && !parks.some(waitsForPerson)) return stop;
    const verdict = verdictOf(items, stop);
    if (verdict.status !== 'interrupted') return verdict;
    const { runId, before } = this.#job.claim;
    const isTakenOver = ({ spec: { id }, status }: ItemRow): boolean =>
      status === 'interrupted' && (this.#attached.has(id) || isAttached(runId, id));
    // A driver that came only for a review's decisions leaves the cause as it found it.
    return { ...verdict, attached: before?.attached || items.some(isTakenOver) };
  }

  async stopItem(id: string): Promise<void> {
    this.#active.get(id)?.stop.abort();
    await this.#active.get(id)?.stopped;
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#active.keys()].map((id) => this.stopItem(id)));
  }

  #reasonToStop(): RunVerdict | undefined {
    const standing = { failuresInARow: this.#failuresInARow, fatal: this.#fatal };
    const usd = this.#journalOf('').runUsd();
    const stop = reasonToStop(this.#job.spec, { ...standing, now: Date.now(), usd });
    const { before } = this.#job.claim;
    if (stop || !before || !this.#only || !this.#hasReady()) return stop;
    const wasStopped = ['parked', 'interrupted', 'failed'].includes(before.status);
    return wasStopped ? before : { status: 'parked', reason: 'Some items have not started.' };
  }

  #readMarks(): void {
    this.#marks = readMarks(this.#job.claim.runId, { forDriver: true });
    if (!this.#only) return;
    for (const [id, { asked }] of this.#marks) if (asked) this.#only.add(id);
    // An answer to a pipeline's step lets the whole run go on, whichever driver finds it.
    for (const item of this.#kept()) {
      if (!this.#parksOf(item).some(({ id }) => isAnswered(id))) continue;
      const { followUp } = readMark(this.#job.claim.runId, item.spec.id);
      if (followUp && !followUp.afterPipeline) this.#only?.add(item.spec.id);
      else this.#only = undefined;
    }
  }

  #cancel(item: ItemRow): void {
    runStore().transaction(() => {
      if (item.status !== 'done') this.#set(item, 'cancelled');
      const change = { asked: false, cancelling: false, since: null };
      writeMark(this.#job.claim.runId, item.spec.id, change);
    });
  }

  #isDiscarded(id: string): boolean {
    return this.#marks.get(id)?.verdict === 'discarded';
  }

  #statusOf(id: string): string | undefined {
    return this.#isDiscarded(id) ? 'discarded' : this.#items.get(id)?.status;
  }

  /** All but those that were discarded unfinished. */
  #kept(): ItemRow[] {
    const items = [...this.#items.values()];
    return items.filter(({ spec, status }) => status === 'done' || !this.#isDiscarded(spec.id));
  }

  #hasReady(): boolean {
    return this.#kept().some(
      ({ spec, status }) =>
        status === 'pending' && readiness(spec, (id) => this.#statusOf(id)).state === 'ready',
    );
  }

  #mayGoOn({ spec: { id } }: ItemRow): boolean {
    return !this.#isDiscarded(id) && (this.#only?.has(id) ?? true);
  }

  #parksOf(item: ItemRow): Park[] {
    return (item.status === 'parked' && this.#parks.get(item.spec.id)) || [];
  }

  #canGoOn(item: ItemRow): boolean {
    const due = ({ id, wakeAt = Infinity }: Park): boolean =>
      wakeAt <= Date.now() || isAnswered(id);
    if (this.#fatal || this.#active.has(item.spec.id) || !this.#mayGoOn(item)) return false;
    const isAsked = this.#marks.get(item.spec.id)?.asked;
    if (!isAsked && item.status !== 'interrupted' && !this.#parksOf(item).some(due)) return false;
    return !isAttached(this.#job.claim.runId, item.spec.id);
  }

  #start(item: ItemRow): void {
    const { pipeline, services, onStopped, onError } = this.#job;
    const { runId } = this.#job.claim;
    const { id, dependsOn } = item.spec;
    const stop = new AbortController();
    const { signal } = stop;
    const followUp = runStore().transaction(() => {
      this.#set(item, 'running');
      const mark = readMark(runId, id);
      if (mark.asked) writeMark(runId, id, { asked: false });
      return mark.followUp;
    });
    // The morning's decisions come after the night's --stop-at.
    const isLate = this.#marks.get(id)?.asked && (this.#job.spec.stopAt ?? 0) <= Date.now();
    const spec = followUp || isLate ? { ...this.#job.spec, stopAt: null } : this.#job.spec;
    const work = async (): Promise<void> => {
      const journal = this.#journalOf(id);
      const before = await Promise.all(dependsOn.map((other) => this.#journalOf(other).read()));
      const after = before.flatMap(({ state }) => state.workspace ?? []);
      const context = { runId, spec, pipeline, journal, after, followUp, services };
      const ended = await runItem({ ...context, item: exactItem(runId, item.spec), signal });
      const { outcome, refusal } = afterFollowUp(followUp, ended);
      const { entries } = await journal.read();
      runStore().transaction(() => {
        this.#finish(item, outcome);
        const change = markAfter(outcome, { followUp, refusal }, entries);
        if (change) writeMark(runId, id, change);
      });
      if (outcome.status === 'parked' && outcome.parks.some(waitsForPerson)) this.#job.onWaiting();
      if (outcome.status === 'done') this.#only?.delete(id);
    };
    const stopped = work()
      .catch(onError)
      .finally(() => {
        this.#active.delete(id);
        onStopped();
      });
    this.#active.set(id, { stop, stopped });
  }

  #finish(item: ItemRow, outcome: ItemOutcome): void {
    const { id } = item.spec;
    if (outcome.status === 'done') {
      this.#failuresInARow = 0;
      this.#set(item, 'done');
    } else if (outcome.status === 'failed') {
      this.#failuresInARow++;
      if (outcome.fatal) this.#fatal ??= outcome.reason;
      this.#set(item, 'failed', outcome.reason, outcome.step);
    } else if (outcome.status === 'parked') {
      const pressing = outcome.parks.find(waitsForPerson);
      this.#parks.set(id, outcome.parks);
      this.#set(item, 'parked', (pressing ?? outcome.parks[0])?.text);
    } else if (isAttached(this.#job.claim.runId, id)) {
      this.#attached.add(id);
      this.#set(item, 'interrupted', ATTACHED);
    } else this.#set(item, 'interrupted');
  }

  #set(item: ItemRow, status: ItemStatus, why?: string | null, step?: string): void {
    const [reason = null, failedStep = null] = [why, step];
    if (item.status === status && item.reason === reason) return;
    writeItemStatus(this.#job.claim, item.spec.id, { status, reason, failedStep });
    Object.assign(item, { status, reason, failedStep });
    if (!this.#job.spec.backlog || !['done', 'failed', 'skipped'].includes(status)) return;
    const text = reason ? `${status}: ${reason}` : status;
    this.#journalOf(item.spec.id).log({ at: Date.now(), step: null, kind: 'state', text });
  }
}
