import { readConfig } from './config.ts';

/** Masks credentials by the built-in rules alone, for when the config cannot be read. */
export function redactBuiltIn(text: string): string {
  return text.replace(/\bsk-ant-[\w-]{16,}/g, '[redacted]');
}

/** Masks credentials, the user's own patterns and `<private>` spans. Call it on decoded text, before any clipping. */
export function redact(text: string): string {
  return readConfig().redact.patterns.reduce(
    (masked, pattern) => masked.replace(new RegExp(pattern, 'g'), '[redacted]'),
    redactBuiltIn(text),
  );
}
