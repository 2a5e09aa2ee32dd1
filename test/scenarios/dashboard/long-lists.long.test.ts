import { expect, test } from 'vitest';
import { sendDigest } from '../../../bots/shared/daily-digest.ts';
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
    insert into conversations select (jsonb_populate_record(conversations, jsonb_build_object('id', 'copy' || n))).*
    from conversations, generate_series(1, 205) as n where id = '${chat.id}';
    insert into ledger (job_id, run_id, project_id, model, usd, is_final, is_estimate)
    select id, id, project_id, 'm', 1, true, false from jobs where number between 1001 and 1105`);
  expect(await project.json(['chat', '--list'])).toHaveLength(206);

  const dashboard = await openDashboard(box, project);
  await dashboard.press('t');
  await dashboard.shows('Chat 1');
  await expect
    .poll(async () => {
      await dashboard.press('Tab');
      return dashboard.screen();
    })
    .toContain('Chat 50');
  await dashboard.press('$');
  await dashboard.shows('Chat 100');
  await dashboard.press('G');
  await dashboard.shows(/the other 6 +\$5\.00/);
  await dashboard.press('+');
  await expect.poll(dashboard.screen).not.toContain('the other');
});

function copy({ id }, count, first, state) {
  return box.query(`
    insert into jobs overriding system value
    select (jsonb_populate_record(jobs, jsonb_build_object(
      'id', '${state}' || n, 'number', ${first} + n, 'title', 'Copy ' || n, 'state', '${state}', 'moved_at', now()))).*
    from jobs, generate_series(1, ${count}) as n where id = '${id}';
    ${['tasks', 'workspaces', 'conversations']
      .map(
        (
          table,
        ) => `insert into ${table} select (jsonb_populate_record(${table}, jsonb_build_object('id', '${state}' || n))).*
          from ${table}, generate_series(1, ${count}) as n where id = '${id}'`,
      )
      .join(';')}`);
}

test('the last line of a long diff can be picked, Watch has every job, and the digest counts them all', async () => {
  const project = await Project.create(box);
  const lines = Array.from({ length: 5100 }, (_, index) => `${index}\n`).join('');
  const job = await project.reviewed({ 'a.txt': `${lines}needle\n` });
  const dashboard = await openDashboard(box, project, { columns: 120 });
  await dashboard.shows(job.title);
  await dashboard.press('D');
  await dashboard.shows('+3');
  await dashboard.press('#');
  await dashboard.shows('1 of 5101');
  await dashboard.type('needle');
  await dashboard.shows('5101 + needle');
  await dashboard.press('Escape');
  await dashboard.hides('which line?');

  await copy(job, 29, 2000, 'review');
  await dashboard.press('w');
  await dashboard.shows(/→ 2\d more/);

  await copy(job, 520, 3000, 'done');
  await dashboard.press('+');
  await dashboard.shows('20 more are on the board');
  const posts = [];
  const bot = { call: box.api.call, settings: async () => ({ digest: '0:00' }), recall: async () => undefined };
  await sendDigest({ bot, outbox: { add: async ({ post }) => posts.push(post.body) } });
  expect(posts[0]).toMatch(/Done in the last day: 520\*\*[^*]*and 512 more/);
});
