import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { standIn } from '../../test/watch/stand-in.ts';
import { keepQueued } from '../attend/send/queued.ts';
import { waitLook } from '../domain/wording.ts';
import { actingAs } from './action.ts';
import { readConversation } from './conversation.ts';
import { dismiss, listQueue, readRequest } from './queue.ts';

const SECRET = `ghp_${'a1B2'.repeat(9)}`;
const asPerson = (work) => actingAs({ kind: 'person' }, work);

function open() {
  const session = standIn();
  let at = Date.now() - 30_000;
  const add = (type, content, more = {}) =>
    session.append(
      {
        type,
        uuid: randomUUID(),
        sessionId: session.id,
        cwd: '/src/api',
        message: { content },
        ...more,
      },
      at++,
    );
  const call = (name, input, error?) => {
    const id = randomUUID();
    add('assistant', [{ type: 'tool_use', id, name, input }]);
    if (error)
      add('user', [{ type: 'tool_result', tool_use_id: id, is_error: true, content: error }]);
  };
  const waits = () => listQueue().filter(({ sessionId }) => sessionId === session.id);
  return { ...session, add, call, waits };
}

test('a conversation has questions, errors, long texts and what is queued, all masked', () => {
  const session = open();
  session.status('busy');
  const [long, command] = ['word '.repeat(15_000).trim(), `echo ${'x '.repeat(400)}end`];
  session.add('user', 'go');
  session.add('assistant', [{ type: 'text', text: long }]);
  session.call('Bash', { command }, `Exit code 1\nbad token ${SECRET}`);
  session.call('AskUserQuestion', {
    questions: [
      { question: 'Which?', options: [{ label: 'A', description: 'first' }, { label: 'B' }] },
    ],
  });
  session.add('assistant', [{ type: 'text', text: 'API Error: 529' }], { isApiErrorMessage: true });
  for (const content of ['read', '<task-notification>x', 'waits'])
    session.append({ type: 'queue-operation', operation: 'enqueue', content });
  session.append({ type: 'queue-operation', operation: 'dequeue' });

  const { turns, queued } = readConversation(session.id, 100);
  expect(turns).toMatchObject([
    { kind: 'person', text: 'go' },
    { kind: 'agent', text: long },
    { text: `Bash: ${command}`, failed: true, detail: 'Exit code 1\nbad token [redacted]' },
    { kind: 'agent', text: 'Which?\n\n- A: first\n- B' },
    { kind: 'program', text: 'API Error: 529', failed: true },
  ]);
  expect(queued).toEqual(['waits']);
  expect(readConversation(session.id, 1).hasEarlier).toBe(true);
  expect(readConversation(session.id, 1, turns[0].at).turns).toEqual(turns);
});

test('what a failed command printed is shown even once the transcript is gone', () => {
  const session = open();
  session.status('idle');
  session.add('user', 'go');
  session.call('Bash', { command: 'make' }, 'Exit code 1\nError: no rule for zebra');
  readConversation(session.id, 100);
  rmSync(session.transcript);
  const { turns } = readConversation(session.id, 100);
  expect(turns[1]).toMatchObject({ text: 'Bash: make', detail: expect.stringContaining('zebra') });
});

test.each([
  ['Done.\n\nShall I push it?', 'asking'],
  ['Which do you prefer?\n\n1. Redis\n2. Memory', 'asking'],
  ['**Should I go on?** Let me know.', 'asking'],
  ['Go on?\n\nLet me know.', 'asking'],
  [`${'A long report. '.repeat(40)}Merge it?`, 'asking'],
  ['続けますか？', 'asking'],
  ['Why did it fail? The cache was stale.', 'finished'],
  ['Is it fixed?\n\nYes, all tests pass.', 'finished'],
  ['I renamed it to `valid?`', 'finished'],
  ['See https://example.com/a?b=1', 'finished'],
])('a turn that ends with %j is %s, and can be read whole', async (reply, word) => {
  const session = open();
  session.prompt('go');
  session.reply(reply);
  session.status('idle');
  const [wait] = session.waits();
  expect(waitLook(wait).word).toBe(word);
  expect((await asPerson(() => readRequest(wait.id))).text).toBe(reply);
});

test.each([
  ['killed at work', { file: 'busy' }, 'middle of a turn'],
  ['killed at rest', { file: 'idle', replied: true }, 'was killed'],
  ['ended by a signal at work', { end: 'other' }, 'middle of a turn'],
  ['ended by a signal at rest', { end: 'other', replied: true }, undefined],
  ['ended by its user', { end: 'prompt_input_exit' }, undefined],
])('a session that was %s', async (_, { file, end, replied }, failure) => {
  const session = open();
  session.hook('SessionStart', { source: 'startup' }, Date.now() - 5000);
  session.prompt('go');
  if (replied) session.reply('Done.');
  if (file) session.status(file);
  // Having looked at it before says nothing of its death.
  await asPerson(() => dismiss(session.id));
  if (end) session.hook('SessionEnd', { reason: end });
  await session.kill();
  const resumes = `claude --resume ${session.id}`;
  expect(session.waits()).toMatchObject(
    failure ? [{ kind: 'failure', text: expect.stringContaining(failure), next: resumes }] : [],
  );
  for (const { id } of session.waits()) await asPerson(() => dismiss(id));
  expect(session.waits()).toEqual([]);
});

test("where no transcript shows a session's queue, belay's copies do, masked", () => {
  const session = open();
  session.status('busy');
  session.add('user', 'go');
  readConversation(session.id, 100);
  rmSync(session.transcript);
  keepQueued(session.id, `use ${SECRET}`, 0);
  expect(readConversation(session.id, 100).queued).toEqual(['use [redacted]']);
});
