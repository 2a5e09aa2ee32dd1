import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { AgentContext } from '../../core/agent-context.ts';
import { ConfigFile } from '../../core/config/home-config.ts';
import { projectSettings } from '../../core/config/schema.ts';
import { nameOfMember, type TeamSettings } from '../../core/config/teams.ts';
import type { Context } from '../../core/context.ts';
import { REPOSITORY_CONFIG } from '../../core/projects/survey.ts';
import type { Project } from '../../core/projects/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import { suggest } from '../../lib/text/nearest.ts';
import { saveFile } from '../../system/home/durable.ts';
import { isInside } from '../../system/home/inside.ts';
import type { MemberSpec } from '../../work/jobs/crew.ts';
import { createJob, type NewJob } from '../../work/tasks/create.ts';
import { memberContextFor, settingsInPlace } from '../members/member-context.ts';
import { agentNamed, resolveMember } from '../members/roster.ts';
import { STEPS_OF } from './patterns.ts';

export const leaderOf = ({ leader, members: [first = ''] }: TeamSettings) => leader ?? nameOfMember(first);

export async function readTeams(context: Context, project: Project): Promise<Record<string, TeamSettings>> {
  return (await settingsInPlace(context, project)).teams ?? {};
}

export async function requireTeam(context: Context, project: Project, name: string): Promise<TeamSettings> {
  const teams = await readTeams(context, project);
  if (Object.hasOwn(teams, name)) return teams[name] as TeamSettings;
  const advice = suggest(name, Object.keys(teams), 'Make one: muxcrew team new, or muxcrew init');
  throw new Refusal('missing', `There is no team ${JSON.stringify(name)}. ${advice}`);
}

/** Writes a team into the repository's own config, so that it travels with it. Undefined removes it. */
export async function writeTeam(
  { store, config }: Context,
  project: Project,
  name: string,
  team: TeamSettings | undefined,
  header = '',
): Promise<void> {
  const home = await config.read();
  if (home.projects?.[project.path]?.teams?.[name] || (!team && home.teams?.[name]))
    throw new Refusal(
      'conflict',
      `The team ${name} is in your own config, and not in the repository's. Change it there.`,
    );
  const file = join(project.path, REPOSITORY_CONFIG);
  mkdirSync(dirname(file), { recursive: true });
  if (!existsSync(file)) saveFile(file, header, 'wx');
  if (!isInside(realpathSync(file), project.path))
    throw new Refusal('forbidden', `${file} leads out of the project, so nothing was written.`);
  await new ConfigFile(file, projectSettings).write(['teams', name], team && JSON.parse(JSON.stringify(team)));
  await store.transact(async (tx) => tx.emit({ jobId: null }, { type: 'config.changed', key: `teams.${name}` }));
}

export async function fileForTeam(
  context: AgentContext,
  project: Project,
  input: NewJob,
  name: string,
  team: TeamSettings,
): Promise<string> {
  const { pattern = 'crew', max_hops: hops = 20, max_messages: messagesPerTurn = 10, max_turns: turns = 50 } = team;
  if (input.plan || input.agent)
    throw new Refusal(
      'invalid',
      "A team's job takes neither --plan nor --agent. For a plan to approve, use a workflow with an ask step.",
    );
  if (pattern === 'debate' && project.inPlace)
    throw new Refusal('conflict', 'A debate needs a worktree for each attempt, and this project is edited in place.');
  const memberContext = await memberContextFor(context, project, input);
  const members: MemberSpec[] = [];
  for (const member of team.members) {
    const wanted = typeof member === 'string' ? { name: member, agent: undefined } : member;
    const isLeader = wanted.name === leaderOf(team);
    const isReadOnly = isLeader && pattern !== 'crew' && pattern !== 'pipeline';
    const agent = wanted.agent ?? (await agentNamed(memberContext, wanted.name));
    const cast = await resolveMember(memberContext, { ...wanted, agent, isReadOnly }, `The member ${wanted.name}`);
    members.splice(isLeader ? 0 : members.length, 0, cast);
  }
  const [leader, ...others] = members as [MemberSpec, ...MemberSpec[]];
  const crew = {
    name,
    pattern,
    members,
    steps: STEPS_OF[pattern]?.(leader, others),
    bounds: { hops, messagesPerTurn, turns },
    turns: 0,
  };
  const choice = { engine: leader.engine, model: leader.model ?? undefined, tier: leader.tier ?? undefined };
  return createJob(context, project, { ...input, ...choice }, { crew });
}
