import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import { Machine } from './machine.ts';
import { findProgram } from './programs.ts';
import { eventually } from './sandbox.ts';

const freePort = () => getPort({ host: '127.0.0.1' });

/** Nothing is looked for outside loopback: no update, no cloud's metadata, no Consul, no Vault and no Docker. */
const QUIET = {
  bind_addr: '127.0.0.1',
  log_level: 'WARN',
  disable_update_check: true,
  consul: { address: '127.0.0.1:9', auto_advertise: false, server_auto_join: false, client_auto_join: false },
};
const CLIENT_OPTIONS = {
  'fingerprint.allowlist': 'arch,cpu,host,memory,network,nomad,signal,storage',
  'fingerprint.denylist': 'env_aws,env_gce,env_azure,env_digitalocean,consul,vault',
  'driver.allowlist': 'raw_exec',
};

/** A real Nomad server and its clients, each on a `Machine`. They run as root, without cgroups, and tasks as its user. */
export class NomadCluster {
  /** The clients' machines by their names, which are `client-1` and so on. */
  clients = {};
  private machines = [];

  /**
   * A client has room for 16 jobs of `address`, and is lost after about twice `heartbeatSeconds` of silence. With
   * `hasAcl`, `token` may do everything.
   */
  static async start(box, options = {}) {
    const cluster = new NomadCluster();
    try {
      await cluster.setUp(box, options);
      return cluster;
    } catch (error) {
      const logs = cluster.machines.map((machine) => machine.log());
      await cluster.close();
      throw new Error(`${error.message}\n${logs.join('\n')}`);
    }
  }

  private async setUp(box, { clients = 3, heartbeatSeconds = 4, hasAcl = false, hasRawExec = true, ...options }) {
    this.box = box;
    if (!existsSync(join(box.bin, 'nomad'))) symlinkSync(findProgram('nomad'), join(box.bin, 'nomad'));
    const [http, rpc, serf] = await Promise.all([freePort(), freePort(), freePort()]);
    this.url = `http://127.0.0.1:${http}`;
    const heartbeat = `${heartbeatSeconds}s`;
    const acl = { enabled: hasAcl };
    this.server = await this.startAgent(new Machine(box), 'server', {
      acl,
      ports: { http, rpc, serf },
      server: {
        enabled: true,
        bootstrap_expect: 1,
        raft_multiplier: 1,
        min_heartbeat_ttl: heartbeat,
        heartbeat_grace: heartbeat,
      },
    });
    this.address = `nomad://127.0.0.1:${http}?user=${this.server.user}&cpu=100&memory=256`;
    // A client that finds no leader waits for many seconds before it tries again.
    await this.until(async () => (await this.get('status/leader'))?.length > 0, "Nomad's leader");
    if (hasAcl) {
      this.token = randomUUID();
      await fetch(`${this.url}/v1/acl/bootstrap`, {
        method: 'POST',
        body: JSON.stringify({ BootstrapSecret: this.token }),
      });
    }
    for (let count = 1; count <= clients; count++) {
      this.clients[`client-${count}`] = await this.startAgent(new Machine(box, options), `client-${count}`, {
        acl,
        ports: { http: await freePort() },
        plugin: [{ raw_exec: [{ config: [{ enabled: hasRawExec }] }] }],
        client: {
          enabled: true,
          servers: [`127.0.0.1:${rpc}`],
          network_interface: 'lo',
          cpu_total_compute: 4000,
          memory_total_mb: 4096,
          gc_disk_usage_threshold: 100,
          gc_inode_usage_threshold: 100,
          options: CLIENT_OPTIONS,
        },
      });
    }
    const isReady = ({ Status, Drivers }) => Status === 'ready' && (!hasRawExec || Drivers.raw_exec?.Healthy);
    await this.until(async () => (await this.get('nodes'))?.filter(isReady).length === clients, "Nomad's clients");
  }

  private until(look, what) {
    return eventually(() => {
      if (this.machines.some((machine) => /^==> Error/m.test(machine.log()))) throw new Error('Nomad did not start.');
      return look();
    }, what);
  }

  private async startAgent(machine, name, settings) {
    this.machines.push(machine);
    mkdirSync(machine.path('nomad'));
    const advertise = { http: '127.0.0.1', rpc: '127.0.0.1', serf: '127.0.0.1' };
    machine.write(
      'nomad.json',
      JSON.stringify({ ...QUIET, name, advertise, data_dir: machine.path('nomad'), ...settings }),
    );
    await this.boot(machine);
    return machine;
  }

  private async boot(machine) {
    await machine.boot();
    // Several clients would share this machine's cgroups, and leave some behind. Only its own mounts change.
    await machine.exec('umount --lazy /sys/fs/cgroup', { asRoot: true });
    this.launch(machine);
  }

  private launch(machine) {
    machine.launch([findProgram('nomad'), 'agent', '-config', machine.path('nomad.json')], {
      ...machine.env,
      HOME: machine.path('own'),
    });
  }

  private get(path) {
    const headers = this.token ? { 'X-Nomad-Token': this.token } : {};
    return fetch(`${this.url}/v1/${path}`, { headers })
      .then((response) => response.json())
      .catch(() => undefined);
  }

  /** Runs the nomad command. It gives execa's result, and does not throw. */
  nomad(...args) {
    return this.box.exec('nomad', args, { env: { NOMAD_ADDR: this.url, NOMAD_TOKEN: this.token ?? '' } });
  }

  async drain(name, { isEnabled = true } = {}) {
    const { ID } = (await this.get('nodes')).find(({ Name }) => Name === name);
    const { failed, stderr } = await this.nomad(
      'node',
      'drain',
      isEnabled ? '-enable' : '-disable',
      '-detach',
      '-yes',
      ID,
    );
    if (failed) throw new Error(stderr);
  }

  /** Ends all of a client's processes at once, as a power cut does. */
  killClient(name) {
    return this.clients[name].powerOff();
  }

  /** Starts a client that was killed. */
  resumeClient(name) {
    return this.boot(this.clients[name]);
  }

  async killWorkers() {
    await Promise.all(Object.values(this.clients).map((machine) => machine.killWorkers()));
  }

  async close() {
    await Promise.all(this.machines.map((machine) => machine.close()));
  }
}
