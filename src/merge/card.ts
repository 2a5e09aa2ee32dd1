import { and, eq } from 'drizzle-orm';
import which from 'which';
import type { Context } from '../context.ts';
import type { Option } from '../decisions/card.ts';
import { type Card, card } from '../decisions/card.ts';
import { type FileChange, sizeOf } from '../git/diff.ts';
import { messagesSince } from '../git/repository.ts';
import { tryGit } from '../git/run.ts';
import { contenderName, rivalsOf } from '../jobs/pick.ts';
import type { Site } from '../jobs/site.ts';
import type { Job } from '../jobs/tables.ts';
import { jobs } from '../jobs/tables.ts';
import { runs } from '../runs/tables.ts';
import { ledger } from '../spend/tables.ts';
import { spendTotal } from '../spend/totals.ts';
import { shorten } from '../text/clip.ts';
import { cost, describeSize, plural } from '../text/quantities.ts';
import { oneLine } from '../text/visible.ts';
import { checkTask } from './check.ts';
import { flagChanges } from './flags.ts';

const LISTED_FILES = 30;
const SETBACK_HEADING = 'It cannot land as things are: ';
const CONFLICTS = 'it conflicts with';
const RESOLVE: Option = {
  id: 'resolve',
  label: 'Have its agent resolve it',
  description: 'The base is merged into its worktree first',
  key: 'f',
  isHarmless: true,
};
const AFTER_SETBACK = /^[\s\S]*?\n\n(?=Commit [\da-f]{12} · )/;

export interface Offer {
  from: string;
  commit: string;
  files: FileChange[];
  /** What has changed since the review before. */
  since?: FileChange[];
  /** What has changed in the worktree since the commit: by the check, or by the person while that ran. */
  leftOut?: FileChange[];
  verdict?: string;
}

/** The question whether one exact commit may land. */
export async function mergeCard(
  { store }: Context,
  site: Site,
  { from, commit, files, since, leftOut = [], verdict }: Offer,
): Promise<Card> {
  const { job } = site;
  const rivals = await store.db.$count(jobs, rivalsOf(job));
  const flags = await flagChanges(
    site,
    files.map(({ path }) => path),
    from,
    commit,
  );
  const [total] = await store.db.select({ spend: spendTotal }).from(ledger).where(eq(ledger.jobId, job.id));
  const takeovers = await store.db.$count(runs, and(eq(runs.jobId, job.id), eq(runs.purpose, 'takeover')));
  const { question, options } = await waysToLand(site);
  const commits = options.some(({ id }) => id === 'pr') ? (await messagesSince(site.repo, from, commit)).length : 0;
  const check = checkTask(site);
  const { added, removed } = sizeOf(files);
  // A flagged file is always listed, however many there are.
  const listed = files.filter((file, index) => index < LISTED_FILES || flags.has(file.path));

  // Our facts come first, so that the agent's own words cannot pass for them.
  const body = [
    `Commit ${commit.slice(0, 12)} · ${plural(files.length, 'file')} · +${added} -${removed} · cost ${total ? cost(total.spend) : 'unknown'}`,
    check ? `Check passed: ${check.command}` : 'This change is unchecked: the project has no check.',
    ...(takeovers > 0
      ? ["It was taken over: part of it was made outside muxcrew's guards, and its cost is partial."]
      : []),
    ...(rivals > 0
      ? [
          `This also picks ${oneLine(contenderName(job))} from its bake-off, and discards the ${rivals === 1 ? 'other' : `other ${rivals}`}.`,
        ]
      : []),
    ...(since ? [`Since the last review: ${describeSince(since)}. See: muxcrew diff ${job.id} --since-review`] : []),
    ...(leftOut.length > 0
      ? [`Changed in its worktree during the check, and not in this commit: ${namesOf(leftOut)}`]
      : []),
    ...(commits > 1
      ? [`A pull request publishes all ${commits} commits of its branch, with whatever they held on the way.`]
      : []),
    ...listed.map((file) => describeFile(file, flags.get(file.path))),
    ...(files.length > listed.length ? [`  and ${files.length - listed.length} more`] : []),
    ...(verdict ? ['', verdict] : []),
    ...(job.summary?.trim() ? ['', `The agent says: ${shorten(job.summary.trim(), 2000)}`] : []),
  ];
  return card({
    kind: 'merge',
    title: `${question}${check ? '' : ', unchecked'}?`,
    body: body.join('\n'),
    options: [
      ...options,
      {
        id: 'reject',
        label: 'Do not merge',
        description: 'With a note, the job goes back to its agent',
        key: 'n',
        role: 'deny',
      },
      { id: 'discard', label: 'Discard the job', key: 'x' },
    ],
  });
}

async function waysToLand({
  job: { base, pull },
  settings,
  repo,
}: Site): Promise<{ question: string; options: Option[] }> {
  const approve = { key: 'y', role: 'approve' as const };
  if (pull?.isOpen)
    return {
      question: `Push this to pull request #${pull.number}`,
      options: [{ id: 'pr', label: 'Update the pull request', ...approve }],
    };
  const publish = { id: 'pr', label: 'Open a pull request' };
  if (settings.pull_requests)
    return { question: `Open a pull request into ${base}`, options: [{ ...publish, ...approve }] };
  const canPublish =
    which.sync('gh', { path: repo.env.PATH, nothrow: true }) &&
    (await tryGit(repo, ['config', 'remote.origin.url'])).stdout;
  const label = settings.merge_strategy === 'squash' ? 'Squash and merge' : 'Merge';
  return {
    question: `Merge into ${base}`,
    options: [{ id: 'merge', label, ...approve }, ...(canPublish ? [{ ...publish, key: 'p' }] : [])],
  };
}

const namesOf = (files: FileChange[]) => shorten(files.map(({ path }) => oneLine(path)).join(', '), 300);

function describeSince(files: FileChange[]): string {
  return files.length === 0 ? 'nothing of its own' : `${describeSize(sizeOf(files))}, in ${namesOf(files)}`;
}

export function describeConflict({ id, base }: Job, files: string[]): string {
  return `${CONFLICTS} ${base} in ${files.join(', ')}.\nTo have it resolved: muxcrew resolve ${id}`;
}

/** The same question, with what stands in the way. That comes first, where no surface cuts it off. */
export function withSetback(asked: Card, reason: string, wasRed: boolean): Card {
  const facts = asked.body.startsWith(SETBACK_HEADING) ? asked.body.replace(AFTER_SETBACK, '') : asked.body;
  const current = wasRed ? facts.replace(/^Check passed:/m, 'Check passes alone, fails when merged:') : facts;
  const isResolvable = wasRed || reason.startsWith(CONFLICTS);
  const options = [...(isResolvable ? [RESOLVE] : []), ...asked.options.filter(({ id }) => id !== RESOLVE.id)];
  // The card has an option for that.
  const cause = reason.replace(/\nTo have it resolved: .*$/, '').trimEnd();
  return { ...asked, options, body: `${SETBACK_HEADING}${cause}\n\n${current}` };
}

function describeFile({ path, added, removed }: FileChange, flag: string | undefined): string {
  const size = added === null ? 'binary' : `+${added} -${removed}`;
  return `${flag ? '!' : ' '} ${oneLine(path)}  ${size}${flag ? `  ← look closely: ${flag}` : ''}`;
}
