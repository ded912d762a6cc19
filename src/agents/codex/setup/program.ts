// What the installed Codex says of itself.
import { asObjects, asString, type JsonObject } from '../../../domain/json.ts';
import { version } from '../../../domain/version.ts';
import { exec, isNotFound, start } from '../../../os/exec.ts';
import { codexProgram } from '../paths.ts';
import { talkTo } from '../step/server.ts';

export const TESTED_VERSION = '0.177.3';
const TIMEOUT_MS = 30_000;

/** Undefined when there is no Codex. */
export async function codexVersion(): Promise<string | undefined> {
  try {
    const { stdout } = await exec({ argv: [codexProgram(), '--version'], timeoutMs: TIMEOUT_MS });
    return /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

/**
 * The hooks that a session in this folder loads, with the trust that each has, and its
 * complaints about the files that name them.
 */
export async function askAboutHooks(): Promise<{ hooks: JsonObject[]; complaints: string[] }> {
  const argv = [codexProgram(), 'app-server'];
  const running = await start({ argv, stdio: ['pipe', 'pipe', 'pipe'], timeoutMs: TIMEOUT_MS });
  try {
    const server = talkTo(running, { notified() {}, failed() {}, asked: async () => undefined });
    await server.call('initialize', { clientInfo: { name: 'belay', version } });
    server.notify('initialized');
    const { data } = await server.call('hooks/list', { cwds: [process.cwd()] });
    const { hooks, errors, warnings } = asObjects(data)[0] ?? {};
    const complaints = [asObjects(errors).map(({ message }) => message), warnings].flat();
    return {
      hooks: asObjects(hooks),
      complaints: complaints.flatMap((one) => asString(one) ?? []),
    };
  } finally {
    await running.stop();
  }
}
