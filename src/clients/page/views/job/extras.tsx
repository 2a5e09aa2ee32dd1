import {
  BookOpen,
  CirclePause,
  CircleSlash,
  Eye,
  EyeOff,
  GitMerge,
  History,
  type LucideIcon,
  Play,
  RefreshCw,
  Trash2,
  Trophy,
  Undo2,
} from 'lucide-react';
import { Link, useLocation } from 'wouter';
import { can, type JobAction, PERFORM } from '../../../shared/actions.ts';
import { describeConflicts, pullsOf, pullWarnings } from '../../../shared/job-extras.ts';
import type { Job } from '../../data/api.ts';
import { useLive } from '../../data/live.ts';
import { capitalized, wordFor } from '../../data/words.ts';
import { Action } from '../../parts/actions.tsx';
import { Ago, Badge, Empty, LoadedList, Notes } from '../../parts/basics.tsx';

const ICONS: Partial<Record<JobAction['id'], LucideIcon>> = {
  start: Play,
  retry: RefreshCw,
  interrupt: CirclePause,
  cancel: CircleSlash,
  discard: Trash2,
  undo: Undo2,
  revert: Undo2,
  restore: History,
  resolve: GitMerge,
  pick: Trophy,
  preview: Eye,
  'stop-preview': EyeOff,
  'refresh-pull': RefreshCw,
  file: BookOpen,
};
const FIRST_ACTIONS: JobAction['id'][] = ['start', 'retry', 'install', 'restore'];

/** The job's actions that are one call. */
export function JobActions({ job, which }: { job: Job; which(id: JobAction['id']): boolean }) {
  const [, navigate] = useLocation();
  return job.actions.map(({ id: name, label, question }) => {
    const perform = which(name) && PERFORM[name];
    const Icon = ICONS[name];
    return (
      perform && (
        <Action
          key={name}
          look={FIRST_ACTIONS.includes(name) ? 'primary' : undefined}
          question={question}
          run={(send) => perform(send, { id: job.id }).then(({ id }) => id === job.id || navigate(`/jobs/${id}`))}
        >
          {Icon && <Icon />}
          {label}
        </Action>
      )
    );
  });
}

/** What it will conflict with, and where it can be seen elsewhere. */
export function ConflictsAndLinks({ job }: { job: Job }) {
  const { conflicts, base, preview, filedPage } = job;
  const link = (href: string, text: string) => (
    <a href={href} target="_blank" rel="noreferrer">
      {text}
    </a>
  );
  return (
    <>
      <Notes texts={describeConflicts(conflicts, base).map((line) => `Will conflict ${line}`)} look="bad" />
      {preview && (
        <p className="plain faint">
          Preview: {preview.url && link(preview.url, preview.url)} {preview.reason}
        </p>
      )}
      {filedPage && (
        <p className="faint">
          Filed in the wiki as <Link href={`/wiki/${filedPage.id}`}>{filedPage.title}</Link>
        </p>
      )}
      <Notes texts={pullWarnings(job)} look="bad" />
      {pullsOf(job).map(({ url, number, where, checks }) => (
        <p key={url} className="plain faint">
          {link(url, `Pull request #${number}${where}`)}
          {checks.map(({ name, state }) => `\n${wordFor(state)}: ${name}`)}
        </p>
      ))}
    </>
  );
}

export function Checkpoints({ job }: { job: Job }) {
  const { id } = job;
  const { value, fault } = useLive(
    'jobs.checkpoints',
    { id },
    ({ jobId, type }) => jobId === id && (type === 'checkpoint' || type === 'job.state'),
  );
  return (
    <LoadedList
      from={{ value: value?.toReversed(), fault }}
      whenEmpty={
        <Empty icon={History} title="It has no checkpoints.">
          One is saved at each turn of its agent, for you to go back to.
        </Empty>
      }
    >
      {({ number, label, at }) => (
        <div key={number} className="card item">
          <div className="spread">
            <span>
              {capitalized(label)}
              <br />
              <span className="faint">
                Checkpoint {number} · <Ago moment={at} />
              </span>
            </span>
            {number === value?.at(-1)?.number && <Badge hasIcon={false}>latest</Badge>}
            {can(job, 'undo') && (
              <Action
                label={`Rewind to ${number}`}
                question={`Stop its agent, and put its files as they were ${label}?`}
                run={(send) => send('jobs.rewind', { id, to: number })}
              >
                Rewind
              </Action>
            )}
          </div>
        </div>
      )}
    </LoadedList>
  );
}
