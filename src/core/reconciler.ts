import { createWorker } from '../lib/async/worker.ts';
import { messageOf } from '../lib/refusal.ts';
import type { EventRow } from '../system/db/store.ts';
import type { Context, Stoppable } from './context.ts';

export interface Reconciler {
  name: string;
  /** There may be something to do when a job enters one of these states, or a run ends. */
  wakesOn: string[];
  /** And after events of these types. */
  alsoOn?: string[];
  /** Asks the database what there is to do. */
  findDue(): Promise<string[]>;
  /** Takes the next step for one key. It must be safe to repeat from any point, since a crash can come at any. */
  advance(key: string): Promise<void>;
}

/** Keeps doing what the database says is due. It looks once at its start, which is all there is to recovery. */
export function startReconciler(
  { store, log }: Context,
  { name, wakesOn, alsoOn = [], findDue, advance }: Reconciler,
): Stoppable {
  const onError = (error: unknown) => log.error({ error: messageOf(error) }, `${name}: will try again`);
  const steps = createWorker(advance, onError);
  const scan = createWorker(async () => {
    for (const key of await findDue()) steps.wake(key);
  }, onError);
  const matters = ({ type, json }: EventRow) =>
    type === 'run.ended' || alsoOn.includes(type) || (type === 'job.state' && wakesOn.includes(JSON.parse(json).state));
  const unlisten = store.listen((events) => events.some(matters) && scan.wake());
  scan.wake();
  return {
    async stop() {
      unlisten();
      await scan.stop();
      await steps.stop();
    },
  };
}
