import { and, eq } from 'drizzle-orm';
import { startBackgroundTask } from '../../core/background.ts';
import type { Context, Stoppable } from '../../core/context.ts';
import { trustInContent } from '../../core/projects/settings.ts';
import { type Project, projects } from '../../core/projects/tables.ts';
import { askAboutContent } from '../../core/projects/trust.ts';
import { newId } from '../../lib/ids.ts';
import { messageOf } from '../../lib/refusal.ts';
import { nextTime } from '../../lib/time/schedule.ts';
import { readWorkflows, untrustedIn } from '../workflows/files.ts';
import { deleteRoutine, updateRoutine } from './save.ts';
import { routines } from './tables.ts';

const LOOK_MS = 30_000;

/** Keeps a routine for each workflow that has a schedule, so that it has the same firings, history and catching up. */
export function startWorkflowSchedules(context: Context): Stoppable {
  return startBackgroundTask(context, {
    name: 'workflows',
    everyMs: LOOK_MS,
    wakesOn: ({ type, json }) =>
      type.startsWith('workflows.') || (type === 'decision.answered' && JSON.parse(json).kind === 'trust'),
    async pass() {
      for (const project of await context.store.db.select().from(projects))
        await follow(context, project).catch((error) =>
          context.log.warn({ project: project.path, error: messageOf(error) }, 'cannot read its workflows'),
        );
    },
  });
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
      const settings = { ...timing, prompt: file };
      const identity = { id: newId(), projectId: project.id, name: `workflow-${name}`, kind: 'workflow' as const };
      const fresh = { ...identity, ...settings, wishes: {}, maxStarts: 0, threadId: newId() };
      if (old) await updateRoutine(tx.db, old.id, settings);
      else await tx.db.insert(routines).values(fresh).onConflictDoNothing();
      tx.emit({ jobId: null }, { type: 'routine.changed', name: old?.name ?? fresh.name });
    });
  }
  // One whose file is gone or has a fault stays, and its firings say so: the person may only be on another branch.
  for (const { id, name } of kept.filter(({ prompt }) =>
    all.some(({ file, content }) => file === prompt && content && !content.on),
  ))
    await store.transact(async (tx) => {
      await deleteRoutine(tx.db, id);
      tx.emit({ jobId: null }, { type: 'routine.changed', name });
    });
}
