// The --setup command, which prepares a new worktree.

import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BelayError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';
import { beforeWork, type CommandOptions, lastLines } from './command.ts';
import type { Workspace } from './types.ts';

const INSTALLERS: [lockfile: string, command: string][] = [
  ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile'],
  ['yarn.lock', 'yarn install --frozen-lockfile'],
  ['bun.lock', 'bun install --frozen-lockfile'],
  ['bun.lockb', 'bun install --frozen-lockfile'],
  ['package-lock.json', 'npm ci'],
  ['uv.lock', 'uv sync'],
  ['poetry.lock', 'poetry install'],
  ['Pipfile.lock', 'pipenv sync --dev'],
  ['Gemfile.lock', 'bundle install'],
  ['composer.lock', 'composer install'],
  ['mix.lock', 'mix deps.get'],
];

/** The command that installs what the nearest lockfile lists. */
export function suggestSetup(cwd: string): string | undefined {
  for (let folder = cwd; ; folder = dirname(folder)) {
    const found = INSTALLERS.find(([lockfile]) => existsSync(join(folder, lockfile)));
    if (found) return found[1];
    if (existsSync(join(folder, '.git')) || folder === dirname(folder)) return undefined;
  }
}

/** Prepares a workspace. The untracked files that this makes are never committed. */
export async function runSetup(workspace: Workspace, command: string, options: CommandOptions): Promise<void> {
  const ending = await beforeWork(workspace, 'setup', command, options);
  if (ending.code === 0 && !ending.timedOut) return;
  throw new BelayError(
    `The setup command \`${oneLine(command)}\` ${ending.how}.${lastLines(ending.output)}`,
    'Mend the --setup command. List the ignored files that it needs, such as .env, in .worktreeinclude.',
  );
}
