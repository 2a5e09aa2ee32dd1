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
import { isFromFork } from '../github/fork-trust.ts';
import { namePulls, publishedParts } from '../github/pulls.ts';
import { joinPullTexts } from '../github/texts.ts';
import { withPrefix } from '../jobs/diff.ts';
import { baseOf, partsOf, prefixOf, repositoryOf, spansRepositories } from '../jobs/parts.ts';
import type { TaskSite } from '../jobs/site.ts';
import { checkoutOf, type Task } from '../jobs/types.ts';
import { describeStart } from '../starting/card.ts';
import type { CheckResult } from '../tasks/tables.ts';
import { draftPullText } from './message.ts';
import type { Verdict } from './reviewer.ts';
import { type Flags, HOLDS_SECRET, TOUCHES_CHECK } from './risky-files.ts';

const LISTED_FILES = 30;
const TEXT_HEADINGS = { merge: 'Commit message', pr: 'Pull request' };
const LONGEST_SHOWN_TEXT = 4000;

/** One repository's change. If it has none, `commit` is `from`. */
export interface Offer {
  site: TaskSite;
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
  leftOut: FileChange[];
}

/** The question whether one exact commit in each repository may land. */
export async function mergeCard({ store }: Context, offers: (Offer & Findings)[], verdicts: Verdict[]): Promise<Card> {
  const { job } = (offers[0] as Offer).site;
  const changed = offers.filter(({ files }) => files.length > 0);
  const [total] = await store.db.select({ spend: spendTotal }).from(ledger).where(eq(ledger.jobId, job.id));
  const takeovers = await store.db.$count(runs, and(eq(runs.jobId, job.id), eq(runs.purpose, 'takeover')));
  const { question, options, text } = await waysToLand(changed);
  const ofAll = (pick: (offer: Findings) => FileChange[] | undefined) =>
    offers.flatMap((offer) => withPrefix(offer.site.job, pick(offer) ?? []));
  const [since, leftOut] = [ofAll((offer) => offer.since), ofAll((offer) => offer.leftOut)];
  const dropped = offers.flatMap(({ site }) => site.job.message?.dropped ?? []);
  const start = await describeStart(offers[0] as Offer);
  const warnings = [
    ...start.warnings,
    await bakeoffWarning(store.db, job),
    ...describeFlags(
      offers.flatMap(({ site, flags }) => [...flags].map(([path, why]) => ({ path: prefixOf(site.job) + path, why }))),
    ),
    job.pull?.continued?.whyNoPush && `When it began, nothing could be pushed: ${job.pull.continued.whyNoPush}.`,
    ...job.notes.map(oneLine),
    dropped.length > 0 &&
      `You dropped ${shorten(dropped.join('; '), 300)}. The commit message and the agent's words may still describe that.`,
    ...verdicts.map(({ approves, doubt }) => !approves && doubt),
    takeovers > 0 && "It was taken over: part of it was made outside muxcrew's guards, and its cost is partial.",
    leftOut.length > 0 && `Changed in its worktree during the check, and not in this commit: ${namesOf(leftOut)}`,
  ];
  const notes = [
    ...start.notes,
    offers.some((offer) => offer.since) &&
      `Since the last review: ${describeSince(since)}. See: muxcrew diff ${job.id} --since-review`,
  ];
  const summary = shortenByWords(job.summary?.trim() ?? '', 2000);
  // Our facts come first, so that the agent's own words cannot pass for them.
  const sections: (Section | false | '' | undefined)[] = [
    ...offers.filter(({ check }) => check?.passed === false).map(describeCheck),
    ...warnings.map((text) => text && ({ kind: 'warning', text } as const)),
    ...offers.filter(({ check }) => check?.passed !== false).map(describeCheck),
    ...changed.map(describeFiles),
    { kind: 'cost', text: `Cost: ${total ? cost(total.spend) : 'unknown'}` },
    ...notes.map((text) => text && ({ kind: 'note', text } as const)),
    ...verdicts.map(({ reasons }) => reasons),
    summary && { kind: 'summary', heading: 'The agent says', text: summary },
    ...describeTexts(changed, options, text),
  ];
  const hasFailed = offers.some(({ check }) => check?.passed === false);
  const doubt = hasFailed ? ', with its check failing' : changed.every(({ check }) => check) ? '' : ', unchecked';
  return card({
    kind: 'merge',
    title: `${question}${doubt}?`,
    sections: sections.flatMap((section) => section || []),
    editable: text ?? null,
    options: [
      ...options,
      ...start.options,
      { id: 'reject', label: 'Ask for changes', notePrompt: 'What should change?', key: 'n', role: 'deny' },
      { id: 'discard', label: 'Discard the job', key: 'x' },
      { id: 'cancel', label: 'Cancel the job', description: 'Its work is kept', role: 'deny' },
    ],
  });
}

function describeFiles({ site: { job }, commit, files, flags }: Offer & Findings): Section {
  const { added, removed } = sizeOf(files);
  const listed = files
    .map(({ path, added, removed }) => ({ path: prefixOf(job) + path, added, removed, flag: flags.get(path) }))
    .sort((one, other) => Number(!one.flag) - Number(!other.flag))
    // A flagged file is always listed, however many there are.
    .filter(({ flag }, index) => flag || index < LISTED_FILES);
  return {
    kind: 'files',
    text: `${labelOf(job)}Commit ${commit.slice(0, 12)} · ${plural(files.length, 'file')} · +${added} -${removed}`,
    files: listed,
    more: files.length - listed.length,
  };
}

const labelOf = (part: Task) => (spansRepositories(part) ? `${oneLine(repositoryOf(part))}: ` : '');

/** `text` goes with the option that approves. */
async function waysToLand(changed: Offer[]): Promise<{ question: string; options: Option[]; text?: string }> {
  const { site } = changed[0] as Offer;
  const sites = changed.map((offer) => offer.site);
  const open = publishedParts(site.job).filter(({ pull }) => pull.isOpen || (pull.continued && !pull.mergedAs));
  const unopened = changed.filter((offer) => !open.some(({ projectId }) => projectId === offer.site.job.projectId));
  const base = unopened.map((offer) => baseOf(offer.site.job)).join(' and ');
  const approve = { key: 'y', role: 'approve' as const };
  const some = unopened.length > 1 ? 'pull requests' : 'a pull request';
  const draftTexts = async () =>
    joinPullTexts(
      await Promise.all(
        unopened.map(async (one) => ({ part: one.site.job, text: await draftPullText(one.site, one.from) })),
      ),
    );
  if (open.length > 0) {
    const updated = open.filter(({ projectId }) => sites.some(({ job }) => job.projectId === projectId));
    const emptied = open.filter((part) => !updated.includes(part) && !part.pull.continued);
    const steps = [
      updated.length > 0 && `push this to ${namePulls(updated)}`,
      unopened.length > 0 && `open ${some} into ${base}`,
      emptied.length > 0 && `close ${namePulls(emptied)}, of which nothing is left`,
    ];
    return {
      question: steps
        .filter(Boolean)
        .join(', and ')
        .replace(/^./, (first) => first.toUpperCase()),
      options: [
        {
          id: 'pr',
          label: `Update the pull request${steps.filter(Boolean).length > 1 || updated.length > 1 ? 's' : ''}`,
          ...approve,
        },
      ],
      text: (await draftTexts()) || undefined,
    };
  }
  const needsPull = sites.some(({ settings }) => settings.pull_requests);
  const hasRemote = async ({ repo }: TaskSite) =>
    which.sync('gh', { path: repo.env.PATH, nothrow: true }) &&
    (await tryGit(repo, ['config', 'remote.origin.url'])).stdout;
  const canPublish = needsPull || (await Promise.all(sites.map(hasRemote))).every(Boolean);
  const editable = canPublish ? await draftTexts() : undefined;
  const publish = { id: 'pr', label: `Open ${some}` };
  const draft = { id: 'draft', label: `Open ${some.replace('pull', 'draft pull')}`, key: 'P', editable };
  if (needsPull)
    return {
      question: `Open ${some} into ${base}`,
      options: [{ ...publish, ...approve }, draft],
      text: editable,
    };
  const label = sites.every(({ settings }) => settings.merge_strategy === 'squash') ? 'Squash and merge' : 'Merge';
  return {
    question: `Merge into ${base}`,
    options: [{ id: 'merge', label, ...approve }, ...(canPublish ? [{ ...publish, key: 'p', editable }, draft] : [])],
    text: site.job.message?.committed,
  };
}

function describeCheck({ site: { job }, check }: Offer): Section {
  if (!check)
    return {
      kind: 'check',
      state: 'none',
      text: `${labelOf(job)}This change is unchecked: ${isFromFork(job) ? "the project has no check, or you have not trusted the fork's code to run" : 'the project has no check'}.`,
    };
  const own = spansRepositories(job) ? partsOf(job).map((part) => `../${repositoryOf(part)}`) : [];
  const neighbours = job.survey.neighbours?.filter((path) => !own.includes(path)) ?? [];
  const beside =
    neighbours.length > 0 ? `\nIt ran with your own ${oneLine(neighbours.join(', '))}, as found then.` : '';
  return {
    kind: 'check',
    state: check.passed ? 'passed' : 'failed',
    text: `${labelOf(job)}${check.passed ? 'Check passed' : `Check fails, as it does on ${checkoutOf(job).base} alone`}: ${check.command}${beside}`,
  };
}

function describeFlags(flags: { path: string; why: string }[]): string[] {
  const headingOf = (why: string) => {
    if (why === HOLDS_SECRET) return 'it adds what looks like a key or a password';
    return TOUCHES_CHECK.includes(why)
      ? 'it changes what the check tests, so a pass may mean less'
      : 'it changes files that are guarded or can run commands';
  };
  const paths = new Map<string, { path: string }[]>();
  for (const { path, why } of flags) paths.set(headingOf(why), [...(paths.get(headingOf(why)) ?? []), { path }]);
  return [...paths]
    .sort(([one], [other]) => Number(other === headingOf(HOLDS_SECRET)) - Number(one === headingOf(HOLDS_SECRET)))
    .map(([heading, files]) => `Look closely: ${heading}: ${namesOf(files)}`);
}

/** A commit message that differs from the first is shown too. An edit takes the place of all. */
function describeTexts(changed: Offer[], options: Option[], text: string | undefined): Section[] {
  if (!text) return [];
  const first = describeText(options, text);
  const others = changed.flatMap(({ site: { job } }) => {
    const own = job.message?.committed;
    const heading = `${first.heading} in ${oneLine(repositoryOf(job))}`;
    return first.heading === TEXT_HEADINGS.merge && own && own !== text
      ? { ...describeText(options, own), heading }
      : [];
  });
  return [first, ...others];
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
  const others = sectionsOfCard(asked).filter(
    (one) => one.kind !== 'code' || !one.heading?.startsWith(shown.heading ?? ''),
  );
  return card({ ...asked, options: own, editable: edited, sections: [...others, shown] });
}

const namesOf = (files: { path: string }[]) => shorten(files.map(({ path }) => oneLine(path)).join(', '), 300);

function describeSince(files: FileChange[]): string {
  return files.length === 0 ? 'nothing of its own' : `${describeSize(sizeOf(files))}, in ${namesOf(files)}`;
}
