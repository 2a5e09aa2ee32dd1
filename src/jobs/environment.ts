import type { Context } from '../context.ts';
import type { Environment } from '../process/environment.ts';
import { getProject } from '../projects/find.ts';
import type { Job } from './tables.ts';

type OfProject = Pick<Job, 'id' | 'projectId'>;

/** From now on the job has the caller's environment, unless the caller's shell is in another project. */
export async function giveEnvironment(context: Context, job: OfProject, sent: Environment | undefined): Promise<void> {
  if (sent) context.environments.remember(job.id, (await getProject(context.store.db, job.projectId)).path, sent);
}

/** The environment that the job's next run would have, if the caller gave it `sent`. */
export async function nextEnvironment(context: Context, job: OfProject, sent?: Environment): Promise<Environment> {
  const { environments, store } = context;
  const { path } = await getProject(store.db, job.projectId);
  return environments.in(path, environments.accept(path, sent) ?? environments.given(job.id));
}
