import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { isUnfinished, type RunReport } from '../../../domain/report.ts';
import { costOf } from '../../../domain/text.ts';
import type { Wait } from '../../../domain/wait.ts';
import { cancelQuestion, statusLook } from '../../../domain/wording.ts';
import { Action } from './acting.tsx';
import { api } from './api.ts';
import { useTilde, useUpdate } from './live.ts';
import { useLoaded, useRunRefresh } from './loading.ts';
import { Facts, Problem, Segments, State } from './parts.tsx';
import { RunLog } from './run-log.tsx';
import { Timeline } from './timeline.tsx';
import { Waits } from './waits.tsx';

const PARTS = [
  ['steps', 'Outcome'],
  ['log', 'Log'],
] as const;

export function RunPage({ id }: { id: string }): VNode {
  const [{ waits }, tilde, refresh] = [useUpdate(), useTilde(), useRunRefresh(id)];
  const { value: run, error } = useLoaded<RunReport>(api`/runs/${id}`, refresh);
  const [part, setPart] = useState<(typeof PARTS)[number][0]>('steps');
  if (!run) return <Problem text={error} />;
  const isOwn = ({ runId, kind }: Wait): boolean => runId === run.id && kind !== 'review';
  // A run that stopped where an item did has that item's reason, which is shown with it.
  const isExplained = waits.some(isOwn) || run.items.some(({ reason }) => reason === run.reason);
  const cost = `${costOf(run)}${run.subscription ? ' at API prices' : ''}`;
  const started = new Date(run.startedAt).toLocaleString();
  return (
    <div class="narrow stack">
      <header class="bar wraps page-head">
        <div class="grow">
          <h1>{run.title}</h1>
          <Facts facts={[run.id, tilde(run.project), started, cost]} />
        </div>
        <State look={statusLook(run.status)} />
        {isUnfinished(run) && (
          <Action class="danger" path={api`/runs/${run.id}/cancel`} sure={cancelQuestion(run.id)}>
            Cancel run
          </Action>
        )}
      </header>
      <Problem text={error} />
      {run.reason && !isExplained && (
        <p class="note text" data-tone={statusLook(run.status).tone}>
          {run.reason}
        </p>
      )}
      <Waits where={isOwn} />
      <div class="bar">
        <Segments label="Part of the run" options={PARTS} value={part} onChange={setPart} />
      </div>
      {part === 'steps' && <Timeline run={run} />}
      {part === 'log' && <RunLog run={run} refresh={refresh} />}
    </div>
  );
}
