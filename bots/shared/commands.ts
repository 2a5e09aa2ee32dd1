import { basename } from 'node:path';
import type { Client } from '../../src/clients/shared/client.ts';
import { describePlace } from '../../src/clients/shared/hosts.ts';
import { describeRoutine } from '../../src/clients/shared/phrases.ts';
import { describeCapUsage } from '../../src/core/spend/cap-usage.ts';
import { createKeyedLock } from '../../src/lib/async/keyed-lock.ts';
import { Refusal } from '../../src/lib/refusal.ts';
import { shorten } from '../../src/lib/text/clip.ts';
import { suggest, typosBetween } from '../../src/lib/text/nearest.ts';
import { cost } from '../../src/lib/text/quantities.ts';
import { oneLine } from '../../src/lib/text/visible.ts';
import { STATES_OF } from '../../src/work/board/columns.ts';
import type { Role } from './access.ts';
import { statusDelivery } from './deliveries.ts';
import { listInbox } from './inbox.ts';
import type { Post } from './mask-and-fit.ts';
import { choosePreference, PREFERENCE_USAGE } from './mentions.ts';
import type { BotParts } from './outbox.ts';
import { statusOf } from './places.ts';

interface Request {
  call: Client['call'];
  argument: string;
  /** The channel's project, if it has just one. */
  folder: string | undefined;
  channel: string;
  user: string;
  parts: BotParts;
}

interface Subcommand {
  description: string;
  argument?: { name: string; isRequired: boolean };
  needs(argument: string): Role;
  run(request: Request): Promise<Omit<Post, 'key'>>;
}

const SHOWN_ENDED = 5;
const withLock = createKeyedLock();
const viewer = (): Role => 'viewer';
const approver = (): Role => 'approver';
const required = (name: string) => ({ name, isRequired: true });
const list = (title: string, lines: string[], none: string) => ({ title, body: lines.join('\n') || none });
const gist = (text: string) => oneLine(shorten(text, 80));

/** The slash command. A platform registers it from this table. */
export const SUBCOMMANDS: Record<string, Subcommand> = {
  run: {
    description: 'Start a job. Begin with "project:" to name its project',
    argument: required('brief'),
    needs: approver,
    run: (request) => startJob(request, false),
  },
  plan: {
    description: 'The same, with a plan to approve first',
    argument: required('brief'),
    needs: approver,
    run: (request) => startJob(request, true),
  },
  ls: {
    description: 'List the jobs',
    needs: viewer,
    async run({ call, folder }) {
      const jobs = await call('jobs.list', { folder, endedLimit: SHOWN_ENDED });
      const lines = jobs
        .reverse()
        .map(({ id, state, project, host, title }) =>
          [id, state, basename(project), describePlace(host) ?? [], gist(title)].flat().join(' · '),
        );
      const isFull = jobs.filter(({ state }) => STATES_OF.done.includes(state)).length >= SHOWN_ENDED;
      const notes = isFull
        ? [`Of the jobs that ended, these are the latest ${SHOWN_ENDED}. For all: muxcrew ls --all`]
        : [];
      return { ...list('Jobs', lines, 'There are none.'), notes };
    },
  },
  show: {
    description: 'Show a job',
    argument: required('job'),
    needs: viewer,
    async run({ call, argument }) {
      const job = await call('jobs.get', { id: argument });
      return { ...statusOf(job), parts: [{ text: job.summary ?? '', format: 'markdown', look: 'quote' }] };
    },
  },
  inbox: {
    description: 'List what waits for an answer, and answer it',
    needs: viewer,
    run: ({ parts, user }) => listInbox(parts, user),
  },
  notify: {
    description: `Choose when you are mentioned: ${PREFERENCE_USAGE}`,
    argument: { name: 'choice', isRequired: false },
    needs: approver,
    async run({ parts: { bot, outbox }, user, argument }) {
      const body = await withLock('preferences', () => choosePreference(bot, user, argument));
      outbox.tryAll();
      return { title: '', body };
    },
  },
  spend: {
    description: 'Show what was spent today and this month',
    needs: viewer,
    async run({ call, folder }) {
      const [day, month] = await Promise.all([
        call('spend.report', { folder, period: 'day' }),
        call('spend.report', { folder, period: 'month' }),
      ]);
      return list(
        'Spend',
        [`Today ${cost(day.total)}, this month ${cost(month.total)}`, ...day.caps.map(describeCapUsage)],
        '',
      );
    },
  },
  cancel: {
    description: 'Stop a job, and keep its work',
    argument: required('job'),
    needs: approver,
    run: async ({ call, argument }) => statusOf(await call('jobs.cancel', { id: argument })),
  },
  retry: {
    description: 'Take up a job that has failed or was stopped',
    argument: required('job'),
    needs: approver,
    async run({ call, argument, parts }) {
      const job = await call('jobs.retry', { id: argument });
      await follow(parts, job.id);
      return statusOf(job);
    },
  },
  routines: {
    description: 'List the routines; or run NAME, pause NAME or resume NAME',
    argument: { name: 'action', isRequired: false },
    needs: (argument) => (argument ? 'approver' : 'viewer'),
    async run({ call, argument, folder }) {
      const routines = await call('routines.list', { folder, all: folder === undefined });
      if (!argument)
        return list(
          'Routines',
          routines.map((one) => `${one.name}: ${describeRoutine(one)}${one.last ? `; last ${one.last.outcome}` : ''}`),
          'There are none.',
        );
      const [verb = '', name = ''] = argument.split(/\s+/);
      const [routine, duplicate] = routines.filter((one) => one.name === name);
      if (name && !routine)
        throw new Refusal('missing', `There is no routine "${gist(name)}". ${suggest(name, routines)}`.trim());
      if (!routine || duplicate || !['run', 'pause', 'resume'].includes(verb))
        throw new Refusal(
          'invalid',
          "Say run, pause or resume, and one routine's name. If two projects have it, do so in that project's channel.",
        );
      const which = { folder: routine.project, name };
      if (verb !== 'run')
        return {
          title: name,
          body: describeRoutine(await call('routines.pause', { ...which, isPaused: verb === 'pause' })),
        };
      const { outcome, reason } = await call('routines.run', which);
      return { title: name, body: [outcome, reason].filter(Boolean).join(': ') };
    },
  },
  use: {
    description: "Make this a project's channel",
    argument: required('project'),
    needs: approver,
    async run({ call, argument, channel, parts }) {
      const projects = (await call('projects.list', {})).map(({ path }) => path);
      const [project, duplicate] = projectsCalled(projects, argument);
      if (!project || duplicate) throw whichProject(projects, 'use PROJECT');
      await call('config.set', { key: `bots.${parts.bot.name}.channels."${project}"`, value: channel });
      return { title: '', body: `New jobs of ${basename(project)} will have their threads here.` };
    },
  },
};

async function startJob({ call, argument, folder, user, parts }: Request, plan: boolean): Promise<Omit<Post, 'key'>> {
  const [, name = '', rest = ''] = /^(\S+):\s+(.+)/s.exec(argument) ?? [];
  const projects = (await call('projects.list', {})).map(({ path }) => path);
  const named = projectsCalled(projects, name);
  // A brief may well begin with "fix:", but hardly with a project's name and one slip.
  const isMistyped = name.length > 3 && projects.some((path) => typosBetween(name, basename(path)) <= 1);
  const project = named.length === 1 ? named[0] : named.length === 0 && !isMistyped ? folder : undefined;
  if (!project) throw whichProject(projects, `${plan ? 'plan' : 'run'} PROJECT: BRIEF`);
  const brief = named.length > 0 ? rest : argument;
  // Phones turn two hyphens into a dash.
  if (/^(--|—)[a-z]/.test(brief))
    throw new Refusal('invalid', 'There are no flags here, so nothing was started. For a plan: /muxcrew plan BRIEF');
  const job = await call('jobs.create', { folder: project, brief, plan: plan || undefined });
  await follow(parts, job.id, user);
  return { ...statusOf(job), title: `Job ${job.id}: ${job.title}` };
}

/** The job's first events may have come and gone already, as those of a job that was begun elsewhere. */
async function follow({ places, outbox }: BotParts, id: string, starter?: string): Promise<void> {
  await places.follow(id, starter);
  await outbox.add(statusDelivery(id));
  outbox.tryAll();
}

function projectsCalled(projects: string[], name: string): string[] {
  return projects.filter((path) => path === name || basename(path) === name);
}

function whichProject(projects: string[], usage: string): Refusal {
  const names = projects.map((path) => (projectsCalled(projects, basename(path)).length > 1 ? path : basename(path)));
  if (names.length === 0)
    return new Refusal('missing', 'There is no project yet. In a repository on your machine, run: muxcrew project add');
  return new Refusal('invalid', `Name the project: ${usage}\nThere are: ${names.join(', ')}`);
}
