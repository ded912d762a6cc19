import { defineConfig } from 'vitest/config';
import shared from '../../vitest.config.ts';

export default defineConfig({
  ...shared,
  root: `${import.meta.dirname}/../..`,
  test: {
    ...shared.test,
    include: ['packages/temporal/test/*.test.ts'],
    testTimeout: 300_000,
    fileParallelism: false,
    expect: { poll: { timeout: 120_000, interval: 500 } },
  },
});
