// What the board and the page show. The page's script imports this file too.

import type { Passage } from './history.ts';
import type { RunReport } from './report.ts';
import type { Session } from './session.ts';
import type { Wait } from './wait.ts';

export const RUNS_SHOWN = 50;

type Shared = 'id' | 'title' | 'status' | 'project' | 'usd' | 'estimated' | 'startedAt' | 'endedAt';

export interface RunSummary extends Pick<RunReport, Shared> {
  /** How far it is, such as `2 of 5 done · build`, or why it stopped. */
  progress: string;
  /** How many of its items have failed. */
  failed: number;
  /** How to resume it, if it has failed or lost its driver, and needs no new run to go on. */
  resumption: { failed: boolean } | null;
}

export interface Overview {
  waits: Wait[];
  sessions: Session[];
  runs: RunSummary[];
  /**
   * Why a part could not be read. That part is then empty, which must not pass for "nothing is
   * waiting".
   */
  problems: string[];
}

export const NO_OVERVIEW: Overview = { waits: [], sessions: [], runs: [], problems: [] };

export interface Turn {
  kind: 'person' | 'agent' | 'program' | 'tool';
  text: string;
  at: string;
  failed: boolean;
  /** Why a tool call failed or was denied, or what a person's words answer. */
  detail?: string;
}

export interface Conversation {
  id: string;
  agent: string | null;
  title: string | null;
  project: string | null;
  usd: number;
  turns: Turn[];
  /** There are turns before these. */
  hasEarlier: boolean;
  /** Messages that wait for the model's next chance to read. */
  queued: string[];
  /** Its transcript is still there. */
  resumable: boolean;
}

/** The turn that a search found, by its time, and the words that matched. */
export interface SearchHit {
  at: string;
  words: string[];
}

export function hitOf({ timestamp, text, highlights }: Passage): SearchHit {
  return { at: timestamp, words: [...new Set(highlights.map((range) => text.slice(...range)))] };
}

/** The pieces of a text, of which every second is one of the words. */
export function splitAtWords(text: string, words: readonly string[]): string[] {
  if (words.length === 0) return [text];
  const any = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
  return text.split(new RegExp(`(${any})`, 'i'));
}

/** A click or a key that comes this soon after a wait has moved was meant for another. */
export const STEADY_MS = 600;
