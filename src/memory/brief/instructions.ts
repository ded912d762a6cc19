import type { Entry } from '../../domain/entry.ts';
import { weigh } from './cues.ts';
import { PASTED } from './pastes.ts';

export interface Instruction {
  /** One sentence, verbatim. */
  text: string;
  /** 2: it speaks of the future, or is a reminder or a wish. 1: it only forbids or insists. */
  weight: number;
}

const SENTENCE_END = /([.!?])(?<!\b(?:e\.g|i\.e|etc|vs)\.)\s+|([。！？])(?!$)/g;
const SENTENCE_LIMIT = 400;
const READ_LIMIT = 20_000;
const MANY_LINES = 12;
const known = new WeakMap<Entry, Instruction[]>();

/** The sentences of a person's messages that read as meant to last, oldest first, each once. */
export function findInstructions(entries: readonly Entry[]): Instruction[] {
  return distinct(entries.flatMap(instructionsOf));
}

export function instructionsOf(entry: Entry): Instruction[] {
  if (entry.kind !== 'prompt' || entry.author !== 'person') return [];
  const found = known.get(entry) ?? instructionsIn(entry.text);
  known.set(entry, found);
  return found;
}

export function instructionsIn(message: string): Instruction[] {
  const found: Instruction[] = [];
  const lines = message.slice(0, READ_LIMIT).split('\n');
  let fenced = false;
  let listed = false;
  for (const [index, raw] of lines.entries()) {
    const line = raw.replace(/\\$/, '').trimEnd();
    if (/^\s*(?:```|~~~|<\/?pasted_content)/.test(line)) fenced = !fenced;
    if (fenced || !line || PASTED.test(line)) continue;
    const item = line.replace(/^\s*(?:[-*•]|\d{1,2}[.)]) /, '');
    const last = found.at(-1);
    // "From now on:" means nothing without the list that follows it.
    if (listed && last && item !== line && last.text.length + line.length < SENTENCE_LIMIT * 2) {
      last.text += `\n${line}`;
      continue;
    }
    listed = false;
    // The middle of a long message is mostly something pasted, in which others forbid and insist.
    const least =
      lines.length > MANY_LINES && index > 2 && index < lines.length - 1 && item === line ? 2 : 1;
    for (const text of item.trim().replace(SENTENCE_END, '$1$2\n').split('\n')) {
      const weight = text.length <= SENTENCE_LIMIT ? weigh(text) : 0;
      if (weight >= least) found.push({ text, weight });
      listed = weight >= least && text.endsWith(':');
    }
  }
  return found;
}

/** A repeated instruction stands where it was last said. */
export function distinct(instructions: readonly Instruction[]): Instruction[] {
  const latest = new Map(instructions.map(({ text }, index) => [text, index]));
  return instructions.filter(({ text }, index) => latest.get(text) === index);
}

/**
 * As many as fit, in their order. The weightier win, and among equals the first few and then the
 * latest.
 */
export function chooseInstructions(
  instructions: readonly Instruction[],
  budget: number,
): Instruction[] {
  const byAge = [...instructions.slice(0, 3), ...instructions.slice(3).reverse()];
  const chosen = new Set<Instruction>();
  let room = budget;
  for (const instruction of byAge.sort((a, b) => b.weight - a.weight)) {
    const cost = instruction.text.length + '\n- '.length;
    if (cost > room) continue;
    chosen.add(instruction);
    room -= cost;
  }
  return instructions.filter((instruction) => chosen.has(instruction));
}
