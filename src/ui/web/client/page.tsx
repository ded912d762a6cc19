import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { capitalised } from '../../../domain/text.ts';
import type { Look } from '../../../domain/wording.ts';
import { Toasts } from './acting.tsx';
import { Keys } from './keys.tsx';
import { Latest, type Live, NOTHING, useLive, useUpdate } from './live.ts';
import { Locked } from './locked.tsx';
import { MemoryPage } from './memory.tsx';
import { NewRunPage } from './new-run.tsx';
import { NowPage } from './now.tsx';
import { Age, Glyph, Problem, State } from './parts.tsx';
import { Sentence } from './prose.tsx';
import { ReviewPage } from './review/list.tsx';
import { link, useRoute } from './route.ts';
import { RunPage } from './run.tsx';
import { RunsPage } from './runs.tsx';
import { SessionPage } from './session.tsx';
import { ThemeSwitch } from './theme.tsx';
import { UsagePage } from './usage.tsx';

// Each has a glyph of its own name.
const TABS = ['now', 'review', 'runs', 'memory', 'usage'] as const;

const CONNECTION: Record<Live['status'], Look> = {
  connecting: { word: 'connecting', shape: 'ring', tone: 'quiet' },
  live: { word: 'live', shape: 'dot', tone: 'good' },
  lost: { word: 'offline', shape: 'cross', tone: 'bad' },
  locked: { word: 'locked', shape: 'dash', tone: 'quiet' },
};

/** `refusal`: why the link that opened it did not work. */
export function Page({ refusal }: { refusal: string | undefined }): VNode {
  const live = useLive();
  const route = useRoute();
  const tab = route[0] === 'sessions' ? 'now' : route[0] || 'now';
  const update = 'update' in live ? live.update : undefined;
  const waiting = live.status === 'live' ? live.update.waits.length : 0;
  const trouble = live.status === 'live' && live.update.problems.length > 0 ? '!' : waiting;
  const flag = live.status === 'live' ? trouble : CONNECTION[live.status].word;
  useEffect(() => {
    document.title = flag ? `(${flag}) belay` : 'belay';
    document
      .querySelector('link[rel=icon]')
      ?.setAttribute('href', waiting ? '/icon-waiting.svg' : '/icon.svg');
  }, [flag, waiting]);

  if (live.status === 'locked') return <Locked refusal={refusal} />;
  const lost = live.status === 'lost';
  const page = (
    <Toasts>
      <header class="top">
        <TopBar tab={tab} connection={CONNECTION[live.status]} />
        {lost && (
          <p class="banner note" data-tone="bad" role="alert">
            <b>Connection lost.</b> Last heard <Age since={live.since} suffix=" ago" />.{' '}
            <Sentence text="This is out of date. Trying again; is `belay web` still running?" />
          </p>
        )}
        {update?.readOnly && (
          <p class="banner note" data-tone="waiting">
            <Sentence text={update.readOnly} />
          </p>
        )}
      </header>
      <main class={lost ? 'stack stale' : 'stack'} inert={lost} tabIndex={-1}>
        <Problem text={update?.problems.join('\n')} />
        <div>{update && contentOf(route)}</div>
      </main>
    </Toasts>
  );
  return <Latest.Provider value={update ?? NOTHING}>{page}</Latest.Provider>;
}

function TopBar({ tab, connection }: { tab: string; connection: Look }): VNode {
  const { waits, readOnly } = useUpdate();
  const counts: Record<string, number> = {
    now: waits.length,
    review: waits.filter(({ kind }) => kind === 'review').length,
  };
  return (
    <div class="top-inside bar">
      <a class="brand bar" href={link()}>
        <img src="/icon.svg" width="22" height="22" alt="" />
        belay
      </a>
      <nav class="tabs">
        {TABS.map((name, index) => (
          <a
            key={name}
            class="bar"
            href={link(index ? name : '')}
            data-key={index + 1}
            aria-current={name === tab ? 'page' : undefined}
          >
            <Glyph name={name} />
            {capitalised(name)}
            {!!counts[name] && (
              <span class="count" data-tone={index ? 'good' : 'waiting'}>
                {counts[name]}
              </span>
            )}
          </a>
        ))}
      </nav>
      <span class="bar small grow ends connection">
        <State look={connection} />
      </span>
      <Keys />
      <ThemeSwitch />
      {!readOnly && (
        <a class="button" href={link('new')} data-key="n">
          <Glyph name="plus" />
          New run
        </a>
      )}
    </div>
  );
}

function contentOf([tab, id = '', ...rest]: string[]): VNode {
  if (tab === 'review') return <ReviewPage address={id && [id, ...rest].join('/')} />;
  if (tab === 'sessions' && id) return <SessionPage key={id} id={id} hit={rest} />;
  if (tab === 'runs') return id ? <RunPage key={id} id={id} /> : <RunsPage />;
  if (tab === 'new') return <NewRunPage />;
  if (tab === 'memory') return <MemoryPage key={id} initialQuery={id} />;
  return tab === 'usage' ? <UsagePage /> : <NowPage />;
}
