import { agentNamed, readStatusFiles } from '../agents/index.ts';
import type { StatusFile } from '../agents/live.ts';
import {
  ancestorsOf,
  identify,
  isGoneFromContainer,
  machineId,
  type ProcessId,
  type ProcessInfo,
  pidNamespace,
  readProcesses,
} from '../os/process.ts';
import { type Liveness, latestAt } from './evidence.ts';
import { type HookOrigin, readRecords, readSightings, type Sighting } from './records.ts';
import { listSeats, type Seat } from './seats.ts';

/** A session that some source knows of, matched with the process that has it. */
export interface Candidate {
  id: string;
  agent: string;
  pid: number | null;
  liveness: Liveness;
  /** Set while it lives on this machine. */
  process: ProcessId | undefined;
  statusFile: StatusFile | undefined;
  origin: HookOrigin | undefined;
  seat: Seat | undefined;
  lastSignAt: number;
  /** Changes when its hook records do. */
  recordsSum: number;
}

type ProcessTable = Map<number, ProcessInfo>;

const ELSEWHERE: Liveness = {
  is: 'uncheckable',
  why: 'its process is in another container, and cannot be checked',
};

const ON_ANOTHER_MACHINE: Liveness = {
  is: 'uncheckable',
  why: 'its process is on another machine, and cannot be checked',
};

/** Every session in a status file or a hook record, and the seats that have no session. */
export function findCandidates(now: number): { candidates: Candidate[]; bareSeats: Seat[] } {
  const files = readStatusFiles();
  const sightings = readSightings();
  const seats = listSeats({ history: true, now });
  const processes = readProcesses([
    ...files.map(({ pid }) => pid),
    ...sightings.flatMap(({ origin }) => origin.pid ?? []),
  ]);
  const livenesses = new Map(files.map((file) => [file, fromFile(file, processes)]));
  const livenessOfFile = (file: StatusFile): Liveness => livenesses.get(file) as Liveness;
  const liveFiles = files.filter((file) => livenessOfFile(file).is !== 'gone');

  const fileOf = new Map<string, StatusFile>();
  // A session that was resumed may have a dead process's file too: the living one, then the latest,
  // speaks for it.
  const byTime = (a: StatusFile, b: StatusFile): number => a.statusAt - b.statusAt;
  for (const file of [...files.toSorted(byTime), ...liveFiles.toSorted(byTime)])
    fileOf.set(file.sessionId, file);
  const sightingOf = new Map(sightings.map((sighting) => [sighting.sessionId, sighting]));
  const isSuperseded = supersededAmong(sightings);

  const candidates = [...new Set([...fileOf.keys(), ...sightingOf.keys()])].map((id): Candidate => {
    const sighting = sightingOf.get(id);
    const found = fileOf.get(id);
    const outdated =
      found &&
      livenessOfFile(found).is === 'gone' &&
      sighting &&
      isOfAnotherProcess(sighting.origin, found) &&
      sighting.at > found.statusAt;
    const statusFile = outdated ? undefined : found;
    const pid = statusFile?.pid || (sighting?.origin.pid ?? null);
    const seat =
      seats.find((seat) => seat.sessionId === id) ?? seats.find((seat) => wraps(seat, statusFile));
    let liveness = statusFile
      ? livenessOfFile(statusFile)
      : fromHooks(sighting as Sighting, processes, liveFiles, isSuperseded);
    if (liveness.is === 'uncheckable' && seat) liveness = fromSeat(seat);
    const here = liveness.is === 'alive' || liveness.is === 'suspended';
    return {
      id,
      agent: statusFile?.agent ?? (sighting as Sighting).origin.agent,
      pid,
      liveness,
      process: here && pid && seat?.checkable !== false ? processes.get(pid) : undefined,
      statusFile,
      origin: sighting?.origin,
      // A session that has been resumed outside its old seat is no longer in it.
      seat: here && seat?.verdict.state === 'ended' ? undefined : seat,
      lastSignAt: Math.max(statusFile?.statusAt ?? 0, sighting?.at ?? 0),
      recordsSum: sighting?.sum ?? 0,
    };
  });
  const isLatest = (seat: Seat, index: number): boolean => seats[index - 1]?.name !== seat.name;
  const taken = new Set(
    candidates.filter(({ liveness }) => liveness.is !== 'moved-on').map(({ seat }) => seat),
  );
  return {
    candidates,
    bareSeats: seats.filter((seat, index) => isLatest(seat, index) && !taken.has(seat)),
  };
}

/**
 * A living process says that it is idle. Then its state does not depend on the time, and the
 * transcript adds only how the last turn ended.
 */
export function isAtRest({ liveness, statusFile }: Candidate): boolean {
  return liveness.is === 'alive' && statusFile?.status.is === 'idle';
}

export function transcriptOf({ id, agent, statusFile, origin }: Candidate): string | null {
  const cwd = statusFile?.cwd || origin?.cwd || '';
  const told = statusFile?.transcriptPath ?? origin?.transcriptPath;
  return told ?? agentNamed(agent).evidence?.findTranscript(id, cwd) ?? null;
}

/** A file may name no process once that is gone. Any other here would then have taken it over. */
function isOfAnotherProcess({ pid, namespace }: HookOrigin, file: StatusFile): boolean {
  return file.pid ? pid !== file.pid : namespace !== pidNamespace();
}

function check(
  processes: ProcessTable,
  pid: number,
  start: string | null | undefined,
  namespace: string | undefined,
): Liveness {
  if (namespace && namespace !== pidNamespace()) return ELSEWHERE;
  const found = processes.get(pid);
  const squeezed = (text: string | null): string | undefined => text?.replace(/ +/g, ' ');
  if (!found || (start !== undefined && squeezed(found.start) !== squeezed(start)))
    return { is: 'gone' };
  return { is: found.suspended ? 'suspended' : 'alive' };
}

function fromFile(
  { pid, procStart, namespace, machine, startedAt, left }: StatusFile,
  processes: ProcessTable,
): Liveness {
  const liveness = check(processes, pid, procStart, namespace);
  if (left && liveness.is === 'alive') return { is: 'moved-on' };
  if (liveness.is === 'gone' && machine && machine !== machineId()) return ON_ANOTHER_MACHINE;
  return liveness === ELSEWHERE && procStart && isGoneFromContainer(procStart, startedAt)
    ? { is: 'gone' }
    : liveness;
}

function fromHooks(
  sighting: Sighting,
  processes: ProcessTable,
  liveFiles: StatusFile[],
  isSuperseded: (sighting: Sighting) => boolean,
): Liveness {
  const { pid, start, namespace } = sighting.origin;
  if (!pid)
    return {
      is: 'uncheckable',
      why: `${agentNamed(sighting.origin.agent).title} did not tell its hooks which process it is`,
    };
  const liveness = check(processes, pid, start, namespace);
  if (liveness.is === 'gone') return liveness;
  // A container's end kills the hook that would report it. But Claude Code removes its status file
  // as it exits, and a transcript in our folder shows that we would see that file.
  const { agent, transcriptPath } = sighting.origin;
  const isShared = (): boolean =>
    Boolean(transcriptPath && agentNamed(agent).evidence?.sharesFolder?.(transcriptPath));
  if (liveness === ELSEWHERE && !liveFiles.some((file) => file.pid === pid) && isShared())
    return { is: 'gone' };
  // Every open session of such a process has a status, and this one has none.
  if (sighting.origin.shared) return isShared() ? { is: 'gone' } : liveness;
  const inFile = liveFiles.some(
    (file) => file.pid === pid && (file.namespace ?? namespace) === namespace,
  );
  return inFile || isSuperseded(sighting) ? { is: 'moved-on' } : liveness;
}

/** Whether a session's process has since taken up another. No records are read twice. */
function supersededAmong(sightings: Sighting[]): (sighting: Sighting) => boolean {
  const times = new Map<Sighting, number>();
  const takenUpAt = (one: Sighting): number => {
    if (!times.has(one)) times.set(one, latestAt(readRecords(one.sessionId), 'start'));
    return times.get(one) as number;
  };
  return (sighting) =>
    sightings.some(
      (other) =>
        other !== sighting &&
        other.origin.pid === sighting.origin.pid &&
        other.origin.start === sighting.origin.start &&
        takenUpAt(other) > takenUpAt(sighting),
    );
}

function fromSeat({ verdict }: Seat): Liveness {
  if (verdict.state === 'unknown') return { is: 'uncheckable', why: verdict.because };
  return { is: verdict.state === 'alive' ? 'alive' : 'gone' };
}

function wraps({ child, verdict }: Seat, file: StatusFile | undefined): boolean {
  if (!file || !child) return false;
  if (!file.screenPid) return child.pid === file.pid && child.start === file.procStart;
  // No hook in a daemon can tell its session's seat, so that goes by the terminal's process.
  if (verdict.state !== 'alive') return false;
  const line = [identify(file.screenPid), ...ancestorsOf(file.screenPid)];
  return line.some((one) => one?.pid === child.pid && one.start === child.start);
}
