// Usage: npm run bench [-- NAME...]

import { cpus } from 'node:os';
import { CLAUDE_OFFLINE } from '../support/real-clis.ts';
import { POSTGRES, Sandbox } from '../support/sandbox.ts';
import { benchApprove } from './approve.ts';
import { benchBot } from './bots.ts';
import { benchDashboard } from './dashboard.ts';
import { benchGit } from './git.ts';
import { benchHistory } from './history.ts';
import { benchHostStart } from './host-start.ts';
import { benchHosts } from './hosts.ts';
import { benchIdle } from './idle.ts';
import { benchKey } from './key.ts';
import { benchGuards, benchLargeDiff } from './large.ts';
import { benchList } from './list.ts';
import { benchMemory } from './memory.ts';
import { benchPage } from './page.ts';
import { benchReady } from './ready.ts';
import { benchRealProjects } from './real-projects.ts';
import { benchSandbox } from './sandbox.ts';
import { benchIndex, benchRelevance } from './search.ts';
import { benchSpend } from './spend.ts';
import { benchStart } from './start.ts';
import { benchSteps } from './steps.ts';
import { benchIngest, benchLatency } from './streams.ts';
import { benchTrain } from './train.ts';

const BENCHMARKS = {
  start: benchStart,
  ready: benchReady,
  sandbox: benchSandbox,
  list: benchList,
  approve: benchApprove,
  key: benchKey,
  memory: benchMemory,
  history: benchHistory,
  ingest: benchIngest,
  latency: benchLatency,
  idle: benchIdle,
  hosts: benchHosts,
  'host-start': benchHostStart,
  spend: benchSpend,
  dashboard: benchDashboard,
  page: benchPage,
  git: benchGit,
  steps: benchSteps,
  train: benchTrain,
  real: benchRealProjects,
  guards: benchGuards,
  diff: benchLargeDiff,
  relevance: benchRelevance,
  index: benchIndex,
  slack: benchBot('slack'),
  discord: benchBot('discord'),
};
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
if (!names.every((name) => name in BENCHMARKS))
  throw new Error(`The benchmarks are: ${Object.keys(BENCHMARKS).join(', ')}.`);

console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}, Postgres ${POSTGRES.major}\n`);
for (const name of names) {
  const box = new Sandbox({ env: CLAUDE_OFFLINE });
  try {
    await box.json(['up']);
    await BENCHMARKS[name](box);
  } finally {
    await box.close();
  }
}
