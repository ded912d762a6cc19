import { setTimeout as sleep } from 'node:timers/promises';

export interface WaitOptions {
  /** One minute unless given. */
  timeoutMs?: number;
  /** Completes "Timed out waiting for …". */
  what?: () => string | Promise<string>;
}

/** Asks until the answer is truthy, and returns that answer. */
export async function waitFor<T>(
  ask: () => T | Promise<T>,
  { timeoutMs = 60_000, what = () => String(ask) }: WaitOptions = {},
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = performance.now() + timeoutMs;
  for (let pause = 10; ; pause = Math.min(pause * 2, 100)) {
    const answer = await ask();
    if (answer) return answer as Exclude<NonNullable<T>, false>;
    if (performance.now() > deadline) throw new Error(`Timed out waiting for ${await what()}`);
    await sleep(pause);
  }
}
