import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { requireProject } from '../../core/projects/find.ts';
import { projectOrGeneral } from '../../core/projects/general.ts';
import { Refusal } from '../../lib/refusal.ts';
import { amongIdsOf } from '../../system/db/among.ts';
import { theOnly } from '../../system/db/by-prefix.ts';
import { AGENTS, agentView, readAgents } from './agents.ts';
import { noteView, viewNote } from './brain.ts';
import { installSkills } from './install-skill.ts';
import { findIn } from './library.ts';
import { announceChange, itemName, libraryOperations, rootOf } from './library-operations.ts';
import { memoriesOf } from './memories.ts';
import { readSkills, SKILLS } from './skills.ts';
import { memories } from './tables.ts';

const text = z.string();
const skillView = z.object({ name: text, description: text, path: text, body: text });

const agents = libraryOperations(
  AGENTS,
  readAgents,
  agentView,
  'description: What it is for\n# tools: Read, Grep, Glob\n# tier: medium\n---\n\nSay who it is, and how it works.\n',
);
const skills = libraryOperations(
  SKILLS,
  readSkills,
  skillView,
  'description: The kind of job\n---\n\nSay how that is done, step by step.\n',
);
const oneAgent = z.strictObject({ folder: inputs.folder.optional(), name: itemName });

/** An agent whose file is gone still has its memories. */
async function memoriesFor(context: AgentContext, { folder, name }: z.output<typeof oneAgent>) {
  const agent = findIn(await readAgents(context, await rootOf(context, folder)), name);
  return memoriesOf(context.store.db, (await projectOrGeneral(context, folder)).id, agent?.name ?? name);
}

export const agentOperations = {
  'agents.list': agents.list,
  'agents.get': agents.get,
  'agents.source': agents.source,
  'agents.save': agents.save,
  'agents.remove': agents.remove,
  'skills.list': skills.list,
  'skills.get': skills.get,
  'skills.source': skills.source,
  'skills.save': skills.save,
  'skills.remove': skills.remove,

  'agents.memories': defineOperation({
    summary: 'List what an agent remembers of a project, latest first',
    input: oneAgent,
    output: z.array(noteView),
    handle: async (context, input) => (await memoriesFor(context, input)).map(viewNote),
  }),

  'agents.forget': defineOperation({
    summary: "Remove some of an agent's memories, or all",
    input: oneAgent.extend({ ids: z.union([z.array(inputs.id).max(1000), z.literal('all')]) }),
    output: z.array(noteView).describe('Those that were removed'),
    async handle(context, { ids, ...which }) {
      const all = await memoriesFor(context, which);
      const startingWith = (prefix: string) => all.filter(({ id }) => id.startsWith(prefix));
      const named = (prefix: string) =>
        theOnly(startingWith(prefix), 'memory', prefix, `muxcrew agent memories ${which.name}`);
      const removed = ids === 'all' ? all : ids.map(named);
      await context.store.transact(async (tx) => {
        await tx.db.delete(memories).where(amongIdsOf(memories.id, removed));
        tx.emit({ jobId: null }, { type: 'library.changed' });
      });
      return removed.map(viewNote);
    },
  }),

  'skills.install': defineOperation({
    summary: "Install a GitHub repository's skills into the project, and commit them",
    input: z.strictObject({
      folder: inputs.folder,
      source: z
        .string()
        .max(200)
        .regex(/^\w[\w.-]*\/\w[\w.-]*$/, 'Name the source as owner/repo.'),
      only: z.array(itemName).max(100).default([]),
      env: inputs.env,
    }),
    output: z.object({
      skills: z.array(text),
      otherFiles: z.array(text).describe('Those that are not Markdown'),
      commit: text.nullable(),
    }),
    async handle(context, { folder, source, only, env }) {
      const { path, inPlace } = await requireProject(context, folder);
      if (inPlace)
        throw new Refusal(
          'conflict',
          `This project is edited in place, so there is nothing to commit to. Run: npx skills add ${source}`,
        );
      const installed = await context.inWorktree(path, async () =>
        installSkills({ path, env: await context.environments.in(path, env) }, source, only),
      );
      await announceChange(context);
      return installed;
    },
  }),
};
