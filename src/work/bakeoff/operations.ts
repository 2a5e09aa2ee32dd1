import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { onHost } from '../../core/context.ts';
import { THIS_MACHINE } from '../../core/hosts/names.ts';
import { requireProject } from '../../core/projects/find.ts';
import { TIER_CHOICES } from '../../engines/tiers.ts';
import { namesImage } from '../../knowledge/attachments/files.ts';
import { newId } from '../../lib/ids.ts';
import { Refusal } from '../../lib/refusal.ts';
import { pickJob } from '../board/pick.ts';
import { chooseAgent } from '../conversations/agent-choice.ts';
import { requireResumable } from '../conversations/resume.ts';
import { findTask, getTask } from '../jobs/find.ts';
import { jobOperation } from '../jobs/operations.ts';
import type { Task } from '../jobs/types.ts';
import { createJob, newJob } from '../tasks/create.ts';
import { contendersOf, contenderView } from './compare.ts';

const HOW_MANY = 'A bake-off takes from 2 to 8 contenders, each ENGINE, TIER, ENGINE:TIER or ENGINE:MODEL.';

function readContender(name: string) {
  const asTier = (word: string | undefined) => TIER_CHOICES.find((tier) => tier === word);
  const [, engine, rest] = /^([^:]*):?(.+)?$/s.exec(name) ?? [];
  if (asTier(name)) return { tier: asTier(name) };
  return { engine: engine || undefined, tier: asTier(rest), model: asTier(rest) ? undefined : rest };
}

function bakeoffOf({ id, bakeoff }: Task): string {
  if (bakeoff) return bakeoff;
  throw new Refusal('conflict', `Job ${id} is in no bake-off.`);
}

export const bakeoffOperations = {
  'bakeoff.start': defineOperation({
    summary: 'Give one brief to several engines or tiers, a job each',
    input: newJob
      .omit({ engine: true, model: true, tier: true })
      .extend({ on: z.array(z.string().trim().min(1).max(300)).min(2, HOW_MANY).max(8, HOW_MANY) }),
    output: z.array(contenderView),
    async handle(context, { on, ...input }) {
      const project = await requireProject(context, input.folder);
      if (project.inPlace)
        throw new Refusal('conflict', 'A bake-off needs a worktree for each job, and this project is edited in place.');
      const contenders = on.map(readContender);
      // So that a slip in the last name does not leave the first ones at work.
      const needs = {
        plans: input.plan === true,
        hasImages: input.attach.some(namesImage),
        hasBudget: input.budget !== undefined,
      };
      const env = await context.environments.in(project.path, input.env);
      const settings = await context.config.read();
      const host = input.host ?? settings.projects?.[project.path]?.host ?? settings.host ?? THIS_MACHINE;
      for (const one of contenders) if (one.engine) await chooseAgent(onHost(context, host), { ...one, ...needs }, env);
      const bakeoff = newId();
      for (const one of contenders) await createJob(context, project, { ...input, ...one }, { bakeoff });
      return contendersOf(context.store.db, bakeoff);
    },
  }),

  'bakeoff.compare': defineOperation({
    summary: 'Compare the jobs of a bake-off',
    input: z.strictObject({ id: inputs.id.describe('Any of its jobs') }),
    output: z.array(contenderView),
    handle: async ({ store: { db } }, { id }) => contendersOf(db, bakeoffOf(await findTask(db, id))),
  }),

  'bakeoff.pick': jobOperation(
    'Keep one job of a bake-off, and discard the others',
    z.strictObject({ id: inputs.id }),
    ({ store }, { id }) =>
      store.transact(async (tx) => {
        const job = await getTask(tx.db, id);
        bakeoffOf(job);
        requireResumable(job);
        await pickJob(tx, job);
      }),
  ),
};
