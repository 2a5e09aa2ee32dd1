import { existsSync } from 'node:fs';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Project } from '../../core/projects/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import { chooseEngine } from '../conversations/engine-choice.ts';
import { refuseAt, startInputs } from '../starting/inputs.ts';
import { createJob, type Filing, type NewJob } from '../tasks/create.ts';
import { copyConversation } from './copy.ts';
import { findPastConversation } from './past.ts';

/** Files a job that continues a copy of a conversation from the plain CLI, and returns its id. */
export async function resumeAsJob(context: AgentContext, project: Project, input: NewJob, id: string): Promise<string> {
  if (input.adopt) throw refuseAt('resume', 'Adopted work has no agent run, so it cannot go with --resume.');
  const env = await context.environments.in(project.path, input.env);
  const original = await findPastConversation(context, project, env, { id, engine: input.engine });
  const { engine, fault } = await chooseEngine(context, original.engine, env);
  if (fault) throw new Refusal('unavailable', fault);

  const hasOwnStart = Object.keys(startInputs).some((name) => Reflect.get(input, name)) || input.after?.length;
  // The earlier turns take their edits to be there.
  const withChanges = input.withChanges ?? !hasOwnStart;
  const inherit: Filing['inherit'] = async (heir) => {
    const sessionId = (await copyConversation(context, heir, original)) as string;
    const files = withChanges
      ? 'Your worktree has a copy of its files, with what was uncommitted.'
      : 'Your worktree lacks what is uncommitted there, so look at a file before you rely on an earlier edit.';
    return {
      places: heir.places,
      note: `It continues a copy of the ${engine.name} conversation ${original.id}.`,
      inherited: {
        copy: { engine: engine.id, sessionId, hasBrief: false },
        notice: `Until now you worked in the person's own checkout, ${project.path}. ${files}`,
        handover: [],
      },
    };
  };
  const title = input.title?.trim() ? input.title : original.title;
  const folder = existsSync(original.folder) ? original.folder : project.path;
  const wishes = { ...input, title, engine: engine.id, withChanges, folder };
  return createJob(context, project, wishes, { inherit, staysHere: "the conversation is in this machine's CLI" });
}
