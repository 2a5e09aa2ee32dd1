import { existsSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { until } from '../../src/lib/async/until.ts';
import { processTable } from '../../src/system/platform/platform.ts';
import { signal } from '../../src/system/process/identity.ts';
import { DISASTERS } from './disasters.ts';
import { HOST_FAULTS } from './host.ts';
import { OPEN_AT_ONCE } from './person.ts';

const JOBS_PER_KILL = 2;
const JOBS_PER_POWER_CUT = 6;
const JOBS_PER_HOST_FAULT = 3;

/** By their command lines. */
const VICTIMS = {
  daemon: /daemon\.js/,
  postgres: /cluster_name=/,
  'postgres worker': /^postgres: /,
  runner: /^[^\0]*node\0(-[^\0]*\0)*[^\0]*runner\.cjs/,
  tmux: /^tmux[\s\S]*new-session/,
  bot: /bot\.js/,
  keeper: /keeper\.js/,
};

/** The seed fixes who is killed, in what order and after what delay. What each is doing then is up to the machine. */
export async function inflictFaults(world) {
  const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: world.seed, numRuns, unbiased: true });
  const inRounds = (kinds, jobsPerFault) =>
    sample(
      fc.shuffledSubarray(kinds, { minLength: kinds.length }),
      Math.ceil(world.jobs / jobsPerFault / kinds.length),
    ).flat();
  const plan = inRounds(Object.keys(VICTIMS), JOBS_PER_KILL);
  const disasters = ['move', 'new clone', ...Array(Math.ceil(world.jobs / JOBS_PER_POWER_CUT)).fill('power cut')];
  for (const [index, place] of sample(fc.nat(), disasters.length).entries())
    plan.splice(1 + (place % Math.floor(plan.length * 0.9)), 0, disasters[index]);
  plan.splice(Math.floor(plan.length / 3), 0, 'disk');
  const chancesOf = ({ length }) => sample(fc.record({ delayMs: fc.nat(1500), choice: fc.nat() }), length);
  const onHost = inRounds(Object.keys(HOST_FAULTS), JOBS_PER_HOST_FAULT);
  // Side by side, so that the two machines also fail at once. The host has under half of the jobs, and is done sooner.
  const [here, there] = await Promise.all([
    followPlan(world, plan, chancesOf(plan), 0.9),
    followPlan(world, onHost, chancesOf(onHost), 0.9 - OPEN_AT_ONCE / 2 / world.jobs),
  ]);
  return { ...here, ...there };
}

/** The faults are spread over this share of the jobs. The last would be too few to be caught at work. */
async function followPlan(world, plan, chances, share) {
  const inflicted = {};
  for (const [place, kind] of plan.entries()) {
    const isDue = () => world.ended >= Math.floor((place / plan.length) * world.jobs * share);
    await until(() => world.isOver || isDue(), Number.POSITIVE_INFINITY);
    await sleep(chances[place].delayMs);
    const kill = (_, choice) => until(() => killOne(world, VICTIMS[kind], choice), 5000);
    if ((await (DISASTERS[kind] ?? HOST_FAULTS[kind] ?? kill)(world, chances[place].choice)) === false) continue;
    console.log(`${world.ended} jobs have ended. Struck: ${kind}`);
    inflicted[kind] = (inflicted[kind] ?? 0) + 1;
  }
  return inflicted;
}

/** Kills the daemon, and every other time Postgres too, whenever a job has landed in one repository and not yet in the other. */
export async function killBetweenLandings(world) {
  let count = 0;
  for (;;) {
    await until(() => world.isOver || existsSync(world.between), Number.POSITIVE_INFINITY);
    if (world.isOver) return count;
    // The faults of the disk and the repositories need a daemon that answers.
    await world.withPersonAway(async () => {
      if (!existsSync(world.between) || !killOne(world, VICTIMS.daemon, 0)) return;
      if (++count % 2 === 0) killOne(world, VICTIMS.postgres, 0);
    });
    rmSync(world.between, { force: true });
  }
}

function killOne(world, pattern, choice) {
  const found = world.strangers().filter((pid) => pattern.test(processTable.commandLine(pid)));
  const victim = processTable.find(found[choice % found.length]);
  if (victim) signal(victim, 'SIGKILL');
  world.killed.add(victim?.pid);
  return victim !== undefined;
}
