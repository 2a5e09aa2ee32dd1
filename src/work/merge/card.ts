import { and, eq } from 'drizzle-orm';
import which from 'which';
import type { Context } from '../../core/context.ts';
import { type Answer, type Card, card, type Option } from '../../core/decisions/card.ts';
import { type Section, sectionsOfCard } from '../../core/decisions/sections.ts';
import { runs } from '../../core/runs/tables.ts';
import { ledger } from '../../core/spend/tables.ts';
import { spendTotal } from '../../core/spend/totals.ts';
import { shorten, shortenByWords } from '../../lib/text/clip.ts';
import { cost, describeSize, plural } from '../../lib/text/quantities.ts';
import { oneLine } from '../../lib/text/visible.ts';
import { type FileChange, sizeOf } from '../../system/git/diff.ts';
import { tryGit } from '../../system/git/run.ts';
import { bakeoffWarning } from '../bakeoff/merge-note.ts';
import type { TaskSite } from '../jobs/site.ts';
import { checkoutOf, type Task } from '../jobs/types.ts';
import type { CheckResult } from '../tasks/tables.ts';
import { draftPullText } from './message.ts';
import type { Verdict } from './reviewer.ts';
import { type Flags, HOLDS_SECRET, TOUCHES_CHECK } from './risky-files.ts';

const LISTED_FILES = 30;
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
  verdict?: Verdict;
}

/** The question whether one exact commit may land. */
export async function mergeCard(
  { store }: Context,
  site: TaskSite,
  { from, commit, files, check, flags, since, leftOut = [], verdict }: Offer & Findings,
): Promise<Card> {
  const { job } = site;
  const [total] = await store.db.select({ spend: spendTotal }).from(ledger).where(eq(ledger.jobId, job.id));
  const takeovers = await store.db.$count(runs, and(eq(runs.jobId, job.id), eq(runs.purpose, 'takeover')));
  const { question, options, text } = await waysToLand(site, from);
  const { added, removed } = sizeOf(files);
  const listed = files
    .map(({ path, added, removed }) => ({ path, added, removed, flag: flags.get(path) }))
    .sort((one, other) => Number(!one.flag) - Number(!other.flag))
    // A flagged file is always listed, however many there are.
    .filter(({ flag }, index) => flag || index < LISTED_FILES);
  const warnings = [
    await bakeoffWarning(store.db, job),
    ...describeFlags(flags),
    ...job.notes.map(oneLine),
    job.message?.dropped &&
      `You dropped ${shorten(job.message.dropped.join('; '), 300)}. The commit message and the agent's words may still describe that.`,
    verdict?.approves === false && verdict.doubt,
    takeovers > 0 && "It was taken over: part of it was made outside muxcrew's guards, and its cost is partial.",
    leftOut.length > 0 && `Changed in its worktree during the check, and not in this commit: ${namesOf(leftOut)}`,
  ];
  const notes = [since && `Since the last review: ${describeSince(since)}. See: muxcrew diff ${job.id} --since-review`];
  const summary = shortenByWords(job.summary?.trim() ?? '', 2000);
  // Our facts come first, so that the agent's own words cannot pass for them.
  const sections: (Section | false | '' | undefined)[] = [
    check?.passed === false && describeCheck(job, check),
    ...warnings.map((text) => text && ({ kind: 'warning', text } as const)),
    check?.passed !== false && describeCheck(job, check),
    {
      kind: 'files',
      text: `Commit ${commit.slice(0, 12)} · ${plural(files.length, 'file')} · +${added} -${removed}`,
      files: listed,
      more: files.length - listed.length,
    },
    { kind: 'cost', text: `Cost: ${total ? cost(total.spend) : 'unknown'}` },
    ...notes.map((text) => text && ({ kind: 'note', text } as const)),
    verdict?.reasons,
    summary && { kind: 'summary', heading: 'The agent says', text: summary },
    text && describeText(options, text),
  ];
  return card({
    kind: 'merge',
    title: `${question}${check?.passed ? '' : check ? ', with its check failing' : ', unchecked'}?`,
    sections: sections.flatMap((section) => section || []),
    editable: text ?? null,
    options: [
      ...options,
      { id: 'reject', label: 'Ask for changes', notePrompt: 'What should change?', key: 'n', role: 'deny' },
      { id: 'discard', label: 'Discard the job', key: 'x' },
      { id: 'cancel', label: 'Cancel the job', description: 'Its work is kept', role: 'deny' },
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

function describeCheck(job: Task, check: CheckResult | null): Section {
  const [{ survey }, { base }] = [job, checkoutOf(job)];
  if (!check) return { kind: 'check', state: 'none', text: 'This change is unchecked: the project has no check.' };
  const beside = survey.neighbours
    ? `\nIt ran with your own ${oneLine(survey.neighbours.join(', '))}, as found then.`
    : '';
  return {
    kind: 'check',
    state: check.passed ? 'passed' : 'failed',
    text: `${check.passed ? 'Check passed' : `Check fails, as it does on ${base} alone`}: ${check.command}${beside}`,
  };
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
  return [...paths]
    .sort(([one], [other]) => Number(other === headingOf(HOLDS_SECRET)) - Number(one === headingOf(HOLDS_SECRET)))
    .map(([heading, files]) => `Look closely: ${heading}: ${namesOf(files)}`);
}

function describeText(options: Option[], text: string): Section & { kind: 'code' } {
  const heading = TEXT_HEADINGS[options.some(({ id }) => id === 'merge') ? 'merge' : 'pr'];
  return { kind: 'code', heading, text: shortenByWords(text, LONGEST_SHOWN_TEXT) };
}

/** The same question, with the text that the person gave in their last answer to it. */
export function withEditedText(asked: Card, answer: Answer | null): Card {
  const { options, editable } = asked;
  const edited = answer?.edited;
  if (edited === undefined || editable === null) return asked;
  const isMessage = answer?.options[0] === 'merge';
  const own = options.map((one) => (one.editable === undefined || isMessage ? one : { ...one, editable: edited }));
  if (isMessage !== options.some(({ id }) => id === 'merge')) return { ...asked, options: own };
  const shown = describeText(options, edited);
  const others = sectionsOfCard(asked).filter((one) => one.kind !== 'code' || one.heading !== shown.heading);
  return card({ ...asked, options: own, editable: edited, sections: [...others, shown] });
}

const namesOf = (files: { path: string }[]) => shorten(files.map(({ path }) => oneLine(path)).join(', '), 300);

function describeSince(files: FileChange[]): string {
  return files.length === 0 ? 'nothing of its own' : `${describeSize(sizeOf(files))}, in ${namesOf(files)}`;
}
