import type { ToolOutcome } from '../../domain/history.ts';
import { asObject, asObjects, asString, type JsonObject } from '../../domain/json.ts';
import { Collector, count, textOfParts, timeOf } from '../collector.ts';
import { subjectOf } from '../tools.ts';
import { hashedProjectOf, placeOf, projectOf } from './files.ts';

interface GeminiState {
  subagent: boolean;
  /** After a compaction, the messages that stay are written again as if they were new. */
  copying?: boolean;
}

const TOOLS = new Map<unknown, string>([
  ['run_shell_command', 'Bash'],
  ['read_file', 'Read'],
  ['replace', 'Edit'],
  ['write_file', 'Write'],
  ['grep_search', 'Grep'],
  ['search_file_content', 'Grep'],
  ['glob', 'Glob'],
  ['google_web_search', 'WebSearch'],
  ['web_fetch', 'WebFetch'],
]);
const OUTCOMES = new Map<unknown, ToolOutcome>([
  ['success', 'ok'],
  ['error', 'failed'],
  ['cancelled', 'refused'],
]);
const ADDED = /^\s*(?:<(?:session|hook)_context>|System: Please continue\.$)/;
const FOLDER = /(?:Workspace Directories:\**\s+- |working in the directory: )(\/.*)/;

function pathsIn({ messages }: JsonObject): string[] {
  return asObjects(messages)
    .flatMap(({ toolCalls }) => asObjects(toolCalls))
    .flatMap(({ args }) => Object.values(asObject(args) ?? {}))
    .flatMap((value) => /^\/.{1,1000}$/.exec(asString(value) ?? '')?.[0] ?? []);
}

/** A message is written again, whole, each time that it gains tokens, calls or results. */
export class GeminiReader extends Collector<GeminiState> {
  readonly #path: string;
  /** What has been kept of the latest message. */
  readonly #kept = new Set<string>();

  constructor(carry: unknown, path: string) {
    super(carry, { subagent: placeOf(path)?.parent !== undefined });
    this.#path = path;
  }

  add(record: JsonObject): void {
    const { facts, own } = this;
    if (record.type !== undefined) this.#message(record);
    else if (record.$set || record.$patch) {
      const { summary, messages } = asObject(record.$set) ?? {};
      // Versions 0.44 to 0.63 now and then write the whole conversation again.
      for (const message of asObjects(messages))
        if (timeOf(message.timestamp) > this.at) this.#message(message);
      if (record.$patch || messages) own.copying = false;
      if (!own.subagent) facts.title = asString(summary) ?? facts.title;
    } else if (record.$rewindTo) {
      this.happened(undefined);
      this.rewindTo(`${record.$rewindTo}`);
    } else if (record.sessionId) {
      facts.sessionId ??= asString(record.sessionId);
      facts.cwd ??= projectOf(this.#path) ?? hashedProjectOf(this.#path, pathsIn(record));
      facts.startedAt ??= timeOf(record.startTime) || undefined;
      if (!own.subagent) facts.title = asString(record.summary) ?? facts.title;
      for (const message of asObjects(record.messages)) this.#message(message);
    } else this.unknown(Object.keys(record)[0]?.replace(/^\$/, ''));
  }

  #message(message: JsonObject): void {
    const { type, timestamp } = message;
    const id = `${message.id ?? timestamp}`;
    if (!this.#kept.has(id)) this.#kept.clear();
    if (type === 'user') this.#user(id, message);
    else if (type === 'gemini') {
      // One with parts and no model is the program's own, or a copy.
      if (!message.model && Array.isArray(message.content) && !message.tokens) return;
      this.own.copying = false;
      this.happened(timestamp);
      this.#response(id, message);
    } else if (type === 'info' && message.content === 'Request cancelled.') {
      this.happened(timestamp);
      this.mark(id, 'interrupt');
    } else if (type !== 'info' && type !== 'warning' && type !== 'error') this.unknown(type);
  }

  #user(id: string, { content, displayContent, timestamp }: JsonObject): void {
    const shown = displayContent ?? content;
    const parts = typeof shown === 'string' ? [{ text: shown }] : asObjects([shown].flat());
    this.facts.cwd ??= FOLDER.exec(ADDED.test(`${parts[0]?.text}`) ? textOfParts(parts) : '')?.[1];
    const said = textOfParts(parts.filter(({ text }) => !ADDED.test(`${text}`)));
    if (!said || this.own.copying || parts.some((part) => 'functionResponse' in part)) return;
    this.happened(timestamp);
    if (/^(?:<scratchpad>.*)?\s*<state_snapshot>/s.test(said)) {
      this.own.copying = true;
      this.mark(id, 'compaction');
    } else if (this.#isNew(id)) {
      this.turn(id);
      this.prompt(id, said.split('\n--- Content from referenced files ---', 1)[0] ?? '');
    }
  }

  #response(id: string, { content, model, tokens, toolCalls }: JsonObject): void {
    this.#isNew(id);
    const text = textOfParts(asString(content) ?? asObjects(content).filter((one) => !one.thought));
    if (text && this.#isNew('reply')) this.reply(id, text);
    const used = asObject(tokens);
    if (used && this.#isNew('tokens')) {
      this.used(`gemini ${id} ${this.at}`, model, {
        input: count(used.input) + count(used.tool) - count(used.cached),
        output: count(used.output) + count(used.thoughts),
        cacheRead: used.cached,
      });
    }
    for (const [index, call] of asObjects(toolCalls).entries())
      this.#call(`${id} ${call.id ?? index}`, call);
  }

  #call(id: string, { name, args, status, result }: JsonObject): void {
    const input = asObject(args) ?? {};
    const tool = TOOLS.get(name) ?? `${name}`;
    if (this.#isNew(id)) {
      const todos = name === 'write_todos' && asObjects(input.todos);
      if (!todos) this.call(id, tool, input.absolute_path ?? subjectOf(tool, input));
      else
        this.todos(
          id,
          todos.map((todo) => ({ status: todo.status, content: todo.description })),
        );
    }
    const outcome = OUTCOMES.get(status);
    if (!outcome) return;
    const { output, error } =
      asObject(asObject(asObjects(result)[0]?.functionResponse)?.response) ?? {};
    const printed = tool === 'Bash' ? (asString(output ?? error) ?? '') : '';
    const frame = /^(?:<\/?untrusted_context>|(?:Exit Code|Process Group PGID): .*|Output: )/gm;
    const failed = /^Exit Code: [1-9]/m.test(printed.slice(-300));
    this.result(id, failed ? 'failed' : outcome, printed.replace(frame, ''));
  }

  #isNew(part: string): boolean {
    return this.#kept.size < this.#kept.add(part).size;
  }
}
