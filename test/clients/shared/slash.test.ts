import { expect, test } from 'vitest';
import { runSlash } from '../../../src/clients/shared/slash.ts';

const scene = { folder: '/shop', call: (name) => Promise.reject(new Error(`${name} was called`)) };

test.each([
  ['/mrege', 'There is no command /mrege. Did you mean /merge?'],
  [' /Help', 'Did you mean /help?'],
  ['/spwan tester', 'Did you mean /spawn?'],
  ['/tsk cart coder\nFix the total.', 'Did you mean /task?'],
  ['/whatever', 'Use one of: /task, /spawn, /merge, /yolo, /help, /tour.'],
])('%j is refused, and not sent to the model', async (text, message) => {
  await expect(runSlash(text, scene)).rejects.toThrow(message);
});

test.each(['/tmp is full', '/test returns 500', '/task/list is slow', '`/tasks` is slow', 'Try /mrege'])(
  '%j is plain text',
  async (text) => expect(await runSlash(text, scene)).toBeUndefined(),
);
