import { z } from 'zod';
import { Refusal } from '../../lib/refusal.ts';

export const branchOrPath = z
  .string()
  .min(1, 'Name a branch.')
  .max(4096)
  .regex(/^\P{Cc}*$/u, 'It cannot hold a control character.');

export const PULL_NAME =
  /^(?:#?|https?:\/\/(?<host>[\w.:-]+)\/(?<repository>\w[\w.-]*\/(?!\.+\/)[\w.-]+)\/pull\/)(?<number>[1-9]\d{0,8})(?:[/?#]\S*)?$/;

/** The inputs of a new job that say where it starts and lands. */
export const startInputs = {
  from: branchOrPath.optional().describe('A local or remote branch to continue'),
  fromPr: z
    .string()
    .max(1000)
    .regex(PULL_NAME, 'Name the pull request by its number, or by its address.')
    .optional()
    .describe('An open pull request to continue or review, by its number or its address'),
  base: branchOrPath
    .optional()
    .describe('The branch to merge into, or a job to build on. By default, the one that is checked out'),
  withChanges: z.boolean().optional().describe("Start with a copy of the checkout's uncommitted changes"),
  adopt: branchOrPath.optional().describe('A worktree or a branch to check and review as it is, with no agent run'),
};

export type StartInputs = z.output<z.ZodObject<typeof startInputs>>;

export const refuseAt = (field: string, words: string) => new Refusal('invalid', words, { [field]: words });
