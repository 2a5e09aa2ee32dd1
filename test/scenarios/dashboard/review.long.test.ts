import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openDashboard } from '../../support/dashboard.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

test('a conflict shows on its card, a line is commented on, and the fix is rewound', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'README.md': 'first\nsecond\n' });
  await project.reviewed({ 'README.md': 'other\n' });
  const dashboard = await openDashboard(box, project, { columns: 120 });
  async function enter(text, afterSeeing) {
    await dashboard.shows(afterSeeing);
    await dashboard.type(text);
    await dashboard.shows(text);
    await dashboard.press('Enter');
  }
  await dashboard.shows(`conflicts with "${job.title}"`);
  await dashboard.press('D');
  await dashboard.shows('+second');
  await dashboard.press('#');
  await enter('2 + sec', 'Comment on which line?');
  await enter('Too curt.', 'README.md:2');
  await dashboard.shows('┃ Too curt.');
  box.script('README.md:2: Too curt.', [{ write: 'README.md', content: 'first\nkind words\n' }]);
  await dashboard.press('S');
  await enter('Nearly.', 'Send 1 comment');
  await dashboard.shows('+kind words');
  await box.reach(job, 'review');

  await dashboard.press('.');
  await enter('rewind', 'Rewind to a checkpoint');
  await enter('2 after', 'put its files as they were');
  await dashboard.shows('as at checkpoint 2');
  expect(project.worktree(job).read('README.md')).toBe('first\nsecond\n');
});

test("a workflow's graph is drawn live, and the composer takes slash commands", async () => {
  const [project, gate] = [await Project.create(box), box.path()];
  await project.configure('engine', 'demo');
  const prompt = project.message([{ waitFor: gate }, { write: 'a.txt', content: '' }]);
  project.write({
    '.muxcrew/workflows/w.yaml': `steps:\n- {id: build, prompt: ${prompt}}\n- {id: test, needs: build, run: "true"}`,
  });
  const job = await project.json(['workflow', 'run', 'w']);
  const dashboard = await openDashboard(box, project);
  async function send(text, reply) {
    await dashboard.press('m');
    await dashboard.type(text);
    await dashboard.shows(text);
    await dashboard.press('Enter');
    await dashboard.shows(reply);
  }
  await dashboard.shows('at work: build');
  await dashboard.press('o');
  await dashboard.shows(/● build.*\n.*○ test/);
  writeFileSync(gate, '');
  await dashboard.shows(/✓ build.*\n.*✓ test/);
  await box.reach(job, 'review');
  await project.configure('allow_full_auto', true);
  await send('/yolo build', 'build is in full-auto');
  await send('/merge', 'Merge into main');
});
