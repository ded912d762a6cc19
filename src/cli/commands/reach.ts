import type { Command } from 'commander';

export function addReachCommands(_program: Command): void {}
