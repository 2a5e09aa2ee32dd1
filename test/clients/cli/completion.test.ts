import { afterAll, expect, test } from 'vitest';
import { Sandbox } from '../../support/sandbox.ts';

const box = new Sandbox();
afterAll(() => box.close());

test.each([
  ['wor', 'workflow'],
  ['wiki re', 'restore'],
  ['run --mo', '--model --mode'],
  ['run x --mode ""', 'reviewed auto-edit sandboxed full-auto'],
  ['move k3fa ""', 'backlog progress review done'],
  ['move k3fa review ""', 'first last before after'],
  ['merge ""', ''],
])('bash completes %s', async (line, expected) => {
  const script = `eval "$(muxcrew completion bash)"; COMP_WORDS=(muxcrew ${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _muxcrew; echo \${COMPREPLY[*]}`;
  expect((await box.exec('bash', ['-c', script])).stdout).toBe(expected);
});
