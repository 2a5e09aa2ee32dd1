// What all surfaces say of a job besides its state.

import { THIS_MACHINE } from '../../core/hosts/names.ts';
import { shorten } from '../../lib/text/clip.ts';
import { megabytes, plural } from '../../lib/text/quantities.ts';
import { quoteTitle } from '../../lib/text/titles.ts';
import { oneLine } from '../../lib/text/visible.ts';
import { ALL_FIELDS } from '../../work/tasks/fields.ts';
import type { Output } from './client.ts';
import { describeHostFault } from './hosts.ts';

type Job = Output<'jobs.get'>;

export function describeConflicts(conflicts: Job['conflicts'], ownBase?: string | null): string[] {
  return conflicts.map(
    ({ jobId, title, base = ownBase, files }) =>
      `with ${jobId ? quoteTitle({ title: title ?? jobId }) : (base ?? 'its base')} in ${shorten(files.map(oneLine).join(', '), 300)}`,
  );
}

export function describeOtherRepositories({ repositories }: Job): string[] {
  return repositories.slice(1).map(({ project, branch, base }) => `${project}: ${branch}, for ${base}`);
}

/** For a diff over several repositories: the name of each, by the path of its first file. */
export function repositoryHeadings(paths: string[], repositories: Job['repositories']): Map<string, string> {
  const nameOf = (path: string) => repositories.findLast(({ prefix }) => path.startsWith(prefix))?.name ?? '';
  const firsts =
    repositories.length > 1
      ? paths.filter((path, index) => index === 0 || nameOf(path) !== nameOf(paths[index - 1] ?? ''))
      : [];
  return new Map(firsts.map((path) => [path, nameOf(path)]));
}

export function pullWarnings({ pullRequest: pull, state }: Job): string[] {
  const why = state !== 'done' && pull?.isOpen && pull.continued?.whyNoPush;
  return why ? [`Nothing can be pushed to pull request #${pull.number}: ${why}. A review can still be posted.`] : [];
}

/** One for each repository that has one. `where` names that, if the job has several. */
export function pullsOf({ repositories }: Job) {
  return repositories.flatMap(({ name, pullRequest }) =>
    pullRequest ? { ...pullRequest, where: repositories.length > 1 ? ` of ${name}` : '' } : [],
  );
}

/** The optional facts that a job has. Each is safe for a terminal. */
export function extraFacts(job: Job): [name: string, value: string][] {
  const { conflicts, base, after, source, preview, pages, filedAs, replying } = job;
  const pulls = pullsOf(job).flatMap(({ url, checks }) => [
    url,
    ...checks.map(({ name, state }) => `${state}: ${name}`),
  ]);
  const served = preview && [preview.url, preview.reason].filter(Boolean).join(' ');
  const facts: [string, string[]][] = [
    ...plainFacts(job).map(([name, value]): [string, string[]] => [name.toLowerCase(), [value]]),
    ['host', job.host === THIS_MACHINE ? [] : [job.host, ...(job.hostFault ? [describeHostFault(job.hostFault)] : [])]],
    ['also', describeOtherRepositories(job)],
    ['from', job.startedFrom ? [job.startedFrom] : []],
    ['built on', job.stackedOn ? [`job ${job.stackedOn}, which has to land first`] : []],
    ['conflict', describeConflicts(conflicts, base)],
    ['after', after.map((id) => `${job.titles[id]} (${id})`)],
    ['wiki', [...pages.map(({ name }) => `@${name}`), ...(filedAs ? [`filed as @${filedAs}`] : [])]],
    ['replying', replying.map(({ id, agent }) => `@${agent} (${id})`)],
    ['issue', source ? [source] : []],
    ['pull', [...pulls, ...pullWarnings(job)]],
    ['preview', served ? served.split('\n') : []],
  ];
  return facts.flatMap(([name, lines]) => (lines.length > 0 ? [[name, lines.map(oneLine).join('\n')]] : []));
}

export function describeImport({ jobs, known, hasMore }: Output<'github.import'>): string {
  return `${jobs.length} filed in the backlog, and ${known} there already.${hasMore ? ' There are more; import again for the next ones.' : ''}`;
}

export function describeCleanup(holdings: Output<'disk.collect'>, isDry = false): string {
  function sum(some: typeof holdings): string {
    const sizes = some.map((one) => one.worktreeBytes + one.journalBytes + (one.freesKept ? one.keptBytes : 0));
    const ready = some.filter(({ isReady }) => isReady).length;
    const owners = [
      ...(ready === 0 || ready < some.length ? [plural(some.length - ready, 'job')] : []),
      ...(ready > 0 ? [plural(ready, 'ready worktree')] : []),
    ];
    return `${megabytes(sizes.reduce((all, one) => all + one, 0))} of ${owners.join(' and ')}`;
  }
  const kept = holdings.filter(({ keptBecause }) => keptBecause);
  const freed = `${isDry ? 'Would free' : 'Freed'} ${sum(holdings.filter(({ keptBecause }) => !keptBecause))}.`;
  const files = holdings.reduce((bytes, one) => bytes + (one.freesKept ? 0 : one.keptBytes), 0);
  const stay =
    files > 0 &&
    `${megabytes(files)} of their ignored files, and of checkpoints for undo in place, stay until you delete them: muxcrew gc --kept`;
  return [freed, kept.length > 0 && `Kept ${sum(kept)}.`, stay].filter(Boolean).join(' ');
}

/** Its plain fields by their labels, where they are not as usual. */
export function plainFacts(job: Job): [label: string, value: string][] {
  return ALL_FIELDS.flatMap(([name, { isPlain, label, usual }]) => {
    const value = String(job[name as keyof Job] ?? '');
    return isPlain && value && value !== usual ? [[label, value] as [string, string]] : [];
  });
}
