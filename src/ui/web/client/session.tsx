// biome-ignore-all lint/suspicious/noArrayIndexKey: pieces of text have no identity but their place
import type { ComponentChild, VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Conversation, splitAtWords, type Turn } from '../../../domain/overview.ts';
import { countOf, dollars } from '../../../domain/text.ts';
import {
  authorName,
  sessionExtras,
  sessionLook,
  sessionName,
  statusLook,
} from '../../../domain/wording.ts';
import { Composer } from './acting.tsx';
import { api } from './api.ts';
import { useTilde, useUpdate } from './live.ts';
import { useLoaded } from './loading.ts';
import { Age, Empty, Facts, Problem, State } from './parts.tsx';
import { Prose } from './prose.tsx';
import { link } from './route.ts';
import { Jump, Waits } from './waits.tsx';

const PAGE = 200;

/** `hit` has the time of a search's hit, and then the words that matched. */
export function SessionPage({ id, hit }: { id: string; hit: string[] }): VNode {
  const [hitAt = '', ...words] = hit;
  const [update, tilde] = [useUpdate(), useTilde()];
  const session = update.sessions.find((other) => other.id === id);
  const [limit, setLimit] = useState(PAGE);
  const [here, setHere] = useState(false);
  const { value, error, reload } = useLoaded<Conversation>(
    api`/sessions/${id}?limit=${limit}&hit=${hitAt}`,
    { when: session?.since, everyMs: session?.state === 'working' ? 1500 : 5000 },
  );
  const ended = !session || session.state === 'ended';

  const folder = session?.cwd ?? value?.project;
  useFollowsEnd(limit === PAGE && !hitAt);

  return (
    <div class="narrow stack">
      <header class="bar wraps page-head session-head">
        <div class="grow">
          <h1>{session?.title ?? value?.title ?? (session ? sessionName(session) : 'Session')}</h1>
          <Facts
            facts={[
              session && sessionName(session),
              folder && tilde(folder),
              session?.branch,
              ...(session ? sessionExtras(session) : []),
              value && dollars(value.usd),
            ]}
          />
        </div>
        {session && <State look={sessionLook(session)} />}
        {session && <Age since={session.since} />}
        {!session && value && <State look={{ ...statusLook('ended'), word: 'not open' }} />}
        {session?.runId && (
          <a class="button" href={link('runs', session.runId)}>
            Open its run
          </a>
        )}
        <Jump session={session} />
      </header>
      <Problem text={error} />
      {value?.hasEarlier && (
        <button type="button" onClick={() => setLimit(Math.max(limit, value.turns.length) * 4)}>
          Show earlier messages
        </button>
      )}
      {value?.turns.length === 0 && (
        <Empty title="Nothing has been said yet" text="The first prompt will appear here." />
      )}
      {value && <Turns {...value} hitAt={hitAt} words={words} />}
      <Waits where={({ sessionId, kind }) => sessionId === id && kind !== 'finished'} />
      {ended && value?.resumable && !update.readOnly && (
        <label class="bar small soft">
          <input type="checkbox" checked={here} onChange={() => setHere(!here)} />
          Resume it in its own folder, not in a new worktree
        </label>
      )}
      {ended && value?.resumable === false && (
        <p class="note">Its transcript is gone, so this session cannot go on.</p>
      )}
      {(!ended || value?.resumable) && (
        <Composer
          class="composer card"
          path={api`/sessions/${id}/send`}
          body={{ resume: ended, here: ended && here }}
          label={ended ? 'Send a message, to resume it as a run' : 'Send a message'}
          button="Send"
          hotkey="/"
          onDone={reload}
        />
      )}
    </div>
  );
}

/** Keeps the end of the page in view as it grows, unless the reader has scrolled away from it. */
function useFollowsEnd(enabled: boolean): void {
  useLayoutEffect(() => {
    if (!enabled) return;
    let before = 0;
    const growth = new ResizeObserver(() => {
      const height = document.documentElement.scrollHeight;
      if (scrollY + innerHeight >= before - 120) scrollTo(0, height);
      before = height;
    });
    growth.observe(document.body);
    return () => growth.disconnect();
  }, [enabled]);
}

type TurnsProps = Conversation & { hitAt: string; words: string[] };

function Turns({ turns, agent, queued, hitAt, words }: TurnsProps): VNode {
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    const hit = list.current?.querySelector('.hit mark, .hit:not(:has(mark))');
    hit?.scrollIntoView({ block: 'center' });
  }, []);
  const groups: [Turn, ...Turn[]][] = [];
  for (const turn of turns) {
    const last = groups.at(-1);
    const joins = (one: Turn | undefined): boolean => one?.kind === 'tool' && one.at !== hitAt;
    if (joins(turn) && joins(last?.[0])) last?.push(turn);
    else groups.push([turn]);
  }
  return (
    <ol ref={list} class="conversation stack" aria-label="Conversation">
      {groups.map((group, index) => {
        const [{ kind, text, at, detail, failed }] = group;
        const isHit = at === hitAt;
        const classes = ['turn stack', kind, isHit && 'hit', failed && kind !== 'tool' && 'failed'];
        const plain = <p class="text">{isHit ? marked(text, words) : text}</p>;
        return (
          <li key={index} class={classes.filter(Boolean).join(' ')}>
            {kind === 'tool' ? (
              <ToolCalls calls={group} words={isHit ? words : []} />
            ) : (
              <>
                <span class="speaker">
                  <b>{authorName(kind, agent)}</b> <Age since={at} suffix=" ago" />
                </span>
                {detail && <p class="text soft small">{detail}</p>}
                {kind === 'agent' && !isHit ? <Prose text={text} /> : plain}
              </>
            )}
          </li>
        );
      })}
      {queued.map((text, index) => (
        <li key={`queued ${index}`} class="turn stack person queued">
          <span class="speaker">Queued, and not read yet</span>
          <p class="text">{text}</p>
        </li>
      ))}
    </ol>
  );
}

function marked(text: string, words: string[]): ComponentChild {
  return splitAtWords(text, words).map((part, index) =>
    index % 2 ? <mark key={index}>{part}</mark> : part,
  );
}

function ToolCalls({ calls, words }: { calls: Turn[]; words: string[] }): VNode {
  const failed = calls.filter((call) => call.failed).length;
  const lines = calls.map((call, index) => (
    <div key={index} class={call.failed ? 'failed text' : 'text'}>
      {marked(call.text, words)}
      {call.failed && ' (failed)'}
      {call.detail && <div class="tool-detail">{marked(call.detail, words)}</div>}
    </div>
  ));
  if (calls.length <= 4) return <div class="tools">{lines}</div>;
  return (
    <details class="tools">
      <summary>
        {countOf(calls.length, 'tool call')}
        {failed > 0 && `, ${failed} failed`}
      </summary>
      {lines}
    </details>
  );
}
