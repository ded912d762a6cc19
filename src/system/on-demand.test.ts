import { expect, onTestFinished, test, vi } from 'vitest';
import { onDemand } from './on-demand.ts';

test('code is loaded once: when it is needed, or else before an upgrade can take it away', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const loaded: string[] = [];
  const [needed, later] = ['needed', 'later'].map((name) => onDemand(async () => loaded.push(name)));
  const missing = onDemand(() => Promise.reject(new Error('gone')));
  await needed();
  expect(loaded).toEqual(['needed']);
  await vi.runAllTimersAsync();
  expect(await later()).toBe(2);
  expect(loaded).toEqual(['needed', 'later']);
  await expect(missing()).rejects.toThrow('gone');
});
