// belay names tools as Claude Code does. Another agent's folder gives its calls these names.

import type { Entry } from '../domain/entry.ts';
import { asObjects, asString, type JsonObject } from '../domain/json.ts';
import { plainText } from '../domain/text.ts';
import { redact } from '../store/redact.ts';

const COMMANDS = new Set(['Bash', 'PowerShell']);
const EDITS = new Set(['Edit', 'MultiEdit', 'Write', 'NotebookEdit']);
const BOOKKEEPING = /^(?:Todo(?:Write|Read)|Task(?:Create|Update|List|Get)|ToolSearch)$/;
const STATUSES = new Set(['', 'pending', 'in_progress', 'completed']);
/** The fields that say what a call is about, the most telling first. */
export const SUBJECTS = 'command file_path notebook_path url query pattern path skill'.split(' ');

/**
 * Whether a tool line's text is a shell command, the path of a file that it changes, or something
 * else.
 */
export function actionOf(tool: string): 'command' | 'edit' | 'other' {
  if (COMMANDS.has(tool)) return 'command';
  return EDITS.has(tool) ? 'edit' : 'other';
}

/** False for a name that somebody chose, such as an MCP tool's, which may have to be forgotten. */
export function isBuiltIn(tool: string): boolean {
  return /^[A-Z][A-Za-z]*$/.test(tool);
}

/** What a call is about, such as its command or path. Undefined for a tool that gets no line. */
export function subjectOf(tool: string, input: JsonObject): string | undefined {
  if (BOOKKEEPING.test(tool)) return undefined;
  const values = [...SUBJECTS, 'description'].map((field) => input[field]);
  return values.find((value) => typeof value === 'string') ?? '';
}

/** The files that a patch of the form `*** Begin Patch` names. */
export function patchedFiles(patch: string): string[] {
  const headings = patch.matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm);
  return [...headings].map(([, path = '']) => path.trim());
}

export interface Todo {
  text: string;
  /** `pending`, `in_progress` or `completed`. */
  status: string;
}

// Todos are stored as lines of tab-separated fields. Some secrets are known by their line breaks,
// so those go last.
function field(value: unknown): string {
  const text = asString(value) ?? '';
  return STATUSES.has(text) ? text : redact(plainText(text)).replace(/[\t\n\r]+/g, ' ');
}

export function todosText(input: JsonObject): string | undefined {
  if (!Array.isArray(input.todos)) return undefined;
  return asObjects(input.todos)
    .map((todo) => `${field(todo.status)}\t${field(todo.content)}`)
    .join('\n');
}

export function taskText(id: unknown, status: unknown, subject: unknown): string {
  return `${typeof id === 'number' ? id : field(id)}\t${field(status)}\t${field(subject)}`;
}

/** The todo list as it stands after these entries. A subagent's own list is not the session's. */
export function foldTodos(entries: readonly Entry[]): Todo[] {
  const list = entries.findLast((entry) => entry.kind === 'todos' && !entry.subagent)?.text ?? '';
  const todos = list.split('\n').map((line): Todo => {
    const [status = '', text = ''] = line.split('\t');
    return { text, status };
  });
  const tasks = new Map<string, Todo>();
  for (const entry of entries) {
    if (entry.kind !== 'task') continue;
    const [id = '', status, text] = entry.text.split('\t');
    const before = tasks.get(id);
    tasks.set(id, {
      text: text || before?.text || '',
      status: status || before?.status || 'pending',
    });
  }
  return [...todos, ...tasks.values()].filter((todo) => todo.text && todo.status !== 'deleted');
}

const READ_ONLY = ['Read', 'Grep', 'Glob', 'WebFetch', 'WebSearch', 'ToolSearch', 'TodoWrite'];

/**
 * Whether a session that has only these built-in tools cannot change a file. Undefined means all
 * tools.
 */
export function areReadOnly(tools: readonly string[] | undefined): boolean {
  return tools?.every((tool) => READ_ONLY.includes(tool)) ?? false;
}
