import type { ToolOutcome } from '../../domain/history.ts';
import { asObject, asObjects, asString, type JsonObject } from '../../domain/json.ts';
import { Collector, count, textOfParts, timeOf } from '../collector.ts';
import { patchedFiles, subjectOf } from '../tools.ts';

const TOOLS = new Map<unknown, string>([
  ['bash', 'Bash'],
  ['shell', 'Bash'],
  ['read', 'Read'],
  ['edit', 'Edit'],
  ['multiedit', 'Edit'],
  ['write', 'Write'],
  ['grep', 'Grep'],
  ['glob', 'Glob'],
  ['webfetch', 'WebFetch'],
  ['websearch', 'WebSearch'],
  ['task', 'Agent'],
  ['subagent', 'Agent'],
]);
const IGNORED = /^(?:(?:agent|model|location)-switched|synthetic|system|skill)$/;
const IGNORED_PARTS =
  /^(?:reasoning|step-(?:start|finish)|snapshot|patch|file|agent|subtask|retry)$/;

/**
 * Reads versions 1 and 2. A fork's copies get new ids, so a message is known by its time. Sessions
 * that run side by side can share that, so its length counts too, and a subagent's id.
 */
export class OpencodeReader extends Collector<{ subagent?: boolean }> {
  #session: JsonObject = {};

  add(record: JsonObject): void {
    const { type } = record;
    if (type === 'session') this.#describe(record);
    if (type === 'session' || IGNORED.test(`${type}`)) return;
    const time = asObject(record.time) ?? {};
    this.happened(time.created);
    const id = `opencode ${type}${this.own.subagent ? ` ${this.#session.id}` : ''}`;
    if (type === 'user') this.#user(id, record);
    else if (type === 'assistant') this.#assistant(id, record, time.completed !== undefined);
    else if (type === 'compaction') {
      if (record.status === 'completed') this.mark(id, 'compaction');
      this.#usage(record);
    } else if (type === 'shell') {
      this.call(id, 'Bash', record.command, 'person');
      const printed = textOfParts(asObject(record.output)?.output ?? record.output);
      if (time.completed) this.result(id, record.exit ? 'failed' : 'ok', printed);
    } else if (type !== 'idle') this.unknown(type);
    else if (record.outcome === 'interrupted') this.mark(id, 'interrupt');
  }

  #describe(session: JsonObject): void {
    const { facts } = this;
    this.#session = session;
    this.own.subagent = session.subagent === true;
    facts.cwd = asString(session.directory);
    facts.startedAt = timeOf(session.time_created) || undefined;
    if (session.subagent) return;
    facts.forkedFrom = asString(session.fork_session_id);
    if (!/^New session - \d/.test(`${session.title}`)) facts.title = asString(session.title);
  }

  #user(id: string, message: JsonObject): void {
    const parts = asObjects(message.content);
    const typed = parts.filter((part) => part.type === 'text' && !part.synthetic && !part.ignored);
    const text = (asString(message.text) ?? textOfParts(typed)).trim();
    // `opencode run` quotes an argument that has a space.
    const quoted = /^"((?:[^"\\]|\\.)* (?:[^"\\]|\\.)*)"$/s.exec(
      text.length < 1e4 ? text : '',
    )?.[1];
    this.prompt(`${id} ${text.length}`, quoted?.replaceAll('\\"', '"') ?? text);
    for (const { type } of parts) {
      if (type === 'compaction') this.mark(id, 'compaction');
      else if (type !== 'text' && !IGNORED_PARTS.test(`${type}`)) this.unknown(`part:${type}`);
    }
  }

  #assistant(id: string, message: JsonObject, isFinished: boolean): void {
    let texts = 0;
    for (const part of asObjects(message.content)) {
      const { type } = part;
      if (type === 'tool') this.#call(part);
      else if (type === 'text') {
        const isWhole = isFinished || asObject(part.time)?.end;
        const text = textOfParts(part.text).trim();
        if (isWhole && !part.synthetic && message.summary !== true)
          this.reply(`${id} ${texts++} ${text.length}`, text);
      } else if (!IGNORED_PARTS.test(`${type}`)) this.unknown(`part:${type}`);
    }
    if (asObject(message.error)?.name === 'MessageAbortedError') this.mark(id, 'interrupt');
    if (isFinished) this.#usage(message);
  }

  #call(part: JsonObject): void {
    const id = `${part.callID ?? part.id}`;
    const name = part.tool ?? part.name;
    const state = asObject(part.state) ?? {};
    const input = asObject(state.input);
    if (!input || state.status === 'pending' || name === 'todoread') return;
    if (name === 'todowrite') {
      this.todos(
        id,
        asObjects(input.todos).map(({ status, content }) => ({ status, content })),
      );
      return;
    }
    const patched = patchedFiles(asString(input.patchText) ?? '');
    const tool = patched.length > 0 ? 'Edit' : (TOOLS.get(name) ?? `${name}`);
    const subjects = patched.length > 0 ? patched : [input.filePath ?? subjectOf(tool, input)];
    const error = asString(asObject(state.error)?.message ?? state.error) ?? '';
    for (const [index, subject] of subjects.entries()) {
      this.call(`${id} ${index}`, tool, subject);
      const printed = textOfParts(state.output ?? state.content) || error;
      this.result(`${id} ${index}`, outcomeOf(state, error), printed);
    }
  }

  #usage({ tokens, cost, modelID, model }: JsonObject): void {
    const used = asObject(tokens);
    // What is older than its session is a fork's copy.
    if (!used || this.at < timeOf(this.#session.time_created)) return;
    this.used(`${this.#session.id} ${this.at}`, modelID ?? asObject(model)?.id, {
      input: used.input,
      output: count(used.output) + count(used.reasoning),
      cacheRead: asObject(used.cache)?.read,
      cacheWrite: asObject(used.cache)?.write,
      usd: cost,
    });
  }
}

function outcomeOf({ status, metadata }: JsonObject, error: string): ToolOutcome {
  if (status === 'completed') return asObject(metadata)?.exit ? 'failed' : 'ok';
  if (status !== 'error') return 'unknown';
  return /\buser (?:has )?(?:rejected|declined|dismissed)/i.test(error) ? 'refused' : 'failed';
}
