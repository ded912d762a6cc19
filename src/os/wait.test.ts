import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Pause, repeat, waitUntil } from './wait.ts';

test('it gives the first truthy answer, or nothing when the time is up', async () => {
  const answers = [false, undefined, 'here'];
  expect(await waitUntil(() => answers.shift(), { everyMs: 1 })).toBe('here');
  expect(await waitUntil(() => false, { timeoutMs: 5, everyMs: 1 })).toBeUndefined();
});

test('an answer that comes after the deadline is not lost', async () => {
  expect(await waitUntil(() => sleep(20, 'late'), { timeoutMs: 0 })).toBe('late');
});

test('aborting rejects with its reason', async () => {
  const aborter = new AbortController();
  const waiting = waitUntil(() => aborter.abort(new Error('enough')), {
    signal: aborter.signal,
    everyMs: 1,
  });
  await expect(waiting).rejects.toThrow('enough');
});

test('ending a pause has all who wait on it ask again', async () => {
  const pause = new Pause();
  let ready = false;
  const waiting = [1, 2].map((answer) =>
    waitUntil(() => ready && answer, { everyMs: 3_600_000, pause }),
  );
  await sleep(0);
  ready = true;
  pause.end();
  expect(await Promise.all(waiting)).toEqual([1, 2]);
});

test('a pause that is ended while the question is under way is not slept through', async () => {
  const pause = new Pause();
  let ready = false;
  const waiting = waitUntil(() => ready, { everyMs: 3_600_000, pause });
  ready = true;
  pause.end();
  expect(await waiting).toBe(true);
});

test('repeated work outlasts a failure, never overlaps, and ends when it is disposed of', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const [pause, failures] = [new Pause(), []];
  let turns = 0;
  const work = () => {
    if (++turns === 1) throw new Error('once');
    return pause.wait(3_600_000);
  };
  const repeating = repeat(10, work, (error) => failures.push(error.message));
  await vi.advanceTimersByTimeAsync(100);
  expect([turns, failures]).toEqual([2, ['once']]);
  pause.end();
  await vi.advanceTimersByTimeAsync(100);
  expect(turns).toBe(3);
  repeating[Symbol.dispose]();
  pause.end();
  await vi.advanceTimersByTimeAsync(100);
  expect(turns).toBe(3);
});
