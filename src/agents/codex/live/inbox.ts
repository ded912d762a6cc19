import { asObject } from '../../../domain/json.ts';
import { sizeOf } from '../../../os/files.ts';
import { textOfParts } from '../../collector.ts';
import type { Inbox } from '../../live.ts';
import { openRollout } from '../history/files.ts';
import { joinDaemon, textInput } from './daemon.ts';
import { activitiesOf } from './tail.ts';

/** A turn that is under way takes a message up only at its next request. */
let accepted: string[] = [];

export const inbox: Inbox = {
  async post({ id: threadId }, text) {
    await using daemon = await joinDaemon(threadId);
    if (!daemon) return false;
    await daemon.call('turn/start', { threadId, input: textInput(text) });
    accepted.push(text);
    return true;
  },
  followReceipts(path, start, onReceipt) {
    let offset = start;
    return () => {
      if (accepted.length > 0) onReceipt('queued', accepted);
      accepted = [];
      if (sizeOf(path) <= offset) return;
      using file = openRollout(path, offset);
      const texts: string[] = [];
      while (
        file.read((record) => {
          for (const entry of activitiesOf(record))
            if (entry.is === 'prompt') texts.push(entry.text);
          // This is how the stop guard's relay arrives.
          const item = asObject(asObject(record.payload)?.item);
          if (item?.type === 'HookPrompt') texts.push(textOfParts(item.fragments));
        })
      );
      offset = file.offset;
      if (texts.length > 0) onReceipt('arrived', texts);
    };
  },
};
