import { readdirSync } from 'node:fs';
import { requirePerson } from '../../attend/authority.ts';
import { wipe } from '../../install/wipe.ts';
import { BelayError, UsageError } from '../../system/errors.ts';
import { unlessMissing } from '../../system/files.ts';
import { belayHome, tildePath, worktreesHome } from '../../system/paths.ts';
import { oneLine } from '../../system/text.ts';
import { print, printJson } from '../output.ts';
import { describeRemoved } from './install.ts';

export async function runWipe({ yes, json }: { yes?: boolean; json?: boolean }): Promise<void> {
  const folder = tildePath(belayHome());
  if (!yes) {
    throw new UsageError(
      `This uninstalls belay and deletes ${folder}, which may hold the only copy of old sessions.`,
      'Run `belay wipe --yes` to do it. `belay export` saves a copy first.',
    );
  }
  try {
    requirePerson('wipe');
  } catch (error) {
    // A store that is damaged or newer cannot say who is calling, and must not stand in the way of its own deletion.
    const isRefusal = error instanceof BelayError && error.message.includes('speaks for the user');
    if (isRefusal || process.env.CLAUDECODE) throw error;
  }
  const { removed, kept } = await wipe();
  const worktrees = unlessMissing(() => readdirSync(worktreesHome()))?.length ? worktreesHome() : null;
  if (json) return printJson({ removed, deleted: belayHome(), kept, worktrees });
  for (const line of describeRemoved(removed)) print(line);
  if (kept.length === 0) print(`Deleted ${folder}.`);
  else print(`Deleted belay's files in ${folder}, and kept the others: ${oneLine(kept.join(', '), 200)}`);
  if (worktrees) print(`The worktrees in ${tildePath(worktrees)} hold your work, and were kept.`);
  if (removed.plugin) print('Restart the sessions that are open, which still look for the plugin.');
}
