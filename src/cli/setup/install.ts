import { resolve } from 'node:path';
import { install, type Removed, uninstall } from '../../install/install.ts';
import { belayHome, tildePath } from '../../system/paths.ts';
import { print, printJson } from '../output.ts';

export interface InstallOptions {
  settings?: string;
  json?: boolean;
}

export async function runInstall({ settings, json }: InstallOptions): Promise<void> {
  const removed = await install(settings);
  if (json) return printJson({ form: settings === undefined ? 'plugin' : 'settings', removed });
  print(settings ? `Added belay's hooks to ${tildePath(resolve(settings))}.` : 'Installed the belay plugin.');
  printRemoved(removed);
}

export async function runUninstall({ settings, json }: InstallOptions): Promise<void> {
  const removed = await uninstall(settings);
  if (json) return printJson({ removed });
  printRemoved(removed);
  print(`What belay has stored is still in ${tildePath(belayHome())}. \`belay wipe --yes\` deletes it.`);
}

function printRemoved({ plugin, settings }: Removed): void {
  if (plugin) print('Removed the belay plugin.');
  for (const path of settings) print(`Removed belay's entries from ${tildePath(path)}.`);
}
