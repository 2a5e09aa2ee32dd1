import { Project } from '../support/project.ts';
import { Sandbox } from '../support/sandbox.ts';
import { alternate, report, timed } from './report.ts';

const [SHORT, LONG] = [10_000, 100_000];
const EVENTS_PER_JOB = 100;
const JOBS_PER_DAY = 100;

const call =
  (name, input = () => ({})) =>
  (site) =>
    timed(() => site.box.api.call(name, input(site)));
const here = ({ project }) => ({ folder: project.path });
const ofOldJob = () => ({ id: 'j0005000' });

/** Operations are timed without the command line, whose own start would hide most of a difference. */
const MEASURES = {
  'list of jobs': call('jobs.list', (site) => ({ ...here(site), endedLimit: 15 })),
  'list of all projects’ jobs': call('jobs.list', () => ({ endedLimit: 15 })),
  'list of waiting jobs': call('jobs.list', (site) => ({ ...here(site), states: ['waiting'] })),
  board: call('jobs.board', here),
  inbox: call('inbox.list', here),
  'an old job': call('jobs.get', ofOldJob),
  'its events': call('jobs.events', ofOldJob),
  queue: call('queue.list'),
  radar: call('jobs.radar', here),
  projects: call('projects.list'),
  threads: call('threads.list', here),
  agents: call('agents.list', here),
  routines: call('routines.list', here),
  'today’s spend': call('spend.report', (site) => ({ ...here(site), period: 'day' })),
  'this month’s spend': call('spend.report', (site) => ({ ...here(site), period: 'month' })),
  'all spend': call('spend.report', here),
  glance: call('crew.glance'),
  'all spend, by job': call('spend.report', (site) => ({ ...here(site), by: 'job', limit: 30 })),
  'search of jobs': call('jobs.list', (site) => ({ ...here(site), search: 'j0005000' })),
  'a job, from brief to review': ({ project }) =>
    timed(() => project.reviewed({ [`${performance.now()}.txt`]: 'new' })),
  'start-up, to the first list': async ({ box, project }) => {
    await box.json(['down']);
    return timed(() => project.muxcrew(['ls']));
  },
};

/** Two homes that differ only in how far back their history goes. */
export async function benchHistory(box) {
  const other = new Sandbox();
  try {
    const sites = [await fillHistory(box, SHORT), await fillHistory(other, LONG)];
    for (const [name, measure] of Object.entries(MEASURES)) {
      const [short, long] = await alternate(15, ...sites.map((site) => () => measure(site)));
      report(`tenfold: ${name}`, long / short, '×', { atMost: 1.5 }, `${short.toFixed(1)} to ${long.toFixed(1)} ms`);
    }
  } finally {
    await other.close();
  }
}

/** Copies of a real job that has landed, with its runs, decisions and spend, and one job that waits. */
async function fillHistory(box, count) {
  const project = await Project.create(box);
  const job = await project.run([{ use: { usd: 0.25, inputTokens: 1000 } }, { write: 'a.txt', content: 'a' }]);
  await box.reach(job, 'review');
  await project.json(['merge', job.id]);
  await box.event(job, 'job.cleaned');

  const [id, at] = ["'j' || lpad(n::text, 7, '0')", `now() - n * interval '1 day' / ${JOBS_PER_DAY}`];
  const copy = (table, key, changes) => `
    insert into ${table} select (copied).* from ${table}, generate_series(${count}, 1, -1) as n,
      jsonb_populate_record(${table}, jsonb_build_object('${key}', ${id}, ${changes})) as copied
    where ${table}.${key} = '${job.id}';`;
  await box.query(`
    ${copy('jobs', 'id', `'number', nextval('jobs_number_seq'), 'created_at', ${at}, 'moved_at', ${at}`)}
    ${['tasks', 'conversations', 'workspaces'].map((table) => copy(table, 'id', `'id', ${id}`)).join('')}
    ${copy('checkouts', 'workspace_id', "'base', base")}
    ${copy('runs', 'job_id', `'id', id || n, 'created_at', ${at}, 'ended_at', ${at}`)}
    ${copy('decisions', 'job_id', `'id', id || n, 'created_at', ${at}, 'closed_at', ${at}`)}
    ${copy('ledger', 'job_id', `'id', nextval('ledger_id_seq'), 'run_id', run_id || n, 'at', ${at}`)}
    ${copy('job_totals', 'job_id', "'spend', spend")}
    insert into events (job_id, type, json)
    select ${id}, 'message', '{"type":"message","at":"2026-01-01T00:00:00.000Z","text":"Line ' || line || ' of the work."}'
    from generate_series(${count}, 1, -1) as n, generate_series(1, ${EVENTS_PER_JOB}) as line order by n desc`);
  await box.query('vacuum analyze');
  await box.query('checkpoint');
  await box.decision(await project.run([{ run: 'touch b.txt' }], ['--mode', 'auto-edit']));
  return { box, project };
}
