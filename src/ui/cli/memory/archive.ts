import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import type { ForgetReport, Forgetting, ImportReport } from '../../../app/archive.ts';
import { exportMemory, forget, importSessions } from '../../../app/archive.ts';
import { readInput, tildePath } from '../../../app/process.ts';
import { type RepairedStore, repair } from '../../../app/repair.ts';
import { BelayError, UsageError } from '../../../domain/errors.ts';
import { countOf, megabytes, oneLine, shortId, someOf } from '../../../domain/text.ts';
import { confirm } from '../confirm.ts';
import { print, printJson } from '../output.ts';

const BAR_WIDTH = 24;
const REDRAW_MS = 100;
const FAILURES_NAMED = 10;

export async function runImport(paths: string[], options: { json?: boolean } = {}): Promise<void> {
  keepHeapSmall();
  // The start of a thread resets a flag.
  process.once('worker', (worker) => worker.once('online', keepHeapSmall));
  const bar = process.stderr.isTTY && process.env.TERM !== 'dumb';
  const report = await importSessions(paths, bar ? progressBar() : undefined).finally(() => {
    if (bar) process.stderr.write('\r\x1b[K');
  });
  if (options.json) printJson(report);
  else print(describe(report));
  if (report.unreadable.length === 0) return;
  const named = report.unreadable
    .slice(0, FAILURES_NAMED)
    .map(({ path, reason }) => `\n  ${tildePath(path)}: ${reason}`);
  throw new BelayError(
    `${countOf(report.unreadable.length, 'file')} could not be read:${named.join('')}`,
    'The rest was imported. Fix those files, then import again: nothing is stored twice.',
  );
}

/**
 * An import keeps little alive. Left to itself, V8 lets 50 MB of garbage gather in each thread, and
 * takes 12 MB more to compile inlined calls. The cores have no time to spare for helping to collect.
 */
function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=25');
  setFlagsFromString('--no-turbo-inlining --no-parallel-scavenge');
}

function progressBar(): (bytes: number, total: number) => void {
  let drawnAt = Number.NEGATIVE_INFINITY;
  return (bytes, total) => {
    if (performance.now() - drawnAt < REDRAW_MS) return;
    drawnAt = performance.now();
    const share = bytes / Math.max(total, 1);
    const bar = '█'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
    process.stderr.write(`\r${bar} ${Math.floor(share * 100)}% of ${megabytes(total)}\x1b[K`);
  };
}

function describe({ files, bytes, stored, redacted, skipped }: ImportReport): string {
  if (files === 0) return 'No transcripts were found, so nothing was imported.';
  const some = (count: number, noun: string, plural?: string): string[] =>
    count > 0 ? [countOf(count, noun, plural)] : [];
  const kept = [
    countOf(stored.messages, 'message'),
    countOf(stored.toolCalls, 'tool call'),
    ...some(stored.notes, 'rule or learning', 'rules and learnings'),
  ];
  const left = [
    ...some(skipped.duplicates, 'entry already stored', 'entries already stored'),
    ...some(skipped.forgotten, 'forgotten entry', 'forgotten entries'),
    ...some(skipped.excludedFiles, 'file of an excluded project', 'files of excluded projects'),
    ...some(skipped.oversizedLines, 'line over 16 MB', 'lines over 16 MB'),
    ...some(
      skipped.malformedLines,
      'line that is not a valid record',
      'lines that are not valid records',
    ),
    ...some(skipped.unknownRecords, 'record of an unknown kind', 'records of unknown kinds'),
  ];
  return [
    // A session in a database has no size in bytes.
    `Read      ${countOf(files, 'file')}${bytes < 5e4 ? '' : ` (${megabytes(bytes)})`}`,
    `Stored    ${kept.join(', ')}, from ${countOf(stored.sessions, 'session')}`,
    `Redacted  ${countOf(redacted, 'secret')}`,
    `Skipped   ${left.join(', ') || 'nothing'}`,
  ].join('\n');
}

const WRITE_SIZE = 64 * 1024;

export async function runExport(options: { project?: string }): Promise<void> {
  let pending = '';
  const damage: { cause: string; whole: boolean }[] = [];
  for (const line of exportMemory(options.project, (found) => damage.push(found))) {
    // Some readers of JSON Lines end a line at these two characters.
    const json = JSON.stringify(line);
    pending += `${json.replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')}\n`;
    if (pending.length < WRITE_SIZE) continue;
    if (!process.stdout.write(pending)) await once(process.stdout, 'drain');
    pending = '';
  }
  await new Promise((written) => process.stdout.write(pending, written));
  if (damage.length === 0) return;
  const causes = damage.map(({ cause }) => cause).join(' ');
  if (damage.every(({ whole }) => whole))
    return console.error(
      `belay: ${causes} The export is whole all the same. Run \`belay repair\`.`,
    );
  throw new BelayError(`${causes} The export has all that could be read.`, 'Run `belay repair`.');
}

const TEXT = {
  name: 'The text',
  limitMb: 1,
  fixIfLarger: 'Give a part of it: every message that holds that part is forgotten.',
};

const SESSIONS_NAMED = 10;

export async function runForget(
  session: string | undefined,
  options: Forgetting & { json?: boolean; yes?: boolean },
): Promise<void> {
  const text = options.text === '-' ? await readInput('-', TEXT) : options.text;
  const wanted = { ...options, session, text };
  const { dryRun = false, json } = options;
  const say = (verb: string, report: ForgetReport): string =>
    describeReach(verb, report, text === undefined);
  if (session === undefined && !dryRun && !options.yes) {
    const preview = say('That would forget', await forget({ ...wanted, dryRun: true }));
    if (json || options.text === '-' || !process.stdin.isTTY)
      throw new UsageError(`${preview}\nNothing was forgotten.`, 'To go ahead, add --yes.');
    print(preview);
    if (!(await confirm('Forget that for good?'))) return print('Nothing was forgotten.');
  }
  const report = await forget(wanted);
  const { sessions, entries, notes, runs, masked, reach, longerWords } = report;
  if (json) {
    const counts = { sessions, entries, notes, runs: runs.length, masked };
    return printJson({ dryRun, ...counts, reach, longerWords });
  }
  print(say(dryRun ? 'Would forget' : 'Forgot', report));
  if (!dryRun) print("No import will bring it back. The agents' own transcripts were not changed.");
}

function describeReach(verb: string, report: ForgetReport, withSessions: boolean): string {
  const { project, sessions, entries, notes, runs, masked, reach, longerWords } = report;
  const counts = [
    ...(withSessions ? [countOf(sessions, 'session')] : []),
    countOf(entries, 'entry', 'entries'),
    countOf(notes, 'rule or learning', 'rules and learnings'),
  ];
  const elsewhere = masked > 0 ? `, and erased traces in ${countOf(masked, 'other record')}` : '';
  const where = project ? ` of ${oneLine(tildePath(project))}` : '';
  const lines = [`${verb} ${counts.join(', ')}${where}${elsewhere}.`];
  for (const one of reach.slice(0, SESSIONS_NAMED)) {
    const place = project ? '' : ` in ${oneLine(tildePath(one.project))}`;
    const amount = countOf(one.entries, 'entry', 'entries');
    lines.push(
      `  ${shortId(one.sessionId)}  ${amount} of "${oneLine(one.title ?? '', 50)}"${place}`,
    );
  }
  if (reach.length > SESSIONS_NAMED)
    lines.push(`  and ${countOf(reach.length - SESSIONS_NAMED, 'more session')}`);
  if (runs.length > 0)
    lines.push(`That includes what ${countOf(runs.length, 'run')} kept of it: ${someOf(runs)}.`);
  if (report.damagedFiles > 0)
    lines.push(`That includes ${countOf(report.damagedFiles, 'file')} that a repair had kept.`);
  if (report.projectsInside.length > 0) {
    const folders = report.projectsInside.map((folder) => oneLine(tildePath(folder)));
    lines.push(`The other projects in that folder stay: ${someOf(folders)}.`);
  }
  if (longerWords.length > 0) {
    const words = longerWords.map((word) => oneLine(word, 60)).join(', ');
    lines.push(`Only whole words count, so these stay: ${words}.`);
  }
  return lines.join('\n');
}

export async function runRepair(options: { json?: boolean }): Promise<void> {
  const repaired = await repair();
  if (options.json) printJson({ repaired });
  else print(repaired.map(describeRepair).join('\n') || 'Nothing is damaged.');
  const partial = repaired.filter(({ whole }) => !whole).map(({ store }) => `${store}.db`);
  if (partial.length === 0) return;
  throw new BelayError(
    `There was no sound spare copy of ${partial.join(' and ')}, so some of it may be lost.`,
    'Run `belay import`, import your latest export, and repeat each `belay forget` made since.',
  );
}

function describeRepair({ cause, whole, holds, kept }: RepairedStore): string {
  const counts = Object.entries(holds).map(([kind, count]) => countOf(count, kind));
  const outcome = whole ? 'All of it is back' : 'What could be read is back';
  return [
    cause,
    `  ${outcome}${counts.length > 0 ? `: ${counts.join(', ')}` : ''}.`,
    ...kept.map((path) => `  The damaged file is kept as ${tildePath(path)}`),
  ].join('\n');
}
