import type { Context } from '../../core/context.ts';
import type { Effects } from '../../core/runs/purpose.ts';
import { subjectOf } from '../../core/runs/queue.ts';
import { describeCapUsage, isNear } from '../../core/spend/cap-usage.ts';
import { capWarnings } from '../../core/spend/tables.ts';
import { subjectOfCap } from './budget-decision.ts';
import { budgetsOfJob } from './job-caps.ts';

/** Warns once of each cap that is nearly reached, together with the spend that brought it there. */
export function warningEffects(context: Context): Effects {
  return {
    async usage(tx, run) {
      for (const cap of await budgetsOfJob(context, tx.db, run.jobId)) {
        if (!isNear(cap)) continue;
        const [isNew] = await tx.db
          .insert(capWarnings)
          .values({ cap: subjectOfCap(cap) })
          .onConflictDoNothing()
          .returning();
        if (isNew) tx.emit(subjectOf(run), { type: 'cap.warning', kind: cap.kind, text: `${describeCapUsage(cap)}.` });
      }
    },
  };
}
