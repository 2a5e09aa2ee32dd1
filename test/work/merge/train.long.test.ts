import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Project } from '../../support/project.ts';
import { eventually, readWhenWritten, shellWaitFor } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();
const get = (job) => box.api.call('jobs.get', { id: job.id });

/** Jobs in review, each with one file. The base has then gained `strict`, with which a file named `bad` fails the check. */
async function prepare(names, { files = {}, during = 'true' } = {}) {
  const [project, log] = [await Project.create(box, files), box.path('checks')];
  await project.configure('check', `test ! -e strict || { echo $(ls *.txt) >> ${log}; ${during}; test ! -e bad.txt; }`);
  const jobs = await Promise.all(
    names.map((name) => project.reviewed({ [`${name}.txt`]: `${name}\n` }, ['--title', name])),
  );
  await project.commit({ strict: '' });
  const checked = () => readFileSync(log, 'utf8').replaceAll('.txt', '').trim().split('\n');
  const subjects = async () => (await project.git('log', '--reverse', '--format=%s')).split('\n').slice(2);
  const merge = () => project.muxcrew(['merge', ...jobs.map(({ id }) => id)]);
  return { project, jobs, log, checked, subjects, merge };
}

test('approved jobs are checked once, land in order as a commit each with the hooks, and the base moves once', async () => {
  const { project, jobs, checked, subjects, merge } = await prepare(['c', 'a', 'b']);
  const hooked = box.path('hooked');
  project.write({ '.git/hooks/pre-commit': `#!/bin/sh\ngit diff --cached --name-only >> ${hooked}\n` });
  expect(await merge()).toMatchObject({ exitCode: 0 });
  expect([checked(), await subjects(), readFileSync(hooked, 'utf8')]).toEqual([
    ['a b c'],
    ['c', 'a', 'b'],
    'c.txt\na.txt\nb.txt\n',
  ]);
  expect((await project.git('reflog', 'main')).split('\n')).toHaveLength(3);
  expect([await project.diffOf(jobs[1]), await project.git('status', '--short')]).toEqual([['a.txt'], '']);
});

test.each([
  [
    ['bad', 'a', 'b', 'c'],
    ['a b bad c', 'a bad', 'bad', '', 'a b c'],
  ],
  [
    ['a', 'b', 'bad', 'c'],
    ['a b bad c', 'a b', 'a b bad', 'a b c'],
  ],
])(
  'of %j the bad one goes back with the reason, the others land, and the base is only ever at what has passed',
  async (names, checks) => {
    const { project, jobs, checked, subjects, merge } = await prepare(names);
    const bad = jobs[names.indexOf('bad')];
    expect(await merge()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(`Job ${bad.id} did not land`) });
    expect(await get(bad)).toMatchObject({ state: 'review', status: { kind: 'red-when-merged' } });
    expect([checked(), await subjects()]).toEqual([checks, ['a', 'b', 'c']]);
    for (const commit of (await project.git('reflog', '--format=%H', 'main')).split('\n').slice(0, -2))
      expect(checks).toContain((await project.git('ls-tree', '--name-only', commit)).match(/\w+(?=\.txt)/g).join(' '));
  },
);

test('each job shows its place; one that is cancelled meanwhile does not land, and the rest are checked without it', async () => {
  const go = box.path('go');
  const { project, jobs, log, checked, subjects, merge } = await prepare(['a', 'b', 'c'], { during: shellWaitFor(go) });
  const merging = merge();
  await readWhenWritten(log);
  expect((await project.json(['ls'])).map(({ reason }) => reason.slice(0, 25)).sort()).toEqual(
    [1, 2, 3].map((place) => `${place} of 3 in the merge train`),
  );
  await project.json(['cancel', jobs[1].id]);
  await box.killDaemon();
  writeFileSync(go, '');
  await box.json(['up']);
  await merging;
  expect([checked(), await subjects()]).toEqual([
    ['a b c', 'a c'],
    ['a', 'c'],
  ]);
});

test('a conflict, a hook that refuses and a checkout in the way each stop only the job that they concern', async () => {
  const { project, jobs, subjects } = await prepare(['a', 'refused', 'b', 'mine']);
  const twin = await project.reviewed({ 'a.txt': 'other\n' });
  project.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntest ! -e refused.txt\n', 'mine.txt': 'uncommitted' });
  await project.muxcrew(['merge', ...[jobs[0], twin, ...jobs.slice(1)].map(({ id }) => id)]);
  expect((await subjects()).sort()).toEqual(['a', 'b']);
  const reasons = await Promise.all([twin, jobs[1], jobs[3]].map(async (job) => (await get(job)).reason));
  expect(reasons).toEqual(
    ['conflict', 'could not make the commit', 'is in the way'].map((text) => expect.stringContaining(text)),
  );
  expect(project.read('mine.txt')).toBe('uncommitted');
});

test.each(['before', 'after'])('a daemon that is killed just %s the fast-forward lands each job once', async (when) => {
  const { project, jobs, checked, subjects, merge } = await prepare(['a', 'b']);
  const [mark, { pid }] = [box.path('killed'), await box.api.call('daemon.status', {})];
  const stage = when === 'before' ? 'prepared' : 'committed';
  const hook = `[ $1 = ${stage} ] && grep -q refs/heads/main && [ ! -e ${mark} ] || exit 0\necho x > ${mark}; kill -9 ${pid}; exit 1`;
  project.write({ '.git/hooks/reference-transaction': `#!/bin/sh\n${hook}\n` });
  const merging = merge();
  await readWhenWritten(mark);
  await eventually(
    async () => (await box.muxcrew(['up'])).exitCode === 0 && (await box.api.call('daemon.status', {})).pid !== pid,
  );
  await merging;
  for (const job of jobs) await box.reach(job, 'done');
  expect([checked(), await subjects(), await project.git('status', '--short')]).toEqual([['a b'], ['a', 'b'], '']);
  expect((await project.git('reflog', 'main')).split('\n')).toHaveLength(3);
});
