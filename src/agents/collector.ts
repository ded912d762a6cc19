// Turns what a reader makes of an agent's records into findings.
import { type Entry, keyOf } from '../domain/entry.ts';
import type { Author, ToolOutcome, Via } from '../domain/history.ts';
import { asNumber, asObjects, asString, type JsonObject } from '../domain/json.ts';
import type { Findings, SessionFacts } from './history.ts';
import { outputEntry } from './output.ts';
import { readRelayed } from './relay.ts';
import { actionOf, isBuiltIn, todosText } from './tools.ts';

export type Stamp = Pick<Entry, 'at' | 'key' | 'author' | 'subagent'>;
type OpenCall = Stamp & { tool: string };

/** `own` is the reader's part. All of it is JSON, and free of anybody's words. */
interface CollectorState<Own> {
  at: number;
  /** Those with no result yet, by id. */
  calls: [string, OpenCall][];
  /** The latest prompts, as `[key of what a rewind names it by, at]`. */
  turns: [number, number][];
  own: Own;
}

/** One response, as its agent recorded it. `input` leaves out what was cached. */
export type Tokens = Partial<
  Record<'input' | 'output' | 'cacheRead' | 'cacheWrite' | 'usd', unknown>
> & { fast?: boolean };

export const OPEN_CALLS_KEPT = 100;
/** How many prompts back a rewind is still noticed. Each takes some 30 bytes of a cursor. */
export const TURNS_KEPT = 1000;

export function noFindings(): Findings {
  return { facts: {}, entries: [], outcomes: [], usage: [], costs: [] };
}

/** Widens a session's span to a record's time. */
export function noteTime(facts: SessionFacts, at: number): void {
  if (at) facts.startedAt ??= at;
  facts.lastAt = Math.max(facts.lastAt ?? 0, at);
}

export function count(value: unknown): number {
  return Math.min(Math.max(0, Math.round(asNumber(value) ?? 0)), 2 ** 32);
}

/** A message's content: a text, or parts of which some have one. */
export function textOfParts(content: unknown): string {
  if (typeof content === 'string') return content;
  return asObjects(content)
    .map(({ text }) => text)
    .filter((text) => typeof text === 'string')
    .join('\n');
}

/** Epoch milliseconds from those, or from an ISO time. */
export function timeOf(value: unknown): number {
  const at = Math.floor(asNumber(value) ?? Date.parse(asString(value) ?? ''));
  return at > 0 && at < 8e15 ? at : 0;
}

/** `keyOf(id).toString(36)`, in two halves, since V8 is slow to spell a number above 2 ** 31. */
function spelledKey(id: string): string {
  const [key, half] = [keyOf(id), 36 ** 5];
  const low = key % half;
  return ((key - low) / half).toString(36) + low.toString(36).padStart(5, '0');
}

/** An entry is known by its time and the id that it is given, so a copy must repeat both. */
export abstract class Collector<Own extends object> {
  protected readonly own: Own & { subagent?: boolean };
  #found = noFindings();
  #at: number;
  #calls: Map<string, OpenCall>;
  #turns: [number, number][];

  constructor(carry: unknown, fresh: Own) {
    const {
      at = 0,
      calls = [],
      turns = [],
      own = fresh,
    } = (carry ?? {}) as Partial<CollectorState<Own>>;
    this.#at = at;
    this.#calls = new Map(calls);
    this.#turns = turns;
    this.own = own;
  }

  abstract add(record: JsonObject): void;

  get hasBegun(): boolean {
    return this.facts.lastAt !== undefined;
  }

  take(): { findings: Findings; carry: CollectorState<Own> } {
    const findings = this.#found;
    this.#found = noFindings();
    const calls = [...this.#calls].slice(-OPEN_CALLS_KEPT);
    this.#calls = new Map(calls);
    return { findings, carry: { at: this.#at, calls, turns: this.#turns, own: { ...this.own } } };
  }

  protected get facts(): SessionFacts {
    return this.#found.facts;
  }

  protected get at(): number {
    return this.#at;
  }

  /** What follows happened then. A record with no time has that of the one before it. */
  protected happened(time: unknown): void {
    this.#at = timeOf(time) || this.#at;
    noteTime(this.facts, this.#at);
  }

  protected prompt(id: string, said: string, via: Via = 'typed', question?: string): void {
    const text = said.trim();
    if (!text || this.relayed(id, text)) return;
    // A subagent's prompt is written by its parent.
    const stamp = this.#stamp(`${id} said`, this.own.subagent ? 'agent' : 'person');
    this.#found.entries.push({ kind: 'prompt', via, question: question ?? null, text, ...stamp });
  }

  /** Keeps the messages that belay passed on in this text. False if there are none. */
  protected relayed(id: string, carrier: string): boolean {
    const texts = this.own.subagent ? [] : readRelayed(carrier);
    for (const [index, text] of texts.entries()) {
      const stamp = this.#stamp(`${id} ${index}`, 'person');
      this.#found.entries.push({ kind: 'prompt', via: 'relayed', question: null, text, ...stamp });
    }
    return texts.length > 0;
  }

  protected reply(id: string, said: string): void {
    const text = said.trim();
    if (text)
      this.#found.entries.push({ kind: 'reply', text, ...this.#stamp(`${id} reply`, 'agent') });
  }

  /** `tool` is belay's name for it, and `subject` its command, path or pattern. */
  protected call(id: string, tool: string, subject: unknown, author: Author = 'agent'): void {
    // Spelled out, since a spread is slow and most entries are calls.
    const { at, key, subagent } = this.#stamp(id, author);
    const text = asString(subject) ?? '';
    this.#calls.set(id, { tool: isBuiltIn(tool) ? tool : '', at, key, author, subagent });
    this.#found.entries.push({
      kind: 'tool',
      tool,
      text,
      outcome: 'unknown',
      at,
      key,
      author,
      subagent,
    });
  }

  protected result(id: string, outcome: ToolOutcome, printed = ''): void {
    const call = this.#calls.get(id);
    if (!call || outcome === 'unknown') return;
    this.#calls.delete(id);
    const { entries, outcomes } = this.#found;
    const entry = entries.findLast(({ key }) => key === call.key);
    if (entry?.kind === 'tool') entry.outcome = outcome;
    else outcomes.push({ at: call.at, key: call.key, outcome });
    if (outcome === 'refused' || actionOf(call.tool) !== 'command') return;
    const output = outputEntry(call, printed, outcome === 'failed');
    if (output) entries.push(output);
  }

  protected todos(id: string, todos: { status: unknown; content: unknown }[]): void {
    const text = todosText({ todos }) ?? '';
    this.#found.entries.push({ kind: 'todos', text, ...this.#stamp(id, 'agent') });
  }

  protected mark(id: string, kind: 'compaction' | 'interrupt'): void {
    if (this.own.subagent) return;
    this.#found.entries.push({ kind, text: '', ...this.#stamp(`${id} ${kind}`, 'program') });
  }

  /** Notes that a prompt comes now, which `rewindTo` may name later. */
  protected turn(name: string): void {
    this.#turns = [...this.#turns.slice(1 - TURNS_KEPT), [keyOf(name), this.#at]];
  }

  protected rewindTo(name: string): void {
    const wanted = keyOf(name);
    const to = this.#turns.findLast(([key]) => key === wanted)?.[1];
    if (to) this.rewind(name, to);
  }

  /** The person took back all that happened from `to` on. */
  protected rewind(id: string, to: number): void {
    const text = new Date(to).toISOString();
    this.#found.entries.push({ kind: 'rewind', text, ...this.#stamp(`${id} rewind`, 'program') });
  }

  /** `id` is the same in each copy of the response, and in no other response of any session. */
  protected used(id: string, named: unknown, tokens: Tokens): void {
    const usage = {
      messageId: `msg_${spelledKey(id)}_${spelledKey(`${id} again`)}`,
      at: this.#at,
      model: asString(named) || 'unknown',
      input: count(tokens.input),
      output: count(tokens.output),
      cacheRead: count(tokens.cacheRead),
      cacheWrite5m: count(tokens.cacheWrite),
      cacheWrite1h: 0,
      webSearches: 0,
      fast: tokens.fast ?? false,
      usGeo: false,
    };
    if (usage.input + usage.output + usage.cacheRead + usage.cacheWrite5m === 0) return;
    this.#found.usage.push(usage);
    const usd = asNumber(tokens.usd) ?? 0;
    if (usd <= 0) return;
    // Each is a count of its own, so that reading a part of the file again adds nothing.
    const { at, model, output: outputTokens } = usage;
    const usdByModel = { [model]: usd };
    this.#found.costs.push({ at, countedSince: at, totalUsd: usd, outputTokens, usdByModel });
  }

  protected unknown(kind: unknown): void {
    const name = /^[\w.:-]{1,60}$/.exec(asString(kind) ?? '')?.[0] ?? 'unnamed';
    this.#found.unknown ??= new Map();
    this.#found.unknown.set(name, (this.#found.unknown.get(name) ?? 0) + 1);
  }

  #stamp(id: string, author: Author): Stamp {
    return { at: this.#at, key: keyOf(id), author, subagent: this.own.subagent ?? false };
  }
}
