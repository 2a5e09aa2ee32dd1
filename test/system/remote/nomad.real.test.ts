import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { parseAddress } from '../../../src/system/remote/address.ts';
import { NomadPool } from '../../../src/system/remote/nomad.ts';
import { startWorker, workerCommand } from '../../../src/system/remote/start-worker.ts';
import { NomadCluster } from '../../support/nomad.ts';
import { eventually, Sandbox } from '../../support/sandbox.ts';
import { echoArchive, echoed } from './echo-worker.ts';

const box = new Sandbox();
afterAll(() => rmSync(box.root, { recursive: true }));

async function startCluster(options) {
  const cluster = await NomadCluster.start(box, options);
  onTestFinished(() => cluster.close());
  return cluster;
}

const poolAt = (address, { name = 'pool', env = {} } = {}) =>
  new NomadPool(parseAddress(address), { homeId: 'h1', name, env: { ...box.env, ...env } });

const placed = (pool, key, former) =>
  eventually(async () => {
    const placement = await pool.place(key);
    return placement.allocation && placement.allocation !== former?.allocation && placement;
  });

const start = ({ route }) => startWorker(route, { homeId: 'h1', env: box.env, archive: echoArchive() });
const run = ({ program, args, env }, options = {}) => box.exec(program, args, { env, ...options });

test('a job keeps its agents when the connection drops, and moves when its client is drained or lost', async () => {
  const cluster = await startCluster();
  const pool = poolAt(cluster.address);
  expect((await pool.describe()).nodes).toEqual(
    [1, 2, 3].map((n) => ({ name: `client-${n}`, state: 'ready', isUsable: true })),
  );
  const [first, again] = await Promise.all([placed(pool, 'job1'), placed(pool, 'job1')]);
  expect([again.allocation, await pool.allocationOf('job1')]).toEqual([first.allocation, first.allocation]);
  expect([await pool.keys(), await poolAt(cluster.address, { name: 'other' }).keys()]).toEqual([['job1'], []]);

  const machine = cluster.clients[first.node];
  const worker = await start(first);
  expect(worker.home).toContain(first.allocation);
  const bytes = Buffer.concat([Buffer.from('\n~.'), randomBytes(1_000_000)]);
  expect((await echoed(worker, bytes)).equals(bytes)).toBe(true);
  const shell = await run(workerCommand(first.route, worker, ['shell', "it's $HOME"]), { input: 'typed' });
  expect([shell.exitCode, JSON.parse(shell.stdout)]).toMatchObject([
    7,
    {
      args: ["it's $HOME"],
      input: 'typed',
      env: { HOME: machine.home, USER: machine.user, SHELL: expect.stringMatching(/bash$/) },
    },
  ]);

  // As the worker starts its tmux server.
  await run(first.route.command(`tmux -L crew -f ${worker.install}/tmux.conf new-session -d sleep 4321`));
  const has = (pattern) => machine.processes().some(({ command }) => pattern.test(command));
  worker.close();
  await eventually(() => !has(/worker\.js serve$/));
  const dropped = first.route.command('echo; exec cat');
  const link = run(dropped, { input: undefined });
  await once(link.stdout, 'data');
  link.kill('SIGKILL');
  await link;
  const second = await start(first);
  expect(has(/^sleep 4321/)).toBe(true);

  await cluster.drain(first.node);
  const moved = await placed(pool, 'job1', first);
  expect(moved.node).not.toBe(first.node);
  expect(await second.closed).toContain('Nomad');
  await eventually(() => !has(/sleep|tmux|worker\.js/));
  await expect(start(first)).rejects.toThrow('has stopped');

  await cluster.killClient(moved.node);
  const last = await placed(pool, 'job1', moved);
  await expect(start(moved)).rejects.toThrow('out of reach');
  expect((await pool.describe()).nodes.filter(({ isUsable }) => isUsable)).toMatchObject([{ name: last.node }]);
  const third = await start(last);
  await pool.release('job1');
  await pool.release('job1');
  await third.closed;
  expect([await pool.keys(), await pool.allocationOf('job1')]).toEqual([[], undefined]);

  const waiting = (address, key) =>
    poolAt(address)
      .place(key)
      .then((placement) => placement.waiting);
  await expect
    .poll(() => waiting(cluster.address.replace('256', '99999'), 'big'))
    .toContain('not enough memory on 1 client');
  await expect
    .poll(() => waiting(cluster.address.replace('worker', 'absent'), 'user'))
    .toMatch(/cannot start it.*absent/);
  await expect(poolAt(`${cluster.address}&namespace=none`).describe()).rejects.toThrow('namespace');
});

test('each reason why a pool cannot be used has its own message', async () => {
  const cluster = await startCluster({ clients: 1, hasAcl: true, hasRawExec: false });
  const describe = (address, env) => poolAt(address, { env }).describe();
  const env = { NOMAD_TOKEN: cluster.token, NOMAD_ADDR: cluster.url };
  await expect(describe(cluster.address, { PATH: box.root })).rejects.toThrow('not installed');
  await expect(describe(cluster.address)).rejects.toThrow('Set NOMAD_TOKEN');
  await expect(describe('nomad://', env)).rejects.toThrow('has the raw_exec driver');
  await expect(describe('nomad://?class=big', env)).rejects.toThrow('No Nomad client is in');
  await expect(describe(`${cluster.address}&tls=true`, env)).rejects.toThrow('Check tls=');
  await cluster.server.powerOff();
  await expect(describe(cluster.address, env)).rejects.toThrow('No Nomad server answers');
});
