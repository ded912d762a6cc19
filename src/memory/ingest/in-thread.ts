// A long import spends about as much time on storing as on reading and masking, so it does the two
// side by side. This thread stores, in the same order and transactions as it would alone.
import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { TranscriptFile } from '../../agents/history.ts';
import { BelayError } from '../../domain/errors.ts';
import { distPath } from '../../os/self.ts';
import type { Ingest } from './ingest.ts';
import type { Scanned } from './scan.ts';

export interface ScanOrder {
  files: readonly TranscriptFile[];
  /** To count on from. */
  scanned: Scanned;
  /** Shared: how many characters have been sent, and not yet taken. */
  backlog: Int32Array;
}

export type ScanNews =
  /** `part` is the JSON of a `ScannedPart`, which is quicker to pass than its many objects. */
  | { is: 'part'; part: string; bytes: number }
  | { is: 'done'; scanned: Scanned }
  | { is: 'failed'; message: string; fix: string | undefined };

/** Does what `ingest.read(files)` does. */
export async function readInThread(
  ingest: Ingest,
  files: readonly TranscriptFile[],
): Promise<void> {
  const { tally } = ingest;
  const { bytes, oversizedLines, malformedLines, unknownRecords, excludedFiles, unreadable } =
    tally;
  const backlog = new Int32Array(new SharedArrayBuffer(4));
  const workerData: ScanOrder = {
    files,
    scanned: { bytes, oversizedLines, malformedLines, unknownRecords, excludedFiles, unreadable },
    backlog,
  };
  // The flags of a program that uses the library are not meant for this script.
  const worker = new Worker(distPath('scan-thread.js'), { workerData, execArgv: [] });
  try {
    for await (const [news] of on(worker, 'message') as AsyncIterable<[ScanNews]>) {
      if (news.is === 'failed') throw new BelayError(news.message, news.fix);
      if (news.is === 'done') {
        Object.assign(tally, news.scanned);
        return ingest.finish();
      }
      Atomics.sub(backlog, 0, news.part.length);
      Atomics.notify(backlog, 0);
      tally.bytes = news.bytes;
      ingest.add(JSON.parse(news.part));
    }
  } finally {
    await worker.terminate();
  }
}
