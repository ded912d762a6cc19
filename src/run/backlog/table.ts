// Reads rows: CSV and TSV as spreadsheets and trackers save them, `gh issue list`, and Markdown's
// tables.

import { CsvError, parse } from 'csv-parse/sync';
import { unlessFailing } from '../../domain/errors.ts';
import type { JsonObject } from '../../domain/json.ts';
import { countOf, oneLine, someOf } from '../../domain/text.ts';
import { SLASHES } from './comments.ts';
import { noteIfCut } from './documents.ts';
import type { Draft, Skip } from './draft.ts';
import { ITEM_LIMIT, occurrences, Reading, Refusal, tooLarge } from './draft.ts';
import { fieldName, isKnownField, isRecord, isTitleField, noteUnusedFields } from './fields.ts';
import { draftOfRecord } from './records.ts';
import { skipFor, standingOf, standingUnder } from './status.ts';

export interface TableRow {
  line: number;
  cells: string[];
}

type TableHeader = { index: number; delimiter: string; score: number };

const DELIMITERS = [',', ';', '\t', '|'];
const HEADER_WITHIN = 20;
const CELL_LIMIT = 2_000_000;
const COLUMN_LIMIT = 5000;
const GH_ROW = /^#?\d+\t(?:OPEN|CLOSED)\t/i;
const REMARK =
  /^(?:#\s|(?:exported|generated|printed|last updated) (?:on|at|by|from|\d)|(?:source|note): )/i;
const NAME_COLUMNS = 'Put a header above the rows, and name one column Title.';

/** Undefined for text that is no table. One that is `named` .csv or .tsv has to be. */
export function readTable(text: string, named: boolean): Reading | undefined {
  if (GH_ROW.test(text.trimStart())) return readGhRows(text);
  const opening = text.slice(0, 200_000).split('\n', HEADER_WITHIN);
  const header = findHeader(opening, named);
  if (!header) return refuseHeaderless(opening, named);
  const lines = text.split('\n', header.index);
  const start = lines.reduce((sum, line) => sum + line.length + 1, 0);
  const reading = readRows(parseRows(text.slice(start), header.delimiter, header.index));
  for (const [index, line] of lines.entries())
    if (/[^\s,;"|]/.test(line)) reading.skip(index + 1, line, 'above the header');
  return noteUnusedFields(reading);
}

/** The first row is the header. */
export function readRows([header, ...rows]: readonly TableRow[]): Reading {
  const reading = new Reading();
  if (!header) return reading;
  const skip = ({ line, cells }: TableRow, because: string): void =>
    reading.skip(line, cells.filter(Boolean).join(', '), because);
  skip(header, 'the header');
  // A column of ticks often has no name.
  const hasTicks = (index: number): boolean =>
    rows.some(({ cells }) => /^(?:\[[xX]\]|[✓✔✅☑]|TRUE$)/u.test(cells[index] ?? ''));
  const names = header.cells.map(
    (name, at) => name || (hasTicks(at) ? 'Done' : `Column ${at + 1}`),
  );
  const title = names.find(isTitleField) ?? '';
  if (names.filter((name) => fieldName(name) === fieldName(title)).length > (title ? 1 : 0))
    throw new Refusal(header.line, `two columns are named ${oneLine(title)}`, 'Rename one.');
  let section: Skip | undefined;
  // Todoist's rows are tasks, sections, notes on the task above, and settings.
  const isTodoist = ['TYPE', 'CONTENT'].every((name, index) => names[index] === name);
  const indented: Draft[] = [];
  for (const row of rows) {
    const { line, cells } = row;
    const isComment = SLASHES.test(cells[0] ?? '');
    if (!isComment && cells.slice(names.length).some(Boolean)) {
      throw new Refusal(
        line,
        `this row has ${countOf(cells.length, 'cell')}, and the header has ${names.length}`,
        'Put quotes around a cell that holds the separator. In Markdown, write \\|.',
      );
    }
    const data: JsonObject = {};
    for (const [index, name] of names.entries()) {
      // An export puts ' before what a spreadsheet would take for a formula.
      const cell = (cells[index] ?? '').replace(/^'(?=[-+=@>])/, '');
      // Jira repeats a column for each of its values.
      if (!Object.hasOwn(data, name) || !data[name]) data[name] = cell;
      else if (cell) data[name] += `, ${cell}`;
    }
    const filled = cells.filter(Boolean);
    if (filled.length === 0) continue;
    const [type, content = ''] = isTodoist ? cells : [];
    const above = reading.drafts.at(-1);
    const heading =
      type === 'section'
        ? content
        : filled.length === 1 && standingUnder(filled.join()) && filled.join();
    if (cells.every((cell, index) => cell === header.cells[index])) skip(row, 'the header');
    else if (type === 'note' && above && indented.length > 0) {
      above.data.Notes = [above.data.Notes, content].filter(Boolean).join('\n\n');
      above.body = draftOfRecord(above.data, above.line).body;
    } else if (type === 'note' || type === 'meta') skip(row, 'not about a task');
    else if (filled.every((cell) => /^[-:=]+$/.test(cell))) skip(row, 'a rule');
    else if (/^(?:(?:grand |sub)?totals?|sum):?$/i.test(filled[0] ?? '')) skip(row, 'a total');
    else if (isComment || (filled.length === 1 && names.length > 1 && REMARK.test(cells[0] ?? '')))
      skip(row, 'a comment');
    else if (heading) {
      section = skipFor(standingUnder(heading), `under the heading ${oneLine(heading, 60)}`);
      indented.length = 0;
      skip(row, 'a heading');
    } else if (!isRecord(data)) skip(row, 'a row without a title');
    else {
      const draft = reading.add(draftOfRecord(data, line));
      draft.skip ??= section;
      if (isTodoist) {
        indented.splice(Math.max(0, Number(data.INDENT) - 1) || 0);
        draft.parent = indented.at(-1);
        indented.push(draft);
      }
    }
  }
  return reading;
}

function dialectOf(delimiter: string) {
  // Blanks before a quote would make it part of the cell.
  const ltrim = delimiter !== '\t';
  return { delimiter, ltrim, record_delimiter: '\n', relax_column_count: true, relax_quotes: true };
}

function cellsOf(line: string, delimiter: string): string[] {
  const quoted = (): string[] | undefined => parse(line, dialectOf(delimiter))[0];
  const cells = line.includes('"') ? unlessFailing(quoted) : line.split(delimiter);
  return (cells ?? []).map((cell) => cell.trim());
}

/** The line and the separator that give the most known column names, one of them a title. */
function findHeader(lines: readonly string[], named: boolean): TableHeader | undefined {
  let best: TableHeader | undefined;
  for (const [index, line] of lines.entries()) {
    if (!named && /^\s*(?:[-*+>] |\d+[.)] |```|\|?[ :]*-+[ :]*\|)/.test(line))
      return best?.delimiter === '|' ? undefined : best;
    const below = lines.slice(index + 1).find((next) => next.trim());
    for (const delimiter of DELIMITERS) {
      const cells = cellsOf(line, delimiter);
      const known = cells.filter(isKnownField).length;
      const filled = cells.filter(Boolean).length;
      const score = known + Math.min(filled, 50) / 100;
      const terse = cells.length > 1 && cells.every((cell) => cell.split(' ').length <= 3);
      const hasRows = below?.includes(delimiter) ?? true;
      const fits = named || (hasRows && (known > 1 || (terse && !line.includes(', '))));
      // Only a lone title gives way to a later line: a row's cells may be such words too.
      const free = !best || best.index === index || best.score < 1.015;
      // A row under a header that names no title may hold a word such as `To do`.
      const above = cellsOf(lines[index - 1] ?? '', delimiter).filter(Boolean).length;
      if (filled > Math.max(known, 1) && above >= filled && !isTitleField(cells[0] ?? '')) continue;
      if (cells.some(isTitleField) && fits && free && score > (best?.score ?? 0))
        best = { index, delimiter, score };
    }
  }
  return best;
}

function refuseHeaderless(lines: readonly string[], named: boolean): Reading | undefined {
  const filled = lines.filter((line) => line.trim());
  const [first = ''] = filled;
  const line = lines.indexOf(first) + 1;
  if (filled.some((text) => /^Showing \d+ of \d+ .*issues|^ID {2,}TITLE {2,}/.test(text))) {
    throw new Refusal(
      line,
      "this is a copy of gh's screen, where titles are cut",
      'Pipe in: gh issue list --json number,title,body',
    );
  }
  const prose =
    !named &&
    (filled.length < 2 ||
      filled.some((text) => /^\s*(?:[-*+#>•]|\d+[.)]|\[.?\])\s|^\s/.test(text)));
  for (const delimiter of prose ? [] : [',', ';', '\t']) {
    const cells = cellsOf(first, delimiter);
    const spaced =
      delimiter !== '\t' &&
      filled.some((text) => text.includes(`${delimiter} `)) &&
      !cells.some(isKnownField);
    const tabular =
      delimiter === '\t' ||
      cells.every((cell) => cell.split(' ').length <= 2) ||
      cells.some(standingOf);
    const regular = filled.every((text) => cellsOf(text, delimiter).length === cells.length);
    if (cells.length > 1 && (named || (regular && !spaced && tabular))) {
      throw new Refusal(
        line,
        `this is a table, and none of its columns (${oneLine(someOf(cells), 200)}) is a title`,
        NAME_COLUMNS,
      );
    }
  }
  if (named && filled.length > 0)
    throw new Refusal(line, 'this table has no header that names a title', NAME_COLUMNS);
  return undefined;
}

function parseRows(text: string, delimiter: string, linesBefore: number): TableRow[] {
  if (occurrences(text, delimiter) > CELL_LIMIT) throw tooLarge('more than 2,000,000 cells');
  const rows: TableRow[] = [];
  let line = linesBefore + 1;
  const onRow = (record: string[], { lines }: { lines: number }): null => {
    if (record.length > COLUMN_LIMIT) throw tooLarge('more than 5,000 columns');
    // The parser forgives a quote within a cell, and then keeps a stray opening one, with the rows
    // that it swallowed.
    if (record.some((cell) => /^"[^"]*\n/.test(cell))) throw unclosed(line);
    const cells = record.map((cell) => cell.trim());
    if (cells.some(Boolean) && rows.push({ line, cells }) > 2 * ITEM_LIMIT) throw tooLarge();
    line = linesBefore + lines + 1;
    return null;
  };
  try {
    parse(text, { ...dialectOf(delimiter), on_record: onRow });
  } catch (error) {
    throw error instanceof CsvError ? unclosed(line) : error;
  }
  return rows;
}

function unclosed(line: number): Refusal {
  const fix = 'Close it. Within quotes, write a quote twice.';
  return new Refusal(line, 'a quote opens here and is not closed', fix);
}

/** Into a pipe, gh writes number, state, title, labels and time, with no header and no quoting. */
function readGhRows(text: string): Reading {
  const reading = new Reading();
  const rows = text.split('\n').map((row) => row.trim());
  if (rows.filter(Boolean).length > ITEM_LIMIT) throw tooLarge();
  for (const [index, row] of rows.entries()) {
    if (!row) continue;
    if (!GH_ROW.test(row) || occurrences(row, '\t') > 4) {
      const cause = 'this is not a row of `gh issue list`, as the first is';
      throw new Refusal(index + 1, cause, 'Take it out.');
    }
    const [number, state, title, labels = '', updatedAt = ''] = row.split('\t', 5);
    reading.add(draftOfRecord({ number, state, title, labels, updatedAt }, index + 1));
  }
  noteIfCut(reading);
  reading.notes.push(
    'These issues have only their titles. For their bodies, ' +
      'add --json number,title,body to `gh issue list`.',
  );
  return reading;
}
