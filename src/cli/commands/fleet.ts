import type { Command } from 'commander';
import type { Fleet } from '../../run/fleet/protocol.ts';
import { declare, positiveInteger } from '../declare.ts';

const JOINING = ['run', 'runs', 'logs', 'queue', 'answer', 'dismiss', 'resume', 'cancel', 'web'];
const FLAG = '--temporal [address]';
const ADDRESS = "the Temporal server (default: TEMPORAL_ADDRESS, or that of Temporal's profile)";

/** Call it after the commands that take --temporal. Returns what must be awaited once the command has ended. */
export function addFleetCommands(program: Command): () => Promise<void> {
  declare(
    program,
    'worker',
    "Work on a fleet's runs, in this clone.",
    'belay worker --temporal temporal.internal:7233 --parallel 4',
  )
    .requiredOption(FLAG, ADDRESS)
    .option('--parallel <n>', 'items at work at once', positiveInteger, 1)
    .action(async (flags) => (await import('../fleet/worker.ts')).work(flags));

  let fleet: Fleet | undefined;
  const joining = [program, ...program.commands.filter((command) => JOINING.includes(command.name()))];
  for (const command of joining) command.optionsGroup('Fleet:').option(FLAG, `with the fleet on ${ADDRESS}`);
  program.hook('preAction', async (_, command) => {
    const { temporal } = command.optsWithGlobals();
    if (temporal === undefined || !joining.includes(command)) return;
    fleet = await (await import('../../run/fleet/join.ts')).joinFleet(temporal);
    command.setOptionValue('fleet', fleet);
  });
  return async () => fleet?.[Symbol.asyncDispose]();
}
