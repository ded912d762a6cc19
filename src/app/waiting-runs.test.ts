import { expect, onTestFinished, test, vi } from 'vitest';
import { noteMergedWork } from '../run/review/merged.ts';
import { listFaults } from '../store/faults.ts';
import { followOverview } from './view.ts';
import { noticeMerges } from './waiting-runs.ts';

vi.mock('../run/review/merged.ts', () => ({ noteMergedWork: vi.fn() }));
vi.mock('../run/journal/reviews.ts', async (original) => ({
  ...(await original()),
  readAwaiting: () => [{ runId: 'r1' }],
}));

test('a failed look for merged work closes no view, and doctor knows until one works', async () => {
  noteMergedWork.mockRejectedValue(new Error('database is locked'));
  const closed = new AbortController();
  onTestFinished(() => closed.abort());
  const following = followOverview(() => {}, closed.signal).then(() => closed.signal.aborted);
  await expect.poll(listFaults).toMatchObject([{ message: 'database is locked' }]);
  closed.abort();
  expect(await following).toBe(true);

  noteMergedWork.mockResolvedValue(undefined);
  await noticeMerges();
  expect(listFaults()).toEqual([]);
});
