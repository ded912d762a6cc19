import { defineConfig } from 'vitest/config';
import shared from '../../vitest.config.ts';

// Run from the repository's root, with `npm run test:fleet`.
export default defineConfig({
  ...shared,
  test: {
    ...shared.test,
    include: ['packages/temporal/test/*.test.ts'],
    testTimeout: 300_000,
    expect: { poll: { timeout: 120_000, interval: 200 } },
  },
});
