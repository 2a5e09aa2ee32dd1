import type { ActionId } from '../../work/jobs/actions.ts';
import type { Client, Output } from './client.ts';

type Job = Output<'jobs.get'>;
export type JobAction = Job['actions'][number];
type Perform = (call: Client['call'], which: { id: string; env?: Record<string, string> }) => Promise<Job>;

/** The actions that are one call. Each gives the job to look at next. The others open something on the surface. */
export const PERFORM: Partial<Record<ActionId, Perform>> = {
  start: (call, which) => call('jobs.retry', which),
  retry: (call, which) => call('jobs.retry', which),
  interrupt: (call, { id }) => call('jobs.interrupt', { id }),
  cancel: (call, { id }) => call('jobs.cancel', { id }),
  discard: (call, { id }) => call('jobs.discard', { id }),
  undo: (call, which) => call('jobs.rewind', which),
  resolve: (call, which) => call('jobs.resolve', which),
  pick: (call, { id }) => call('bakeoff.pick', { id }),
  preview: (call, which) => call('previews.start', which),
  'stop-preview': (call, { id }) => call('previews.stop', { id }),
  'refresh-pull': (call, which) => call('github.sync', which),
  revert: (call, which) => call('jobs.revert', which),
  file: (call, { id }) => call('wiki.file', { id }).then(() => call('jobs.get', { id })),
  async install(call, { id }) {
    const job = await call('jobs.get', { id });
    await call('apps.install', { manifest: job.summary ?? '' });
    return job;
  },
  restore: (call, which) => call('jobs.restore', which),
};

export const can = ({ actions }: Pick<Job, 'actions'>, wanted: ActionId) => actions.some(({ id }) => id === wanted);

/** A retry would start a job of the backlog. */
export const moveToHost = (
  call: Client['call'],
  { id, state }: Pick<Job, 'id' | 'state'>,
  host: string,
  env?: Record<string, string>,
) => (state === 'backlog' ? call('jobs.edit', { id, host, env }) : call('jobs.retry', { id, host, env }));

export function describeMove({ state }: Pick<Job, 'state'>): string {
  if (state === 'backlog') return 'It will start there.';
  if (state === 'failed' || state === 'cancelled') return 'Its files go along, and it starts again there.';
  return 'Its files go along. Whatever of it runs is stopped, and starts again there.';
}
