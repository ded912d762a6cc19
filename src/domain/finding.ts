import { fixOf, messageOf } from './errors.ts';

/** What one check found. Whatever is not ok names its fix, as `mend`. */
export type Finding =
  | { status: 'ok'; message: string; mend: null }
  | { status: 'warning' | 'failed'; message: string; mend: string };

export type Diagnosis = Finding | Finding[];

export function ok(message: string): Finding {
  return { status: 'ok', message, mend: null };
}

export function warning(message: string, fix: string): Finding {
  return { status: 'warning', message, mend: fix };
}

export function failed(message: string, fix: string): Finding {
  return { status: 'failed', message, mend: fix };
}

export function failedWith(error: unknown): Finding {
  const fix = 'Fix that, then run `belay doctor` again.';
  return failed(messageOf(error).replace(' Nothing was changed.', ''), fixOf(error) || fix);
}
