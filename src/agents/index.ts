// What belay asks of whichever agent is concerned, or of all together.
import { existsSync } from 'node:fs';
import { BelayError } from '../domain/errors.ts';
import { oneLine, shellQuote } from '../domain/text.ts';
import { findProgram } from '../os/files.ts';
import { isInside } from '../os/paths.ts';
import type { Agent, AgentWith } from './agent.ts';
import {
  describeFile,
  openingOf,
  type SkipFile,
  type StartingPlace,
  type TranscriptFile,
} from './history.ts';
import { AGENTS } from './list.ts';
import type { StatusFile } from './live.ts';

/** Undefined for a seat's command, or a name in an export that a newer belay wrote. */
export function findAgent(name: string | null): Agent | undefined {
  return AGENTS.find((agent) => agent.name === name);
}

export function agentNamed(name = AGENTS[0].name): Agent {
  const agent = findAgent(name);
  if (agent) return agent;
  throw new BelayError(
    `belay knows no agent named "${oneLine(name, 40)}".`,
    `It knows ${AGENTS.map((known) => known.name).join(', ')}.`,
  );
}

export function isInstalled(agent: Agent): boolean {
  const program = agent.program();
  return findProgram(program, program.includes('/') ? '.' : process.env.PATH) !== undefined;
}

/** The first of those that can run a step that is installed. */
export function usualAgent(): string {
  return (AGENTS.find((agent) => agent.steps && isInstalled(agent)) ?? AGENTS[0]).name;
}

/** An installed agent that could take over the work of this one. */
export function standInFor(name: string | null): Agent | undefined {
  return AGENTS.find((agent) => agent.name !== name && agent.steps && isInstalled(agent));
}

export function agentOfModel(model: string): Agent | undefined {
  return AGENTS.find(({ prices }) => prices?.names.test(model));
}

export function agentOfTranscript(path: string): AgentWith<'history'> {
  const readable = AGENTS.filter((agent): agent is AgentWith<'history'> => 'history' in agent);
  return (
    readable.findLast(({ history }) => history.owns(path)) ??
    readable.find(({ history }) =>
      history.opensWith?.test(openingOf(path).replace(/\}\s*\n\{.*/s, '')),
    ) ??
    AGENTS[0]
  );
}

/** False for a transcript that `allTranscripts(place)` gave only because it could not tell. */
export function mayBeOf(place: StartingPlace, path: string): boolean {
  const { startedIn } = agentOfTranscript(path).history;
  if (!startedIn || place.known.includes(path)) return true;
  const cwd = startedIn(path);
  if (!cwd) return false;
  return place.folders.some((folder) => (place.nested ? isInside(folder, cwd) : folder === cwd));
}

export function allTranscripts(place?: StartingPlace, skip?: SkipFile): TranscriptFile[] {
  return AGENTS.flatMap(({ history }) => history?.list(place, skip) ?? []);
}

/** A session's own transcript and those of its subagents. */
export function sessionTranscripts(path: string): TranscriptFile[] {
  const { history } = agentOfTranscript(path);
  if (history.sessionAt) return history.sessionAt(path);
  const own = describeFile(path);
  const others = history.subagents?.filesOf(path) ?? [];
  return own ? [own, ...others] : others;
}

export function isSubagentFile(path: string): boolean {
  return agentOfTranscript(path).history.subagents?.isFile(path) ?? false;
}

export function sessionIdOf(path: string, recorded?: string): string {
  return agentOfTranscript(path).history.sessionIdOf(path, recorded);
}

export function readStatusFiles(): StatusFile[] {
  return AGENTS.flatMap(({ evidence }) => evidence?.statuses() ?? []);
}

/** Null once its transcript is gone. If its folder is gone, it goes on in its project's. */
export function resumeCommand(session: {
  agent: string | null;
  id: string;
  cwd: string;
  project?: string;
  transcriptPath: string | null;
}): string | null {
  const { id, cwd, project, transcriptPath } = session;
  const agent = findAgent(session.agent);
  if (!agent?.resumeArguments || !transcriptPath) return null;
  if (!existsSync(transcriptPath) && !agent.history?.sessionAt?.(transcriptPath).length)
    return null;
  const variables = Object.entries(agent.profileOf?.(transcriptPath) ?? {}).map(([name, value]) =>
    value === undefined ? `env -u ${name}` : `${name}=${shellQuote(value)}`,
  );
  const words = agent.resumeArguments(id, transcriptPath).map(shellQuote);
  const folder = [cwd, project].find((path) => path && existsSync(path));
  const move = folder ? ['cd', shellQuote(folder), '&&'] : [];
  return [...move, ...variables, agent.name, ...words].join(' ');
}

/** Whether this environment is one that a session gave to a command of its own. */
export function isInsideSession(env: NodeJS.ProcessEnv): boolean {
  return AGENTS.some(({ variables }) => variables && env[variables.inside]);
}

export function withoutSessionMarkers(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const isMarker = (name: string): boolean =>
    AGENTS.some(({ variables }) => variables?.markers.test(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isMarker(name)));
}

/** Whether an agent is found, or logs in, by this variable. */
export function reachesAgent(name: string): boolean {
  return AGENTS.some(({ variables }) => variables?.login.test(name));
}

/** It starts with an agent's name. */
export function isAgentVariable(name: string): boolean {
  return AGENTS.some((agent) => name.startsWith(`${agent.name.toUpperCase()}_`));
}

export function privateAgentPaths(): string[] {
  return AGENTS.flatMap((agent) => agent.privatePaths());
}

export function configuresAgent(path: string): boolean {
  return AGENTS.some(({ projectFiles }) => projectFiles?.configures(path));
}

export function isReadByAgent(path: string): boolean {
  return AGENTS.some(({ projectFiles }) => projectFiles?.isRead(path));
}

export function isAgentByProduct(path: string): boolean {
  return AGENTS.some(({ projectFiles }) => projectFiles?.isByProduct(path));
}

export function importsOf(path: string, text: string): string[] {
  return AGENTS.flatMap(({ projectFiles }) => projectFiles?.importsOf?.(path, text) ?? []);
}
