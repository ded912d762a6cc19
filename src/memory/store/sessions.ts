import { isHeadless } from '../../agents/hooks.ts';
import { BelayError } from '../../domain/errors.ts';
import { oneLine } from '../../domain/text.ts';
import type { SqlValue } from '../../os/sqlite.ts';
import { readGivenSettings } from '../../store/config.ts';
import { redact } from '../../store/redact.ts';
import { Forgotten } from './forgotten.ts';
import { openMemoryIfPresent, SESSION_SPAN } from './schema.ts';

export interface StoredSession {
  /** Its number in this store. */
  number: number;
  id: string;
  agent: string;
  project: string;
  /** The folder that it started in. */
  cwd: string;
  /** The latest one; null when HEAD was detached or there was no repository. */
  branch: string | null;
  entrypoint: string | null;
  /** The agent's title, or else the start of the first prompt. */
  title: string | null;
  headless: boolean;
  step: boolean;
  forkedFrom: string | null;
  transcriptPath: string | null;
  startedAt: number;
  lastAt: number;
  /** How often the person spoke in it, not counting what it inherited. */
  prompts: number;
}

const TITLE_LIMIT = 80;
const firstPrompt = (condition: string): string => `(
  SELECT substr(text, 1, 400) FROM entries
  WHERE entries.id BETWEEN number * ${SESSION_SPAN} AND (number + 1) * ${SESSION_SPAN} - 1
    AND kind = 'prompt' AND NOT subagent AND ${condition}
  ORDER BY entries.id LIMIT 1)`;
// A bare command, such as `/init`, says little of what a session was about.
const SAYS_SOMETHING = "(label IS NOT 'command' OR instr(text, ' '))";
/** Some transcripts hold only an agent's bookkeeping, and the user knows no such session. */
export const HAS_ENTRIES = `(indexed_entries > 0 OR EXISTS (SELECT 1 FROM entries
  WHERE entries.id BETWEEN number * ${SESSION_SPAN} AND (number + 1) * ${SESSION_SPAN} - 1))`;
const SELECT = `SELECT number, id, agent, project, cwd, branch, entrypoint, step, forked_from AS forkedFrom,
  transcript AS transcriptPath,
    started_at AS startedAt, last_at AS lastAt, prompts,
    coalesce(title, ${firstPrompt(SAYS_SOMETHING)}, ${firstPrompt('TRUE')}) AS title
  FROM sessions`;

function select(clauses: string, ...values: SqlValue[]): StoredSession[] {
  const rows = openMemoryIfPresent()?.all<StoredSession>(`${SELECT} ${clauses}`, ...values) ?? [];
  return rows.map((row) => ({
    ...row,
    title: row.title && oneLine(row.title.replaceAll('\\\n', ' '), TITLE_LIMIT),
    headless: isHeadless(row.entrypoint ?? undefined),
    step: Boolean(row.step),
  }));
}

export function getStoredSession(id: string): StoredSession | undefined {
  return select('WHERE id = ?', id)[0];
}

export function countStoredSessions(): number {
  const sql = `SELECT count(*) AS count FROM sessions WHERE ${HAS_ENTRIES}`;
  return openMemoryIfPresent()?.get<{ count: number }>(sql)?.count ?? 0;
}

export function storedSessionByNumber(number: number): StoredSession | undefined {
  return select('WHERE number = ?', number)[0];
}

/**
 * The session with this id, unique id prefix or title; undefined if there is none. Throws if there
 * are several.
 */
export function matchStoredSession(name: string): StoredSession | undefined {
  if (!name) return undefined;
  const exact = getStoredSession(name);
  if (exact) return exact;
  const byPrefix = select('WHERE id > ? AND id < ? LIMIT 6', name, `${name}\u{10ffff}`);
  const found = byPrefix.length > 0 ? byPrefix : select('WHERE sessions.title = ? LIMIT 6', name);
  if (found.length <= 1) return found[0];
  const ids = found.map((session) => session.id).join(', ');
  throw new BelayError(`"${name}" matches several sessions: ${ids}.`, 'Give more of the id.');
}

/** A folder or a branch as the store spells it, with its secrets and forgotten texts masked. */
export function asStored(name: string): string {
  const store = openMemoryIfPresent();
  if (!store) return name;
  // Compiling the built-in rules is a tenth of a hook's time, and a name that is stored as it is
  // has passed them.
  const known = `SELECT 1 FROM sessions WHERE project = ?1
    UNION ALL SELECT 1 FROM sessions WHERE number > (SELECT max(number) FROM sessions) - 200
      AND ?1 IN (cwd, branch) LIMIT 1`;
  if (!readGivenSettings().redact && store.get(known, name)) return name;
  return new Forgotten(store).masked(redact(name));
}

/** Latest activity first. Without a project, those of every project. */
export function listStoredSessions(
  filter: { project?: string; since?: number; limit?: number } = {},
): StoredSession[] {
  const { project, since = 0, limit = -1 } = filter;
  const rest = 'last_at >= ? ORDER BY last_at DESC LIMIT ?';
  return project === undefined
    ? select(`WHERE ${rest}`, since, limit)
    : select(`WHERE project = ? AND ${rest}`, asStored(project), since, limit);
}
