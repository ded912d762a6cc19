// The little that is kept of what a command printed: why it failed, how its tests went, and the
// commits that it made.
import { type Entry, keyOf } from '../domain/entry.ts';
import { COMMIT, errorWeight, showsFailure, TEST_SUMMARY } from '../domain/output.ts';
import { oneLine, plainText } from '../domain/text.ts';
import { redact } from '../store/redact.ts';

type CallStamp = Pick<Entry, 'at' | 'key' | 'subagent'>;

const LINES = 8;
const LINE_LIMIT = 200;
const ENDING = 1500;
const NOISE = /^(?:Exit code \d+|<\/?\w*error>|Error: ?)?$|^[^A-Za-z\u00c0-\uffff]*$/;

/** Ties an output to its call, which other calls may follow first. */
export function outputKeyOf(call: Pick<Entry, 'key'>): number {
  return keyOf(`${call.key} output`);
}

/** Undefined when the command printed nothing worth keeping. */
export function outputEntry(
  call: CallStamp,
  printed: string,
  exitedBadly: boolean,
): Entry | undefined {
  const ending = plainLines(printed.slice(-ENDING));
  const tested = TEST_SUMMARY.test(ending);
  const failed = exitedBadly || showsFailure(ending, tested);
  if (!failed && !tested && !(printed.includes('] ') && COMMIT.test(printed))) return undefined;
  // Some secrets are known only by the lines around them, so none is dropped before this.
  const lines = redact(plainLines(printed)).split('\n');
  const text = telling(lines, failed).join('\n');
  const { at, subagent } = call;
  return text
    ? { kind: 'output', at, key: outputKeyOf(call), author: 'program', subagent, text }
    : undefined;
}

function plainLines(printed: string): string {
  return plainText(printed.replaceAll('\r', '\n'));
}

/** The weightiest lines in their order, each once. Among equals, the first and the last win. */
function telling(all: readonly string[], failed: boolean): string[] {
  const lines = [...new Set(all.map((line) => oneLine(line.slice(0, 2000), LINE_LIMIT)))].filter(
    (line) => !NOISE.test(line),
  );
  const lastSummaries = lines.filter((line) => TEST_SUMMARY.test(line)).slice(-2);
  const weights = lines.map((line, index): number => {
    if (COMMIT.test(line) || lastSummaries.includes(line)) return 5;
    if (!failed) return 0;
    // The cause often stands under the line that announces it, or at the very end.
    const explains = /^\W*error\b.{0,30}$|:$/i.test(lines[index - 1] ?? '');
    const weight = errorWeight(line);
    if (weight > 0) return weight + 1;
    return explains || index >= lines.length - 2 || lines.length <= LINES ? 1 : 0;
  });
  const fromEdge = (index: number): number => Math.min(index, lines.length - index);
  return [...lines.keys()]
    .filter((index) => weights[index])
    .sort((a, b) => (weights[b] ?? 0) - (weights[a] ?? 0) || fromEdge(a) - fromEdge(b))
    .slice(0, LINES)
    .sort((a, b) => a - b)
    .map((index) => lines[index] ?? '');
}
