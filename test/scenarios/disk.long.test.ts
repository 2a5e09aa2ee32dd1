import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { readWhenWritten } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

const ownOf = (holdings, ...jobs) => jobs.map(({ id }) => holdings.find((one) => one.id === id));

test('gc frees a squashed job at once and a cancelled one when it is old, after its teardown, and all can be restored', async () => {
  const project = await Project.create(box, { '.gitignore': 'out\n' });
  const log = box.path();
  await project.configure('teardown', `echo $MUXCREW_JOB >> ${log}; rm -f b.txt`);
  const landed = await project.reviewed({ 'a.txt': 'a' });
  await project.json(['merge', landed.id]);
  const left = await project.runScript(
    'echo c > c.txt; git add c.txt; git commit -qm mine; echo edit > README.md; head -c 2000000 /dev/zero > out; echo b > b.txt; sleep 600',
  );
  await readWhenWritten(`${left.worktree}/b.txt`);
  await project.json(['cancel', left.id]);
  const onlyIgnored = await box.reach(await project.runScript('touch out'), 'done');

  const journals = readdirSync(box.home.runs);
  expect(ownOf(await project.json(['gc', '--dry-run']), landed, left)).toMatchObject([
    { checkpoints: 2, keptBecause: null },
    { keptBecause: 'it ended less than 30 days ago' },
  ]);
  expect(readdirSync(box.home.runs)).toEqual(journals);

  await box.query(`update jobs set moved_at = now() - interval '31 days'`);
  const [, freed, kept] = ownOf(await project.json(['gc']), landed, left, onlyIgnored);
  expect([freed.keptBecause, freed.worktreeBytes > 2e6, kept.keptBecause]).toEqual([
    null,
    true,
    expect.stringContaining('ignored files'),
  ]);
  expect([existsSync(left.worktree), readdirSync(box.home.runs), readFileSync(log, 'utf8')]).toEqual([
    false,
    [onlyIgnored.runs[0].id],
    `${landed.id}\n${left.id}\n`,
  ]);
  expect(await project.json(['checkpoints', landed.id])).toEqual([]);
  expect((await project.muxcrew(['log', landed.id])).stdout).toContain('Edit a.txt');

  await project.json(['restore', left.id]);
  expect(['c.txt', 'README.md', 'b.txt'].map((name) => project.worktree(left).read(name))).toEqual([
    'c\n',
    'edit\n',
    'b\n',
  ]);
});

test('ten squashed jobs, each with 20 MB of ignored output, are all freed once that output is given up', async () => {
  const project = await Project.create(box, { '.gitignore': 'out\n' });
  const jobs = [];
  for (let count = 0; count < 10; count++)
    jobs.push(await project.runScript(`touch ${count}.txt; head -c 20000000 /dev/zero > out`));
  for (const job of jobs) await box.reach(job, 'review');
  expect(jobs.map(({ worktree }) => statSync(`${worktree}/out`).size)).toEqual(Array(10).fill(20_000_000));
  for (const job of jobs) await project.json(['merge', job.id]);
  expect([
    jobs.filter(({ worktree }) => existsSync(worktree)),
    await project.git('branch', '--list', 'work/*'),
  ]).toEqual([[], '']);
  const kept = () => jobs.filter(({ id }) => existsSync(`${box.home.kept}/${id}/out`));
  expect(kept()).toHaveLength(10);
  await project.json(['gc', '--kept']);
  expect(kept()).toEqual([]);
});

test('a teardown that fails keeps the worktree, and says why', async () => {
  const project = await Project.create(box);
  await project.configure('teardown', 'echo the database is busy; false');
  const job = await project.reviewed({ 'a.txt': 'a' });
  expect((await project.muxcrew(['discard', job.id])).stderr).toContain('the database is busy');
  await project.configure('teardown', 'true');
  expect((await project.json(['discard', job.id])).cleanup).toBe('removed');
});

const MOVES = ['edit', 'edit', 'undo', 'cancel', 'discard', 'restore', 'merge', 'gc', 'restart'];

test("in any order of moves, all work stays reachable and the person's files stay as they are", async () => {
  const orders = fc.array(fc.record({ move: fc.constantFrom(...MOVES), isMidTurn: fc.boolean() }), {
    minLength: 12,
    maxLength: 12,
  });
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(orders, async (order) => {
      const project = await Project.create(box, { 'staged.txt': 'old' });
      project.write({ 'README.md': 'unstaged', 'staged.txt': 'staged', 'untracked.txt': 'untracked' });
      await project.git('add', 'staged.txt');
      const mine = async () => [
        await project.git('status', '--porcelain'),
        await project.git('diff', 'HEAD'),
        project.read('untracked.txt'),
      ];
      const before = await mine();
      const pieces = [];
      let job: { id: string } | undefined;

      async function edit(isMidTurn) {
        const name = `piece-${pieces.length}`;
        const text = project.message([{ write: name, content: name }, ...(isMidTurn ? [{ waitFor: box.path() }] : [])]);
        const said =
          job &&
          (await box.api
            .call('jobs.cancel', { id: job.id })
            .then(() => box.api.call('jobs.say', { id: job.id, text }))
            .catch(() => undefined));
        job = said ?? (await box.api.call('jobs.create', { folder: project.path, brief: text, engine: 'demo' }));
        await (isMidTurn ? readWhenWritten(`${job.worktree}/${name}`) : box.reach(job, 'review'));
        pieces.push({
          name,
          worktree: job.worktree,
          blob: (await box.exec('git', ['hash-object', '--stdin'], { input: name })).stdout,
        });
      }

      for (const { move, isMidTurn } of [{ move: 'edit' }, ...order]) {
        if (move === 'edit') await edit(isMidTurn);
        else if (move === 'restart') await box.killDaemon().then(() => box.json(['up']));
        // Many moves are refused in many states, and a refusal must lose nothing either.
        else if (!(await project.muxcrew(move === 'gc' ? ['gc', '--older-than', '0'] : [move, job.id])).failed)
          seen.add(move);

        const inWorktrees = pieces.filter(({ name, worktree }) => existsSync(`${worktree}/${name}`));
        const reachable = await project.git('rev-list', '--objects', '--glob=refs/*');
        expect(pieces.filter((piece) => !inWorktrees.includes(piece) && !reachable.includes(piece.blob))).toEqual([]);
        expect(await mine()).toEqual(before);
      }
      await project.muxcrew(['cancel', job.id]);
    }),
    { seed: Number(process.env.SEED ?? 31), numRuns: Number(process.env.RUNS ?? 3), endOnFailure: true },
  );
  expect([...seen].sort()).toEqual(['cancel', 'discard', 'gc', 'merge', 'restore', 'undo']);
}, 600_000);
