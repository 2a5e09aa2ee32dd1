import { and, eq } from 'drizzle-orm';
import type { Purpose } from '../../core/runs/purpose.ts';
import { runs } from '../../core/runs/tables.ts';
import type { Db } from '../../system/db/store.ts';
import { loadSiteOfRun } from '../jobs/site.ts';
import type { Job } from '../jobs/types.ts';
import { assign, withoutSetups } from './run-spec.ts';

/** The project's own clean-up, in a worktree that is about to go. The clean-up that queued it reads how it ended. */
export const teardown: Purpose = {
  async prepare(context, run) {
    const site = await loadSiteOfRun(context, run);
    const { teardown: command = '', setup_timeout_seconds: seconds } = site.settings;
    return withoutSetups(
      await assign(site, site.workplace.path, {
        kind: 'shell',
        name: 'teardown',
        command,
        timeoutMs: seconds * 1000,
      }),
    );
  },
  async onEnd() {},
};

/** The one that ran since the job last moved. */
export async function teardownOf(db: Db, { id, version, projectId }: Job) {
  const all = await db
    .select()
    .from(runs)
    .where(and(eq(runs.jobId, id), eq(runs.projectId, projectId), eq(runs.purpose, 'teardown')));
  return all.find(({ input }) => input === version);
}
