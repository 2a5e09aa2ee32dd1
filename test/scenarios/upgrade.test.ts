import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { drizzle } from 'drizzle-orm/postgres-js';
import { migrate } from 'drizzle-orm/postgres-js/migrator';
import { expect, test } from 'vitest';
import { installed } from '../../src/install.ts';
import { connect } from '../../src/system/db/open.ts';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

/** Leaves the database empty, with the first migration's schema. */
async function goBackToFirstSchema() {
  const migrationsFolder = box.path('migrations');
  cpSync(installed('migrations'), migrationsFolder, { recursive: true });
  const file = join(migrationsFolder, 'meta', '_journal.json');
  const journal = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify({ ...journal, entries: journal.entries.slice(0, 1) }));
  await box.json(['down']);
  await box.query('drop schema public, drizzle cascade; create schema public');
  const client = connect(box.home, undefined, { max: 1 });
  await migrate(drizzle(client), { migrationsFolder }).finally(() => client.end());
}

test('a database of the first schema opens whole, and its jobs go on', async () => {
  const project = await Project.create(box);
  await goBackToFirstSchema();
  const brief = project.message([{ write: 'a.txt', content: 'a' }]);
  const survey = JSON.stringify({ detected: {}, mcp: { servers: {}, faults: [] }, harmless: {}, needsTrust: null });
  const spend = { usd: 0.75, inputTokens: 30, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, partial: true };
  await box.query(`
    insert into projects (id, path) values ('p', '${project.path}');
    insert into jobs (id, project_id, title, brief, state, engine, mode, images, overrides, survey, unsaid, base, branch, worktree)
    values ('old', 'p', 'An old job', '"${brief}"', 'failed', 'demo', 'auto-edit', '[]', '{}', '${survey}', '[]', 'main', 'work/old', '${box.home.worktrees}/old');
    insert into runs (id, job_id, purpose, input, engine, state, position) values ('r', 'old', 'work', '{"messages":[]}', 'demo', 'ended', 1);
    insert into ledger (job_id, run_id, model, input_tokens, usd, is_final) values ('old', 'r', 'm', 10, 0.5, true), ('old', 'r', 'm', 20, 0.25, false);
    insert into job_totals values ('old', '${JSON.stringify(spend)}')`);

  const upgraded = { ...spend, reportedUsd: 0.5, estimatedUsd: 0.25, unknownCount: 0 };
  expect(await project.json(['ls'])).toMatchObject([{ id: 'old', title: 'An old job', spend: upgraded }]);
  expect((await project.json(['spend', '--by', 'feature'])).groups).toEqual([
    { key: 'work', name: 'work', spend: upgraded },
  ]);
  expect(await project.json(['spend', '--by', 'job'])).toMatchObject({ groupCount: 1, groups: [{ spend: upgraded }] });
  expect((await box.api.call('jobs.board', {})).map(({ count }) => count)).toEqual([0, 0, 0, 1]);
  await box.reach(await project.json(['retry', 'old']), 'review');
});
