import { join } from 'node:path';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { validate } from '../../core/api/server.ts';
import { PATTERNS } from '../../core/config/patterns.ts';
import {
  MOST_MEMBERS,
  memberSettings,
  type TeamSettings,
  teamOrMemberName,
  teamSettings,
} from '../../core/config/teams.ts';
import { getProject, requireProject } from '../../core/projects/find.ts';
import { REPOSITORY_CONFIG } from '../../core/projects/survey.ts';
import { readAgents, requireAgent } from '../../knowledge/agents/agents.ts';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { atInput, Refusal } from '../../lib/refusal.ts';
import { requireUnchanged } from '../../lib/require-unchanged.ts';
import { resumeInput } from '../../work/continuing/operations.ts';
import { resumeAsJob } from '../../work/continuing/resume.ts';
import { requireModelOrTier } from '../../work/conversations/agent-choice.ts';
import { chooseEngine, enginesOf } from '../../work/conversations/engine-choice.ts';
import { requireResumable } from '../../work/conversations/resume.ts';
import { describeJob } from '../../work/jobs/describe.ts';
import { getAgentJob } from '../../work/jobs/find.ts';
import { jobOperation } from '../../work/jobs/operations.ts';
import { jobDetails } from '../../work/jobs/view.ts';
import { requireKnownMembers } from '../../work/settings/check.ts';
import { forceInput } from '../../work/settings/names.ts';
import { refuseAt } from '../../work/starting/inputs.ts';
import { createJob, newJob } from '../../work/tasks/create.ts';
import { memberContextFor } from '../members/member-context.ts';
import { addNotice } from '../members/messages.ts';
import { addMember } from '../members/roles.ts';
import { resolveMember } from '../members/roster.ts';
import { fileForTeam, leaderOf, readTeams, requireTeam, writeTeam } from './teams.ts';

const STARTER = 'crew';
const HEADER = `# muxcrew's settings for this repository. Commit the file to share them.
# check = "npm test"
# setup = "npm ci"
`;
const inProject = z.strictObject({ folder: inputs.folder });
const teamView = z.object({
  name: z.string(),
  pattern: z.enum(PATTERNS),
  leader: z.string(),
  members: z.array(memberSettings),
});

const teamValues = z.object({
  pattern: z.enum(PATTERNS).optional(),
  leader: teamOrMemberName.nullable().optional().describe('With null, the first member'),
  members: z.array(memberSettings).max(MOST_MEMBERS).optional(),
});

const inTurn = createKeyedLock();

function viewTeam(name: string, team: TeamSettings): z.infer<typeof teamView> {
  return {
    name,
    pattern: team.pattern ?? 'crew',
    leader: leaderOf(team),
    members: team.members.map((one) => (typeof one === 'string' ? { name: one } : one)),
  };
}

export const teamOperations = {
  'jobs.create': defineOperation({
    summary: 'File a job, for one agent or a team, and start it unless it is for the backlog',
    input: newJob.extend({
      resume: resumeInput,
      team: z.string().max(100).optional(),
      sharedBy: z
        .array(teamOrMemberName)
        .min(2, 'Name two or more agents to share it.')
        .max(MOST_MEMBERS)
        .optional()
        .describe('Agents who do it as a crew, led by the first'),
    }),
    output: jobDetails,
    async handle(context, { team, sharedBy, resume, ...input }) {
      const project = await requireProject(context, input.folder);
      if (resume && (team || sharedBy))
        throw refuseAt('resume', 'A conversation is continued by one agent, so --resume cannot go with --team.');
      if (resume) return describeJob(context, await resumeAsJob(context, project, input, resume));
      for (const name of sharedBy ?? []) await requireAgent(context, project.path, name);
      const settings =
        team === undefined
          ? sharedBy && { members: [...new Set(sharedBy)] }
          : await requireTeam(context, project, team);
      const id = settings
        ? await fileForTeam(context, project, input, team ?? settings.members.join('+'), settings)
        : await createJob(context, project, input);
      return describeJob(context, id);
    },
  }),

  'teams.list': defineOperation({
    summary: "List a project's teams",
    input: inProject,
    output: z.array(teamView),
    handle: async (context, { folder }) =>
      Object.entries(await readTeams(context, await requireProject(context, folder))).map(([name, team]) =>
        viewTeam(name, team),
      ),
  }),

  'teams.save': defineOperation({
    summary: "Write a team into the repository's config. What is not given stays as it is",
    input: inProject.extend({
      name: teamOrMemberName,
      isNew: z.boolean().default(false),
      ...teamValues.shape,
      was: teamValues.optional().describe('Its fields when the edit began, as teams.list gives them'),
      force: forceInput,
    }),
    output: teamView,
    async handle(context, { folder, name, isNew, was, force, ...given }) {
      const project = await requireProject(context, folder);
      return inTurn(project.id, async () => {
        if (isNew && Object.hasOwn(await readTeams(context, project), name)) {
          const words = `There is a team ${name} already.`;
          throw new Refusal('conflict', words, { name: `${words} Choose another name.` });
        }
        const old = isNew ? undefined : await requireTeam(context, project, name);
        if (old) requireUnchanged(`The team ${name}`, { was, now: viewTeam(name, old), wanted: given });
        const leader = given.leader === null ? undefined : (given.leader ?? (old && leaderOf(old)));
        if (old && leader === leaderOf(old) && given.members?.every((one) => one.name !== leader))
          throw new Refusal(
            'conflict',
            `${leader} leads ${name}, and cannot be removed. First name another: muxcrew team edit ${name} --leader MEMBER`,
            { leader: `${leader} is no longer a member. Choose who leads now.` },
          );
        const team = validate(teamSettings, { ...old, ...given, leader });
        for (const [index, member] of (given.members ?? []).entries())
          await atInput(`members.${index}.model`, () => requireModelOrTier(member));
        await requireKnownMembers({ context, project, force }, team, old);
        await writeTeam(context, project, name, team);
        return viewTeam(name, team);
      });
    },
  }),

  'teams.remove': defineOperation({
    summary: "Take a team out of the repository's config",
    input: inProject.extend({ name: teamOrMemberName }),
    output: teamView,
    async handle(context, { folder, name }) {
      const project = await requireProject(context, folder);
      const team = await requireTeam(context, project, name);
      await writeTeam(context, project, name, undefined);
      return viewTeam(name, team);
    },
  }),

  'teams.init': defineOperation({
    summary: "Write a starter team into the repository's config, from the engines that are ready",
    input: inProject.extend({ env: inputs.env }),
    output: teamView.extend({ file: z.string() }),
    async handle(context, { folder, env }) {
      const candidates = (await enginesOf(context)).filter(({ isCandidate }) => isCandidate);
      const own = await context.environments.ofCaller(env);
      const found = await Promise.all(candidates.map(({ id }) => chooseEngine(context, id, own)));
      const engines = found.flatMap(({ engine, fault }) => (fault ? [] : engine.id));
      if (engines.length === 0)
        throw new Refusal('unavailable', 'No agent CLI is ready, so nothing was written. See: muxcrew doctor');
      const project = await requireProject(context, folder);
      const file = join(project.path, REPOSITORY_CONFIG);
      if (Object.hasOwn(await readTeams(context, project), STARTER))
        throw new Refusal(
          'conflict',
          `There is a team ${STARTER} already, so nothing was written. See: muxcrew team ls`,
        );
      const members = ['lead', 'coder', 'reviewer'].map((name, index) => ({
        name,
        role: index === 0 ? 'planner' : name,
        engine: engines[index % engines.length],
      }));
      const team = { pattern: 'crew' as const, members };
      await writeTeam(context, project, STARTER, team, HEADER);
      return { ...viewTeam(STARTER, team), file };
    },
  }),

  'teams.spawn': jobOperation(
    'Add a member with a role to the team of a job',
    z.strictObject({ id: inputs.id, role: z.string().trim().min(1).max(200), env: inputs.env }),
    async (context, job, { role, env }) => {
      requireResumable(job);
      if (!job.crew || job.crew.steps)
        throw new Refusal(
          'conflict',
          `Only a crew or an organization takes more members, and job ${job.id} has ${job.crew ? `a ${job.crew.pattern}` : 'one agent'}. See: muxcrew run --team`,
        );
      const project = await getProject(context.store.db, job.projectId);
      const fits = (one: { name: string; role?: string }) =>
        [one.role, one.name].some((word) => word?.toLowerCase() === role.toLowerCase());
      const agent = (await readAgents(context, project.path)).items.find(fits);
      const { role: name } = validate(z.object({ role: teamOrMemberName }), {
        role: agent?.name ?? role.replace(/\s+/g, '-'),
      });
      const cast =
        job.crew.members.find(fits) ??
        (await resolveMember(
          await memberContextFor(context, project, { engine: job.engine, env }),
          { name, role: agent?.role ?? role, agent: agent?.name },
          `A new ${role}`,
        ));
      await context.store.transact(async (tx) => {
        const now = await getAgentJob(tx.db, job.id);
        const text = `${await addMember(tx, now, cast)} has joined the team, as a ${cast.role ?? role}.`;
        await addNotice(tx, { jobId: job.id, to: now.crew?.members[0]?.name, text });
      });
    },
  ),
};
