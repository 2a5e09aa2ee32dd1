import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { refreshIndexCopy } from '../../../src/system/git/checkpoints/checkpoints.ts';
import { gitIn, snapshotTree } from '../../../src/system/git/checkpoints/snapshot.ts';
import { privateFolder } from '../../../src/system/git/worktree.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

test('snapshots from the refreshed index see every change, and leave nothing behind', async () => {
  const project = await Project.create(box, { 'a.txt': 'a', 'b.txt': 'b', 'c.txt': 'c' });
  const worktree = new Project(box);
  await project.git('worktree', 'add', '--quiet', '--detach', worktree.path);
  const [checkout, folder] = [{ path: worktree.path, env: box.env }, privateFolder(worktree.path)];
  await refreshIndexCopy(gitIn(checkout), folder);
  const before = readdirSync(folder);
  expect(before).toContainEqual(expect.stringMatching(/^sharedindex\./));

  // Of the same length and in the same second, so that only its content tells that it has changed.
  worktree.write({ 'a.txt': 'x', 'new.txt': '' });
  await box.exec('rm', ['b.txt'], { cwd: worktree.path });
  const tree = await snapshotTree(checkout);
  expect(await project.git('diff', '--name-status', 'HEAD', tree)).toBe('M\ta.txt\nD\tb.txt\nA\tnew.txt');
  expect(readdirSync(folder)).toEqual(before);
});
