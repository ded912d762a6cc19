import { type CliCommand, declare, group, listing } from '../declare.ts';

const ALL_PROJECTS = ['--all-projects', 'those of every project, not only this one'] as const;

const given = () => import('../context/given.ts');
const notes = () => import('../context/notes.ts');

export function addContextCommands(program: CliCommand): void {
  declare(program, 'context', 'Print what a new session in this folder would be given')
    .examples('belay context')
    .choice('--source <source>', 'how it starts', ['startup', 'clear'], 'startup')
    .prints(async () => (await given()).printContext);
  declare(
    program,
    'brief <session>',
    'Print what a session (an id, or a transcript file) is given after a compaction',
  )
    .examples('belay brief 3f2a', 'belay brief transcript.jsonl --steer')
    .option('--steer', 'print what its summariser is told instead')
    .prints(async () => (await given()).printBrief);
  addHandoffCommands(program);
  addRuleCommands(program);
  addLearningCommands(program);
  declare(program, 'usage', 'Add up tokens and cost')
    .examples('belay usage', 'belay usage --by project --since 30d')
    .choice('--by <what>', 'one row for each', ['day', 'project', 'session', 'model'], 'day')
    .option('--since <when>', 'from a date, or for a time such as 7d')
    .option('--project <folder>', "only that folder's project")
    .option('--agent <name>', "only this agent's sessions")
    .prints(async () => (await import('../context/usage.ts')).printUsage);
  declare(program, 'mcp', 'Serve search, show and learn to an MCP client over stdio')
    .examples('claude mcp add belay-memory -- belay mcp')
    .runs(async () => (await import('../../mcp/memory.ts')).serveMemory);
}

function addHandoffCommands(program: CliCommand): void {
  const handoff = group(program, 'handoff', 'List, show or take the briefs of ended sessions');
  listing(handoff, "List the handoffs of this project's sessions that ended in the last week")
    .option('--all', 'also those that were taken or cleared')
    .option(...ALL_PROJECTS)
    .prints(async () => (await given()).printHandoffs);
  declare(handoff, 'show [session]', 'Print a handoff without taking it')
    .examples('belay handoff show 3f2a')
    .prints(async () => (await given()).printHandoff);
  declare(
    handoff,
    'take [session]',
    'Print a handoff and mark it as taken, by the calling session if there is one',
  )
    .examples('belay handoff take 3f2a')
    .prints(async () => (await given()).runTake);
}

function addRuleCommands(program: CliCommand): void {
  const rules = group(
    program,
    'rules',
    'List, add or remove the rules that every session is given',
  );
  listing(rules, "List this project's rules and the global ones")
    .option('--global', 'only the global ones')
    .option(...ALL_PROJECTS)
    .prints(async () => (await notes()).printNotes('rule'));
  declare(rules, 'add <text...>', 'Record a rule')
    .examples('belay rules add "Never push to main."')
    .option('--global', 'for every project')
    .prints(async () => (await notes()).runAddRule);
  declare(rules, 'remove <id...>', 'Remove rules')
    .examples('belay rules remove r3f2a')
    .prints(async () => (await notes()).remove('rule'));
}

function addLearningCommands(program: CliCommand): void {
  declare(program, 'learn <text...>', 'Record a lesson about this project')
    .examples('belay learn "The e2e tests need port 5432."')
    .prints(async () => (await notes()).runLearn);
  const learnings = group(program, 'learnings', 'List, keep or remove learnings');
  listing(learnings, "List this project's learnings")
    .option(...ALL_PROJECTS)
    .prints(async () => (await notes()).printNotes('learning'));
  declare(learnings, 'keep <id...>', "Let an agent's learnings reach your sessions")
    .examples('belay learnings keep l3f2a')
    .prints(async () => (await notes()).keep);
  declare(learnings, 'remove <id...>', 'Remove learnings')
    .examples('belay learnings remove l3f2a')
    .prints(async () => (await notes()).remove('learning'));
}
