import { existsSync } from 'node:fs';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { THIS_MACHINE } from '../../core/hosts/names.ts';
import { Refusal } from '../../lib/refusal.ts';
import { isReady } from '../../system/git/worktree.ts';
import { FAMILY_VARIABLE } from '../../system/process/family.ts';
import { shellOnHost, terminalCommand } from '../hosts/terminal.ts';
import { findTask } from '../jobs/find.ts';
import { siteOf } from '../jobs/site.ts';
import { worktreeOf } from '../jobs/types.ts';
import { variablesOf } from '../workspaces/run-spec.ts';
import { withSandbox } from '../workspaces/sandbox.ts';

/** For the socket alone, since an environment holds keys. */
export const shellOperations = {
  'jobs.environment': defineOperation({
    summary: "Give the folder and the environment of a job's agent, for a shell. Only on the socket",
    input: z.strictObject({ id: inputs.id, isTerminal: z.boolean().default(true) }),
    output: z.object({
      id: z.string(),
      path: z.string(),
      env: z.record(z.string(), z.string()),
      host: z.string(),
      command: terminalCommand.optional(),
    }),
    async handle(context, { id, isTerminal }) {
      const site = await siteOf(context, await findTask(context.store.db, id));
      const { job, workplace } = site;
      const { path } = workplace;
      if (!(worktreeOf(job) ? isReady(path) && job.cleanup !== 'due' : existsSync(path))) {
        const advice = job.isDiscarded ? `To get it back: muxcrew restore ${job.id}` : `See: muxcrew show ${job.id}`;
        throw new Refusal('missing', `Job ${job.id} has no worktree right now. ${advice}`);
      }
      const there = await shellOnHost(context, site, isTerminal);
      if (there) return { id: job.id, env: {}, ...there };
      // mise and direnv may run the worktree's code to make it.
      const env = { ...(await withSandbox(site, path, async (_, outside) => outside)), ...variablesOf(site) };
      // With the mark of this daemon's git commands, the next daemon would end the shell.
      const unmarked = Object.entries(env).filter(([name]) => name !== FAMILY_VARIABLE);
      return { id: job.id, path, host: THIS_MACHINE, env: Object.fromEntries(unmarked) };
    },
  }),
};
