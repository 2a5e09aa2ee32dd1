import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { readWhenWritten, shellWaitFor } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

const folderOf = ({ id }) => join(box.home.kept, id);
const keptOf = (job) => globSync('**', { cwd: folderOf(job), dot: true }).sort();

async function withResults() {
  const project = await Project.create(box, {
    '.gitignore': 'out\ntarget\nnode_modules\n*.env\n',
    '.worktreeinclude': '*.env\n',
  });
  project.write({ 'same.env': 'mine', 'edited.env': 'mine' });
  await project.configure('setup', 'mkdir -p out node_modules; touch out/made out/rewritten node_modules/x');
  const build = 'echo built > out/built';
  const cache = `mkdir -p .cache/v1; echo '*' > .cache/.gitignore; touch .cache/CACHEDIR.TAG .cache/v1/x`;
  const cargo = `mkdir -p target/debug/.fingerprint target/criterion; (cd target; touch CACHEDIR.TAG .rustc_info.json debug/app criterion/times)`;
  const script = `touch a.txt; ${cargo}; ${build}; echo 42 > out/result; echo own > out/rewritten; echo own > edited.env; touch node_modules/y; ${cache}`;
  const job = await project.runScript(
    `${script}; git update-index --assume-unchanged README.md; echo own > README.md`,
    ['--check', build],
  );
  return { project, job: await box.reach(job, 'review') };
}
const RESULTS = ['README.md', 'edited.env', 'out/result', 'out/rewritten', 'target/criterion/times'];

test('what neither the set-up nor the check made outlasts a merge and gc, until gc is asked to delete it', async () => {
  const { project, job } = await withResults();
  expect((await project.json(['merge', job.id])).reason).toContain(`kept in ${folderOf(job)}`);
  expect([existsSync(job.worktree), keptOf(job)]).toEqual([false, RESULTS]);
  await project.json(['gc']);
  await project.json(['gc', '--kept', '--dry-run']);
  expect((await project.json(['gc'])).find(({ id }) => id === job.id).keptBytes).toBeGreaterThan(0);
  expect([(await project.muxcrew(['gc'])).stdout, keptOf(job)]).toEqual([
    expect.stringContaining('gc --kept'),
    RESULTS,
  ]);
  await project.json(['gc', '--kept']);
  expect([existsSync(folderOf(job)), (await project.json(['show', job.id])).reason]).toEqual([
    false,
    expect.not.stringContaining('kept'),
  ]);
});

test('restore brings them back after a discard', async () => {
  const { project, job } = await withResults();
  await project.json(['discard', job.id]);
  await project.json(['restore', job.id]);
  expect([
    project.worktree(job).read('out/result'),
    project.worktree(job).read('edited.env'),
    existsSync(folderOf(job)),
  ]).toEqual(['42\n', 'own\n', false]);
});

test('a worktree that has become the only copy is kept whole', async () => {
  const { project, colleague } = await Project.withUpstream(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  rmSync(project.path, { recursive: true });
  await colleague.git('clone', '--quiet', '.', project.path);
  expect(await project.json(['discard', job.id])).toMatchObject({
    cleanup: 'removed',
    reason: expect.stringContaining(folderOf(job)),
  });
  expect([keptOf(job), (await project.muxcrew(['restore', job.id])).stderr]).toEqual([
    ['README.md', 'a.txt'],
    expect.stringContaining(folderOf(job)),
  ]);
});

test('so is one whose repository is cloned again in the middle of its clean-up', async () => {
  const { project, colleague } = await Project.withUpstream(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  const [reached, cloned] = [box.path(), box.path()];
  project.write({ '.git/info/attributes': 'late.txt filter=slow\n' });
  await project.git('config', 'filter.slow.clean', `echo x > ${reached}; ${shellWaitFor(cloned)}; cat`);
  project.worktree(job).write({ 'late.txt': 'late' });
  const discarded = project.json(['discard', job.id]);
  await readWhenWritten(reached);
  rmSync(project.path, { recursive: true });
  await colleague.git('clone', '--quiet', '.', project.path);
  writeFileSync(cloned, '');
  expect([(await discarded).cleanup, keptOf(job)]).toEqual(['removed', ['README.md', 'a.txt', 'late.txt']]);
});

test('a worktree stays if its saved copy cannot be read back', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'the only copy' });
  const id = await project.git('rev-parse', `${job.commit}:a.txt`);
  const object = join(project.path, '.git/objects', id.slice(0, 2), id.slice(2));
  rmSync(object);
  writeFileSync(object, '');
  expect((await project.muxcrew(['discard', job.id])).exitCode).toBe(1);
  expect(project.worktree(job).read('a.txt')).toBe('the only copy');
});

test.for([
  ['squash', 'true'],
  ['merge', 'git add -A; git commit -qm all; touch b.txt'],
])(
  'a copied file that is no longer ignored enters no checkpoint and does not land by %s',
  async ([strategy, commit]) => {
    const project = await Project.create(box, {
      '.gitignore': '.env\n*.local\n',
      '.worktreeinclude': '.env\n*.local\n',
    });
    project.write({ '.env': 'DUMMY=1', '[a] b.local': 'x' });
    await project.configure('merge_strategy', strategy);
    const job = await box.reach(await project.runScript(`echo '!.env' > .gitignore; ${commit}`), 'review');
    const secret = await project.git('hash-object', '.env');
    if (strategy === 'squash') await expect(project.git('cat-file', '-e', secret)).rejects.toThrow();
    await project.json(['merge', job.id]);
    expect(await project.git('log', '--name-only', '--format=', 'main')).not.toMatch(/\.env|\.local/);
  },
);

test('results are kept and restored under any name', async () => {
  const project = await Project.create(box, { '.gitignore': 'results\n' });
  const latin1 = (letter) => `"results/$(printf 'caf\\${letter}')"`;
  const make = `mkdir -p results/venv ${latin1(351)}; echo 1 > results/venv/a.csv; echo 2 > ${latin1(351)}/b; echo 3 > ${latin1(350)}`;
  const job = await box.reach(await project.runScript(`touch a.txt; ${make}`), 'review');
  await project.json(['discard', job.id]);
  await project.json(['restore', job.id]);
  const { stdout } = await box.exec('sh', ['-c', `cat results/venv/a.csv ${latin1(351)}/b ${latin1(350)}`], {
    cwd: job.worktree,
  });
  expect(stdout).toBe('1\n2\n3');
});

test("a copied file's secret is in neither the title nor the branch of a project's first job", async () => {
  const project = await Project.create(box, { '.gitignore': '.env\n', '.worktreeinclude': '.env\n' });
  project.write({ '.env': 'API_TOKEN=dummy70plum\n' });
  const { title, branch } = await project.json(['run', 'why is dummy70plum refused', '--engine', 'demo', '--backlog']);
  expect([title, branch]).toEqual(['why is •••• refused', expect.stringMatching(/^work\/why-is-refused-\w{8}$/)]);
});
