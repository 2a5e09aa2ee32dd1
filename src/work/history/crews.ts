// What an undo needs of a team or a workflow. Their steps and members are a higher layer's.
import type { AgentContext } from '../../core/agent-context.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Tx } from '../../system/db/store.ts';
import type { Crew } from '../jobs/crew.ts';
import type { AgentJob, Task } from '../jobs/types.ts';
import type { JobChange } from '../jobs/write.ts';

const CUT_SHORT = 'It was handed in unfinished:';

export interface CrewRewind {
  /** The checkpoint that the job leaves, and the one that it goes to. */
  from: number;
  to: number;
  /** What has become of the files, for its members. */
  news: string;
}

export interface RewindContext extends AgentContext {
  /** Puts a crew as it was at a checkpoint, and stores its `toDo`. False if that checkpoint is older than its records. */
  rewindCrew(tx: Tx, job: Task, rewind: CrewRewind): Promise<boolean>;
}

export function describeToDo({ steps, toDo = [] }: Crew): string {
  const names = shorten(toDo.join(', '), 300);
  if (!steps) return `${names} still ${toDo.length === 1 ? 'has' : 'have'} work to do`;
  return toDo.length === 1 ? `step ${names} is still to do` : `steps ${names} are still to do`;
}

export const withoutCutShortNote = (notes: string[]) => notes.filter((note) => !note.startsWith(CUT_SHORT));

/** What a team or a workflow has not done stays undone once the person hands the job in as it is. */
export function cutShort({ crew, notes = [] }: AgentJob): JobChange {
  if (!crew) return {};
  const rest = crew.toDo?.length
    ? describeToDo(crew)
    : `its ${crew.steps ? 'workflow' : 'team'} had not come to its end`;
  return {
    crew: { ...crew, isCutShort: true },
    notes: [...withoutCutShortNote(notes), `${CUT_SHORT} ${rest}.`],
  };
}
