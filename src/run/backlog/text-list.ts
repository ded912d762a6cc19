// Reads a Markdown checklist, a Markdown list, or one task a line.
import { type Draft, draftOf, withBodyFields } from './draft.ts';

interface Line {
  number: number;
  raw: string;
  indent: number;
  kind: 'blank' | 'heading' | 'code' | 'box' | 'bullet' | 'text';
  /** Without its bullet, box or heading marks. */
  text: string;
  ticked: boolean;
}

const BULLET = /^(?:[-*+–—]|\d{1,9}[.)])(?:\s+|$)|^[•◦▪‣·]\s*|^[-*+](?=\[[ xX]?\])/;
const BOX = /^(?:\[\s{0,3}(?:([xX✓✔-])|[~/>!?])?\s{0,3}\](?!\()|☐|([☑☒✅]))\uFE0F?\s*/u;
const RULE = /^(?:[-=_*] ?){3,}$/;
const TITLE = /:$|^(?:\S+ ){0,2}(?:to[- ]?dos?|tasks?|backlog)(?: list)?$/i;

export function readTextList(text: string): Draft[] {
  const lines = classify(text);
  const itemKinds = itemKindsOf(lines);
  const items: { line: Line; notes: string[]; above: Line[]; section: string }[] = [];
  const open: { line: Line; notes?: string[] }[] = [];
  let section = '';
  for (const line of lines) {
    if (line.kind !== 'blank') while ((open.at(-1)?.line.indent ?? -1) >= line.indent) open.pop();
    const owner = open.findLast(({ notes }) => notes);
    if (line.kind === 'box' || (!owner && itemKinds.includes(line.kind))) {
      const item = { line, notes: [], above: open.map((entry) => entry.line), section };
      items.push(item);
      open.push(item);
    } else if (owner) owner.notes?.push(line.raw);
    else if (line.kind === 'bullet') open.push({ line });
    else if (line.kind === 'heading') section = line.text;
  }

  const drafts = new Map<Line, Draft>();
  for (const { line, notes, above, section } of items) {
    if (!line.text) continue;
    const draft = withBodyFields(draftOf(line.text, dedent(notes), `line ${line.number}`));
    const context = above.map((parent) => drafts.get(parent)?.title ?? parent.text).join(' > ');
    const body = [context && `Part of: ${context}`, draft.body].filter(Boolean).join('\n\n');
    drafts.set(line, Object.assign(draft, { body, section, ticked: line.ticked }));
    above
      .flatMap((parent) => drafts.get(parent) ?? [])
      .at(-1)
      ?.parts.push(draft);
  }
  const all = [...drafts.values()];
  const titled = itemKinds.includes('text') && all.length > 1 && hasTitle(lines);
  return titled ? all.slice(1) : all;
}

/** In a checklist only boxes are items. In a list only bullets are, and the prose around it is not. */
function itemKindsOf(lines: readonly Line[]): Line['kind'][] {
  if (lines.some(({ kind }) => kind === 'box')) return [];
  const content = lines.filter(({ kind }) => kind === 'bullet' || kind === 'text');
  const margin = content.reduce((least, { indent }) => Math.min(least, indent), Number.POSITIVE_INFINITY);
  const prose = content.filter(({ kind, indent }) => kind === 'text' && indent === margin);
  const bullets = content.filter(({ kind }) => kind === 'bullet');
  const first = bullets.find(({ indent }) => indent === margin);
  // Bullets that are all indented are a list under its title, or else notes on plain lines.
  if (!first)
    return prose.length === 1 && bullets.length > 0 && TITLE.test(prose[0]?.text ?? '') ? ['bullet'] : ['text'];
  const setApart = lines[first.number - 2]?.kind !== 'text' || lines[first.number - 2]?.text.endsWith(':');
  return (setApart && first !== content[0]) || bullets.length >= prose.length ? ['bullet'] : ['text', 'bullet'];
}

/** Whether the first of some plain lines names the list: `Tasks:`, or `Backlog` above an empty line. */
function hasTitle(lines: readonly Line[]): boolean {
  const first = lines.find(({ kind }) => kind !== 'blank');
  if (first?.kind !== 'text' || !TITLE.test(first.text)) return false;
  const next = lines[first.number];
  if (next && next.kind !== 'blank' && next.indent > first.indent) return false;
  return first.text.endsWith(':') || !first.text.includes(' ') || next?.kind === 'blank';
}

function classify(text: string): Line[] {
  const raws = text.replace(/^---\n(?:[\w-]+:.*\n(?:[ \t].*\n)*)+---(?=\n)/, blankOut).split('\n');
  let fence: { mark: string; indent: number } | undefined;
  let inComment = false;
  return raws.map((original, index) => {
    const raw = original.replace(/^\s+/, (space) => space.replaceAll('\t', '    ')).trimEnd();
    const bare = raw.trimStart();
    const indent = fence?.indent ?? raw.length - bare.length;
    const line = (kind: Line['kind'], rest = bare, ticked = false): Line => {
      return { number: index + 1, raw: kind === 'blank' ? '' : raw, indent, kind, text: rest, ticked };
    };
    const mark = bare.match(/^(?:`{3,}(?=[^`]*$)|~{3,})/)?.[0];
    if (fence || mark) {
      if (!fence) fence = { mark: mark ?? '', indent };
      else if (mark?.startsWith(fence.mark)) fence = undefined;
      return line(bare ? 'code' : 'blank');
    }
    if (inComment || bare.startsWith('<!--')) {
      inComment = !bare.includes('-->');
      return line('blank');
    }
    if (!bare || RULE.test(bare)) return line('blank');
    if (/^#{1,6}(\s|$)/.test(bare)) return line('heading', bare.replace(/^#+\s*/, ''));
    const rest = bare.replace(BULLET, '');
    const box = rest.match(BOX);
    const words = rest.slice(box?.[0].length);
    const struck = /^~~.+~~$/.test(words);
    if (box) return line('box', words, Boolean(box[1] ?? box[2]) || struck);
    if (rest !== bare) return line('bullet', rest, struck);
    return line(/^(={3,}|-{3,})$/.test(raws[index + 1]?.trim() ?? '') ? 'heading' : 'text');
  });
}

function blankOut(text: string): string {
  return text.replace(/[^\n]/g, '');
}

function dedent(notes: readonly string[]): string {
  const indents = notes.filter(Boolean).map((note) => note.length - note.trimStart().length);
  const margin = indents.reduce((least, indent) => Math.min(least, indent), Number.POSITIVE_INFINITY);
  return notes
    .map((note) => note.slice(margin))
    .join('\n')
    .trim();
}
