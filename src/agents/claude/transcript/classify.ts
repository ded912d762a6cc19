import { type Entry, keyOf } from '../../../domain/entry.ts';
import type { Author, ToolOutcome } from '../../../domain/history.ts';
import { asObject, asObjects, asString, type JsonObject } from '../../../domain/json.ts';
import { noFindings, noteTime, OPEN_CALLS_KEPT, type Stamp, TURNS_KEPT } from '../../collector.ts';
import type { Findings } from '../../history.ts';
import { outputEntry } from '../../output.ts';
import { readRelayed } from '../../relay.ts';
import { actionOf, isBuiltIn, subjectOf, taskText, todosText } from '../../tools.ts';
import { textOf, textsOf } from '../content.ts';
import { withPromptFirst } from './opening.ts';
import { raiseUsage, readCost, readUsage } from './usage.ts';
import { readAnswers, readRefusal, readSpeech, type Speech } from './words.ts';

/**
 * What reading must carry from one part of a file to the next. Plain JSON, and free of anybody's
 * words.
 */
export interface Carry {
  at: number;
  /** Calls that have no result yet, as `[tool-use id, tool, at, key]`. */
  calls: [string, string, number, number][];
  /** The latest typed prompts, as `[key of the record that it followed, at]`. */
  turns?: [number, number][];
  /** Old versions ran throwaway subagents to fill the prompt cache. */
  warmup?: boolean;
}

interface PendingCall {
  tool: string;
  at: number;
  key: number;
  entry?: Entry & { kind: 'tool' };
}

/**
 * Turns the records of one transcript, in order, into findings. It ignores what it does not know.
 * It is no `Collector`, since stores hold its own shape of carry and its own keys of entries.
 */
export class Classifier {
  readonly #calls = new Map<string, PendingCall>();
  #found = noFindings();
  #at: number;
  #opening: boolean;
  #warmup: boolean;
  #turns: [number, number][];
  #record: JsonObject = {};

  constructor(carry: Carry = { at: 0, calls: [] }) {
    this.#at = carry.at;
    this.#opening = carry.at === 0;
    this.#warmup = carry.warmup ?? false;
    this.#turns = carry.turns ?? [];
    for (const [id, tool, at, key] of carry.calls) this.#calls.set(id, { tool, at, key });
  }

  add(record: JsonObject): void {
    this.#record = record;
    const { facts } = this.#found;
    facts.sessionId ??= asString(record.sessionId);
    switch (record.type) {
      case 'user':
      case 'assistant':
      case 'attachment':
      case 'system':
        this.#place(record);
        this.#conversation(record);
        break;
      case 'cost-state': {
        const cost = readCost(record, this.#at);
        if (cost) this.#found.costs.push(cost);
        break;
      }
      case 'ai-title':
        if (!facts.named) facts.title = asString(record.aiTitle);
        break;
      case 'custom-title':
        facts.title = asString(record.customTitle);
        facts.named = true;
    }
  }

  /** Whether the findings so far include any conversation, and not only bookkeeping. */
  get hasBegun(): boolean {
    return this.#found.facts.lastAt !== undefined;
  }

  /** Hands over what was found since the last call. */
  take(): { findings: Findings; carry: Carry } {
    const findings = this.#found;
    this.#found = noFindings();
    if (this.#opening)
      findings.entries = withPromptFirst(findings.entries, ({ kind }) => kind === 'prompt');
    this.#opening = this.#at === 0;
    const open = [...this.#calls].slice(-OPEN_CALLS_KEPT);
    this.#calls.clear();
    for (const [id, { tool, at, key }] of open) this.#calls.set(id, { tool, at, key });
    const calls = open.map(([id, { tool, at, key }]): Carry['calls'][number] => [
      id,
      isBuiltIn(tool) ? tool : '',
      at,
      key,
    ]);
    return { findings, carry: { at: this.#at, calls, turns: this.#turns, warmup: this.#warmup } };
  }

  #place(record: JsonObject): void {
    const { facts } = this.#found;
    this.#at = Date.parse(asString(record.timestamp) ?? '') || this.#at;
    noteTime(facts, this.#at);
    facts.cwd ||= asString(record.cwd);
    if (record.isSidechain) return;
    facts.branch = asString(record.gitBranch) ?? facts.branch;
    facts.entrypoint = asString(record.entrypoint) ?? facts.entrypoint;
    facts.forkedFrom =
      asString(record.requestSessionId) ??
      asString(asObject(record.forkedFrom)?.sessionId) ??
      facts.forkedFrom;
  }

  #conversation(record: JsonObject): void {
    const message = asObject(record.message);
    const attachment = asObject(record.attachment);
    if (record.agentId && record.type === 'user')
      this.#warmup = textsOf(message?.content)[0] === 'Warmup';
    if (record.type === 'assistant' && message) this.#response(record, message);
    else if (record.type === 'user' && message) {
      for (const block of asObjects(message.content))
        if (block.type === 'tool_result') this.#result(record, block);
      this.#speech(readSpeech(record, message.content, 'typed'), 'said');
    } else if (attachment?.type === 'queued_command') {
      this.#speech(readSpeech(attachment, attachment.prompt, 'mid-turn'), 'said');
    } else if (record.subtype === 'compact_boundary') {
      this.#keep({ kind: 'compaction', text: '', ...this.#stamp('mark', 'program') });
    }
  }

  #response(record: JsonObject, message: JsonObject): void {
    if (message.model === '<synthetic>') return;
    const usage = readUsage(message, asString(record.uuid) ?? String(this.#at), this.#at);
    const last = this.#found.usage.at(-1);
    if (usage && last?.messageId === usage.messageId) raiseUsage(last, usage);
    else if (usage) this.#found.usage.push(usage);
    if (record.isApiErrorMessage) return;
    const text = textOf(message.content).trim();
    // In some versions a warm-up's prompt is not recorded, only its greeting.
    const greeting = record.agentId && record.parentUuid === null;
    if (text && text !== '(no content)' && !greeting)
      this.#keep({ kind: 'reply', text, ...this.#stamp('reply', 'agent') });
    for (const block of asObjects(message.content))
      if (block.type === 'tool_use') this.#call(block);
  }

  #call(block: JsonObject): void {
    const id = asString(block.id) ?? '';
    const tool = asString(block.name) ?? '';
    const input = asObject(block.input) ?? {};
    const stamp = this.#stamp(id, 'agent');
    const call: PendingCall = { tool, at: stamp.at, key: stamp.key };
    this.#calls.set(id, call);
    const subject = subjectOf(tool, input);
    const todos = tool === 'TodoWrite' ? todosText(input) : undefined;
    const plan = tool === 'ExitPlanMode' ? asString(input.plan) : undefined;
    if (plan) this.#keep({ kind: 'reply', text: plan, ...this.#stamp(`${id} plan`, 'agent') });
    if (subject !== undefined) {
      call.entry = { kind: 'tool', tool, text: subject, outcome: 'unknown', ...stamp };
      this.#keep(call.entry);
    } else if (todos !== undefined) this.#keep({ kind: 'todos', text: todos, ...stamp });
    else if (tool === 'TaskUpdate') {
      this.#keep({
        kind: 'task',
        text: taskText(input.taskId, input.status, input.subject),
        ...stamp,
      });
    }
  }

  #result(record: JsonObject, block: JsonObject): void {
    const id = asString(block.tool_use_id) ?? '';
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    const text = (): string => textOf(block.content);
    let outcome: ToolOutcome = 'ok';
    if (block.is_error) {
      const refusal = readRefusal(record, text());
      outcome = refusal ? 'refused' : 'failed';
      if (refusal?.words) this.#speech({ kind: 'words', via: 'refusal', text: refusal.words }, id);
    } else if (call?.tool === 'AskUserQuestion') {
      for (const [index, answer] of readAnswers(record, text()).entries())
        this.#speech(answer, `${id} ${index}`);
    } else if (call?.tool === 'TaskCreate') {
      const task = asObject(asObject(record.toolUseResult)?.task);
      const [, number = task?.id, subject = task?.subject] =
        /^Task #(\w+) created[^:]*: (.*)/s.exec(text()) ?? [];
      if (number)
        this.#keep({
          kind: 'task',
          text: taskText(number, 'pending', subject),
          ...this.#stamp(id, 'agent'),
        });
    }
    if (call && outcome !== 'refused' && actionOf(call.tool) === 'command') {
      const subagent = record.isSidechain === true;
      const output = outputEntry({ ...call, subagent }, text(), outcome === 'failed');
      if (output) this.#keep(output);
    }
    if (call?.entry) call.entry.outcome = outcome;
    else if (call) this.#found.outcomes.push({ at: call.at, key: call.key, outcome });
  }

  #speech(speech: Speech | undefined, part: string): void {
    if (!speech) return;
    if (speech.kind === 'interrupt')
      this.#keep({ kind: 'interrupt', text: '', ...this.#stamp(part, 'program') });
    else if (speech.kind === 'shell') {
      const stamp = this.#stamp(part, 'person');
      this.#keep({ kind: 'tool', tool: 'Bash', text: speech.text, outcome: 'unknown', ...stamp });
    } else if (speech.kind === 'machine' && speech.text.startsWith('<bash-std')) {
      // No exit code is recorded for a person's own command.
      const printed = speech.text.replace(/<\/?bash-std(?:out|err)>/g, '\n');
      const output = outputEntry(this.#stamp(part, 'program'), printed, false);
      if (output) this.#keep(output);
    } else {
      const relayed = this.#record.isSidechain ? [] : readRelayed(speech.text);
      let count = 0;
      for (const text of relayed) {
        this.#keep({
          kind: 'prompt',
          via: 'relayed',
          question: null,
          text,
          ...this.#stamp(`${count++}`, 'person'),
        });
      }
      if (count > 0 || speech.kind === 'machine' || !speech.text) return;
      const { via, text, question = null } = speech;
      // A person can refuse a subagent's call, but its prompt is written by its parent.
      const author =
        this.#record.isSidechain && via !== 'refusal' && via !== 'answer' ? 'agent' : 'person';
      if (author === 'person' && (via === 'typed' || via === 'command')) this.#turn();
      this.#keep({ kind: 'prompt', via, question, text, ...this.#stamp(part, author) });
    }
  }

  /**
   * A rewind leaves no record of its own: the next prompt follows the same record as an earlier one
   * did.
   */
  #turn(): void {
    const parent = asString(this.#record.parentUuid);
    if (!parent) return;
    const key = keyOf(parent);
    const earlier = this.#turns.findLast(([followed]) => followed === key)?.[1];
    if (earlier && earlier < this.#at) {
      this.#keep({
        kind: 'rewind',
        text: new Date(earlier).toISOString(),
        ...this.#stamp('rewind', 'program'),
      });
    }
    this.#turns = [...this.#turns.slice(1 - TURNS_KEPT), [key, this.#at]];
  }

  #stamp(part: string, author: Author): Stamp {
    const record = this.#record;
    const key = keyOf(`${asString(record.uuid) ?? JSON.stringify(record)} ${part}`);
    return { at: this.#at, key, author, subagent: record.isSidechain === true };
  }

  #keep(entry: Entry): void {
    if (!this.#warmup) this.#found.entries.push(entry);
  }
}
