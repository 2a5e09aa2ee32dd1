import { and, eq } from 'drizzle-orm';
import type { Context } from '../context.ts';
import { type Card, card } from '../decisions/card.ts';
import { type FileChange, sizeOf } from '../git/diff.ts';
import type { Site } from '../jobs/site.ts';
import type { Job } from '../jobs/tables.ts';
import { runs } from '../runs/tables.ts';
import { ledger } from '../spend/tables.ts';
import { spendTotal } from '../spend/totals.ts';
import { shorten } from '../text/clip.ts';
import { cost, plural } from '../text/quantities.ts';
import { oneLine } from '../text/visible.ts';
import { checkTask } from './check.ts';
import { flagChanges } from './flags.ts';

const LISTED_FILES = 30;
const SETBACK_HEADING = 'It cannot land as things are: ';
const AFTER_SETBACK = /^[\s\S]*?\n\n(?=Commit [\da-f]{12} · )/;

/** The question whether one exact commit may land. */
export async function mergeCard(
  { store }: Context,
  site: Site,
  from: string,
  commit: string,
  files: FileChange[],
): Promise<Card> {
  const { job, settings } = site;
  const flags = await flagChanges(
    site,
    files.map(({ path }) => path),
    from,
    commit,
  );
  const [total] = await store.db.select({ spend: spendTotal }).from(ledger).where(eq(ledger.jobId, job.id));
  const takeovers = await store.db.$count(runs, and(eq(runs.jobId, job.id), eq(runs.purpose, 'takeover')));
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
    ...listed.map((file) => describeFile(file, flags.get(file.path))),
    ...(files.length > listed.length ? [`  and ${files.length - listed.length} more`] : []),
    ...(job.summary?.trim() ? ['', `The agent says: ${shorten(job.summary.trim(), 2000)}`] : []),
  ];
  return card({
    kind: 'merge',
    title: `Merge into ${job.base}${check ? '' : ', unchecked'}?`,
    body: body.join('\n'),
    options: [
      {
        id: 'merge',
        label: settings.merge_strategy === 'squash' ? 'Squash and merge' : 'Merge',
        key: 'y',
        role: 'approve',
      },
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

export function describeConflict({ id, base }: Job, files: string[]): string {
  return `it conflicts with ${base} in ${files.join(', ')}.\nTo have it resolved: muxcrew say ${id} "merge ${base} into your branch and resolve the conflicts"`;
}

/** The same question, with what stands in the way. That comes first, where no surface cuts it off. */
export function withSetback(asked: Card, reason: string, wasRed: boolean): Card {
  const facts = asked.body.startsWith(SETBACK_HEADING) ? asked.body.replace(AFTER_SETBACK, '') : asked.body;
  const current = wasRed ? facts.replace(/^Check passed:/m, 'Check passes alone, fails when merged:') : facts;
  return { ...asked, body: `${SETBACK_HEADING}${reason.trimEnd()}\n\n${current}` };
}

function describeFile({ path, added, removed }: FileChange, flag: string | undefined): string {
  const size = added === null ? 'binary' : `+${added} -${removed}`;
  return `${flag ? '!' : ' '} ${oneLine(path)}  ${size}${flag ? `  ← look closely: ${flag}` : ''}`;
}
