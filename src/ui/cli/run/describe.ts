// A run in words.

import { tildePath } from '../../../app/process.ts';
import { listNextCommands, type RunSpec, readRunWaits } from '../../../app/runs.ts';
import type { ItemReport, ItemStatus, RunReport, StepReport } from '../../../domain/report.ts';
import { careOfWork, describeChanges, describeProof, itemCost } from '../../../domain/review.ts';
import {
  clip,
  costOf,
  countOf,
  dollars,
  oneLine,
  plainText,
  shellQuote,
  shortDuration,
} from '../../../domain/text.ts';
import { clockTime, DAY_MS } from '../../../domain/time.ts';
import { WAIT_KINDS, type Wait } from '../../../domain/wait.ts';
import { statusLook } from '../../../domain/wording.ts';
import { COLOURS, nextLines, type Output, paint, print, printJson } from '../output.ts';
import { table } from '../table.ts';

const STEPS_SHOWN = 20;
const RESULT_SHOWN = 4000;

export function exitCodeFor({ status }: { status: ItemStatus }): number {
  return status === 'done' ? 0 : status === 'parked' ? 3 : 1;
}

export function describeLimits({ limits, totalUsd, parallel, backlog, stopAt }: RunSpec): string {
  const each =
    `limits: $${limits.usd}, ${countOf(limits.turns, 'turn')}, ` +
    `${countOf(limits.minutes, 'minute')}`;
  return [
    backlog ? `${each} for each item` : each,
    totalUsd !== null && `$${totalUsd} in all`,
    backlog && `${parallel} at a time`,
    stopAt !== null && `until ${describeStop(stopAt)}`,
  ]
    .filter(Boolean)
    .join('; ');
}

function describeStop(at: number): string {
  const day = at - Date.now() > DAY_MS ? `${new Date(at).toDateString().slice(0, 10)}, ` : '';
  return `${day}${clockTime(at).slice(0, 5)}`;
}

/** Such as `3 done, 1 parked`. */
export function summariseItems({ items }: RunReport): string {
  const counts = new Map<string, number>();
  for (const { status } of items) counts.set(status, (counts.get(status) ?? 0) + 1);
  return [...counts].map(([status, count]) => `${count} ${status}`).join(', ') || 'no items';
}

export function printRun(run: RunReport, flags: Output): void {
  // The report of `RUN/ITEM` lists that item alone.
  const ids = new Set(run.items.map(({ id }) => id));
  const isOwn = ({ item }: Wait): boolean => item === null || ids.has(item);
  if (flags.json) printJson(run);
  else print(describeRun(run, readRunWaits(run.id).filter(isOwn)).join('\n'));
}

function describeRun(run: RunReport, waiting: readonly Wait[]): string[] {
  const [only] = run.items.length === 1 ? run.items : [];
  const asked = waiting.filter(({ step }) => step !== null);
  const reason =
    run.reason && !asked.some(({ text }) => text === run.reason)
      ? plainText(run.reason).split('\n')
      : [];
  const status = paint(COLOURS[statusLook(run.status).tone], run.status);
  const body = [
    ...reason,
    ...resultLines(run.id, only),
    ...(only ? stepRows(only.steps) : itemRows(run.items)),
    ...table(facts(run, only)),
    ...warnings(run),
  ];
  return [
    `Run ${run.id} ${status}: ${oneLine(run.title, 80)}`,
    ...body.map((line) => `  ${line}`),
    ...asked.flatMap((one) => question(one, !only)),
    ...nextLines(listNextCommands(run, asked)),
  ];
}

function resultLines(id: string, only: ItemReport | undefined): string[] {
  const result = only?.review && only.result;
  if (typeof result !== 'string' || !result.trim()) return [];
  const rest = result.length > RESULT_SHOWN ? [`(The whole of it: belay runs ${id} --json)`] : [];
  return [...plainText(clip(result, RESULT_SHOWN)).trim().split('\n'), ...rest].map(
    (line) => `> ${line}`,
  );
}

function stepRows(steps: readonly StepReport[]): string[] {
  const rows = steps.slice(-STEPS_SHOWN).map((step) => {
    const wake = step.wakeAt && `goes on in ${shortDuration(Date.parse(step.wakeAt) - Date.now())}`;
    const spend =
      step.turns > 0 || step.usd > 0 ? [costOf(step), countOf(step.turns, 'turn')] : ['', ''];
    return [oneLine(step.name, 40), step.status, ...spend, wake ?? ''];
  });
  const hidden = steps.length - rows.length;
  return [...(hidden > 0 ? [`(${countOf(hidden, 'earlier step')})`] : []), ...table(rows, [2, 3])];
}

function itemRows(items: readonly ItemReport[]): string[] {
  const rows = items.map((item) => [
    oneLine(item.id, 40),
    outcomeOf(item),
    item.usd > 0 ? itemCost(item) : '',
    item.changes?.files ? `+${item.changes.insertions} -${item.changes.deletions}` : '',
    oneLine(item.reason ?? item.branch ?? item.title, 300),
  ]);
  return table(rows, [2]);
}

function outcomeOf({ unchanged, review, mergedInto, status }: ItemReport): string {
  if (unchanged) return 'unchanged';
  if (review === 'held' || review === 'discarded') return review;
  return mergedInto ? 'merged' : status;
}

function facts(run: RunReport, only: ItemReport | undefined): string[][] {
  const steered = run.items
    .flatMap(({ steps }) => steps)
    .reduce((sum, step) => sum + step.steeredUsd, 0);
  const cost = [
    dollars(run.usd),
    run.subscription && 'API-equivalent',
    run.estimated && '(an estimate)',
    steered > 0 && `(${dollars(steered)} of it while steered)`,
  ];
  const changes = only?.changes;
  const rows = {
    Items: only ? '' : summariseItems(run),
    Branch: only?.branch,
    Folder: only?.cwd && tildePath(only.cwd),
    Changes: changes && (changes.files ? describeChanges(changes) : 'none'),
    Proof: only?.proof && describeProof(only.proof),
    Review: only?.review,
    Merged: [...new Set(run.items.flatMap((item) => item.mergedInto ?? []))].join(', '),
    Sandbox: run.confined ? '' : 'none',
    Cost: cost.filter(Boolean).join(' '),
  };
  return Object.entries(rows).flatMap(([name, value]) =>
    value ? [[`${name}:`, oneLine(value)]] : [],
  );
}

function warnings({ items, confined }: RunReport): string[] {
  const lines = items.flatMap((item) => {
    const { id, steps, proof } = item;
    const listed = (what: string, names: readonly string[]): string[] =>
      names.length > 0 ? [`${what}: ${clip(names.join(', '), 300)}`] : [];
    const masked = steps.flatMap((step) => (step.redacted ? step.name : []));
    const outside = steps.flatMap((step) => (confined && !step.confined ? step.name : []));
    const several = items.length > 1;
    const own = [
      ...(several && proof?.passed && proof.passedWithOriginalTests === false
        ? [describeProof(proof)]
        : []),
      // What was blocked follows, with the flag that opens it.
      ...careOfWork(item).flatMap(({ kind, text }) => (kind === 'blocked' ? [] : text)),
      ...listed('Secrets were masked in the result of', masked),
      ...listed('Run as you, outside the sandbox', outside),
    ];
    return [
      ...own.map((line) => (several ? `${id}: ${line}` : line)),
      ...steps.flatMap(({ blocked }) =>
        blocked.map(({ what, flag }) => `Blocked: ${what}${flag ? ` (${flag})` : ''}`),
      ),
      ...steps.flatMap(({ denied }) =>
        denied.map((one) => `Denied: ${one.summary} (--allow ${shellQuote(one.rule)})`),
      ),
    ];
  });
  return [...new Set(lines)].map((line) => paint('yellow', oneLine(line)));
}

function question(waiting: Wait, named: boolean): string[] {
  const source = oneLine(named ? `${waiting.item}/${waiting.step}` : (waiting.step ?? ''));
  const verb = waiting.kind === 'question' ? 'asks' : WAIT_KINDS[waiting.kind].says;
  const choices =
    waiting.choices.length > 0 ? [`Choices: ${oneLine(waiting.choices.join(', '))}`] : [];
  const lines = [...plainText(clip(waiting.text, 4000)).trimEnd().split('\n'), ...choices];
  return [`${source} ${verb} (${waiting.id}):`, ...lines.map((line) => `  ${line}`)];
}
