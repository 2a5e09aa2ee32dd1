// The things that the API calls jobs, each put together from its rows.

import { Refusal } from '../../lib/refusal.ts';
import type { conversations } from '../conversations/tables.ts';
import type { services } from '../services/tables.ts';
import type { tasks } from '../tasks/tables.ts';
import type { checkouts, workspaces } from '../workspaces/tables.ts';
import type { ServiceKind, ThreadKind } from './kinds.ts';
import type { jobs } from './tables.ts';

type Common = Omit<typeof jobs.$inferSelect, 'kind'>;
export type TaskFields = Omit<typeof tasks.$inferSelect, 'id'>;
/** Without the brief, which can be megabytes and is seldom needed. */
export type Conversation = Omit<typeof conversations.$inferSelect, 'id' | 'brief'>;
export type JobCheckout = Omit<typeof checkouts.$inferSelect, 'workspaceId'>;
export type Workspace = Omit<typeof workspaces.$inferSelect, 'id'> & { checkouts: JobCheckout[] };

/** Work on the board, which ends in a change to land. */
export interface Task extends Common, Conversation, TaskFields {
  kind: 'job';
  workspace: Workspace;
  /** Set if this is a part: see `partsOf`. */
  whole?: Task;
}

/** A conversation with no task of its own. It has none of a task's fields. */
export interface Thread extends Common, Conversation, Partial<Record<keyof TaskFields | 'whole', never>> {
  kind: ThreadKind;
  workspace: Workspace | null;
}

export interface Service extends Common, Omit<typeof services.$inferSelect, 'id'> {
  kind: ServiceKind;
  workspace?: never;
}

export type AgentJob = Task | Thread;
export type Job = AgentJob | Service;

export const isTask = (job: Job): job is Task => job.kind === 'job';
export const isService = (job: Job): job is Service => 'target' in job;
export const hasAgent = (job: Job): job is AgentJob => !isService(job);
export const isThread = (job: Job): job is Thread => hasAgent(job) && !isTask(job);

export const hasCrew = (job: Job) => isTask(job) && job.crew !== null;

export function asTask(job: Job): Task {
  if (isTask(job)) return job;
  throw new Refusal(
    'conflict',
    `${job.id} is of the kind ${job.kind}, which has no change to check or land. Name a job from: muxcrew ls`,
  );
}

export function asAgentJob(job: Job): AgentJob {
  if (hasAgent(job)) return job;
  const { id, kind, parentId } = job;
  throw new Refusal(
    'conflict',
    kind === 'app'
      ? `${id} runs an app's code, and has no agent. To start it: muxcrew app start APP`
      : `${id} is a preview, and has no agent. To start it: muxcrew preview ${parentId}`,
  );
}

/** A job over several repositories may have landed in others than its own. */
export const hasLanded = (job: { state: string; statusKind: string | null; landing?: string | null }) =>
  job.state === 'done' &&
  (Boolean(job.landing) || job.statusKind === 'merged' || job.statusKind === 'merged-on-github');

export const onlyReads = (job: AgentJob) => job.isPlanning || (isThread(job) && job.kind !== 'member');

/** The job whose spend, grants, attachments and environment these are. A member's are those of its job. */
export const ownerOf = ({ id, kind, parentId }: Job) => (kind === 'member' && parentId ? parentId : id);

/** The checkout of the job's own project, unless it has no worktree. */
export const findCheckout = ({ workspace, projectId }: Job) =>
  workspace?.checkouts.find((one) => one.projectId === projectId);

export function checkoutOf(job: Job): JobCheckout {
  const checkout = findCheckout(job);
  if (checkout) return checkout;
  throw new Refusal('conflict', `Job ${job.id} has no worktree or branch of its own.`);
}

export const worktreeOf = (job: Job) => findCheckout(job)?.worktree;

/** The commit that its branch was made from, once it has one. */
export const startOf = (job: Job) => findCheckout(job)?.startCommit ?? undefined;

/** A routine runs it, and the person has not taken it up. */
export const isLeftToRoutine = ({ origin, isUnattended, askSeconds, crew }: AgentJob) =>
  origin === 'routine' && (crew ? crew.isScheduled === true : isUnattended || askSeconds !== null);
