import { eq } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import type { Context } from '../../core/context.ts';
import { requireProject } from '../../core/projects/find.ts';
import { bases, projects } from '../../core/projects/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import { currentBranch } from '../../system/git/repository.ts';
import type { Checkout } from '../../system/git/run.ts';
import { projectIdAround } from '../board/list.ts';
import { pushBase, updateBase } from './sync.ts';
import { type Base, refreshUpstream } from './upstream.ts';

const baseView = z.object({
  project: z.string().describe("The project's folder"),
  branch: z.string(),
  upstream: z.string(),
  ahead: z.int(),
  behind: z.int(),
  fault: z.string().nullable().describe('Why the last fetch failed'),
});

const oneBase = z.strictObject({
  folder: inputs.folder,
  branch: z.string().min(1).max(1000).optional().describe('By default, the one that is checked out'),
  env: inputs.env,
});

async function findBase(context: Context, { folder, branch, env }: z.output<typeof oneBase>): Promise<Base> {
  const { id, path } = await requireProject(context, folder);
  const repo = { path, env: await context.environments.in(path, env) };
  const name = branch ?? (await currentBranch(repo));
  if (!name) throw new Refusal('conflict', `No branch is checked out in ${path}. Name one.`);
  return { projectId: id, branch: name, repo };
}

function baseOperation(summary: string, act: (repo: Checkout, branch: string) => Promise<string>) {
  return defineOperation({
    summary,
    input: oneBase,
    output: z.object({ outcome: z.string() }),
    async handle(context, input) {
      const base = await findBase(context, input);
      const acting = context.inWorktree(`base ${base.projectId}`, () => act(base.repo, base.branch));
      const hasWorked = await acting.then(Boolean, () => false);
      await refreshUpstream(context, base, false, hasWorked);
      return { outcome: await acting };
    },
  });
}

export const baseOperations = {
  'bases.list': defineOperation({
    summary: 'Tell how far the bases of recent jobs were from their upstreams at the last look',
    input: z.strictObject({ folder: inputs.folder.optional() }),
    output: z.array(baseView),
    async handle(context, { folder }) {
      const id = await projectIdAround(context, folder);
      const { branch, upstream, ahead, behind, fault } = bases;
      return context.store.db
        .select({ project: projects.path, branch, upstream, ahead, behind, fault })
        .from(bases)
        .innerJoin(projects, eq(projects.id, bases.projectId))
        .where(id === undefined ? undefined : eq(bases.projectId, id))
        .orderBy(projects.path, branch);
    },
  }),

  'bases.fetch': defineOperation({
    summary: 'Fetch now, and tell how far a branch is from its upstream; null if it has none',
    input: oneBase,
    output: baseView.nullable(),
    async handle(context, input) {
      const base = await findBase(context, input);
      const { row } = await refreshUpstream(context, base, true);
      if (!row) return null;
      const { projectId: _projectId, ...counts } = row;
      return { ...counts, project: base.repo.path };
    },
  }),

  'bases.update': baseOperation("Bring the upstream's commits into a base", updateBase),
  'bases.push': baseOperation('Push a base to its upstream', pushBase),
};
