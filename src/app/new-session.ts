// Starts a session for the person, in tmux.

import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { agentNamed, usualAgent } from '../agents/index.ts';
import { openWindow, requireTmux } from '../attend/open-window.ts';
import { BelayError, UsageError } from '../domain/errors.ts';
import { oneLine } from '../domain/text.ts';
import { hookArgumentsFor } from '../install/hooks.ts';
import { carryOn } from '../memory/handoff/carry-on.ts';
import { tildePath } from '../os/paths.ts';
import { slugOf } from '../run/workspace/names.ts';
import { openSessionWorktree } from '../run/workspace/session-worktree.ts';
import { isExcluded } from '../store/excluded.ts';
import { describePane, type TmuxPane, toPane } from '../watch/jump.ts';
import { dismissSession, listSessions } from '../watch/sessions.ts';
import { action } from './action.ts';

// Linux takes 128 KB in one argument.
const PROMPT_BYTES = 100_000;
const NAME_LIMIT = 64;

/** The flags of `belay new`. */
export interface NewSession {
  prompt?: string | undefined;
  name?: string | undefined;
  worktree?: boolean | undefined;
  agent?: string | undefined;
  /** The session whose work it carries on, whichever agent that is. */
  from?: string | undefined;
  /** By default the current folder. */
  cwd?: string | undefined;
  /** Brings it in front of the person. Outside tmux that lasts until they detach. */
  go?: boolean | undefined;
}

export interface StartedSession {
  /** Null while the agent asks something first, such as whether to trust its folder. */
  sessionId: string | null;
  name: string | null;
  agent: string;
  cwd: string;
  /** Null without a worktree of its own. */
  branch: string | null;
  /** Uncommitted changes that its worktree lacks. */
  leftOut: string[];
  tmux: TmuxPane;
  /** Where it is, and how to get there. */
  message: string;
}

export const startSession = action(
  'start a session',
  async (request: NewSession = {}): Promise<StartedSession> => {
    const { name, worktree, go, from } = request;
    const agent = agentNamed(request.agent ?? usualAgent());
    if (request.prompt !== undefined) checkPrompt(request.prompt);
    if (from !== undefined && worktree)
      throw new UsageError('A new worktree would lack the work that --from carries on.');
    const carried = from === undefined ? undefined : carryOn(from, request.prompt);
    const prompt = carried?.prompt ?? request.prompt;
    const folder = resolve(carried?.cwd ?? request.cwd ?? '.');
    if (!agent.startArguments) throw new UsageError(`belay cannot start ${agent.title}.`);
    if (!existsSync(folder)) throw new BelayError(`The folder ${tildePath(folder)} is gone.`);
    if (name !== undefined) checkName(name);
    await requireTmux();

    const words = isExcluded(folder) ? '' : slugOf(prompt ?? '');
    const label = name ?? `${words || 'work'}-${randomBytes(2).toString('hex')}`;
    const { cwd, branch, leftOut } = worktree
      ? await openSessionWorktree(folder, label)
      : { cwd: folder, branch: null, leftOut: [] };
    carried?.claim();
    const { tmux, session } = await openWindow({
      label: name ?? basename(cwd),
      program: agent.program(),
      args: [...(await hookArgumentsFor(agent, cwd)), ...agent.startArguments({ name, prompt })],
      cwd,
      variables: agent.nameVariable ? { [agent.nameVariable]: name } : {},
    });
    if (carried) dismissSession(carried.sessionId);
    const jump = go ? await toPane(tmux, true) : null;
    return {
      sessionId: session?.id ?? null,
      name: session?.name ?? name ?? null,
      agent: agent.name,
      ...{ cwd, branch, leftOut, tmux },
      message: jump?.message ?? describePane(tmux),
    };
  },
);

function checkPrompt(prompt: string): void {
  if (prompt.trim() === '')
    throw new UsageError('The prompt is empty.', 'Give its text, or leave it out.');
  if (Buffer.byteLength(prompt) > PROMPT_BYTES || prompt.includes('\0')) {
    throw new UsageError(
      'A first prompt must be text of at most 100 KB.',
      'Put it in a file, and give the path.',
    );
  }
}

function checkName(name: string): void {
  if (!/^[^-]/.test(name) || name !== oneLine(name.trim(), NAME_LIMIT)) {
    throw new UsageError(
      `"${oneLine(name, 80)}" cannot name a session.`,
      `Use one line of up to ${NAME_LIMIT} characters, with no dash at its start.`,
    );
  }
  const holder = listSessions().find((session) => [session.name, session.seat].includes(name));
  if (holder) {
    throw new BelayError(
      `A session named "${name}" is open already, in ${tildePath(holder.cwd)}.`,
      'Choose another name, or go there with `belay jump`.',
    );
  }
}
