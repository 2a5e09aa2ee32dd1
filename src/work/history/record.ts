// What follows in the database once a job's files have been put back.
import { shorten } from '../../lib/text/clip.ts';
import type { Tx } from '../../system/db/store.ts';
import type { Checkpoint } from '../../system/git/checkpoints/checkpoints.ts';
import { passOn } from '../conversations/start-work.ts';
import type { Crew } from '../jobs/crew.ts';
import { getTask } from '../jobs/find.ts';
import { type AgentJob, asTask } from '../jobs/types.ts';
import { addWarning, noteOnJob, updateJob } from '../jobs/write.ts';
import { describeToDo, type RewindContext, withoutCutShortNote } from './crews.ts';

const DO_NOT_REDO = 'Read those again, and do not redo what was taken back unless you are asked to.';

export interface Rewound {
  from: number;
  to: number;
  paths: string[];
  toDo: string[];
  warning?: string;
}

interface Recorded {
  now: AgentJob;
  /** For its status. */
  news: string;
  /** Whether its crew had finished at that checkpoint. Of one agent that is not known. */
  isFinished?: boolean;
  rewound: Rewound;
}

export const listed = (paths: string[]) => shorten(paths.join(', '), 2000);

/** Tells the job's agent, or puts its crew back. */
export async function recordRewind(
  { rewindCrew }: RewindContext,
  tx: Tx,
  job: AgentJob,
  from: number,
  { number: to, label }: Checkpoint,
  paths: string[],
): Promise<Recorded> {
  const { id } = job;
  const news = `its files are as at checkpoint ${to}`;
  const toAgents = (whose: string) =>
    `The person put ${whose} files back to how they were ${label}. That changed: ${listed(paths) || 'nothing'}.`;
  const message = `${toAgents('your')} ${DO_NOT_REDO}`;
  noteOnJob(tx, id, `Its files are as at checkpoint ${to}. To take that back: muxcrew rewind ${id} ${from}`);
  if (!job.crew) return { now: await passOn(tx, job, [message]), news, rewound: { from, to, paths, toDo: [] } };

  const isKnown = await rewindCrew(tx, asTask(job), { from, to, news: toAgents('the') });
  const restored = await getTask(tx.db, id);
  const now = await updateJob(tx, restored, {
    notes: withoutCutShortNote(restored.notes),
    // What the crew has yet to hear may be about the files as they were, as after a drop.
    unsaid: restored.unsaid.length > 0 ? [...restored.unsaid, message] : [],
  });
  const crew = now.crew as Crew;
  const { toDo = [], isCutShort = false } = crew;
  const warning = isKnown
    ? undefined
    : `Checkpoint ${to} is from a release that kept no record of steps and turns, so for that part only the files went back.`;
  if (warning) addWarning(tx, id, warning);
  return {
    now,
    news: toDo.length > 0 ? `${news}, and ${describeToDo(crew)}` : news,
    isFinished: toDo.length === 0 || isCutShort,
    rewound: { from, to, paths, toDo, warning },
  };
}
