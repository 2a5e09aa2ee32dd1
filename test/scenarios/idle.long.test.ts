import { readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

test('a look at idle jobs and their conflicts takes as many calls of tmux and git for twelve as for two', async () => {
  const calls = box.path('calls');
  for (const program of ['tmux', 'git']) {
    const link = join(box.bin, program);
    const real = realpathSync(link);
    rmSync(link);
    writeFileSync(link, `#!/bin/sh\necho ${program} >> ${calls}\nexec ${real} "$@"\n`, { mode: 0o755 });
  }
  await box.json(['config', 'set', 'max_live', '20']);
  const project = await Project.create(box);
  const startIdle = async (count) => {
    for (let at = 0; at < count; at++) {
      // A checkpoint is made before each edit, so the second brings the first to the radar.
      const edits = ['README.md', 'other.txt'].map((write) => ({ write, content: box.path() }));
      await box.decision(await project.run([...edits, { run: 'touch a.txt' }]));
    }
  };
  async function countCalls() {
    writeFileSync(calls, '');
    for (const name of ['jobs.radar', 'jobs.list', 'inbox.list']) await box.api.call(name, {});
    return readFileSync(calls, 'utf8').split('\n').length - 1;
  }

  await startIdle(2);
  // What follows a start may still be under way.
  const forTwo = Math.min(await countCalls(), await countCalls(), await countCalls());
  await startIdle(10);
  await expect.poll(countCalls).toBeLessThanOrEqual(forTwo);
  expect(await box.api.call('jobs.radar', {})).toHaveLength(12);
});
