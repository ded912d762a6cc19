import type { Author } from '../../claude/transcript/entry.ts';
import { tildePath } from '../../system/paths.ts';
import { oneLine, shellQuote } from '../../system/text.ts';
import { localTime } from '../../system/time.ts';
import type { Passage, SearchResult } from './search.ts';

export type Painter = (part: 'heading' | 'match' | 'aside', text: string) => string;

export const unpainted: Painter = (_, text) => text;
export const SPEAKERS: Record<Author, string> = { person: 'user', agent: 'claude', program: 'program' };

export function renderResults(results: readonly SearchResult[], paint: Painter = unpainted): string {
  if (results.length === 0) return 'No remembered session matches.';
  return results
    .map((result) => {
      const place = oneLine(`${tildePath(result.project)}${result.branch ? ` (${result.branch})` : ''}`);
      return [
        paint('heading', result.title ?? 'Untitled session'),
        paint('aside', `  ${oneLine(result.sessionId)}  ${localTime(result.lastAt)}  ${place}`),
        ...result.passages.map((passage) => {
          const speaker = passage.kind === 'tool' ? 'tool' : SPEAKERS[passage.author];
          return `  ${paint('aside', `${speaker}:`.padEnd(7))} ${highlighted(passage, paint)}`;
        }),
        paint('aside', `  ${result.resume ?? `belay show ${shellQuote(result.sessionId)}`}`),
      ].join('\n');
    })
    .join('\n\n');
}

function highlighted({ text, highlights }: Passage, paint: Painter): string {
  let shown = '';
  let position = 0;
  for (const [start, end] of highlights) {
    shown += text.slice(position, start) + paint('match', text.slice(start, end));
    position = end;
  }
  return shown + text.slice(position);
}
