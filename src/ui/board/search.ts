// The screen on which past sessions are searched.
import { hitOf } from '../../domain/overview.ts';
import { homeRelative, oneLine } from '../../domain/text.ts';
import { authorName } from '../../domain/wording.ts';
import { reading } from './detail.ts';
import { ACCENT, BOLD, clamp, QUIET, span, spread, wrap, wrapped } from './lines.ts';
import type { Board, Content, Key, Outcome, SearchScreen } from './state.ts';
import { BACK, bodyHeight, bodyWidth, edit, movement } from './state.ts';

export function searchContent(board: Board, { draft, results, choice }: SearchScreen): Content {
  const width = bodyWidth(board);
  const blocks = (results ?? []).map((result, index) => {
    const { sessionId, agent, title, project, passages } = result;
    const [best] = passages;
    const here = index === choice;
    const name = [span(here ? '❯ ' : '  ', ACCENT), span(title ?? sessionId, here ? ACCENT : BOLD)];
    const place = oneLine(homeRelative(project, board.home), width >> 2);
    const aside = [span(`${place}  ${best?.timestamp.slice(0, 10) ?? ''}`, QUIET)];
    const said = best && `${authorName(best.author, agent)}: ${oneLine(best.text)}`;
    const quote = said ? wrap(said, width - 2) : [];
    const rows = quote.slice(0, 2).map((row) => [span(`  ${row}`, QUIET)]);
    return [[], spread(name, aside, width), ...rows];
  });
  const perPage = Math.max(1, (bodyHeight(board) - 1) >> 2);
  const first = choice - (choice % perPage);
  const advice = results ? 'Nothing matches.' : 'Type some words from a past session.';
  const lines =
    blocks.length > 0
      ? blocks.slice(first, first + perPage).flat()
      : [[], ...wrapped(advice, width, QUIET)];
  const found = blocks.length > 0;
  return {
    title: [span('Search', BOLD), span(found ? `  ${choice + 1} of ${blocks.length}` : '', QUIET)],
    lines,
    typing: ['Search', draft],
    hints: { enter: found ? 'open' : 'search', '↑↓': found && 'choose', ...BACK },
  };
}

export function pressInSearch(screen: SearchScreen, key: Key): Outcome {
  const { draft, results, choice } = screen;
  if (key.name === 'enter') {
    const { sessionId: id, passages: [best] = [] } = results?.[choice] ?? {};
    if (id) return reading({ kind: 'session', id, hit: best && hitOf(best) }, screen);
    return draft.trim() ? { effect: { do: 'search', query: draft } } : {};
  }
  const by = key.text ? 0 : movement(key, 4);
  if (by !== 0)
    return { screen: { ...screen, choice: clamp(choice + by, 0, (results?.length ?? 0) - 1) } };
  return { screen: { ...screen, draft: edit(draft, key), results: undefined, choice: 0 } };
}
