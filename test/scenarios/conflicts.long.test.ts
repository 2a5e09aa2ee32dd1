import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { filesOf } from '../../src/core/runs/folder.ts';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

const lines = (first, last) => `${first}\n2\n3\n4\n5\n6\n${last}\n`;

test('the radar names the jobs and files that will conflict, while agents still work, and forgets what has ended', async () => {
  const project = await Project.create(box, { 'a b.txt': lines(1, 7) });
  const working = await project.run([
    { write: 'a b.txt', content: lines('x', 7) },
    { write: 'own.txt', content: '' },
    { waitFor: box.path() },
  ]);
  const rival = await project.reviewed({ 'a b.txt': lines('y', 7) });
  const apart = await project.reviewed({ 'a b.txt': lines(1, 'z') });
  const onBoard = async ({ id }) =>
    (await box.api.call('jobs.board', { folder: project.path }))
      .flatMap(({ cards }) => cards)
      .find((card) => card.id === id).conflicts;
  await expect
    .poll(() => onBoard(rival), { timeout: 30_000 })
    .toEqual([{ jobId: working.id, title: working.title, files: ['a b.txt'] }]);
  expect(await onBoard(apart)).toEqual([]);

  await project.json(['cancel', working.id]);
  await project.commit({ 'a b.txt': lines(1, 'mine') });
  expect((await project.muxcrew(['radar'])).stdout).toBe(`${apart.id}  ${apart.title}\n  with main in a b.txt`);
});

test('one answer brings the base in; markers never land, and the next card shows only the resolution', async () => {
  const project = await Project.create(box, { 'a.txt': lines(1, 7), '.gitattributes': 'a.txt -diff\n' });
  await project.configure('allow', '["git add *"]');
  const job = await project.reviewed({ 'a.txt': lines('job', 7), 'own.txt': 'own\n' });
  await project.commit({ 'a.txt': lines('base', 7), 'new.txt': 'new\n' });
  await project.muxcrew(['merge', job.id]);

  box.script('has been merged into your worktree', [{ run: 'git add a.txt' }]);
  box.script('Conflict markers are left', [{ say: 'They stay.' }]);
  await project.json(['answer', (await box.decision(job, 'merge')).id, 'resolve']);
  expect((await box.reach(job, 'failed')).reason).toMatch(/Conflict markers are left[\s\S]*a\.txt/);
  const { id } = (await project.json(['show', job.id])).runs.filter(({ engine }) => engine)[1];
  expect(JSON.parse(readFileSync(filesOf(box.home, id).spec, 'utf8')).task.reference).toContain('a.txt');

  await project.json(['undo', job.id]);
  await project.json([
    'rewind',
    job.id,
    String((await project.json(['checkpoints', job.id])).find(({ label }) => label.includes('brought in')).number),
  ]);
  await project.json(['say', job.id, project.message([{ write: 'a.txt', content: lines('both', 7) }])]);
  expect((await box.reach(job, 'review')).decisions[0].body).toMatch(
    /\nCommit \w+ · 2 files[\s\S]*Since the last review: 1 file, .* in a\.txt/,
  );
  expect((await project.json(['diff', job.id, '--since-review'])).files.map(({ path }) => path)).toEqual(['a.txt']);
  await project.json(['merge', job.id]);
  expect([project.read('a.txt'), project.read('new.txt'), project.read('own.txt')]).toEqual([
    lines('both', 7),
    'new\n',
    'own\n',
  ]);
});

test('a heading of seven equals signs is no marker, and an attribute excuses a file', async () => {
  const project = await Project.create(box, { '.gitattributes': 'sample.txt conflict-marker-size=32\n' });
  const job = await project.reviewed({
    'a.rst': 'Heading\n=======\n',
    'sample.txt': '<<<<<<< ours\n=======\n>>>>>>> theirs\n',
  });
  expect(job.diffSize.files).toBe(2);
});

test('taking back the undo of a resolve brings the merge back too', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'README.md': 'job\n' });
  await project.commit({ 'README.md': 'base\n', 'new.txt': 'new\n' });
  box.script('has been merged into your worktree', [{ say: 'I left it.' }]);
  await project.json(['resolve', job.id]);
  await box.reach(job, 'failed');
  const { rewound } = await project.json(['undo', job.id]);
  await project.json(['rewind', job.id, String(rewound.from)]);
  await project.json(['say', job.id, project.message([{ write: 'README.md', content: 'both\n' }])]);
  expect(await box.reach(job, 'review')).toMatchObject({ reason: 'ready to merge, unchecked', diffSize: { files: 1 } });
});

test('a job in review tells what has come up since its card was made, and takes that back', async () => {
  const project = await Project.create(box);
  const [job, rival] = [
    await project.reviewed({ 'README.md': 'job\n' }),
    await project.reviewed({ 'README.md': 'rival\n' }),
  ];
  const now = async () => {
    await project.json(['radar']);
    const { reason, decisions } = await project.json(['show', job.id]);
    expect(decisions[0].id).toBe(job.decisions[0].id);
    return [reason, ...decisions[0].warnings];
  };
  expect(await now()).toEqual([job.reason, `It conflicts with "${rival.title}" in README.md.`]);

  await project.json(['merge', rival.id]);
  await box.api.call('review.add', { id: job.id, path: 'README.md', line: 1, text: 'Why?' });
  expect(await now()).toEqual([
    expect.stringContaining(`muxcrew resolve ${job.id}`),
    'It cannot land as things are: it has come to conflict with main in README.md.',
    'You have not sent 1 line comment to its agent. "Ask for changes" sends it.',
  ]);
  expect((await project.muxcrew(['inbox'])).stdout).toContain(
    '┃ It cannot land as things are: it has come to conflict',
  );

  await project.git('revert', '--no-edit', 'HEAD');
  expect(await now()).toEqual([job.reason, expect.stringContaining('line comment')]);
});

test('after an undo, the card does not quote the agent on what was undone', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a\n' });
  await project.json(['say', job.id, project.message([{ write: 'more.txt', content: '' }, { say: 'Added more.' }])]);
  expect((await box.reach(job, 'review')).decisions[0].body).toContain('Added more.');
  await project.json(['undo', job.id]);
  expect((await box.reach(job, 'review')).decisions[0].body).not.toContain('Added more.');
});
