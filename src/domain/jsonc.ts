import { type ParseError, parse, printParseErrorCode, visit } from 'jsonc-parser';

/**
 * Reads JSON as people write it, with comments and trailing commas. A mistake reads as
 * `line 3: comma expected`.
 */
export function parseJsonc(text: string): { value: unknown } | { mistake: string } {
  const errors: ParseError[] = [];
  try {
    const value: unknown = parse(text, errors, {
      allowTrailingComma: true,
      allowEmptyContent: true,
    });
    if (!errors[0]) return { value };
  } catch {
    return { mistake: 'it is nested too deeply' };
  }
  const line = text.slice(0, errors[0].offset).split('\n').length;
  return { mistake: `line ${line}: ${nameMistake(errors[0])}` };
}

/** The first key that an object has twice, where a parser would silently keep only the last. */
export function repeatedKey(text: string): { key: string; line: number } | undefined {
  const objects: Set<string>[] = [];
  let found: { key: string; line: number } | undefined;
  visit(text, {
    onObjectBegin: () => void objects.push(new Set()),
    onObjectEnd: () => void objects.pop(),
    onObjectProperty(key, _offset, _length, line, _column, parents) {
      if (objects.at(-1)?.has(key))
        found ??= { key: [...parents(), key].join('.'), line: line + 1 };
      objects.at(-1)?.add(key);
    },
  });
  return found;
}

export function nameMistake({ error }: ParseError): string {
  return printParseErrorCode(error)
    .replace('InvalidCommentToken', 'Comment')
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
}
