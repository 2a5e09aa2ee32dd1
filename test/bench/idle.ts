import { setTimeout as sleep } from 'node:timers/promises';
import { Project } from '../support/project.ts';
import { accountOf, megabytes, TICKS_PER_SECOND } from './proc.ts';
import { median, report } from './report.ts';

const RUNS = 100;
const SECONDS = 20;
/** V8 compacts its heap once, some 25 seconds after the burst of starts, which is no part of waiting. */
const SETTLING_SECONDS = 60;

/** Real runners in real windows, each with an agent that waits for an answer. Reads /proc, so it needs Linux. */
export async function benchIdle(box) {
  const project = await Project.create(box);
  await box.api.call('config.set', { key: 'max_live', value: String(RUNS) });
  const brief = project.message([{ run: 'touch a.txt' }]);
  const runners = [];
  for (let index = 0; index < RUNS; index++) {
    const job = await box.api.call('jobs.create', {
      folder: project.path,
      brief,
      engine: 'demo',
      mode: 'auto-edit',
      env: box.env,
    });
    await box.event(job, 'decision.opened');
    runners.push((await box.event(job, 'runner.started')).pid);
  }
  const { pid } = await box.api.call('daemon.status', {});
  await sleep(SETTLING_SECONDS * 1000);
  const before = accountOf(pid);
  await sleep(SECONDS * 1000);
  const after = accountOf(pid);
  report(
    'daemon CPU, 100 waiting runs',
    ((after.ticks - before.ticks) / TICKS_PER_SECOND / SECONDS) * 100,
    '%',
    { atMost: 0.5 },
    `over ${SECONDS} s`,
  );
  report('daemon RSS, 100 waiting runs', megabytes(pid, 'Rss'), ' MB', { atMost: 150 });
  report(
    "page faults of the daemon's children",
    after.childFaults - before.childFaults,
    '',
    { atMost: 0 },
    'zero means that it started none',
  );
  report(
    'runner PSS',
    median(runners.map((runner) => megabytes(runner, 'Pss'))),
    ' MB',
    { atMost: 30 },
    `median of ${RUNS}`,
  );
}
