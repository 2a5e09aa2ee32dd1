import { test } from 'vitest';
import { runInTime } from '../../../src/system/process/time-limit.ts';

test.concurrent.for(['wait', 'exit'])(
  'a time limit ends the wait though a child keeps the output open, after %s',
  async (end, { expect, onTestFinished }) => {
    const options = { timeout: 1000, all: true, reject: false };
    const { stdout, timedOut } = await runInTime('sh', ['-c', `sleep 600 & echo $!; ${end}`], options);
    expect(stdout).toMatch(/^\d+$/);
    onTestFinished(() => process.kill(Number(stdout)));
    expect(timedOut).toBe(true);
  },
);
