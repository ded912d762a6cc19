// A transcript of Codex says most things twice: as the model saw them (`response_item`), and as the
// person did (`event_msg`). Only the latter tell the person's words from what Codex adds to them.
import {
  asObject,
  asObjects,
  asString,
  type JsonObject,
  parseObject,
} from '../../../domain/json.ts';
import { Collector, count, TURNS_KEPT, textOfParts, timeOf } from '../../collector.ts';
import { linesOfCall, linesOfItem, outcomeOfItem, planOf, readOutput } from './calls.ts';
import { fieldOfHead, findBeside, followsRewind, recordsOf, titleOf } from './files.ts';

interface CodexState {
  /** The file's own, once its first record is read. */
  thread?: string;
  /** The earliest session that its records were copied from. */
  origin?: string;
  subagent?: boolean;
  /** Records before this one are a copy of the parent's. */
  firstOrdinal?: number;
  /** It records finished items. Older ones have only the model's calls. */
  paginated?: boolean;
  /** It records each response's usage. Older ones have only running totals. */
  itemised?: boolean;
  /** It has events. Until one comes, the model's view has to do, and `said` if it had a prompt. */
  evented?: boolean;
  said?: boolean;
  /** The time given to the latest record, in a file whose records have none. */
  unwrappedAt?: number;
  model?: string | undefined;
  fast?: boolean;
  /** When its latest prompts came. */
  turns?: number[];
}

const words = (text: string): Set<unknown> => new Set(text.split(/\s+/));
const IGNORED = words(`world_state dynamic_tools_updated security_risk_score realtime_item
  inter_agent_communication inter_agent_communication_metadata id_allocation`);
const IGNORED_EVENTS = words(`task_started task_complete turn_started turn_complete error warning
  agent_reasoning agent_reasoning_raw_content context_compacted entered_review_mode item_started
  exited_review_mode undo_completed exec_command_end patch_apply_end mcp_tool_call_end
  web_search_end image_generation_end view_image_tool_call thread_goal_updated thread_name_updated
  sub_agent_activity guardian_assessment dynamic_tool_call_request dynamic_tool_call_response
  collab_agent_spawn_end collab_agent_interaction_end collab_waiting_end collab_close_end
  collab_resume_end`);
const IGNORED_ITEMS = words(`Reasoning ContextCompaction FunctionCallOutput ImageGeneration Sleep
  EnteredReviewMode ExitedReviewMode Extension`);
const IGNORED_RESPONSES = words(`reasoning additional_tools agent_message compaction other
  compaction_summary context_compaction compaction_trigger ghost_snapshot configuration_update
  tool_search_call tool_search_output image_generation_call`);
const ADDED =
  /^\s*(?:<\/?(?:[a-z]+_[a-z_]+|image|skill|permissions)[ >]|# AGENTS\.md instructions)/;
const FOLDER = /(?:<cwd>|Current working directory: )([^<\n]+)/;
const LINES_OF_A_CALL = 50;

export class RolloutReader extends Collector<CodexState> {
  readonly #path: string;
  /** The files whose start is being read as this one's past. */
  readonly #bases: string[] = [];
  #questions: JsonObject[] = [];

  constructor(carry: unknown, path: string) {
    super(carry, {});
    this.#path = path;
    // All files share one buffer, so another cannot be read from within `add`.
    const hasPast = !carry && (followsRewind(path) || fieldOfHead(path, 'forked_from_id'));
    const [first] = hasPast ? recordsOf(path) : [];
    const meta = asObject(first?.payload);
    if (!meta) return;
    this.#meta(meta, first?.timestamp);
    const base = this.own.subagent ? undefined : asObject(meta.history_base);
    if (base && followsRewind(path)) this.#rewound(base, first?.timestamp);
    else if (base) this.#inherit(base);
  }

  add(record: JsonObject): void {
    const { type, timestamp, ordinal, payload } = record;
    const body = asObject(payload);
    if (IGNORED.has(type) || count(ordinal) < (this.own.firstOrdinal ?? 0)) return;
    if (!body) this.#unwrapped(record);
    else if (type === 'session_meta') this.#meta(body, timestamp);
    else if (type === 'turn_context') this.own.model = asString(body.model) ?? this.own.model;
    else if (type === 'event_msg') this.#event(body, timestamp);
    else if (type === 'response_item') this.#response(body, timestamp);
    else if (type === 'compacted') {
      this.happened(timestamp);
      this.mark('codex', 'compaction');
    } else if (type === 'token_usage_record') {
      this.own.itemised = true;
      // Some providers give no id, or the same one each time.
      const total = asObject(body.thread_token_usage)?.total_tokens ?? timestamp;
      this.#usage(`${body.thread_id} ${body.response_id} ${total}`, body, body.usage, timestamp);
    } else this.unknown(type);
  }

  override take(): ReturnType<Collector<CodexState>['take']> {
    if (!this.own.subagent) this.facts.title = asString(titleOf(this.#path));
    return super.take();
  }

  /** A record of the past is counted in its own file. */
  protected override unknown(kind: unknown): void {
    if (this.#bases.length === 0) super.unknown(kind);
  }

  /** Until September 2025, a heading was followed by only what the model saw, with no times. */
  #unwrapped(record: JsonObject): void {
    const { type, id, timestamp, role, content } = record;
    if (this.own.thread === undefined && type === undefined && id && timestamp) {
      this.#meta(record, timestamp);
      this.own.unwrappedAt = timeOf(timestamp);
    } else if (this.own.unwrappedAt === undefined) this.unknown(type);
    else if (record.record_type !== 'state') {
      const text = role === 'user' ? textOfParts(content) : '';
      if (text.startsWith('<environment_context>')) this.facts.cwd ??= FOLDER.exec(text)?.[1];
      // An entry is known by its time, so each needs its own.
      this.#response(record, ++this.own.unwrappedAt);
    }
  }

  #meta(meta: JsonObject, timestamp: unknown): void {
    const { own, facts } = this;
    const id = asString(meta.id) ?? '';
    own.origin = id;
    if (own.thread !== undefined) return;
    own.thread = id;
    const source = asObject(asObject(meta.source)?.subagent);
    const parent = asString(
      meta.parent_thread_id ?? asObject(source?.thread_spawn)?.parent_thread_id,
    );
    const root = parent && meta.session_id !== id ? asString(meta.session_id) : undefined;
    facts.sessionId = root ?? parent ?? id;
    facts.cwd = asString(meta.cwd);
    facts.branch = asString(asObject(meta.git)?.branch);
    own.subagent = parent !== undefined;
    if (!parent) {
      const attended =
        meta.source === undefined || meta.source === 'cli' || meta.source === 'vscode';
      facts.entrypoint = attended && meta.originator !== 'codex_exec' ? 'cli' : 'sdk-codex';
      facts.forkedFrom = asString(meta.forked_from_id);
    }
    facts.startedAt = timeOf(timestamp) || undefined;
    own.paginated = meta.history_mode === 'paginated';
    own.firstOrdinal = count(meta.subagent_history_start_ordinal);
  }

  /** A fork's file only points to its past, which is read as if it had been copied. */
  #inherit(base: JsonObject): void {
    const path = findBeside(this.#path, `${base.thread_id}`)?.path;
    if (!path || path === this.#path || this.#bases.includes(path)) return;
    this.#bases.push(path);
    for (const record of recordsOf(path)) {
      if (count(record.ordinal) >= count(base.end_ordinal_exclusive)) break;
      const earlier = asObject(asObject(record.payload)?.history_base);
      if (earlier) this.#inherit(earlier);
      else this.add(record);
    }
    this.#bases.pop();
  }

  #rewound(base: JsonObject, timestamp: unknown): void {
    this.facts.follows = findBeside(this.#path, `${base.thread_id}`)?.path;
    if (!this.facts.follows) return;
    const [takenBack] = recordsOf(this.facts.follows, count(base.end_byte_offset));
    this.happened(timestamp);
    if (takenBack) this.rewind('codex', timeOf(takenBack.timestamp));
  }

  #event(event: JsonObject, timestamp: unknown): void {
    const { type } = event;
    const repeats = this.own.said && !this.own.evented && type === 'user_message';
    this.own.evented ||= type !== 'token_count';
    if (repeats || IGNORED_EVENTS.has(type)) return;
    if (type === 'thread_settings_applied') {
      const tier = asObject(event.thread_settings)?.service_tier;
      this.own.fast = tier === 'priority' || tier === 'fast';
    } else if (type === 'token_count') {
      const { total_token_usage: total, last_token_usage: last } = asObject(event.info) ?? {};
      // The same total is repeated, also in a fork's copy, where it has another time.
      if (!this.own.itemised && last)
        this.#usage(`${this.own.origin} ${JSON.stringify(total)}`, event, last, timestamp);
    } else {
      this.happened(timestamp);
      const text = asString(event.message) ?? '';
      if (type === 'item_completed') this.#item(asObject(event.item) ?? {});
      else if (type === 'user_message') this.#prompt(`${text.length}`, text);
      else if (type === 'agent_message') this.reply(`${text.length}`, text);
      else if (type === 'turn_aborted') {
        if (event.reason === 'interrupted') this.mark('codex', 'interrupt');
      } else if (type === 'thread_rolled_back') {
        const turns = [...(this.own.turns ?? [])];
        const [to] = turns.splice(Math.max(0, turns.length - count(event.num_turns)));
        this.own.turns = turns;
        if (to) this.rewind('codex', to);
      } else this.unknown(`event_msg:${type}`);
    }
  }

  #prompt(id: string, text: string): void {
    if (!this.own.paginated)
      this.own.turns = [...(this.own.turns ?? []), this.at].slice(-TURNS_KEPT);
    // Its editor extension puts the open files first.
    const context = /^\s*# (?:Context from my IDE|Files mentioned).*?^## My request[^\n]*:\n/ms;
    this.prompt(id, text.trimStart().startsWith('# ') ? text.replace(context, '') : text);
  }

  #item(item: JsonObject): void {
    const { type } = item;
    const id = `${item.id}`;
    if (IGNORED_ITEMS.has(type)) return;
    if (type === 'Plan') this.reply(id, textOfParts(item.text));
    else if (type === 'HookPrompt') this.relayed(id, textOfParts(item.fragments));
    else if (!this.own.paginated) return;
    else if (type === 'UserMessage') this.#prompt(id, textOfParts(item.content));
    else if (type === 'AgentMessage') this.reply(id, textOfParts(item.content));
    else this.#finishedCall(id, item);
  }

  #finishedCall(id: string, item: JsonObject): void {
    const lines = linesOfItem(item);
    if (!lines) this.unknown(`item:${item.type}`);
    for (const [index, [tool, subject]] of (lines ?? []).entries()) {
      this.call(`${id} ${index}`, tool, subject, item.source === 'user_shell' ? 'person' : 'agent');
      this.result(`${id} ${index}`, outcomeOfItem(item), asString(item.aggregated_output));
    }
  }

  #response(item: JsonObject, timestamp: unknown): void {
    const { type } = item;
    if (IGNORED_RESPONSES.has(type)) return;
    const id = `${item.call_id ?? item.id}`;
    if (type === 'message' || item.role) {
      if (!this.own.evented && !this.own.paginated) this.#bareMessage(item, timestamp);
    } else if (type === 'function_call_output' || type === 'custom_tool_call_output') {
      this.happened(timestamp);
      if (this.#questions.length > 0) this.#answers(id, item.output);
      if (this.own.paginated) return;
      const [outcome, printed] = readOutput(item.output);
      for (let index = 0; index < LINES_OF_A_CALL; index++)
        this.result(`${id} ${index}`, outcome, printed);
    } else if (/^(?:function|custom_tool|local_shell|web_search)_call$/.test(`${type}`)) {
      this.happened(timestamp);
      const plan = planOf(item);
      if (plan) this.todos(`${id} plan`, plan);
      if (item.name === 'request_user_input')
        this.#questions = asObjects(parseObject(`${item.arguments}`)?.questions);
      if (this.own.paginated) return;
      for (const [index, [tool, subject]] of linesOfCall(item).entries())
        this.call(`${id} ${index}`, tool, subject);
    } else this.unknown(`response_item:${type}`);
  }

  #bareMessage({ role, content }: JsonObject, timestamp: unknown): void {
    const text = textOfParts(asObjects(content).filter((part) => !ADDED.test(`${part.text}`)));
    if (!text || (role !== 'user' && role !== 'assistant')) return;
    this.happened(timestamp);
    this.own.said = role === 'user';
    if (role === 'user') this.#prompt(`${text.length}`, text);
    else this.reply(`${text.length}`, text);
  }

  #answers(id: string, output: unknown): void {
    const answers = asObject(parseObject(textOfParts(output))?.answers) ?? {};
    for (const asked of this.#questions.splice(0)) {
      const text = [asObject(answers[`${asked.id}`])?.answers ?? []].flat().join(', ');
      this.prompt(`${id} ${asked.id}`, text, 'answer', asString(asked.question));
    }
  }

  #usage(id: string, record: JsonObject, usage: unknown, timestamp: unknown): void {
    if (this.#bases.length > 0) return;
    this.happened(timestamp);
    this.used(id, record.model ?? this.own.model, { ...tokensOf(usage), fast: !!this.own.fast });
  }
}

/** Codex counts the cached tokens among the input too. */
export function tokensOf(
  usage: unknown,
): Record<'input' | 'output' | 'cacheRead' | 'cacheWrite', number> {
  const tokens = asObject(usage) ?? {};
  const cacheRead = count(tokens.cached_input_tokens);
  const cacheWrite = count(tokens.cache_write_input_tokens);
  const input = Math.max(0, count(tokens.input_tokens) - cacheRead - cacheWrite);
  return { input, output: count(tokens.output_tokens), cacheRead, cacheWrite };
}
