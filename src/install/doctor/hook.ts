// Whether the installed hook runs, has run, and has failed.

import { existsSync } from 'node:fs';
import { launcherPath, launcherText } from '../../agents/setup/launcher.ts';
import type { Installed } from '../../agents/setup/setup.ts';
import { settleAllQueued } from '../../attend/send/queued.ts';
import { type Diagnosis, type Finding, failed, ok, warning } from '../../domain/finding.ts';
import { asString, parseObject } from '../../domain/json.ts';
import { version } from '../../domain/version.ts';
import { execSync } from '../../os/exec-sync.ts';
import { readIfPresent } from '../../os/files.ts';
import { tildePath } from '../../os/paths.ts';
import { listFaults } from '../../store/faults.ts';

const PROBE = { hook_event_name: 'SessionStart', session_id: 'belay-doctor', source: 'startup' };

/** Runs the registered command as its agent does. */
export function checkHook(installed: Installed | undefined): Diagnosis {
  if (!installed?.startCommand) return [];
  const { startCommand: command, fix } = installed;
  if (!existsSync(launcherPath())) return failed(`${tildePath(launcherPath())} is missing.`, fix);

  const started = performance.now();
  const { stdout } = execSync({
    argv: ['/bin/sh', '-c', command],
    input: JSON.stringify(PROBE),
    env: { ...process.env, BELAY_PROBE: '1', BELAY_DISABLE: undefined },
    timeoutMs: 30_000,
  });
  const milliseconds = Math.round(performance.now() - started);
  const answer = parseObject(stdout);
  if (!answer)
    return failed(
      'The installed hook gave no answer: the belay or the Node that it runs is gone.',
      fix,
    );
  if (answer.version !== version)
    return failed(`The hook runs belay ${answer.version}, and this is ${version}.`, fix);

  const expected = launcherText({ node: asString(answer.node), hook: asString(answer.hook) });
  if (readIfPresent(launcherPath()) !== expected) {
    return warning('The hook works, but belay or Node has changed since it was installed.', fix);
  }
  return ok(`The installed hook answers in ${milliseconds} ms`);
}

export async function checkFaults(): Promise<Finding[]> {
  await settleAllQueued();
  const findings = listFaults().map(({ source, at, message, fix }) =>
    failed(
      `"${source}" failed${at && ` at ${at}`}: ${message}`,
      `${fix ?? 'If it happens again, `belay debug on` records the events.'} Its next ` +
        'success clears this, as does `belay doctor --clear`.',
    ),
  );
  return findings.length > 0 ? findings : [ok('No hook has failed since it last succeeded')];
}
