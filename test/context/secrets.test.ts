// Every fake secret goes into every kind of record that belay stores, and must be in no byte of its
// folder.
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseHookPayload } from '../../src/agents/claude/hook-payload.ts';
import { formatRelay } from '../../src/agents/relay.ts';
import { addNote } from '../../src/memory/notes/notes.ts';
import { recordStepLearning } from '../../src/memory/notes/steps.ts';
import { recordFault } from '../../src/store/faults.ts';
import { recordHook } from '../../src/watch/records.ts';
import { belay, bytesUnder, flow, submit } from '../run/support.ts';
import { bash, openRig, say, together } from '../support/live.ts';
import { fakeSecrets } from '../support/secrets.ts';
import { openScene } from './scene.ts';

/**
 * The search index folds case and shares prefixes, and a clipped text keeps only a start: so look
 * for both ends.
 */
function leaks(folder: string, planted: { name: string; secret: string }[]): string[] {
  const bytes = bytesUnder(folder).toLowerCase();
  const found = new Set<string>();
  for (const [run] of bytes.matchAll(/[a-z0-9]{10,}/g)) {
    for (let start = 0; start + 10 <= run.length; start++) found.add(run.slice(start, start + 10));
  }
  const has = (piece: string) => found.has(piece.toLowerCase());
  return planted
    .filter(({ secret }) => has(secret.slice(0, 10)) || has(secret.slice(-10)))
    .map(({ name }) => name);
}

const used = (name, input, id = crypto.randomUUID()) => ({
  type: 'assistant',
  message: { id, model: 'claude-opus-5-6', content: [{ type: 'tool_use', id, name, input }] },
});
const returned = (name, content, block = {}, more = {}) => {
  const id = crypto.randomUUID();
  const result = { type: 'tool_result', tool_use_id: id, content, ...block };
  return [used(name, {}, id), { type: 'user', message: { content: [result] }, ...more }];
};
const user = (content, more = {}) => ({ type: 'user', message: { content }, ...more });

const RECORDS = {
  prompt: (text) => [user(text)],
  'prompt in blocks': (text) => [user([{ type: 'text', text }])],
  'mid-turn message': (text) => [
    { type: 'attachment', attachment: { type: 'queued_command', prompt: text } },
  ],
  'slash command': (text) => [
    user(`<command-name>/review</command-name><command-args>${text}</command-args>`),
  ],
  'shell input': (text) => [user(`<bash-input>${text}</bash-input>`)],
  'relayed message': (text) => [
    user(`Stop hook feedback:\n${formatRelay([text])}`, { isMeta: true }),
  ],
  refusal: (text) =>
    returned(
      'Bash',
      `The user doesn't want to proceed with this tool use. the user said:\n${text}`,
      {
        is_error: true,
      },
    ),
  answer: (text) =>
    returned('AskUserQuestion', 'answered', {}, { toolUseResult: { answers: { 'Which?': text } } }),
  question: (text) =>
    returned('AskUserQuestion', 'answered', {}, { toolUseResult: { answers: { [text]: 'yes' } } }),
  reply: (text) => [{ type: 'assistant', message: { content: [{ type: 'text', text }] } }],
  thinking: (text) => [
    { type: 'assistant', message: { content: [{ type: 'thinking', thinking: text }] } },
  ],
  command: (text) => [used('Bash', { command: text })],
  // Wherever a tool line is clipped, some of these lie across the cut.
  'long command': (text, index) => [
    used('Bash', { command: `${'echo '.repeat(30 + index)}${text}` }),
  ],
  path: (text) => [used('Write', { file_path: text, content: text })],
  url: (text) => [used('WebFetch', { url: text })],
  plan: (text) => [used('ExitPlanMode', { plan: text })],
  todo: (text) => [used('TodoWrite', { todos: [{ content: text, status: 'pending' }] })],
  task: (text) => [used('TaskUpdate', { taskId: '1', subject: text })],
  'tool output': (text) => returned('Bash', text, { is_error: true }),
  'subagent prompt': (text) => [user(text, { isSidechain: true })],
  summary: (text) => [user(text, { isCompactSummary: true })],
};

test('no secret in any kind of transcript record, hook payload or note is stored', async () => {
  const { rig, session } = await openScene();
  const planted = [];
  const plant = (kind, put) => {
    for (const [index, fake] of fakeSecrets(kind).entries()) {
      planted.push({ ...fake, name: `${fake.name} in ${kind}` });
      put(fake.text, index);
    }
  };
  const main = session();
  main.say('A marker: plainlyvisible0123');
  for (const [kind, make] of Object.entries(RECORDS))
    plant(kind, (text, index) => make(text, index).forEach(main.record));
  plant('title', (text, index) => {
    const folder = join(rig.claudeHome, 'projects', 'titled');
    mkdirSync(folder, { recursive: true });
    const title =
      index % 2 ? { type: 'ai-title', aiTitle: text } : { type: 'custom-title', customTitle: text };
    const first = user('Hello', {
      uuid: `t${index}`,
      cwd: rig.project,
      timestamp: new Date().toISOString(),
    });
    for (const record of [first, title])
      appendFileSync(join(folder, `t${index}.jsonl`), `${JSON.stringify(record)}\n`);
  });
  const hooks = {
    Stop: (text) => ({ last_assistant_message: text }),
    StopFailure: (text) => ({ error: 'unknown', last_assistant_message: text }),
    PermissionRequest: (text) => ({ tool_name: 'Bash', tool_input: { command: text } }),
    Elicitation: (text) => ({ message: text }),
  };
  for (const [name, fields] of Object.entries(hooks)) {
    plant(name, (text, index) => {
      const event = parseHookPayload({
        hook_event_name: name,
        session_id: `s${index}`,
        cwd: rig.project,
        ...fields(text),
      });
      recordHook(
        event,
        { agent: 'claude', pid: main.pid, entrypoint: 'cli', attended: true },
        Date.now(),
      );
    });
  }
  plant('rule', (text) => addNote({ kind: 'rule', text, author: 'person', cwd: rig.project }));
  plant('learning', (text) =>
    recordStepLearning({ text, cwd: rig.project, runId: 'r1', step: 'build' }),
  );
  plant('fault', (text, index) => recordFault(`source ${index}`, new Error(text)));
  await main.hook('Stop');
  expect((await rig.belay(['import'])).exitCode).toBe(0);

  // Nor does an export that someone has edited bring one in.
  const exported = (await rig.belay(['export'])).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const rule = exported.find(({ type }) => type === 'rule');
  const lines = [JSON.stringify(exported[0])];
  plant('imported rule', (text) =>
    lines.push(
      JSON.stringify(rule, (key, value) => (key === 'text' ? `Imported\n${text}` : value)),
    ),
  );
  lines.push(JSON.stringify({ type: 'end' }));
  writeFileSync(join(rig.root, 'edited.jsonl'), `${lines.join('\n')}\n`);
  expect((await rig.belay(['import', join(rig.root, 'edited.jsonl')])).exitCode).toBe(0);
  expect((await rig.belay(['rules'])).stdout).toContain('Imported');

  expect(
    leaks(rig.belayHome, [...planted, { name: 'the marker', secret: 'plainlyvisible0123' }]),
  ).toEqual(['the marker']);
});

test("no secret in a run's prompt, commands, output, prose or results is stored", async () => {
  const kinds = ['prompt', 'prose', 'command', 'submitted', 'output', 'returned', 'error'];
  const all = Object.fromEntries(
    kinds.map((kind) => [
      kind,
      fakeSecrets(kind)
        .map(({ text }) => text)
        .join('\n'),
    ]),
  );
  const rig = await openRig({
    model: [
      together(say(all.prose), bash(`cat <<'END'\n${all.command}\nEND`)),
      submit(all.submitted),
    ],
  });
  rig.write({ '../all.json': JSON.stringify(all), '../output.txt': all.output });
  const pipeline = flow(
    rig,
    `const { readFileSync } = await import('node:fs');
     const all = JSON.parse(readFileSync(${JSON.stringify(join(rig.root, 'all.json'))}, 'utf8'));
     await agent('build', { prompt: all.prompt });
     await shell('print', ['cat', ${JSON.stringify(join(rig.root, 'output.txt'))}]);
     await step('return', () => ({ text: all.returned }));
     await step('throw', () => { throw new Error(all.error); });`,
  );
  const run = await belay(rig, 'run', pipeline, '--allow', 'Bash');
  expect(run.items[0].steps.map(({ status }) => status)).toEqual([
    'done',
    'done',
    'done',
    'failed',
  ]);
  await rig.belay(['import']);
  const planted = kinds.flatMap((kind) =>
    fakeSecrets(kind).map((fake) => ({ ...fake, name: `${fake.name} in ${kind}` })),
  );
  expect(leaks(rig.belayHome, planted)).toEqual([]);
});
