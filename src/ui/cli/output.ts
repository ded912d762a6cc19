import { styleText } from 'node:util';
import type { Painter } from '../../domain/history.ts';
import { shortDuration } from '../../domain/text.ts';
import type { Tone } from '../../domain/wording.ts';

export function print(text = ''): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(document: unknown): void {
  print(JSON.stringify(document, null, process.stdout.isTTY ? 2 : undefined));
}

/** The flag of every command that has a document to print. */
export interface Output {
  json?: boolean;
}

/** A false one is left out. */
type Lines = string | (string | false)[];

/** With --json the document, and otherwise its words. */
export function present({ json }: Output, document: unknown, words: () => Lines): void {
  if (json) printJson(document);
  else print(textOf([words()].flat()));
}

function textOf(lines: (string | false)[]): string {
  return lines.filter((line) => line !== false).join('\n');
}

/** The commands with which a person may go on. */
export function nextLines(commands: readonly string[]): string[] {
  return commands.map((command, index) => `${index === 0 ? 'Next:' : '     '} ${command}`);
}

/** Whether a person can see the output, and answer. */
export function isInteractive({ json }: Output = {}): boolean {
  return !json && process.stdin.isTTY && process.stdout.isTTY;
}

/** Whether the output takes colours, and can be drawn again. */
export function canDraw(): boolean {
  return process.stdout.isTTY && process.env.TERM !== 'dumb';
}

export type TextStyle = Parameters<typeof styleText>[0];

/** Colour on a terminal, unless NO_COLOR is set. */
export function paint(style: TextStyle, text: string): string {
  return canDraw() && !process.env.NO_COLOR ? styleText(style, text) : text;
}

// The terminal's own palette, which suits its background whether that is light or dark.
export const COLOURS = {
  waiting: 'yellow',
  busy: 'blue',
  good: 'green',
  bad: 'red',
  unsure: 'magenta',
  quiet: 'dim',
} as const satisfies Record<Tone, TextStyle>;

const STYLES = { heading: 'bold', match: 'yellow', aside: 'dim' } as const;

export const onTerminal: Painter = (part, text) => paint(STYLES[part], text);

/** How long ago an ISO time was, as a `shortDuration`. */
export function timeSince(time: string): string {
  return shortDuration(Date.now() - Date.parse(time));
}
