import { writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { readWhenWritten, shellWaitFor } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
box.script('Fix the cause', [{ say: 'It passes for me.' }]);

const SETUP = 'mkdir -p node_modules; echo true > node_modules/x; echo made > stamp';
const CHECK = 'for test in tests/*; do sh $test || exit 1; done';
const COMMIT = 'git add -A && git commit -qm work';

/** What an agent does, a test of its own that passes only with that, and the files that this adds to its change. */
const DEEDS = {
  source: { script: 'touch own', test: 'test -f own', files: ['own'] },
  patch: { script: 'echo patched >> node_modules/x', test: 'grep -q patched node_modules/x', isLeftover: true },
  build: { script: 'mkdir -p dist; touch dist/out', test: 'test -f dist/out', isLeftover: true },
  folder: { script: 'mkdir -p empty', test: 'test -d empty', isLeftover: true },
  env: { script: 'echo patched >> .env', test: 'grep -q patched .env', isLeftover: true },
  hidden: { script: 'mkdir -p self; echo "*" > self/.gitignore', test: 'test -d self', isLeftover: true },
  nested: { script: `git init -q app; (cd app; touch a; ${COMMIT})`, test: 'test -f app/a', files: ['app/a'] },
  commit: { script: `touch kept; ${COMMIT}`, test: 'test -f kept', files: ['kept'] },
  detach: { script: 'git switch -q --detach', test: 'true' },
  leansOnBase: { script: 'true', test: 'test -f last' },
};

const MOVES = {
  commit: (project, name) => project.commit({ [name]: name }),
  drop: async (project) =>
    (await project.git('rev-list', '--count', 'HEAD')) > 1 && project.git('reset', '-q', '--hard', 'HEAD^'),
  amend: async (project, name) => {
    if ((await project.git('rev-list', '--count', 'HEAD')) === '1') return;
    project.write({ [name]: name });
    await project.git('add', name);
    await project.git('commit', '-q', '--amend', '--no-edit');
  },
  rebase: async (project, name) => {
    const [branch, root] = [
      await project.git('branch', '--show-current'),
      await project.git('rev-list', '--max-parents=0', 'HEAD'),
    ];
    await project.git('switch', '-q', '--detach', root);
    await project.commit({ [name]: name });
    await project.git('rebase', '-q', 'HEAD', branch);
  },
  rename: (project, name) => project.git('branch', '-m', name),
};

const moves = fc.array(fc.constantFrom(...Object.keys(MOVES)), { maxLength: 2 });
const story = fc.record({
  deeds: fc.uniqueArray(
    fc.tuple(
      fc.constantFrom(...Object.keys(DEEDS)),
      fc.nat(2).map((one) => one === 0),
    ),
    { selector: ([name]) => name, minLength: 2, maxLength: 5 },
  ),
  whileWorking: moves,
  inReview: moves,
  strategy: fc.constantFrom('squash', 'merge'),
});

/** Whether the job landed. */
async function play({ deeds, whileWorking, inReview, strategy }) {
  const project = await Project.create(box, {
    '.gitignore': 'node_modules\ndist\n.env\n',
    '.worktreeinclude': '.env',
    'tests/base': 'sh node_modules/x && test -f .env',
  });
  await project.commit({ last: '' });
  // The checkout has all that the leftovers would give.
  project.write({ '.env': 'mine', 'dist/out': '', 'node_modules/x': 'true # patched' });
  for (const [key, value] of Object.entries({ setup: SETUP, check: CHECK, merge_strategy: strategy }))
    await project.configure(key, value);
  const [started, gate] = [box.path(), box.path()];
  const tested = deeds.flatMap(([name, isTested]) => (isTested ? name : []));
  const script = [
    ...deeds.map(([name]) => DEEDS[name].script),
    ...tested.map((name) => `echo '${DEEDS[name].test}' > tests/${name}`),
    `touch change; echo in > ${started}; ${shellWaitFor(gate)}`,
  ];
  const job = await project.runScript(script.join('\n'));
  const own = [
    'change',
    ...deeds.flatMap(([name]) => DEEDS[name].files ?? []),
    ...tested.map((name) => `tests/${name}`),
  ].sort();

  await readWhenWritten(started);
  for (const [index, name] of whileWorking.entries()) await MOVES[name](project, `early-${index}`);
  const mayPass = () =>
    !tested.some((name) => DEEDS[name].isLeftover || (name === 'leansOnBase' && project.read('last') === undefined));
  const isGood = mayPass();
  writeFileSync(gate, '');
  expect((await box.reach(job, 'review', 'failed')).state).toBe(isGood ? 'review' : 'failed');
  if (!isGood) return false;
  for (const [index, name] of inReview.entries()) await MOVES[name](project, `late-${index}`);
  const before = await project.git('rev-parse', 'HEAD');
  expect(await project.diffOf(job)).toEqual(own);
  expect((await project.muxcrew(['merge', job.id])).exitCode).toBe(mayPass() ? 0 : 1);
  if (!mayPass()) {
    expect(await project.git('rev-parse', 'HEAD')).toBe(before);
    return false;
  }

  expect((await project.git('diff', '--name-only', before, 'HEAD')).split('\n')).toEqual(own);
  expect(await project.git('log', '--format=%s', `${before}..`)).not.toContain('A commit');
  const clone = new Project(box);
  await clone.git('clone', '--quiet', project.path, '.');
  clone.write({ '.env': 'mine' });
  expect((await box.exec('sh', ['-c', `${SETUP}; ${CHECK}`], { cwd: clone.path })).exitCode).toBe(0);
  return true;
}

test('whatever lands passes in a fresh clone, and holds the change of its job and nothing else', async () => {
  const outcomes = new Set();
  const seed = Number(process.env.SEED ?? 1);
  await fc.assert(
    fc.asyncProperty(story, async (one) => void outcomes.add(await play(one))),
    { seed, numRuns: 16, endOnFailure: true },
  );
  expect([outcomes.has(true), outcomes.has(false)]).toEqual([true, true]);
}, 300_000);
