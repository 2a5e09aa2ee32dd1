import { expect, test } from 'vitest';
import { PLAN_APPROVED } from '../../src/work/conversations/prompts.ts';
import { Project } from '../support/project.ts';
import { eventually, isAlive } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

test('a plan waits with no process, can be sent back, keeps every version, and is carried out in the same conversation', async () => {
  const project = await Project.create(box);
  await project.configure('allow_full_auto', true);
  const job = await project.run(
    [{ write: 'early.txt', content: 'x' }, { run: 'touch early.txt' }, { say: 'Plan one.' }],
    ['--plan', '--mode', 'full-auto'],
  );
  const first = await box.decision(job, 'plan');
  expect([
    first.body,
    project.worktree(job).read('early.txt'),
    isAlive((await box.event(job, 'agent.started')).pid),
  ]).toEqual(['Plan one.', undefined, false]);
  expect((await project.muxcrew(['ls'])).stdout).toMatch(/waiting.*plan: ready for your review/);

  await project.json(['deny', first.id, '--note', project.message([{ say: 'Plan two.' }])]);
  const second = await box.decision(job, 'plan');
  await project.json(['say', job.id, project.message([{ say: 'Plan three.' }])]);
  expect((await project.muxcrew(['approve', second.id])).stderr).toContain('void');
  const third = await box.decision(job, 'plan');
  await box.killDaemon();
  box.script(PLAN_APPROVED, [{ write: 'a.txt', content: 'a' }]);
  await project.json(['approve', third.id]);

  const { plans, runs } = await box.reach(job, 'review');
  expect(plans.map(({ text, approved }) => [text, approved])).toEqual([
    ['Plan one.', false],
    ['Plan two.', false],
    ['Plan three.', true],
  ]);
  expect(runs.map(({ purpose }) => purpose)).toEqual(['plan', 'plan', 'plan', 'work']);
  expect(new Set((await box.events(job)).flatMap(({ sessionId }) => sessionId ?? [])).size).toBe(1);
});

test("a plan edited in the editor replaces the agent's own, and the agent is told so", async () => {
  const project = await Project.create(box);
  const job = await project.run([{ say: 'Use tabs.' }], ['--plan']);
  box.script('replaces yours entirely', [{ write: 'a.txt', content: 'a' }]);
  await project.json(['approve', (await box.decision(job, 'plan')).id, '--edit'], {
    env: { EDITOR: 'sed -i.bak s/tabs/spaces/' },
  });
  await box.reach(job, 'review');
  expect((await project.muxcrew(['show', job.id])).stdout).toMatch(/version 2, by the person\s+Use spaces\./);
});

test('run --wait shows a plan once, on its card, and all that the agent said before it', async () => {
  const project = await Project.create(box);
  const brief = project.message([{ say: 'Let me look.' }, { say: 'Use tabs.' }]);
  box.script(PLAN_APPROVED, [{ say: 'All done.' }]);
  const following = project.muxcrew(['run', brief, '--engine', 'demo', '--plan', '--wait']);
  let shown = '';
  following.stdout.on('data', (chunk) => (shown += chunk));
  await eventually(() => shown.includes('Answer it from another terminal'));
  const [job] = await project.json(['ls']);
  await project.json(['approve', (await box.decision(job, 'plan')).id]);
  const { stdout } = await following;
  expect(stdout.match(/.*(Let me look|Use tabs|All done)\./g).slice(0, 3)).toEqual([
    'Let me look.',
    '┃ Use tabs.',
    'All done.',
  ]);
});

test('a plan that is turned down cancels the job, and no plan at all fails it', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ say: 'A plan.' }], ['--plan']);
  await project.json(['deny', (await box.decision(job, 'plan')).id]);
  expect((await box.reach(job, 'cancelled')).reason).toContain('turned its plan down');
  expect((await box.reach(await project.run([], ['--plan']), 'failed')).reason).toContain('without a plan');
});
