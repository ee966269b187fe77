import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { alias: { vscode: join(import.meta.dirname, 'test', 'support', 'vscode.ts') } },
  // Many tests run the real trainer. The limits only catch a hang.
  test: {
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/interop'],
          // They start hundreds of processes, and reach no other host. Each would first read these certificates.
          env: { NODE_EXTRA_CA_CERTS: '' },
        },
      },
      {
        extends: true,
        test: { name: 'interop', include: ['test/interop/*.test.ts'], hookTimeout: 600_000 },
      },
    ],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    maxWorkers: 2,
  },
});
