import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { withoutSessionMarkers } from '../../agents/index.ts';
import { BelayError } from '../../domain/errors.ts';
import { shortDuration, tailOf } from '../../domain/text.ts';
import { millisecondsOf } from '../../domain/time.ts';
import { exitCodeOf, type StartedProcess, start } from '../../os/exec.ts';
import { cutBetweenSecrets, redact } from '../../store/redact.ts';
import { stopwatch } from '../agent/awake-clock.ts';
import { NO_SPEND } from '../agent/contract.ts';
import { describeBlocked } from '../boundary/blocked.ts';
import { lastLines } from '../workspace/command.ts';
import { processTag } from '../workspace/names.ts';
import { variablesIn } from '../workspace/variables.ts';
import type { ShellOptions, ShellResult, ShellValue } from './api.ts';
import { checkOptions, shellOptions } from './options.ts';
import type { LiveStep, Scope, StepDefinition, StepOutcome } from './scope.ts';
import { INTERRUPTED, parked } from './scope.ts';

const OUTPUT_LIMIT = 400_000;
const LOGGED_OUTPUT = 2000;

export function shellStep(
  scope: Scope,
  name: string,
  command: readonly string[],
  options: ShellOptions,
  form: 'words' | 'template' = 'words',
): StepDefinition<ShellResult> {
  checkOptions(`shell('${name}')`, shellOptions, { ...options, command });
  // The workspace lies elsewhere on another machine, which is no change of input.
  const portable = (text = ''): string => text.replaceAll(scope.workspace.root, '\0');
  const argv = form === 'words' ? command : ['bash', '--norc', ...command.slice(1)];
  return {
    kind: 'shell',
    name,
    input: [command.map(portable), portable(options.cwd), options.input],
    once: options.once ? { skipped: { exitCode: 0, stdout: '', stderr: '' } } : undefined,
    perform: (step) => runCommand(scope, step, argv, options),
  };
}

async function runCommand(
  scope: Scope,
  step: LiveStep,
  [program = '', ...args]: readonly string[],
  options: ShellOptions,
): Promise<StepOutcome> {
  const { minutes } = scope.spec.limits;
  const text = `The item's limit of ${minutes} minutes is used up.`;
  const outOfTime = parked({ kind: 'limit', flag: '--minutes', text });
  const leftMs = (minutes - scope.ledger.used.minutes) * 60_000;
  if (leftMs <= 0) return outOfTime;
  const timeoutMs = options.timeout === undefined ? Infinity : millisecondsOf(options.timeout);

  const given = Object.keys(options.env ?? {});
  const area = { root: scope.workspace.root, side: 'work', given } as const;
  const boundary =
    options.sandbox === false ? undefined : scope.boundaries.of(step.entry.name)?.around(area);
  // As the user, it must not find its programs among those that an agent can write.
  const moved = boundary || !scope.spec.confined ? variablesIn(scope.workspace, process.env) : {};
  const running = await start({
    argv: [program, ...args],
    boundary,
    input: options.input ?? '',
    cwd: resolve(scope.workspace.cwd, options.cwd ?? '.'),
    env: { ...withoutSessionMarkers(process.env), ...moved, ...options.env },
    detached: true,
    tag: processTag(scope.runId, scope.item.id, step.entry.name),
    signal: scope.signal,
  });
  const [readStdout, readStderr] = [collect(running.child.stdout), collect(running.child.stderr)];
  // What must not run twice is not cut short for the item's limit.
  const clock = timeLimit(running, options.once ? timeoutMs : Math.min(timeoutMs, leftMs));
  const asUser = options.sandbox === false && { unconfined: true };
  const noted = step.save({ command: running.process, ...asUser }, { soft: true });
  const [exit] = await Promise.all([running.finish(), noted.catch(() => {})]);
  const [exitCode, stdout, stderr] = [exitCodeOf(exit), readStdout(), readStderr()];
  const { late, elapsedMs } = await clock;
  const activeMs = (step.entry.spend?.activeMs ?? 0) + Math.ceil(elapsedMs);
  await step.save({ spend: { ...NO_SPEND, activeMs } }, { soft: true });

  const shown = tailOf(redact(`${stdout}${stderr}`).trimEnd(), LOGGED_OUTPUT);
  if (shown) step.log('output', shown);
  const failure = exitCode === 0 ? undefined : { command: args.join(' '), output: stdout + stderr };
  const blocked = (boundary?.explain(failure) ?? []).map(describeBlocked);
  if (scope.signal.aborted) return INTERRUPTED;
  if (late && !options.once && leftMs < timeoutMs) return outOfTime;
  if (late)
    throw new BelayError(
      `${program} was stopped after ${shortDuration(timeoutMs)}.`,
      'Raise its `timeout`.',
    );

  const { exitCodes = [] } = options;
  if (exitCode !== 0 && exitCodes !== 'any' && !exitCodes.includes(exitCode)) {
    throw new BelayError(
      `${program} exited with code ${exitCode}.${lastLines(shown)}`,
      blocked.length > 0
        ? `${blocked.join('\n')}\nA step that must act as you takes { sandbox: false }.`
        : `If that is expected, give the step { exitCodes: [${exitCode}] }.`,
    );
  }
  if (exitCode !== 0) step.log('note', `${program} exited with code ${exitCode}.`);
  return { status: 'done', value: { exitCode, stdout, stderr } };
}

/** Stops a command that takes too long. Time that the machine is asleep does not count. */
async function timeLimit(
  running: StartedProcess,
  limitMs: number,
): Promise<{ late: boolean; elapsedMs: number }> {
  let late = false;
  using clock = stopwatch((elapsedMs) => {
    late = elapsedMs >= limitMs;
    if (late) running.stop().catch(() => {}); // `ended` reports it
  });
  await running.exited;

  return { late, elapsedMs: clock.read() };
}

/** Returns a function that gives the end of a stream's text. */
function collect(pipe: Readable | null): () => string {
  let text = '';
  let total = 0;
  pipe?.setEncoding('utf8').on('data', (chunk: string) => {
    total += chunk.length;
    text += chunk;
    if (text.length > 4 * OUTPUT_LIMIT) text = text.slice(-2 * OUTPUT_LIMIT);
  });
  return () => {
    if (total <= OUTPUT_LIMIT) return text;
    const kept = cutBetweenSecrets(text, 'end', OUTPUT_LIMIT);
    return `[belay kept the last ${kept.length} of ${total} characters]\n${kept}`;
  };
}

type Quoting = 'bare' | 'single' | 'double' | 'comment' | 'document' | 'literal document';

// `<<EOF` and the rest of its line.
const DOCUMENT = /^<<-?[ \t]*(['"\\]?)([A-Za-z_]\w*).*\n/;

/**
 * The command line for a tagged template. Values never become part of the script: each is passed as
 * an argument and read from a variable, so it is text wherever it stands, inside quotes too.
 */
export function scriptCommand(parts: readonly string[], values: readonly ShellValue[]): string[] {
  const words: string[] = [];
  let script = '';
  for (const [index, raw] of parts.entries()) {
    script += raw.replace(/\\(`|\$(?=\{))/g, '$1');
    if (index >= values.length) break;
    const quoting = quotingAfter(` ${script}`);
    if (quoting === 'comment') continue;
    if (quoting === 'literal document') {
      throw new TypeError(
        `Value ${index + 1} of a shell template cannot stand after <<'EOF'. Write <<EOF, unquoted.`,
      );
    }
    script += [values[index]]
      .flat()
      .map((word) => {
        if (typeof word !== 'string' && typeof word !== 'number') {
          throw new TypeError(
            `Value ${index + 1} of a shell template is ` +
              `${word === null ? word : typeof word}, not text.`,
          );
        }
        const variable = `\${belay_${words.push(String(word))}}`;
        if (quoting === 'double' || quoting === 'document') return variable;
        return quoting === 'single' ? `'"${variable}"'` : `"${variable}"`;
      })
      .join(' ');
  }
  const variables = words.map((_, index) => `belay_${index + 1}=\${${index + 1}}; `).join('');
  return ['sh', '-c', variables + script, 'sh', ...words];
}

function quotingAfter(text: string): Quoting | undefined {
  const open: Quoting[] = ['bare'];
  for (let at = 0; at < text.length; at++) {
    const [inside, character] = [open.at(-1), text[at]];
    if (inside === 'single' || inside === 'comment') {
      if (character === (inside === 'single' ? "'" : '\n')) open.pop();
    } else if (character === '\\') at++;
    else if (inside === 'double') {
      if (character === '"') open.pop();
      else if (character === '(' && text[at - 1] === '$') open.push('bare');
    } else if (character === '<' && DOCUMENT.test(text.slice(at))) {
      const [opening = '', quote, word] = DOCUMENT.exec(text.slice(at)) ?? [];
      const body = new RegExp(`^\\t*${word}\\n`, 'm').exec(text.slice(at + opening.length));
      if (!body) return quote ? 'literal document' : 'document';
      at += opening.length + body.index + body[0].length - 1;
    } else if (character === '#' && /\s/.test(text[at - 1] ?? '')) open.push('comment');
    else if (character === "'") open.push('single');
    else if (character === '"') open.push('double');
    else if (character === '(') open.push('bare');
    else if (character === ')' && open.length > 1) open.pop();
  }
  return open.at(-1);
}
