import { statSync } from 'node:fs';
import { join } from 'node:path';
import { eq } from 'drizzle-orm';
import type { Stoppable } from '../../core/context.ts';
import { projects } from '../../core/projects/tables.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import { findCheckoutRoot } from '../../system/git/repository.ts';
import { findPrivateFolder } from '../../system/git/worktree.ts';
import type { SearchContext } from './indexer.ts';
import { isBehind, refreshQuietly } from './refresh.ts';
import { indexes } from './tables.ts';

const POLL_MS = 5000;
const NOTIFY_MS = 1000;

/** Refreshes each index whose HEAD has moved, as it does when a job lands. Until one has, it runs no git. */
export function startIndexRefresher(context: SearchContext): Stoppable {
  const { store, indexer, log } = context;
  const onError = (error: unknown) => log.error({ error: messageOf(error) }, 'indexes: will try again');
  const seen = new Map<string, string>();
  const refresher = createWorker(async () => {
    for (const { projects: project, indexes: state } of await store.db
      .select()
      .from(indexes)
      .innerJoin(projects, eq(projects.id, indexes.projectId))) {
      const stamp = stampOfHead(project.path);
      if (!stamp || seen.get(project.id) === stamp) continue;
      seen.set(project.id, stamp);
      if (await isBehind(context, project, state)) void refreshQuietly(context, project);
    }
  }, onError);
  const timer = setInterval(() => refresher.wake(), POLL_MS);
  const unlisten = store.listen(
    (events) =>
      events.some(({ type, json }) => type === 'job.state' && JSON.parse(json).state === 'done') && refresher.wake(),
  );

  let notifiedAt = 0;
  const notifier = createWorker(
    () => store.transact(async (tx) => tx.emit({ jobId: null }, { type: 'index.progress' })),
    onError,
  );
  indexer.onProgress = (projectId) => {
    if (indexer.progress.has(projectId) && Date.now() - notifiedAt < NOTIFY_MS) return;
    notifiedAt = Date.now();
    notifier.wake();
  };
  return {
    async stop() {
      clearInterval(timer);
      unlisten();
      await Promise.all([refresher.stop(), notifier.stop()]);
      indexer.stop();
    },
  };
}

/** git writes one of these whenever HEAD moves. */
function stampOfHead(path: string): string | undefined {
  const root = findCheckoutRoot(path);
  const folder = root && (findPrivateFolder(root) ?? join(root, '.git'));
  return (
    folder &&
    ['HEAD', 'logs/HEAD', 'index']
      .map((name) => statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs)
      .join()
  );
}
