import { type Command, InvalidArgumentError } from 'commander';
import { printable } from '../../../lib/text/printable.ts';
import {
  describeEngines,
  describeLoad,
  describeRemoval,
  describeSlots,
  faultsOf,
  type HostView,
} from '../../shared/hosts.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';
import { type Cell, renderTable } from '../views/table.ts';

const COLUMNS = [
  'HOST',
  'STATE',
  { title: 'ENGINES', shrinksTo: 12 },
  'AGENTS',
  'JOBS',
  'LOAD',
  { title: 'ADDRESS', shrinksTo: 12 },
];

export function define(program: Command): void {
  const host = addCommand(
    program,
    'host',
    'run jobs on other machines, by SSH or in a Nomad pool',
    'host add box ssh://box',
    'host ls',
  );
  const sub = subcommandsOf(host.handle(list));
  sub('ls', 'show the state, engines, load and jobs of each', 'ls').handle(list);
  sub(
    'add <name> <address>',
    'check a host and install the worker there',
    'add box ssh://me@box',
    'add pool nomad://10.0.0.5:4646',
  )
    .option('--slots <count>', 'how many agents may work there at once (default: by its cores and memory)', toCount)
    .handle(add);
  sub('drain <host>', 'start no new job there; those that have begun go on', 'drain box').handle(
    async (session, name: string) => printOne(session, await session.call('hosts.drain', { name })),
  );
  sub('resume <host>', 'take new jobs there again', 'resume box').handle(async (session, name: string) =>
    printOne(session, await session.call('hosts.resume', { name })),
  );
  sub('rm <host>', 'remove a host once its work is safe here', 'rm box')
    .option('--force', 'it is gone for good: its jobs go on here from their last checkpoints')
    .handle(remove);
}

function toCount(text: string): number {
  if (/^[1-9]\d{0,2}$|^1000$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1 to 1000.');
}

async function list(session: Session): Promise<void> {
  const hosts = await session.call('hosts.list', { env: session.env });
  const advice =
    hosts.length === 1 ? [session.paint.dim('To run jobs on another machine: muxcrew host add NAME ssh://HOST')] : [];
  await session.print(hosts, async () => [await render(session, hosts), ...advice].join('\n'));
}

async function add(session: Session, name: string, address: string, { slots }: { slots?: number }): Promise<void> {
  if (session.isInteractive) session.tell(`Checking ${printable(address)} …`);
  const host = await session.call('hosts.add', { name, address, slots });
  await session.print(
    host,
    async () => `${await render(session, [host])}\nTo use it: muxcrew run BRIEF --host ${name}`,
  );
}

async function remove(session: Session, name: string, { force }: { force?: boolean }): Promise<void> {
  const removed = await session.call('hosts.remove', { name, force });
  await session.print(removed, () => describeRemoval(removed));
}

const printOne = (session: Session, host: HostView) => session.print(host, () => render(session, [host]));

async function render({ paint }: Session, hosts: HostView[]): Promise<string> {
  const colours = { ready: paint.green, connecting: paint.dim, away: paint.red, draining: paint.yellow };
  const rows = hosts.map((host): Cell[] => [
    host.name,
    [host.state, colours[host.state]],
    describeEngines(host),
    describeSlots(host),
    String(host.jobs.length),
    describeLoad(host),
    [host.address ?? '', paint.dim],
  ]);
  const faults = hosts
    .filter(({ kind }) => kind !== 'local')
    .flatMap((host) => faultsOf(host).map((fault) => `${host.name}: ${fault}`));
  return [await renderTable(COLUMNS, rows, paint.dim), ...faults.map((fault) => paint.yellow(printable(fault)))].join(
    '\n',
  );
}
