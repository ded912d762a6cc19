// A run's tmux session: a control pane with its progress, and a pane for each step that is shown.

import pLimit from 'p-limit';
import { withoutSessionMarkers } from '../../agents/index.ts';
import { CannotStart } from '../../domain/errors.ts';
import { oneLine } from '../../domain/text.ts';
import { belayHome } from '../../os/paths.ts';
import { distPath } from '../../os/self.ts';
import { literal, tmux, tmuxVersion } from '../../os/tmux.ts';

const PRINT_ID = ['-P', '-F', '#{pane_id}'];
// Claude Code needs room, so further panes get a window of their own.
const PANES_PER_WINDOW = 4;
// A title is for people, and a pane's program can change it. What a pane is for is in this option.
const ROLE = '@belay-role';

/** A step's pane is `open` until its step has ended. */
type PaneRole = 'control' | 'open' | 'ended';

export async function requireTmux(): Promise<void> {
  if (await tmuxVersion()) return;
  throw new CannotStart(
    '--pane and --mirror need tmux: tmux is not installed.',
    'Install tmux, or run without them.',
  );
}

function runSessionName(runId: string): string {
  return `belay-${runId.replace(/[^\w-]/g, '-')}`;
}

export function attachHint(runId: string): string {
  return `tmux ${process.env.TMUX ? 'switch-client' : 'attach'} -t ${runSessionName(runId)}`;
}

/** Someone's terminal is attached to the run's panes. */
export async function hasClient(runId: string): Promise<boolean> {
  return (
    (await tmux(['list-clients', '-t', `=${runSessionName(runId)}`]).catch(() => '')).trim() !== ''
  );
}

export async function closeRunWindow(runId: string): Promise<void> {
  const session = `=${runSessionName(runId)}`;
  // tmux would detach a person who came here from a session of their own. With no such session, the
  // switch fails.
  const clients = await tmux(['list-clients', '-t', session, '-F', '#{client_name}']).catch(
    () => '',
  );
  for (const client of clients.split('\n').filter(Boolean)) {
    await tmux(['switch-client', '-l', '-c', client]).catch(() => {});
  }
  await tmux(['kill-session', '-t', session]).catch(() => {}); // there may be none
}

/** A command that does nothing for as long as this process lives. */
function idleCommand(): string[] {
  return ['/bin/sh', '-c', `while kill -0 ${process.pid} 2>&-; do sleep 1; done`];
}

// The runs whose control pane this process has started.
const followed = new Set<string>();
const inTurn = pLimit(1);

/** Opens an idle pane, which stays when its command ends, and returns its id. */
export function addPane(runId: string): Promise<string> {
  // One at a time: parallel steps would each create the session.
  return inTurn(async () => {
    const session = `=${runSessionName(runId)}:`;
    const listed = await tmux(['list-panes', '-t', session, '-F', '#{pane_id}']).catch(() =>
      createSession(runId),
    );
    const panes = listed.trim().split('\n');
    if (!followed.has(runId)) await followAgain(runId);
    const open = (...how: string[]): Promise<string> =>
      tmux([...how, ...PRINT_ID, '--', ...idleCommand()]);
    const inNewWindow = (): Promise<string> => open('new-window', '-d', '-t', session);
    const opened =
      panes.length < PANES_PER_WINDOW
        ? open('split-window', '-t', `${panes.at(-1)}`).catch(inNewWindow)
        : inNewWindow();
    const pane = (await opened).trim();
    const option = (...words: string[]): string[] => ['set-option', '-t', pane, ...words, ';'];
    await tmux([
      ...option('-p', 'remain-on-exit', 'on'),
      // Claude Code's last screen then stays in a pane that is kept.
      ...option('-p', 'alternate-screen', 'off'),
      // With it on, the Enter for one step would also approve another's dialog.
      ...option('-w', 'synchronize-panes', 'off'),
      ...option('-w', 'pane-border-status', 'top'),
      ...option('-w', 'pane-border-format', ' #{pane_title} '),
      ...option('-w', 'main-pane-height', '20%'),
      ...['select-layout', '-t', pane, 'main-horizontal'],
    ]);
    // A smaller terminal would squeeze the control pane to one line. tmux has this hook from 3.3.
    await tmux([
      'set-hook',
      '-w',
      '-t',
      pane,
      'window-resized',
      'select-layout main-horizontal',
    ]).catch(() => {});
    return pane;
  });
}

async function createSession(runId: string): Promise<string> {
  // This may start the user's tmux server, which must not count as a part of this run or of a
  // session.
  const { BELAY_FAMILY, ...env } = withoutSessionMarkers(process.env);
  const create = [
    'new-session',
    '-d',
    '-s',
    runSessionName(runId),
    '-n',
    'belay',
    '-x',
    '200',
    '-y',
    '60',
  ];
  // In the same command: with that option on, the session would be gone before a second.
  const keep = [';', 'set-option', '-t', `=${runSessionName(runId)}:`, 'destroy-unattached', 'off'];
  const pane = (
    await tmux([...create, ...PRINT_ID, '--', ...controlCommand(runId), ...keep], { env })
  ).trim();
  await labelPane(pane, 'control', `belay run ${runId}`);
  followed.add(runId);
  return pane;
}

/**
 * In a session that was kept, or left by a crash, the control pane still shows how the last driver
 * ended.
 */
async function followAgain(runId: string): Promise<void> {
  followed.add(runId);
  const [session, format] = [`=${runSessionName(runId)}:`, `#{pane_id} #{pane_dead} #{${ROLE}}`];
  const listed = await tmux(['list-panes', '-s', '-t', session, '-F', format]).catch(() => '');
  for (const [pane = '', dead, role] of listed.split('\n').map((line) => line.split(' '))) {
    // A killed driver leaves titles that say its steps are at work.
    if (role === 'open' && dead === '1') await labelPane(pane, 'ended', 'interrupted');
    if (role === 'control')
      await tmux(['respawn-pane', '-k', '-t', pane, '--', ...controlCommand(runId)]);
  }
}

function controlCommand(runId: string): string[] {
  const progress = [process.execPath, distPath('cli.js'), 'runs', runId, '--watch'];
  // The pane stays, with the last report, until the session is closed.
  return ['/bin/sh', '-c', 'BELAY_HOME=$0 "$@"; read -r _', belayHome(), ...progress].map(literal);
}

export async function labelPane(pane: string, role: PaneRole, title: string): Promise<void> {
  // tmux expands formats in a title, and `#(…)` would run a command.
  const shown = literal(oneLine(title, 120).replaceAll('#', '##'));
  await tmux([
    ...['set-option', '-p', '-t', pane, ROLE, role, ';'],
    ...['select-pane', '-t', pane, '-T', shown],
  ]);
}
