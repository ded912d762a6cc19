import { callerSession, requirePerson } from '../../attend/authority.ts';
import { isInsideSession } from '../../claude/hook-caller.ts';
import { marketplacePath } from '../../install/files.ts';
import { wipe } from '../../install/wipe.ts';
import { UsageError } from '../../system/errors.ts';
import { listFolder } from '../../system/files.ts';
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
  // A damaged store cannot say who is calling, and must not stand in the way of its own deletion.
  if (canTellCaller() || isInsideSession(process.env)) requirePerson('wipe');
  // An uninstall leaves this folder for the sessions that are open.
  const hadPlugin = listFolder(marketplacePath()).length > 0;
  const { removed, kept } = await wipe();
  const worktrees = listFolder(worktreesHome()).length > 0 ? worktreesHome() : null;
  if (json) return printJson({ removed, deleted: belayHome(), kept, worktrees });
  for (const line of describeRemoved(removed)) print(line);
  if (kept.length === 0) print(`Deleted ${folder}.`);
  else print(`Deleted belay's files in ${folder}, and kept the others: ${oneLine(kept.join(', '), 200)}`);
  if (worktrees) print(`The worktrees in ${tildePath(worktrees)} hold your work, and were kept.`);
  if (hadPlugin) print('Open sessions still look for the plugin: run /reload-plugins in each, or restart it.');
}

function canTellCaller(): boolean {
  try {
    callerSession();
    return true;
  } catch {
    return false;
  }
}
