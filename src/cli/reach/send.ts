import { requirePerson } from '../../attend/authority.ts';
import { describeDelivery, sendMessage } from '../../attend/send/send.ts';
import { BelayError } from '../../system/errors.ts';
import { decodeText } from '../../system/files.ts';
import { print, printJson } from '../output.ts';

const INPUT_LIMIT = 1024 * 1024;

export async function send(id: string, text: string, options: { resume?: boolean; json?: boolean }): Promise<void> {
  requirePerson('send');
  const delivery = await sendMessage(id, text === '-' ? await readInput() : text, { resume: options.resume });
  if (options.json) printJson(delivery);
  else print(describeDelivery(delivery));
}

async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > INPUT_LIMIT)
      throw new BelayError('The input is over 1 MB. Nothing was sent.', 'Send the path of a file.');
    chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks)).replace(/\n$/, '');
}
