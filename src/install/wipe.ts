import { rmdirSync, rmSync } from 'node:fs';
import { closeStores } from '../system/database.ts';
import { BelayError } from '../system/errors.ts';
import { listFolder, unlessMissing } from '../system/files.ts';
import { belayHome, belayPath } from '../system/paths.ts';
import { listDrivers } from '../watch/drivers.ts';
import { removeExtension } from './gnome.ts';
import { type Removed, uninstall } from './install.ts';
import { STORES } from './stores.ts';

/** What belay creates in its folder, apart from the stores. */
const OWN_ENTRIES = `belay-hook.sh config.json debug debug.1.jsonl debug.jsonl drivers faults guard holds install.json
  install.lock locks mail plugin relay.key requests sockets views worker-id`.split(/\s+/);

/** Uninstalls belay and deletes all that it has stored. `kept` are files in its folder that are not belay's. */
export async function wipe(): Promise<{ removed: Removed & { gnome: boolean }; kept: string[] }> {
  const [driver] = listDrivers();
  if (driver) {
    const { runId } = driver.fact;
    throw new BelayError(
      `Run ${runId} is still going. Nothing was deleted.`,
      `End it first: \`belay cancel ${runId}\`.`,
    );
  }
  const removed = { ...(await uninstall(undefined)), gnome: removeExtension() };
  closeStores();

  const entries = (): string[] => listFolder(belayHome());
  // BELAY_HOME may name a folder that holds other things too, even the home folder.
  const doomed = process.env.BELAY_HOME ? entries().filter(isOwnEntry) : entries();
  for (const name of doomed) rmSync(belayPath(name), { recursive: true, force: true, maxRetries: 3 });
  const kept = entries();
  if (kept.length === 0) unlessMissing(() => rmdirSync(belayHome()));
  return { removed, kept };
}

function isOwnEntry(entry: string): boolean {
  const name = entry.replace(/\.\d+\.tmp$|-(wal|shm|journal)$/, '');
  return OWN_ENTRIES.includes(name) || STORES.some((store) => name === `${store.name}.db`);
}
