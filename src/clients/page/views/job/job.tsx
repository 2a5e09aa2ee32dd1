import './job.css';
import { Bot, CircleDollarSign, Folder, GitFork, Server, Users } from 'lucide-react';
import { useEffect } from 'react';
import { THIS_MACHINE } from '../../../../core/hosts/names.ts';
import { can } from '../../../shared/actions.ts';
import { describeHostFault } from '../../../shared/hosts.ts';
import { changesJob } from '../../../shared/live.ts';
import type { Job } from '../../data/api.ts';
import { describeCost } from '../../data/cost.ts';
import { useLive } from '../../data/live.ts';
import { nameOf, to } from '../../data/url.ts';
import { reasonOf } from '../../data/words.ts';
import { useAction } from '../../parts/actions.tsx';
import {
  Badge,
  ButtonLink,
  Fact,
  Fault,
  Loaded,
  Loading,
  Notes,
  NotLoaded,
  Row,
  Tabs,
  View,
} from '../../parts/basics.tsx';
import { DecisionCard } from '../../parts/decision/card.tsx';
import { Checkbox } from '../../parts/fields.tsx';
import { lazy } from '../../parts/lazy.tsx';
import { MessageForm } from '../../parts/message.tsx';
import { useCards } from './cards.ts';
import { Checks } from './checks.tsx';
import { Comments } from './comments.tsx';
import { Contenders } from './contenders.tsx';
import { Checkpoints, ConflictsAndLinks, JobActions } from './extras.tsx';
import { ForkJob } from './fork.tsx';
import { MoveJob } from './move.tsx';
import { useOpenAtFile } from './open-at-file.ts';
import { About } from './pages.tsx';
import { Room } from './room.tsx';
import { Transcript } from './transcript.tsx';

const TABS_WITH_CARDS = ['transcript', 'diff', 'team'];
const BOARD = { name: 'the board', href: '/board' };
const PARENTS: Partial<Record<Job['kind'], typeof BOARD>> = {
  chat: { name: 'the chats', href: '/chat' },
  research: { name: 'research', href: '/research' },
};

const fetchDiff = async () => (await import('./diff.tsx')).Diff;
const Diff = lazy(fetchDiff);

/** A job, a chat or a piece of research. */
export function JobView({ id, tab }: { id: string; tab?: string }) {
  const live = useLive('jobs.get', { id }, changesJob(id));
  // Its code comes while the job does. If it fails to, the tab says so.
  useEffect(() => void (tab === 'diff' && fetchDiff().catch(() => {})), [tab]);
  if (!live.value)
    return (
      <View title="Job" parent={BOARD} className="job-view" isPinned>
        {live.fault ? <NotLoaded fault={live.fault} /> : <Loading />}
      </View>
    );
  return <Loaded from={live}>{(job) => <Shown job={job} wanted={tab} />}</Loaded>;
}

function Shown({ job, wanted }: { job: Job; wanted?: string }) {
  const { id, title, state, kind, project, spend, reason, hostFault } = job;
  const ofJob = [
    'transcript',
    job.crew && 'team',
    can(job, 'diff') && 'diff',
    'check',
    'comments',
    'history',
    job.bakeoff && 'bake-off',
    'about',
    wanted === 'fork' && can(job, 'fork') && 'fork',
    wanted === 'move' && can(job, 'move-host') && 'move',
  ];
  const ofThread = ['transcript', can(job, 'diff') && 'diff', ['member', 'preview'].includes(kind) && 'check', 'about'];
  const names = (kind === 'job' ? ofJob : ofThread).flatMap((name) => name || []);
  const tab = names.find((name) => name === wanted) ?? 'transcript';
  useOpenAtFile();
  const cards = useCards(job);
  const plan = cards.findLast(({ kind }) => kind === 'plan')?.body;
  const showsCards = TABS_WITH_CARDS.includes(tab);
  // An older failure has no card.
  const failure = state === 'failed' && showsCards && cards.length === 0;
  const onCards = showsCards ? job.decisions.flatMap(({ options }) => options.map(({ id }) => id)) : [];
  // A card, or a round of the check, says it better.
  const isReasonTold =
    tab === 'check' ? state === 'failed' && job.check?.passed === false : failure || job.decisions.length > 0;
  return (
    <View
      title={title}
      parent={PARENTS[kind] ?? BOARD}
      tools={<Badge>{state}</Badge>}
      className="job-view"
      isWide={tab === 'diff'}
      isPinned
    >
      <div className="stack job-side">
        <div className="row job-facts">
          <Fact icon={Folder}>{nameOf(project)}</Fact>
          <Fact icon={job.crew ? Users : Bot}>{job.crew?.name ?? (job.agent ? `@${job.agent}` : job.engine)}</Fact>
          {job.host !== THIS_MACHINE && <Fact icon={Server}>{job.host}</Fact>}
          <Fact icon={CircleDollarSign}>{describeCost(spend)}</Fact>
        </div>
        {reason && !isReasonTold && !(hostFault && reason.includes(hostFault)) && (
          <p className="plain faint">{reasonOf(job)}</p>
        )}
        <ConflictsAndLinks job={job} />
        <Controls job={job} apartFrom={failure ? ['retry'] : onCards} />
      </div>
      <Tabs
        label="Parts of the job"
        tabs={names.map((name) => ({ name, href: `/jobs/${id}/${name}`, isShown: name === tab }))}
      />
      <div className="stack">
        {!showsCards &&
          tab !== 'check' &&
          job.decisions.map(({ id, title, kind }) => (
            <div key={id}>
              <Row href={`/inbox/${id}`} title={title} badge={kind} />
            </div>
          ))}
        {tab === 'transcript' && (
          <Transcript
            id={id}
            plan={plan}
            below={failure ? 'failure' : cards.map((one) => one.id).join() + (hostFault ? 'away' : '')}
          />
        )}
        {/* Under the transcript, since the view opens at its end. */}
        <Notes look="bad" texts={hostFault ? [describeHostFault(hostFault)] : []} />
        {tab === 'check' && <Checks id={id} isFailing={job.check?.passed === false} />}
        {tab === 'diff' && <Diff job={job} />}
        {tab === 'history' && <Checkpoints job={job} />}
        {tab === 'bake-off' && <Contenders id={id} />}
        {tab === 'comments' && <Comments job={job} />}
        {tab === 'fork' && <ForkJob job={job} />}
        {tab === 'move' && <MoveJob job={job} />}
        {tab === 'about' && <About job={job} />}
        {showsCards && cards.map((one) => <DecisionCard key={one.id} first={one} />)}
        {failure && <Failure job={job} />}
        {tab === 'team' && <Room id={id} folder={job.project} />}
        {tab === 'transcript' && can(job, 'say') && <FollowUp job={job} />}
      </div>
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

function Controls({ job, apartFrom }: { job: Job; apartFrom: string[] }) {
  const { id, worktree, cleanup, runs } = job;
  return (
    <div className="row job-controls">
      <JobActions job={job} which={(name) => !apartFrom.includes(name)} />
      {can(job, 'fork') && <ButtonLink label="Fork" icon={GitFork} href={`/jobs/${id}/fork`} />}
      {can(job, 'move-host') && <ButtonLink label="Move to another host" icon={Server} href={`/jobs/${id}/move`} />}
      {worktree && !cleanup && runs.length > 0 && (
        <ButtonLink label="Files" icon={Folder} href={to('/files', { job: id })} />
      )}
    </div>
  );
}

function FollowUp({ job: { id, title, kind, state, isPlanning, project, decisions } }: { job: Job }) {
  const planning = useAction();
  return (
    <MessageForm
      id={`message ${id}`}
      title={`A message to "${title}"`}
      label={state === 'review' ? 'Send it back with changes' : 'A message to the agent'}
      button="Send"
      choices={{ folder: project }}
      jobId={id}
      isMinor={decisions.length > 0}
      deliver={({ text, attach }, send) => send('jobs.say', { id, text, attach })}
    >
      {() =>
        kind === 'chat' && (
          <>
            <Checkbox
              label="Plan mode"
              checked={isPlanning}
              onChange={({ target }) => planning.run((send) => send('threads.plan', { id, plan: target.checked }))}
            />
            <Fault>{planning.fault}</Fault>
          </>
        )
      }
    </MessageForm>
  );
}
