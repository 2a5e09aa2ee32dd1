import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../../lib/refusal.ts';
import type { Environment } from '../process/environment.ts';
import type { NomadAddress } from './address.ts';
import {
  type Allocation,
  allocationsSchema,
  anyObject,
  evaluationsSchema,
  failureOf,
  isRunning,
  jobSchema,
  jobsSchema,
  nodesSchema,
  obstacleIn,
  stateOf,
} from './nomad-answers.ts';
import { NomadCli } from './nomad-cli.ts';
import { allocationRoute, jobFor } from './nomad-job.ts';
import type { Route } from './route.ts';

/** How long `place` waits for an allocation that is about to run. */
const PATIENCE_MS = 2000;

export type Placement = { allocation: string; node: string; route: Route } | { waiting: string };

/** A Nomad cluster as a host. Each key has a Nomad job of its own, which Nomad places, limits and moves. */
export class NomadPool {
  private readonly address: NomadAddress;
  private readonly cli: NomadCli;
  /** Tells this pool's jobs from those of other homes and hosts on the same cluster. */
  private readonly prefix: string;

  constructor(address: NomadAddress, { homeId, name, env }: { homeId: string; name: string; env: Environment }) {
    this.address = address;
    this.cli = new NomadCli(address, env);
    const owner = createHash('sha256').update(`${homeId}/${name}`).digest('hex').slice(0, 12);
    this.prefix = `muxcrew-${name.replace(/[^\w-]/g, '_').slice(0, 30)}-${owner}-`;
  }

  /** The clients that the address means. It refuses if none has raw_exec, or if Nomad would not take a job. */
  async describe(): Promise<{ nodes: { name: string; state: string; isUsable: boolean }[] }> {
    const { pool, datacenter, class: nodeClass } = this.address;
    const meant = ((await this.cli.call('GET', 'nodes', nodesSchema)) ?? [])
      .filter(({ NodePool }) => pool === 'all' || NodePool === (pool ?? 'default'))
      .filter(
        ({ Datacenter, NodeClass }) =>
          (datacenter ?? Datacenter) === Datacenter && (nodeClass ?? NodeClass) === NodeClass,
      );
    if (meant.length === 0)
      throw new Refusal(
        'unavailable',
        "No Nomad client is in the address's pool, datacenter and class. Compare: nomad node status",
      );
    if (!meant.some(({ Drivers }) => Drivers?.raw_exec?.Healthy)) {
      const setting = 'plugin "raw_exec" { config { enabled = true } }';
      throw new Refusal('unavailable', `No Nomad client has the raw_exec driver. Add this to their config: ${setting}`);
    }
    const id = this.idOf('check');
    await this.cli.call('PUT', `job/${id}/plan`, anyObject, { Job: jobFor(id, this.address) });
    const nodes = meant.map((node) => ({ name: node.Name, state: stateOf(node), isUsable: stateOf(node) === 'ready' }));
    return { nodes: nodes.sort((a, b) => a.name.localeCompare(b.name)) };
  }

  /** The key's allocation, or why it has none yet. Its job is submitted if Nomad does not have it. */
  async place(key: string): Promise<Placement> {
    const id = this.idOf(key);
    let deadline: number | undefined;
    for (;;) {
      const allocations = await this.allocations(key);
      const running = allocations.find(isRunning);
      if (running)
        return { allocation: running.ID, node: running.NodeName, route: allocationRoute(this.cli, running.ID) };
      if (deadline === undefined) await this.submit(id);
      deadline ??= performance.now() + PATIENCE_MS;
      const [latest] = allocations.filter(({ DesiredStatus }) => DesiredStatus === 'run');
      const obstacle = latest ? failureOf(latest) : await this.obstacleOf(id);
      if (obstacle) return { waiting: obstacle };
      if (performance.now() > deadline)
        return { waiting: latest ? `Nomad is starting it on ${latest.NodeName}.` : 'Nomad is placing it.' };
      await sleep(100);
    }
  }

  /** The allocation that runs now. One that is lost, stopped or drained is none. */
  async allocationOf(key: string): Promise<string | undefined> {
    return (await this.allocations(key)).find(isRunning)?.ID;
  }

  /** Stops the key's allocation, with all that runs in it. */
  async release(key: string): Promise<void> {
    await this.cli.call('DELETE', `job/${this.idOf(key)}?purge=true`, anyObject);
  }

  /** The keys that were placed and not released. */
  async keys(): Promise<string[]> {
    const jobs = (await this.cli.call('GET', `jobs?prefix=${this.prefix}`, jobsSchema)) ?? [];
    return jobs.map(({ ID }) => ID.slice(this.prefix.length));
  }

  /** A job that is there is left as it is, since a change would replace its allocation. */
  private async submit(id: string): Promise<void> {
    const job = await this.cli.call('GET', `job/${id}`, jobSchema);
    if (!job || job.Stop) await this.cli.call('PUT', 'jobs', anyObject, { Job: jobFor(id, this.address) });
  }

  private async allocations(key: string): Promise<Allocation[]> {
    return (await this.cli.call('GET', `job/${this.idOf(key)}/allocations`, allocationsSchema)) ?? [];
  }

  private async obstacleOf(id: string): Promise<string | undefined> {
    return obstacleIn((await this.cli.call('GET', `job/${id}/evaluations`, evaluationsSchema)) ?? []);
  }

  private idOf(key: string): string {
    if (!/^[\w-]{1,64}$/.test(key)) throw new Error(`${JSON.stringify(key)} cannot be part of a Nomad job's id.`);
    return this.prefix + key;
  }
}
