// The generated parts of docs/formats.md and docs/api.md.
import * as z from 'zod/mini';
import { SHAPES } from '../../src/domain/secrets/shapes.ts';
import { archiveLine } from '../../src/memory/archive/format.ts';
import { FIELDS, PARTS, SECTIONS } from '../../src/run/backlog/fields.ts';
import { WORDS } from '../../src/run/backlog/status.ts';
import { constant, declaration, exportsOf } from './from-source.ts';

const code = (parts) => ['```ts', parts.join('\n\n'), '```'].join('\n');
const from = (file, names) => names.split(' ').map((name) => declaration(`src/${file}.ts`, name));
const words = (list) => [...new Set(list)].map((word) => `\`${word}\``).join(', ');
const table = (head, rows) =>
  [
    `| ${head.join(' | ')} |`,
    `|${'---|'.repeat(head.length)}`,
    ...rows.map((row) => `| ${row.join(' | ')} |`),
  ].join('\n');

const JSON_OUTPUT = {
  'A run: `run`, `resume`, `cancel`, `runs ID`, and `runs` as `{ runs }`': from(
    'domain/report',
    'RunReport RunStatus ItemReport ItemStatus Proof ChangeSummary ' +
      'StepReport StepStatus StepKind Blocked Denial',
  ),
  'A log: `logs`': from('domain/report', 'RunLogLine'),
  'A review: `review` as `{ items }`, and `land`': from('domain/review', 'ReviewItem Landing'),
  'A session: `status` as `{ sessions }`': from('domain/session', 'Session SessionState BlockedOn'),
  'The queue: `queue` as `{ items }`': from('domain/wait', 'Wait WAIT_KINDS'),
  'History: `sessions` as `{ sessions }`, `search` as `{ results }`, and `show`': from(
    'domain/history',
    'ListedSession SearchResult Passage Excerpt Fix ShownSession ShownEntry Author',
  ),
  'Usage: `usage`': from('domain/usage', 'UsageReport UsageRow UsageTotals'),
  'A message: `send`': from('domain/delivery', 'Delivery'),
  'A check: `doctor` as `{ ok, checks }`, each with its `name`': from('domain/finding', 'Finding'),
  'A notification': from('attend/notify/notices', 'Notification Notice'),
};

const [BYTES, CHARACTERS, COUNT] = [
  (size) => (size >= 2 ** 20 ? `${size / 2 ** 20} MB` : `${size / 1024} KB`),
  (size) => `${size.toLocaleString('en')} characters`,
  (size) => size.toLocaleString('en'),
];
const LIMITS = [
  ['`config.json`', 'store/config SIZE_LIMIT', BYTES],
  ["An agent's settings", 'agents/setup/settings-file SIZE_LIMIT', BYTES],
  ['A pipeline, a file that it imports, or `--mcp-config`', 'os/files TEXT_LIMIT', BYTES],
  ['`.worktreeinclude`', 'run/workspace/local-files LIST_LIMIT', BYTES],
  ['Items in a task list', 'run/backlog/draft ITEM_LIMIT', COUNT],
  ['Dependencies in a list', 'run/backlog/items LINK_LIMIT', COUNT],
  ['Lines in a list of text or CSV', 'run/backlog/tasks LINE_LIMIT', COUNT],
  ['Markdown tokens in a list, about five to a bullet', 'run/backlog/outline TOKEN_LIMIT', COUNT],
  ['Cells in a CSV list', 'run/backlog/table CELL_LIMIT', COUNT],
  ['Values in a JSON list', 'run/backlog/documents VALUE_LIMIT', COUNT],
  ['Lines and separators in a YAML list', 'run/backlog/yaml-list MARK_LIMIT', COUNT],
  ['A YAML list with its aliases written out', 'run/backlog/yaml-list EXPANDED_LIMIT', BYTES],
  ['An answer', 'domain/wait ANSWER_LIMIT', BYTES],
  ['A revision', 'run/review/revise WORDS_LIMIT', BYTES],
  ['A message for `send`', 'agents/relay RELAY_LIMIT', CHARACTERS],
  ['A search query', 'memory/search/search QUERY_LIMIT', CHARACTERS],
  ['A rule or a learning', 'memory/notes/notes NOTE_LIMIT', CHARACTERS],
  ['A request from the page', 'ui/web/gate BODY_LIMIT', BYTES],
  ["A step's name", 'run/pipeline/context NAME_LIMIT', CHARACTERS],
  [
    "An agent's result",
    'run/agent/schema LARGEST_RESULT_BYTES',
    BYTES,
    'The agent must shorten it',
  ],
  ['The result of `step`', 'run/pipeline/small-steps RESULT_LIMIT', BYTES, 'The step fails'],
  ['A stream of `shell`', 'run/pipeline/shell-step OUTPUT_LIMIT', CHARACTERS, 'Its end is kept'],
  ['A line of a transcript or an export', 'os/json-lines LINE_LIMIT', BYTES, 'Skipped and counted'],
  ["A hook's payload", 'ui/hook/main INPUT_LIMIT', BYTES, 'Dropped, and reported by `doctor`'],
  ["A hook's payload in a run", 'run/agent/endpoint LARGEST_HOOK_BYTES', BYTES, 'Dropped'],
  ['A stored message of yours', 'memory/ingest/clean PERSON_LIMIT', CHARACTERS, 'Shortened'],
  ['Any other stored message', 'memory/ingest/clean PROSE_LIMIT', CHARACTERS, 'Shortened'],
  ['A stored tool call', 'memory/ingest/clean LINE_LIMIT', CHARACTERS, 'Shortened'],
  ['A stored line of output', 'agents/output LINE_LIMIT', CHARACTERS, 'Shortened'],
  [
    'The searchable part of a message',
    'memory/search/words INDEXED_LIMIT',
    CHARACTERS,
    'Not found',
  ],
];

function exportRows(schema) {
  const choices = schema.oneOf ?? schema.anyOf;
  if (choices) return choices.flatMap(exportRows);
  const { type, ...fields } = schema.properties;
  const valuesOf = (field) => field.enum ?? (field.const ? [field.const] : undefined);
  const described = Object.entries(fields).map(
    ([name, field]) => `\`${name}\`${valuesOf(field) ? ` (${words(valuesOf(field))})` : ''}`,
  );
  return [[words(valuesOf(type)), described.join(', ')]];
}

export function formats() {
  const limits = LIMITS.map(([input, place, show, past = 'Refused']) => {
    const [file, name] = place.split(' ');
    return [input, show(constant(`src/${file}.ts`, name)), past];
  });
  const fields = { ...FIELDS, 'more of the body': Object.keys(SECTIONS), subtasks: PARTS };
  return [
    '## Size limits',
    table(['Input', 'Limit', 'Past it'], limits),
    '## Task lists',
    table(
      ['Field', 'Its names, without case, spaces or punctuation'],
      Object.entries(fields).map(([field, names]) => [field, words(names)]),
    ),
    table(
      ['Status', 'Its words'],
      Object.entries(WORDS).map(([status, list]) => [status, words(list.split(/\s+/))]),
    ),
    '## Secrets',
    `Known by their shape: ${Object.keys(SHAPES).join('; ')}.`,
    '## Exports',
    table(['`type`', 'Fields'], exportRows(z.toJSONSchema(archiveLine))),
    '## JSON',
    ...Object.entries(JSON_OUTPUT).flatMap(([title, parts]) => [`### ${title}`, code(parts)]),
  ].join('\n\n');
}

export function api() {
  const declared = (list) => list.map(({ file, name }) => declaration(file, name));
  const library = exportsOf('src/index.ts').filter(({ file }) => file.startsWith('src/app/'));
  return [
    '## Pipelines',
    code([
      ...from(
        'run/pipeline/api',
        'PipelineOptions PipelineContext Item AgentStep AgentStepOptions',
      ),
      ...from('agents/step', 'AgentOptions'),
      ...from('run/pipeline/api', 'Shell ShellOptions ShellResult Ask AskOptions Step Effect'),
      ...from('run/pipeline/api', 'StepOptions MergeOptions MergeResult Duration'),
    ]),
    '## The library',
    code([...declared(library), ...from('domain/wait', 'WaitRequest Answer QuestionReply')]),
    '## The test rig',
    code([
      ...declared(exportsOf('src/testing/index.ts')),
      ...from('testing/scratch', 'ScratchOptions Scratch'),
      ...from('testing/script', 'Timing'),
    ]),
  ].join('\n\n');
}
