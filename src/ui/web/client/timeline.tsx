import type { VNode } from 'preact';
import {
  awaitsReview,
  type ItemReport,
  type RunReport,
  type StepReport,
} from '../../../domain/report.ts';
import { careOfWork, describeChanges, itemCost } from '../../../domain/review.ts';
import { costOf, countOf, plainText, shortDuration } from '../../../domain/text.ts';
import { itemLook, statusLook } from '../../../domain/wording.ts';
import { Action } from './acting.tsx';
import { api } from './api.ts';
import { Facts, Fold, Icon, State, useNow, Verdict } from './parts.tsx';
import { Prose } from './prose.tsx';
import { ProofLine } from './review/brief.tsx';
import { link } from './route.ts';

interface TimeSpan {
  from: number;
  to: number;
}

/** A run's items, those that went wrong first: the outcome of each, then its steps on one scale. */
export function Timeline({ run }: { run: RunReport }): VNode {
  const now = useNow(run.startedAt);
  const ends = run.items.flatMap(({ steps }) =>
    steps.map(({ endedAt }) => Date.parse(endedAt ?? '') || 0),
  );
  const whole = {
    from: Date.parse(run.startedAt),
    to: Math.max(run.endedAt ? Date.parse(run.endedAt) : now, ...ends),
  };
  const rank = ({ status }: ItemReport): number => ['parked', 'failed'].indexOf(status);
  return (
    <ol class="stack" aria-label="Timeline">
      {run.items
        .toSorted((a, b) => rank(b) - rank(a))
        .map((item) => (
          <li key={item.id} class="card padded stack">
            <Outcome item={item} runId={run.id} />
            {item.steps.length > 0 && (
              <ol class="steps">
                {item.steps.map((step) => (
                  <Step key={step.name + step.startedAt} {...{ step, whole, item }} />
                ))}
              </ol>
            )}
          </li>
        ))}
    </ol>
  );
}

function Outcome({ item, runId }: { item: ItemReport; runId: string }): VNode {
  const { changes, proof, result, reason, status, review } = item;
  return (
    <>
      <div class="bar wraps page-head">
        <div class="grow">
          <h3 class="text">{item.title}</h3>
          <Facts
            facts={[
              item.branch,
              changes && describeChanges(changes).replace(' -', ' −'),
              item.mergedInto && `merged into ${item.mergedInto}`,
              item.dependsOn.length > 0 && `after ${item.dependsOn.join(', ')}`,
              item.usd > 0 && itemCost(item),
            ]}
          />
        </div>
        <State look={itemLook(item)} />
        {status === 'failed' && !review && (
          <Action path={api`/review/retry?address=${`${runId}/${item.id}`}`}>Retry</Action>
        )}
        {item.steps.length > 0 && (
          <a class="button" href={link('review', runId, item.id)} data-stop>
            {awaitsReview(item) ? 'Review' : 'Changes'}
          </a>
        )}
      </div>
      {reason && <Verdict status={status} text={reason} />}
      {proof && <ProofLine proof={proof} />}
      {careOfWork(item).map(({ text }) => (
        <Verdict key={text} status="blocked" text={text} />
      ))}
      {result !== null && (
        <Fold>
          {typeof result === 'string' ? (
            <Prose text={plainText(result)} />
          ) : (
            <pre>{JSON.stringify(result, null, 2)}</pre>
          )}
        </Fold>
      )}
    </>
  );
}

type StepProps = { step: StepReport; whole: TimeSpan; item: ItemReport };

function Step({ step, whole, item }: StepProps): VNode {
  const look = statusLook(step.status);
  const from = Date.parse(step.startedAt);
  const to = step.endedAt ? Date.parse(step.endedAt) : whole.to;
  // Then the item's own reason tells of it.
  const endedItem =
    item.reason && step === item.steps.findLast(({ status }) => status === item.status);
  const share = (length: number): string =>
    `${(100 * length) / Math.max(1, whole.to - whole.from)}%`;
  return (
    <li class="step" data-tone={look.tone}>
      <Icon look={look} />
      <span class="clipped" title={step.name}>
        {step.sessionId ? (
          <a class="link" href={link('sessions', step.sessionId)}>
            {step.name}
          </a>
        ) : (
          step.name
        )}{' '}
        <span class="soft small">{step.kind}</span>
      </span>
      <span class="track">
        <span style={{ left: share(from - whole.from), width: share(to - from) }} />
      </span>
      <span class="figure soft small" title="At work, without the time parked">
        {step.activeMs !== null && shortDuration(step.activeMs)}
      </span>
      <span class="figure soft small">{step.turns > 0 && countOf(step.turns, 'turn')}</span>
      <span class="figure small">{step.usd > 0 && costOf(step)}</span>
      {step.reason && !endedItem && (
        <p class="step-reason soft small text">{plainText(step.reason)}</p>
      )}
    </li>
  );
}
