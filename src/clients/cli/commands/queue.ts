import { Argument, type Command } from 'commander';
import { THIS_MACHINE } from '../../../core/hosts/names.ts';
import { describeCapUsage, isNear } from '../../../core/spend/cap-usage.ts';
import { PLACES, type Place, PRIORITIES, type Priority } from '../../../work/board/priorities.ts';
import type { Output } from '../../shared/client.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';
import { type Cell, renderTable } from '../views/table.ts';

const COLUMNS = [
  '#',
  'JOB',
  'RUN',
  'PRIORITY',
  { title: 'TITLE', shrinksTo: 12 },
  { title: 'WAITS FOR', shrinksTo: 20 },
];

export function define(program: Command): void {
  const queue = addCommand(
    program,
    'queue',
    'show what runs, what is next and why it waits, in all projects',
    'queue',
    'queue move k3fa first',
  );
  const sub = subcommandsOf(queue);
  queue.handle(list);
  sub('pause [engine]', 'start no more agents; those at work go on', 'pause').handle(async (session, engine?: string) =>
    print(session, await session.call('queue.pause', { engine })),
  );
  sub('resume [engine]', 'end your pauses; with ENGINE or ENGINE@HOST, its wait for a rate limit too', 'resume').handle(
    async (session, engine?: string) => print(session, await session.call('queue.resume', { engine })),
  );
  sub('priority <job>', "set a job's priority", 'priority k3fa high')
    .addArgument(new Argument('<level>').choices(PRIORITIES))
    .handle(async (session, id: string, priority: Priority) => {
      await session.call('jobs.edit', { id, priority });
      await list(session);
    });
  sub(
    'move <job>',
    'move a job among those of its priority, or beside another',
    'move k3fa first',
    'move k3fa after m7qe',
  )
    .addArgument(new Argument('<place>').choices(PLACES))
    .argument('[other]')
    .handle(async (session, id: string, place: Place, other: string | undefined) => {
      await session.call('jobs.reorder', { id, place, other });
      await list(session);
    });
}

const list = async (session: Session) => print(session, await session.call('queue.list', {}));

function print(session: Session, queue: Output<'queue.list'>): Promise<void> {
  const { paint } = session;
  const { slots, pauses, dailyCap, runs } = queue;
  const started = runs.filter(({ state }) => state !== 'queued').length;
  const hasHosts = runs.some(({ host }) => host !== THIS_MACHINE);
  const columns = hasHosts ? COLUMNS.toSpliced(COLUMNS.indexOf('PRIORITY'), 0, 'HOST') : COLUMNS;
  const rows = runs.map(({ jobId, engine, host, purpose, priority, title, waitsFor }, index): Cell[] => [
    index < started ? ['now', paint.blue] : String(index - started + 1),
    jobId,
    engine ? `${purpose} on ${engine}` : purpose,
    ...(hasHosts ? [host] : []),
    [priority, priority === 'normal' ? paint.dim : String],
    title,
    [waitsFor ?? '', paint.yellow],
  ]);
  return session.print(queue, async () =>
    [
      `${slots.used} of ${slots.max} slots in use · ${runs.length - started} queued`,
      ...pauses.map(
        ({ engine, reason }) => paint.yellow(reason) + paint.dim(` · muxcrew queue resume ${engine ?? ''}`.trimEnd()),
      ),
      ...(dailyCap ? [(isNear(dailyCap) ? paint.yellow : paint.dim)(describeCapUsage(dailyCap))] : []),
      ...(rows.length > 0 ? ['', await renderTable(columns, rows, paint.dim)] : []),
    ].join('\n'),
  );
}
