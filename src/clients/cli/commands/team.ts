import { type Command, InvalidArgumentError, Option } from 'commander';
import { PATTERNS } from '../../../core/config/patterns.ts';
import { TIER_CHOICES } from '../../../engines/tiers.ts';
import { Refusal } from '../../../lib/refusal.ts';
import type { Input, Output } from '../../shared/client.ts';
import { describeMembers } from '../../shared/phrases.ts';
import { forceOption } from '../job-options.ts';
import { addCommand, type CliCommand, type Session, subcommandsOf } from '../session.ts';
import { renderRoom } from '../views/crew.ts';

type Member = NonNullable<Input<'teams.save'>['members']>[number];
type Options = Pick<Input<'teams.save'>, 'pattern' | 'leader' | 'force'>;

const MEMBER = 'NAME[/ROLE][=ENGINE[:TIER or MODEL]]';

export function define(program: Command): void {
  const team = addCommand(
    program,
    'team',
    'declare teams of agents, and see one at work',
    'team new web lead coder reviewer',
  );
  const sub = subcommandsOf(team);
  const withOptions = (command: CliCommand) =>
    command
      .addOption(new Option('--pattern <pattern>', 'how they work together (default: crew)').choices(PATTERNS))
      .option('--leader <member>', 'default: the first')
      .addOption(forceOption());
  withOptions(
    sub(
      'new <name>',
      "write a team into the repository's config",
      'new web lead ui/coder api/coder=ENGINE:easy --pattern crew',
    ),
  )
    .argument('<members...>', `each as ${MEMBER}`, addMember)
    .handle((session, name: string, members: Member[], options: Options) =>
      save(session, { name, members, ...options, isNew: true }),
    );
  withOptions(sub('edit <name>', 'change a team', 'edit web --add tester --remove ui'))
    .option('--add <member>', `as ${MEMBER}; can be repeated`, addMember)
    .option('--remove <member>', 'any but the leader')
    .handle(edit);
  sub('ls', "list this project's teams", 'ls').handle(list);
  sub('rm <name>', 'remove a team', 'rm web').handle(async (session, name: string) =>
    session.print(await session.call('teams.remove', { folder: process.cwd(), name }), () => `Removed ${name}.`),
  );
  sub('room <job>', "show a job's members, steps and conversation", 'room k3fa').handle(async (session, id: string) => {
    const room = await session.call('crew.room', { id });
    await session.print(room, () => renderRoom(room, session.paint));
  });
}

function addMember(typed: string, earlier: Member[] = []): Member[] {
  const [, name, role, engine, wanted] = /^([^/=]+)(?:\/([^=]+))?(?:=([^:]+)?(?::(.+))?)?$/.exec(typed) ?? [];
  if (!name) throw new InvalidArgumentError(`Write a member as ${MEMBER}.`);
  const tier = TIER_CHOICES.find((one) => one === wanted);
  return [...earlier, { name, role, engine, tier, model: tier ? undefined : wanted }];
}

const describe = ({ paint }: Session, team: Output<'teams.save'>) =>
  `${paint.bold(team.name)}  ${team.pattern}  ${describeMembers(team)}`;

async function save(session: Session, input: Omit<Input<'teams.save'>, 'folder'>): Promise<void> {
  const team = await session.call('teams.save', { folder: process.cwd(), ...input });
  await session.print(
    team,
    () =>
      `${describe(session, team)}\n${session.paint.dim(`It is in .muxcrew/config.toml. next: muxcrew run BRIEF --team ${team.name}`)}`,
  );
}

async function edit(
  session: Session,
  name: string,
  { add = [], remove, ...options }: Options & { add?: Member[]; remove?: string },
): Promise<void> {
  const old = (await session.call('teams.list', { folder: process.cwd() })).find((one) => one.name === name)?.members;
  if (old && remove && !old.some((one) => one.name === remove))
    throw new Refusal('missing', `${name} has no member ${remove}.`);
  await save(session, {
    name,
    ...options,
    was: { members: old },
    members: old && [...old.filter((one) => one.name !== remove), ...add],
  });
}

async function list(session: Session): Promise<void> {
  const teams = await session.call('teams.list', { folder: process.cwd() });
  await session.printList(teams, (team) => describe(session, team), 'No teams yet. For a first one: muxcrew init');
}
