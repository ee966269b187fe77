import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Many tests run the real trainer. The limits only catch a hang.
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    maxWorkers: 2,
  },
});
