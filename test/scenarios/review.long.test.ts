import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

test('line comments go to the same conversation as one review, with the lines that they are about', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'README.md': 'first\nsecond @notes\n' });
  const add = (place, text, ...flags) => project.muxcrew(['review', 'add', job.id, place, text, ...flags]);
  expect([
    (await add('README.md:3', 'x')).stderr,
    (await add('gone.md:1', 'x')).stderr,
    (await add('README.md', 'x')).exitCode,
  ]).toEqual([expect.stringContaining('only 2 lines'), expect.stringContaining('no file gone.md'), 2]);
  await add('README.md:2', 'Too curt.');
  await add('README.md:1', 'Keep this.', '--old');
  await add('README.md:1', 'Never mind.');
  await project.json([
    'review',
    'rm',
    job.id,
    (await project.json(['review', 'ls', job.id])).find(({ code }) => code === 'first').id,
  ]);

  box.script('A review of your diff', [{ write: 'README.md', content: 'hello\nkind words\n' }]);
  await project.json(['review', 'send', job.id, 'Nearly there.']);
  await box.reach(job, 'review');
  const { prompt, launch } = await box.taskOf(job);
  expect(prompt).toMatch(
    /Nearly there\.\n\nREADME.md:1 \(before your change\): Keep this\.\n\nREADME.md:2: Too curt\.\n[\s\S]*change\): hello\nREADME.md:2: second @notes/,
  );
  expect([launch.sessionId, await project.json(['review', 'ls', job.id])]).toEqual([expect.any(String), []]);
});

test("the person's own edit joins the job when they read its diff", async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  project.worktree(job).write({ 'mine.txt': 'mine' });
  expect((await project.json(['diff', job.id])).files).toHaveLength(2);
  expect((await box.reach(job, 'review')).decisions[0].body).toContain('mine.txt');
  expect((await project.muxcrew(['approve', job.decisions[0].id])).stderr).toContain('void');
});

test("a reviewer's verdict is on the merge card, and only its approval lets merge_on_done go on", async () => {
  const project = await Project.create(box, { '.muxcrew/agents/critic.md': 'Be strict.' });
  await project.configure('reviewer', 'critic');
  await project.configure('merge_on_done', true);
  const brief = project.message([{ write: 'a.txt', content: 'a' }]);
  box.script('Review this job', [{ say: 'REQUEST CHANGES\nIt has no test.' }]);
  const job = await box.reach(await project.json(['run', brief, '--engine', 'demo']), 'review');
  expect(job.decisions[0].body).toMatch(
    /^Reviewer @critic does not approve[\s\S]*@critic says:\n {2}REQUEST CHANGES\n {2}It has no test/,
  );

  box.script('Review this job', [{ say: '**APPROVE**\nGood.' }]);
  await project.json(['say', job.id, project.message([{ write: 'a.test.txt', content: 'a' }])]);
  await box.reach(job, 'done');

  await project.json(['config', 'set', '--project', 'reviewer', 'nobody', '--force']);
  expect((await project.reviewed({ 'b.txt': 'b' })).decisions[0].body).toContain('Reviewer @nobody gave no verdict');
});

test('a job starts from what the one before it has landed, and a cycle is refused', async () => {
  const project = await Project.create(box);
  const first = await project.reviewed({ 'a.txt': 'a' });
  const second = await project.run([{ write: 'b.txt', content: 'b' }], ['--after', first.id.slice(0, 6)]);
  const third = await project.run([{ write: 'c.txt', content: 'c' }], ['--after', second.id]);
  expect(second).toMatchObject({
    state: 'queued',
    after: [first.id],
    reason: `held: it starts once "${first.title}" has landed`,
  });
  expect((await project.muxcrew(['edit', second.id, '--after', third.id])).stderr).toContain(
    `${second.id} after ${third.id} after ${second.id}`,
  );

  await project.json(['merge', first.id]);
  expect(project.worktree(await box.reach(second, 'review')).read('a.txt')).toBe('a');
  await project.json(['cancel', second.id]);
  expect((await project.json(['show', third.id])).reason).toContain('which was cancelled');
  await project.json(['edit', third.id, '--after', 'none']);
  await box.reach(third, 'review');
});

test('a bake-off is compared, and the pick becomes the job', async () => {
  const project = await Project.create(box);
  await project.configure('merge_on_done', true);
  const brief = project.message([{ use: { usd: 0.25 } }, { write: 'a.txt', content: 'a\n' }]);
  expect((await project.muxcrew(['run', brief, '--bakeoff', 'demo,nonesuch'])).exitCode).toBe(1);
  const [easy, complex] = await project.json(['run', brief, '--bakeoff', 'demo:easy,demo:complex', '--check', 'true']);
  const next = await project.run([{ say: 'Nothing to do.' }], ['--after', easy.id]);

  const { id, body } = await box.decision(easy, 'pick');
  expect(body).toMatch(/^demo:easy: review · 1 file, \+1 -0 · passed · \d+s · \$0.25\. See: .*\ndemo:complex: /);
  expect([await project.json(['radar']), (await project.json(['ls'])).length]).toEqual([[], 3]);
  expect((await project.json(['compare', complex.id]))[0].seconds).toBeGreaterThan(0);
  expect((await project.muxcrew(['compare', easy.id])).stdout).toContain('next: muxcrew diff JOB · muxcrew pick JOB');
  expect((await box.decision(complex, 'merge')).body).toContain('picks demo:complex from its bake-off');
  await project.json(['answer', id, complex.id]);
  expect(await project.json(['show', easy.id])).toMatchObject({
    isDiscarded: true,
    reason: 'discarded, since demo:complex was picked',
  });
  await project.json(['merge', complex.id]);
  await box.reach(next, 'done');
});
