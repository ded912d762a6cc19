import { existsSync } from 'node:fs';
import { PLUGIN_FOLDER, pluginSettings } from '../claude/plugin.ts';
import { settingsPaths } from '../claude/settings.ts';
import type { JsonObject } from '../system/json.ts';
import { marketplacePath, writeLauncher, writeMarketplace } from './files.ts';
import { launcherPath } from './registration.ts';
import { hasOwnHooks } from './settings-change.ts';
import { readSettings } from './settings-file.ts';

/** The flags that give one `claude`, started in this folder, belay's hooks. None if it would have them anyway. */
export function hookArguments(): string[] {
  const settings = settingsPaths(process.cwd()).map(readLeniently);
  const enabled = settings.map((value) => pluginSettings(value).enabled).findLast((value) => value !== undefined);
  const registered = enabled || settings.some(hasOwnHooks);
  if (registered && existsSync(launcherPath())) return [];
  writeLauncher();
  writeMarketplace();
  return registered ? [] : ['--plugin-dir', marketplacePath(PLUGIN_FOLDER)];
}

/** Claude Code ignores a file that it cannot read. */
function readLeniently(path: string): JsonObject {
  try {
    return readSettings(path).value;
  } catch {
    return {};
  }
}
