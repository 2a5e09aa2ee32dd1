import { rmSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import fc from 'fast-check';
import { until } from '../../src/async/until.ts';
import { signal } from '../../src/process/identity.ts';
import { processTable } from '../../src/process/table.ts';
import { DISK_SIZE } from './world.ts';

const JOBS_PER_KILL = 2;
const FULL_FOR_MS = 8000;
/** Postgres may begin a 16 MB file between the look at the disk and its shrinking. */
const SLACK_BYTES = 20 * 1024 * 1024;

/** By their command lines. */
const VICTIMS = {
  daemon: /daemon\.js/,
  postgres: /cluster_name=/,
  'postgres worker': /^postgres: /,
  runner: /^[^\0]*node\0[^\0]*runner\.cjs/,
  tmux: /^tmux[\s\S]*new-session/,
  bot: /bot\.js/,
};

/** The seed fixes who is killed, in what order and after what delay. What each is doing then is up to the machine. */
export async function inflictFaults(world) {
  const kinds = Object.keys(VICTIMS);
  const rounds = Math.ceil(world.jobs / JOBS_PER_KILL / kinds.length);
  const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: world.seed, numRuns, unbiased: true });
  const plan = sample(fc.shuffledSubarray(kinds, { minLength: kinds.length }), rounds).flat();
  plan.splice(Math.floor(plan.length / 3), 0, 'disk');
  const chances = sample(fc.record({ delayMs: fc.nat(1500), choice: fc.nat() }), plan.length);

  const inflicted = {};
  for (const [place, kind] of plan.entries()) {
    // The last tenth of the jobs would be too few to be caught at work.
    const isDue = () => world.ended >= Math.floor((place / plan.length) * world.jobs * 0.9);
    await until(() => world.isOver || isDue(), Number.POSITIVE_INFINITY);
    await sleep(chances[place].delayMs);
    if (kind === 'disk') await fillDisk(world);
    else if (!(await until(() => killOne(world, VICTIMS[kind], chances[place].choice), 5000))) continue;
    console.log(`${world.ended} jobs have ended. Struck: ${kind}`);
    inflicted[kind] = (inflicted[kind] ?? 0) + 1;
  }
  return inflicted;
}

function killOne(world, pattern, choice) {
  const found = world.strangers().filter((pid) => pattern.test(processTable.commandLine(pid)));
  const victim = processTable.find(found[choice % found.length]);
  if (victim) signal(victim, 'SIGKILL');
  world.killed.add(victim?.pid);
  return victim !== undefined;
}

/** The disk is shrunk first, so that filling it takes no memory. Room that anyone frees is filled again. */
async function fillDisk(world) {
  const { disk, gate } = world;
  const closedAt = new Date().toISOString();
  // An agent is held back, so that it has all its lines still to write when the disk is full.
  rmSync(gate);
  await until(() => world.isOver || world.lastAnswerAt > closedAt, Number.POSITIVE_INFINITY);
  const resize = (size) => execa('mount', ['-o', `remount,size=${size}`, disk]);
  const { blocks, bfree, bsize } = statfsSync(disk);
  const filler = join(disk, 'filler');
  await resize((blocks - bfree) * bsize + SLACK_BYTES);
  await execa('sh', ['-c', 'while :; do cat /dev/zero >> "$0"; touch "$1"; sleep 0.1; done', filler, gate], {
    timeout: FULL_FOR_MS,
    stdio: 'ignore',
    reject: false,
  });
  rmSync(filler);
  await resize(DISK_SIZE);
}
