// The faults that are no kill: of the disk, of the power, and of a person who moves things about.

import { existsSync, readFileSync, renameSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { execa } from 'execa';
import { globSync } from 'tinyglobby';
import { until } from '../../src/lib/async/until.ts';
import { processTable } from '../../src/system/platform/platform.ts';
import { signal } from '../../src/system/process/identity.ts';
import { tipsOf } from './world.ts';

const FULL_FOR_MS = 8000;
/** Every agent may have finished already, and the later faults must still find jobs under way. */
const LONGEST_WAIT_MS = 3000;

/** Room that anyone frees is filled again. */
async function fillDisk(world) {
  const { disk, gate } = world;
  const closedAt = new Date().toISOString();
  // An agent is held back, so that it has all its lines still to write when the disk is full.
  rmSync(gate);
  await until(() => world.isOver || world.lastAnswerAt > closedAt, LONGEST_WAIT_MS);
  const { bavail, bsize } = statfsSync(disk.path);
  const filler = join(disk.path, 'filler');
  await execa('fallocate', ['--length', String(bavail * bsize - 20_000_000), filler]);
  await execa('sh', ['-c', 'while :; do cat /dev/zero >> "$0"; touch "$1"; sleep 0.1; done', filler, gate], {
    timeout: FULL_FOR_MS,
    stdio: 'ignore',
    reject: false,
  });
  rmSync(filler);
}

/** Stops every process of the world, those that appear meanwhile too, and gives them. */
function freeze(world) {
  const frozen = new Map();
  for (let fresh = world.strangers(); fresh.length > 0; fresh = world.strangers().filter((pid) => !frozen.has(pid))) {
    for (const pid of fresh) {
      frozen.set(pid, processTable.find(pid));
      if (frozen.get(pid)) signal(frozen.get(pid), 'SIGSTOP');
    }
  }
  return [...frozen.values()].filter(Boolean);
}

/** A sandbox has a mount namespace of its own, and one that is only just starting outlives its parent. Gives how many there were. */
function killSandboxes(disk) {
  const isSandbox = (line) => /^[^\0]*bwrap\0/.test(line) && line.includes(disk.path);
  const found = processTable.all().filter(({ pid }) => isSandbox(processTable.commandLine(pid)));
  for (const one of found) signal(one, 'SIGKILL');
  return found.length;
}

async function cutPower(world) {
  const { disk, box, bot, witness } = world;
  await world.withPersonAway(async () => {
    const frozen = freeze(world);
    await disk.cutPower();
    for (const one of frozen) {
      signal(one, 'SIGKILL');
      world.killed.add(one.pid);
    }
    await until(() => frozen.every(({ pid }) => !processTable.find(pid)), 30_000);
    if (!(await until(() => killSandboxes(disk) === 0 && disk.unmount(), 30_000)))
      throw new Error('Something still uses the disk.');
    await disk.mount();
    // The first daemon finds that the machine has only just booted.
    writeFileSync(join(witness, 'uptime'), '0.00 0.00\n');
    await execa('mount', ['--bind', join(witness, 'uptime'), '/proc/uptime']);
    await box.json(['up'], { env: bot.chat.tokens });
    await execa('umount', ['--lazy', '/proc/uptime']);
  });
}

async function moveRepository(world, choice) {
  const project = world.projects[choice % world.projects.length];
  await world.withPersonAway(async () => {
    const [from, to] = [project.path, world.box.path('moved')];
    renameSync(from, to);
    project.path = to;
    const hasMoved = async () => !(await project.muxcrew(['project', 'move', from, to])).failed;
    if (!(await until(hasMoved, 30_000))) throw new Error('muxcrew did not follow the repository.');
  });
}

/** The person discards the jobs that the new clone does not know. The audit looks for what their worktrees held. */
async function cloneAgain(world, choice) {
  const project = world.projects[choice % world.projects.length];
  const { box } = world;
  await world.withPersonAway(async () => {
    const frozen = freeze(world);
    world.tipsBeforeClone.set(project, await tipsOf(project));
    const old = box.path('deleted');
    renameSync(project.path, old);
    await box.exec('git', ['clone', '--quiet', '--no-local', old, project.path], { reject: true });
    await project.git('remote', 'remove', 'origin');
    world.holdBetweenLandings(project);
    for (const record of globSync('.git/worktrees/*/gitdir', { cwd: old, absolute: true })) {
      const worktree = dirname(readFileSync(record, 'utf8'));
      const [id] = relative(box.home.worktrees, worktree).split('/');
      if (id && !id.includes('.') && existsSync(worktree))
        world.orphans.set(
          id,
          [worktree, join(world.host.home, relative(box.home.root, worktree))].some((one) =>
            existsSync(join(one, 'jobs', id)),
          ),
        );
    }
    rmSync(old, { recursive: true });
    await world.disk.flush();
    for (const one of frozen) signal(one, 'SIGCONT');
  });
}

export const DISASTERS = { disk: fillDisk, 'power cut': cutPower, move: moveRepository, 'new clone': cloneAgain };
