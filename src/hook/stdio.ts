// Setting up process.stdin and process.stdout takes a tenth of a hook's time, so they serve only a pipe that would block.

import { readSync, writeSync } from 'node:fs';
import { codeOf } from '../system/errors.ts';

export async function* inputChunks(): AsyncGenerator<Buffer> {
  try {
    for (;;) {
      const chunk = Buffer.allocUnsafe(65_536);
      const length = readSync(0, chunk);
      if (length === 0) return;
      yield chunk.subarray(0, length);
    }
  } catch (error) {
    if (codeOf(error) !== 'EAGAIN') throw error;
    yield* process.stdin;
  }
}

export async function print(text: string): Promise<void> {
  let rest = Buffer.from(text);
  try {
    while (rest.length > 0) rest = rest.subarray(writeSync(1, rest));
  } catch (error) {
    if (codeOf(error) !== 'EAGAIN') throw error;
    await new Promise((resolve) => process.stdout.write(rest, resolve));
  }
}
