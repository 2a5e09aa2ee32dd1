import { existsSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { eventually, shellWaitFor } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

const show = ({ id }) => box.api.call('jobs.get', { id });
const pick = ({ id }) => box.api.call('bakeoff.pick', { id });
const mergeCardOf = async (job) => (await box.decision(job, 'merge')).body;

/** Two contenders in review, each with a file of its own. */
async function bakeoff(more = {}) {
  const project = await Project.create(box);
  const brief = project.message([{ write: 'a', content: '' }]);
  const on = ['demo:easy', 'demo:complex'];
  const [easy, complex] = await box.api.call('bakeoff.start', { folder: project.path, brief, on, ...more });
  for (const job of [easy, complex]) {
    project.worktree(await box.reach(job, 'review')).write({ [job.id]: '' });
    await project.diffOf(job);
    await box.reach(job, 'review');
  }
  return { project, easy, complex };
}

async function restore(job) {
  await eventually(async () => (await show(job)).cleanup === 'removed');
  await box.api.call('jobs.restore', { id: job.id });
  await box.reach(job, 'review');
}

test('a restored loser is compared and picked again, and what waited follows the pick', async () => {
  const { project, easy, complex } = await bakeoff();
  const next = await project.run([{ write: 'next', content: '' }], ['--after', easy.id, '--after', complex.id]);
  await pick(complex);
  await expect.poll(() => mergeCardOf(complex)).not.toContain('bake-off');
  expect((await show(next)).after).toEqual([complex.id]);

  await restore(easy);
  expect((await project.json(['compare', easy.id])).map(({ id }) => id)).toEqual([easy.id, complex.id]);
  const { id, options, jobTitle: title } = await box.decision(easy, 'pick');
  expect(options.map(({ label }) => label)).toEqual(['Pick demo:easy', 'Pick demo:complex']);
  expect((await project.json(['inbox'])).map(({ kind, jobTitle }) => `${kind} ${jobTitle}`).sort()).toEqual([
    `merge ${title} (demo:complex)`,
    `merge ${title} (demo:easy)`,
    `pick ${title}`,
  ]);
  expect((await project.json(['inbox']))[0]).toMatchObject({ id, options: [{ question: expect.any(String) }, {}] });
  expect(await mergeCardOf(complex)).toContain('picks demo:complex from its bake-off, and discards the other');
  await project.json(['answer', id, 'Pick demo:easy']);
  expect([await show(complex), await show(next)]).toMatchObject([
    { isDiscarded: true, reason: expect.stringContaining('since demo:easy was picked') },
    { after: [easy.id], state: 'queued' },
  ]);
  await project.json(['merge', easy.id]);
  await box.reach(next, 'review');
});

test('while the winner merges and once it has landed, a restored loser lands only if the person says so', async () => {
  const [armed, reached, gate] = [box.path(), box.path(), box.path()];
  const check = `if [ -e ${armed} ]; then rm ${armed}; touch ${reached}; ${shellWaitFor(gate)}; fi`;
  const { project, easy, complex } = await bakeoff({ check });
  await project.commit({ moved: '' });
  writeFileSync(armed, '');
  await box.api.call('jobs.merge', { id: complex.id });
  await eventually(() => existsSync(reached));
  await restore(easy);
  await expect(pick(easy)).rejects.toThrow('demo:complex is being merged');
  writeFileSync(gate, '');
  await box.reach(complex, 'done');

  await project.configure('merge_on_done', true);
  await project.json(['say', easy.id, project.message([{ write: 'more', content: '' }])]);
  expect(await mergeCardOf(easy)).toContain('In its bake-off, demo:complex has landed');
  expect((await project.muxcrew(['merge', easy.id])).stderr).toContain(`muxcrew revert ${complex.id}`);
  const { id, options } = await box.decision(easy, 'pick');
  expect(options.map(({ label }) => label)).toEqual([
    'Keep demo:complex, and discard the other',
    'Let demo:easy land as well',
  ]);
  await project.json(['answer', id, `also:${easy.id}`]);
  expect([(await show(easy)).bakeoff, await mergeCardOf(easy)]).toEqual([
    null,
    expect.not.stringContaining('bake-off'),
  ]);
  await project.json(['merge', easy.id]);
  expect([project.read(easy.id), project.read(complex.id)]).toEqual(['', '']);
});

test('a restored loser can be discarded from its card, or take the place of a winner that was reverted', async () => {
  const { project, easy, complex } = await bakeoff();
  await project.json(['merge', complex.id]);
  await restore(easy);
  await project.json(['answer', (await box.decision(easy, 'pick')).id, complex.id]);
  expect((await show(easy)).isDiscarded).toBe(true);

  await restore(easy);
  await box.decision(easy, 'pick');
  await project.json(['revert', complex.id]);
  await expect.poll(async () => (await show(easy)).decisions.map(({ kind }) => kind)).toEqual(['merge']);
  expect(await mergeCardOf(easy)).not.toContain('bake-off');
  await project.json(['merge', easy.id]);
  expect([project.read(easy.id), project.read(complex.id)]).toEqual(['', undefined]);
});

test('a contender that has only answered in words counts as finished, and two on one engine are told apart', async () => {
  const project = await Project.create(box);
  const brief = project.message([{ say: 'Before or after tax?' }]);
  const [first, second] = await project.json(['run', brief, '--bakeoff', 'demo,demo']);
  await box.decision(first, 'reply');
  await box.decision(second, 'reply');
  await project.json(['say', second.id, project.message([{ write: 'a', content: '' }])]);
  const { options, sections } = await box.decision(second, 'pick');
  expect([options.map(({ label }) => label), sections]).toEqual([
    ['Pick demo #2'],
    expect.arrayContaining([{ kind: 'summary', heading: 'demo #1 says', text: 'Before or after tax?' }]),
  ]);
});
