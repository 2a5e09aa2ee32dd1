import { and, eq, isNotNull, not, sql } from 'drizzle-orm';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../../src/system/db/open.ts';
import { hasCheckout, selectJobs } from '../../../src/work/jobs/find.ts';
import { jobs } from '../../../src/work/jobs/tables.ts';
import { checkouts } from '../../../src/work/workspaces/tables.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const JOBS = 500;
const box = useSandbox();

test('a condition on both a job and its checkouts does not read all checkouts for each job', async () => {
  const project = await Project.create(box);
  await project.json(['run', 'The original', '--engine', 'demo', '--backlog']);
  await box.json(['down']);
  const copy = (table, key, changes = '') => `
    insert into ${table} overriding system value select (copied).* from ${table}, generate_series(1, ${JOBS}) as n,
      jsonb_populate_record(${table}, jsonb_build_object('${key}', 'j' || n ${changes})) as copied;`;
  await box.query(
    `${copy('jobs', 'id', ", 'number', n + 1")} ${copy('workspaces', 'id')} ${copy('checkouts', 'workspace_id')} analyze`,
  );
  const { store, close } = await openDatabase(box.home, undefined);
  onTestFinished(close);

  const isDue = and(isNotNull(checkouts.part), not(eq(jobs.state, 'done')));
  const rowsRead = await store.transact(async ({ db }) => {
    expect(await selectJobs(db, hasCheckout(isDue))).toEqual([]);
    const [{ rows }] = await db.execute(
      sql`select seq_tup_read + idx_tup_fetch as rows from pg_stat_xact_user_tables where relname = 'checkouts'`,
    );
    return Number(rows);
  });
  expect(rowsRead).toBeGreaterThan(0);
  expect(rowsRead).toBeLessThan(10 * JOBS);
});
