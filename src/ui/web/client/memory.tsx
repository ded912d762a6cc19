// biome-ignore-all lint/suspicious/noArrayIndexKey: pieces of text have no identity but their place
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Passage, SearchResult } from '../../../domain/history.ts';
import { hitOf } from '../../../domain/overview.ts';
import { authorName } from '../../../domain/wording.ts';
import { api } from './api.ts';
import { useTilde } from './live.ts';
import { useLoaded } from './loading.ts';
import { Notes } from './notes.tsx';
import { Age, bound, Empty, Problem, StillReading, searching } from './parts.tsx';
import { link } from './route.ts';

export function MemoryPage({ initialQuery }: { initialQuery: string }): VNode {
  const [typed, setTyped] = useState(initialQuery);
  const [query, setQuery] = useState(initialQuery);
  useEffect(() => {
    // The query goes into the address, so that Back from a result returns to the results.
    history.replaceState(null, '', link('memory', typed.trim()));
    const timer = setTimeout(() => setQuery(typed.trim()), 250);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <div class="narrow stack loose">
      <input class="search" {...searching('Search past sessions')} {...bound(typed, setTyped)} />
      {query ? <Results query={query} /> : <Notes />}
    </div>
  );
}

type Searched = { results: SearchResult[]; partial: boolean };

function Results({ query }: { query: string }): VNode {
  const tilde = useTilde();
  const { value, error } = useLoaded<Searched>(api`/search?query=${query}`);
  if (!value) return error ? <Problem text={error} /> : <p class="soft">Searching…</p>;
  if (value.partial) return <StillReading />;
  if (value.results.length === 0)
    return <Empty title="Nothing matches" text="Try fewer words, or other ones." />;
  return (
    <ol class="stack" aria-label="Results">
      {value.results.map(({ sessionId, agent, title, project, passages }) => (
        <li key={sessionId} class="card padded stack">
          <div class="bar">
            <a class="link grow clipped" href={hitLink(sessionId, passages[0])} data-stop>
              {title ?? sessionId}
            </a>
            <span class="soft small clipped">{tilde(project)}</span>
            {passages[0] && <Age since={passages[0].timestamp} suffix=" ago" />}
          </div>
          {passages.map((passage, index) => (
            <a key={index} class="passage" href={hitLink(sessionId, passage)}>
              <span class="soft small">{authorName(passage.author, agent)}</span>
              <Marked {...passage} />
            </a>
          ))}
        </li>
      ))}
    </ol>
  );
}

function hitLink(sessionId: string, passage: Passage | undefined): string {
  if (!passage) return link('sessions', sessionId);
  const { at, words } = hitOf(passage);
  return link('sessions', sessionId, at, ...words);
}

function Marked({ text, highlights }: Pick<Passage, 'text' | 'highlights'>): VNode {
  const edges = [0, ...highlights.flat()];
  const parts = edges.map((edge, index) => text.slice(edge, edges[index + 1]));
  return (
    <span class="text">
      {parts.map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))}
    </span>
  );
}
