// Names a run's items as they may be stored, and finds those that an earlier run has done.

import { isUnfinished } from '../domain/report.ts';
import { countOf } from '../domain/text.ts';
import { withoutForgotten } from '../store/forgotten-text.ts';
import { redact } from '../store/redact.ts';
import { hasIdFromText } from './backlog/items.ts';
import { workKey } from './backlog/tasks.ts';
import { maskItem, maskSpec } from './journal/masks.ts';
import { readMarks } from './journal/reviews.ts';
import { type ItemRow, readItems } from './journal/run-rows.ts';
import { asStored, isInExcluded, withholding } from './journal/withheld.ts';
import { followMovedRuns, ownRuns } from './moved.ts';
import type { ItemSpec, RunSpec } from './spec.ts';
import { safeName, shortHash } from './workspace/names.ts';

export type NewItem = Omit<ItemRow, 'failedStep'>;

/** With `skipsDone`, what an earlier run of the same work did is done in this one too. */
export function itemsFor(
  spec: RunSpec,
  tasks: ItemSpec[],
  skipsDone: boolean,
): { items: NewItem[]; notes: string[] } {
  const earlier = skipsDone ? earlierItems(spec) : new Map<string, never>();
  const prefix =
    spec.task === null || redact(spec.task) === spec.task ? '' : shortHash(spec.task, 8);
  const notes = new Set<string>();
  const excluded = isInExcluded(spec);
  const wordless = renaming(excluded || earlier.size > 0 ? tasks.filter(hasIdFromText) : []);
  const unforgotten = renaming(tasks.filter(holdsForgotten));
  const items = tasks.map((task): NewItem => {
    const named = unforgotten(fitToMask(task, prefix));
    const item = excluded ? wordless(named) : named;
    const withheld = earlier.size > 0 && withholding(true, maskItem)(named);
    const forms = withheld ? [maskItem(named), withheld, wordless(withheld)] : [];
    const [found] = forms
      .map(workKey)
      .flatMap((key) => earlier.get(key + (item.fingerprint ?? '')) ?? earlier.get(key) ?? []);
    const { runId, status, state = {} } = found ?? {};
    if (status === 'done') return { spec: item, status, reason: `Done in run ${runId}.`, state };
    if (found)
      notes.add(`Run ${runId} has begun some of these items. This run starts them afresh.`);
    return { spec: item, status: 'pending', reason: null, state: {} };
  });
  const done = items.filter(({ status }) => status === 'done').length;
  const skipped = `Skipping ${countOf(done, 'item')} that an earlier run did.`;
  return { items, notes: [...(done > 0 ? [`${skipped} --redo does them again.`] : []), ...notes] };
}

/**
 * Readies an item to be told from others once masked. `prefix` stands for the run's task, if that
 * is masked too.
 */
function fitToMask(item: ItemSpec, prefix: string): ItemSpec {
  // An id is shown, and names rows and workflows, so it cannot be sealed.
  const showable = (id: string): string => (redact(id) === id ? id : safeName(id));
  const words = `${item.title}\n${item.body}`;
  const fingerprint = prefix || redact(words) !== words ? shortHash(prefix + words, 4) : undefined;
  return {
    ...item,
    id: showable(item.id),
    dependsOn: item.dependsOn.map(showable),
    ...(fingerprint && { fingerprint }),
  };
}

/** An id that belay made of an item's first words would leave them in a branch's name. */
function renaming(tasks: readonly ItemSpec[]): (item: ItemSpec) => ItemSpec {
  const made = new Set(tasks.map(({ id }) => id));
  const plain = (id: string): string => (made.has(id) ? `item-${shortHash(id, 10)}` : id);
  return (item) => ({ ...item, id: plain(item.id), dependsOn: item.dependsOn.map(plain) });
}

function holdsForgotten(task: ItemSpec): boolean {
  const words = hasIdFromText(task) ? `${task.id} ${task.title}` : task.id;
  return withoutForgotten(words) !== words;
}

/** The items of earlier runs of the same work that are done, or begun and still open. */
function earlierItems(spec: RunSpec): Map<string, ItemRow & { runId: string }> {
  const found = new Map<string, ItemRow & { runId: string }>();
  followMovedRuns();
  const forms = [maskSpec(spec), withholding(true, maskSpec)(spec)];
  for (const run of ownRuns(spec.project).reverse()) {
    const { backlog, pipeline, task } = asStored(run.spec);
    if (!backlog || !forms.some((form) => form.pipeline === pipeline && form.task === task))
      continue;
    const marks = readMarks(run.id);
    for (const row of readItems(run.id)) {
      if (marks.get(row.spec.id)?.verdict === 'discarded') continue;
      // A reason says that a still earlier run did it, or that its work was discarded.
      const doneHere = row.status === 'done' && row.reason === null;
      const key = workKey(asStored(row.spec)) + (row.spec.fingerprint ?? '');
      if (doneHere || (isUnfinished(row) && found.get(key)?.status !== 'done'))
        found.set(key, { ...row, runId: run.id });
    }
  }
  return found;
}
