import { sql } from 'drizzle-orm';
import type { Context, Stoppable } from '../core/context.ts';
import { registerProject } from '../core/projects/find.ts';
import { startReconciler } from '../core/reconciler.ts';
import { messageOf, Refusal } from '../lib/refusal.ts';
import { isDatabaseOutage } from '../system/db/errors.ts';
import { findApp, requireApp, updateApp } from './find.ts';
import { idOf, MANIFEST } from './manifest.ts';
import { parseManifest } from './parse.ts';
import { Repository } from './repository.ts';
import { explain } from './rows/explain.ts';
import { type Row, Rows } from './rows/rows.ts';
import { requestChange } from './schema-decision.ts';
import type { Source } from './source.ts';
import { type App, apps } from './tables.ts';

const inTurn = <Result>({ inWorktree }: Context, id: string, act: () => Promise<Result>) =>
  inWorktree(`app ${id}`, act);

/** Installs an app, or makes this its newest version. With `rows` it must be new, and is filled in the same transaction. */
export function install(
  context: Context,
  { manifest, files }: Source,
  from: { folder?: string; rows?: Record<string, Row[]>; isNew?: boolean },
): Promise<string> {
  const { store } = context;
  const [id, source] = [idOf(manifest.name), from.folder];
  return inTurn(context, id, async () => {
    await syncWithRepository(context, id);
    const known = await findApp(store.db, id);
    if (known && (from.rows || from.isNew))
      throw new Refusal(
        'conflict',
        `There is an app ${id} already, and it is untouched. Uninstall it first, or give this one another name.`,
      );
    const repository = new Repository(context, id);
    // A version that never came into force must not be what an undo of this one goes back to.
    if (known && known.seenCommit !== known.commit)
      await repository.restore(known.commit, 'Take back a change that was replaced');
    const commit = await repository.replaceWith(files, `${known ? 'Update' : 'Install'} ${manifest.name}`);
    if (known) {
      if (source) await store.transact((tx) => updateApp(tx, known, { source }));
      await syncWithRepository(context, id);
      return id;
    }
    const { id: projectId } = await registerProject(context, repository.checkout.path, false);
    const row = {
      id,
      projectId,
      manifest,
      source,
      commit,
      firstCommit: (await repository.originOf(commit)).commit,
      seenCommit: commit,
      grants: [],
    };
    await store.transact(async (tx) => {
      const [app] = (await tx.db.insert(apps).values(row).returning()) as [App];
      await requestChange(tx, app, { commit, manifest });
      await tx.db.execute(sql`set constraints all deferred`);
      for (const [model, rows] of Object.entries(from.rows ?? {})) await new Rows(tx.db, app, model).restore(rows);
      await tx.db.execute(sql`set constraints all immediate`).catch((error) => Promise.reject(explain(error)));
    });
    return id;
  });
}

/** Takes back the newest change, whether it is in force or waits. Gives its subject. */
export function undo(context: Context, id: string): Promise<string> {
  return inTurn(context, id, async () => {
    await syncWithRepository(context, id);
    const [app, repository] = [await requireApp(context.store.db, id), new Repository(context, id)];
    const { commit, subject } = await repository.originOf(await repository.head());
    if (commit === app.firstCommit)
      throw new Refusal('conflict', `${id} is as it was installed, so there is nothing to undo.`);
    await repository.restore(await repository.parentOf(commit), `Undo "${subject}"`);
    await syncWithRepository(context, id);
    return subject;
  });
}

/** Brings an app in line with the head of its repository, by way of `requestChange`. It can be repeated. */
async function syncWithRepository(context: Context, id: string): Promise<void> {
  const { store } = context;
  const [app, repository] = [await findApp(store.db, id), new Repository(context, id)];
  let commit = await repository.head();
  if (!app || !commit) return;
  if (commit === app.declinedCommit)
    commit = await repository.restore(app.commit, 'Take back a change that was declined');
  if (commit === app.seenCommit) return;
  try {
    const manifest = parseManifest(await repository.manifestAt(commit), MANIFEST);
    if (idOf(manifest.name) !== id)
      throw new Refusal('invalid', `Its name cannot change from ${app.manifest.name} to ${manifest.name}.`);
    await store.transact(async (tx) => {
      await updateApp(tx, app, { seenCommit: commit, fault: null });
      await requestChange(tx, await requireApp(tx.db, id), { commit, manifest });
    });
  } catch (error) {
    if (isDatabaseOutage(error) || (error instanceof Refusal && error.code === 'unavailable')) throw error;
    await store.transact((tx) =>
      updateApp(tx, app, {
        seenCommit: commit,
        fault: `Its newest change is not in force: ${messageOf(error)} To take it back: muxcrew app undo ${id}`,
      }),
    );
  }
}

export const syncApp = (context: Context, id: string) => inTurn(context, id, () => syncWithRepository(context, id));

/** Follows what lands in the apps' repositories, and what the person declines. */
export function startAppSync(context: Context): Stoppable {
  let isFirst = true;
  return startReconciler(context, {
    name: 'apps',
    wakesOn: ['done'],
    alsoOn: ['decision.answered'],
    // After the start, an app's repository is only looked at once something may have happened in it.
    findDue: async () => {
      const due = sql`${apps.declinedCommit} = ${apps.seenCommit} or ${apps.seenCommit} is distinct from (select landing from jobs join tasks using (id) where project_id = ${apps.projectId} and state = 'done' and landing is not null order by moved_at desc limit 1)`;
      const all = await context.store.db
        .select({ id: apps.id })
        .from(apps)
        .where(isFirst ? undefined : due);
      isFirst = false;
      return all.map(({ id }) => id);
    },
    advance: (id) => syncApp(context, id),
  });
}
