// biome-ignore-all lint/suspicious/noArrayIndexKey: a question or a choice is known by its place
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { capitalised } from '../../../domain/text.ts';
import {
  type Answer,
  HOST_CHOICES,
  type Question,
  replyOf,
  toggled,
  type Wait,
  type WaitRequest,
} from '../../../domain/wait.ts';
import { Action } from './acting.tsx';
import { api } from './api.ts';
import { languageOf } from './diff/colour.ts';
import { Lines } from './diff/lines.tsx';
import { parseHunks } from './diff/patch.ts';
import { useKept } from './kept.ts';
import { useLoaded } from './loading.ts';
import { bound, Problem } from './parts.tsx';
import { Prose } from './prose.tsx';

export function AnswerForm({ wait }: { wait: Wait }): VNode {
  const { value: request, error, reload } = useLoaded<WaitRequest>(api`/queue/${wait.id}/request`);
  const path = api`/queue/${wait.id}/answer`;
  // Until the whole request is here there is nothing to approve: the queue's own text is redacted
  // and clipped.
  if (!request) {
    return (
      <>
        <p class="text soft">{wait.text}</p>
        <Problem text={error} />
        {error && (
          <button type="button" onClick={reload}>
            Try again
          </button>
        )}
      </>
    );
  }
  if (wait.kind === 'permission') return <Permission path={path} request={request} />;
  return <Questions path={path} questions={request.questions} />;
}

function Permission({ path, request }: { path: string; request: WaitRequest }): VNode {
  const [reason, setReason] = useKept(path, '');
  const forHost = request.takes.includes('always');
  const giving = (answer: Answer) => ({ path, body: answer, onDone: () => setReason('') });
  return (
    <>
      {(request.parts ?? [request]).map((part, index) => (
        <Request key={index} tool={request.tool} {...part} />
      ))}
      <form class="bar wraps answers" onSubmit={(event) => event.preventDefault()}>
        <Action class="primary" {...giving({ kind: 'allow' })}>
          {forHost ? capitalised(HOST_CHOICES.allow) : 'Allow'}
        </Action>
        {forHost && (
          <Action {...giving({ kind: 'always' })}>{capitalised(HOST_CHOICES.always)}</Action>
        )}
        {/* Enter in the box denies, once it holds a reason. */}
        <Action
          class="danger"
          type={reason.trim() ? 'submit' : 'button'}
          {...giving({ kind: 'deny', reason })}
        >
          Deny
        </Action>
        <input
          class="grow"
          aria-label="Reason, if you deny"
          placeholder="Reason, if you deny"
          {...bound(reason, setReason)}
        />
      </form>
    </>
  );
}

type RequestProps = Pick<WaitRequest, 'tool' | 'text' | 'patch' | 'path' | 'plan'>;

function Request({ tool, text, patch, path = '', plan }: RequestProps): VNode {
  const hunks = useMemo(() => parseHunks(patch ?? ''), [patch]);
  if (plan) {
    return (
      <>
        <div class="well">
          <Prose text={plan} />
        </div>
        <details class="small">
          <summary class="soft">The request as it was written</summary>
          <pre data-tool={tool}>{text}</pre>
        </details>
      </>
    );
  }
  if (!patch) return <pre data-tool={tool}>{text}</pre>;
  const fields = text.slice(0, -patch.length).trimEnd();
  return (
    <div class="edit">
      <pre data-tool={tool}>{fields}</pre>
      <Lines hunks={hunks} language={languageOf(path)} />
    </div>
  );
}

interface ReplyDraft {
  picked: number[];
  comment: string;
}

function Questions({ path, questions }: { path: string; questions: Question[] }): VNode {
  const blank = questions.map((): ReplyDraft => ({ picked: [], comment: '' }));
  const [drafts, keep] = useKept(path, blank);
  return (
    <form class="stack">
      {questions.map((question, index) => (
        <Choices
          key={index}
          name={`question ${index}`}
          question={question}
          draft={drafts[index] as ReplyDraft}
          onChange={(draft) => keep(drafts.with(index, draft))}
        >
          {index === questions.length - 1 && (
            <Action
              type="submit"
              class="primary"
              path={path}
              body={{ kind: 'reply', replies: drafts.map(replyOf) } satisfies Answer}
              unready={drafts.some(({ picked, comment }) => picked.length === 0 && !comment.trim())}
              onDone={() => keep(blank)}
            >
              Answer
            </Action>
          )}
        </Choices>
      ))}
    </form>
  );
}

interface ChoicesProps {
  name: string;
  question: Question;
  draft: ReplyDraft;
  onChange(draft: ReplyDraft): void;
  children: VNode | false;
}

function Choices({ name, question, draft, onChange, children }: ChoicesProps): VNode {
  const { choices, descriptions, multiple } = question;
  const { picked, comment } = draft;
  // A second click takes a single choice back too, so that words can stand alone.
  const pick = (index: number): number[] =>
    multiple || picked.includes(index) ? toggled(picked, index) : [index];
  const prompt = picked.length > 0 ? 'Add a comment' : 'Or in your own words';
  return (
    <fieldset class="choices">
      <legend class="text">{question.question}</legend>
      {choices.map((label, index) => (
        <label key={index} class="choice">
          <input
            type={multiple ? 'checkbox' : 'radio'}
            name={name}
            checked={picked.includes(index)}
            onClick={() => onChange({ comment, picked: pick(index) })}
          />
          <span class="text">
            {label} <span class="soft small">{descriptions[index]}</span>
          </span>
        </label>
      ))}
      <div class="bar">
        <input
          class="grow"
          aria-label="Your own answer"
          placeholder={choices.length > 0 ? prompt : 'Your answer'}
          {...bound(comment, (typed) => onChange({ picked, comment: typed }))}
        />
        {children}
      </div>
    </fieldset>
  );
}
