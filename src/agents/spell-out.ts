// Every field of a tool call, for the person who approves it. A change to a file reads as a diff.
import { readFileSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { structuredPatch } from 'diff';
import { codeOf } from '../domain/errors.ts';
import { asObjects, type JsonObject } from '../domain/json.ts';
import { visibleText } from '../domain/text.ts';
import type { WaitRequest } from '../domain/wait.ts';
import { PLAN_TOOL, textOf } from './tool-request.ts';

const FILE_LIMIT = 4 * 1024 * 1024;
const DIFF_MS = 1000;

interface TextChange {
  hunks: string;
  /** The fields that the diff does not stand for, and what it cannot show. */
  rest: JsonObject;
}

export function spellOutRequest(
  tool: string,
  input: JsonObject,
): Pick<WaitRequest, 'text' | 'patch' | 'path' | 'plan' | 'parts'> {
  const { files, ...others } = input;
  if (tool !== 'Edit' || 'file_path' in input || !Array.isArray(files))
    return spellOutCall(tool, input);
  // One patch for several files has the input of a Write or an Edit for each.
  const parts = [others, ...asObjects(files)]
    .map((one) => spellOutCall('content' in one ? 'Write' : 'Edit', one))
    .filter(({ text }) => text);
  return { text: parts.map(({ text }) => text).join('\n\n'), parts };
}

function spellOutCall(
  tool: string,
  input: JsonObject,
): Pick<WaitRequest, 'text' | 'patch' | 'path' | 'plan'> {
  const change = changeOf(tool, input);
  const fields = Object.entries(change?.rest ?? input).map(([key, value]) =>
    key === 'command' ? `$ ${textOf(value)}` : `${key}: ${textOf(value).replaceAll('\n', '\n  ')}`,
  );
  const text = visibleText(fields.join('\n'));
  if (tool === PLAN_TOOL && typeof input.plan === 'string')
    return { text, plan: visibleText(input.plan) };
  if (!change) return { text };
  const patch = visibleText(change.hunks);
  if (!patch) return { text: `${text}\n(nothing changes)` };
  return { text: `${text}\n${patch}`, patch, path: visibleText(String(input.file_path)) };
}

function changeOf(tool: string, input: JsonObject): TextChange | undefined {
  const path = input.file_path;
  if (typeof path !== 'string') return undefined;
  if (tool === 'Write' && typeof input.content === 'string') {
    const { content: after, ...rest } = input;
    const before = readText(path);
    if (before !== undefined) return { hunks: hunksOf(before, after), rest };
    return {
      hunks: hunksOf('', after),
      rest: { ...rest, replaces: 'all of a file that cannot be shown' },
    };
  }
  const { hunks, ...others } = input;
  if (tool === 'Edit' && typeof hunks === 'string' && !('old_string' in input) && isHunks(hunks))
    return { hunks: hunks.replace(/\n$/, ''), rest: others };
  const { old_string: old, new_string: replacement, ...rest } = input;
  if (tool !== 'Edit' || typeof old !== 'string' || typeof replacement !== 'string')
    return undefined;
  if (!rest.replace_all) delete rest.replace_all;
  // Claude Code matches an edit without the file's CRs, and keeps them.
  const before = readText(path)?.replaceAll('\r\n', '\n');
  if (!old || !before?.includes(old))
    return { hunks: hunksOf(`${old}\n`, `${replacement}\n`), rest };
  const after = before[rest.replace_all ? 'replaceAll' : 'replace'](old, () => replacement);
  return { hunks: hunksOf(before, after), rest };
}

/** A view that draws a diff would leave any other line out. */
function isHunks(text: string): boolean {
  return (
    /^@@ -\d/.test(text) &&
    !/\n(?![ +-]|@@ -\d+\S* \+\d|\\ No newline at end of file\n?$|$)/.test(text)
  );
}

/** Empty if there is no such file; undefined if it is not a text of reasonable size. */
function readText(path: string): string | undefined {
  try {
    if (!isAbsolute(path)) return undefined;
    const file = statSync(path);
    const text = file.isFile() && file.size <= FILE_LIMIT ? readFileSync(path, 'utf8') : '\0';
    return text.includes('\0') ? undefined : text;
  } catch (error) {
    return codeOf(error) === 'ENOENT' ? '' : undefined;
  }
}

export function hunksOf(before: string, after: string): string {
  const marked = (mark: string, text: string): string[] =>
    (text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => mark + line.replace('\n', ''));
  const [removed, added] = [marked('-', before), marked('+', after)];
  // Texts that take too long to compare have little in common.
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, timeout: DIFF_MS });
  const whole = { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length };
  return (patch?.hunks ?? [{ ...whole, lines: [...removed, ...added] }])
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldLines ? oldStart : 0},${oldLines} +${newLines ? newStart : 0},${newLines} @@`,
      ...lines,
    ])
    .join('\n');
}
