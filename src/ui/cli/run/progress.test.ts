import { expect, onTestFinished, test, vi } from 'vitest';
import { readRunLog } from '../../../app/runs.ts';
import { showProgress } from './progress.ts';

vi.mock('../../../app/runs.ts', () => ({ readRunSpec: () => ({}), readRunLog: vi.fn(() => []) }));

// A driver ends its run on any uncaught error, and so does vitest.
test('a redraw that fails throws nothing, and the next one prints what it missed', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  using written = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const progress = showProgress('r1', { json: true });
  const line = { id: 1, at: '2026-01-01T12:00:00Z', item: 'a', kind: 'note', text: 'Half-way' };
  readRunLog.mockImplementationOnce(() => {
    throw new Error('database is locked');
  });
  readRunLog.mockReturnValueOnce([line]);
  await vi.advanceTimersByTimeAsync(1000);
  expect(written.mock.calls).toEqual([[expect.stringContaining('Half-way')]]);
  progress.stop();
});
