import { and, eq } from 'drizzle-orm';
import type { Context, Stoppable } from '../../core/context.ts';
import { trustInContent } from '../../core/projects/settings.ts';
import { type Project, projects } from '../../core/projects/tables.ts';
import { askAboutContent } from '../../core/projects/trust.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { newId } from '../../lib/ids.ts';
import { messageOf } from '../../lib/refusal.ts';
import { nextTime } from '../../lib/time/schedule.ts';
import { readWorkflows, untrustedIn } from '../workflows/files.ts';
import { firings, routines } from './tables.ts';

const LOOK_MS = 30_000;

/** Keeps a routine for each workflow that has a schedule, so that it has the same firings, history and catching up. */
export function startWorkflowSchedules(context: Context): Stoppable {
  const { store, log } = context;
  const keeper = createWorker(
    async () => {
      for (const project of await store.db.select().from(projects))
        await follow(context, project).catch((error) =>
          log.warn({ project: project.path, error: messageOf(error) }, 'cannot read its workflows'),
        );
    },
    (error) => log.error({ error: messageOf(error) }, 'workflows: will try again'),
  );
  const unlisten = store.listen(
    (events) =>
      events.some(
        ({ type, json }) =>
          type === 'workflows.read' || (type === 'decision.answered' && JSON.parse(json).kind === 'trust'),
      ) && keeper.wake(),
  );
  const timer = setInterval(() => keeper.wake(), LOOK_MS);
  keeper.wake();
  return {
    stop() {
      unlisten();
      clearInterval(timer);
      return keeper.stop();
    },
  };
}

async function follow(context: Context, project: Project): Promise<void> {
  const { store } = context;
  const [all, kept] = await Promise.all([
    readWorkflows(project),
    store.db
      .select()
      .from(routines)
      .where(and(eq(routines.projectId, project.id), eq(routines.kind, 'workflow'))),
  ]);
  for (const { name, file, content } of all) {
    const old = kept.find(({ prompt }) => prompt === file) ?? kept.find((one) => one.name === `workflow-${name}`);
    const [cron, catchUp] = [content?.on?.schedule, content?.catch_up ?? false];
    if (!content || cron === undefined || (old?.cron === cron && old.catchUp === catchUp && old.prompt === file))
      continue;
    const untrusted = untrustedIn(file, content);
    await store.transact(async (tx) => {
      const isTrusted = untrusted && (await trustInContent(tx.db, project.id, untrusted.digest));
      if (untrusted && isTrusted === undefined) await askAboutContent(tx, project.id, null, untrusted);
      if (!isTrusted) return;
      const { timeZone: zone } = Intl.DateTimeFormat().resolvedOptions();
      const timing = { cron, zone, catchUp, nextAt: old?.nextAt === null ? null : nextTime({ cron, zone }) };
      const fresh = {
        id: newId(),
        projectId: project.id,
        name: `workflow-${name}`,
        kind: 'workflow' as const,
        prompt: file,
        wishes: {},
        maxStarts: 0,
        threadId: newId(),
      };
      await (old
        ? tx.db
            .update(routines)
            .set({ ...timing, prompt: file })
            .where(eq(routines.id, old.id))
        : tx.db
            .insert(routines)
            .values({ ...fresh, ...timing })
            .onConflictDoNothing());
      tx.emit({ jobId: null }, { type: 'routine.changed', name: old?.name ?? fresh.name });
    });
  }
  // One whose file is gone or has a fault stays, and its firings say so: the person may only be on another branch.
  for (const { id, name } of kept.filter(({ prompt }) =>
    all.some(({ file, content }) => file === prompt && content && !content.on),
  ))
    await store.transact(async (tx) => {
      await tx.db.delete(firings).where(eq(firings.routineId, id));
      await tx.db.delete(routines).where(eq(routines.id, id));
      tx.emit({ jobId: null }, { type: 'routine.changed', name });
    });
}
