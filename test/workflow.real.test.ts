import { execa } from 'execa';
import { expect, test } from 'vitest';
import { installed } from '../src/install.ts';
import { findProgram } from './support/programs.ts';

test('actionlint finds no fault in the GitHub workflow', async () => {
  const file = installed('.github', 'workflows', 'test.yml');
  expect(await execa(findProgram('actionlint'), [file], { reject: false })).toMatchObject({ exitCode: 0, stdout: '' });
});
