import { UsageError } from './errors.ts';

/** What a person says to a permission request, a session's or a step's: `allow`, `deny` or `deny: REASON`. */
export function readPermissionAnswer(text: string): { allow: true } | { allow: false; reason: string } {
  const [, word, why] = /^(allow$|deny\b)[\s:,]*(.*)/is.exec(text.trim()) ?? [];
  if (!word) {
    const mend = 'To give a reason: "deny: use the staging database".';
    throw new UsageError('A permission request takes "allow" or "deny".', mend);
  }
  if (word.toLowerCase() === 'allow') return { allow: true };
  return { allow: false, reason: `The user denied this${why ? `: ${why}` : '.'}` };
}
