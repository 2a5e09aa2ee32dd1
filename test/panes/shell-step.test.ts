import { expect, test } from 'vitest';
import { startShell } from '../../panes/runner/shell-step.ts';

test("the time that a runner waits for room on the disk does not count toward a check's limit", async () => {
  const timeoutMs = 2000;
  let hasWaited = false;
  const record = ({ type }) => {
    if (type !== 'shell.output' || hasWaited) return;
    hasWaited = true;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, timeoutMs + 100);
  };
  const stage = {
    spec: { cwd: '/' },
    env: { PATH: process.env.PATH },
    files: { output: '/dev/null' },
    record,
    requests: {},
  };
  // It prints more than a pipe holds, so it too has to wait.
  const command = "echo first; head -c 500000 /dev/zero | tr '\\0' x";
  expect(await (await startShell({ name: 'check', command, timeoutMs }, stage)).done).toMatchObject({
    outcome: 'succeeded',
  });
});
