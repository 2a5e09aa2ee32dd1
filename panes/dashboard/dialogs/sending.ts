// Sending a dialog again, after its reply was lost, does it once.
import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Client, Input, Name, Output } from '../../../src/clients/shared/client.ts';
import { errorCode } from '../../../src/lib/refusal.ts';

/** These add or start something each time. A read must have no key, or it would get an old answer. */
const NOT_REPEATABLE = new Set<Name>([
  'apps.change',
  'apps.describe',
  'apps.install',
  'apps.undo',
  'bakeoff.start',
  'brain.save',
  'decisions.answer',
  'github.clone',
  'jobs.comment',
  'jobs.create',
  'jobs.fork',
  'jobs.retry',
  'jobs.revert',
  'jobs.say',
  'plugins.run',
  'review.add',
  'review.post',
  'review.send',
  'routines.add',
  'routines.run',
  'rows.add',
  'skills.install',
  'teams.spawn',
  'threads.start',
  'wiki.create',
  'wiki.write',
  'workflows.run',
]);

/** The calls of a sending that has not succeeded yet, by operation. A dialog makes each at most once in a try. */
export type Tries = Map<Name, { key: string; done?: { input: unknown; output: unknown } }>;

const sending = new AsyncLocalStorage<{ tries?: Tries }>();

/** Calls that `submit` makes have the keys that they had in earlier tries. */
export async function sendOnce(tries: Tries, submit: () => unknown): Promise<void> {
  const scope: { tries?: Tries } = { tries };
  try {
    await sending.run(scope, submit);
    tries.clear();
  } finally {
    // A timer that it started keeps the scope.
    scope.tries = undefined;
  }
}

export async function callOnce<Operation extends Name>(
  client: Client,
  name: Operation,
  input: Input<Operation>,
): Promise<Output<Operation>> {
  const tries = NOT_REPEATABLE.has(name) ? sending.getStore()?.tries : undefined;
  if (!tries) return client.call(name, input);
  const earlier = tries.get(name);
  // It was a later call that failed.
  if (earlier?.done && isDeepStrictEqual(earlier.done.input, input)) return earlier.done.output as Output<Operation>;
  const key = earlier && !earlier.done ? earlier.key : randomUUID();
  tries.set(name, { key });
  try {
    const output = await client.callWithKey(name, input, key);
    tries.set(name, { key, done: { input: structuredClone(input), output } });
    return output;
  } catch (error) {
    // The person is told of the earlier try, so the next one is meant.
    if (errorCode(error) === 'repeated') tries.delete(name);
    throw error;
  }
}
