// Parses Markdown into its blocks, each with the lines that it covers.

import MarkdownIt, { type Token } from 'markdown-it';
import { regex } from '../../domain/text.ts';
import { commentsIn } from './comments.ts';
import { ITEM_LIMIT, Refusal, tooLarge } from './draft.ts';
import { standingUnder } from './status.ts';
import type { TableRow } from './table.ts';

export interface Block {
  kind:
    | 'bullet'
    | 'heading'
    | 'paragraph'
    | 'code'
    | 'comment'
    | 'rule'
    | 'quote'
    | 'table'
    | 'frontMatter';
  /** Indexes of lines; `end` is past the last. */
  start: number;
  end: number;
  /** A heading's words and rank; of a bullet, the words on its first line. */
  text: string;
  level: number;
  box?: 'open' | 'ticked';
  /** It is a bullet as it was written. A tick alone does not make a list of plain lines. */
  isMarked?: boolean;
  rows: TableRow[];
  children: Block[];
}

/** With what people type, and word processors make, in place of Markdown's own. */
const BULLET = regex`/^(?:[-*+–—]|\d{1,9}[.)]|\(\d{1,3}\))(?:\s+|$)|^[•◦▪‣·]\s*|
  ^[-*+](?=\[[ xX]?\])|^-(?=\p{Lu}\p{Ll})/u`;
export const BOX = regex`/^(?:\[\s{0,3}(?:([xX✓✔✅-])\uFE0F?|[~/>!?])?\s{0,3}\](?![(:])\*?(?!\S*\*)|
  \[\s?([xX])?\s?\](?!\()|[☐⬜]|([☑☒✅]))\uFE0F?\s*/u`;
const VERB = regex`/^(?:add|allow|build|bump|change|check|clean|convert|create|delete|deploy|
  document|drop|enable|ensure|extract|fix|handle|implement|improve|investigate|make|merge|migrate|
  move|optimi[sz]e|port|prepare|publish|refactor|remove|rename|replace|review|rewrite|run|set|show|
  simplify|sort|speed|split|support|test|translate|update|upgrade|use|validate|write)\b|
  ^\p{L}+ (?:the|an?|all|every) /iu`;
const RULE = /^(?:[-=_*] ?){3,}$/;
const TOKEN_LIMIT = 250_000;
const DEPTH_LIMIT = 20;
/**
 * The rank of a line such as `Done:` or `**Done**`, which heads a part of the list without being a
 * heading.
 */
export const LABEL = 7;
const KINDS: Record<string, Block['kind']> = {
  list_item_open: 'bullet',
  heading_open: 'heading',
  paragraph_open: 'paragraph',
  fence: 'code',
  html_block: 'comment',
  hr: 'rule',
  blockquote_open: 'quote',
  table_open: 'table',
};

const parser = new MarkdownIt({ html: true }).disable(['code', 'reference', 'inline', 'text_join']);
parser.block.State = class extends parser.block.State {
  override push(...token: Parameters<InstanceType<typeof parser.block.State>['push']>): Token {
    if (this.tokens.length > TOKEN_LIMIT)
      throw tooLarge('more than 50,000 bullets, paragraphs and cells');
    return super.push(...token);
  }
};

export function indentOf(line: string): number {
  return line.slice(0, line.length - line.trimStart().length).replaceAll('\t', '    ').length;
}

export function startsWithVerb(text: string): boolean {
  return VERB.test(text);
}

/** `asBullets` are lines to read as if they had a bullet. */
export function outlineOf(
  lines: readonly string[],
  asBullets: ReadonlySet<number> = new Set(),
): Block[] {
  const root = blockOf('bullet', 0, lines.length);
  const close =
    lines[0] === '---' && /^[\w-]+:/.test(lines[1] ?? '') ? lines.indexOf('---', 1) : -1;
  if (close > 0) root.children.push(blockOf('frontMatter', 0, close + 1));
  const labels = new Map<number, string>();
  const open = [root];
  // The block whose inner tokens are passing by.
  let leaf: { block: Block; depth: number } | undefined;
  for (const token of parser.parse(asCommonMark(lines, close + 1, asBullets, labels), {})) {
    const [start = 0, end = 0] = token.map ?? [];
    const kind = KINDS[token.type];
    if (leaf) {
      const { block, depth } = leaf;
      if (token.level === depth) leaf = undefined;
      else if (token.type === 'tr_open') block.rows.push({ line: start + 1, cells: [] });
      else if (token.type === 'inline')
        block.rows.at(-1)?.cells.push(token.content.replace(/<br ?\/?>/gi, '\n'));
      if (token.type === 'inline' && block.kind === 'heading')
        block.text = labels.get(block.start) ?? token.content;
    } else if (token.type === 'list_item_close') open.pop();
    else if (kind) {
      const block = blockOf(kind, start, end);
      open.at(-1)?.children.push(block);
      if (kind === 'heading') block.level = labels.has(start) ? LABEL : Number(token.tag.slice(1));
      if (kind === 'code' || kind === 'comment') refuseUnclosed(token, start, end);
      if (kind === 'bullet') open.push(Object.assign(block, bulletOn(lines[start]?.trimStart())));
      else if (token.nesting === 1) leaf = { block, depth: token.level };
    }
  }
  return root.children;
}

function bulletOn(line = ''): Partial<Block> {
  const text = line.replace(BULLET, '');
  const found = BOX.exec(text);
  const box = found ? (found.slice(1).some(Boolean) ? 'ticked' : 'open') : undefined;
  return { text, box, isMarked: BULLET.test(line) || box === 'open' };
}

export function everyBlock(blocks: readonly Block[]): Block[] {
  return blocks.flatMap((block) => [block, ...everyBlock(block.children)]);
}

export function range(start: number, end: number): number[] {
  return Array.from({ length: end - start }, (_, offset) => start + offset);
}

function blockOf(kind: Block['kind'], start: number, end: number): Block {
  return { kind, start, end, text: '', level: 0, rows: [], children: [] };
}

/**
 * The same lines as CommonMark would have them written. People nest by any deeper indent, where it
 * asks for an exact one, and they use bullets that it does not know. Only the structure is taken
 * from this text.
 */
function asCommonMark(
  lines: readonly string[],
  from: number,
  asBullets: ReadonlySet<number>,
  labels: Map<number, string>,
): string {
  const indents: number[] = [];
  let outermost = 0;
  const comments = commentsIn(lines);
  let commentEnd = -1;
  const written = lines.map((line, index) => {
    const bare = line.trimStart();
    if (index < from || !bare) return '';
    const depth = indents.filter((indent) => indent < indentOf(line)).length;
    const margin = '  '.repeat(depth);
    // A comment stays within the open bullet, whose notes and parts may go on below it.
    const within = '  '.repeat(indents.length);
    if (index <= commentEnd) return within + (index === commentEnd ? '-->' : 'x');
    // Under an item, it may be a sample of code.
    const end = depth > 0 ? undefined : isHashedOut(bare) ? index : comments.get(index);
    if (end !== undefined && !(end === index && standingUnder(labelOn(lines, index) ?? ''))) {
      commentEnd = end;
      return within + (end === index ? '<!-- -->' : '<!--');
    }
    // Beside a bullet, a tick or a cross is the next one's mark, and not the rest of its line.
    const isBeside = /^[✓✔✗✘]/u.test(bare) && indents.includes(indentOf(line));
    const isBullet =
      asBullets.has(index) ||
      isBeside ||
      (!RULE.test(bare) && (BULLET.test(bare) || BOX.test(bare)));
    const label = isBullet || depth > 0 ? undefined : labelOn(lines, index);
    const wraps =
      !isBullet &&
      label === undefined &&
      lines[index - 1] &&
      !/^(?:#+ |[`~]{3}|[<>|])/.test(bare) &&
      !RULE.test(bare);
    if (!wraps) indents.length = depth;
    if (isBullet) {
      // Some of these may be remarks or code. Far more than fit are not worth parsing.
      if (depth === 0 && ++outermost > 2 * ITEM_LIMIT) throw tooLarge();
      if (indents.push(indentOf(line)) > DEPTH_LIMIT)
        throw new Refusal(index + 1, 'it is nested too deeply', 'Flatten the list.');
      return `${margin}- x${bare.endsWith('-->') ? '-->' : ''}`;
    }
    if (label !== undefined) {
      labels.set(index, label);
      return '# x';
    }
    // An underline makes a heading of a line that stands alone, but not of a whole list of plain
    // lines.
    if (RULE.test(bare) && (depth > 0 || lines[index - 2] || asBullets.has(index - 1)))
      return `${margin}***`;
    // Any other HTML would swallow the lines up to the next empty one.
    if (/^<(?!!--)/.test(bare))
      return margin + (/^(?:<[^<>]*>\s*)+$/.test(bare) && depth === 0 ? '***' : `x${bare}`);
    // The parser need not be given a second copy of the prose.
    const isProse =
      /^[\p{L}\d]/u.test(bare) &&
      !/\||-->/.test(bare) &&
      !/^\s*(?:[-=]+|:?-+:? ?\|.*)$/.test(lines[index + 1] ?? '');
    return isProse ? `${margin}x` : margin + bare.replace(/^(#{2,6})(?=\p{L})/u, '$1 ');
  });
  return `${written.join('\n')}\n`;
}

/** `#Fix the page` and `#- Page`, where `#bug Crash` has a tag and `#12 again` a number. */
function isHashedOut(line: string): boolean {
  return /^#[-*] /.test(line) || (/^#\p{Lu}\p{Ll}* /u.test(line) && VERB.test(line.slice(1)));
}

function labelOn(lines: readonly string[], index: number): string | undefined {
  const line = lines[index] ?? '';
  // `#Done` lacks the space that would make it a heading.
  const bare = line.trimStart().replace(/^#(?=\p{L}+$)/u, '');
  if (
    bare.length > 80 ||
    /^(?:#|[`~]{3}|<!--|[>|])|-->|\|/.test(bare) ||
    RULE.test(lines[index + 1]?.trim() ?? '')
  )
    return undefined;
  if (bare.startsWith('<'))
    return bare === '</details>'
      ? ''
      : /<summary>(.*)<\/summary>/.exec(bare)?.[1]?.replace(/<[^<>]*>/g, '');
  const words = bare.replace(/^[*_=\s]+|[*_=:\s]+$/g, '');
  // A line that starts in lower case after another is the rest of that one.
  if (!words || (lines[index - 1] && /^\p{Ll}/u.test(words) && !bare.endsWith(':')))
    return undefined;
  const next = lines[index + 1] || lines[index + 2] || '';
  if (/^[\p{L}'’ ]+$/u.test(words) && words.split(' ').length <= 3 && standingUnder(words) && next)
    return words;
  const heads = next !== '' && indentOf(next) <= indentOf(line) && !/^\s*[`~]{3}/.test(next);
  const marked = /^(?:\*\*[^*]+\*\*:?|\P{Ll}.*:)$/u.test(bare);
  return heads && marked && (!VERB.test(words) || standingUnder(words)) ? words : undefined;
}

/**
 * Markdown ends such a block with the file, and so would take every later item for a part of it.
 */
function refuseUnclosed({ type, content, markup }: Token, start: number, end: number): void {
  if (type === 'html_block') {
    if (!content.includes('-->'))
      throw new Refusal(start + 1, 'this comment is never closed', 'End it with -->.');
    return;
  }
  const inside = content.split('\n').slice(0, -1);
  const reopens = inside.some(
    (line) => line.trimStart().startsWith(markup) && /^\w+$/.test(line.trim().slice(markup.length)),
  );
  if (inside.length === end - start - 2 && !reopens) return;
  throw new Refusal(
    start + 1,
    'this code fence is never closed',
    `Close it with ${markup}, and indent its lines as far as the fence.`,
  );
}
