import { existsSync, readFileSync, statfsSync } from 'node:fs';
import { defineConfig } from 'vitest/config';

// These limits only end a test that hangs. No test measures speed.
const limits = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 40_000, interval: 60 } } };

// Files in memory make the scenarios a tenth faster. Real CLIs stay on disk, since their sandboxes hide /dev.
const MEMORY = '/dev/shm';
const isRoomy = () => statfsSync(MEMORY).bavail * statfsSync(MEMORY).bsize > 4e9;
const canRunPrograms = () => !/ \/dev\/shm .*noexec/.test(readFileSync('/proc/mounts', 'utf8'));
const env = existsSync(MEMORY) && isRoomy() && canRunPrograms() ? { TMPDIR: MEMORY } : {};

const project = (name, include, more = {}) => ({
  // The files of one worker share their imports, which saves a second or more for each.
  test: {
    ...limits,
    isolate: false,
    name,
    include: [`test/**/${include}.test.ts`],
    exclude: ['**/node_modules/**'],
    ...more,
  },
});

export default defineConfig({
  test: {
    // Scenarios often wait for other processes.
    maxWorkers: 4,
    projects: [
      project('main', '!(*.real|*.long)', { env }),
      // Those that need other people's programs.
      project('real', '*.real'),
      // Those that would take `npm test` past two minutes.
      project('long', '*.long', { env }),
    ],
  },
});
