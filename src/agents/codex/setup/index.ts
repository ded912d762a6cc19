// belay's hooks in Codex's `hooks.json`. Trust is kept in `config.toml`, which belay never writes.
import { isDeepStrictEqual } from 'node:util';
import { BelayError, unlessFailing } from '../../../domain/errors.ts';
import { type Finding, failed, ok, warning } from '../../../domain/finding.ts';
import { asObjects, asString, type JsonObject } from '../../../domain/json.ts';
import { oneLine, shellQuote } from '../../../domain/text.ts';
import { DAY_MS } from '../../../domain/time.ts';
import { compareVersions } from '../../../domain/version.ts';
import { readIfPresent } from '../../../os/files.ts';
import { tildePath } from '../../../os/paths.ts';
import { redact } from '../../../store/redact.ts';
import { CONTEXT_LIMIT } from '../../hooks.ts';
import { listHooks, withHooks } from '../../setup/hook-lists.ts';
import { installing, launcherPath } from '../../setup/launcher.ts';
import { lockInstall } from '../../setup/receipt.ts';
import { readEditable, readSettings, type SettingsFile } from '../../setup/settings-file.ts';
import type { Setup } from '../../setup/setup.ts';
import { changeUndoably } from '../../setup/undoable.ts';
import { QUESTION_TOOL } from '../hook-format.ts';
import { codexPath } from '../paths.ts';
import { askAboutHooks, codexVersion, TESTED_VERSION } from './program.ts';

const FIX = 'Run `belay install --agent codex`.';
const TRUST = 'Start `codex`, and trust them when it asks, or in its /hooks.';
// Codex runs a hook in the user's own shell, which may be fish. This stays silent once the launcher
// has been deleted.
const START = `exec /bin/sh -c '[ -r "$0" ] && exec /bin/sh "$0" "$@"; cat >/dev/null' `;

/** The hooks for each event. A changed one must be trusted again, so they seldom change. */
function registration(): Record<string, JsonObject> {
  const hook = (event: string, more: JsonObject = {}): JsonObject => {
    const command = `${START}${shellQuote(launcherPath())} ${event} codex`;
    return { hooks: [{ type: 'command', command, timeout: 30, ...more }] };
  };
  return {
    // The limit is in tokens, of which a character is seldom more than one.
    SessionStart: hook('SessionStart', { additionalContextLimit: CONTEXT_LIMIT }),
    SessionEnd: hook('SessionEnd', { timeout: 3 }),
    // Only the stop guard takes long, and only in `codex exec`.
    Stop: hook('Stop', { timeout: DAY_MS / 1000 }),
    // No hook says that a turn has failed, and this takes no matcher. So it runs in the background.
    PostModelRequest: hook('AnyRequest', { async: true }),
    PermissionRequest: hook('PermissionRequest'),
    PreToolUse: { matcher: `^${QUESTION_TOOL}$`, ...hook('PermissionRequest') },
  };
}

function isOwnHook(hook: unknown): boolean {
  const command = asString(asObjects([hook])[0]?.command) ?? '';
  return command.startsWith(START) && /\/belay-hook\.sh'? \w+ codex$/.test(command);
}

function ownHooks(settings: JsonObject): ReturnType<typeof listHooks> {
  return listHooks(settings).filter(({ hook }) => isOwnHook(hook));
}

function hooksPath(): string {
  return codexPath('hooks.json');
}

function change(file: SettingsFile, groups: Record<string, JsonObject>): void {
  const holdsOurs = Object.keys(groups).length > 0;
  changeUndoably(file, withHooks(file.value, groups, isOwnHook), { holdsOurs, agent: 'codex' });
}

function readHooks(): SettingsFile {
  return readEditable(hooksPath(), Object.keys(registration()));
}

export const setup: Setup = {
  async install() {
    readHooks();
    if (!(await codexVersion())) {
      const fix = 'Put `codex` on PATH or set BELAY_CODEX.';
      throw new BelayError('Codex was not found. Nothing was changed.', fix);
    }
    await installing(() => change(readHooks(), registration()));
    return { plugin: false, settings: [] };
  },
  describeInstall: () =>
    `Added belay's hooks to ${tildePath(hooksPath())}. They run once you trust them. ${TRUST}`,
  async uninstall() {
    // A broken file that does not name the launcher holds nothing to remove.
    if (!readIfPresent(hooksPath())?.includes('belay-hook.sh'))
      return { plugin: false, settings: [] };
    using _lock = await lockInstall();
    const file = readSettings(hooksPath());
    if (ownHooks(file.value).length === 0) return { plugin: false, settings: [] };
    change(file, {});
    return { plugin: false, settings: [file.path] };
  },
  installed() {
    const own = ownHooks(unlessFailing(() => readSettings(hooksPath()).value) ?? {});
    const startCommand = asString(own.find(({ event }) => event === 'SessionStart')?.hook.command);
    return own.length > 0 ? { startCommand, everywhere: true, fix: FIX } : undefined;
  },
  checks: { codex: checkVersion, 'codex hooks': checkHooks },
};

async function checkVersion(): Promise<Finding[]> {
  const version = await codexVersion();
  if (!version) return [failed('Codex was not found.', 'Put `codex` on PATH, or set BELAY_CODEX.')];
  const order = compareVersions(version, TESTED_VERSION);
  if (order === 0) return [ok(`Codex ${version}`)];
  const message = `Codex ${version} is not ${TESTED_VERSION}, on which this belay was tested.`;
  const upgrade = order > 0 ? 'upgrade belay' : 'run `codex update`';
  return [warning(message, `If a state or a brief looks wrong, ${upgrade}.`)];
}

async function checkHooks(): Promise<Finding[]> {
  const { value, path } = readHooks();
  const place = tildePath(path);
  const count = ownHooks(value).length;
  if (count === 0) return [warning("Codex has none of belay's hooks.", FIX)];
  if (!isDeepStrictEqual(withHooks(value, registration(), isOwnHook), value))
    return [failed(`belay's hooks in ${place} were edited, or written by another belay.`, FIX)];
  const { hooks, complaints } = await askAboutHooks();
  const loaded = hooks.filter(isOwnHook);
  // An older Codex has no hook on a request, and leaves that one out.
  const needed = loaded.filter(({ eventName }) => eventName !== 'postModelRequest');
  if (needed.length < count - 1) {
    const fix = complaints[0]
      ? `Mend what it says: ${oneLine(redact(complaints[0]), 300)}`
      : 'See what /hooks in Codex says, and that `features.hooks` is not off.';
    return [failed(`Codex does not load belay's hooks from ${place}.`, fix)];
  }
  if (loaded.some(({ trustStatus }) => trustStatus !== 'trusted' && trustStatus !== 'managed'))
    return [failed("Codex runs belay's hooks only once you have trusted them.", TRUST)];
  return loaded.every(({ enabled }) => enabled)
    ? [ok(`Registered in ${place}, and trusted`)]
    : [failed("Some of belay's hooks are turned off in Codex.", 'Turn them on in its /hooks.')];
}
