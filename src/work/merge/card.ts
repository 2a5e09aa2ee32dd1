import { and, eq } from 'drizzle-orm';
import which from 'which';
import type { Context } from '../../core/context.ts';
import { type Answer, type Card, card, type Option } from '../../core/decisions/card.ts';
import { runs } from '../../core/runs/tables.ts';
import { ledger } from '../../core/spend/tables.ts';
import { spendTotal } from '../../core/spend/totals.ts';
import { indent, shorten } from '../../lib/text/clip.ts';
import { cost, describeSize, plural } from '../../lib/text/quantities.ts';
import { oneLine } from '../../lib/text/visible.ts';
import { type FileChange, sizeOf } from '../../system/git/diff.ts';
import { tryGit } from '../../system/git/run.ts';
import { contenderName, rivalsOf } from '../board/pick.ts';
import type { TaskSite } from '../jobs/site.ts';
import { describeStatus, type Status } from '../jobs/status.ts';
import { checkoutOf, type Task } from '../jobs/types.ts';
import type { CheckResult } from '../tasks/tables.ts';
import { draftPullText } from './message.ts';
import { type Flags, HOLDS_SECRET, TOUCHES_CHECK } from './risky-files.ts';

const LISTED_FILES = 30;
const BLOCKER_HEADING = 'It cannot land as things are: ';
const RESOLVE: Option = {
  id: 'resolve',
  label: 'Have its agent resolve it',
  description: 'The base is merged into its worktree first',
  key: 'f',
  isHarmless: true,
};
const WAIVE: Option = { id: 'waive', label: 'Merge with the check failing', key: 'w' };
const AFTER_BLOCKER = /^[\s\S]*?\n\n(?=Look closely: |Commit [\da-f]{12} · )/;
const TEXT_HEADINGS = { merge: 'Commit message', pr: 'Pull request' };
const LONGEST_SHOWN_TEXT = 4000;

export interface Offer {
  from: string;
  commit: string;
  files: FileChange[];
  /** Null if there is none. One that failed does so on the base too, and the person has chosen to go on. */
  check: CheckResult | null;
}

interface Findings {
  flags: Flags;
  /** What has changed since the review before. */
  since?: FileChange[];
  /** What has changed in the worktree since the commit: by the person, while the check ran. */
  leftOut?: FileChange[];
  verdict?: string;
}

/** The question whether one exact commit may land. */
export async function mergeCard(
  { store }: Context,
  site: TaskSite,
  { from, commit, files, check, flags, since, leftOut = [], verdict }: Offer & Findings,
): Promise<Card> {
  const { job } = site;
  const rivals = (await rivalsOf(store.db, job)).length;
  const [total] = await store.db.select({ spend: spendTotal }).from(ledger).where(eq(ledger.jobId, job.id));
  const takeovers = await store.db.$count(runs, and(eq(runs.jobId, job.id), eq(runs.purpose, 'takeover')));
  const { question, options, text } = await waysToLand(site, from);
  const { added, removed } = sizeOf(files);
  // A flagged file is always listed, however many there are.
  const listed = files.filter((file, index) => index < LISTED_FILES || flags.has(file.path));

  // Our facts come first, so that the agent's own words cannot pass for them.
  const body = [
    ...describeFlags(flags),
    `Commit ${commit.slice(0, 12)} · ${plural(files.length, 'file')} · +${added} -${removed} · cost ${total ? cost(total.spend) : 'unknown'}`,
    describeCheck(job, check),
    ...job.notes.map(oneLine),
  ];
  if (takeovers > 0)
    body.push("It was taken over: part of it was made outside muxcrew's guards, and its cost is partial.");
  if (rivals > 0) {
    const others = rivals === 1 ? 'other' : `other ${rivals}`;
    body.push(`This also picks ${oneLine(contenderName(job))} from its bake-off, and discards the ${others}.`);
  }
  if (since) body.push(`Since the last review: ${describeSince(since)}. See: muxcrew diff ${job.id} --since-review`);
  if (leftOut.length > 0)
    body.push(`Changed in its worktree during the check, and not in this commit: ${namesOf(leftOut)}`);
  for (const file of listed) body.push(describeFile(file, flags.get(file.path)));
  if (files.length > listed.length) body.push(`  and ${files.length - listed.length} more`);
  if (text) body.push('', describeText(options, text));
  if (verdict) body.push('', verdict);
  if (job.summary?.trim()) body.push('', `The agent says: ${shorten(job.summary.trim(), 2000)}`);
  return card({
    kind: 'merge',
    title: `${question}${check?.passed ? '' : check ? ', with its check failing' : ', unchecked'}?`,
    body: body.join('\n'),
    editable: text ?? null,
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

/** `text` goes with the option that approves. */
async function waysToLand(
  site: TaskSite,
  from: string,
): Promise<{ question: string; options: Option[]; text?: string }> {
  const { job, settings, repo } = site;
  const [{ pull, message }, { base }] = [job, checkoutOf(job)];
  const approve = { key: 'y', role: 'approve' as const };
  if (pull?.isOpen)
    return {
      question: `Push this to pull request #${pull.number}`,
      options: [{ id: 'pr', label: 'Update the pull request', ...approve }],
    };
  const canPublish =
    settings.pull_requests ||
    (which.sync('gh', { path: repo.env.PATH, nothrow: true }) &&
      (await tryGit(repo, ['config', 'remote.origin.url'])).stdout);
  const editable = canPublish ? await draftPullText(site, from) : undefined;
  const publish = { id: 'pr', label: 'Open a pull request' };
  const draft = { id: 'draft', label: 'Open a draft pull request', key: 'P', editable };
  if (settings.pull_requests)
    return {
      question: `Open a pull request into ${base}`,
      options: [{ ...publish, ...approve }, draft],
      text: editable,
    };
  const label = settings.merge_strategy === 'squash' ? 'Squash and merge' : 'Merge';
  return {
    question: `Merge into ${base}`,
    options: [{ id: 'merge', label, ...approve }, ...(canPublish ? [{ ...publish, key: 'p', editable }, draft] : [])],
    text: message?.committed,
  };
}

function describeCheck(job: Task, check: CheckResult | null): string {
  const [{ survey }, { base }] = [job, checkoutOf(job)];
  if (!check) return 'This change is unchecked: the project has no check.';
  const beside = survey.neighbours
    ? `\nIt ran with your own ${oneLine(survey.neighbours.join(', '))}, as found then.`
    : '';
  return `${check.passed ? 'Check passed' : `Check fails, as it does on ${base} alone`}: ${check.command}${beside}`;
}

function describeFlags(flags: Flags): string[] {
  const headingOf = (why: string) => {
    if (why === HOLDS_SECRET) return 'it adds what looks like a key or a password';
    return TOUCHES_CHECK.includes(why)
      ? 'it changes what the check tests, so a pass may mean less'
      : 'it changes files that are guarded or can run commands';
  };
  const paths = new Map<string, { path: string }[]>();
  for (const [path, why] of flags) paths.set(headingOf(why), [...(paths.get(headingOf(why)) ?? []), { path }]);
  return [...paths].map(([heading, files]) => `Look closely: ${heading}: ${namesOf(files)}`);
}

function describeText(options: Option[], text: string): string {
  const heading = TEXT_HEADINGS[options.some(({ id }) => id === 'merge') ? 'merge' : 'pr'];
  return `${heading}:\n${indent(shorten(text, LONGEST_SHOWN_TEXT), '  ').replace(/ +$/gm, '')}`;
}

/** The same question, with the text that the person gave in their last answer to it. */
export function withEditedText(asked: Card, answer: Answer | null): Card {
  const { options, editable, body } = asked;
  const edited = answer?.edited;
  if (edited === undefined || editable === null) return asked;
  const isMessage = answer?.options[0] === 'merge';
  const own = options.map((one) => (one.editable === undefined || isMessage ? one : { ...one, editable: edited }));
  if (isMessage !== options.some(({ id }) => id === 'merge')) return { ...asked, options: own };
  const shown = body.replace(describeText(options, editable), () => describeText(options, edited));
  return { ...asked, options: own, editable: edited, body: shown };
}

const namesOf = (files: { path: string }[]) => shorten(files.map(({ path }) => oneLine(path)).join(', '), 300);

function describeSince(files: FileChange[]): string {
  return files.length === 0 ? 'nothing of its own' : `${describeSize(sizeOf(files))}, in ${namesOf(files)}`;
}

export function conflictStatus(job: Task, files: string[]): Status {
  return { kind: 'conflict', id: job.id, base: checkoutOf(job).base, files: files.join(', ') };
}

/** The same question, with what stands in the way. That comes first, where no surface cuts it off. */
export function withBlocker(asked: Card, blocker: Status): Card {
  const { kind } = blocker;
  const facts = asked.body.startsWith(BLOCKER_HEADING) ? asked.body.replace(AFTER_BLOCKER, '') : asked.body;
  const passed = kind === 'red-base' ? 'Check passed on an earlier base:' : 'Check passes alone, fails when merged:';
  const current = kind === 'red-base' || kind === 'red-when-merged' ? facts.replace(/^Check passed:/m, passed) : facts;
  const isResolvable = kind === 'red-when-merged' || kind === 'conflict';
  const options = [
    ...(isResolvable ? [RESOLVE] : []),
    ...asked.options.filter(({ id }) => id !== RESOLVE.id && id !== WAIVE.id),
    ...(kind === 'red-base' ? [WAIVE] : []),
  ];
  // The card has an option in place of the advice.
  const cause = describeStatus(blocker, { withAdvice: false }).trimEnd();
  return { ...asked, options, body: `${BLOCKER_HEADING}${cause}\n\n${current}` };
}

function describeFile({ path, added, removed }: FileChange, flag: string | undefined): string {
  const size = added === null ? 'binary' : `+${added} -${removed}`;
  return `${flag ? '!' : ' '} ${oneLine(path)}  ${size}${flag ? `  ← look closely: ${flag}` : ''}`;
}
