import { Link } from 'wouter';
import { THIS_MACHINE } from '../../../../core/hosts/names.ts';
import { describeCapUsage } from '../../../../core/spend/cap-usage.ts';
import { shorten } from '../../../../lib/text/clip.ts';
import { cost, describeSize } from '../../../../lib/text/quantities.ts';
import { can } from '../../../shared/actions.ts';
import { describeOtherRepositories, plainFacts } from '../../../shared/job-extras.ts';
import { describeSources, tokens } from '../../../shared/phrases.ts';
import type { Job } from '../../data/api.ts';
import { describeCost } from '../../data/cost.ts';
import { nameOf } from '../../data/url.ts';
import { wordFor } from '../../data/words.ts';
import { Action } from '../../parts/actions.tsx';
import { Facts, Section } from '../../parts/basics.tsx';
import { Markdown } from '../../parts/markdown.tsx';
import { EditJob } from './edit.tsx';

export function About({ job }: { job: Job }) {
  const { spend, runs, plans, diffSize } = job;
  const plan = plans.findLast(({ approved }) => approved);
  const facts = {
    Title: job.title,
    Project: job.project,
    Branch: job.branch && `${job.branch}, for ${job.base}`,
    'Also in': describeOtherRepositories(job).join('\n'),
    Agent: [
      job.agent && `@${job.agent}`,
      job.engine,
      job.model ?? job.tier,
      job.kind === 'job' && job.mode && wordFor(job.mode),
    ]
      .filter(Boolean)
      .join(' · '),
    Host: job.host !== THIS_MACHINE && job.host,
    Changes: diffSize && describeSize(diffSize),
    After: job.after.map((id) => job.titles[id]).join('\n'),
    ...Object.fromEntries(plainFacts(job)),
    From: job.startedFrom,
    'Built on': job.stackedOn && `job ${job.stackedOn}, which has to land first`,
    Issue: job.source,
    Check: job.checkCommand,
    Cost: `${cost(spend)} (${describeSources(spend)})`,
    Tokens: tokens(spend),
    Caps: job.caps.map(describeCapUsage).join('\n'),
    Runs: runs
      .map(
        (run) =>
          `${wordFor(run.purpose)}: ${wordFor(run.outcome ?? run.state).toLowerCase()}${run.engine ? `, ${describeCost(run.spend)}` : ''}`,
      )
      .join('\n'),
    Attached: job.attachments.map(({ path }) => nameOf(path)).join(', '),
    'Kept as': job.recoveryRef,
  };
  return (
    <>
      <Facts facts={facts} />
      {can(job, 'edit') && <EditJob job={job} />}
      {job.pages.length > 0 && (
        <Section title="Wiki pages that it reads">
          {job.pages.map(({ id, title }) => (
            <div key={id} className="spread">
              <Link href={`/wiki/${id}`}>{title}</Link>
              {job.kind !== 'wiki' && (
                <Action
                  label={`Detach ${title}`}
                  run={(send) => send('wiki.attach', { id: job.id, page: id, detach: true })}
                >
                  Detach
                </Action>
              )}
            </div>
          ))}
        </Section>
      )}
      {plan && (
        <Section title="The approved plan">
          <Markdown text={plan.text} />
        </Section>
      )}
      <Section title="Brief">
        <Markdown text={shorten(job.brief, 50_000)} />
      </Section>
    </>
  );
}
