// Why a privacy setting cannot work as it was typed. No cause quotes a pattern, which may itself be
// the secret.
import { existsSync } from 'node:fs';
import { unlessFailing } from '../../domain/errors.ts';
import { isFile } from '../../os/files.ts';
import { expandTilde } from '../../os/paths.ts';

const INVISIBLE =
  /[^\t\n\r -~\xa0-\uffff]|[\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]/;
// JavaScript reads each of these as plain characters, where other engines give it a meaning.
const FOREIGN_ESCAPE = /^\\(?:[aeghijlmopqyzACE-RT-VXYZ]|[ux]\{)$/;

export function mistakeInPattern(source: string): string | undefined {
  if (source === '') return 'it is empty';
  if (source.includes('\b'))
    return 'JSON reads \\b as a backspace. Double each backslash, as in "\\\\bACME-\\\\d+"';
  if (INVISIBLE.test(source))
    return 'it holds an invisible character, which no stored text has. Double each backslash';
  if (/^\/(?:\\.|\[[^\]]*\]|[^/\\[])+\/[dgimsuvy]*$/.test(source))
    return 'leave out the slashes around it, and any flags. To match a slash there, write [/]';
  if (/^(?:r(["']).+\1|([/#~]).+\2(?:g|i|gi|ig|gm)|'[^']+'|`[^`]+`|.*[+*}\])]\/gi?)$/.test(source))
    return 'leave out the quotes or signs around it, and any flags. To match one, put it in [ ]';
  if (/(?<!\\)\\\\[dws][+*{]/.test(source))
    return 'it has too many backslashes. In this file a digit is \\\\d';
  if (/\\\(.+\\\|.+\\\)|\]\\\+$/.test(source))
    return 'that is how grep writes it. Write ( | ) and + with no backslash';
  if (/^\\<[^<>]*\\>$|[\w\]]\\\{\d+,?\d*\\\}/.test(source))
    return 'that is how grep writes it. Write \\\\b for the edge of a word, and a count as {3}';
  if (/^\(\?<?[=!][^()]*\)$/.test(source)) return 'it only looks around, and so masks nothing';
  try {
    new RegExp(source);
  } catch (error) {
    const cause = (error as Error).message.split(': ').at(-1)?.toLowerCase();
    return `not a regular expression (${cause})`;
  }
  const foreign = source.match(/\\[ux]\{|\\./gs)?.find((pair) => FOREIGN_ESCAPE.test(pair));
  if (foreign)
    return `${foreign} has no meaning here. Write the characters out, or use [ ], ^ or $`;
  if (/\[:[a-z]+:\]/.test(source))
    return 'JavaScript has no classes such as [:digit:]. Write [0-9] or [a-zA-Z]';
  if (/(?<!\\)\{(?:,\d+|\d+, \d+)\}/.test(source))
    return 'JavaScript reads that count as plain text. Write it as {0,5}';
  return undefined;
}

export function mistakeInFolder(path: string): string | undefined {
  if (path !== path.trim()) return 'it starts or ends with a space';
  if (!/^(?:[/*]|~(?:\/|$))/.test(path)) return 'must start with /, ~/ or *';
  if (/\/\.git\/?$/.test(path) || unlessFailing(() => isFile(expandTilde(path))))
    return 'sessions are left out by the folder that they work in. Name that folder';
  const odd = ODD_FOLDERS.find(([shape]) => shape.test(path));
  // A real folder may have any name.
  return odd && !existsSync(expandTilde(path)) ? odd[1] : undefined;
}

const ODD_FOLDERS: [RegExp, string][] = [
  [INVISIBLE, 'it holds an invisible character'],
  [/\$[{A-Za-z]/, 'variables are not expanded. Write the path out'],
  [/[,;:]\s*~?\/|\s~\//, 'give each folder as a string of its own'],
  [/\/(?:\.[*+]|\.{3})$|\$$/, 'only * and ** are wildcards. A folder includes all that is in it'],
  [/\\|["']$/, 'write the path with no quotes or backslashes'],
  [/\?|\[.*\]|\{.*\}/, 'only * and ** are wildcards. Give each folder as a string of its own'],
];
