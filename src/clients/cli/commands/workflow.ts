import type { Command } from 'commander';
import { Refusal } from '../../../lib/refusal.ts';
import { printable } from '../../../lib/text/printable.ts';
import { plural } from '../../../lib/text/quantities.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import type { Input, Output } from '../../shared/client.ts';
import { announceJob } from '../announce-job.ts';
import {
  addFieldOptions,
  alsoOption,
  attachOption,
  fieldOption,
  noAlsoOption,
  otherRepositoriesIn,
} from '../job-options.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';
import { renderGraph, renderRoom } from '../views/crew.ts';

type Workflow = Output<'workflows.list'>[number];

export function define(program: Command): void {
  const workflow = addCommand(
    program,
    'workflow',
    'check and run the workflows in .muxcrew/workflows',
    'workflow run feature "add gift cards"',
  );
  const sub = subcommandsOf(workflow);
  sub('ls', 'list them', 'ls').handle(async (session) =>
    list(session, await session.call('workflows.list', { folder: process.cwd() })),
  );
  sub('check [name]', 'find the faults in one or all, with file and line', 'check').handle(check);
  sub('show <name>', 'draw the graph of one, or of a job that runs one', 'show feature', 'show k3fa').handle(show);
  addFieldOptions(
    sub(
      'run <name> [brief]',
      'run one as a job; the options apply to steps that name none',
      'run feature "add gift cards" --wait',
    ),
    'run',
  )
    .addOption(fieldOption('title'))
    .addOption(attachOption())
    .addOption(fieldOption('after'))
    .addOption(alsoOption())
    .addOption(noAlsoOption())
    .option('--wait', 'follow the job to review or its end, answering here')
    .handle(run);
  sub('schema', 'print the JSON Schema for editors', 'schema > .muxcrew/workflow.schema.json').handle(
    async (session) => {
      const schema = await session.call('workflows.schema', {});
      await session.print(schema, () => JSON.stringify(schema, null, 2));
    },
  );
}

function list(session: Session, all: Workflow[]): Promise<void> {
  const { paint } = session;
  function line({ name, steps, schedule, description, fault }: Workflow): string {
    if (fault) return paint.red(printable(fault));
    const facts = [plural(steps.length, 'step'), schedule && `at "${schedule}"`, description].filter(Boolean);
    return `${paint.bold(oneLine(name))}  ${oneLine(facts.join(' · '))}`;
  }
  return session.printList(all, line, 'There is no workflow in .muxcrew/workflows.');
}

async function check(session: Session, name: string | undefined): Promise<void> {
  const all = await session.call('workflows.check', { folder: process.cwd(), name, env: session.env });
  const faults = all.flatMap(({ fault }) => fault ?? []);
  if (session.isJson || faults.length < all.length || all.length === 0)
    await list(session, session.isJson ? all : all.filter(({ fault }) => !fault));
  if (faults.length > 0) throw new Refusal('invalid', faults.join('\n'));
}

async function show(session: Session, name: string): Promise<void> {
  const found = (await session.call('workflows.list', { folder: process.cwd() })).find((one) => one.name === name);
  if (found?.fault) throw new Refusal('invalid', found.fault);
  if (found) return session.print(found, () => `${oneLine(found.file)}\n${renderGraph(found.steps, session.paint)}`);
  const room = await session.call('crew.room', { id: name }).catch((error) => {
    if (error.code !== 'missing') throw error;
    throw new Refusal('missing', `There is no workflow or job ${JSON.stringify(name)}. See: muxcrew workflow ls`);
  });
  await session.print(room, () => renderRoom(room, session.paint));
}

async function run(
  session: Session,
  name: string,
  brief: string | undefined,
  {
    wait,
    also,
    ...options
  }: Omit<Partial<Input<'workflows.run'>>, 'also'> & { wait?: boolean; also?: string[] | false },
): Promise<void> {
  const job = await session.call('workflows.run', {
    ...options,
    also: otherRepositoriesIn(also),
    name,
    brief,
    folder: process.cwd(),
    env: session.env,
  });
  await announceJob(session, job, wait);
}
