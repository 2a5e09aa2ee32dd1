import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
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
