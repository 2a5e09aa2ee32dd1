import { expect, test } from 'vitest';
import { guardCommand } from '../../../src/engines/built-in/command-guards.ts';
import { parseShell } from '../../../src/engines/policy/shell.ts';
import { installed } from '../../../src/install.ts';

const root = installed('examples');
const policy = { mode: 'full-auto', root, home: '/home/a/.muxcrew', userHome: '/home/a', rules: [] };

test('a detour through a very deep folder does not turn a refusal into a question', () => {
  const command = `cd ${'a/'.repeat(300)}; cd ${'../'.repeat(300)}; rm .env`;
  expect(guardCommand(parseShell(command), root, policy)).toEqual({ refuse: '.env is on the never-write list' });
});
