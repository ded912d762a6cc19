import type { VNode } from 'preact';
import { itemCost, type ReviewItem } from '../../../../domain/review.ts';
import { countOf } from '../../../../domain/text.ts';
import { itemLook } from '../../../../domain/wording.ts';
import { Action } from '../acting.tsx';
import { api } from '../api.ts';
import { useTilde, useUpdate } from '../live.ts';
import { useLoaded } from '../loading.ts';
import { Empty, Problem, Row, Section, Size } from '../parts.tsx';
import { ReviewScreen, reviewLink } from './screen.tsx';

function checkFact({ proof, proofOutdated }: ReviewItem): string {
  if (!proof) return 'no check';
  return proofOutdated ? 'changed since the check' : `check ${proof.passed ? 'passes' : 'fails'}`;
}

/** What awaits a decision, or one item with the others beside it. */
export function ReviewPage({ address }: { address: string }): VNode {
  const [{ waits, runs }, tilde] = [useUpdate(), useTilde()];
  const news = [waits.map(({ runId, id }) => runId && id), runs.map(({ progress }) => progress)];
  const when = [...news, address].join();
  const { value, error, reload } = useLoaded<ReviewItem[]>(api`/review/waiting`, { when });
  if (address) return <ReviewScreen key={address} address={address} waiting={value ?? []} />;
  const runIds = [...new Set(value?.map(({ runId }) => runId))];
  return (
    <div class="narrow stack loose">
      <Problem text={error} />
      {value?.length === 0 && (
        <Empty
          title="Nothing to review"
          text="A run’s work waits here, with its proof and its diff, until you land or discard it."
        />
      )}
      {runIds.map((runId) => {
        const items = value?.filter((item) => item.runId === runId) ?? [];
        const ready = items.filter(({ review }) => review === 'ready').length;
        const beside = (
          <>
            <span class="soft small grow clipped">{tilde(items[0]?.project ?? '')}</span>
            {ready > 1 && (
              <Action
                path={api`/review/land?address=${runId}`}
                sure={`Land all that is ready in run ${runId}? Each is checked again first.`}
                onDone={reload}
              >
                Land all {ready}
              </Action>
            )}
          </>
        );
        return (
          <Section key={runId} title={`Run ${runId}`} beside={beside}>
            <div class="card rows">
              {items.map((item) => (
                <Row
                  key={item.id}
                  href={reviewLink(item)}
                  look={itemLook(item)}
                  name={item.title}
                  facts={[
                    checkFact(item),
                    countOf(item.changes?.files ?? 0, 'file'),
                    itemCost(item),
                    item.care[0]?.text ?? null,
                  ]}
                  corner={item.changes && <Size {...item.changes} />}
                />
              ))}
            </div>
          </Section>
        );
      })}
    </div>
  );
}
