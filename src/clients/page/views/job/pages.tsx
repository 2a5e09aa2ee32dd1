import { MessageSquare } from 'lucide-react';
import { describeCapUsage } from '../../../../core/spend/cap-usage.ts';
import { shorten } from '../../../../lib/text/clip.ts';
import { cost, describeSize } from '../../../../lib/text/quantities.ts';
import { plainFacts } from '../../../shared/job-extras.ts';
import { describeSources, tokens } from '../../../shared/phrases.ts';
import type { Job } from '../../data/api.ts';
import { describeCost } from '../../data/cost.ts';
import { nameOf } from '../../data/url.ts';
import { wordFor } from '../../data/words.ts';
import { TextAreaField } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';
import { Ago, Empty, Facts, Section } from '../../parts/basics.tsx';
import { Markdown } from '../../parts/markdown.tsx';

export function Comments({ job: { id, comments } }: { job: Job }) {
  return (
    <>
      {comments.length === 0 && (
        <Empty icon={MessageSquare} title="No comments yet.">
          Leave a note for later, or ask an agent by its name.
        </Empty>
      )}
      {comments.map(({ id, author, by, text, createdAt }) => (
        <article key={id} className="card">
          <span className="faint">
            <strong>{by === 'agent' ? `@${author}` : author}</strong> · <Ago moment={createdAt} />
          </span>
          <Markdown text={text} />
        </article>
      ))}
      <Form
        id={`job comment ${id}`}
        title="A comment on a job"
        label="Comment"
        done=""
        blank={{ text: '' }}
        submit={({ values, send }) => send('jobs.comment', { id, ...values })}
      >
        <TextAreaField label="A comment; @name has that agent reply" name="text" required />
      </Form>
    </>
  );
}

export function About({ job }: { job: Job }) {
  const { spend, runs, plans, diffSize } = job;
  const plan = plans.findLast(({ approved }) => approved);
  const facts = {
    Title: job.title,
    Project: job.project,
    Branch: job.branch && `${job.branch}, for ${job.base}`,
    Agent: [
      job.agent && `@${job.agent}`,
      job.engine,
      job.model ?? job.tier,
      job.kind === 'job' && job.mode && wordFor(job.mode),
    ]
      .filter(Boolean)
      .join(' · '),
    Changes: diffSize && describeSize(diffSize),
    After: job.after.map((id) => job.titles[id]).join('\n'),
    ...Object.fromEntries(plainFacts(job)),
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
