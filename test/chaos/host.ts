// The other machine of the chaos run, and its faults.
import { existsSync, linkSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../src/lib/async/until.ts';
import { orUndefined } from '../../src/lib/or-undefined.ts';
import { namesIn } from '../../src/system/sandbox/git/state.ts';
import { SshHost } from '../support/sshd.ts';
import { workerHome } from '../support/use-host.ts';

const WAIT_FOR_VICTIM_MS = 10_000;
const SHORT_FREEZE_MS = 3000;
/** Long enough for the daemon to hang up. */
const LONG_FREEZE_MS = 30_000;
const FEWEST_JOBS_FOR_LONG_FREEZE = 50;
const AWAY_MS = 3000;

/** Its files are off the disk. A journal there goes with its job, so each gets a second name in `journals`. */
export async function createHost(box, disk, outside) {
  process.env.TMPDIR = outside;
  const machine = await SshHost.start(box, { latencyMs: 0 }).finally(() => (process.env.TMPDIR = disk.path));
  await forgetDisk(machine, disk);
  await box.json(['host', 'add', machine.alias, machine.address, '--slots', '4']);
  const [home, journals] = [workerHome(machine), join(outside, 'journals')];
  mkdirSync(journals);
  setInterval(() => {
    for (const id of namesIn(join(home, 'runs')))
      if (!existsSync(join(journals, id)))
        orUndefined(() => linkSync(join(home, 'runs', id, 'journal.jsonl'), join(journals, id)));
  }, 25).unref();
  return { machine, home, journals, killedRuns: new Set() };
}

/** Its mounts start as a copy of ours, and the disk could not be mounted anew while it had that. */
async function forgetDisk(machine, disk) {
  const { failed, stderr } = await machine.exec(`umount ${disk.path}`, { asRoot: true });
  if (failed) throw new Error(stderr);
}

const runnersOn = (machine) =>
  machine.processes().flatMap(({ pid, command }) => {
    const runId = /^\S*node (?:-\S* )*\S*runner\.cjs \S*\/runs\/(\w+)\//.exec(command)?.[1];
    return runId ? { pid, runId } : [];
  });

/** Tries until it has found a victim, and says whether it has. */
async function once(world, strike) {
  let hasStruck = false;
  await until(async () => {
    hasStruck = Boolean(await strike());
    return hasStruck || world.isOver;
  }, WAIT_FOR_VICTIM_MS);
  return hasStruck;
}

function cutLink(world, choice) {
  const { machine } = world.host;
  return choice % 2 === 0 ? once(world, () => machine.cutLinks()) : machine.relay.cut();
}

async function freezeLink({ host: { machine }, jobs }, choice) {
  machine.relay.freeze();
  await sleep(jobs >= FEWEST_JOBS_FOR_LONG_FREEZE && choice % 4 === 0 ? LONG_FREEZE_MS : SHORT_FREEZE_MS);
  machine.relay.thaw();
}

function killRunner(world, choice) {
  const { machine, killedRuns } = world.host;
  return once(world, () => {
    const runners = runnersOn(machine);
    const victim = runners[choice % runners.length];
    return victim && killedRuns.add(victim.runId) && machine.kill(({ pid }) => pid === victim.pid);
  });
}

async function reboot(world) {
  const { machine, home, journals, killedRuns } = world.host;
  await once(world, () => runnersOn(machine).length > 0);
  // A power cut here would stop the programs that boot it.
  await world.withPersonAway(async () => {
    const begun = namesIn(journals).filter((id) => statSync(join(journals, id)).size > 0);
    const live = runnersOn(machine).map(({ runId }) => runId);
    await machine.powerOff();
    for (const id of namesIn(join(home, 'runs'))) if (live.includes(id) || !begun.includes(id)) killedRuns.add(id);
    await machine.boot();
    await forgetDisk(machine, world.disk);
  });
  await machine.resume();
}

/** The job's agent goes on there, and the host returns with its work. */
async function moveJobAway(world) {
  const { box, host } = world;
  const atWork = `select job_id from runs where machine is not null and purpose = 'work' and state in ('running', 'waiting')`;
  const findJob = async () =>
    (await box.query(atWork).catch(() => [])).find(({ job_id }) => !world.orphans.has(job_id))?.job_id;
  async function move() {
    const id = await findJob();
    if (!id) return false;
    await host.machine.stop();
    return box.api.call('jobs.retry', { id, host: 'local' }).catch(() => false);
  }
  let hasMoved = false;
  while (!hasMoved && !world.isOver) {
    hasMoved = Boolean(await world.withPersonAway(move));
    await sleep(hasMoved ? AWAY_MS : 100);
    await host.machine.resume();
  }
  return hasMoved;
}

/** One that gives false has found nothing to strike. */
export const HOST_FAULTS = {
  'cut link': cutLink,
  'frozen link': freezeLink,
  worker: (world) => once(world, () => world.host.machine.killWorkers()),
  'runner on the host': killRunner,
  'reboot of the host': reboot,
  'job moved from an absent host': moveJobAway,
};
