import { eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { getProject } from '../../core/projects/find.ts';
import { projects } from '../../core/projects/tables.ts';
import type { Environment } from '../../system/process/environment.ts';
import type { AgentJob } from '../jobs/types.ts';

type OfProject = Pick<AgentJob, 'id' | 'projectId'>;

/** From now on the job has the caller's environment, unless the caller's shell is in another project. */
export async function giveEnvironment(context: Context, job: OfProject, sent: Environment | undefined): Promise<void> {
  if (sent) context.environments.remember(job.id, (await getProject(context.store.db, job.projectId)).path, sent);
}

/** The environment that the job's next run would have, if the caller gave it `sent`. */
export async function nextEnvironment(context: Context, job: OfProject, sent?: Environment): Promise<Environment> {
  const { environments, store } = context;
  const { path } = await getProject(store.db, job.projectId);
  return environments.accept(path, sent) ?? environments.given(job.id) ?? environments.in(path);
}

export async function followFoldersInPlace({ store, environments: { foldersInPlace } }: Context): Promise<void> {
  store.listen((events) => {
    for (const { json } of events.filter(({ type }) => type === 'project.added')) {
      const { path, inPlace } = JSON.parse(json);
      if (inPlace) foldersInPlace.add(path);
    }
  });
  for (const { path } of await store.db.select().from(projects).where(eq(projects.inPlace, true)))
    foldersInPlace.add(path);
}
