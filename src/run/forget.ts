import { BelayError, unlessFailing } from '../domain/errors.ts';
import { listMoves } from '../memory/projects.ts';
import { occurrences, withoutText } from '../store/forgotten-text.ts';
import { dropCopies } from './journal/engine.ts';
import type { JournalEntry } from './journal/journal.ts';
import { removeRun, rewriteSealed, runsWithKeys, sealHidden, withHidden } from './journal/keys.ts';
import type { ItemRow, RunRow } from './journal/run-rows.ts';
import { readItems, readRuns, stateToStore } from './journal/run-rows.ts';
import { runStore, runTable } from './journal/schema.ts';
import { readRunEntries } from './journal/sqlite-journal.ts';
import { asStored } from './journal/withheld.ts';
import { ownRuns, runsLeftBy } from './moved.ts';
import { slugOf } from './workspace/names.ts';

const NO_REASON = { reason: null, sealed_reason: null };

type ForgetScope = { sessionIds: readonly string[] } | { project: string };

/** The runs that forgetting would remove or change. */
export function runsHolding(target: ForgetScope): RunRow[] {
  if ('project' in target) {
    const moves = listMoves().filter(({ to }) => to === target.project);
    return [...ownRuns(target.project), ...moves.flatMap(runsLeftBy)];
  }
  const isForgotten = ({ entry }: { entry: JournalEntry }): boolean =>
    target.sessionIds.includes(entry.sessionId ?? '');
  return readRuns().filter(({ id }) => readRunEntries(id).some(isForgotten));
}

/**
 * Removes a project's runs, or all that the steps of some sessions said and were told. Worktrees
 * are never touched.
 */
export function forgetRuns(target: ForgetScope): void {
  dropCopies();
  const runs = runsHolding(target);
  if (runs.length === 0) return;
  const store = runStore();
  // A key that has gone does not come back with a rollback.
  const id = runs.find(({ status }) => status === 'running')?.id;
  if (id)
    throw new BelayError(`Run ${id} is running.`, `Wait for it, or run \`belay cancel ${id}\`.`);
  store.transaction(() => {
    for (const run of runs) {
      // A one-line run holds its prompt as its task and its title, and is nothing without it.
      if ('project' in target || (!run.spec.pipeline && !run.spec.backlog)) removeRun(run.id);
      else forgetSteps(run, target.sessionIds);
    }
  });
  store.purge();
}

/**
 * Erases a text from what runs have sealed, where no scrub of the files can find it. Returns how
 * many records held it.
 */
export function forgetTextInRuns(text: string): number {
  const named = namedWith(text);
  const changed = rewriteSealed((value) => withoutText(value, text));
  // Branches and worktrees keep their names, so those are sealed for as long as there is work.
  for (const { run, item } of named.filter(({ run }) => runsWithKeys().includes(run.id))) {
    const key = { run: run.id, id: item.spec.id };
    runStore().transaction(() => {
      const stored = JSON.parse(runTable('items').value('state', key) ?? '{}');
      const state = withHidden(run.id, stored, runTable('items').value('sealed_state', key));
      const { workspace } = item.state;
      runTable('items').update(key, stateToStore(run.id, { ...state, workspace }));
    });
  }
  return changed;
}

/** A driver finds its rows and its worktree by names that it cannot be told have changed. */
export function refuseIfWorkingUnder(text: string): void {
  const run = namedWith(text).find(({ run }) => run.status === 'running')?.run;
  if (!run) return;
  throw new BelayError(
    `Run ${run.id} is working on a branch or in a folder that is named with that text. ` +
      'Nothing was forgotten.',
    `Wait for it, or run \`belay cancel ${run.id}\`.`,
  );
}

/** How the names of items spell a text, if that differs and any is named so. */
export function spellingInNames(text: string): string | undefined {
  const slug = slugOf(text);
  const isWhole = slug.split('-').length === text.match(/[\p{L}\p{N}\p{M}]+/gu)?.length;
  return isWhole && slug !== text.toLowerCase() && namedWith(slug).length > 0 ? slug : undefined;
}

function namedWith(text: string): { run: RunRow; item: ItemRow }[] {
  const holds = ({ spec, state: { workspace } }: ItemRow): boolean =>
    occurrences([spec.id, workspace?.cwd, workspace?.branch].join(' '), text).length > 0;
  const local = readRuns().filter(({ spec }) => !spec.engine);
  return local.flatMap((run) =>
    readItems(run.id).flatMap((item) => (holds(item) ? { run, item } : [])),
  );
}

function forgetSteps(run: RunRow, sessionIds: readonly string[]): void {
  const entries = readRunEntries(run.id);
  const steps = entries.filter(({ entry }) => sessionIds.includes(entry.sessionId ?? ''));
  for (const { item, entry } of steps) {
    const { message, unread, denied, repair, state, ...kept } = asStored(entry);
    for (const table of ['log', 'answers'] as const)
      runTable(table).delete({ run: run.id, item, step: kept.name });
    const [left, result] =
      state.status === 'done'
        ? [{ ...kept, state, forgotten: true }, '"[forgotten]"']
        : [{ ...kept, state: { status: 'discarded' } }, null];
    const emptied = {
      status: left.state.status,
      entry: JSON.stringify(left),
      result,
      sealed:
        unlessFailing(() => sealHidden(run.id, { name: kept.name }, { name: entry.name })) ?? null,
    };
    runTable('entries').update({ run: run.id, item, seq: entry.seq }, emptied);
    runTable('items').update({ run: run.id, id: item }, NO_REASON);
  }
  runTable('runs').update({ id: run.id }, NO_REASON);
}
