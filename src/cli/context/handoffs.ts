import { callerSession } from '../../attend/authority.ts';
import { isHeadless } from '../../claude/hook-caller.ts';
import { BUDGET, give } from '../../memory/context/given.ts';
import { placeOf, writeHandoff } from '../../memory/context/start.ts';
import { type Handoff, obstacleTo } from '../../memory/handoff/choose.ts';
import { BY_HAND } from '../../memory/handoff/claims.ts';
import {
  claimHandoff,
  handoffOf,
  isOpen,
  lookAtProcesses,
  type Processes,
  type Taker,
} from '../../memory/handoff/handoffs.ts';
import { catchUp } from '../../memory/ingest/catch-up.ts';
import { findStoredSession } from '../../memory/ingest/find.ts';
import { listStoredSessions } from '../../memory/store/sessions.ts';
import { BelayError } from '../../system/errors.ts';
import { tildePath } from '../../system/paths.ts';
import { projectOf } from '../../system/project.ts';
import { oneLine, shortDuration, shortId } from '../../system/text.ts';
import { DAY_MS } from '../../system/time.ts';
import { isStep } from '../../watch/steps.ts';
import { paint, print, printJson } from '../output.ts';
import { table } from '../table.ts';

const LISTED_MS = 7 * DAY_MS;

export function listHandoffs(options: { all?: boolean; allProjects?: boolean; json?: boolean }): void {
  const place = placeOf(process.cwd(), Date.now());
  const handoffs = recentHandoffs(options.allProjects).filter((handoff) => options.all || isWaiting(handoff));
  if (options.json) {
    printJson({
      handoffs: handoffs.map((handoff) => ({ ...describe(handoff), offered: !obstacleTo(handoff, place) })),
    });
    return;
  }
  if (handoffs.length === 0) {
    print('No handoff is waiting.');
    return;
  }
  const rows = handoffs.map((handoff) => [
    shortId(handoff.session.id),
    `${shortDuration(place.now - handoff.endedAt)} ago${handoff.ending === 'killed' ? ', killed' : ''}`,
    oneLine(tildePath(handoff.session.cwd), 60),
    oneLine(handoff.session.branch ?? '-', 30),
    obstacleTo(handoff, place) ?? 'offered here',
    oneLine(handoff.session.title ?? '', 60),
  ]);
  const [heading = '', ...lines] = table([['SESSION', 'ENDED', 'FOLDER', 'BRANCH', 'STATE', 'TITLE'], ...rows]);
  print([paint('dim', heading), ...lines].join('\n'));
}

export function showHandoff(name: string | undefined, { json }: { json?: boolean }): void {
  printHandoff(findHandoff(name), json);
}

export function takeHandoff(name: string | undefined, { json }: { json?: boolean }): void {
  const processes = lookAtProcesses(Date.now());
  const taker = whoTakes(processes);
  const handoff = findHandoff(name);
  if (handoff.takenBy !== taker.sessionId || taker.sessionId === BY_HAND) {
    if (!claimHandoff(handoff, taker, processes)) {
      const id = shortId(handoff.session.id);
      const by = handoff.takenBy ? ` by session ${shortId(handoff.takenBy)}` : '';
      throw new BelayError(`The handoff of ${id} was already taken${by}.`, `\`belay handoff show ${id}\` prints it.`);
    }
  }
  printHandoff({ ...handoff, takenBy: taker.sessionId }, json);
}

function whoTakes(processes: Processes): Taker {
  const caller = callerSession();
  if (!caller) return { sessionId: BY_HAND, process: undefined };
  const session = processes.get(caller.sessionId ?? '');
  const headless = isHeadless(session?.statusFile?.entrypoint ?? session?.origin?.entrypoint);
  if (session && !caller.runId && !headless && !isStep(session.id))
    return { sessionId: session.id, process: session.process };
  throw new BelayError(
    "Only a person's session can take a handoff.",
    '`belay handoff show` prints one without taking it.',
  );
}

function isWaiting({ takenBy, ending }: Handoff): boolean {
  return takenBy === undefined && ending !== 'cleared';
}

function recentHandoffs(allProjects = false): Handoff[] {
  const project = projectOf(process.cwd());
  const since = Date.now() - LISTED_MS;
  catchUp({ folder: process.cwd(), since });
  catchUp(allProjects ? 'all' : { project });
  const processes = lookAtProcesses(Date.now());
  return listStoredSessions(allProjects ? { since } : { project, since })
    .flatMap((session) => handoffOf(session, processes) ?? [])
    .sort((a, b) => b.endedAt - a.endedAt);
}

function findHandoff(name: string | undefined): Handoff {
  if (name === undefined) {
    const waiting = recentHandoffs().filter(isWaiting);
    const offered = waiting.filter((handoff) => !obstacleTo(handoff, placeOf(process.cwd(), Date.now())));
    const [only, another] = offered.length > 0 ? offered : waiting;
    if (only && !another) return only;
    const problem = only ? 'Several handoffs are waiting.' : 'No handoff is waiting in this project.';
    throw new BelayError(problem, 'Name a session: `belay handoff list --all` shows them.');
  }
  const session = findStoredSession(name);
  // Whether a claim holds depends on what its taker has done.
  catchUp({ project: session.project });
  const processes = lookAtProcesses(Date.now());
  const handoff = handoffOf(session, processes);
  if (handoff) return handoff;
  const id = shortId(session.id);
  const why = isOpen(session.id, processes) ? 'is still open' : 'is not one in which a person spoke';
  throw new BelayError(`Session ${id} ${why}, so it has no handoff.`, `\`belay brief ${id}\` prints its brief.`);
}

function printHandoff(handoff: Handoff, json: boolean | undefined): void {
  const text = give([{ text: writeHandoff(handoff, BUDGET), label: '' }]).context;
  if (json) printJson({ ...describe(handoff), text });
  else print(text);
}

function describe({ session, endedAt, ending, takenBy }: Handoff): object {
  const { id, title, project, cwd, branch } = session;
  const taken = takenBy !== undefined;
  return {
    id,
    title,
    project,
    cwd,
    branch,
    endedAt: new Date(endedAt).toISOString(),
    ending,
    taken,
    takenBy: takenBy || null,
  };
}
