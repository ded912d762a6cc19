import { InvalidArgumentError, Option } from 'commander';
import { type CliCommand, declare, positiveInteger, positiveNumber } from '../declare.ts';

const DETACH_FLAG = [
  '--detach',
  'drive it in the background, where it survives this terminal',
] as const;

export function addRunCommands(program: CliCommand): void {
  addRun(program);

  declare(program, 'runs [id]', 'List runs, or show one with its items and steps')
    .examples('belay runs', 'belay runs r3f9 --json')
    .option('--watch', "with an id: show the run's progress until its driver stops")
    .notWith('json')
    .prints(async () => (await import('../run/runs.ts')).showRuns);

  declare(program, 'logs <id>', 'Show what a run has done')
    .examples('belay logs -f r3f9')
    .option('-f, --follow', 'keep printing until its driver stops')
    .option('--item <id>', 'only this item')
    .option('--step <name>', 'only this step')
    .option('--json', 'print one JSON document; with --follow, one for each line')
    .runs(async () => (await import('../run/runs.ts')).showLogs);

  declare(program, 'diff <id>', "Show a run's changes as a patch")
    .examples('belay diff r3f9 --stat')
    .option('--item <id>', 'only this item')
    .option('--stat', 'only the files and their counts')
    .prints(async () => (await import('../run/runs.ts')).showDiff);

  declare(program, 'attach <id>', "Take over a step's session by hand, in its worktree")
    .examples('belay attach r3f9')
    .option('--item <id>', 'the item, if the run has several')
    .option('--step <name>', 'the step (default: the last agent)')
    .runs(async () => (await import('../run/runs.ts')).attach);

  const resume = declare(
    program,
    'resume <id>',
    'Go on with a parked, interrupted or failed run. A new limit is a total, ' +
      'and counts what is spent',
  )
    .examples('belay resume r3f9 --usd 10', 'belay resume r3f9 --from plan')
    .option('--failed', 'try failed and cancelled items again')
    .option(
      '--from <step>',
      'redo this step and all that started after it, from its starting commit',
    )
    .option('--item <id>', 'the item that --from or --failed is for')
    .option('--agent <name>', 'have this agent take over, as after a usage limit');
  addBoundary(addLimits(resume))
    .option('--parallel <n>', 'items at work at once', positiveInteger)
    .option('--until <command>', 'replace the check', command)
    .option(
      '--setup <command>',
      'replace the setup command, and run it in each unfinished worktree',
      command,
    )
    .option('--no-setup', 'drop the setup command')
    .repeatable('--allow <rule>', 'also allow this permission rule')
    .option(...DETACH_FLAG)
    .prints(async () => (await asDriver(() => import('../run/start.ts'))).resume);

  declare(program, 'cancel <id>', 'Stop a run for good. Its work stays in its worktrees')
    .examples('belay cancel r3f9')
    .prints(async () => (await import('../run/runs.ts')).cancel);

  program
    .command('drive <id>', { hidden: true })
    .option('--decisions')
    .runs(async () => (await asDriver(() => import('../run/foreground.ts'))).driveInBackground);
  addWorkspaceCommands(program);
}

function addRun(program: CliCommand): void {
  const run = declare(
    program,
    'run [pipeline] [task]',
    'Do a task, or run a pipeline file, unattended and within limits, on a branch of its own',
  )
    .examples(
      'belay run "fix the failing tests" --until "npm test"',
      'belay run pipeline.ts "add a dark theme"',
      'belay run pipeline.ts --tasks TODO.md --parallel 4 --merge',
    )
    .optionsGroup('The work:')
    .option('--task-file <file>', 'read the task from a file (- for stdin)')
    .option(
      '--tasks <file>',
      'do it for each item of a list in Markdown, plain lines, CSV, YAML or JSON (- for stdin)',
    )
    .option('--parallel <n>', 'items at work at once (default: 1)', positiveInteger)
    .option('--redo', 'also do the items that an earlier run did')
    .option('--until <command>', 'the check that decides when it is done', command)
    .option(
      '--attempts <n>',
      'submits before a failing check parks the step (default: 3)',
      positiveInteger,
    )
    .option('--check-minutes <n>', 'how long the check may take (default: 10)', positiveNumber)
    .option(
      '--allow-test-changes',
      'do not hold work that passes only with its changes to the tests',
    )
    .repeatable('--protect <glob>', 'files that must not change')
    .optionsGroup('The worktree:')
    .option(
      '--setup <command>',
      'prepare each worktree (default: install what the lockfile lists)',
      command,
    )
    .option('--no-setup', 'install nothing')
    .option('--dirty', 'start from your uncommitted changes too')
    .option('--here', 'work in this folder, with no worktree and no commit')
    .option('--merge', 'land each finished item on a branch')
    .option('--into <branch>', 'the branch to land on (default: a new one for the run)');
  addBoundary(run.optionsGroup('The sandbox:'));
  addLimits(
    run.optionsGroup(
      'Limits (default: $5, 200 turns, 60 minutes and 1000 steps an item; 80% of a window):',
    ),
  )
    .optionsGroup('The agent:')
    .option('--agent <name>', 'the agent that does the work (default: the first that is installed)')
    .option('--model <name>', 'the model')
    .option('--permission-mode <mode>', "one of Claude Code's permission modes")
    .repeatable('--allow <rule>', 'allow a permission rule, such as "Bash(npm run *)"')
    .repeatable('--disallow <rule>', 'deny a permission rule')
    .option('--tools <names>', 'the only built-in tools, separated by commas', (text) =>
      text.split(/[\s,]+/).filter(Boolean),
    )
    .repeatable('--add-dir <folder>', 'a further folder that it may use')
    .repeatable('--mcp-config <file>', 'further MCP servers')
    .option('--append-system-prompt <text>', 'add to the system prompt')
    .repeatable('--claude-arg, --agent-arg <argument>', 'pass it to the agent')
    .option('--resume <id>', "continue a run's last session, or any ended session")
    .notWith('fork')
    .option('--fork <id>', 'the same, on a copy of that session')
    .optionsGroup('Watching it:')
    .option('--pane', 'run agents in tmux panes that you can steer')
    .notWith('mirror')
    .option('--mirror', 'show headless agents in read-only tmux panes')
    .option('--keep-panes', 'keep the panes of finished steps')
    .option(...DETACH_FLAG)
    .option('--dry-run', 'list the items, their order and the limits, and do nothing')
    .allowExcessArguments()
    .prints(async () => {
      const { run: start } = await asDriver(() => import('../run/start.ts'));
      return (_pipeline, _task, flags) => start(run.args, flags);
    });
}

function addBoundary(to: CliCommand): CliCommand {
  return to
    .repeatable('--allow-host <host>', 'let commands reach HOST[:PORT], such as localhost:5432')
    .repeatable('--allow-read <path>', 'let commands read a hidden file or folder')
    .repeatable('--allow-env <name>', 'give commands a secret variable')
    .option('--allow-sockets', 'let commands use unix sockets, as tsx does')
    .addOption(new Option('--sandbox', 'confine it, whatever the config says').hideHelp())
    .option('--no-sandbox', 'confine nothing, and ask for approvals instead');
}

function addLimits(to: CliCommand): CliCommand {
  return to
    .option('--usd <n>', 'dollars for each item', positiveNumber)
    .option('--turns <n>', 'responses of the model for each item', positiveInteger)
    .option('--minutes <n>', 'minutes of work for each item', positiveNumber)
    .option('--max-steps <n>', 'steps for each item', positiveInteger)
    .option('--total-usd <n>', 'dollars for the whole run', positiveNumber)
    .option(
      '--max-usage <percent>',
      "how much of a subscription's usage window may be used",
      percentage,
    )
    .option('--stop-at <time>', 'park the run at 07:30, in 90m, or at an ISO time');
}

function percentage(text: string): number {
  const value = positiveNumber(text.replace(/%$/, ''));
  if (value > 100) throw new InvalidArgumentError('Give at most 100.');
  return value;
}

/** An unset shell variable must not become a check that always passes. */
function command(text: string): string {
  if (!text.trim()) throw new InvalidArgumentError('Give a command.');
  return text;
}

/**
 * A driver makes little but short-lived garbage. Left to grow as it loads, V8's young generation
 * adds 15 MB.
 */
async function asDriver<Module>(load: () => Promise<Module>): Promise<Module> {
  (await import('node:v8')).setFlagsFromString('--semi-space-growth-factor=1');
  return load();
}

function addWorkspaceCommands(program: CliCommand): void {
  declare(program, 'clean', 'Remove the worktrees and branches of runs whose work is merged')
    .examples('belay clean', 'belay clean --discard r1a2b3c4')
    .option('--discard <id>', 'remove those of this run, or of RUN/ITEM, with their unmerged work')
    .option('--dry-run', 'say what would be removed')
    .prints(async () => (await import('../workspace.ts')).clean);

  declare(program, 'init [file]', 'Write a starter pipeline, with types for your editor')
    .examples('belay init review.ts')
    .prints(async () => (await import('../workspace.ts')).init);

  declare(program, 'demo', 'Watch a run against a scripted model, with no account and no cost')
    .examples('belay demo')
    .runs(async () => (await import('../workspace.ts')).showDemo);
}
