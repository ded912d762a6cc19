import type { Command } from 'commander';
import { declare, JSON_FLAG } from '../declare.ts';

export function addSetupCommands(program: Command): void {
  declare(program, 'install', "give Claude Code belay's hooks, as a plugin", 'belay install')
    .option('--settings <file>', 'merge the hooks into this settings file instead')
    .option(...JSON_FLAG)
    .action(async (options) => (await import('../setup/install.ts')).runInstall(options));
  declare(program, 'uninstall', "take belay's hooks out again, and keep what it has stored", 'belay uninstall')
    .option('--settings <file>', 'only from this settings file')
    .option(...JSON_FLAG)
    .action(async (options) => (await import('../setup/install.ts')).runUninstall(options));
}
