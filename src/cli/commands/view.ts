import type { Command } from 'commander';

export function addViewCommands(_program: Command): void {}
