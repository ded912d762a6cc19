import { redactBuiltIn } from '../../system/redact.ts';
import { oneLine } from '../../system/text.ts';
import { checkSettings, checkVersion } from './claude.ts';
import { type Finding, failedWith } from './finding.ts';
import { checkFaults, checkHook } from './hook.ts';
import { checkRegistration } from './registration.ts';
import { checkReach, checkWords } from './sessions.ts';
import { checkConfig, checkFolder, checkStores } from './storage.ts';

// The hook runs before its failures are read, so that it can add one of its own.
const CHECKS: Record<string, () => Finding[] | Promise<Finding[]>> = {
  claude: checkVersion,
  settings: checkSettings,
  registration: checkRegistration,
  hook: checkHook,
  failures: checkFaults,
  sessions: checkReach,
  transcripts: checkWords,
  folder: checkFolder,
  config: checkConfig,
  stores: checkStores,
};

/** Runs every check in turn. One that throws has failed, and does not stop the rest. */
export async function* diagnose(): AsyncGenerator<{ name: string } & Finding> {
  for (const [name, check] of Object.entries(CHECKS)) {
    const findings = await Promise.resolve()
      .then(check)
      .catch((error) => [failedWith(error)]);
    for (const finding of findings) yield { name, ...finding, message: oneLine(redactBuiltIn(finding.message), 1200) };
  }
}
