import { setTimeout as sleep } from 'node:timers/promises';
import { eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { isPool } from '../../core/hosts/hosts.ts';
import { machineInPool } from '../../core/hosts/names.ts';
import type { Findings } from '../../core/hosts/protocol.ts';
import { type Host, hosts as table } from '../../core/hosts/tables.ts';
import { newId } from '../../lib/ids.ts';
import { atInput, Refusal } from '../../lib/refusal.ts';
import { openPool } from './pools.ts';

const MOST_HOSTS = 200;
const PLACING_MS = 60_000;
/** An agent with its build, as a rule of thumb. */
const BYTES_PER_SLOT = 2 * 1024 ** 3;

type Named = Pick<Host, 'name' | 'address'>;

/** Looks at a host, and stores it if jobs could run there. Adding it again looks again, and can change its slots. */
export async function addHost(context: Context, { slots, ...host }: Named & { slots?: number }): Promise<void> {
  const { hosts, store } = context;
  const { name, address } = host;
  const known = hosts.added.get(name);
  const refuse = (field: string, words: string) => new Refusal('conflict', words, { [field]: words });
  if (known && known.address !== address)
    throw refuse('name', `${name} is ${known.address} already. Choose another name, or first: muxcrew host rm ${name}`);
  const twin = [...hosts.added.values()].find((one) => one.address === address && one.name !== name);
  if (twin && !isPool(host)) throw refuse('address', `${address} has been added already, as ${twin.name}.`);
  if (!known && hosts.added.size >= MOST_HOSTS)
    throw refuse('name', `The limit is ${MOST_HOSTS} hosts. For more machines, use a pool.`);
  if (slots && isPool(host))
    throw refuse('slots', 'In a pool, Nomad decides how many jobs fit. Put cpu= or memory= in its address.');

  const findings = await atInput('address', () =>
    isPool(host) ? inspectPool(context, host) : inspectMachine(context, host, name),
  );
  if (findings.fault) throw refuse('address', `On ${name}: ${findings.fault}`);
  const { cores, memoryBytes } = findings.load;
  const usual = known?.slots ?? Math.max(1, Math.min(cores * 2, Math.floor(memoryBytes / BYTES_PER_SLOT), 1000));
  const row = { findings, slots: isPool(host) ? null : (slots ?? usual) };
  await store.transact((tx) =>
    tx.db
      .insert(table)
      .values({ ...host, ...row })
      .onConflictDoUpdate({ target: table.name, set: row }),
  );
  await announce(context, name);
  await hosts.links.get(name)?.tryNow();
}

/** For after a change to the table. */
export async function announce({ hosts, store }: Context, host: string): Promise<void> {
  await hosts.reload();
  await store.transact(async (tx) => tx.emit({ jobId: null }, { type: 'host.changed', host }));
}

async function inspectMachine(context: Context, host: Named, machine: string, deadline = 0): Promise<Findings> {
  const { hosts, config } = context;
  const request = { customEngines: (await config.read()).engines ?? {} };
  // A second worker would take the place of the link's.
  const link = hosts.links.get(machine);
  if (link && !isPool(host)) return link.tryNow().then(() => hosts.require(machine).worker.call('inspect', request));
  const { reach } = await import('../../core/hosts/reach.ts');
  const found = await reach(context, host, machine, await hosts.environment());
  if ('waiting' in found) {
    if (Date.now() > deadline) throw new Refusal('unavailable', `Nomad could not place a first job: ${found.waiting}`);
    return sleep(500).then(() => inspectMachine(context, host, machine, deadline));
  }
  return found.machine.worker.call('inspect', request).finally(() => found.close());
}

/** One allocation stands for all of its clients. */
async function inspectPool(context: Context, host: Named): Promise<Findings> {
  const pool = await openPool(context, host);
  await pool.describe();
  const key = `trial${newId(4)}`;
  return inspectMachine(context, host, machineInPool(host.name, key), Date.now() + PLACING_MS).finally(() =>
    pool.release(key),
  );
}

export async function setDraining(context: Context, name: string, isDraining: boolean): Promise<void> {
  await context.store.transact((tx) => tx.db.update(table).set({ isDraining }).where(eq(table.name, name)));
  await announce(context, name);
}
