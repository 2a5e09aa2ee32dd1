import type { AgentContext } from '../../core/agent-context.ts';
import type { Project } from '../../core/projects/tables.ts';
import { requireAgent } from '../../knowledge/agents/agents.ts';
import { createJob, type Filing, type NewJob, newJob } from './create.ts';

/** A job or a thread that muxcrew words itself, with the defaults of one that the person files. */
export async function fileJob(
  context: AgentContext,
  project: Project,
  wishes: Partial<NewJob> & { brief: string },
  filing: Filing,
): Promise<string> {
  const input = newJob.parse({ ...wishes, folder: project.path });
  if (filing.kind === 'research' && !input.model && !input.tier) {
    const agent = input.agent === undefined ? undefined : await requireAgent(context, project.path, input.agent);
    if (!agent?.model && !agent?.tier) input.tier = 'complex';
  }
  return createJob(context, project, input, filing);
}
