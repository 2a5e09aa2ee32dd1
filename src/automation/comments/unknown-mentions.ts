import { join } from 'node:path';
import type { AgentContext } from '../../core/agent-context.ts';
import { isFile } from '../../knowledge/agents/file-references.ts';
import { findIn } from '../../knowledge/agents/library.ts';
import { readSkills } from '../../knowledge/agents/skills.ts';
import { pagesNamed } from '../../knowledge/wiki/find.ts';
import { pageFor } from '../../lib/markdown/wiki.ts';
import { suggest } from '../../lib/text/nearest.ts';
import { type AgentJob, worktreeOf } from '../../work/jobs/types.ts';

const MOST_TOLD = 5;

/** A sentence for each of these mentions, none an agent's, that looks like a name and is no page, skill or file either. */
export async function describeUnknown(
  context: AgentContext,
  { job, folder, agents }: { job: AgentJob; folder: string; agents: { name: string }[] },
  mentions: string[],
): Promise<string[]> {
  const names = mentions.filter((mention) => /^\p{L}[\p{L}\d_-]{0,63}$/u.test(mention));
  if (names.length === 0) return [];
  const [pages, skills] = await Promise.all([
    pagesNamed(context.store.db, job.projectId, names),
    readSkills(context, folder),
  ]);
  const isAFile = (name: string) => [folder, worktreeOf(job)].some((root) => root && isFile(join(root, name)));
  return names
    .filter((name) => !pageFor(pages, name) && !findIn(skills, name) && !isAFile(name))
    .slice(0, MOST_TOLD)
    .map((name) => `There is no agent or wiki page called ${name}. ${suggest(name, agents)}`.trim());
}
