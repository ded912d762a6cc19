import type { VNode } from 'preact';
import { RUNS_SHOWN, type RunSummary } from '../../../domain/overview.ts';
import { costOf } from '../../../domain/text.ts';
import { runLook } from '../../../domain/wording.ts';
import { useTilde, useUpdate } from './live.ts';
import { Age, Empty, Row, Section } from './parts.tsx';
import { link } from './route.ts';

export function RunsPage(): VNode {
  const { runs } = useUpdate();
  return (
    <div class="narrow">
      <Section title="Runs">
        {runs.length > 0 ? (
          <RunList runs={runs} />
        ) : (
          <Empty
            title="No runs yet"
            text='Use “New run”, or `belay run "Fix the flaky test" --until "npm test"`'
          />
        )}
        {runs.length >= RUNS_SHOWN && (
          <p class="soft small">
            These are the latest {RUNS_SHOWN}. <code>belay runs</code> lists earlier ones.
          </p>
        )}
      </Section>
    </div>
  );
}

export function RunList({ runs }: { runs: RunSummary[] }): VNode {
  const tilde = useTilde();
  return (
    <div class="card rows">
      {runs.map((run) => (
        <Row
          key={run.id}
          href={link('runs', run.id)}
          look={runLook(run)}
          name={run.title}
          facts={[run.progress, tilde(run.project), run.id]}
          corner={
            <>
              {costOf(run)} · <Age since={run.endedAt ?? run.startedAt} />
            </>
          }
        />
      ))}
    </div>
  );
}
