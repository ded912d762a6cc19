// Decides which blocks of a Markdown or plain-text list are its items.

import { type Draft, ITEM_LIMIT, type Reading, Refusal, tooLarge } from './draft.ts';
import { fieldName, isTitleField, noteUnusedFields, TASK_FIELDS } from './fields.ts';
import { type Block, BOX, everyBlock, outlineOf, range } from './outline.ts';
import { plainLinesOf } from './plain-lines.ts';
import { type BlockPlace, bareBullets, placesOf } from './sections.ts';
import { REASONS, TextItems } from './text-items.ts';

const NUMBERED = /^((?:task|story|issue|ticket)[ -]#?\d[\d.]*|[A-Z]{1,8}-\d+)[:.)]?\s+\S/i;
const LOOSE_ROW = /^\s*(?:\|.*\||:?-+:? ?\|[-:| ]+$)/;
const SPEC_KIT_ID = /^\**(T\d{3,}[a-z]?)\b/;

/**
 * Where the starts of its lines show that a list is too long, parsing it would only cost memory.
 */
function refuseTooMany(text: string): void {
  const count = (start: RegExp): number => text.match(start)?.length ?? 0;
  if (/```|~~~|<!--/.test(text)) return;
  const isPlain = !/^[^\p{L}\n]|\|/mu.test(text);
  if (isPlain ? count(/^./gm) > 2 * ITEM_LIMIT : count(/^[-*+] \[[ xX]\] /gm) > ITEM_LIMIT)
    throw tooLarge();
}

/** In Kiro's plans, whose tasks cite their requirements, `[-]` is a task that has been started. */
function asKiroMeansIt(text: string): string {
  return /^ {1,8}- _Requirements: /m.test(text)
    ? text.replace(/^( {0,8}- )\[-\]/gm, '$1[~]')
    : text;
}

export function readTextList(text: string): Reading {
  refuseTooMany(text);
  const lines = asKiroMeansIt(text)
    .split('\n')
    .map((line) => line.trimEnd());
  const written = outlineOf(lines);
  refuseLooseRows(lines, written);
  const hasBoxes = everyBlock(written).some(({ box, isMarked }) => box && isMarked);
  const isTask = ({ kind, text }: Block): boolean =>
    kind === 'heading' && (BOX.test(text) || (!hasBoxes && NUMBERED.test(text)));
  const plain = hasBoxes || written.some(isTask) ? undefined : plainLinesOf(lines, written);
  const blocks = plain ? outlineOf(lines, new Set(plain.items)) : written;
  const places = placesOf(blocks);
  const bare = bareBullets(blocks, places);
  if (everyBlock(blocks).filter((block) => bare.has(block) || block.box).length > ITEM_LIMIT)
    throw tooLarge();

  const items = new TextItems(lines);
  const listsTasks = taskTablesOf(blocks, places);
  let readTo = 0;
  for (const [index, block] of blocks.entries()) {
    if (block.start < readTo) continue;
    const place = places.get(block) ?? { section: '' };
    const own = range(block.start, block.end);
    if (isTask(block)) {
      const ends = (next?: Block): boolean =>
        !next || isTask(next) || (next.kind === 'heading' && next.level <= block.level);
      let after = index + 1;
      while (!ends(blocks[after])) after++;
      readTo = blocks[after]?.start ?? lines.length;
      const notes = range(block.end, readTo);
      const draft = items.addItem(block.text, { head: own, notes, prose: notes }, place);
      draft?.aliases.push(...(NUMBERED.exec(draft.title)?.slice(1) ?? []));
    } else if (block.kind === 'bullet') {
      // Code that follows an item at once is part of it, indented or not.
      const next = blocks[index + 1];
      if (next?.kind === 'code' && next.start === block.end && lines[next.start - 1]) {
        block.children.push(next);
        readTo = next.end;
      }
      items.addBullet(block, place, bare.has(block), { partOf: [], parent: undefined });
    } else if (block.kind === 'table' && listsTasks(block)) items.addTable(block, place);
    else
      for (const at of own)
        items.skipLines([at], at === plain?.title ? "the list's title" : REASONS[block.kind]);
  }
  inSpecKitOrder(items.drafts);
  return noteUnusedFields(items);
}

/** Beside bullets, a table has to say that it is of tasks. One that is all there is has to be. */
function taskTablesOf(blocks: Block[], places: Map<Block, BlockPlace>): (table: Block) => boolean {
  const alone = !blocks.some(({ kind }) => kind === 'bullet');
  const isOnly = alone && blocks.filter(({ kind }) => kind === 'table').length === 1;
  const fits = alone ? isTitleField : (name: string) => TASK_FIELDS.includes(fieldName(name));
  return (table) => {
    if (table.rows[0]?.cells.some(fits) && places.get(table)?.holds !== 'remarks') return true;
    if (!isOnly) return false;
    const cause = 'none of the columns of this table is a title';
    throw new Refusal(table.start + 1, cause, 'Name one column Title.');
  };
}

/** Markdown takes a table with a mistake in it for prose. */
function refuseLooseRows(lines: readonly string[], blocks: readonly Block[]): void {
  const row = blocks
    .flatMap(({ kind, start, end }) => (kind === 'paragraph' ? range(start, end) : []))
    .find((index) => LOOSE_ROW.test(lines[index] ?? ''));
  if (row === undefined) return;
  throw new Refusal(
    row + 1,
    'this row belongs to no table',
    'Give the header and the dashes under it as many cells, and leave no empty line between rows.',
  );
}

/**
 * spec-kit numbers its tasks T001, T002… and does them in that order, but neighbours marked [P]
 * side by side.
 */
function inSpecKitOrder(drafts: readonly Draft[]): void {
  const numbered = drafts.filter(
    ({ title, id, parent }) => !id && !parent && SPEC_KIT_ID.test(title),
  );
  if (numbered.length * 2 <= drafts.filter(({ parent }) => !parent).length) return;
  let [before, group]: [Draft[], Draft[]] = [[], []];
  for (const draft of numbered) {
    draft.id = SPEC_KIT_ID.exec(draft.title)?.[1];
    const named =
      /\(depends on ([^()]{1,2000})\)/i.exec(draft.title)?.[1]?.match(/T\d{3,}[a-z]?/g) ?? [];
    for (const name of named) draft.after.push({ name, ifAbsent: 'mistake' });
    if (draft.skip) continue;
    const last = group.at(-1);
    const beside =
      last?.section === draft.section && [last, draft].every(({ title }) => title.includes('[P]'));
    if (!beside) [before, group] = [group, []];
    draft.follows = before;
    group.push(draft);
  }
}
