// biome-ignore-all lint/suspicious/noArrayIndexKey: pieces of text have no identity but their place
import type { VNode } from 'preact';
import type { Proof } from '../../../../domain/report.ts';
import { describeProof, itemCost, type ReviewItem } from '../../../../domain/review.ts';
import { plainText } from '../../../../domain/text.ts';
import { useTilde } from '../live.ts';
import { Fold, Verdict } from '../parts.tsx';
import { Prose } from '../prose.tsx';
import { link } from '../route.ts';

type ProofProps = { proof: Proof | null; outdated?: boolean };

export function ProofLine({ proof, outdated }: ProofProps): VNode {
  if (!proof) return <Verdict status="unknown" text="Not proved: no check has run on it." />;
  const doubted = outdated || proof.passedWithOriginalTests === false;
  const status = proof.passed ? (doubted ? 'blocked' : 'done') : 'failed';
  return <Verdict status={status} text={describeProof(proof, outdated)} />;
}

/** All but the diff, in the order in which a reviewer needs it. */
export function Brief({ item }: { item: ReviewItem }): VNode {
  const tilde = useTilde();
  const { task, revisions, summary, reason, care, pullRequest, mergedInto } = item;
  const sessionId = item.steps.findLast((step) => step.sessionId)?.sessionId;
  return (
    <dl class="card brief">
      {[task, ...revisions].map((text, index) => (
        <div key={index}>
          <dt>{index === 0 ? 'Task' : 'You asked'}</dt>
          <dd>
            <Fold>
              <p class="text">{plainText(text)}</p>
            </Fold>
          </dd>
        </div>
      ))}
      <div>
        <dt>Summary</dt>
        <dd class="stack">
          {item.status === 'failed' && reason && <Verdict status="failed" text={reason} />}
          <Fold>
            <Prose text={plainText(summary ?? 'The agent has given none.')} />
          </Fold>
        </dd>
      </div>
      <div>
        <dt>Proof</dt>
        <dd>
          <ProofLine proof={item.proof} outdated={item.proofOutdated} />
        </dd>
      </div>
      {care.length > 0 && (
        <div class="care" data-tone="waiting">
          <dt>Needs care</dt>
          <dd class="stack close">
            {care.map(({ text }) => (
              <Verdict key={text} status="blocked" text={text} />
            ))}
          </dd>
        </div>
      )}
      <div>
        <dt>Cost</dt>
        <dd class="facts">
          <b>{itemCost(item)}</b>
          <span>{tilde(item.project)}</span>
          <span>{mergedInto ? `landed on ${mergedInto}` : item.branch}</span>
          <a class="link" href={link('runs', item.runId)}>
            Run {item.runId}
          </a>
          {sessionId && (
            <a class="link" href={link('sessions', sessionId)}>
              Conversation
            </a>
          )}
          {pullRequest?.match(/^https?:/) && (
            <a class="link" href={pullRequest} target="_blank" rel="noreferrer">
              Pull request
            </a>
          )}
        </dd>
      </div>
    </dl>
  );
}
