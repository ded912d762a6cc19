import type { Command } from 'commander';

export function addAttendCommands(_program: Command): void {}
