import { repeat } from '../../os/wait.ts';

// A gap this long between two ticks is a sleeping machine or a stopped process, not work.
const LONGEST_TICK_MS = 3000;
const TICK_MS = 100;

/**
 * Returns a function that gives the milliseconds spent awake since its last call. Call it several
 * times a second.
 */
export function awakeClock(now: () => number = () => performance.now()): () => number {
  let last = now();
  return () => {
    const elapsed = now() - last;
    last += elapsed;
    return elapsed > 0 && elapsed <= LONGEST_TICK_MS ? elapsed : 0;
  };
}

/** Counts the time spent awake from now on, and tells `onTick` the total so far. */
export function stopwatch(onTick?: (awakeMs: number) => void): Disposable & { read(): number } {
  const elapsed = awakeClock();
  let awakeMs = 0;
  const read = (): number => (awakeMs += elapsed());
  const tick = (): void => {
    read();
    onTick?.(awakeMs);
  };
  return { ...repeat(TICK_MS, tick), read };
}
