import type { ShellValue } from './api.ts';

type Quoting = 'bare' | 'single' | 'double' | 'comment';

/**
 * The command line for a tagged template. Values never become part of the script: each is passed as an argument and
 * read from a variable, so it is text wherever it stands, inside quotes too.
 */
export function scriptCommand(parts: readonly string[], values: readonly ShellValue[]): string[] {
  const words: string[] = [];
  const open: Quoting[] = ['bare'];
  let script = '';
  for (const [index, raw] of parts.entries()) {
    const part = raw.replace(/\\(`|\$(?=\{))/g, '$1');
    followQuotes(open, index === 0 ? ` ${part}` : part);
    script += part;
    if (index >= values.length) break;
    if (open.at(-1) === 'comment') continue;
    script += [values[index]]
      .flat()
      .map((word) => {
        if (typeof word !== 'string' && typeof word !== 'number') {
          throw new TypeError(
            `Value ${index + 1} of a shell template is ${word === null ? word : typeof word}, not text.`,
          );
        }
        const variable = `\${belay_${words.push(String(word))}}`;
        if (open.at(-1) === 'double') return variable;
        return open.at(-1) === 'single' ? `'"${variable}"'` : `"${variable}"`;
      })
      .join(' ');
  }
  const variables = words.map((_, index) => `belay_${index + 1}=\${${index + 1}}; `).join('');
  return ['sh', '-c', variables + script, 'sh', ...words];
}

function followQuotes(open: Quoting[], text: string): void {
  for (let at = 0; at < text.length; at++) {
    const [inside, character] = [open.at(-1), text[at]];
    if (inside === 'single' || inside === 'comment') {
      if (character === (inside === 'single' ? "'" : '\n')) open.pop();
    } else if (character === '\\') at++;
    else if (inside === 'double') {
      if (character === '"') open.pop();
      else if (character === '(' && text[at - 1] === '$') open.push('bare');
    } else if (character === '#' && /\s/.test(text[at - 1] ?? '')) open.push('comment');
    else if (character === "'") open.push('single');
    else if (character === '"') open.push('double');
    else if (character === '(') open.push('bare');
    else if (character === ')' && open.length > 1) open.pop();
  }
}
