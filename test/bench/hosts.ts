import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildSync } from 'esbuild';
import { execa } from 'execa';
import which from 'which';
import { filesOf } from '../../src/core/runs/folder.ts';
import { issueTicket } from '../../src/core/runs/ticket.ts';
import { newId } from '../../src/lib/ids.ts';
import { AS_USER } from '../support/machine.ts';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { SshHost } from '../support/sshd.ts';
import { accountOf, megabytes, TICKS_PER_SECOND } from './proc.ts';
import { percentile, report } from './report.ts';

const [WORKERS, RUNS] = [20, 500];
/** An agent takes a step of five lines in about ten seconds. */
const USUAL_LINES_PER_SECOND = 0.5;
const MOST_MS = 100;

/** Real workers over a real sshd, and real jobs. Only their runners are simulated. */
export async function benchHosts(box) {
  const host = await SshHost.start(box);
  try {
    const runs = await addJobs(box, await addWorkers(box, host));
    const tell = startRunners(host);
    await tell(runs.map(({ folder }) => folder));
    await startRuns(box, runs);
    const { pid } = await box.api.call('daemon.status', {});
    let written = 0;
    async function measure(factor, seconds) {
      const linesPerRun = Math.round(USUAL_LINES_PER_SECOND * factor * seconds);
      written += linesPerRun * RUNS;
      const [before, start] = [accountOf(pid).ticks, performance.now()];
      const delays = await delaysOf(box, linesPerRun * RUNS, () => tell({ linesPerRun, seconds }));
      const cpu = ((accountOf(pid).ticks - before) / TICKS_PER_SECOND / (performance.now() - start)) * 100_000;
      const [p50, p99, rate] = [percentile(delays, 50), percentile(delays, 99), (linesPerRun * RUNS) / seconds];
      return { p99, rate, detail: `p50 ${p50.toFixed(1)} ms, ${rate} lines/s, daemon's CPU ${cpu.toFixed(0)}%` };
    }

    // This one only warms up.
    await measure(1, 6);
    const usual = await measure(1, 30);
    report(`${RUNS} runs on ${WORKERS} workers, p99`, usual.p99, ' ms', { atMost: MOST_MS }, usual.detail);
    reportMemory(pid);
    const isMet = usual.p99 <= MOST_MS;
    for (const factor of isMet ? [2, 4, 8, 16, 32] : [0.5, 0.25]) {
      const { p99, detail } = await measure(factor, 16);
      console.log(`${''.padEnd(8)}at ${factor} times that: p99 ${p99.toFixed(0)} ms, ${detail}`);
      if (p99 <= MOST_MS !== isMet) break;
    }
    await requireStoredOnce(box, runs, written);
  } finally {
    // Its runs would never obey a stop.
    await box.query("update runs set state = 'ended'");
    await host.close();
  }
}

async function addWorkers(box, host) {
  const workers = [];
  for (let index = 0; index < WORKERS; index++) {
    const name = `box${index}`;
    await box.api.call('hosts.add', { name, address: `${host.address}/~/${name}`, slots: RUNS / WORKERS });
    const homes = join(host.home, name, 'homes');
    workers.push({ name, home: join(homes, readdirSync(homes)[0]) });
  }
  return workers;
}

async function addJobs(box, workers) {
  const project = await Project.create(box);
  const runs = [];
  for (let index = 0; index < RUNS; index++) {
    const input = { folder: project.path, brief: `job ${index}`, engine: 'demo', backlog: true };
    const [job, id, { name, home }] = [await box.api.call('jobs.create', input), newId(12), workers[index % WORKERS]];
    runs.push({ id, jobId: job.id, machine: name, folder: join(home, 'runs', id) });
  }
  return runs;
}

/** Gives a function that sends them a line, and waits until they have done what it says. */
function startRunners(host) {
  const entryPoints = [join(import.meta.dirname, 'simulated-runners.ts')];
  const outfile = host.path('runners.cjs');
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node', logLevel: 'error' });
  const enter = ['--target', String(host.firstPid), '--mount', '--pid', ...AS_USER];
  const options = { env: {}, extendEnv: false, stderr: 'inherit', reject: false };
  const { stdin, stdout } = execa(which.sync('nsenter'), [...enter, join(host.bin, 'node'), outfile], options);
  return (message) => {
    stdin.write(`${JSON.stringify(message)}\n`);
    return once(stdout, 'data');
  };
}

async function startRuns(box, runs) {
  for (const run of runs) {
    issueTicket(box, run);
    writeFileSync(filesOf(box.home, run.id).spec, '{}');
  }
  const rows = runs.map(({ id, jobId, machine }) => `('${id}', '${jobId}', '${machine}')`);
  await box.query(`
    insert into runs (id, job_id, machine, project_id, engine, purpose, input, state, position)
    select id, job_id, machine, (select id from projects), 'demo', 'work', 'null', 'running', 0
    from (values ${rows}) as given (id, job_id, machine);
    update jobs set state = 'running', run_id = runs.id from runs where runs.job_id = jobs.id;
    update workspaces set host = runs.machine from runs where runs.job_id = workspaces.id;
    analyze`);
  await box.api.call('config.set', { key: 'max_concurrent', value: '3' });
  await eventually(() => runs.every(({ folder }) => readdirSync(folder).includes('spec.json')), 'every run’s launch');
}

/** For each line, the time from its write on the host until a subscriber of the event stream has parsed it. */
async function delaysOf(box, count, write) {
  const [{ after }] = await box.query('select max(seq)::int as after from events');
  const delays = [];
  async function listen() {
    for await (const events of box.api.events({ after })) {
      const now = Number(process.hrtime.bigint() / 1000n);
      for (const { at } of events) if (at.length > 24) delays.push((now - Number(at.slice(23, -1))) / 1000);
      if (delays.length >= count) return;
    }
  }
  await Promise.all([listen(), sleep(200).then(write)]);
  return delays;
}

function reportMemory(pid) {
  const peak = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
  const links = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')
    .split(' ')
    .filter((child) => child && readFileSync(`/proc/${child}/comm`, 'utf8') === 'ssh\n');
  const sum = (field) => links.reduce((total, child) => total + megabytes(child, field), 0).toFixed(0);
  const detail = `without its ${links.length} ssh, which have ${sum('Pss')} MB of PSS and ${sum('Rss')} MB of RSS`;
  report("the daemon's peak RSS", peak, ' MB', { atMost: 400 }, detail);
}

async function requireStoredOnce(box, runs, count) {
  const stored = await box.query(`
    select run_id, string_agg(json::json->>'at', ' ' order by seq) as times from events where run_id is not null group by run_id`);
  let found = 0;
  for (const { id, folder } of runs) {
    const lines = readFileSync(join(folder, 'journal.jsonl'), 'utf8').trim().split('\n');
    found += lines.length;
    if (stored.find(({ run_id }) => run_id === id)?.times !== lines.map((line) => JSON.parse(line).at).join(' '))
      throw new Error(`The journal of ${id} is not stored as it was written.`);
  }
  if (found !== count) throw new Error(`${found} lines were written, and not ${count}.`);
  console.log(`${''.padEnd(8)}each of the ${count} lines is stored once, and in order`);
}
