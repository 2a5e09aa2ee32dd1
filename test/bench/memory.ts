import { setTimeout as sleep } from 'node:timers/promises';
import { processTable } from '../../src/system/platform/platform.ts';
import { startAnthropicModel } from '../support/anthropic-model.ts';
import { Project } from '../support/project.ts';
import { claudeEnv, provideCli } from '../support/real-clis.ts';
import { SUBJECTS } from '../support/subjects.ts';
import { megabytes } from './proc.ts';
import { report } from './report.ts';

const AGENTS = 10;
/** V8 gives back what the starts have taken within this time. */
const SETTLING_MS = 60_000;

const KINDS = {
  tmux: /^(\S*\/)?tmux/,
  daemon: /daemon\.js/,
  Postgres: /postgres/,
  runners: /runner\.cjs/,
  'tool servers': /tools\.js/,
  keeper: /keeper\.js/,
};

/** All processes of the home but the agent CLIs, each of which has run one command in its sandbox and now waits. */
export async function benchMemory(box) {
  provideCli(box, 'claude');
  const model = await startAnthropicModel([]);
  const project = await Project.create(box);
  await project.configure('always_ask', '["touch"]');
  const agents = [];
  for (let index = 0; index < AGENTS; index++) {
    model.replaceScript(SUBJECTS.claude.run('mkdir made'), SUBJECTS.claude.run('touch a.txt'));
    const job = await project.json(['run', 'go'], { env: claudeEnv(model) });
    await box.decision(job);
    agents.push((await box.event(job, 'agent.started')).pid);
  }
  await sleep(SETTLING_MS);

  const all = processTable.all();
  const family = new Set(
    all.filter(({ pid }) => processTable.commandLine(pid).includes(box.home.root)).map(({ pid }) => pid),
  );
  for (const { pid, environment } of all) if (environment().includes(box.root)) family.add(pid);
  // A Set visits what is added while it is walked.
  for (const pid of family) for (const one of all) if (one.parent === pid) family.add(one.pid);
  const sums = {};
  for (const pid of family) {
    if (agents.includes(pid)) continue;
    const line = processTable.commandLine(pid);
    const [kind = 'sandboxes'] = Object.entries(KINDS).find(([, pattern]) => pattern.test(line)) ?? [];
    sums[kind] = (sums[kind] ?? 0) + megabytes(pid, 'Pss');
  }
  const detail = Object.entries(sums).map(([kind, size]) => `${kind} ${size.toFixed(0)}`);
  const total = Object.values(sums).reduce((sum, size) => sum + size);
  report('PSS of all, with ten agents waiting', total, ' MB', { atMost: 250 }, detail.join(', '));
  model.close();
}
