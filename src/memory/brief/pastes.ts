// Tells a person's own sentences from the logs, diffs and code that they pasted among them.

import { causeIn, errorWeight } from '../../domain/output.ts';
import { countOf, oneLine, regex } from '../../domain/text.ts';

/** `vague` could be either, and goes with the lines around it. */
type Kind = 'own' | 'pasted' | 'vague' | 'blank';

/** How a line of code, a log, a diff or a quotation starts or ends. */
export const PASTED = regex`/^(?: {4}|\t| +[A-Za-z]|\s*(?:[>|+<{}[$@]|\/[/*]|#(?!#)|E {2}|at |
  \d{1,4}[-:]\d|\w*(?:Error|Warning|error|warning)\b.{0,12}:))|[;{}]$/`;
const LOGGED = /^(?:npm |Traceback |(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FAIL(?:ED)?|PASS)\b)/;
// A time, a source, an address or a commit, which a log puts before each of its sentences.
const STAMPED = regex`/^(?:(?:[A-Z][a-z]{2} [ \d]?\d|\d{4}\/\d\d\/\d\d|[IWEF]\d{4}) \d\d:\d\d:|
  [\w.-]{1,60}[-_]\d{1,3} +\| |time="|\d{1,3}(?:\.\d{1,3}){3} - |[VDIWEF]\/[\w.]+ ?[(:]|
  (?=[a-f]*\d)[\da-f]{7,12} \S)/`;
// How a program ends a line: with a time, a duration, a link, or a version and dots.
const MACHINE_END = /(?:\d\d:\d\d:\d\d(?: \S{1,5})?|\dms\)?|\d\) \.{3}| - https:\S+)$/;
// What a person adds on the very line on which pasted data ends.
const AFTERWORD = /(?<=[}\]]) ([A-Za-z][a-z'’]*(?:,? [A-Za-z'’-]+){2,40}[.?!]?)$/;
const LISTED = /^(?: {0,3}(?:[-*•]|\d{1,2}[.)])|#{1,4}) \S/;
const PLAIN_WORD = /^[("“*]*(?:[A-Z]?[a-z'’-]+|[A-Z]{1,4}|.*[\u00c0-\u1fff\u3040-\ud7ff].*)\W*$/;
const ADDRESSES = /\b(?:I|we|you|my|our|please|then|also|but|don['’]t|never|always)\b/i;
const PERSONAL = new RegExp(`${ADDRESSES.source}|[:?]$`, 'i');
// Anything shorter costs little, and is likelier to be part of the request.
const LEAST = { lines: 6, characters: 400, inFewLines: 1000 };
// No person starts so many lines alike, outside a list.
const REPEATS = 15;
// Nor says the very same line so often.
const COPIES = 4;
const LINE_READ = 300;

/** The message with each long paste shrunk to a line that gives its size and what went wrong. */
export function withoutPastes(message: string): string {
  if (message.length < LEAST.characters) return message;
  const lines = message.split('\n');
  if (lines.length < LEAST.lines && message.length < LEAST.inFewLines) return message;
  const kinds = kindsOf(lines);
  const kept: string[] = [];
  for (let start = 0; start < lines.length; ) {
    let end = start + 1;
    for (let at = end; kinds[start] === 'pasted' && at < lines.length && kinds[at] !== 'own'; at++)
      if (kinds[at] === 'pasted') end = at + 1;
    const run = lines.slice(start, end);
    kept.push(kinds[start] === 'pasted' ? shrunk(run) : run.join('\n'));
    start = end;
  }
  return kept.join('\n');
}

function shrunk(run: readonly string[]): string {
  const whole = run.join('\n');
  const lines = run.flatMap((line) => line.slice(0, LINE_READ).trim() || []);
  if (whole.length < (lines.length < LEAST.lines ? LEAST.inFewLines : LEAST.characters))
    return whole;
  const telling =
    causeIn(lines) ?? lines.find((line) => !line.startsWith('```') && /[A-Za-z]{3}/.test(line));
  const count = countOf(run.length, 'pasted line');
  const note = `[${count} left out: ${oneLine(telling ?? whole, 160)}]`;
  const last = run.at(-1) ?? '';
  const said = last.length > LEAST.inFewLines && AFTERWORD.exec(last.slice(-LINE_READ))?.[1];
  return said ? `${note} ${said}` : note;
}

function kindsOf(whole: readonly string[]): Kind[] {
  const lines = whole.map((line) => line.slice(0, LINE_READ).replace(/\\$/, '').trimEnd());
  const shapes = lines.map((line) => line.replace(/\d+/g, '0').slice(0, 16));
  const [repeats, copies] = [countsOf(shapes), countsOf(lines)];
  const closing = lines.findLastIndex((line) => line.startsWith('```'));
  let fenced = false;
  const kinds = lines.map((line, index): Kind => {
    const fence = line.startsWith('```');
    if (fence) fenced = !fenced && index < closing;
    if (!line) return 'blank';
    const isCopy = (copies.get(line) ?? 0) > COPIES && !LISTED.test(line) && !ADDRESSES.test(line);
    return fence || fenced || isCopy
      ? 'pasted'
      : kindOf(line, (repeats.get(shapes[index] ?? '') ?? 0) > REPEATS);
  });
  // Programs print sentences too, but set none apart, and seldom speak as a person does.
  return kinds.map((kind, index) =>
    kind === 'own' &&
    kinds[index - 1] === 'pasted' &&
    kinds[index + 1] === 'pasted' &&
    !PERSONAL.test(lines[index] ?? '')
      ? 'vague'
      : kind,
  );
}

function countsOf(texts: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
  return counts;
}

function kindOf(line: string, repeated: boolean): Kind {
  // Package managers list what they install.
  if (LISTED.test(line)) return repeated && /ing \S+ \(v?\d[^()]*\)/.test(line) ? 'pasted' : 'own';
  if (STAMPED.test(line)) return 'pasted';
  const words = line.trim().split(/\s+/);
  const plain = words.filter((word) => PLAIN_WORD.test(word)).length;
  const worded = plain * 2 > words.length;
  if (/^ {1,3}[A-Za-z]/.test(line) && worded && errorWeight(line) < 2) return 'vague';
  // A sentence may start with `@file`, as a diff's header does.
  if (LOGGED.test(line) || (PASTED.test(line) && !/^@\w/.test(line))) return 'pasted';
  if (PERSONAL.test(line) && (worded || plain > 3)) return 'own';
  if (!worded || MACHINE_END.test(line)) return 'pasted';
  if (/[^.][.!?。]$/.test(line)) return 'own';
  if (repeated) return 'pasted';
  return plain > 2 ? 'own' : 'vague';
}
