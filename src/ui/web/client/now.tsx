import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { isUnfinished } from '../../../domain/report.ts';
import {
  sessionExtras,
  sessionLook,
  sessionName,
  stateCounts,
  statusLook,
} from '../../../domain/wording.ts';
import { useTilde, useUpdate } from './live.ts';
import { Age, bound, Empty, Row, Section, searching } from './parts.tsx';
import { link } from './route.ts';
import { RunList } from './runs.tsx';
import { Waits } from './waits.tsx';

export function NowPage(): VNode {
  const [update, tilde] = [useUpdate(), useTilde()];
  const reviews = update.waits.filter(({ kind }) => kind === 'review');
  const runs = update.runs.filter(isUnfinished);
  const count = update.waits.length > 0 && (
    <span class="count" data-tone="waiting">
      {update.waits.length}
    </span>
  );
  return (
    <div class="now">
      <Section title="Needs you" beside={count}>
        <Waits where={({ kind }) => kind !== 'review'} />
        {update.waits.length === 0 && update.problems.length === 0 && (
          <Empty
            title="Nothing needs you"
            text="Permissions, questions, failures and finished work wait here."
          />
        )}
        {reviews.length > 0 && (
          <div class="card rows">
            {reviews.map((wait) => (
              <Row
                key={wait.id}
                href={link('review', wait.runId ?? '', wait.item ?? '')}
                look={statusLook('review')}
                name={wait.text}
                facts={[tilde(wait.cwd ?? ''), wait.runId]}
                corner={<Age since={wait.since} />}
              />
            ))}
          </div>
        )}
      </Section>
      <div class="stack loose">
        <Sessions />
        {runs.length > 0 && (
          <Section title="Runs">
            <RunList runs={runs} />
          </Section>
        )}
      </div>
    </div>
  );
}

function Sessions(): VNode {
  const [{ sessions }, tilde] = [useUpdate(), useTilde()];
  const [filter, setFilter] = useState('');
  const words = filter.toLowerCase().split(/\s+/);
  const shown = sessions.filter((session) => {
    const { title, cwd, branch, state } = session;
    const text = [sessionName(session), title, cwd, branch, state, sessionLook(session).word]
      .join(' ')
      .toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const counts = stateCounts(sessions).map(({ look, count }) => `${count} ${look.word}`);
  const beside = sessions.length > 0 && (
    <>
      <span class="soft small grow clipped">{counts.join(' · ')}</span>
      <input
        class="filter"
        {...searching('Filter sessions', 'Filter')}
        {...bound(filter, setFilter)}
      />
    </>
  );
  return (
    <Section title="Sessions" beside={beside}>
      {sessions.length === 0 && (
        <Empty
          title="No sessions are open"
          text="Start your agent in any terminal, and it appears here. Or try `belay demo`."
        />
      )}
      {sessions.length > 0 && shown.length === 0 && (
        <Empty
          title="No session matches"
          text="The filter reads names, titles, folders, branches and states."
        />
      )}
      {shown.length > 0 && (
        <div class="card rows">
          {shown.map((session) => (
            <Row
              key={session.id}
              href={link('sessions', session.id)}
              look={sessionLook(session)}
              name={sessionName(session)}
              title={session.title}
              facts={[
                !session.runId && tilde(session.cwd),
                session.branch,
                ...sessionExtras(session, sessions),
                // Any other detail is on the session's card in the queue.
                (session.state === 'unknown' || session.state === 'working') && session.detail,
              ]}
              corner={<Age since={session.since} />}
            />
          ))}
        </div>
      )}
    </Section>
  );
}
