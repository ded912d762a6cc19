import { catchUp } from '../memory/ingest/catch-up.ts';
import { reportUsage } from '../memory/usage/report.ts';
import { localDate } from '../system/time.ts';
import { CATCH_UP } from '../view/history.ts';
import type { Spend, UsageCharts } from './protocol.ts';

/** The last `count` days on this machine's calendar, today included. */
export function readUsageCharts(count: number, now = new Date()): UsageCharts {
  const { partial } = catchUp('all', CATCH_UP);
  const dayAt = (index: number): Date => new Date(now.getFullYear(), now.getMonth(), now.getDate() - count + 1 + index);
  const report = (by: 'day' | 'project' | 'model'): ReturnType<typeof reportUsage> =>
    reportUsage({ by, since: dayAt(0).getTime() });
  const spends = ({ rows }: ReturnType<typeof reportUsage>): Spend[] =>
    rows.map(({ key, usd, inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }) => ({
      key,
      usd,
      tokens: inputTokens + outputTokens + cacheReadTokens + cacheWriteTokens,
    }));
  const byDay = report('day');
  const used = spends(byDay);
  const days = Array.from({ length: count }, (_, index) => {
    const key = localDate(dayAt(index).getTime());
    return used.find((spend) => spend.key === key) ?? { key, usd: 0, tokens: 0 };
  });
  return { totals: byDay.totals, days, projects: spends(report('project')), models: spends(report('model')), partial };
}
