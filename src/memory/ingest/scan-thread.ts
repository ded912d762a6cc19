// The thread that `readInThread` starts.
import { parentPort, workerData } from 'node:worker_threads';
import { BelayError } from '../../domain/errors.ts';
import { closeStores } from '../../store/database.ts';
import type { ScanNews, ScanOrder } from './in-thread.ts';
import { Scan, type ScannedPart } from './scan.ts';

// About one transaction's worth, so that reading goes on while that is stored.
const BACKLOG_LIMIT = 2 * 1024 * 1024;

const { files, scanned, backlog } = workerData as ScanOrder;
const tell = (news: ScanNews): void => parentPort?.postMessage(news);

function send(scannedPart: ScannedPart): void {
  const part = JSON.stringify(scannedPart);
  for (let now = Atomics.load(backlog, 0); now > BACKLOG_LIMIT; now = Atomics.load(backlog, 0))
    Atomics.wait(backlog, 0, now);
  Atomics.add(backlog, 0, part.length);
  tell({ is: 'part', part, bytes: scanned.bytes });
}

try {
  new Scan(scanned, send).read(files);
  closeStores();
  tell({ is: 'done', scanned });
} catch (error) {
  // An error that is left to cross by itself loses its class.
  if (!(error instanceof BelayError)) throw error;
  tell({ is: 'failed', message: error.message, fix: error.fix });
}
