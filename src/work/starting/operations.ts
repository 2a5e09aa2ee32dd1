import { and, eq } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { requireProject } from '../../core/projects/find.ts';
import { git } from '../../system/git/run.ts';
import { hasBranch, isUnendedJob, selectTasks } from '../jobs/find.ts';
import { jobs } from '../jobs/tables.ts';
import { checkoutOf } from '../jobs/types.ts';

const MOST_BRANCHES = 500;
const options = z.array(z.object({ value: z.string(), label: z.string(), note: z.string().optional() }));

export const startingOperations = {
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
        selectTasks(context.store.db, and(eq(jobs.projectId, project.id), hasBranch, isUnendedJob)),
      ]);
      const ofJobs = new Set(tasks.map((job) => `refs/heads/${checkoutOf(job).branch}`));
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
