import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { Project } from '../../support/project.ts';
import { Sandbox } from '../../support/sandbox.ts';

test('doctor says that the code map lacks symbols where a grammar was built for another processor', async () => {
  const box = new Sandbox();
  onTestFinished(() => box.close());
  const folder = box.path('grammar');
  const builds = join(folder, 'prebuilds', `${process.platform}-${process.arch}`);
  mkdirSync(builds, { recursive: true });
  writeFileSync(join(builds, 'tree-sitter-go.node'), 'no library for this processor');
  const { stdout } = await box.muxcrew(['doctor'], { env: { TREE_SITTER_GO_PREBUILD: folder } });
  expect(stdout).toMatch(/symbols +tree-sitter-go cannot load here.*no symbols or imports/s);
});

test('an old git is refused before any work, with a fix that is not the same package again', async () => {
  const box = new Sandbox();
  onTestFinished(() => box.close());
  const project = await Project.create(box);
  const old = new Project(box, box.path('old'));
  old.write({
    git: `#!/bin/sh\n[ "$1" != --version ] || { echo git version 2.34.1; exit; }\nexec ${which.sync('git')} "$@"\n`,
    'apt-get': '#!/bin/sh\n',
  });
  const env = { PATH: `${old.path}:${box.env.PATH}` };
  const advice = /git 2.34.1 is older than 2.39.*ppa:git-core\/ppa/s;
  expect((await project.muxcrew(['run', 'a brief', '--engine', 'demo'], { env })).stderr).toMatch(advice);
  expect(await project.json(['ls'])).toEqual([]);
  expect((await box.muxcrew(['doctor'], { env })).stdout).toMatch(advice);
});
