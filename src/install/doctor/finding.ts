import { mendOf, messageOf } from '../../system/errors.ts';

/** What one check found. Whatever is not ok names its mend. */
export type Finding =
  { status: 'ok'; message: string; mend: null } | { status: 'warning' | 'failed'; message: string; mend: string };

export function ok(message: string): Finding {
  return { status: 'ok', message, mend: null };
}

export function warning(message: string, mend: string): Finding {
  return { status: 'warning', message, mend };
}

export function failed(message: string, mend: string): Finding {
  return { status: 'failed', message, mend };
}

export function failedWith(error: unknown, mend = 'Mend that, then run `belay doctor` again.'): Finding {
  return failed(messageOf(error).replace(' Nothing was changed.', ''), mendOf(error) || mend);
}
