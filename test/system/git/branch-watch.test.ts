import { expect, onTestFinished, test } from 'vitest';
import { BranchWatch } from '../../../src/system/git/branch-watch.ts';
import { Project } from '../../support/project.ts';
import { Sandbox } from '../../support/sandbox.ts';

test('a watch sees its branch move, loose or packed, from any worktree, and no other branch', async () => {
  const box = new Sandbox();
  onTestFinished(() => box.close());
  const project = await Project.create(box);
  const linked = new Project(box);
  await project.git('worktree', 'add', '-b', 'other', linked.path);
  const watch = new BranchWatch();
  const isSeen = async (change) => {
    watch.from({ path: linked.path, env: box.env }, ['main']);
    await change();
    return watch.mayHaveMoved;
  };

  expect(await isSeen(() => linked.commit({ 'a.txt': 'a' }))).toBe(false);
  expect(await isSeen(() => project.commit({ 'b.txt': 'b' }))).toBe(true);
  await project.git('pack-refs', '--all');
  expect(await isSeen(() => project.commit({ 'c.txt': 'c' }).then(() => project.git('pack-refs', '--all')))).toBe(true);
});
