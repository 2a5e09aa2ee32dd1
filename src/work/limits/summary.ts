import { gte } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation } from '../../core/api/operation.ts';
import { isOpen } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { limitsOf, readQueue } from '../../core/runs/admit.ts';
import { dailyCap } from '../../core/spend/caps.ts';
import { ledger } from '../../core/spend/tables.ts';
import { NO_SPEND, spendTotal, spendView } from '../../core/spend/totals.ts';
import { midnight } from '../../lib/time/periods.ts';
import { lastSeq } from '../../system/db/events.ts';
import { readPauses } from './gates.ts';
import { slotsInAll, slotsInUse } from './operations.ts';

export const summaryOperations = {
  'crew.glance': defineOperation({
    summary: 'Count what waits, works and was spent today, in all projects',
    input: z.strictObject({}),
    output: z.object({
      inbox: z.int(),
      working: z.int(),
      slots: z.int(),
      queued: z.int(),
      isPaused: z.boolean().describe('By you or by a rate limit, for some engine or for all'),
      today: spendView,
      dailyCapUsd: z.number().nullable(),
      seq: z.int().describe('Events after this one may not show here yet'),
    }),
    async handle({ store: { db }, config, hosts }) {
      const [seq, home] = await Promise.all([lastSeq(db), config.current()]);
      const [inbox, queue, pauses, [today]] = await Promise.all([
        db.$count(decisions, isOpen),
        readQueue(db),
        readPauses(db),
        db
          .select({ spend: spendTotal })
          .from(ledger)
          .where(gte(ledger.at, midnight(new Date()))),
      ]);
      return {
        inbox,
        working: slotsInUse(queue),
        slots: slotsInAll(hosts, limitsOf(home).max_concurrent, queue),
        queued: queue.filter(({ state }) => state === 'queued').length,
        isPaused: pauses.length > 0,
        today: today?.spend ?? NO_SPEND,
        dailyCapUsd: (await dailyCap(db, home))?.limitUsd ?? null,
        seq,
      };
    },
  }),
};
