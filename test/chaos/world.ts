import { chmodSync, mkdirSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createKeyedLock } from '../../src/lib/async/keyed-lock.ts';
import { processTable } from '../../src/system/platform/platform.ts';
import { connectBot } from '../support/chat/connect.ts';
import { createDisk } from '../support/disk.ts';
import { Project } from '../support/project.ts';
import { Sandbox } from '../support/sandbox.ts';
import { createHost } from './host.ts';

const IGNORES = { '.gitignore': 'set-up\n' };

const DISK_BYTES = 2 ** 30;
export const SAID_PER_TURN = 20;

/**
 * A home, its repositories and a bot, all on a disk of their own, and a host. What the agents and the checks really did
 * is written to `witness`, off that disk, where the audit compares it with what muxcrew recorded.
 */
export async function createWorld({ folder, seed, jobs, repositories }) {
  const disk = await createDisk(join(folder, 'disk'), DISK_BYTES);
  const witness = join(folder, 'witness');
  mkdirSync(witness);
  // The host's user writes there too.
  chmodSync(folder, 0o755);
  for (const file of [join(witness, 'commands'), join(witness, 'passed')]) {
    writeFileSync(file, '');
    chmodSync(file, 0o666);
  }
  const ownProcesses = processesHere();
  process.env.TMPDIR = disk.path;

  const box = new Sandbox();
  const bot = await connectBot(box, 'slack');
  await box.json(['config', 'set', 'max_concurrent', '6']);
  // Commands are asked about, so that answers too are under way when something is killed.
  await box.json(['config', 'set', 'mode', 'auto-edit']);
  await box.json(['config', 'set', 'allow_writes', JSON.stringify([witness])]);
  await box.json(['config', 'set', 'setup', 'echo $MUXCREW_JOB > set-up']);
  const work = join(witness, 'work.sh');
  writeFileSync(
    work,
    `echo $MUXCREW_JOB >> ${witness}/commands; mkdir -p jobs && echo done > jobs/$MUXCREW_JOB
    if [ -s set-up ] && ! grep -qx $MUXCREW_JOB set-up; then echo $MUXCREW_JOB >> ${witness}/mixed; fi
    if [ -d ../shared ]; then echo done > ../shared/$MUXCREW_JOB && echo both > both-$MUXCREW_JOB; fi`,
  );
  // Agents talk only while this file is there.
  const gate = join(witness, 'gate');
  writeFileSync(gate, '');
  box.script('', [
    { use: { usd: 0.01, outputTokens: 1 } },
    { run: `sh ${work}` },
    { waitFor: gate },
    ...Array.from({ length: SAID_PER_TURN }, (_, line) => [
      { say: `line ${line} `.repeat(100) },
      { pauseMs: 20 },
    ]).flat(),
  ]);
  const host = await createHost(box, disk, folder);

  // One job too many goes to each repository, so that the check has something to keep out.
  const room = Math.floor(jobs / repositories) - 1;
  const check =
    `test $(ls jobs | wc -l) -le ${room} && test -s README.md && ` +
    `! grep -L done jobs/* | grep . && git write-tree >> ${witness}/passed`;
  const projects = [];
  while (projects.length < repositories) projects.push(await Project.create(box, IGNORES));
  // Some jobs of every repository work in this one too.
  const shared = await Project.create(box, IGNORES, { path: join(box.root, 'shared') });
  await shared.json(['project', 'add']);
  await shared.configure('check', `git write-tree >> ${witness}/passed`);
  const between = join(witness, 'between');
  /** Holds the landing of such a job for a moment, once its first base has moved. */
  const holdBetweenLandings = (project) =>
    project.write({
      '.git/hooks/post-merge': `#!/bin/sh
        git diff --name-only HEAD^ HEAD | grep -q ^both- || exit 0
        touch ${between}
        for _ in 1 2 3 4 5 6 7 8 9 10; do [ -e ${between} ] && sleep 0.5; done
        rm -f ${between}\n`,
    });
  projects.forEach(holdBetweenLandings);
  await disk.flush();
  const inTurn = createKeyedLock();

  return {
    seed,
    jobs,
    disk,
    witness,
    gate,
    box,
    bot,
    host,
    projects,
    shared,
    between,
    holdBetweenLandings,
    room,
    check,
    /** How many jobs have ended. The faults keep pace with it. */
    ended: 0,
    lastAnswerAt: '',
    killed: new Set(),
    /** The jobs whose repository was deleted, and whether their worktree held their work then. */
    orphans: new Map(),
    /** By project, since a new clone has no reflog. */
    tipsBeforeClone: new Map(),
    withPersonAway: (task) => inTurn('person', task),
    isOver: false,
    strangers: () => processesHere().filter((pid) => !ownProcesses.includes(pid)),
    close: () => Promise.all([box.close(), bot.chat.down(), host.machine.close()]),
  };
}

/** The commit and the tree of each place where main has been since its first commit. */
export async function tipsOf(project) {
  const format = ['--min-parents=1', '--format=%H %T'];
  const now = await project.git('log', '--no-walk', ...format, 'main');
  const before = await project.git('log', '--walk-reflogs', ...format, 'main');
  return `${now}\n${before}`.split('\n').flatMap((line) => (line ? [line.split(' ')] : []));
}

function processesHere() {
  const namespaceOf = (pid) => {
    try {
      return readlinkSync(`/proc/${pid}/ns/mnt`);
    } catch {
      return 'of another user, or gone';
    }
  };
  return processTable.all().flatMap(({ pid }) => (namespaceOf(pid) === namespaceOf('self') ? pid : []));
}
