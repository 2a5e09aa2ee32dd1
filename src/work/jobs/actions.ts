// What can be done to a job as it stands. Surfaces draw this list, and work none of it out themselves.
import { z } from 'zod';
import type { Conflict, Pull } from '../tasks/tables.ts';
import { ACTIVE_STATES, ENDED_STATES } from './states.ts';
import { hasLanded, type Job } from './types.ts';

/** All that the actions depend on. The board reads it for many jobs at once. */
export interface ActionFacts extends Pick<Job, 'kind' | 'state' | 'statusKind' | 'runId' | 'isDiscarded'> {
  hasAgent: boolean;
  /** Its branch or its conversation has begun. */
  hasStarted: boolean;
  hasWorkspace: boolean;
  hasWorktree: boolean;
  hasCrew: boolean;
  hasLivePreview: boolean;
  hasPartlyLanded: boolean;
  /** Some host is added. */
  hasHosts: boolean;
  isFiled?: boolean;
  port: number | null;
  landing?: string | null;
  bakeoff?: string | null;
  conflicts?: Conflict[] | null;
  pull?: Pull | null;
}

interface Rule {
  label: string;
  /** To be asked first. */
  question?: string;
  when(job: ActionFacts): unknown;
}

const isTask = ({ kind }: ActionFacts) => kind === 'job';
const isOpen = (job: ActionFacts) => isTask(job) && !ENDED_STATES.includes(job.state);
const canGoOn = (job: ActionFacts) => job.hasAgent && !job.isDiscarded && job.state !== 'merging' && !hasLanded(job);
const hasStopped = (job: ActionFacts) => canGoOn(job) && (job.state === 'failed' || job.state === 'cancelled');
const canStepBack = (job: ActionFacts) =>
  job.hasWorkspace && job.kind !== 'member' && canGoOn(job) && job.state !== 'backlog';

/** Whether its work is under way, or goes on as soon as something is answered. */
export const isAtWork = ({ state, statusKind }: Pick<Job, 'state' | 'statusKind'>) =>
  ['queued', 'running'].includes(state) ||
  (state === 'waiting' && !['interrupted', 'red-base', 'asks-reply'].includes(statusKind ?? ''));

const RULES = {
  answer: {
    label: 'Answer',
    when: ({ state, statusKind, kind }) => state === 'waiting' && (statusKind !== 'interrupted' || kind !== 'chat'),
  },
  merge: { label: 'Merge', when: ({ state }) => state === 'review' },
  start: { label: 'Start', when: (job) => canGoOn(job) && job.state === 'backlog' },
  retry: { label: 'Retry', when: hasStopped },
  attach: {
    label: 'Attach',
    when: ({ state, runId, hasCrew }) =>
      ACTIVE_STATES.includes(state) && state !== 'queued' && (state !== 'waiting' || runId || hasCrew),
  },
  say: { label: 'Send a message', when: canGoOn },
  diff: { label: 'Read its diff', when: ({ hasWorktree }) => hasWorktree },
  comment: { label: 'Comment', when: isTask },
  edit: { label: 'Edit', when: ({ hasAgent }) => hasAgent },
  shelve: {
    label: 'Move to the backlog',
    when: (job) => isTask(job) && (hasStopped(job) || (job.state === 'queued' && !job.hasStarted)),
  },
  interrupt: {
    label: 'Interrupt',
    when: ({ hasAgent, runId, state, statusKind }) =>
      hasAgent && runId && (state === 'running' || statusKind === 'asking' || statusKind === 'member-waiting'),
  },
  takeover: {
    label: 'Take it over',
    question: "You go on in the CLI's own interface, outside muxcrew's guards. Exit it to hand the job in.",
    when: (job) => isTask(job) && canGoOn(job) && !job.hasCrew && job.state !== 'backlog',
  },
  fork: { label: 'Fork', when: (job) => isTask(job) && job.hasWorktree && !job.hasCrew && !job.pull?.continued },
  'move-host': {
    label: 'Move to another host',
    when: (job) => job.hasHosts && isTask(job) && canGoOn(job) && job.hasWorktree && job.state !== 'done',
  },
  cancel: {
    label: 'Cancel',
    question: 'Cancel it? Its work is kept, and it can be started again.',
    when: ({ state }) => !ENDED_STATES.includes(state),
  },
  discard: {
    label: 'Discard',
    question: 'Remove its worktree and branch? All that they hold is kept under a recovery ref.',
    when: (job) => isTask(job) && job.state !== 'done' && !job.isDiscarded,
  },
  undo: { label: 'Undo', question: 'Stop its agent, and take its last change back?', when: canStepBack },
  drop: {
    label: 'Drop files from it',
    when: (job) => isTask(job) && canStepBack(job) && job.hasWorktree && job.hasStarted && !isAtWork(job),
  },
  shell: {
    label: 'Open a shell in its worktree',
    when: (job) => isTask(job) && job.hasWorktree && job.hasStarted && job.state !== 'done' && !job.isDiscarded,
  },
  resolve: {
    label: 'Resolve conflicts',
    when: ({ state, conflicts }) => state === 'review' && conflicts?.some(({ jobId }) => jobId === null),
  },
  pick: {
    label: 'Pick this one',
    question: 'Discard the others of its bake-off?',
    when: (job) => isOpen(job) && job.bakeoff,
  },
  preview: { label: 'Preview', when: (job) => isOpen(job) && job.port !== null && !job.hasLivePreview },
  'stop-preview': { label: 'Stop the preview', when: ({ hasLivePreview }) => hasLivePreview },
  'refresh-pull': {
    label: 'Refresh the pull request',
    when: ({ pull, state, statusKind }) =>
      (pull || statusKind === 'pull-open' || statusKind === 'pull-closed') && state !== 'done',
  },
  revert: {
    label: 'Revert',
    question: 'File a job that takes this one back?',
    when: (job) => hasLanded(job) || (job.hasPartlyLanded && ENDED_STATES.includes(job.state)),
  },
  file: {
    label: 'File it in the wiki',
    when: ({ kind, state, isFiled }) => kind === 'research' && state === 'done' && !isFiled,
  },
  install: {
    label: 'Install this app',
    question: 'Install the manifest that it wrote?',
    when: ({ statusKind }) => statusKind === 'not-installed',
  },
  restore: {
    label: 'Restore',
    when: ({ hasAgent, isDiscarded, kind }) => hasAgent && isDiscarded && kind !== 'member',
  },
} satisfies Record<string, Rule>;

export type ActionId = keyof typeof RULES;

export const actionsView = z
  .array(
    z.object({
      id: z.enum(Object.keys(RULES) as ActionId[]),
      label: z.string(),
      question: z.string().optional().describe('To be asked first'),
    }),
  )
  .describe('What can be done to it now');

export function actionsOf(job: ActionFacts): z.infer<typeof actionsView> {
  return (Object.entries(RULES) as [ActionId, Rule][]).flatMap(([id, { when, ...words }]) =>
    when(job) ? { id, ...words } : [],
  );
}
