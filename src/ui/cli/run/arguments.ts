// What the arguments of `belay run` ask for: a task, a pipeline, or a pipeline with a task.

import { existsSync, statSync } from 'node:fs';
import { readInput } from '../../../app/process.ts';
import type { NewRun } from '../../../app/start.ts';
import { UsageError } from '../../../domain/errors.ts';
import { oneLine, shellQuote } from '../../../domain/text.ts';

type WorkAsked = Pick<NewRun, 'task' | 'pipeline'>;

export async function workOf(
  words: readonly string[],
  flags: { taskFile?: string; tasks?: string },
): Promise<WorkAsked> {
  const { taskFile, tasks } = flags;
  const pipeline = isPipeline(words[0] ?? '') ? words[0] : undefined;
  const [argument, ...more] = words.slice(pipeline ? 1 : 0);
  if (argument !== undefined) refuseFileName(argument);
  if (more.length > 0) {
    throw new UsageError(
      'A task is one argument.',
      'Put it in quotes, after the pipeline file if there is one.',
    );
  }
  if (taskFile !== undefined && argument !== undefined)
    throw new UsageError('Give a task or --task-file, not both.');
  if (pipeline && (argument ?? taskFile) === undefined) return { pipeline };
  if (pipeline && tasks !== undefined) {
    throw new UsageError(
      'A pipeline takes one task or --tasks, not both.',
      'Add the task to the list.',
    );
  }
  const file = argument === '-' ? '-' : taskFile;
  if (file === '-' && tasks === '-')
    throw new UsageError('Only one of the task and --tasks can come from stdin.');
  const fixIfLarger = 'Keep the bulk in a file, and give its path in the task.';
  const name = file && file !== '-' ? file : 'The task';
  const task = file ? await readInput(file, { name, limitMb: 4, fixIfLarger }) : argument;
  if (task?.trim() || (task === undefined && tasks !== undefined)) return { task, pipeline };
  throw new UsageError(
    'There is nothing to do.',
    'Give a task in quotes, a pipeline file, or --tasks FILE.',
  );
}

/** "fix src/app.ts" is a task, and "flow.ts" is a pipeline even when it is misspelt. */
function isPipeline(argument: string): boolean {
  return /\.m?[jt]s$/i.test(argument) && (!/\s/.test(argument) || existsSync(argument));
}

/** An agent that is given only `TODO.md` spends money on a guess. */
function refuseFileName(argument: string): void {
  const name = argument.trim();
  const looksLikeOne =
    /^\S*\.[a-z][a-z\d]{0,7}$|^(?:\.{1,2}|~|\/\S+)\/\S*$|^\S+\/$/i.test(name) &&
    !name.includes('://');
  if (!looksLikeOne && !(existsSync(name) && statSync(name).isFile())) return;
  const quoted = shellQuote(oneLine(name));
  throw new UsageError(
    `${oneLine(name)} is a file's name, not a task.`,
    `For a list of tasks, give --tasks ${quoted}. For one task, give --task-file ${quoted}. ` +
      'A pipeline is a .ts or .js file, and comes first.',
  );
}
