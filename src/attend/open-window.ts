// Starts a person's session in tmux: in a new window of their tmux session, or else in a tmux
// session of its own.
import { randomBytes } from 'node:crypto';
import { withoutSessionMarkers } from '../agents/index.ts';
import { BelayError } from '../domain/errors.ts';
import type { Session } from '../domain/session.ts';
import { identify, isAlive } from '../os/process.ts';
import { literal, tmux, tmuxVersion, windowsByPane } from '../os/tmux.ts';
import { waitUntil } from '../os/wait.ts';
import { launchInPane } from '../run/agent/pane-launch.ts';
import { createStepFolder, removeStepFolder } from '../run/agent/step-folder.ts';
import type { TmuxPane } from '../watch/jump.ts';
import { listSessions } from '../watch/sessions.ts';
import { shownText } from '../watch/shown-text.ts';

const START_MS = 30_000;
// An agent that has drawn this long ago and still has no session is asking something first, such as
// whether to trust its folder.
const DRAWN_MS = 3000;

export interface Opening {
  /** For the window. */
  label: string;
  program: string;
  args: string[];
  cwd: string;
  /** Laid over this process's environment. An undefined one is unset. */
  variables?: NodeJS.ProcessEnv;
}

export async function requireTmux(): Promise<void> {
  if (await tmuxVersion()) return;
  throw new BelayError('Sessions are opened in tmux, which is not installed.', 'Install tmux.');
}

/** Resolves once the session has begun, or waits for the person. Throws if its program ends. */
export async function openWindow({
  label,
  variables,
  ...command
}: Opening): Promise<{ tmux: TmuxPane; session: Session | undefined }> {
  const { BELAY_FAMILY, BELAY_SEAT, BELAY_SEAT_TOKEN, BELAY_SEAT_EPOCH, ...env } =
    withoutSessionMarkers(process.env);
  const [, pane = '', socket = ''] =
    /^(\S+) (.*)/.exec(await addWindow(label, command.cwd, env)) ?? [];
  const folder = createStepFolder();
  try {
    // Until it has begun, so that its last words can be read.
    await tmux(['set-option', '-p', '-t', pane, 'remain-on-exit', 'on']);
    const pid = await launchInPane(pane, { ...command, env: { ...env, ...variables }, folder });
    const session = await waitForSession(pid, pane, socket, command.program);
    await tmux(['set-option', '-p', '-u', '-t', pane, 'remain-on-exit']);
    return { tmux: { socket, pane, window: windowsByPane(socket).get(pane) ?? null }, session };
  } catch (error) {
    await tmux(['kill-pane', '-t', pane]).catch(() => {});
    throw error;
  } finally {
    removeStepFolder(folder);
  }
}

/** Prints the id of its idle pane, and the server's socket. */
function addWindow(label: string, cwd: string, env: NodeJS.ProcessEnv): Promise<string> {
  const name = label.replace(/[^\p{L}\p{N}_]+/gu, '-').replace(/^-|-$/g, '') || 'session';
  const common = [
    ...['-d', '-P', '-F', '#{pane_id} #{socket_path}', '-n', name],
    ...['-c', literal(cwd.replaceAll('#', '##')), '--', 'sleep', '60'],
  ];
  const inOwnSession = (session: string): Promise<string> => {
    // With that option on, a session that nobody is attached to would be gone at once.
    const keep = [';', 'set-option', '-t', `=${session}:`, 'destroy-unattached', 'off'];
    return tmux(['new-session', '-s', session, '-x', '160', '-y', '50', ...common, ...keep], {
      env,
    });
  };
  // The name may be taken.
  const apart = (): Promise<string> =>
    inOwnSession(name).catch(() => inOwnSession(`${name}-${randomBytes(2).toString('hex')}`));
  return env.TMUX ? tmux(['new-window', ...common]).catch(apart) : apart();
}

async function waitForSession(
  pid: number,
  pane: string,
  socket: string,
  program: string,
): Promise<Session | undefined> {
  const started = identify(pid);
  const screen = async (): Promise<string> =>
    (await tmux(['capture-pane', '-p', '-J', '-S', '-20', '-t', pane])).trim();
  const find = (): Session | undefined =>
    listSessions().find(
      ({ pid: own, terminal: { tmux: place } }) =>
        own === pid || (place?.pane === pane && place.socket === socket),
    );
  let drawnAt: number | undefined;
  const hasSettled = async (): Promise<boolean> => {
    if (!started || !isAlive(started)) {
      const said = shownText((await screen()).replace(/^Pane is dead.*$/m, ''), 500);
      throw new BelayError(
        `${program} ended at its start${said ? `: ${said}` : '.'}`,
        'Start it by itself to see more.',
      );
    }
    if (find()) return true;
    drawnAt ??= (await screen()) ? performance.now() : undefined;
    return drawnAt !== undefined && performance.now() - drawnAt > DRAWN_MS;
  };
  await waitUntil(hasSettled, { timeoutMs: START_MS, everyMs: 150 });
  return find();
}
