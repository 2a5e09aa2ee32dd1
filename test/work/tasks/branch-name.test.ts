import { expect, test } from 'vitest';
import { chooseBranch } from '../../../src/work/tasks/branch-name.ts';

test.for([
  ["Could you please fix the user's cart?", [], 'work/fix-the-users-cart-k3'],
  ['Ändere die Größe: ~^:?*[ ..lock', [], 'work/ändere-die-größe-lock-k3'],
  ['!!!', [], 'work/job-k3'],
  ['one two three four five six seven eight nine ten', [], 'work/one-two-three-four-five-six-seven-eight-k3'],
  ['log in with password=hunter2hunter2 now', [], 'work/log-in-with-password-k3'],
  ['a', ['Work'], 'work-a-k3'],
  ['a', ['work/a-k3', 'work/a-k3-2/x'], 'work/a-k3-3'],
])('the title %j beside %j gives %s', ([title, taken, name]) => {
  expect(chooseBranch('work/{title}-{id}', { id: 'k3', title }, taken)).toBe(name);
});
