import { setTimeout as sleep } from 'node:timers/promises';
import { Checkpointer } from '../../panes/runner/checkpointer.ts';
import { privateFolder } from '../../src/git/worktree.ts';
import { Sweeper } from '../../src/radar/sweep.ts';
import { Project } from '../support/project.ts';
import { median, report, timed } from './report.ts';

const FILES = 20_000;
const JOBS = 20;
const nameOf = (index) => `folder-${index % 200}/file-${index}.txt`;

/** The runner's and the radar's own code, called directly. */
export async function benchGit(box) {
  await box.exec('git', ['config', '--global', 'gc.auto', '0']);
  const project = await Project.create(
    box,
    Object.fromEntries(Array.from({ length: FILES }, (_, index) => [nameOf(index), `${index}\n`.repeat(200)])),
  );
  // git would pack so many new objects in the background, during the measuring.
  await project.git('gc', '--quiet');
  const worktree = new Project(box);
  await project.git('worktree', 'add', '--quiet', '--detach', worktree.path);
  const checkpointerOf = (jobId) =>
    new Checkpointer(
      { jobId, gitFolder: privateFolder(worktree.path) },
      { spec: { cwd: worktree.path }, env: box.env, record: ({ text }) => text && console.error(text) },
    );

  const checkpointer = checkpointerOf('timed');
  // An agent's first change comes after a model's first answer.
  await sleep(3000);
  const times = [];
  for (let round = 0; round < 21; round++) {
    worktree.write({ [nameOf(round)]: 'changed\n', [`new-${round}.txt`]: 'new\n' });
    times.push(await timed(() => checkpointer.take()));
  }
  report('a checkpoint', median(times), ' ms', { atMost: 100 }, `slowest ${Math.max(...times).toFixed(0)} ms`);

  // Each job changes six files in six folders, and conflicts with every other and with the base.
  const jobs = Array.from({ length: JOBS }, (_, index) => ({
    id: `job${index}`,
    base: 'main',
    commit: null,
    bakeoff: null,
  }));
  for (const [index, { id }] of jobs.entries()) {
    await worktree.git('reset', '--quiet', '--hard');
    await worktree.git('clean', '-qf');
    worktree.write({
      [nameOf(0)]: `${id}\n`,
      ...Object.fromEntries([1, 2, 3, 4, 5].map((own) => [nameOf(100 + 5 * index + own), id])),
    });
    await checkpointerOf(id).take();
  }
  await project.commit({ [nameOf(0)]: 'base\n' });
  const sweeps = [];
  for (const _ of Array(7))
    sweeps.push(
      await timed(async () => {
        const found = await new Sweeper().sweep({ path: project.path, env: box.env }, jobs);
        if (found.get('job0').length !== JOBS) throw new Error('The radar missed a conflict.');
      }),
    );
  report(`the radar for ${JOBS} jobs`, median(sweeps), ' ms', { atMost: 1000 }, `first ${sweeps[0].toFixed(0)} ms`);
}
