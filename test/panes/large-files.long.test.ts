import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox({ hasDefaults: true });

test('a large file that keeps changing is saved in ever fewer versions, and always at the end of a turn', async () => {
  const project = await Project.create(box);
  const write = (version) => ({
    run: `{ echo ${version}; head -c 11000000 /dev/zero; } > 'a [b].db'; echo ${version} > small`,
  });
  const job = await box.reach(await project.run([1, 2, 3, 4, 5, 6, 7].map(write)), 'review');
  const [, ...commits] = (
    await project.git('for-each-ref', '--format=%(objectname)', 'refs/muxcrew/checkpoints')
  ).split('\n');
  const versionsOf = (path) =>
    Promise.all(commits.map(async (commit) => (await project.git('show', `${commit}:${path}`))[0]));
  expect((await versionsOf('small')).join('')).toBe('1234567');
  expect((await versionsOf('a [b].db')).join('')).toBe('1224447');
  expect((await box.events(job)).filter(({ text }) => text?.startsWith('a [b].db is large'))).toHaveLength(1);
});
