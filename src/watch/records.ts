import type { HookCaller, HookEvent } from '../agents/hooks.ts';
import { agentNamed } from '../agents/index.ts';
import type { StatusFile } from '../agents/live.ts';
import { requestKind, summariseRequest } from '../agents/tool-request.ts';
import { keyOf } from '../domain/entry.ts';
import type { BlockedOn, SessionTerminal } from '../domain/session.ts';
import { DAY_MS } from '../domain/time.ts';
import { identify, pidNamespace, readArguments } from '../os/process.ts';
import { openStore, openStoreIfPresent, type Store } from '../store/database.ts';
import { exclusions, isExcluded } from '../store/excluded.ts';
import { withoutForgottenIn } from '../store/forgotten-text.ts';
import { redactValue } from '../store/redact.ts';
import { lastLine, shownText } from './shown-text.ts';
import { watchSchema } from './store.ts';
import { NO_TERMINAL, ownTerminal } from './terminal.ts';

export interface Task {
  id: string;
  type: string;
}

/** What a hook said, reduced to what state needs. Its text is redacted. */
export type Fact =
  | { is: 'start'; source: string; flags?: string[] }
  | { is: 'end'; reason: string }
  | { is: 'stop'; text: string; running: Task[] }
  | { is: 'failure'; text: string }
  | { is: 'request'; on: BlockedOn; text: string; agentId?: string; textKey?: number }
  /** The dialog of the request with this text has closed. */
  | { is: 'answered'; textKey: number }
  | { is: 'form'; text: string }
  | { is: 'form-closed' }
  | { is: 'agent-start' | 'agent-stop'; agentId: string }
  | { is: 'compacting'; manual: boolean };

/** The process that a hook came from. Every record has it, since any other record may be lost. */
export interface HookOrigin {
  agent: string;
  pid: number | null;
  /** Null when the process was gone before its hook ran. */
  start: string | null;
  namespace: string;
  cwd: string;
  transcriptPath: string | null;
  entrypoint: string;
  attended: boolean;
  shared?: boolean;
  terminal: SessionTerminal;
}

export type HookRecord = Fact & { at: number; origin: HookOrigin };

const RECORDS_PER_SESSION = 200;

export const KEEP_ENDED_MS = 7 * DAY_MS;
// Longer than Claude Code keeps a transcript, so that an import can still tell a step's prompt from
// a person's.
const KEEP_STEPS_MS = 90 * DAY_MS;
// More than a time server corrects in one step.
const CLOCK_SLACK_MS = 5 * 60_000;
// Someone waits for a listing, and the next one tries again.
const NAME_WAIT_MS = 200;

export function recordHook(event: HookEvent, caller: HookCaller, at: number): void {
  const told = factOf(event);
  if (!told) return;
  if (told.is === 'start') told.flags = flagsOf(event, caller);
  record('text' in told && isLeftOut(event) ? withoutWords(told) : told, event, caller, at);
}

/** Only /proc tells a flag from the same words inside a prompt. */
function flagsOf(event: HookEvent, { agent, pid, shared }: HookCaller): string[] | undefined {
  if (!pid || shared || process.platform !== 'linux') return undefined;
  const flags = agentNamed(agent).lastingFlags?.(readArguments(pid).slice(0, -1), event.cwd);
  if (!flags?.length || isLeftOut(event)) return undefined;
  return flags.filter((flag) => withoutForgottenIn(redactValue(flag)) === flag);
}

export function recordAnswer(request: HookEvent, caller: HookCaller, at: number): void {
  const told = factOf(request);
  if (told?.is === 'request')
    record({ is: 'answered', textKey: keyOf(told.text) }, request, caller, at);
}

function record(fact: Fact, event: HookEvent, caller: HookCaller, at: number): void {
  const origin: HookOrigin = {
    agent: caller.agent,
    pid: caller.pid ?? null,
    start: (caller.pid && identify(caller.pid)?.start) || null,
    namespace: pidNamespace(),
    cwd: event.cwd.slice(0, 4096),
    transcriptPath: event.transcriptPath?.slice(0, 4096) ?? null,
    entrypoint: caller.entrypoint,
    attended: caller.attended,
    ...(caller.shared && { shared: true }),
    // A driver records its steps' events, and its own terminal is not theirs.
    terminal:
      caller.pid &&
      !caller.shared &&
      agentNamed(caller.agent).hooks?.caller(process.env).pid === caller.pid
        ? ownTerminal(caller.pid)
        : NO_TERMINAL,
  };
  const store = openStore(watchSchema);
  store.transaction(() => {
    const values = [event.sessionId, at, JSON.stringify(fact), JSON.stringify(origin)];
    store.run('INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)', ...values);
    store.run(
      `DELETE FROM records WHERE session_id = ?1
       AND fact NOT LIKE '{"is":"start","source":"startup"%'
       AND at < (SELECT at FROM records WHERE session_id = ?1 ORDER BY at DESC LIMIT 1 OFFSET ?2)`,
      event.sessionId,
      RECORDS_PER_SESSION - 1,
    );
    if (fact.is === 'end' || fact.is === 'stop') sweep(store, at);
  });
}

/** A session that started in an excluded folder may have moved out of it since. */
export function isLeftOut({ sessionId, cwd }: { sessionId: string; cwd?: string }): boolean {
  if (exclusions().length === 0) return false;
  const earlier = readRecords(sessionId).map(({ origin }) => origin.cwd);
  return [...new Set([cwd ?? [], earlier].flat())].some(isExcluded);
}

/** A request keeps a hash, by which its words are found in the transcript. */
function withoutWords(fact: Extract<Fact, { text: string }>): Fact {
  if (fact.is === 'request') return { ...fact, text: '', textKey: keyOf(fact.text) };
  return { ...fact, text: '' };
}

export function factOf(event: HookEvent): Fact | undefined {
  const { agentId } = event;
  switch (event.name) {
    case 'SessionStart':
      return { is: 'start', source: asKeyword(event.source) };
    case 'SessionEnd':
      return { is: 'end', reason: asKeyword(event.reason) };
    case 'Stop':
      return {
        is: 'stop',
        text: lastLine(event.lastMessage),
        running: event.running.slice(0, 200).map(({ id, type }) => ({ id, type })),
      };
    case 'StopFailure':
      if (event.mayRetry) return undefined;
      // A subagent's failure is a tool result to its parent, which goes on.
      return agentId
        ? { is: 'agent-stop', agentId }
        : { is: 'failure', text: shownText(event.message || event.error) };
    case 'PermissionRequest':
      return {
        is: 'request',
        on: requestKind(event.tool),
        text: shownText(summariseRequest(event.tool, event.input)),
        agentId,
      };
    case 'Elicitation':
      return { is: 'form', text: shownText(event.message) };
    case 'ElicitationResult':
      return { is: 'form-closed' };
    case 'SubagentStart':
    case 'SubagentStop':
      return agentId
        ? { is: event.name === 'SubagentStart' ? 'agent-start' : 'agent-stop', agentId }
        : undefined;
    case 'PreCompact':
      return agentId ? undefined : { is: 'compacting', manual: event.trigger === 'manual' };
  }
}

/** The agent's own word needs no redaction, which would cost a starting session 4 ms. */
function asKeyword(text: string): string {
  return /^[a-z_]{0,40}$/.test(text) ? text : shownText(text, 40);
}

/** A session's records, oldest first. */
export function readRecords(sessionId: string): HookRecord[] {
  return readRecordsOf([sessionId]).get(sessionId) ?? [];
}

export function readRecordsOf(sessionIds: readonly string[]): Map<string, HookRecord[]> {
  const sql = `SELECT session_id AS id, at, fact, origin FROM records
    WHERE session_id IN (SELECT value FROM json_each(?)) ORDER BY session_id, at`;
  type Stored = { id: string; at: number; fact: string; origin: string };
  const rows = openStoreIfPresent(watchSchema)?.all<Stored>(sql, JSON.stringify(sessionIds)) ?? [];
  const records = new Map(sessionIds.map((id): [string, HookRecord[]] => [id, []]));
  const origins = new Map<string, HookOrigin>();
  for (const { id, at, fact, origin } of rows) {
    if (!origins.has(origin)) origins.set(origin, JSON.parse(origin));
    records.get(id)?.push(Object.assign(JSON.parse(fact), { at, origin: origins.get(origin) }));
  }
  return records;
}

export interface Sighting {
  sessionId: string;
  at: number;
  origin: HookOrigin;
  /** Of all its records' times. */
  sum: number;
}

/** The latest record of every session that a hook has reported on. */
export function readSightings(): Sighting[] {
  const sql = `SELECT session_id AS sessionId, max(at) AS at, total(at) AS sum, origin
    FROM records GROUP BY session_id`;
  const rows =
    openStoreIfPresent(watchSchema)?.all<Omit<Sighting, 'origin'> & { origin: string }>(sql) ?? [];
  return rows.map((row) => Object.assign(row, { origin: JSON.parse(row.origin) }));
}

/** For an agent that keeps no name, whose session would lose it with its terminal. */
export function keepName({ sessionId, cwd, name }: StatusFile): void {
  const shown = name && shownText(name);
  if (!shown || shown === readKeptName(sessionId) || isLeftOut({ sessionId, cwd })) return;
  const store = openStore(watchSchema);
  const sql = 'INSERT OR REPLACE INTO names VALUES (?, ?, ?, ?)';
  store.unlessBusy(NAME_WAIT_MS, () => store.run(sql, sessionId, shown, cwd, Date.now()));
}

export function readKeptName(sessionId: string): string | undefined {
  const sql = 'SELECT name FROM names WHERE session_id = ?';
  return openStoreIfPresent(watchSchema)?.get<{ name: string }>(sql, sessionId)?.name;
}

/** Notes that the person has seen all that a session did up to `at`. */
export function markSeen(sessionId: string, at: number): void {
  openStore(watchSchema).run('INSERT OR REPLACE INTO seen VALUES (?, ?)', sessionId, at);
}

export function readSeenAt(sessionId: string): number {
  return readSeenOf([sessionId]).get(sessionId) ?? 0;
}

export function readSeenOf(sessionIds: readonly string[]): Map<string, number> {
  const sql = `SELECT session_id AS id, at FROM seen
    WHERE session_id IN (SELECT value FROM json_each(?))`;
  const store = openStoreIfPresent(watchSchema);
  const rows = store?.all<{ id: string; at: number }>(sql, JSON.stringify(sessionIds)) ?? [];
  return new Map(rows.map(({ id, at }) => [id, at]));
}

function sweep(store: Store, now: number): void {
  const sql =
    'SELECT session_id AS id, max(at), origin FROM records GROUP BY session_id HAVING max(at) < ?';
  for (const row of store.all<{ id: string; origin: string }>(sql, now - KEEP_ENDED_MS)) {
    const { pid, start } = JSON.parse(row.origin) as HookOrigin;
    if (!pid || identify(pid)?.start !== start)
      store.run('DELETE FROM records WHERE session_id = ?', row.id);
  }
  store.run(
    'DELETE FROM seen WHERE at < ? AND session_id NOT IN (SELECT session_id FROM records)',
    now - KEEP_ENDED_MS,
  );
  store.run('DELETE FROM steps WHERE at < ?', now - KEEP_STEPS_MS);
  // An open session has no records until its agent's hooks are trusted, so a week is too short.
  store.run(
    'DELETE FROM names WHERE at < ? AND session_id NOT IN (SELECT session_id FROM records)',
    now - KEEP_STEPS_MS,
  );
}

/**
 * How much was recorded before the clock went back, and so sorts after all that has happened since.
 */
export function countFutureRecords(): number {
  const sql = `SELECT (SELECT count(*) FROM records WHERE at > ?1)
    + (SELECT count(*) FROM seen WHERE at > ?1) AS count`;
  const store = openStoreIfPresent(watchSchema);
  return store?.get<{ count: number }>(sql, Date.now() + CLOCK_SLACK_MS)?.count ?? 0;
}

export function dropFutureRecords(): void {
  const store = openStoreIfPresent(watchSchema);
  for (const table of ['records', 'seen'])
    store?.run(`DELETE FROM ${table} WHERE at > ?`, Date.now() + CLOCK_SLACK_MS);
}

/** The sessions that were reported from, or named in, a folder for which `isMeant` holds. */
export function watchedIn(isMeant: (folder: string) => boolean): string[] {
  const sql = `SELECT session_id AS id, origin ->> 'cwd' AS cwd FROM records
    UNION SELECT session_id, cwd FROM names`;
  const rows = openStoreIfPresent(watchSchema)?.all<{ id: string; cwd: string }>(sql) ?? [];
  return [...new Set(rows.filter(({ cwd }) => isMeant(cwd)).map(({ id }) => id))];
}

/** Removes what hooks recorded of these sessions, and their names. */
export function forgetWatched(sessionIds: readonly string[]): void {
  const store = openStoreIfPresent(watchSchema);
  for (const table of ['records', 'names'])
    for (const id of sessionIds) store?.run(`DELETE FROM ${table} WHERE session_id = ?`, id);
}
