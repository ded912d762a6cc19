import type { VNode } from 'preact';
import type { Session } from '../../../domain/session.ts';
import { capitalised } from '../../../domain/text.ts';
import type { Wait, WaitRequest } from '../../../domain/wait.ts';
import {
  adviceOn,
  hasDied,
  hasScreen,
  isDismissible,
  resumeLabel,
  sessionOf,
  sourceName,
  waitLook,
} from '../../../domain/wording.ts';
import { Action } from './acting.tsx';
import { AnswerForm } from './answer.tsx';
import { api } from './api.ts';
import { useUpdate } from './live.ts';
import { useLoaded } from './loading.ts';
import { Age, Fold, State } from './parts.tsx';
import { Prose, Sentence } from './prose.tsx';
import { link } from './route.ts';

const GO_ON = { text: 'Go on from where you were cut off.', resume: true };

/** The cards of those waits that belong here. */
export function Waits({ where }: { where(wait: Wait): boolean }): VNode[] {
  const waits = useUpdate().waits.filter(where);
  return waits.map((wait) => <WaitCard key={wait.id} wait={wait} />);
}

export function Jump({ session }: { session: Session | undefined }): VNode | null {
  if (useUpdate().device || !hasScreen(session)) return null;
  return (
    <Action hotkey="g" path={api`/sessions/${session.id}/jump`}>
      Jump to terminal
    </Action>
  );
}

/** One thing that waits for a person, with all that can be done about it. */
function WaitCard({ wait }: { wait: Wait }): VNode {
  const update = useUpdate();
  const { id, kind, runId } = wait;
  const sessionId = wait.sessionId ?? '';
  const look = waitLook(wait);
  const name = sourceName(wait, update);
  const session = sessionOf(wait, update);
  const acts = !update.readOnly;
  const answerable = wait.answerable && acts;
  const died = hasDied(wait, session);
  const resumption = id === runId && update.runs.find((run) => run.id === id)?.resumption;
  const advice = died || resumption ? `Or in a terminal: \`${wait.next}\`` : adviceOn(wait);
  const source = runId ? link('runs', runId) : link('sessions', sessionId);
  const changes = runId && wait.item && link('review', runId, wait.item);
  return (
    <article
      class="wait card stack"
      data-tone={look.tone}
      data-stop
      tabIndex={-1}
      aria-label={`${look.word}: ${name}`}
    >
      <div class="bar">
        <State look={look} />
        <a class="grow clipped" data-key="o" href={source}>
          <span class="wait-source">{name}</span> <span class="soft">{wait.title}</span>
        </a>
        {changes && changes !== location.hash && (
          <a class="link small pinned" href={changes}>
            Changes
          </a>
        )}
        <Age since={wait.since} />
      </div>
      {answerable ? <AnswerForm wait={wait} /> : <Said wait={wait} whole={acts} />}
      {acts && !answerable && (
        <div class="bar wraps small">
          {died && (
            <Action class="primary" path={api`/sessions/${sessionId}/send`} body={GO_ON}>
              Resume as a run
            </Action>
          )}
          {resumption && (
            <Action class="primary" path={api`/runs/${id}/resume`} body={resumption}>
              {capitalised(resumeLabel(resumption))}
            </Action>
          )}
          {(kind === 'finished' || wait.unread) && source !== location.hash && (
            <a class="button" href={link('sessions', sessionId)}>
              {wait.unread ? 'Write again' : 'Reply'}
            </a>
          )}
          <Jump session={session} />
          {isDismissible(wait) && (
            <Action class="plain" hotkey="d" path={api`/queue/${id}/dismiss`}>
              Dismiss
            </Action>
          )}
          {advice && <Sentence class="soft" text={advice} />}
        </div>
      )}
    </article>
  );
}

/** The queue has only the last line of a finished turn. */
function Said({ wait: { id, kind, text }, whole }: { wait: Wait; whole: boolean }): VNode {
  const replied = kind === 'finished';
  const { value } = useLoaded<WaitRequest>(replied && whole && api`/queue/${id}/request`);
  if (kind === 'permission') return <pre>{text}</pre>;
  return <Fold>{replied ? <Prose text={value?.text ?? text} /> : <Sentence text={text} />}</Fold>;
}
