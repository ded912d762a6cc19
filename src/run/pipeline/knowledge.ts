// What an agent step reads from memory, and leaves in it.

import { unlessFailing } from '../../domain/errors.ts';
import { asPlainMessage, clip } from '../../domain/text.ts';
import { recordStepLearning, stepContext } from '../../memory/notes/steps.ts';
import { noteRelayed } from '../../memory/store/relayed.ts';
import { onDemand } from '../../os/on-demand.ts';
import { unwatched } from '../../store/faults.ts';
import type { AgentHost } from '../agent/contract.ts';
import type { LiveStep, Scope } from './scope.ts';

const loadSearch = onDemand(() => import('../../memory/search/search.ts'));
const loadRender = onDemand(() => import('../../memory/render.ts'));
const loadFind = onDemand(() => import('../../memory/ingest/find.ts'));
const loadCarryOn = onDemand(() => import('../../memory/handoff/carry-on.ts'));

const BODY_LIMIT = 8000;
const RESULTS = 5;
const EARLIER =
  'For reference, the task as it was first given. What the user has asked since overrides it.';

type Knowledge = Pick<AgentHost, 'context' | 'learn' | 'search'>;

export function knowledgeOf(scope: Scope, step: LiveStep): Knowledge {
  const { runId, item, spec, workspace } = scope;
  return {
    context() {
      const about = `This step is "${step.entry.name}", for the item "${item.title}" (${item.id}).`;
      const comments = scope.ledger
        .live()
        .flatMap(({ name, comment }) => (comment ? `At step "${name}": ${comment}` : []));
      // A resumed session reads this after the person's words, and must not take it for newer.
      const isRevised = scope.followUp && item.body;
      // The body comes last: if the text has to be cut, no rule is lost.
      const body = [isRevised && EARLIER, clip(item.body, BODY_LIMIT)];
      return [stepContext(workspace.cwd), about, ...comments, ...body].filter(Boolean).join('\n\n');
    },
    learn(text, sessionId) {
      const from = { cwd: workspace.cwd, runId, step: step.entry.name, sessionId };
      const { note } = recordStepLearning({ text, ...from });
      step.log('note', `Learned: ${note.text}`);
    },
    async search(query) {
      const { search } = await loadSearch();
      const { renderResults } = await loadRender();
      return renderResults(search(query, { project: spec.project, limit: RESULTS }));
    },
  };
}

/** Undefined if memory lacks the session, as it does in an excluded project. */
export async function briefOfSession(sessionId: string): Promise<string | undefined> {
  const [{ findStoredSession }, { workSoFar }] = await Promise.all([loadFind(), loadCarryOn()]);
  return unlessFailing(() => workSoFar(findStoredSession(sessionId)));
}

/** Lets memory tell a person's words from the prompts around them. Returns the text. */
export function fromPerson(sessionId: string, text: string): string {
  // The message matters more than its record.
  unwatched('ingest', () => noteRelayed(sessionId, asPlainMessage(text)));
  return text;
}
