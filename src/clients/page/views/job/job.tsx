import { useEffect } from 'react';
import { can } from '../../../shared/actions.ts';
import { changesOverview } from '../../../shared/live.ts';
import { SHELL_TYPES } from '../../../shared/transcript.ts';
import { call, type Job } from '../../data/api.ts';
import { describeCost } from '../../data/cost.ts';
import { useLive } from '../../data/live.ts';
import { nameOf, to } from '../../data/url.ts';
import { Badge, ButtonLink, Loaded, Tabs, View } from '../../parts/basics.tsx';
import { DecisionCard } from '../../parts/decision.tsx';
import { Checkbox } from '../../parts/fields.tsx';
import { lazy } from '../../parts/lazy.tsx';
import { MessageForm } from '../../parts/message.tsx';
import { useCards } from './cards.ts';
import { Checkpoints, ConflictsAndLinks, Contenders, JobActions } from './extras.tsx';
import { About, Comments } from './pages.tsx';
import { Room } from './room.tsx';
import { SAID, Transcript } from './transcript.tsx';

const fetchDiff = async () => (await import('./diff.tsx')).Diff;
const Diff = lazy(fetchDiff);

/** A job, a chat or a piece of research. */
export function JobView({ id, tab }: { id: string; tab?: string }) {
  const live = useLive('jobs.get', { id }, (event) => Boolean(event.jobId?.startsWith(id)) && changesOverview(event));
  // Its code comes while the job does. If it fails to, the tab says so.
  useEffect(() => void (tab === 'diff' && fetchDiff().catch(() => {})), [tab]);
  return <Loaded from={live}>{(job) => <Shown job={job} wanted={tab} />}</Loaded>;
}

function Shown({ job, wanted }: { job: Job; wanted?: string }) {
  const { id, title, state, kind, project, spend, reason } = job;
  const ofJob = [
    'transcript',
    job.crew && 'team',
    can(job, 'diff') && 'diff',
    'check',
    'comments',
    'history',
    job.bakeoff && 'bake-off',
    'about',
  ];
  const ofThread = ['transcript', can(job, 'diff') && 'diff', ['member', 'preview'].includes(kind) && 'check', 'about'];
  const names = (kind === 'job' ? ofJob : ofThread).flatMap((name) => name || []);
  const tab = names.find((name) => name === wanted) ?? 'transcript';
  const cards = useCards(job);
  const plan = cards.findLast(({ kind }) => kind === 'plan')?.body;
  const failure = state === 'failed' && <Failure job={job} />;
  const opensAtEnd = tab === 'transcript' || tab === 'check';
  const below = failure ? 'failure' : cards[0]?.id;
  return (
    <View title={title} tools={<Badge>{state}</Badge>} isWide={tab === 'diff'} isPinned>
      <p className="faint">
        {nameOf(project)} · {job.crew?.name ?? (job.agent ? `@${job.agent}` : job.engine)} · {describeCost(spend)}
      </p>
      {failure ? !opensAtEnd && failure : reason && <p className="plain faint">{reason}</p>}
      <ConflictsAndLinks job={job} />
      <Controls job={job} />
      <Tabs
        label="Parts of the job"
        tabs={names.map((name) => ({ name, href: `/jobs/${id}/${name}`, isShown: name === tab }))}
      />
      {tab === 'transcript' && (
        <Transcript id={id} types={SAID} plan={plan} below={below} whenEmpty="Nothing has been said yet." />
      )}
      {tab === 'check' && (
        <Transcript id={id} types={SHELL_TYPES} below={below} whenEmpty="No set-up or check has run." />
      )}
      {tab === 'diff' && (
        <Diff
          key={job.commit}
          id={id}
          hasEarlierReview={job.hasEarlierReview}
          takesComments={!job.landed && !job.isDiscarded}
        />
      )}
      {tab === 'team' && <Room id={id} />}
      {tab === 'history' && <Checkpoints job={job} />}
      {tab === 'bake-off' && <Contenders id={id} />}
      {tab === 'comments' && <Comments job={job} />}
      {tab === 'about' && <About job={job} />}
      {['transcript', 'diff', 'team'].includes(tab) && cards.map((one) => <DecisionCard key={one.id} first={one} />)}
      {opensAtEnd && failure}
      {tab === 'transcript' && can(job, 'say') && <FollowUp job={job} />}
    </View>
  );
}

function Failure({ job }: { job: Job }) {
  return (
    <section className="card failure" aria-label="It failed">
      <h2 className="bad">It failed</h2>
      <p className="plain">{job.reason}</p>
      <div className="row">
        <JobActions job={job} which={(id) => id === 'retry'} />
      </div>
    </section>
  );
}

function Controls({ job }: { job: Job }) {
  const { id, state, worktree, cleanup, runs } = job;
  return (
    <div className="row">
      <JobActions job={job} which={(name) => name !== 'retry' || state !== 'failed'} />
      {worktree && !cleanup && runs.length > 0 && <ButtonLink label="Files" href={to('/files', { job: id })} />}
    </div>
  );
}

function FollowUp({ job: { id, kind, state, isPlanning, project } }: { job: Job }) {
  return (
    <MessageForm
      context={{ folder: project, jobId: id }}
      purpose={id}
      label={state === 'review' ? 'Send it back with changes' : 'A message to the agent'}
      button="Send"
      send={(message) => call('jobs.say', { id, ...message })}
    >
      {kind === 'chat' && (
        <Checkbox
          label="Plan mode"
          checked={isPlanning}
          onChange={({ target }) => call('threads.plan', { id, plan: target.checked })}
        />
      )}
    </MessageForm>
  );
}
