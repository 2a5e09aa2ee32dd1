import { setTimeout as sleep } from 'node:timers/promises';
import { processTable } from '../../src/system/platform/platform.ts';
import { startAnthropicModel } from '../support/anthropic-model.ts';
import { Project } from '../support/project.ts';
import { claudeEnv, provideCli } from '../support/real-clis.ts';
import { eventually } from '../support/sandbox.ts';
import { SUBJECTS } from '../support/subjects.ts';
import { megabytes } from './proc.ts';
import { alternate, median, report } from './report.ts';

const COMMANDS = 30;
/** Longer than the helper for its network stays. */
const SETTLING_MS = 4000;

/** The same job on the real Claude Code, with the sandbox on and off. */
export async function benchSandbox(box) {
  provideCli(box, 'claude');
  const model = await startAnthropicModel([]);
  const projects = [await Project.create(box), await Project.create(box)];
  for (const project of projects) await project.configure('allow_full_auto', true);
  await projects[1].configure('sandbox', false);

  const memory = projects.map(() => []);
  const starts = projects.map(() => []);
  const measure = (at) => async () => {
    let release = () => {};
    const after = new Promise((resolve) => (release = resolve));
    const commands = Array.from({ length: COMMANDS }, (_, index) => SUBJECTS.claude.run(`echo ${index}`));
    model.replaceScript(...commands, { text: 'Done.', after });
    const [seen, startedAt] = [model.requests.length, performance.now()];
    const job = await projects[at].json(['run', 'echo', '--mode', 'full-auto'], { env: claudeEnv(model) });
    await eventually(() => model.requests[seen + COMMANDS]);
    const times = model.requests.slice(seen).map((request) => request.at);
    await sleep(SETTLING_MS);
    const [{ pid: runner }, { pid: cli }] = [
      await box.event(job, 'runner.started'),
      await box.event(job, 'agent.started'),
    ];
    memory[at].push(familyOf(runner, cli).reduce((sum, pid) => sum + megabytes(pid, 'Pss'), 0));
    starts[at].push(times[0] - startedAt);
    release();
    await box.reach(job, 'done');
    await box.event(job, 'job.cleaned');
    return median(times.slice(1).map((time, index) => time - times[index]));
  };
  const [inside, outside] = await alternate(7, measure(0), measure(1));
  report(
    'added to a command',
    inside - outside,
    ' ms',
    { atMost: 20 },
    `${inside.toFixed(0)} ms, against ${outside.toFixed(0)} ms`,
  );
  const [held, plain] = memory.map(median);
  report(
    'added to a run',
    held - plain,
    ' MB',
    { atMost: 15 },
    `${held.toFixed(1)} MB, against ${plain.toFixed(1)} MB`,
  );
  const [start, plainStart] = starts.map(median);
  report(
    'start, against no sandbox',
    start / plainStart,
    '×',
    { atMost: 1 },
    `${start.toFixed(0)} ms, against ${plainStart.toFixed(0)} ms`,
  );
  model.close();
}

/** A process and all below it, but for the CLI, whose own memory differs by more from run to run. */
function familyOf(pid, without) {
  const children = processTable.all().filter(({ parent }) => parent === pid);
  return [pid, ...children.flatMap((child) => familyOf(child.pid, without))].filter((one) => one !== without);
}
