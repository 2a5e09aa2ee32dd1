// What the dashboard and the page offer on a job besides its main moves, and what all surfaces say of it.

import { shorten } from '../../lib/text/clip.ts';
import { megabytes, plural } from '../../lib/text/quantities.ts';
import { oneLine } from '../../lib/text/visible.ts';
import { ENDED_STATES } from '../../work/jobs/states.ts';
import type { Client, Output } from './client.ts';

type Job = Output<'jobs.get'>;

export interface Extra {
  label: string;
  /** Asked first. */
  question?: string;
  /** Gives the job to look at next. */
  run(): Promise<Job>;
}

export function extrasFor(job: Job, call: Client['call'], env?: Record<string, string>): Extra[] {
  const { id, kind, state, worktree, landed, isDiscarded, port, preview, pullRequest, conflicts } = job;
  const which = { id, env };
  const isLive = kind === 'job' && !ENDED_STATES.includes(state);
  const offers: (Extra | false)[] = [
    (worktree !== null || job.inPlace) &&
      !landed &&
      !isDiscarded &&
      !['backlog', 'merging'].includes(state) && {
        label: 'Undo',
        question: 'Stop its agent, and take its last change back?',
        run: () => call('jobs.rewind', which),
      },
    state === 'review' &&
      conflicts.some(({ jobId }) => jobId === null) && {
        label: 'Resolve conflicts',
        run: () => call('jobs.resolve', which),
      },
    isLive &&
      job.bakeoff !== null && {
        label: 'Pick this one',
        question: 'Discard the others of its bake-off?',
        run: () => call('bakeoff.pick', { id }),
      },
    isLive && port !== null && !preview?.isLive && { label: 'Preview', run: () => call('previews.start', which) },
    Boolean(preview?.isLive) && { label: 'Stop the preview', run: () => call('previews.stop', { id }) },
    pullRequest !== null &&
      state !== 'done' && { label: 'Refresh the pull request', run: () => call('github.sync', which) },
    landed !== null && {
      label: 'Revert',
      question: 'File a job that takes this one back?',
      run: () => call('jobs.revert', which),
    },
    kind === 'research' &&
      state === 'done' &&
      job.filedAs === null && {
        label: 'File it in the wiki',
        run: () => call('wiki.file', { id }).then(() => call('jobs.get', { id })),
      },
    kind === 'design' &&
      job.status?.kind === 'not-installed' && {
        label: 'Install this app',
        question: 'Install the manifest that it wrote?',
        run: () => call('apps.install', { manifest: job.summary ?? '' }).then(() => job),
      },
    isDiscarded && { label: 'Restore', run: () => call('jobs.restore', which) },
  ];
  return offers.filter((offer) => offer !== false);
}

export function describeConflicts(conflicts: Job['conflicts'], base?: string | null): string[] {
  return conflicts.map(
    ({ jobId, files }) => `with ${jobId ?? base ?? 'its base'} in ${shorten(files.map(oneLine).join(', '), 300)}`,
  );
}

/** Only those that it has. Each is safe for a terminal. */
export function extraFacts({
  conflicts,
  base,
  after,
  source,
  pullRequest,
  preview,
  pages,
  filedAs,
}: Job): [name: string, value: string][] {
  const checks = pullRequest?.checks.map(({ name, state }) => `${state}: ${name}`) ?? [];
  const served = preview && [preview.url, preview.reason].filter(Boolean).join(' ');
  const facts: [string, string[]][] = [
    ['conflict', describeConflicts(conflicts, base)],
    ['after', after],
    ['wiki', [...pages.map(({ name }) => `@${name}`), ...(filedAs ? [`filed as @${filedAs}`] : [])]],
    ['issue', source ? [source] : []],
    ['pull', pullRequest ? [pullRequest.url, ...checks] : []],
    ['preview', served ? served.split('\n') : []],
  ];
  return facts.flatMap(([name, lines]) => (lines.length > 0 ? [[name, lines.map(oneLine).join('\n')]] : []));
}

export function describeImport({ jobs, known, hasMore }: Output<'github.import'>): string {
  return `${jobs.length} filed in the backlog, and ${known} there already.${hasMore ? ' There are more; import again for the next ones.' : ''}`;
}

export function describeCollection(holdings: Output<'disk.collect'>, isDry = false): string {
  const sum = (some: typeof holdings) =>
    `${megabytes(some.reduce((bytes, one) => bytes + one.worktreeBytes + one.journalBytes + (one.freesKept ? one.keptBytes : 0), 0))} of ${plural(some.length, 'job')}`;
  const kept = holdings.filter(({ keptBecause }) => keptBecause);
  const freed = `${isDry ? 'Would free' : 'Freed'} ${sum(holdings.filter(({ keptBecause }) => !keptBecause))}.`;
  const files = holdings.reduce((bytes, one) => bytes + (one.freesKept ? 0 : one.keptBytes), 0);
  const stay =
    files > 0 &&
    `${megabytes(files)} of their ignored files, and of checkpoints for undo in place, stay until you delete them: muxcrew gc --kept`;
  return [freed, kept.length > 0 && `Kept ${sum(kept)}.`, stay].filter(Boolean).join(' ');
}
