import { z } from 'zod';
import { defineOperation } from '../../core/api/operation.ts';
import type { Context, Stoppable } from '../../core/context.ts';
import { messageOf } from '../../lib/refusal.ts';
import { collect, diskUsageView } from './collect.ts';

const FIRST_AFTER_MS = 10 * 60_000;
const EVERY_MS = 6 * 3_600_000;

/** Applies `retention_days`. It first leaves the daemon time to catch up, and the person time to come back to a job. */
export function startCollector(context: Context): Stoppable {
  async function pass(): Promise<void> {
    timer = setTimeout(pass, EVERY_MS);
    await collect(context, {}).catch((error) => context.log.warn({ error: messageOf(error) }, 'gc failed'));
  }
  let timer = setTimeout(pass, FIRST_AFTER_MS);
  return { stop: async () => clearTimeout(timer) };
}

export const diskOperations = {
  'disk.collect': defineOperation({
    summary: 'Free the worktrees, journals and checkpoints of jobs that have ended',
    input: z.strictObject({
      days: z.number().min(0).max(36_500).optional().describe('Only of those that ended longer ago than this'),
      withKept: z.boolean().default(false).describe('Delete their kept files too, of which there is no other copy'),
      isDry: z.boolean().default(false).describe('Only report'),
    }),
    output: z.array(diskUsageView),
    async handle(context, wishes) {
      await context.config.read();
      return collect(context, { ...wishes, isAsked: true });
    },
  }),
};
