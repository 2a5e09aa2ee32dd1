import { setTimeout as sleep } from 'node:timers/promises';
import { and, eq } from 'drizzle-orm';
import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { isPool } from '../../core/hosts/hosts.ts';
import { loadOf } from '../../core/hosts/load.ts';
import { hostOfMachine, THIS_MACHINE } from '../../core/hosts/names.ts';
import type { Findings } from '../../core/hosts/protocol.ts';
import type { Host } from '../../core/hosts/tables.ts';
import { limitsOf, readQueue } from '../../core/runs/admit.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { Environment } from '../../system/process/environment.ts';
import { enginesOf } from '../conversations/engine-choice.ts';
import { isUnendedJob } from '../jobs/find.ts';
import { JOB_STATES } from '../jobs/states.ts';
import { jobs } from '../jobs/tables.ts';
import { slotsInUse } from '../limits/operations.ts';
import { workspaces } from '../workspaces/tables.ts';
import { openPool } from './pools.ts';

/** A list is not held up by a host that has just fallen silent. */
const LONGEST_WAIT_MS = 3000;

const text = z.string();

export const hostView = z.object({
  name: text,
  kind: z.enum(['local', 'ssh', 'nomad']),
  address: text.nullable(),
  state: z.enum(['ready', 'connecting', 'away', 'draining']),
  isDraining: z.boolean(),
  fault: text.nullable().describe('Why it is away, or cannot run a job, with the fix'),
  sandboxFault: text.nullable(),
  engines: z
    .array(z.object({ id: text, version: text.nullable(), fault: text.nullable() }))
    .describe('Those that are installed there, as of the last look'),
  slots: z.object({ used: z.int(), max: z.int().nullable().describe('Null for a pool') }),
  load: z
    .object({
      cores: z.number(),
      load: z.number(),
      memoryBytes: z.number(),
      freeMemoryBytes: z.number(),
      freeDiskBytes: z.number(),
    })
    .nullable()
    .describe('Null for a pool, and while it is away'),
  nodes: z.array(z.object({ name: text, state: text, isUsable: z.boolean() })).describe("A pool's clients"),
  jobs: z.array(z.object({ id: text, title: text, state: z.enum(JOB_STATES) })).describe('Those that are open'),
});
export type HostView = z.output<typeof hostView>;

const inTime = <Value>(promise: Promise<Value>) =>
  Promise.race([promise, sleep(LONGEST_WAIT_MS, undefined, { ref: false })]);

const installedOf = (engines: Findings['engines']) =>
  engines
    .filter(({ path, isInstalled }) => isInstalled ?? path !== null)
    .map(({ id, version, fault }) => ({ id, version, fault }));

/** This machine first. `only` keeps to one. */
export async function viewHosts(
  context: AgentContext,
  env: Environment | undefined,
  only?: string,
): Promise<HostView[]> {
  const { hosts, store } = context;
  const [queue, open] = await Promise.all([
    readQueue(store.db),
    store.db
      .select({ id: jobs.id, title: jobs.title, state: jobs.state, host: workspaces.host })
      .from(jobs)
      .innerJoin(workspaces, eq(workspaces.id, jobs.id))
      .where(and(eq(jobs.kind, 'job'), isUnendedJob))
      .orderBy(jobs.number),
  ]);
  const views = [
    ...(only && only !== THIS_MACHINE ? [] : [viewThisMachine(context, env)]),
    ...[...hosts.added.values()].filter(({ name }) => !only || name === only).map((host) => viewHost(context, host)),
  ];
  return (await Promise.all(views)).map(({ most, ...view }) => ({
    ...view,
    slots: { used: slotsInUse(queue.filter(({ machine }) => hostOfMachine(machine) === view.name)), max: most },
    jobs: open.filter(({ host }) => host === view.name).map(({ host: _, ...job }) => job),
  }));
}

type Own = Omit<HostView, 'slots' | 'jobs'> & { most: number | null };

async function viewThisMachine(context: AgentContext, sent: Environment | undefined): Promise<Own> {
  const { hosts, environments, config, home } = context;
  const [{ clis }, env] = [hosts.local, await environments.ofCaller(sent)];
  const statuses = (await enginesOf(context)).map(async (engine) => ({
    id: engine.id,
    ...(await clis.status(engine, env)),
  }));
  return {
    ...{ name: THIS_MACHINE, kind: 'local', address: null, state: 'ready', isDraining: false, fault: null, nodes: [] },
    sandboxFault: (await clis.sandboxFault(env)) ?? null,
    engines: installedOf(await Promise.all(statuses)),
    load: loadOf(home),
    most: limitsOf(await config.current()).max_concurrent,
  };
}

async function viewHost(context: AgentContext, host: Host): Promise<Own> {
  const { name, address, isDraining, findings, slots } = host;
  const found = await (isPool(host) ? lookAtPool(context, host) : lookAtMachine(context, host));
  return {
    ...{ name, kind: isPool(host) ? 'nomad' : 'ssh', address, isDraining, most: slots },
    state: found.fault ? 'away' : !found.isUp ? 'connecting' : isDraining ? 'draining' : 'ready',
    fault: found.fault ?? findings.fault,
    sandboxFault: findings.sandboxFault,
    engines: installedOf(findings.engines),
    load: found.load ?? null,
    nodes: found.nodes ?? [],
  };
}

type Look = Partial<Pick<HostView, 'load' | 'nodes'>> & { isUp: boolean; fault?: string };

/** Whoever asks may have just mended what kept it away, so it is tried at once. */
async function lookAtMachine({ hosts }: AgentContext, { name }: Host): Promise<Look> {
  const link = hosts.links.get(name);
  await inTime(link?.tryNow() ?? Promise.resolve());
  const machine = hosts.remote(name);
  const load = machine && (await inTime(machine.worker.call('load', null).catch(() => undefined)));
  return { isUp: Boolean(load), fault: machine ? undefined : link?.fault, load };
}

async function lookAtPool(context: AgentContext, host: Host): Promise<Look> {
  try {
    const found = await inTime((await openPool(context, host)).describe());
    return { isUp: Boolean(found), nodes: found?.nodes };
  } catch (error) {
    return { isUp: false, fault: messageOf(error) };
  }
}
