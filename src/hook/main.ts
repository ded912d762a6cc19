// `node hook.cjs EVENT ROLE…`, started by the sh launcher with the payload on stdin. It always exits 0.

import { readHookCaller } from '../claude/hook-caller.ts';
import { parseHookPayload } from '../claude/hook-payload.ts';
import { formatHookReply } from '../claude/hook-reply.ts';
import { foldLogs } from '../system/database.ts';
import { BelayError } from '../system/errors.ts';
import { clearFault, recordFault } from '../system/faults.ts';
import { parseObject } from '../system/json.ts';
import { contextHandlers } from './context.ts';
import { guardHandlers } from './guard.ts';
import type { HookCall, HookHandler } from './handler.ts';
import { ingestHandlers } from './ingest.ts';
import { notifyHandlers } from './notify.ts';
import { probe } from './probe.ts';
import { seatHandlers } from './seat.ts';
import { inputChunks, print } from './stdio.ts';
import { watchHandlers } from './watch.ts';

const INPUT_LIMIT = 8 * 1024 * 1024;
const SHORT_LOG_BYTES = 256 * 1024;
const INPUT_DEADLINE_MS = 5000;
const HANDLERS = [
  ...watchHandlers,
  ...guardHandlers,
  ...seatHandlers,
  ...contextHandlers,
  ...notifyHandlers,
  ...ingestHandlers,
];

const [eventName = '', ...roles] = process.argv.slice(2);
let working = 'input';

function giveUp(error: unknown): never {
  recordFault(`hook ${working}`, error);
  process.exit(0);
}

async function within<T>(deadlineMs: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const nearing = new AbortController();
  const late = (): never => giveUp(new Error(`${eventName} was not handled within ${deadlineMs / 1000} s.`));
  const timers = [
    setTimeout(() => nearing.abort(), Math.max(deadlineMs * 0.8, deadlineMs - 5000)),
    setTimeout(late, deadlineMs),
  ];
  try {
    return await work(nearing.signal);
  } finally {
    for (const timer of timers) clearTimeout(timer);
  }
}

async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of inputChunks()) {
    size += chunk.length;
    if (size > INPUT_LIMIT) throw new BelayError(`${eventName}'s payload is over the limit of 8 MB, and was dropped.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** One handler's failure does not stop the others. */
async function runHandler(handler: HookHandler, call: Omit<HookCall, 'signal'>): Promise<string | undefined> {
  working = handler.name;
  try {
    const reply = await within(handler.deadlineMs, (signal) => handler.run({ ...call, signal }));
    clearFault(`hook ${working}`);
    return reply && handler.role === 'reply' ? formatHookReply(reply) : undefined;
  } catch (error) {
    recordFault(`hook ${working}`, error);
    return undefined;
  }
}

async function main(): Promise<void> {
  const event = parseHookPayload(parseObject(await within(INPUT_DEADLINE_MS, readInput)));
  if (!event) throw new BelayError(`${eventName}'s payload is not one that belay can read.`);
  if (roles.includes('probe')) return print(probe());
  clearFault('hook input');
  const call = { event, caller: readHookCaller(process.env), at: Math.round(performance.timeOrigin) };
  let output: string | undefined;
  for (const handler of HANDLERS) {
    if (!handler.events.includes(event.name) || !roles.includes(handler.role)) continue;
    const result = await runHandler(handler, call);
    output ??= result;
  }
  if (output) await print(output);
  // Folding waits for the disk, which a waiting session should seldom have to.
  foldLogs(roles.includes('reply') ? SHORT_LOG_BYTES : 0);
}

process.on('uncaughtException', giveUp);
if (process.env.BELAY_DISABLE !== '1') await main().catch(giveUp);
process.exit(0);
