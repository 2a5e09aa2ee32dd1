import { existsSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { until } from '../../src/lib/async/until.ts';
import { processTable } from '../../src/system/platform/platform.ts';
import { signal } from '../../src/system/process/identity.ts';
import { DISASTERS } from './disasters.ts';

const JOBS_PER_KILL = 2;
const JOBS_PER_POWER_CUT = 6;

/** By their command lines. */
const VICTIMS = {
  daemon: /daemon\.js/,
  postgres: /cluster_name=/,
  'postgres worker': /^postgres: /,
  runner: /^[^\0]*node\0[^\0]*runner\.cjs/,
  tmux: /^tmux[\s\S]*new-session/,
  bot: /bot\.js/,
  keeper: /keeper\.js/,
};

/** The seed fixes who is killed, in what order and after what delay. What each is doing then is up to the machine. */
export async function inflictFaults(world) {
  const kinds = Object.keys(VICTIMS);
  const rounds = Math.ceil(world.jobs / JOBS_PER_KILL / kinds.length);
  const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: world.seed, numRuns, unbiased: true });
  const plan = sample(fc.shuffledSubarray(kinds, { minLength: kinds.length }), rounds).flat();
  const disasters = ['move', 'new clone', ...Array(Math.ceil(world.jobs / JOBS_PER_POWER_CUT)).fill('power cut')];
  for (const [index, place] of sample(fc.nat(), disasters.length).entries())
    plan.splice(1 + (place % Math.floor(plan.length * 0.9)), 0, disasters[index]);
  plan.splice(Math.floor(plan.length / 3), 0, 'disk');
  const chances = sample(fc.record({ delayMs: fc.nat(1500), choice: fc.nat() }), plan.length);

  const inflicted = {};
  for (const [place, kind] of plan.entries()) {
    // The last tenth of the jobs would be too few to be caught at work.
    const isDue = () => world.ended >= Math.floor((place / plan.length) * world.jobs * 0.9);
    await until(() => world.isOver || isDue(), Number.POSITIVE_INFINITY);
    await sleep(chances[place].delayMs);
    if (kind in DISASTERS) await DISASTERS[kind](world, chances[place].choice);
    else if (!(await until(() => killOne(world, VICTIMS[kind], chances[place].choice), 5000))) continue;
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
