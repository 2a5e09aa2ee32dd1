import { expect, test } from 'vitest';
import { guardCommand } from '../../src/built-in/command-guards.ts';
import { installed } from '../../src/install.ts';
import { parseShell } from '../../src/policy/shell.ts';

const root = installed('examples');
const policy = { mode: 'full-auto', root, home: '/home/a/.muxcrew', userHome: '/home/a', rules: [] };

test('a detour through a very deep folder does not turn a refusal into a question', () => {
  const command = `cd ${'a/'.repeat(300)}; cd ${'../'.repeat(300)}; rm .env`;
  expect(guardCommand(parseShell(command), root, policy)).toEqual({ refuse: '.env is on the never-write list' });
});
