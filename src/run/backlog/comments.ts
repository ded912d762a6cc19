// Finds the comments that people bring to a list from code, Obsidian and other formats.

import { regex } from '../../domain/text.ts';
import { Refusal } from './draft.ts';

/** Not a path, Bazel's `//api:test`, or a `// TODO: Fix it` that a search has found. */
export const SLASHES = /^\/\/(?![\w.-]{0,200}[:/][\w.]|\/?\s{0,9}(?:TODO|FIXME)\b.{0,200}\w)/;
// Not `#12 again`, `#bug Crash` or `/*.js is served`.
const ONE_LINE = regex`/^(?:;+(?:\s|$)|%+ (?!.*%%)|%%(?:(?!%%).){1,9999}%%$|
  \{?\/\*(?:(?!\*\/).){0,9999}\*\/\}?$|\[(?:\/\/|comment)\]: ?(?:#|<>)|#!|#[-=]{3,}$)/`;
const SPACED_SLASHES = /^\/{2,3}\s/;
const DASHES = /^--(?:\s+[^-\s]|$)/;
const OPENER = /^(?:\{?\/\*(?:[\s*]|$)(?!.*\*\/)|%%(?!.*%%))/;
// Markdown's own, within which nothing else starts.
const VERBATIM = /^(?:`{3,}(?!.*`)|~{3,}|<!--(?!.*-->))/;

/** The index of the last line of each comment, by that of its first. */
export function commentsIn(lines: readonly string[]): Map<number, number> {
  const comments = new Map<number, number>();
  // Beside `-` bullets, `--` marks a part of one, and `// TODO: Sort these` is no item.
  const hasDashes = lines.some((line) => /^\s*- /.test(line));
  let open: { at: number; closer: string; isComment: boolean } | undefined;
  for (const [at, line] of lines.entries()) {
    const bare = line.trimStart();
    const verbatim = VERBATIM.exec(bare)?.[0].replace('<!--', '-->');
    if (open) {
      const [, after] = bare.split(open.closer, 2);
      if (after === undefined) continue;
      if (open.isComment && /\p{L}/u.test(after))
        throw new Refusal(at + 1, 'a comment ends within this line', 'Put the rest on its own.');
      if (open.isComment) comments.set(open.at, at);
      open = undefined;
    } else if (verbatim) open = { at, closer: verbatim, isComment: false };
    else if (OPENER.test(line))
      open = { at, closer: line[0] === '%' ? '%%' : '*/', isComment: true };
    else if (
      SLASHES.test(bare) ||
      ONE_LINE.test(bare) ||
      (hasDashes ? SPACED_SLASHES : DASHES).test(bare)
    )
      comments.set(at, at);
  }
  if (!open?.isComment) return comments;
  throw new Refusal(open.at + 1, 'this comment is never closed', `End it with ${open.closer}.`);
}
