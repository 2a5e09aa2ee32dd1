import { spawnSync } from 'node:child_process';
import { NO_SPEND } from '../../src/core/spend/totals.ts';
import { Project } from '../support/project.ts';
import { CLI } from '../support/sandbox.ts';
import { alternate, report, timed } from './report.ts';

const JOBS = 1000;

/** Each job has spend. The table prints every job that has not ended; the JSON has them all. */
export async function benchList(box) {
  const project = await Project.create(box);
  for (let index = 0; index < JOBS; index++) {
    await box.api.call('jobs.create', {
      folder: project.path,
      brief: `fix the failing test number ${index}`,
      engine: 'demo',
      backlog: true,
    });
  }
  await box.query(
    `insert into job_totals select id, '${JSON.stringify({ ...NO_SPEND, usd: 0.25, inputTokens: 1000 })}' from jobs`,
  );
  const node =
    (...args) =>
    () =>
      timed(() => spawnSync(process.execPath, args, { cwd: project.path, env: box.env, maxBuffer: 1e8 }));
  async function measure(name, atMost, ...flags) {
    const [floor, ms] = await alternate(41, node('-e', '0'), node(CLI, 'ls', ...flags));
    report(name, ms / floor, '×', { atMost }, `${ms.toFixed(0)} ms, node -e 0 ${floor.toFixed(0)} ms`);
  }
  await measure('ls, 1,000 jobs, none ended', 2);
  await box.query("update jobs set state = 'done', reason = 'merged into main as 0123abcd' where number > 20");
  await measure('ls, 1,000 jobs, all but 20 ended', 1.5);
  await measure('ls --json, 1,000 jobs', 2, '--json');
}
