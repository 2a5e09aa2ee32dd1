// Inputs that are far larger than usual.
import { readFileSync } from 'node:fs';
import { guardCommand } from '../../src/engines/built-in/command-guards.ts';
import { parseShell } from '../../src/engines/policy/shell.ts';
import { Project } from '../support/project.ts';
import { median, report, timed } from './report.ts';

const BYTES = 50_000;
const fill = (part) => {
  let text = '';
  for (let index = 0; text.length < BYTES; index++) text += part(index.toString(36));
  return text;
};

const COMMANDS = {
  words: `rm ${fill((name) => `${name} `)}`,
  paths: `touch ${fill((name) => `a/b/c/${name}/d.txt `)}`,
  cds: fill((name) => `cd ${name}; `),
  'cds and writes': fill((name) => `cd ${name}; touch x; cd ..; `),
  wrappers: `${'env '.repeat(30)}rm ${fill((name) => `${name} `)}`,
  substitutions: `${'echo $('.repeat(19)}rm ${fill((name) => `${name} `)}${')'.repeat(19)}`,
  nesting: `${'('.repeat(BYTES / 2)}${')'.repeat(BYTES / 2)}`,
  'nested substitutions': `${'echo "$('.repeat(1900)}${fill(() => 'a ').slice(20_000)}${')"'.repeat(1900)}`,
};

export async function benchGuards(box) {
  const { path } = await Project.create(box);
  const times = {};
  for (const [name, command] of Object.entries(COMMANDS)) {
    const samples = [];
    for (let round = 0; round < 5; round++) {
      const policy = { mode: 'auto-edit', root: path, home: box.home.root, userHome: box.env.HOME, rules: [] };
      samples.push(await timed(() => guardCommand(parseShell(command), path, policy)));
    }
    times[name] = median(samples);
  }
  const detail = Object.entries(times).map(([name, ms]) => `${name} ${ms.toFixed(0)}`);
  report('the guards on 50 KB, at worst', Math.max(...Object.values(times)), ' ms', { atMost: 100 }, detail.join(', '));
}

/** A change of 200 MB, in 2,000 files. The peak counts, since the memory is given back afterwards. */
export async function benchLargeDiff(box) {
  const project = await Project.create(box);
  const job = await project.run([{ write: 'a.txt', content: 'a' }, { fail: { cause: 'error', message: 'Stopped.' } }]);
  await box.reach(job, 'failed');
  const lines = (index) => Array.from({ length: 2000 }, (_, line) => `${index} ${line} `.padEnd(49, 'x')).join('\n');
  for (let index = 0; index < 2000; index++) project.worktree(job).write({ [`data/${index}.txt`]: lines(index) });
  const { pid } = await box.api.call('daemon.status', {});
  const megabytes = (field) =>
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
  const idle = megabytes('VmRSS');
  const { stdout } = await project.muxcrew(['diff', job.id, '--stat']);
  if (stdout.split('\n').length !== 2001) throw new Error('The list of files is not whole.');
  report('diff --stat of 200 MB, above idle', megabytes('VmHWM') - idle, ' MB', { atMost: 50 });
}
