import { expect, test } from 'vitest';
import { fastForward } from '../../../src/system/git/merge.ts';
import { replaceCopied } from '../../../src/system/git/uncommitted/copied-changes.ts';
import { readUncommitted } from '../../../src/system/git/uncommitted/read.ts';
import { Project } from '../../support/project.ts';
import { Sandbox } from '../../support/sandbox.ts';

test("a landing that was killed and is then refused gives the person's own version back", async ({
  onTestFinished,
}) => {
  const box = new Sandbox();
  onTestFinished(() => box.close());
  const project = await Project.create(box, { a: 'old', b: 'old' });
  const checkout = { path: project.path, env: box.env };
  const parent = await project.git('rev-parse', 'HEAD');
  await project.commit({ a: "the agent's", b: "the agent's" });
  const landing = await project.git('rev-parse', 'HEAD');
  await project.git('reset', '--quiet', '--hard', parent);
  project.write({ a: 'mine' });
  const { tree: files, staged } = await readUncommitted(checkout);
  const copied = { commit: parent, files, staged };

  await replaceCopied(checkout, copied, parent, landing);
  project.write({ b: 'mine, later' });
  await fastForward(checkout, 'main', landing, { copied });
  expect([project.read('a'), project.read('b'), await project.git('status', '--short')]).toEqual([
    'mine',
    'mine, later',
    ' M a\n M b',
  ]);
});
