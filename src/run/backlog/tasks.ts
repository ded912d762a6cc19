// Reads a task list in whichever form it has. Each parser is loaded only for a list that needs it.

import { basename, dirname, extname, join } from 'node:path';
import { BelayError, UsageError } from '../../domain/errors.ts';
import { countOf, plainText, regex, someOf } from '../../domain/text.ts';
import { readInput, readObject } from '../../os/files.ts';
import type { ItemSpec } from '../spec.ts';
import { readDocuments } from './documents.ts';
import { occurrences, type Reading, Refusal, type Skipped, tooLarge } from './draft.ts';
import { isKnownField, wordsOf } from './fields.ts';
import { idFromText, itemsOf, type TaskList } from './items.ts';

const LINE_LIMIT = 200_000;
const REASONS_SHOWN = 12;
const MARKUP_START = /^\s*(?:<\?xml|<!doctype|<html|<rss|BEGIN:VCALENDAR|\{\\rtf)/i;
const JSON_START = regex`/^\s*(?:\/\/.*\n\s*|\/\*[^*]{0,2000}\*\/\s*){0,100}(?:\{\s*(?:"|\/[/*]|
  \}\s*$)|\[\s*(?:["{]|\[\s*\{|\/[/*]|\]\s*$))/`;

/** Reads a task list from a file, or from standard input for `-`. */
export async function readTasks(file: string): Promise<TaskList> {
  const source = file === '-' ? 'The task list' : file;
  if (file === '-' && process.stdin.isTTY) {
    throw new UsageError(
      '--tasks - reads standard input, and nothing is piped in.',
      'Pipe a list in, or name a file.',
    );
  }
  const fixIfLarger = 'Split it into several lists.';
  const text = await readInput(file, { name: source, limitMb: 16, fixIfLarger });
  return parseTasks(text, source, taskMasterTag(file));
}

export async function parseTasks(raw: string, source: string, tag?: string): Promise<TaskList> {
  try {
    return itemsOf(await read(raw, extname(source).slice(1).toLowerCase(), tag));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const place = error.line ? `${source}, line ${error.line}:` : source;
    throw new BelayError(`${place} ${error.message}.`, error.fix);
  }
}

/** The one item of a run without a list. */
export function taskOf(text: string): ItemSpec {
  const [title = '', ...body] = text.trim().split('\n');
  return { id: idFromText(title), title, body: body.join('\n').trim(), dependsOn: [], data: {} };
}

/**
 * Equal for two items that ask the same. A record counts by its fields, so a stored one is read as
 * it would be today, and an id that only repeats the title's start, as spec-kit's does, counts as
 * none.
 */
export function workKey(item: ItemSpec): string {
  const words = wordsOf(item.data);
  const { id = item.id, title, body } = words ?? item;
  const named = !words && title.replace(/^\*+/, '').startsWith(id) ? idFromText(title) : id;
  return JSON.stringify([named, title, body.replace(/\s+/g, ' ')]);
}

/** A line for each reason, such as `Skipping lines 4, 9: ticked.` */
export function summariseSkipped(skipped: readonly Skipped[]): string[] {
  const reasons = new Map<string, Set<string>>();
  for (const { line, because } of skipped)
    reasons.set(because, (reasons.get(because) ?? new Set<string>()).add(String(line)));
  const lines = [...reasons].map(
    ([because, at]) =>
      `Skipping ${at.size === 1 ? 'line' : 'lines'} ${someOf([...at], 8)}: ${because}.`,
  );
  const more = lines.splice(REASONS_SHOWN).length;
  if (more > 0)
    lines.push(`Others are skipped for ${countOf(more, 'more reason')}. --dry-run lists them all.`);
  return lines;
}

async function read(raw: string, extension: string, tag: string | undefined): Promise<Reading> {
  // A list that was copied from a chat or a terminal comes inside a code fence, or with colour
  // codes.
  const { text, language } = withoutFence(plainText(raw));
  refuseConflict(text);
  const form = language || extension;
  const isJson = /^(?:json[lc]?|ndjson)$/.test(form) || JSON_START.test(text);
  if (isJson && text.trim())
    return readDocuments((await import('./json-list.ts')).parseJsonList(text), tag);
  if (MARKUP_START.test(text) || /^(?:toml|xml|html?|rtf|org)$/.test(form)) {
    const fix = 'Save it as Markdown, CSV, YAML or JSON.';
    throw new Refusal(undefined, 'is in a form that belay does not read', fix);
  }
  if (occurrences(text, '\n') > LINE_LIMIT) throw tooLarge('more than 200,000 lines');
  const isTable = form === 'csv' || form === 'tsv';
  const mayBeYaml = !isTable && !/^(?:md|markdown)$/.test(form);
  if (/^ya?ml$/.test(form) || (mayBeYaml && looksLikeYaml(text))) {
    const reading = readDocuments((await import('./yaml-list.ts')).parseYamlList(text), tag);
    if (text.trim()) return reading;
  }
  const reading =
    (await import('./table.ts')).readTable(text, isTable) ??
    (await import('./text-list.ts')).readTextList(text);
  if (reading.drafts.length > 0) return reading;
  const fix = 'Write one a line, such as "- [ ] Fix the login page".';
  const last = reading.skipped.at(-1);
  const why = last ? ` (line ${last.line} is skipped: ${last.because})` : '';
  throw new Refusal(undefined, `has no items${why}`, fix);
}

/** A list is often ticked on two branches. A task's own example of a conflict is in a fence. */
function refuseConflict(text: string): void {
  const at = text.search(/^<{7} /m);
  if (at < 0) return;
  const before = text.slice(0, at);
  if (occurrences(before, '```') % 2 === 1) return;
  const cause = 'a merge conflict starts here';
  throw new Refusal(occurrences(before, '\n') + 1, cause, 'Resolve it, and remove its markers.');
}

/**
 * Markdown's bullets are YAML too, so it takes a first bullet that starts a record, or a quoted one
 * under a key.
 */
function looksLikeYaml(text: string): boolean {
  const lines = text
    .slice(0, 20_000)
    .split('\n')
    .filter((line) => !/^\s*(?:#|---|%YAML|$)/.test(line));
  const first = lines.findIndex((line) => /^\s*-(?: |$)/.test(line));
  const opening = lines.slice(0, first < 0 ? undefined : first);
  if (opening.length > 0 && !/^["']?[\w -]+["']?:(?: |$)/.test(opening[0] ?? '')) return false;
  if (first < 0)
    return (
      opening.length > 1 &&
      opening.every((line) => /^\s|^[a-z_]+:/.test(line)) &&
      opening.some((line) => /^\s+\w+: |^\w+: \[/.test(line))
    );
  const entry = `${lines[first]}\n${lines[first + 1] ?? ''}`;
  const [, key = '', next = ''] =
    /^\s*-\s+\{? ?["']?(\w+)["']?:(?: .*)?\n(?:\s+["']?(\w+)["']?:)?/.exec(entry) ?? [];
  const isRecord = next
    ? isKnownField(key) || isKnownField(next)
    : /^(?:id|title|task|name|summary)$/.test(key);
  return isRecord || (opening.length > 0 && /^\s*- (["']).*\1\n/.test(entry));
}

function withoutFence(text: string): { text: string; language?: string } {
  const opening = /^\s*```(\w*)\n/.exec(text);
  const end = opening ? text.indexOf('\n```', opening[0].length - 1) : -1;
  if (!opening || end < 0 || text.slice(end + 4).trim()) return { text };
  return {
    text: opening[0].replace(/[^\n]/g, '') + text.slice(opening[0].length, end + 1),
    language: opening[1]?.toLowerCase(),
  };
}

/**
 * Task Master keeps the tag in use in .taskmaster/state.json, beside the folder of its tasks.json.
 */
function taskMasterTag(file: string): string | undefined {
  if (basename(file) !== 'tasks.json' || basename(dirname(file)) !== 'tasks') return undefined;
  const tag = readObject(join(dirname(file), '../state.json'))?.currentTag;
  return typeof tag === 'string' ? tag : undefined;
}
