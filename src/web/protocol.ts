// What the server and the page's script say to each other.
import type { Note } from '../memory/notes/notes.ts';
import type { Overview } from '../view/model.ts';

/** The server sends a blank line this often, so that the page can tell a quiet connection from a dead one. */
export const HEARTBEAT_MS = 5000;

/** One line of `/api/events`. */
export interface Update extends Overview {
  home: string;
  /** Why this server may not act for the user. */
  readOnly: string | null;
}

export interface Refusal {
  error: string;
  mend: string | null;
}

export interface Done {
  message: string;
}

export interface Memory {
  projects: string[];
  notes: Note[];
}

export interface Spend {
  key: string;
  usd: number;
  tokens: number;
}

export interface UsageCharts {
  totals: {
    usd: number;
    inputTokens: number;
    outputTokens: number;
    cacheReadTokens: number;
    cacheWriteTokens: number;
    unknownModels: string[];
  };
  /** Every day of the period, oldest first. */
  days: Spend[];
  projects: Spend[];
  models: Spend[];
  /** Some transcripts are still unread. Asking again reads more of them. */
  partial: boolean;
}
