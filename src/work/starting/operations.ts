import { basename, dirname } from 'node:path';
import { and, eq } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { realFolder, requireProject } from '../../core/projects/find.ts';
import { findCheckoutRoot } from '../../system/git/repository.ts';
import { git } from '../../system/git/run.ts';
import { commonFolder } from '../../system/git/worktree.ts';
import { describeJob } from '../jobs/describe.ts';
import { hasBranch, hasCheckout, isUnendedJob, selectTasks } from '../jobs/find.ts';
import { partIn } from '../jobs/parts.ts';
import { checkoutOf } from '../jobs/types.ts';
import { jobDetails } from '../jobs/view.ts';
import { AGENT_FIELDS, newJob, titleFrom } from '../tasks/create.ts';
import { fileJob } from '../tasks/create-with-defaults.ts';
import { checkouts } from '../workspaces/tables.ts';
import { isOneRepository, worktreeNamed } from './adopt.ts';
import { branchOrPath } from './inputs.ts';

const MOST_BRANCHES = 500;
const options = z.array(z.object({ value: z.string(), label: z.string(), note: z.string().optional() }));

/** A worktree that is adopted from inside itself is no project of its own: it is for the repository's main checkout. */
function projectFolder(folder: string, worktree: string | undefined): string {
  if (!worktree) return folder;
  const around = findCheckoutRoot(realFolder(folder));
  if (around && around !== worktree && isOneRepository(around, worktree)) return around;
  const common = commonFolder(worktree);
  return basename(common) === '.git' ? dirname(common) : worktree;
}

export const startingOperations = {
  'jobs.adopt': defineOperation({
    summary:
      'Make a job of a worktree or a branch, to check and review it with no agent run. The original is only read',
    input: newJob
      .pick({ ...AGENT_FIELDS, folder: true, title: true, check: true, base: true, host: true })
      .extend({ target: branchOrPath.describe('A branch, or a path from `folder`') }),
    output: jobDetails,
    async handle(context, { folder, target, title, ...wishes }) {
      const worktree = await worktreeNamed({ path: realFolder(folder), env: context.environments.plain }, target);
      const project = await requireProject(context, projectFolder(folder, worktree));
      const name = worktree ? basename(worktree) : target;
      const brief = `The work from ${name} is here already. Do only what you are asked from now on.`;
      const input = {
        ...wishes,
        brief,
        title: title ?? titleFrom(worktree ? `Changes from the worktree ${name}` : name),
        adopt: worktree ?? target,
      };
      return describeJob(context, await fileJob(context, project, input, {}));
    },
  }),

  'projects.starts': defineOperation({
    summary: `List what a new job can start from and merge into, among the ${MOST_BRANCHES} branches that moved last`,
    input: z.strictObject({ folder: inputs.folder }),
    output: z.object({ from: options, bases: options, adopt: options }),
    async handle(context, { folder }) {
      const project = await requireProject(context, folder);
      if (project.inPlace) return { from: [], bases: [], adopt: [] };
      const fields = ['refname', 'HEAD', 'symref', 'worktreepath', 'committerdate:relative'];
      const [listing, tasks] = await Promise.all([
        git({ path: project.path, env: context.environments.plain }, [
          'for-each-ref',
          '--sort=-committerdate',
          `--count=${MOST_BRANCHES}`,
          `--format=${fields.map((field) => `%(${field})`).join('%00')}`,
          'refs/heads',
          'refs/remotes',
        ]),
        selectTasks(context.store.db, and(hasCheckout(eq(checkouts.projectId, project.id)), hasBranch, isUnendedJob)),
      ]);
      const ofJobs = new Set(tasks.map((job) => `refs/heads/${checkoutOf(partIn(job, project.id)).branch}`));
      const branches = listing.split('\n').flatMap((line) => {
        const [ref = '', mark, target, path, note] = line.split('\0');
        if (!ref || mark === '*' || target || ofJobs.has(ref)) return [];
        const name = ref.replace(/^refs\/(heads|remotes)\//, '');
        return { isLocal: ref.startsWith('refs/heads/'), path, option: { value: name, label: name, note } };
      });
      return {
        from: branches.map(({ option }) => option),
        bases: [
          ...tasks.map(({ id, title }) => ({ value: id, label: title, note: `job ${id}` })),
          ...branches.flatMap(({ isLocal, option }) => (isLocal ? option : [])),
        ],
        adopt: branches.map(({ path, option }) => (path ? { ...option, value: path, note: path } : option)),
      };
    },
  }),
};
