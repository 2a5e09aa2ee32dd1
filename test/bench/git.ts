import { Checkpointer } from '../../panes/runner/checkpoints/checkpointer.ts';
import { git } from '../../src/system/git/run.ts';
import { privateFolder } from '../../src/system/git/worktree.ts';
import { Sweeper } from '../../src/work/radar/sweep.ts';
import { Project } from '../support/project.ts';
import { alternate, median, report, timed } from './report.ts';

const FILES = 20_000;
const JOBS = 20;
const nameOf = (index) => `folder-${index % 200}/file-${index}.txt`;

/** In a real runner, from a command's request to the checkpoint that it waits for, which saves the command before. */
async function timeCheckpoints(box, project) {
  const commands = Array.from({ length: 22 }, (_, round) => ({
    run: `echo changed > ${nameOf(round)}; echo new > new-${round}.txt`,
  }));
  await project.configure('allow_full_auto', 'true');
  // An agent's first change comes after a model's first answer.
  const job = await project.run([{ pauseMs: 3000 }, ...commands], ['--mode', 'full-auto']);
  await project.json(['wait', job.id]);
  const events = await box.events(job);
  const timesOf = (wanted) => events.filter(({ type }) => type === wanted).map(({ at }) => Date.parse(at));
  const saved = timesOf('checkpoint');
  await project.json(['discard', job.id]);
  return timesOf('tool.called')
    .map((calledAt, index) => saved[index] - calledAt)
    .slice(1);
}

/** The radar's own code is called directly. */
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

  // A command with input is started by Node itself.
  const ask = (options) => () => timed(() => git({ path: project.path, env: box.env }, ['rev-parse', 'HEAD'], options));
  const [byShell, byNode] = await alternate(200, ask({}), ask({ input: '' }));
  report(
    'git from an idle shell',
    byShell / byNode,
    '×',
    { atMost: 1 },
    `${byShell.toFixed(1)} ms, by Node ${byNode.toFixed(1)} ms`,
  );

  const times = await timeCheckpoints(box, project);
  report('a checkpoint', median(times), ' ms', { atMost: 100 }, `slowest ${Math.max(...times).toFixed(0)} ms`);

  // Each job changes six files in six folders, and conflicts with every other and with the base.
  const startCommit = await project.git('rev-parse', 'HEAD');
  const jobs = Array.from({ length: JOBS }, (_, index) => ({
    id: `job${index}`,
    base: 'main',
    commit: null,
    bakeoff: null,
    startCommit,
    baseCommits: [],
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
