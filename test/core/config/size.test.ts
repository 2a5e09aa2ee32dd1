import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { HomeConfig } from '../../../src/core/config/home-config.ts';
import { surveyCommit, surveyFolder } from '../../../src/core/projects/survey.ts';
import { Project } from '../../support/project.ts';
import { Sandbox } from '../../support/sandbox.ts';

test('a config file that is too large to read is refused by its size, in the home, a folder and a commit', async () => {
  const box = new Sandbox();
  onTestFinished(() => box.close());
  const project = await Project.create(box, { '.muxcrew/config.toml': '' });
  const [own, repositorys] = [box.path('config'), join(project.path, '.muxcrew', 'config.toml')];
  // More than muxcrew takes of git's output.
  truncateSync(repositorys, 101_000_000);
  await project.commit({});
  writeFileSync(own, '');
  // More than Node reads at once. It takes no room on the disk.
  for (const file of [own, repositorys]) truncateSync(file, 3e9);
  const reads = [
    () => new HomeConfig(own).read(),
    () => surveyFolder(project.path),
    () => surveyCommit({ path: project.path, env: box.env }, 'HEAD'),
  ];
  for (const read of reads) await expect(read()).rejects.toThrow('is over the limit of 1 MB');
});
