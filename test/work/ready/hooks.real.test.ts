import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hasOwnPostCheckout } from '../../../src/work/workspaces/prepare-worktree.ts';
import { providePrograms, REGISTRIES } from '../../support/programs.ts';
import { Project } from '../../support/project.ts';
import { Sandbox } from '../../support/sandbox.ts';

test("the hooks that git-lfs and husky install are not the project's own, until it gives husky a script", async ({
  onTestFinished,
}) => {
  const box = new Sandbox({ env: REGISTRIES });
  onTestFinished(() => box.close());
  providePrograms(box, 'git-lfs');
  const project = await Project.create(box);
  await project.git('lfs', 'install', '--local');
  await box.exec('npm', ['exec', '--yes', 'husky@9'], { cwd: project.path, reject: true });
  const folders = ['.git/hooks', '.husky/_'];
  for (const folder of folders) expect(project.read(`${folder}/post-checkout`)).toMatch(/^#!/);
  const found = () => folders.map((folder) => hasOwnPostCheckout(join(project.path, folder)));
  expect(found()).toEqual([false, false]);
  project.write({ '.husky/post-checkout': 'make\n' });
  expect(found()).toEqual([false, true]);
});
