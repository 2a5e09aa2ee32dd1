import { setTimeout as sleep } from 'node:timers/promises';
import { startAnthropicModel } from '../support/anthropic-model.ts';
import { Project } from '../support/project.ts';
import { untilReady } from '../support/ready.ts';
import { claudeEnv, provideCli } from '../support/real-clis.ts';
import { eventually } from '../support/sandbox.ts';
import { alternate, report } from './report.ts';
import { FILES } from './start.ts';

const ROUNDS = 3;
const SETUP = 'sleep 5';

/** From the commands until each of `count` agents has sent its first request. By hand they also all go at once. */
export async function compareStarts(box, project, setup, count) {
  const model = await startAnthropicModel([{ text: 'Done.', repeat: true }]);
  const env = claudeEnv(model);
  let round = 0;

  async function time(start) {
    const briefs = Array.from({ length: count }, (_, index) => `say done ${++round}-${index}.`);
    const [seen, startedAt] = [model.requests.length, performance.now()];
    await Promise.all(briefs.map(start));
    const firstWith = (brief) => model.requests.slice(seen).find((one) => JSON.stringify(one).includes(brief));
    const requests = await Promise.all(briefs.map((brief) => eventually(() => firstWith(brief))));
    return Math.max(...requests.map(({ at }) => at)) - startedAt;
  }
  async function byHand(input, index) {
    const cwd = box.path('by-hand');
    // git can fail when two worktrees are added at the same moment.
    await sleep(index * 30);
    await project.git('worktree', 'add', '--quiet', cwd);
    await box.exec('sh', ['-c', setup], { cwd, env, reject: true });
    await box.exec('claude', ['-p', '--verbose', '--output-format', 'stream-json'], { cwd, env, input });
  }
  const taken = [];
  async function withMuxcrew(brief) {
    const job = await project.json(['run', brief], { env });
    taken.push(job.id);
    await box.reach(job, 'done');
    await box.event(job, 'job.cleaned');
  }
  await project.configure('ready_worktrees', count);
  await box.api.call('config.set', { key: 'max_concurrent', value: String(count) });
  const [hand, ours] = await alternate(
    ROUNDS,
    () => time(byHand),
    async () => {
      const ms = await time(withMuxcrew);
      await untilReady(box, project, count, taken);
      return ms;
    },
  );
  model.close();
  return { ratio: ours / hand, detail: `${ours.toFixed(0)} ms, by hand ${hand.toFixed(0)} ms` };
}

export async function benchReady(box) {
  provideCli(box, 'claude');
  for (const [count, atMost] of [
    [1, 0.15],
    [5, 0.4],
  ]) {
    const project = await Project.create(box, FILES);
    await project.configure('setup', SETUP);
    const { ratio, detail } = await compareStarts(box, project, SETUP, count);
    report(`${count} at once, with a set-up of 5 s`, ratio, '×', { atMost }, detail);
  }
}
