export interface Patience {
  /** For ever unless given. */
  timeoutMs?: number;
  everyMs?: number;
  /** Ending it asks again at once. */
  pause?: Pause;
  /** Aborting rejects, with its reason. */
  signal?: AbortSignal;
}

/**
 * Asks until the answer is truthy and returns it, or undefined when the time is up. It asks at
 * least once, and never leaves a question under way, so `ask` may act: take a lock, press a key.
 */
export async function waitUntil<T>(
  ask: () => T | Promise<T>,
  { timeoutMs = Infinity, everyMs = 50, pause = new Pause(), signal }: Patience = {},
): Promise<Exclude<NonNullable<T>, false> | undefined> {
  for (const deadline = performance.now() + timeoutMs; ; ) {
    signal?.throwIfAborted();
    const { ends } = pause;
    const answer = await ask();
    if (answer) return answer as Exclude<NonNullable<T>, false>;
    if (performance.now() >= deadline) return undefined;
    await pause.wait(everyMs, ends);
  }
}

/**
 * Does `work` every so often, until the result is disposed of. A turn is left out while the last is
 * still under way. A failure does not stop it. Without `onError`, one counts as uncaught.
 */
export function repeat(
  everyMs: number,
  work: () => unknown,
  onError?: (error: unknown) => void,
): Disposable {
  let underWay: Promise<unknown> | undefined;
  const timer = setInterval(() => {
    underWay ??= (async () => work())()
      .catch(onError)
      .finally(() => (underWay = undefined));
  }, everyMs);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}

/** The pause of a loop that looks again at each tick, and at once when this process has news. */
export class Pause {
  /** How often it has been ended. */
  ends = 0;
  readonly #waiting = new Set<() => void>();

  /**
   * Resolves after this long, or at the next `end`. A loop that awaits while it looks gives the
   * `ends` from before it looked, so that it does not sleep through news that came meanwhile.
   */
  wait(milliseconds: number, ends = this.ends): Promise<void> {
    return new Promise((resolve) => {
      if (ends !== this.ends) return void setImmediate(resolve);
      const wake = (): void => {
        clearTimeout(timer);
        this.#waiting.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, milliseconds);
      this.#waiting.add(wake);
    });
  }

  readonly end = (): void => {
    this.ends++;
    for (const wake of this.#waiting) wake();
  };
}

/** Blocks the whole process. For code that cannot await. */
export function sleepSync(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}
