import { expect, test } from 'vitest';
import { openDashboard } from '../../support/dashboard.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

test('the oldest of many chats and the cheapest of many jobs can be reached', async () => {
  const project = await Project.create(box);
  const chat = await project.json(['chat', project.message([{ say: 'Hello.' }]), '--engine', 'demo']);
  await box.query(`
    insert into jobs overriding system value
    select (jsonb_populate_record(jobs, jsonb_build_object(
      'id', 'copy' || n, 'number', 1000 + n, 'title', 'Chat ' || n, 'moved_at', now() - n * interval '1 hour'))).*
    from jobs, generate_series(1, 205) as n where id = '${chat.id}';
    insert into ledger (job_id, run_id, project_id, model, usd, is_final, is_estimate)
    select id, id, project_id, 'm', 1, true, false from jobs where number between 1001 and 1105`);
  expect(await project.json(['chat', '--list'])).toHaveLength(206);

  const dashboard = await openDashboard(box, project);
  await dashboard.press('t');
  await dashboard.shows('Chat 1');
  await expect
    .poll(async () => {
      await dashboard.press('-N', '20', 'Tab');
      return dashboard.screen();
    })
    .toContain('Chat 205');
  await dashboard.press('$');
  await dashboard.shows('$105.00');
  await dashboard.press('G');
  await dashboard.shows(/the other 6 +\$5\.00/);
  await dashboard.press('+');
  await expect.poll(dashboard.screen).not.toContain('the other');
});
