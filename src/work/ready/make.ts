import type { Context } from '../../core/context.ts';
import type { Ready } from '../../core/projects/ready.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { Site } from '../jobs/site.ts';
import type { Order, Outcome } from './ahead/order.ts';
import { withoutTerminal } from './conditions.ts';
import { runAhead } from './run-ahead.ts';

/** How one kind of ready checkout is made and removed. Both hold the lock `lock`. */
export interface Recipe {
  id: string;
  lock: string;
  site: Site;
  ready: Omit<Ready, 'remove' | 'env'>;
  /** Checks out the files, and gives the set-up's order. Undefined if it is no longer wanted. */
  fill(warn: (text: string) => unknown): Promise<Order | undefined>;
  onMade?(): void;
  /** Also takes it off the list. */
  remove(): Promise<void>;
}

/** It is on the list from the start, so that whoever needs its folder can stop it. Undefined if that has happened. */
export async function makeAhead(context: Context, recipe: Recipe, twin?: string): Promise<Outcome | undefined> {
  const { id, lock, site } = recipe;
  const stopping = new AbortController();
  const ready: Ready = {
    ...recipe.ready,
    env: site.repo.env,
    remove() {
      stopping.abort();
      return context.inWorktree(lock, async () => {
        if (context.ready.get(id) !== ready) return;
        ready.made = undefined;
        await recipe.remove().finally(() => context.ready.delete(id));
      });
    },
  };

  async function make(): Promise<Outcome | undefined> {
    const warnings: string[] = [];
    const order = stopping.signal.aborted ? undefined : await recipe.fill((text) => warnings.push(text));
    if (!order || stopping.signal.aborted) return undefined;
    const env = withoutTerminal(site.repo.env);
    const outcome = await runAhead(context, id, { ...order, setup: { twin } }, env, stopping.signal);
    if (stopping.signal.aborted) return undefined;
    if (outcome.fault) return outcome;
    const use = { paths: outcome.paths ?? null, isInstall: site.settings.setup === site.job.survey.detected.setup };
    recipe.onMade?.();
    ready.made = { at: new Date(), bytes: outcome.bytes ?? 0, use, warnings };
    return outcome;
  }

  context.ready.set(id, ready);
  const outcome = await context.inWorktree(lock, make).catch((error): Outcome => ({ fault: messageOf(error) }));
  if (!outcome || outcome.fault) await ready.remove();
  return outcome;
}
