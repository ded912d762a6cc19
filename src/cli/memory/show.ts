import { renderSession, type ShowOptions, showSession } from '../../memory/show.ts';
import { print, printJson } from '../output.ts';
import { onTerminal } from './paint.ts';

export function runShow(id: string, options: ShowOptions & { json?: boolean }): void {
  const shown = showSession(id, options);
  if (options.json) printJson(shown);
  else print(renderSession(shown, onTerminal));
}
