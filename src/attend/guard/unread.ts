import { readFileSync } from 'node:fs';
import { BelayError } from '../../system/errors.ts';
import { recordFault } from '../../system/faults.ts';
import { unlessMissing } from '../../system/files.ts';
import { countOf, oneLine } from '../../system/text.ts';
import { listMail, removeMail } from './mail.ts';

/** A run that fails or is stopped ends without a last Stop. Its queued messages' sender may be long gone. */
export function reportUnread(sessionId: string): void {
  const unread = listMail(sessionId).flatMap((path) => {
    const text = unlessMissing(() => readFileSync(path, 'utf8'));
    return text !== undefined && removeMail(path) ? [`"${oneLine(text, 300)}"`] : [];
  });
  if (unread.length === 0) return;
  const message = `Session ${sessionId} ended with ${countOf(unread.length, 'message')} unread: ${unread.join(', ')}`;
  recordFault('send', new BelayError(message, `Send it again: belay send --resume ${sessionId} TEXT`));
}
