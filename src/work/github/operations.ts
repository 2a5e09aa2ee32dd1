import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { inArray } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { realFolder, registerProject, requireProject } from '../../core/projects/find.ts';
import { atInput, Refusal } from '../../lib/refusal.ts';
import { listJobs } from '../board/list.ts';
import { jobOperation } from '../jobs/operations.ts';
import { jobs } from '../jobs/tables.ts';
import { asTask } from '../jobs/types.ts';
import { jobView } from '../jobs/view.ts';
import { giveEnvironment } from '../workspaces/environment.ts';
import type { PullOnGitHub } from './continue.ts';
import { followPull } from './follow.ts';
import { fetchOne, gh, THIS_REPOSITORY } from './gh.ts';
import { importIssues } from './issues.ts';
import { publishedParts } from './pulls.ts';

const CLONE_MS = 60 * 60_000;

export const githubOperations = {
  'github.clone': defineOperation({
    summary: 'Clone a repository from GitHub, and add it as a project',
    input: z.strictObject({
      repository: z.string().regex(/^\w\S{0,500}$/, 'Name the repository as OWNER/NAME, or by its address.'),
      into: inputs.folder.describe('The folder to make'),
      env: inputs.env,
    }),
    output: z.object({ path: z.string() }),
    async handle(context, { repository, into, env }) {
      const path = await atInput('into', () => {
        if (existsSync(into)) throw new Refusal('conflict', `${into} is there already. Name another folder.`);
        return realFolder(dirname(into));
      });
      const parent = { path, env: await context.environments.ofCaller(env) };
      const { fault } = await gh(parent, ['repo', 'clone', repository, into], { timeout: CLONE_MS });
      if (fault) throw fault;
      return { path: (await registerProject(context, realFolder(into), false)).path };
    },
  }),

  'github.import': defineOperation({
    summary: "File a project's GitHub issues in its backlog. None is started, and none is filed twice",
    input: z.strictObject({
      folder: inputs.folder,
      numbers: z.array(z.int().min(1)).max(1000).default([]).describe('With none, the open ones, oldest first'),
      labels: z.array(z.string().min(1).max(100)).max(20).default([]),
      limit: z.int().min(1).max(1000).default(100),
      engine: z.string().max(100).optional(),
      env: inputs.env,
    }),
    output: z.object({
      jobs: z.array(jobView),
      known: z.int().describe('Those that were filed before'),
      hasMore: z.boolean(),
    }),
    async handle(context, { folder, env, ...wanted }) {
      const project = await requireProject(context, folder);
      const repo = { path: project.path, env: await context.environments.in(project.path, env) };
      const { ids, ...rest } = await importIssues(context, project, repo, wanted);
      return { jobs: (await listJobs(context.store.db, inArray(jobs.id, ids))).parse(), ...rest };
    },
  }),

  'github.pulls': defineOperation({
    summary: "List the 100 of a project's open pull requests that changed last",
    input: z.strictObject({ folder: inputs.folder, env: inputs.env }),
    output: z.array(z.object({ number: z.int(), title: z.string(), author: z.string(), url: z.string() })),
    async handle(context, { folder, env }) {
      const { path } = await requireProject(context, folder);
      const route = `repos/${THIS_REPOSITORY}/pulls?state=open&sort=updated&direction=desc&per_page=100`;
      const pulls = await fetchOne<PullOnGitHub[]>({ path, env: await context.environments.in(path, env) }, route);
      return pulls.map(({ number, title, user, html_url: url }) => ({ number, title, author: user?.login ?? '', url }));
    },
  }),

  'github.sync': jobOperation(
    "Read a job's pull request now: its checks, its comments and whether it has merged",
    z.strictObject({ id: inputs.id, env: inputs.env }),
    async (context, job, { env }) => {
      const { id, projectId } = job;
      if (publishedParts(asTask(job)).length === 0)
        throw new Refusal('conflict', `Job ${id} has no pull request. To open one: muxcrew pr open ${id}`);
      if (!context.environments.given(id)) await giveEnvironment(context, { id, projectId }, env);
      return followPull(context, id);
    },
  ),
};
